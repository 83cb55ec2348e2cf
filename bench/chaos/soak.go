package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

const soakCaches = 10

// soak has one replica store many times what its cache holds, at a steady pace.
func soak(ctx context.Context, r *rig) error {
	r.fleet.scale(1)
	if err := r.fleet.awaitSharing(ctx, 1); err != nil {
		return err
	}
	publishing, published := context.WithCancel(ctx)
	var err error
	go func() {
		defer published()
		err = r.feed.publish(ctx, *span, everything)
	}()
	samples := r.fleet.replicas()[0].watchMemory(publishing)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	stored, storedErr := r.clickHouse.number(ctx, "SELECT sum(length(key) + length(record)) FROM case_rows FINAL")
	if err := errors.Join(err, storedErr); err != nil {
		return err
	}

	tenths, caches := medians(samples, 10), float64(stored)/(cacheMiB<<20)
	say("the cases are %.1f times the cache of %d MiB; median MiB in each tenth of the run: %.0f; at most %.0f", caches, cacheMiB, tenths, slices.Max(append(samples, 0)))
	switch {
	case caches < soakCaches:
		return fmt.Errorf("the cases are under %d times the cache: raise -orders", soakCaches)
	case !isFlat(tenths[2], tenths[9]): // the cache is full well before the third
		return errors.New("memory grew")
	}
	return nil
}
