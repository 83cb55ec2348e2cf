package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/tangle"
	. "github.com/tieout/tieout/reconcile"
)

func tangled(seed int) (history, Time) {
	acme, other := DefaultTerms(), DefaultTerms()
	acme.Fees, other.DepositWithin = []Fee{{Operation: Payment, Percent: 3_000_000}}, Setting[int]{Mode: Always, Value: 1}
	h := history{&Policy{Default: &other, Providers: map[string]*Terms{"acme": &acme}}, tangle.Events(uint64(seed), 1+seed%2)}
	return h, tangle.Start.Add(time.Duration(pick(newDice(seed), 6, 10, 40)) * day)
}

// settlementAt spells out all that users see of payments, batches and deposits.
func settlementAt(ledger *Ledger, now Time) (lines []string) {
	for key, v := range ledger.Judge(now) {
		if v.State != 0 || len(v.Findings)+len(v.Postings) > 0 {
			lines = append(lines, fmt.Sprintf("%q %v %v %+v %+v", key, v.State, v.MatchedBy, v.Findings, v.Postings))
		}
	}
	for _, b := range ledger.Tied().Batches {
		lines = append(lines, fmt.Sprint(b.BatchKey, b.Lines, b.Payout, b.Deposited, b.Standing, b.MatchedBy, b.Shifts))
	}
	for _, e := range ledger.Tied().Deposits {
		lines = append(lines, fmt.Sprint(e.ID, e.Standing, e.MatchedBy, e.Shifts))
	}
	slices.Sort(lines)
	return lines
}

func TestOrderAndRepetitionChangeNoSettlement(t *testing.T) {
	var reached strings.Builder
	for seed := range 400 * *effort {
		h, now := tangled(seed)
		inOrder := h.events
		h.events = scrambled(newDice(seed), inOrder)
		fmt.Fprint(&reached, settlementAt(h.ledger(), now))
		agree(t, seed, h, now,
			func(h history) []string { return settlementAt(h.judgedPiecemeal(now), now) },
			func(h history) []string {
				return settlementAt(history{h.policy, where(inOrder, func(e Event) bool { return slices.Contains(h.events, e) })}.ledger(), now)
			})
	}
	for _, word := range slices.Concat(Kinds[SettlementMismatch:], []string{" provider_id ", " none ", "carried_forward", "in_transit"}) {
		if !strings.Contains(reached.String(), word) {
			t.Errorf("no history reached %s", word)
		}
	}
}

func TestAWithdrawnFileMightNeverHaveCome(t *testing.T) {
	for seed := range 400 * *effort {
		h, now := tangled(seed)
		agree(t, seed, h, now,
			func(h history) []string { return settlementAt(h.judgedPiecemeal(now), now) },
			func(h history) []string {
				var kept []Event
				for _, e := range h.events {
					if !slices.ContainsFunc(h.events, func(w Event) bool {
						return w.Type == TypeWithdrawal && w.Imported.File == e.Imported.File && w.At >= e.Imported.At
					}) {
						e.Imported = Imported{}
						kept = append(kept, e)
					}
				}
				return settlementAt(history{h.policy, kept}.ledger(), now)
			})
	}
}

func TestPostingsBalanceAndTheBankAgreesWithThem(t *testing.T) {
	for seed := range 1000 * *effort {
		h, now := tangled(seed)
		ledger := h.ledger()
		ledger.Hand = HandMatches(tangle.Matches(uint64(seed), h.events, seed%3*2))
		type slot struct {
			Currency
			Date
		}
		balance, deposited := map[slot]Amount{}, map[Currency]Amount{}
		for _, v := range ledger.Judge(now) {
			for _, p := range v.Postings {
				balance[slot{p.Currency, p.Day}] = balance[slot{p.Currency, p.Day}].Plus(p.Signed())
			}
			for where, sum := range balance {
				if !sum.IsZero() {
					t.Fatalf("seed %d: %v is out by %v in %+v", seed, where, sum.Big(), v.Postings)
				}
			}
		}
		// What the summary calls deposited is built from lines and shifts. It must come to the bank's own figures.
		for _, b := range ledger.Tied().Batches {
			if deposited[b.Currency] = deposited[b.Currency].Plus(b.Shifts[PlaceDeposited]); b.Place == PlaceDeposited {
				deposited[b.Currency] = deposited[b.Currency].Plus(b.Net)
			}
		}
		for _, e := range ledger.Tied().Deposits {
			if e.Standing != Unchecked && e.Standing != Suggested {
				deposited[e.Currency] = deposited[e.Currency].Plus(e.Shifts[PlaceDeposited]).Minus(e.Amount)
			}
		}
		for currency, difference := range deposited {
			if !difference.IsZero() {
				t.Fatalf("seed %d: deposits in %s are out by %v:\n%s", seed, currency, difference.Big(), strings.Join(settlementAt(ledger, now), "\n"))
			}
		}
	}
}

func TestALineCountsOnceWhereverItEndsUp(t *testing.T) {
	for seed := range 500 * *effort {
		h, now := tangled(seed)
		h.events = where(h.events, func(e Event) bool { return e.Type != TypeWithdrawal })
		want := 0
		for i := range h.events {
			if e := &h.events[i]; e.Type == TypeSettlement {
				e.Line, want = fmt.Sprint(i), want+1
			}
		}
		ledger, got := h.judgedPiecemeal(now), 0
		settlementAt(ledger, now)
		for _, b := range ledger.Tied().Batches {
			got += int(b.Count)
		}
		if got != want {
			t.Fatalf("seed %d: the batches have %d lines of %d:\n%s", seed, got, want, h)
		}
	}
}
