package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

const (
	// liveOrders have 40 seconds' worth of events.
	liveRate, liveOrders = 50_000, 470_000
	// A probe is a payment that is charged twice, published among the others.
	probeProvider, probeEvery = "probe", 50 * time.Millisecond
	lookEvery                 = 100 * time.Millisecond
)

func (r *rig) doubleCharge(reference string) iter.Seq2[string, []byte] {
	event := func(says string) []byte {
		return fmt.Appendf(nil, `{"provider":%q,"reference":%q,"amount":"25.00","currency":"USD",%s}`, probeProvider, reference, says)
	}
	return func(yield func(string, []byte) bool) {
		_ = yield(r.Names.Attempts, event(`"outcome":"succeeded"`)) &&
			yield(r.Names.Feed, event(`"status":"succeeded","provider_id":"1"`)) && yield(r.Names.Feed, event(`"status":"succeeded","provider_id":"2"`))
	}
}

// liveDelays is timeLiveTraffic on an empty store.
func liveDelays(ctx context.Context, r *rig, seed uint64) ([]float64, error) {
	if err := r.usePolicy(awaitingSettlement); err != nil {
		return nil, err
	}
	replica, err := r.startRested(ctx)
	if err != nil {
		return nil, err
	}
	return r.timeLiveTraffic(ctx, replica, traffic.Traffic{Seed: seed, Stories: liveOrders, Now: time.Now()})
}

// probes holds when each was published, by its number.
type probes struct {
	mu   sync.Mutex
	sent []time.Time
	over bool
}

// timeLiveTraffic publishes at a steady rate, and returns the milliseconds until a query shows each probe's payment.
func (r *rig) timeLiveTraffic(ctx context.Context, replica *testbed.Process, plan traffic.Traffic) ([]float64, error) {
	var (
		sent           probes
		rows, findings []float64
	)
	began := time.Now()
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		_, err := r.publish(ctx, r.paced(ctx, plan, &sent))
		return err
	})
	tasks.Go(func() (err error) {
		rows, err = r.watch(ctx, &sent, "payments WHERE received_at")
		return err
	})
	tasks.Go(func() (err error) {
		findings, err = r.watch(ctx, &sent, "open_findings WHERE opened_at")
		return err
	})
	if err := tasks.Wait(); err != nil {
		return nil, err
	}
	percentile := func(sorted []float64, percent int) float64 { return sorted[(len(sorted)-1)*percent/100] }
	fmt.Printf("at %d events a second for %.0f s, a row took %.0f ms (p99 %.0f) and a finding %.0f ms (p99 %.0f), of %d\n", liveRate, time.Since(began).Seconds(),
		percentile(rows, 50), percentile(rows, 99), percentile(findings, 50), percentile(findings, 99), len(rows))
	_, err := traffic.AwaitRest(context.WithoutCancel(ctx), 0, replica.Addr)
	return rows, err
}

// paced dates each probe by when it was due, so that a producer that falls behind counts against the result.
func (r *rig) paced(ctx context.Context, plan traffic.Traffic, p *probes) iter.Seq2[string, []byte] {
	const eventsPerProbe = int(liveRate * probeEvery / time.Second)
	return func(yield func(string, []byte) bool) {
		defer func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.over = true
		}()
		began, count := time.Now(), 0
		for topic, value := range r.encoded(plan.Events(), decode.Encode, everyEvent) {
			if count++; count%eventsPerProbe == 0 {
				due := began.Add(time.Duration(count) * time.Second / liveRate)
				if !health.Sleep(ctx, time.Until(due)) {
					return
				}
				p.mu.Lock()
				p.sent = append(p.sent, due)
				p.mu.Unlock()
				r.doubleCharge(strconv.Itoa(count/eventsPerProbe - 1))(yield)
			}
			if !yield(topic, value) {
				return
			}
		}
	}
}

// watch returns, sorted, the milliseconds until a view showed each probe. The view is given up to its column of time.
func (r *rig) watch(ctx context.Context, p *probes, view string) ([]float64, error) {
	delays, oldest := map[int]float64{}, 0
	for health.Sleep(ctx, lookEvery) {
		p.mu.Lock()
		sent, over := p.sent, p.over
		p.mu.Unlock()
		switch {
		case oldest == len(sent) && over:
			return slices.Sorted(maps.Values(delays)), nil
		case oldest == len(sent):
			continue
		case time.Since(sent[oldest]) > time.Minute:
			return nil, errors.New("a probe never showed in " + view)
		}
		var reference string
		err := r.db.Query(ctx, "SELECT reference FROM "+view+" >= fromUnixTimestamp64Milli(?) AND provider = ?",
			[]any{sent[oldest].UnixMilli() - 1, probeProvider}, []any{&reference}, func() error {
				if n, err := strconv.Atoi(reference); err == nil && n < len(sent) && delays[n] == 0 {
					delays[n] = float64(time.Since(sent[n]).Milliseconds())
				}
				return nil
			})
		if err != nil {
			return nil, err
		}
		for delays[oldest] > 0 {
			oldest++
		}
	}
	return nil, ctx.Err()
}
