package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/internal/testbed"
)

// retry returns once try succeeds, or with its last error when patience runs out.
func retry(ctx context.Context, what string, try func() error) error {
	for giveUp := time.Now().Add(testbed.Patience); ; {
		err := try()
		if err == nil {
			return nil
		}
		if time.Now().After(giveUp) || !health.Sleep(ctx, 50*time.Millisecond) {
			return fmt.Errorf("gave up on %s: %w", what, errors.Join(err, ctx.Err()))
		}
	}
}

var errNotYet = errors.New("it has not happened")

func await(ctx context.Context, what string, done func() bool) error {
	return retry(ctx, what, func() error {
		if !done() {
			return errNotYet
		}
		return nil
	})
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
