package reconcile_test

import (
	"testing"

	. "github.com/tieout/tieout/reconcile"
)

func TestAnIDIsUnknownOnlyOnceAllPaymentsHaveClaimedTheirs(t *testing.T) {
	line := Event{
		Identity: Identity{Operation: Payment, Provider: "acme"},
		Fact:     Fact{Type: TypeSettlement, At: monday, Amount: Some(100), Currency: usd, ProviderID: "t1"},
	}
	var c Case
	c.Add(&line.Fact)
	terms, proofs := DefaultTerms(), Proven(ProofBareID)
	proofs[ProofHistory] = monday.Add(-30 * day)
	for claimed, want := range map[Time]int{Never: 0, 0: 1} {
		proofs[ProofClaimed] = claimed
		rule := Rule{Policy: &Policy{Default: &terms}, Coverage: Coverage{line.AccountID(): proofs}}
		if got := rule.Judge(Key(line.AppendKey(nil)), &c, monday.Add(day)).Findings; len(got) != want {
			t.Errorf("with ProofClaimed at %s: got %v", claimed, got)
		}
	}
}
