package reconcile_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/tieout/tieout/reconcile"
)

func noFaults(history) []string { return nil }

func TestUnexplainedMoneyHasAFinding(t *testing.T) {
	for seed := range 3000 * *effort {
		h, now := eitherHistory(seed)
		agree(t, seed, h, now, func(h history) []string { return unreported(h, now) }, noFaults)
	}
}

// unreported lists the money that the summary calls unexplained or overdue, and that no finding points to.
func unreported(h history, now Time) (faults []string) {
	ledger := h.ledger()
	for key, v := range ledger.Judge(now) {
		for _, p := range v.Postings {
			overdueInSilence := p.Measure == Overdue && !slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Kind == MissingSettlement })
			if overdueInSilence || p.Measure == Unexplained && len(v.Findings) == 0 && !isExcused(h.policy.For(key.Identity().Provider), v, p) {
				faults = append(faults, fmt.Sprintf("%q is %s, with %s unreported in %v", key, v.State, p.Money, v.Postings))
			}
		}
	}
	tied := ledger.Tied()
	hasFinding := func(key Key) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(tied.Findings)), func(k Key) bool { return strings.HasPrefix(string(k), string(key)) })
	}
	for _, b := range tied.Batches {
		// A batch that is carried forward goes wherever the next one does, which has the finding.
		if (b.Place == PlaceUnexplained && b.Standing != CarriedForward || !b.Shifts[PlaceUnexplained].IsZero()) && !hasFinding(b.Key()) {
			faults = append(faults, fmt.Sprintf("batch %v is %s, and unreported", b.BatchKey, b.Standing))
		}
	}
	for _, e := range tied.Deposits {
		if !e.Shifts[PlaceUnexplained].IsZero() && !hasFinding(e.Key()) {
			faults = append(faults, fmt.Sprintf("deposit %s is %s, and unreported", e.ID, e.Standing))
		}
	}
	return faults
}

// isExcused holds the exceptions that docs/settlement.md states.
func isExcused(terms *Terms, v *Verdict, p Posting) bool {
	tolerance := Minor(terms.Tolerance[p.Currency])
	isTolerated := !p.Amount.Exceeds(tolerance) && !p.Signed().Exceeds(tolerance)
	return isTolerated || v.State == StateBeforeHistory || v.MatchedBy == MatchNone
}

// Lines are made distinct, so that each must count. With postings that balance, all of their money is then in some place.
func TestEveryUnitThatALinePaysIsPosted(t *testing.T) {
	for seed := range 1000 * *effort {
		h, now := eitherHistory(seed)
		h.events = where(h.events, func(e Event) bool { return e.Type != TypeWithdrawal })
		unposted := map[Currency]Amount{}
		for i := range h.events {
			if e := &h.events[i]; e.Type == TypeSettlement {
				e.Line, e.Batch = fmt.Sprint(i), "B1"
				unposted[e.PaidIn()] = unposted[e.PaidIn()].Plus(Minor(e.NetOrImplied(e.Operation)))
			}
		}
		for _, v := range h.ledger().Judge(now) {
			for _, p := range where(v.Postings, func(p Posting) bool { return p.Measure == Settled }) {
				unposted[p.Currency] = unposted[p.Currency].Minus(p.Amount)
			}
		}
		for currency, rest := range unposted {
			if !rest.IsZero() {
				t.Fatalf("seed %d: %s is not posted, of:\n%s", seed, Money{Amount: rest, Currency: currency}, h)
			}
		}
	}
}
