package judge

import (
	"context"

	"github.com/tieout/tieout/reconcile"
)

// saving is a Save that goes on while the next step is judged.
type saving struct {
	batch *reconcile.Batch
	// done is closed once err is set. It is nil before the first Save.
	done chan struct{}
	err  error
}

func newBatch() *reconcile.Batch {
	return &reconcile.Batch{Proofs: reconcile.Testimony{}, Touched: map[reconcile.BatchID]bool{}}
}

func (s *saving) wait() error {
	if s.done != nil {
		<-s.done
	}
	return s.err
}

// IsSaving reports whether the last step is still being stored.
func (j *Judge) IsSaving() bool {
	select {
	case <-j.saving.done:
		return false
	default:
		return j.saving.done != nil
	}
}

// AwaitStored returns once every step so far is durable, and its messages may be committed.
// After an error the Judge must be closed.
func (j *Judge) AwaitStored(ctx context.Context) error {
	if err := j.saving.wait(); err != nil {
		return err
	}
	j.saving.batch.Reset()
	j.saving.done = nil
	// A search must see every case that was scheduled before it began.
	j.startSurvey(ctx)
	return nil
}

// startSaving sends the forwards first: once a case is stored, a replay of its messages changes nothing and would not send them again.
func (j *Judge) startSaving(ctx context.Context) error {
	b := j.batch
	for account := range j.unexplained {
		b.Checks = append(b.Checks, j.evidence.Coverage.Explain(account, j.Policy)...)
	}
	changedCoverage := len(j.unexplained) > 0
	clear(j.unexplained)
	if len(b.Entries) > 0 {
		if err := j.Forwarder.Flush(ctx); err != nil {
			return err
		}
	}
	if j.saving.done != nil {
		if err := j.AwaitStored(ctx); err != nil {
			return err
		}
	}
	if changedCoverage { // a sweep that has just started cannot see this batch
		j.surveys.noteNewBasis(j.Now())
	}
	if len(b.Entries) == 0 && len(b.Checks) == 0 {
		return nil
	}
	s := &j.saving
	j.batch, s.batch, s.done = s.batch, b, make(chan struct{})
	go func() {
		s.err = j.Store.Save(ctx, b)
		close(s.done)
	}()
	j.cache.index()
	for i := range b.Entries {
		j.agenda.schedule(&b.Entries[i], j.clock, j.Checker)
	}
	return nil
}
