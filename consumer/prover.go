package consumer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

const (
	proofInterval = 125 * time.Millisecond
	clockSyncs    = 10 * time.Second
	maxProofs     = 64
	// lateAfter is how far the proven clock may trail before the log says what holds it.
	lateAfter = time.Minute
)

// A proof shows that everything published before a time has reached the facts
// topic. It notes the ends of the input topics; once intake has committed past
// them, the ends of the facts topic; and once the judges have committed past
// those, the ends again, once for each hop that a forward can take.
type proof struct {
	at     reconcile.Time
	stage  int
	target offsets
	// heard is what the commits said as the proof began.
	heard heardEchoes
}

const (
	awaitingIntake = 0
	proven         = 1 + reconcile.MaxHops
)

// pass moves on a proof whose target has been committed. The next target holds the forwards of the hop that has its stage's number.
func (pr *proof) pass(factEnds offsets, heard heardEchoes) {
	if pr.stage == awaitingIntake || heard.reachedSince(pr.heard, pr.stage) {
		pr.stage, pr.target = pr.stage+1, factEnds
	} else {
		pr.stage = proven
	}
}

// prover keeps proving times. Idle partitions cannot stall it, and lag cannot fool it.
type prover struct {
	*Pipeline
	admin   *kadm.Client
	pending []proof // oldest first
	// While any topic is stopped, nothing is proven.
	stopped   gaps
	watchedAt time.Time
	// inputEnds is where the inputs were last seen to end.
	inputEnds offsets
	// feedsVouchedUntil caps the time that is proven: a feed that Tieout has yet to pull is unread input too.
	feedsVouchedUntil reconcile.Time
	// committed is what both groups were last seen to have committed, and recorded what the store was last told.
	committed, recorded offsets

	mu     sync.Mutex
	proven []proof // oldest first
	// unstored holds the proofs that not every judge has committed past, and storedUntil is the time of the last that all have.
	unstored    []proof
	storedUntil reconcile.Time
	// waitingFor names what the oldest proof waits for.
	waitingFor string
	// heard is what the judges' commits last said.
	heard heardEchoes

	confirming     sync.Mutex
	confirmedUntil reconcile.Time
}

func (p *prover) run(ctx context.Context) error {
	synced := time.Now()
	for health.Sleep(ctx, proofInterval) {
		if time.Since(p.watchedAt) > watchLogsEvery && errors.Is(p.watchLogs(ctx), errRestart) {
			return errRestart
		}
		if len(p.stopped) > 0 {
			continue
		}
		if p.feedsVouchedUntil < p.Clock.Now().Add(time.Second) {
			p.try(context.WithoutCancel(ctx), health.Task{Server: health.ClickHouse, Doing: "reading how far the feeds are"}, p.readFeeds)
		}
		p.try(ctx, health.Task{Server: health.Kafka, Doing: "proving the time"}, p.advance)
		if time.Since(synced) > clockSyncs {
			synced = time.Now()
			p.try(context.WithoutCancel(ctx), health.Task{Server: health.ClickHouse, Doing: "reading the time"}, p.syncClock)
			p.try(context.WithoutCancel(ctx), recordingProgress, p.recordProgress)
		}
	}
	return nil
}

func (p *prover) try(ctx context.Context, task health.Task, work func(context.Context) error) {
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if err := work(limited); ctx.Err() == nil {
		p.Health.Report(task, err)
	}
}

var recordingProgress = health.Task{Server: health.ClickHouse, Doing: "recording progress"}

func (p *prover) recordProgress(ctx context.Context) (err error) {
	if !maps.Equal(p.committed, p.recorded) {
		if err = p.saveProgress(ctx, p.committed); err == nil {
			p.recorded = p.committed
		}
	}
	return err
}

// recordLastProgress is for after the last commit. If it fails, an older record stands, which errs on the safe side.
func (p *prover) recordLastProgress() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if commits, _, err := p.Names.commits(ctx, p.admin); err == nil && len(p.Health.Problems()) == 0 {
		_ = p.saveProgress(ctx, commits)
	}
}

func (p *prover) readFeeds(ctx context.Context) error {
	until := reconcile.Never
	if len(p.Feeds)+len(p.Sources) > 0 {
		positions, err := p.Store.FeedPositions(ctx)
		if err != nil {
			return err
		}
		for _, feed := range p.Feeds {
			until = min(until, positions[feed.Account].VouchedUntil)
		}
		for i := range p.Sources {
			until = min(until, positions[sourceAccount(&p.Sources[i])].VouchedUntil)
		}
	}
	p.feedsVouchedUntil = until
	return nil
}

