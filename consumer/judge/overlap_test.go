package judge_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/consumer/judge"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

func (w *world) addAt(provider, reference string, after time.Duration, f reconcile.Fact) {
	f.At, f.Amount, f.Currency = start.Add(after), reconcile.Some(2500), usd
	id := reconcile.Identity{Subject: reconcile.SubjectPayment, Operation: reconcile.Payment, Provider: provider, Reference: reference}
	w.log = append(w.log, string(reconcile.AppendEvent(nil, id.AppendKey(nil), &f)))
}

// beginStep leaves its step being stored, which it makes as slow as a large one.
func (o *owner) beginStep() {
	o.t.Helper()
	o.store.slowness.Store(int64(300 * time.Millisecond))
	defer o.store.slowness.Store(0)
	testbed.Check(o.t, o.Receive(0, start, []byte(strings.Join(o.log[o.read:], ""))))
	o.read = len(o.log)
	saves := o.store.saves.Load()
	_, err := o.Step(o.t.Context())
	testbed.Check(o.t, err)
	testbed.Await(o.t, "the save to begin", func() bool { return o.store.saves.Load() > saves })
}

func (o *owner) finishSweeps() {
	testbed.Await(o.t, "the sweeps", func() bool {
		o.catchUp()
		return !o.Rejudging()
	})
	o.catchUp()
}

var paid = reconcile.Fact{Type: reconcile.TypeAttempt, Outcome: reconcile.OutcomeSucceeded}

func TestASweepThatStartsBeforeAStepIsStoredIsRepeated(t *testing.T) {
	w := newWorld(t)
	w.now = start.Add(60 * day)
	o := w.takeOver(0)
	w.addAt("acme", "R2", 0, paid)
	o.finishSweeps()
	w.addAt("other", "Z", 0, paid)
	o.beginStep()
	w.now = w.now.Add(10 * time.Second)
	o.Prove(w.now, true)

	// R1 is judged, and then a line in the same step proves that acme sends settlements.
	w.addAt("acme", "R1", 2*day, paid)
	w.addAt("acme", "R2", time.Hour, reconcile.Fact{Type: reconcile.TypeSettlement})
	o.beginStep()
	testbed.Check(t, o.AwaitStored(t.Context()))
	if o.step(); !o.Rejudging() {
		t.Error("no sweep is to come that will see R1")
	}
	o.finishSweeps()
	w.want("SELECT reference, kind FROM open_findings", "R1 missing_settlement")
}

// pagedStore has so many cases before the first real one that the census takes two steps.
type pagedStore struct{ judge.Store }

func (s pagedStore) Hashes(ctx context.Context, within reconcile.HashRange, limit int) ([]uint64, error) {
	if within.First == 0 {
		return make([]uint64, limit), nil
	}
	return s.Store.Hashes(ctx, within, limit)
}

func TestTheCensusWaitsForTheStepThatIsBeingStored(t *testing.T) {
	w := newWorld(t)
	w.cacheBytes = 8 << 20
	o := w.takeOver(0)
	o.store.Store = pagedStore{w.db}
	w.add("R1", status(reconcile.StatusSucceeded, "t1"))
	o.beginStep()
	w.add("R1", status(reconcile.StatusSucceeded, "t2"))
	o.step()
	w.want("SELECT count() FROM events", "2")
}

func TestACaseThatTheCensusMissedIsLoadedForItsDeadline(t *testing.T) {
	w := newWorld(t)
	o := w.takeOver(0)
	o.step()
	w.addAt("acme", "R1", 0, reconcile.Fact{Type: reconcile.TypeAttempt, Outcome: reconcile.OutcomeTimeout})
	w.takeOver(0).step()
	o.read = len(w.log)
	o.catchUp()
	o.catchUp()
	w.want("SELECT kind FROM open_findings", "orphaned_timeout")
}

func TestAStepHasFewerCasesWhereTheyAreLarge(t *testing.T) {
	w := newWorld(t)
	w.stepBytes = 4 << 20
	o := w.takeOver(0)
	fill := func(providerID string) (cases int) {
		for ; !o.IsFull(); cases++ {
			w.add(strconv.Itoa(len(w.log)), status(reconcile.StatusPending, providerID))
			testbed.Check(t, o.Receive(0, start, []byte(w.log[o.read])))
			o.read++
		}
		o.step()
		return cases
	}
	const large = reconcile.MaxTextBytes
	fill(strings.Repeat("x", large))
	afterLarge := fill("t")
	for range 8 {
		fill("t")
	}
	if afterSmall := fill("t"); 3*large*afterLarge > w.stepBytes || afterSmall < 3*afterLarge {
		t.Errorf("a step took %d cases after large ones, and %d after small ones", afterLarge, afterSmall)
	}
}
