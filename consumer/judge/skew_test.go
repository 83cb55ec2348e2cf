package judge_test

import (
	"testing"
	"time"

	"github.com/tieout/tieout/reconcile"
)

func TestAnOwnerWithASlowClockWaitsForItsOwnProof(t *testing.T) {
	w := newWorld(t)
	first := w.takeOver(0)
	first.catchUp()
	w.add("R1", attempt(reconcile.OutcomeSucceeded))
	w.add("R1", status(reconcile.StatusSucceeded, "t1"))
	first.catchUp()

	w.now = w.now.Add(-time.Minute)
	slow := w.takeOver(len(w.log))
	w.add("R1", status(reconcile.StatusSucceeded, "t2"))
	slow.step()
	w.want("SELECT kind FROM findings")

	// Nor may the next owner, whose clock is right, take the first one's proof to cover it.
	w.now = w.now.Add(2 * time.Minute)
	next := w.takeOver(slow.read - 1)
	next.step()
	w.want("SELECT kind FROM findings")

	next.catchUp()
	w.want("SELECT kind FROM open_findings", "duplicate_charge")
}
