package judge_test

import (
	"testing"
	"time"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

// Each rewrite raises the version, whose low bits are a time.
func TestRepeatsDoNotMoveTheClock(t *testing.T) {
	w := newWorld(t)
	o := w.takeOver(0)
	o.catchUp()
	w.add("R1", attempt(reconcile.OutcomeTimeout))
	for range 4 {
		w.log = append(w.log, w.log[0])
		o.step()
	}
	w.want("SELECT kind FROM findings")

	o.catchUp()
	w.want("SELECT kind FROM findings", "orphaned_timeout")
}

func TestNothingOpensWhileALineMayBeWithTheWrongPayment(t *testing.T) {
	w := newWorld(t)
	o := w.takeOver(0)
	for _, reference := range []string{"R1", "R2"} {
		w.add(reference, attempt(reconcile.OutcomeSucceeded))
	}
	w.add("R3", attempt(reconcile.OutcomeTimeout))
	line := reconcile.Event{
		Identity: reconcile.Identity{Operation: reconcile.Payment, Provider: "acme"},
		Fact:     reconcile.Fact{Type: reconcile.TypeSettlement, At: start.Add(-day), Amount: reconcile.Some(2500), Currency: usd, ProviderID: "t9"},
	}
	w.log = append(w.log, string(reconcile.AppendEvent(nil, line.AppendKey(nil), &line.Fact)))
	o.catchUp()
	o.catchUp()
	w.want("SELECT kind FROM findings")

	w.Forward(new(reconcile.AllClaimed(line.AccountID())))
	o.awaitRows("SELECT kind FROM open_findings", 2)
	w.want("SELECT kind FROM findings", "duplicate_order", "orphaned_timeout")
}

// awaitRows lets time pass until a query has so many rows.
func (o *owner) awaitRows(query string, count int) {
	o.t.Helper()
	testbed.Await(o.t, query, func() bool {
		o.now = o.now.Add(10 * time.Second)
		o.catchUp()
		return len(testbed.Rows(o.t, o.db, query)) == count
	})
}

func TestAVerdictOfAFrozenOwnersPolicyIsJudgedAgain(t *testing.T) {
	w := newWorld(t)
	w.add("R1", attempt(reconcile.OutcomeTimeout))
	o := w.takeOver(0)
	o.awaitRows("SELECT id FROM open_findings", 1)
	testbed.Await(t, "the first sweep", func() bool {
		o.catchUp()
		return !o.Rejudging()
	})

	// It has a later proof than the case was last judged by, and so its rows stand.
	frozen := w.takeOver(0)
	frozen.Policy.Default.Grace = 365 * day
	frozen.catchUp()
	w.want("SELECT id FROM open_findings")

	o.awaitRows("SELECT id FROM open_findings", 1)
}

func TestAStepTellsHowFarItsForwardsHaveGone(t *testing.T) {
	w := newWorld(t)
	o := w.takeOver(0)
	w.add("R1", attempt(reconcile.OutcomeSucceeded))
	w.add("R2", attempt(reconcile.OutcomeTimeout))
	// The payments tell their order, and it answers the one in doubt.
	for _, want := range []uint8{1, 2, 0} {
		if got := o.step().DeepestHop; got != want {
			t.Fatalf("got hop %d, want %d", got, want)
		}
	}
}

func TestNewCoverageOpensNothingUntilALaterTimeIsProven(t *testing.T) {
	w := newWorld(t)
	w.now = w.now.Add(20 * day)
	w.add("R1", reconcile.Fact{Type: reconcile.TypeSettlement})
	w.add("R2", attempt(reconcile.OutcomeSucceeded))
	firstLine, booking := w.log[0], w.log[1]
	o := w.takeOver(1)
	o.catchUp()

	// The line turns the check on, and a repeat has R2 judged under it. Its own line may be just behind.
	for _, message := range []string{firstLine, booking} {
		w.log = append(w.log, message)
		o.step()
	}
	const missing = "SELECT reference FROM findings WHERE kind = 'missing_settlement'"
	w.want(missing)
	o.catchUp()
	w.want(missing, "R2")
}

func TestTheAuditMendsAFindingThatGivesOtherAdvice(t *testing.T) {
	w := newWorld(t)
	w.add("R1", attempt(reconcile.OutcomeTimeout))
	o := w.takeOver(0)
	o.catchUp()

	frozen := w.takeOver(0)
	frozen.Policy.Default.RetrySameReference = true
	frozen.store.save = w.db.SaveFindings // it dies before it stores the case
	frozen.catchUp()
	w.log = append(w.log, w.log[0])
	frozen.step()
	o.read = len(w.log)
	w.want("SELECT action FROM open_findings", "retry_same_reference")

	o.awaitRows("SELECT id FROM open_findings WHERE action = 'check_status'", 1)
}
