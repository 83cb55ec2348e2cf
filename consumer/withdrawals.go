package consumer

import (
	"context"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// spreadWithdrawals sends each new withdrawal to the cases that its file reached. All
// that was published before checkpoint must be stored. It reports whether it sent any.
func (t *tier) spreadWithdrawals(ctx context.Context, checkpoint time.Time) (sent bool, err error) {
	pending, err := t.Store.Withdrawals(ctx)
	for i := 0; i < len(pending) && err == nil; i++ {
		withdrawal, out, pace := &pending[i], t.newOutbox(), newPacer(t.prover.admin, t.Names)
		err = t.Store.CasesOfFile(ctx, withdrawal.Imported.File, func(key reconcile.Key) error {
			if key.Subject() != reconcile.SubjectFile {
				out.addFact([]byte(key), withdrawal)
			}
			return pace.count(ctx, out.Flush)
		})
		if err == nil {
			err = out.Flush(ctx)
		}
		if err == nil {
			err = t.Store.SaveSweep(ctx, withdrawal.Imported.File, checkpoint)
		}
	}
	return len(pending) > 0, err
}
