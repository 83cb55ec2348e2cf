package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/health"
)

const resumeTrials = 5

// ending is a way for a replica to go, and how soon its work must go on.
type ending struct {
	name   string
	end    func(*fleet, *replica)
	target time.Duration
}

var endings = []ending{
	{"kill -9", (*fleet).kill, 15 * time.Second},
	{"a clean stop", (*fleet).stop, 3 * time.Second},
}

// resume ends one of two replicas under steady traffic, and times the other's taking over.
func resume(ctx context.Context, r *rig) error {
	random := rand.New(rand.NewPCG(*seed, 0))
	tasks, running := errgroup.WithContext(ctx)
	tasks.Go(func() error { return r.feed.publish(running, *span, everything) })
	var missed error
	tasks.Go(func() error {
		for _, e := range endings {
			var delays []time.Duration
			for range resumeTrials {
				delay, err := e.timeTakeOver(running, r.fleet, random)
				if err != nil {
					return err
				}
				delays = append(delays, delay.Round(10*time.Millisecond))
			}
			slices.Sort(delays)
			if say("work resumed after %s in %v", e.name, delays); slices.Max(delays) > e.target {
				missed = errors.Join(missed, fmt.Errorf("the target after %s is %s", e.name, e.target))
			}
		}
		if r.feed.isPublished() {
			return errors.New("the traffic ended before the trials: raise -over")
		}
		return nil
	})
	err := tasks.Wait()
	return errors.Join(err, missed)
}

// timeTakeOver runs from the signal until the survivor has every partition, and has judged all that was published by then.
func (e ending) timeTakeOver(ctx context.Context, f *fleet, random *rand.Rand) (time.Duration, error) {
	f.scale(2)
	if err := f.awaitSharing(ctx, 2); err != nil {
		return 0, err
	}
	health.Sleep(ctx, between(random, 2*time.Second, 3*time.Second))
	var signalled time.Time
	err := f.borrow(ctx, random, func(victim *replica) *replica {
		f.scale(1)
		signalled = time.Now()
		e.end(f, victim)
		return nil
	})
	if err := errors.Join(err, f.awaitSharing(ctx, 1)); err != nil {
		return 0, err
	}
	owning := time.Now()
	err = await(ctx, "the survivor's catching up", func() bool {
		return slices.ContainsFunc(f.replicas(), func(r *replica) bool { return r.hasJudgedUntil(ctx, owning) })
	})
	return time.Since(signalled), err
}
