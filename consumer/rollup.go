package consumer

import (
	"context"
	"time"

	"github.com/tieout/tieout/internal/health"
)

// rollupStore adds up payments by day, for the views that would otherwise read them all.
type rollupStore interface {
	Checkpoint(ctx context.Context) (time.Time, error)
	RollUp(ctx context.Context, storedBefore time.Time) error
}

const rollupPause = time.Second

// runRollup waits out a backlog, and then takes at most a twentieth of the time.
func (p *prover) runRollup(stop context.Context) {
	ctx, cancel := lingering(stop)
	defer cancel()
	for pause, failing := rollupPause, false; health.Sleep(stop, pause); {
		checkpoint, err := p.Store.Checkpoint(ctx)
		if err == nil {
			// An insert that was stamped before the checkpoint may still be under way.
			if _, proven := p.awaitStored(stop, p.Clock.Now()); !proven {
				return
			}
			began := time.Now()
			err = p.Store.RollUp(ctx, checkpoint)
			pause = max(rollupPause, 19*time.Since(began))
		}
		if err != nil {
			// A failure leaves the replica ready, since its work goes on.
			if pause = min(pause, time.Minute); !failing && stop.Err() == nil {
				p.Log.Warn("match_rate and provider_reliability are falling behind", "error", err)
			}
		}
		failing = err != nil
	}
}
