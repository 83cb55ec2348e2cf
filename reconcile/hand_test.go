package reconcile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/tangle"
	. "github.com/tieout/tieout/reconcile"
)

func TestMatchesByHandComeInAnyOrderAndAnUndoneOneLeavesNoTrace(t *testing.T) {
	applied := 0
	for seed := range 300 * *effort {
		h, now := tangled(seed)
		under := func(decisions []Decision) []string {
			ledger := h.ledger()
			ledger.Hand = HandMatches(decisions)
			return settlementAt(ledger, now)
		}
		made := tangle.Matches(uint64(seed), h.events, 5)
		if len(made) == 0 {
			continue
		}
		want := under(made[1:])
		applied += strings.Count(strings.Join(want, ""), "matchedhand")

		mixed := append(slices.Concat(made, made), Decision{Verb: VerbUnmatch, About: made[0].About})
		newDice(seed).Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
		newDice(seed).Shuffle(len(h.events), func(i, j int) { h.events[i], h.events[j] = h.events[j], h.events[i] })
		if got := under(mixed); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	if applied < 100 {
		t.Errorf("only %d deposits were matched by hand", applied)
	}
}

func TestNoRuleOverrulesAPerson(t *testing.T) {
	for seed := range 600 * *effort {
		h, now := tangled(seed)
		ledger := h.ledger()
		ledger.Hand = HandMatches(tangle.Matches(uint64(seed), h.events, 4))
		settlementAt(ledger, now)
		for _, m := range ledger.Hand {
			names := func(e *DepositTie) bool {
				return e != nil && slices.ContainsFunc(m.Deposits, func(named HandDeposit) bool { return named.Entry == e.Entry })
			}
			for _, b := range ledger.Tied().Batches {
				isNamed := slices.ContainsFunc(m.Batches, func(named HandBatch) bool { return m.KeyOf(named) == b.BatchKey })
				// A group may hold both, each by way of another.
				isPaired := len(b.Deposits) == 1 && len(b.Deposits[0].Batches) == 1 && names(b.Deposits[0]) || names(b.Suggested)
				if m.Apart && isNamed && b.Hand == "" && isPaired {
					t.Fatalf("seed %d: %v is not kept apart", seed, b.BatchKey)
				}
				if b.Hand == m.Decision.About && (!isNamed || b.MatchedBy != MatchHand || !names(b.Deposits[0]) || b.Deposits[0].Batches[0].Hand != b.Hand) {
					t.Fatalf("seed %d: %v is not matched as %s says", seed, b.BatchKey, b.Hand)
				}
			}
		}
	}
}
