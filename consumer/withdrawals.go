package consumer

import (
	"context"

	"github.com/tieout/tieout/reconcile"
)

// spreadWithdrawals sends each new withdrawal or erasure to the cases that it is about.
// It reports whether it sent a withdrawal, which changes batches.
func (t *tier) spreadWithdrawals(ctx context.Context) (sent bool, err error) {
	pending, err := t.Store.Withdrawals(ctx)
	for i := 0; i < len(pending) && err == nil; i++ {
		done := true
		if pending[i].Type == reconcile.TypeErasure {
			done, err = t.erase(ctx, &pending[i])
		} else {
			sent, err = true, t.withdraw(ctx, &pending[i])
		}
		if err == nil && done {
			err = t.Store.SaveSweep(ctx, pending[i].Imported.File, t.checkpoint)
		}
	}
	return sent, err
}

func (t *tier) withdraw(ctx context.Context, withdrawal *reconcile.Fact) error {
	out, pace := t.newOutbox(), newPacer(t.prover.admin, t.Names)
	err := t.Store.CasesOfFile(ctx, withdrawal.Imported.File, func(key reconcile.Key) error {
		if key.Subject() != reconcile.SubjectFile {
			out.addFact([]byte(key), withdrawal)
		}
		return pace.count(ctx, out.Flush)
	})
	if err != nil {
		return err
	}
	return out.Flush(ctx)
}
