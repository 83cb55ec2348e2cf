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
			sent = true
			_, err = t.spread(ctx, &pending[i], t.Store.CasesOfFile)
		}
		if err == nil && done {
			err = t.Store.SaveSweep(ctx, pending[i].Imported.File, t.checkpoint)
		}
	}
	return sent, err
}

// caseSearch calls found with each case that has what a withdrawal or erasure names.
type caseSearch func(ctx context.Context, named string, found func(reconcile.Key) error) error

// spread sends a withdrawal or erasure to each case that a search finds, and reports whether there was any.
func (t *tier) spread(ctx context.Context, f *reconcile.Fact, search caseSearch) (foundAny bool, err error) {
	out, pace := t.newOutbox(), newPacer(t.prover.admin, t.Names)
	err = search(ctx, f.Imported.File, func(key reconcile.Key) error {
		if foundAny = true; key.Subject() != reconcile.SubjectFile {
			out.addFact([]byte(key), f)
		}
		return pace.count(ctx, out.Flush)
	})
	if err != nil {
		return foundAny, err
	}
	return foundAny, out.Flush(ctx)
}
