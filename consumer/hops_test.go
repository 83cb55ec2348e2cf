package consumer

import (
	"testing"

	"github.com/tieout/tieout/reconcile"
)

func TestAProofWaitsForEachHopThatForwardsHaveTaken(t *testing.T) {
	facts := topicPartition{"facts", 0}
	// waits counts the ends of the facts topic that a proof waits for. The log grows by one each time.
	waits := func(before, after echoes) int64 {
		pr := proof{stage: awaitingIntake, heard: heardEchoes{facts: before.metadata()}}
		for pr.stage < proven {
			pr.pass(offsets{facts: pr.target[facts] + 1}, heardEchoes{facts: after.metadata()})
		}
		return pr.target[facts]
	}
	for hops := range uint8(reconcile.MaxHops + 1) {
		var before echoes
		before.note(reconcile.MaxHops)
		after := before
		after.note(hops)
		if got := waits(before, after); got != 1+int64(hops) {
			t.Errorf("after forwards of %d hops, it waited %d times", hops, got)
		}
	}
	if got := waits(echoes{owner: 1}, echoes{owner: 2}); got != 1+reconcile.MaxHops {
		t.Errorf("after a change of owner, it waited %d times", got)
	}
}

func TestAProofHoldsOnlyForAJudgeThatHasReadThatFar(t *testing.T) {
	owned, other := topicPartition{"facts", 0}, topicPartition{"facts", 1}
	p := prover{proven: []proof{{at: 1, target: offsets{owned: 5, other: 5}}, {at: 2, target: offsets{owned: 9, other: 9}}}}
	for _, c := range []struct {
		read int64
		want reconcile.Time
	}{{4, 0}, {8, 1}, {9, 2}} {
		if pr, _ := p.provenAt(offsets{owned: c.read}); pr.at != c.want {
			t.Errorf("at offset %d it got proof %d, want %d", c.read, pr.at, c.want)
		}
	}
}
