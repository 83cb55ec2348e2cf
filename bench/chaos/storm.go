package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/health"
)

// blow is a fault in a plan. It comes later than planned if its lane is busy.
type blow struct {
	fault
	after  time.Duration
	random *rand.Rand
}

// planBlows has every kind of fault once, and the rest by weight, in a seeded order.
func planBlows(seed uint64, count int, over time.Duration) (lanes map[string][]blow) {
	var deck []fault
	for _, f := range faults {
		for range f.weight {
			deck = append(deck, f)
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	shuffle := func(faults []fault) {
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	}
	drawn := append([]fault{}, faults...)
	for len(drawn) < count {
		shuffle(deck)
		drawn = append(drawn, deck...)
	}
	shuffle(drawn[:count])

	lanes = map[string][]blow{}
	for i, f := range drawn[:count] {
		after := time.Duration((float64(i) + random.Float64()) / float64(count) * float64(over))
		lanes[f.lane] = append(lanes[f.lane], blow{f, after, rand.New(rand.NewPCG(seed, random.Uint64()))})
	}
	return lanes
}

// tally counts the blows that have begun, and by name those that struck.
type tally struct {
	begun  atomic.Int64
	mu     sync.Mutex
	struck map[string]int
}

// storm publishes the traffic and a shop's files under overlapping faults.
func storm(ctx context.Context, r *rig) error {
	r.fleet.scale(2)
	if err := r.fleet.awaitSharing(ctx, 2); err != nil {
		return err
	}
	t, began := &tally{struck: map[string]int{}}, time.Now()
	tasks, running := errgroup.WithContext(ctx)
	for _, lane := range planBlows(*seed, *faultCount, *span) {
		tasks.Go(func() error { return t.strikeEach(running, r, lane, began) })
	}
	tasks.Go(func() error {
		// Traffic waits for faults that are late, so that they too meet some.
		return r.feed.publish(running, *span, func() float64 { return float64(t.begun.Load()+1) / float64(*faultCount) })
	})
	tasks.Go(func() error {
		health.Sleep(running, *span/3)
		return r.importShop(running)
	})
	if err := tasks.Wait(); err != nil {
		return err
	}

	// A service that did nothing until the faults ended would have been spared them.
	open, err := r.clickHouse.number(ctx, "SELECT count() FROM open_findings")
	total := 0
	for _, f := range faults {
		say("%5d × %s", t.struck[f.name], f.name)
		total += t.struck[f.name]
	}
	say("%d faults struck in %.0f s, by when %d findings were open", total, time.Since(began).Seconds(), open)
	r.fleet.replaceSkewed()
	return err
}

func (t *tally) strikeEach(ctx context.Context, r *rig, lane []blow, began time.Time) error {
	for _, b := range lane {
		if !health.Sleep(ctx, time.Until(began.Add(b.after))) {
			return ctx.Err()
		}
		say("%d: %s", t.begun.Add(1), b.name)
		if err := b.strike(ctx, r, b.random); errors.Is(err, errMissed) {
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		t.mu.Lock()
		t.struck[b.name]++
		t.mu.Unlock()
	}
	return nil
}
