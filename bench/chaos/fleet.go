package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

type replica struct {
	*testbed.Process
	startedAt time.Time
	slowBy    time.Duration
}

// fleet keeps a number of replicas running, as Kubernetes would.
type fleet struct {
	program, logs string
	settings      []string
	stopKeeping   context.CancelFunc
	background    sync.WaitGroup

	mu      sync.Mutex
	wanted  int
	running []*replica
	// borrowed counts the replicas that a fault has in hand, which are not replaced.
	borrowed int
	crashed  []error
}

func startFleet(ctx context.Context, program string, settings []string, logs string) *fleet {
	f := &fleet{program: program, settings: settings, logs: logs}
	ctx, f.stopKeeping = context.WithCancel(ctx)
	f.background.Go(func() {
		for health.Sleep(ctx, 20*time.Millisecond) {
			if f.trim() {
				f.addOne(ctx)
			}
		}
	})
	return f
}

// trim drops the replicas that have ended or are not wanted, and reports whether one is lacking.
func (f *fleet) trim() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running = slices.DeleteFunc(f.running, func(r *replica) bool {
		hasExited := r.HasExited()
		if hasExited {
			f.stop(r)
		}
		return hasExited
	})
	for len(f.running) > f.wanted {
		f.stop(f.running[0])
		f.running = f.running[1:]
	}
	return len(f.running)+f.borrowed < f.wanted
}

func (f *fleet) addOne(ctx context.Context) {
	r, err := f.start(ctx, 0)
	if err != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running = append(f.running, r)
}

// start keeps trying, since a replica that cannot reach a server at its start is meant to end.
func (f *fleet) start(ctx context.Context, slowBy time.Duration) (*replica, error) {
	r := &replica{slowBy: slowBy}
	return r, retry(ctx, "starting a replica", func() (err error) {
		command := exec.Command(f.program, "run")
		if slowBy > 0 {
			if command, err = skewedReplicaCommand(slowBy); err != nil {
				return err
			}
		}
		r.startedAt = time.Now()
		if r.Process, err = testbed.StartProcess(ctx, command, f.settings); err != nil {
			f.saveLog(r, "refused", err.Error())
			health.Sleep(ctx, 500*time.Millisecond)
		}
		return err
	})
}

// stop sends SIGTERM, and does not wait. Ending badly, then or earlier, is a crash.
func (f *fleet) stop(r *replica) {
	f.background.Go(func() {
		err := r.Stop()
		log := strings.TrimSpace(r.Log())
		f.saveLog(r, "ended", log)
		// It asks ClickHouse for the time just after it says that it has started.
		if err == nil || !strings.Contains(log, `"msg":"judging"`) && !strings.Contains(log, "goroutine ") {
			return
		}
		crash := fmt.Errorf("the replica started at %s crashed: %s", r.startedAt.UTC().Format(time.TimeOnly), log[strings.LastIndexByte(log, '\n')+1:])
		say("%v", crash)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.crashed = append(f.crashed, crash)
	})
}

func (f *fleet) kill(r *replica) {
	r.Kill()
	f.saveLog(r, "killed", r.Log())
}

func (f *fleet) saveLog(r *replica, fate, log string) {
	_ = os.WriteFile(filepath.Join(f.logs, r.startedAt.UTC().Format("150405.000-")+fate+".log"), []byte(log+"\n"), 0o600)
}

func (f *fleet) crashes() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(f.crashed...)
}

func (f *fleet) scale(wanted int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.wanted = wanted
}

func (f *fleet) size() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.wanted
}

func (f *fleet) replicas() []*replica {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.running)
}

// borrow waits for a replica and hands it to use, which returns the one to keep in its place, or nil.
func (f *fleet) borrow(ctx context.Context, random *rand.Rand, use func(*replica) *replica) error {
	var r *replica
	pick := random.Int()
	err := await(ctx, "a running replica", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		if len(f.running) > 0 {
			i := pick % len(f.running)
			r, f.borrowed = f.running[i], f.borrowed+1
			f.running = slices.Delete(f.running, i, i+1)
		}
		return r != nil
	})
	if err != nil {
		return err
	}
	r = use(r)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.borrowed--; r != nil {
		f.running = append(f.running, r)
	}
	return nil
}

// replaceSkewed spares the end of a run the wait for slow clocks. The others stay, in case one is stuck.
func (f *fleet) replaceSkewed() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running = slices.DeleteFunc(f.running, func(r *replica) bool {
		if r.slowBy > 0 {
			f.stop(r)
		}
		return r.slowBy > 0
	})
}

// awaitSharing waits until there are so many replicas, each with partitions, and none has no owner.
func (f *fleet) awaitSharing(ctx context.Context, count int) error {
	return await(ctx, "the replicas' sharing the partitions", func() bool {
		replicas, total := f.replicas(), 0.0
		for _, r := range replicas {
			owned := r.metric(ctx, "tieout_partitions_owned")
			if total += owned; owned == 0 {
				return false
			}
		}
		return len(replicas) == count && total == factsPartitions
	})
}

func (f *fleet) awaitRest(ctx context.Context) error {
	return retry(ctx, "the service's coming to rest", func() error {
		if err := f.awaitSharing(ctx, f.size()); err != nil {
			return err
		}
		var addrs []string
		for _, r := range f.replicas() {
			addrs = append(addrs, r.Addr)
		}
		_, err := traffic.AwaitRest(ctx, 0, addrs...)
		return err
	})
}

// metric is 0 if the replica does not answer.
func (r *replica) metric(ctx context.Context, name string) float64 {
	metrics, _ := traffic.Scrape(ctx, r.Addr)
	return metrics[name]
}

func (f *fleet) close() {
	f.stopKeeping()
	f.background.Wait()
	for _, r := range f.running {
		f.kill(r)
	}
}