// advance starts a proof of the present time, and takes each proof as far as it
// can go. Commits are read before ends: whatever a commit vouches for was
// produced before it, and so lies before those ends.
func (p *prover) advance(ctx context.Context) error {
	commits, heard, err := p.Names.commits(ctx, p.admin)
	if err != nil {
		return err
	}
	p.committed = commits
	now := p.Clock.Now()
	inputEnds, err := p.unreadEnds(ctx, commits, p.Names.Inputs()...)
	if err != nil {
		return err
	}
	// A log that has shrunk may be a topic made anew, which would pass for one that is read to its end.
	if _, shrank := inputEnds.short(p.inputEnds); shrank {
		p.watchedAt = time.Time{}
		return nil
	}
	p.inputEnds = inputEnds
	factEnds, err := p.unreadEnds(ctx, commits, p.Names.Facts())
	if err != nil {
		return err
	}

	waitingFor := p.Names.Facts()
	if p.feedsVouchedUntil < now {
		waitingFor = "a provider's feed, or a source of files"
	}
	p.pending = append(thinned(p.pending), proof{min(now, p.feedsVouchedUntil), awaitingIntake, inputEnds, heard})
	for i := range p.pending {
		for pr := &p.pending[i]; pr.stage < proven; pr.pass(factEnds, heard) {
			if behind, isShort := commits.short(pr.target); isShort {
				if i == 0 {
					waitingFor = behind.String()
				}
				break
			}
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.waitingFor, p.heard = waitingFor, heard
	// A proof that needed few hops stands for any before it that needs more, as those begun before a rebalance do.
	for i, pr := range slices.Backward(p.pending) {
		if pr.stage == proven {
			p.pending = p.pending[i:]
			break
		}
	}
	if len(p.pending) > 0 && p.pending[0].stage == proven {
		p.unstored = append(thinned(p.unstored), p.pending[0])
		p.proven, p.pending = append(thinned(p.proven), p.pending[0]), p.pending[1:]
	}
	for ; len(p.unstored) > 0; p.unstored = p.unstored[1:] {
		if _, isShort := commits.short(p.unstored[0].target); isShort {
			break
		}
		p.storedUntil = max(p.storedUntil, p.unstored[0].at)
	}
	return nil
}

// awaitStored returns a time later than after, before which all input has been judged and stored, unless ctx ends first.
func (p *prover) awaitStored(ctx context.Context, after reconcile.Time) (reconcile.Time, bool) {
	for health.Sleep(ctx, proofInterval/2) {
		p.mu.Lock()
		stored := p.storedUntil
		p.mu.Unlock()
		if stored > after {
			return stored, true
		}
	}
	return 0, false
}

func (p *prover) holdUp() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.stopped) > 0 {
		return "a topic with a gap"
	}
	return p.waitingFor
}

// unreadEnds returns the high watermarks of the topics, which an open
// transaction's records lie before. A partition that retention emptied before
// it was ever read has nothing to wait for, and is left out.
func (p *prover) unreadEnds(ctx context.Context, commits offsets, topics ...string) (offsets, error) {
	ends, err := listedOffsets(p.admin.ListEndOffsets(ctx, topics...))
	var starts offsets
	for partition, end := range ends {
		if _, committed := commits[partition]; committed || end == 0 {
			continue
		}
		if starts == nil {
			if starts, err = listedOffsets(p.admin.ListStartOffsets(ctx, topics...)); err != nil {
				return nil, err
			}
		}
		if starts[partition] >= end {
			delete(ends, partition)
		}
	}
	return ends, err
}

// thinned bounds a list of proofs by dropping every other one. The oldest
// stays, so that a consumer that is always behind still moves its clock.
func thinned(proofs []proof) []proof {
	if len(proofs) < maxProofs {
		return proofs
	}
	for i := range len(proofs) / 2 {
		proofs[i] = proofs[2*i]
	}
	return proofs[:len(proofs)/2]
}

// provenAt returns the newest proof that holds for a judge that has read its
// partitions this far. The judge's own reading counts, not its group's commits:
// it may have lost the partitions without knowing.
func (p *prover) provenAt(read offsets) (newest proof, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, pr := range slices.Backward(p.proven) {
		target := maps.Clone(pr.target)
		maps.DeleteFunc(target, func(partition topicPartition, _ int64) bool {
			_, owned := read[partition]
			return !owned
		})
		if _, isShort := read.short(target); !isShort {
			p.proven = p.proven[i+1:]
			return pr, true
		}
	}
	return proof{}, false
}
