package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/tieout/tieout/reconcile"
)

var (
	usd, _ = ParseCurrency("USD")
	eur, _ = ParseCurrency("EUR")
	monday = TimeOf(time.Date(2026, time.November, 2, 10, 0, 0, 0, time.UTC))
)

const day = 24 * time.Hour

// dice makes the random choices of one seed. Repeating a choice gives it weight.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// history is a few events, drawn from so few values that they often tie and collide.
type history struct {
	policy *Policy
	events []Event
}

func randomHistory(d dice) history {
	h := history{policy: &Policy{Default: randomTerms(d), Providers: map[string]*Terms{"other": randomTerms(d)}}}
	operation := pick(d, Payment, Payment, Payment, Payout)
	for i := range pick(d, 1, 2, 3, 4) {
		id := Identity{Subject: SubjectPayment, Operation: operation, Provider: "acme", Reference: fmt.Sprint("R", i)}
		original := ""
		switch roll := d.IntN(12); {
		case i == 0:
		case roll < 4:
			id.Operation, original = Refund, pick(d, "R0", "R0", "R1")
		case roll == 4:
			id.Operation = Payout
		}
		if d.oneIn(8) {
			id.Provider, id.Account = pick(d, "acme", "other"), pick(d, "", "second")
		}
		for _, f := range randomFacts(d) {
			f.OriginalReference = original
			h.events = append(h.events, Event{Identity: id, Fact: f})
		}
	}
	return h
}

func randomTerms(d dice) *Terms {
	terms := DefaultTerms()
	terms.RetrySameReference, terms.CustomerPaysFirst = d.oneIn(3), d.oneIn(4)
	terms.PendingFor = pick(d, day, 3*time.Minute)
	terms.ConfirmWithin = pick(d, terms.ConfirmWithin, Setting[time.Duration]{Mode: Always, Value: 3 * time.Minute}, Setting[time.Duration]{Mode: Off, Value: time.Hour})
	terms.BookWithin = pick(d, terms.BookWithin, Setting[time.Duration]{Mode: Always, Value: time.Minute}, Setting[time.Duration]{Mode: Off, Value: 15 * time.Minute})
	terms.SettlesIn = pick(d, terms.SettlesIn, Setting[int]{Mode: Always, Value: d.IntN(2)}, Setting[int]{Mode: Off, Value: 3})
	terms.Since = pick(d, terms.Since, terms.Since, Setting[Time]{Mode: Always, Value: pick(d, monday.Add(time.Minute), monday.Add(-7*day))})
	terms.Tolerance = map[Currency]int64{usd: pick[int64](d, 0, 1)}
	terms.Calendar.Cutoff = pick(d, 0, 10*time.Hour+2*time.Minute)
	return &terms
}

func randomFacts(d dice) (all facts) {
	// Most of a payment's events agree with each other, or nothing but mismatches would be found.
	usual := Fact{Amount: Some(pick[int64](d, 100, 100, 50)), Currency: usd, OrderID: pick(d, "", "O1", "O1", "O1"), Counterparty: pick(d, "", "", "C1")}
	usual.OrderAmount = pick(d, Optional{}, Optional{}, Some(100), Some(150))
	outcomes := pick(d, nil, nil, []Outcome{OutcomeSucceeded}, []Outcome{OutcomeSent, OutcomeTimeout, OutcomeTimeout, OutcomeNotProcessed})
	next := func(t Type) Fact {
		f := Fact{Type: t, Amount: usual.Amount, Currency: usual.Currency, At: monday.Add(time.Duration(d.IntN(6)) * time.Minute)}
		if d.oneIn(6) {
			f.Amount = Some(pick[int64](d, 0, 50, 99, 100, 101, 200))
		}
		if d.oneIn(20) {
			f.Currency = eur
		}
		if d.oneIn(20) {
			f.At = f.At.Add(pick(d, -day, day, 4*day))
		}
		return f
	}
	for range pick(d, 0, 1, 1, 1, 2, 2, 3, 4, 7) {
		f := next(TypeAttempt)
		f.Outcome = Outcome(1 + d.IntN(len(Outcomes)))
		if outcomes != nil {
			f.Outcome = pick(d, outcomes...)
		}
		f.OrderID, f.Counterparty, f.OrderAmount = usual.OrderID, usual.Counterparty, usual.OrderAmount
		if d.oneIn(12) {
			f.OrderID, f.Counterparty, f.OrderAmount = pick(d, "", "O1", "O2"), pick(d, "", "C1", "C2"), pick(d, Optional{}, Some(200))
		}
		all = append(all, f)
	}
	for range pick(d, 0, 0, 1, 1, 2, 3, 5) {
		f := next(TypeStatus)
		f.Status = pick(d, StatusPending, StatusFailed, StatusSucceeded, StatusSucceeded, StatusReversed, StatusNotFound)
		f.ProviderID, f.Borrowed, f.Asked = pick(d, "", "t1", "t1", "t2"), d.oneIn(5), d.oneIn(5)
		if d.oneIn(4) {
			f.Amount, f.Currency = Optional{}, pick(d, Currency{}, Currency{}, usual.Currency)
		}
		all = append(all, f)
	}
	for range pick(d, 0, 0, 0, 0, 1, 1, 2, 3) {
		f := next(TypeSettlement)
		f.ProviderID, f.Borrowed = pick(d, "", "t1", "t1", "t2", "t3"), d.oneIn(5)
		f.Batch, f.Line = pick(d, "", "B1", "B1"), pick(d, "", "1", "1", "2")
		if d.oneIn(4) {
			f.Fee, f.Net = pick(d, Optional{}, Some(3), Some(3)), pick(d, Optional{}, Some(f.Amount.Value-3), Some(-f.Amount.Value-3))
		}
		all = append(all, f)
	}
	return all
}

// randomClock often falls exactly on a deadline.
func randomClock(d dice) Time {
	return monday.Add(pick(d, 0, 0, 15*time.Minute, time.Hour, 14*time.Hour, day, 3*day+14*time.Hour, 14*day) + time.Duration(d.IntN(9))*time.Minute)
}

func (h history) ledger() *Ledger {
	ledger := NewLedger(h.policy)
	for i := range h.events {
		ledger.Add(&h.events[i])
	}
	return ledger
}

// linesAt returns a ledger's answer in the form of judgeNaively's.
func linesAt(ledger *Ledger, now Time) (lines []string) {
	for key, v := range ledger.Judge(now) {
		if v.State != 0 {
			lines = append(lines, stateLine(key.Identity(), v.State))
		}
		for _, f := range v.Findings {
			lines = append(lines, findingLine(key.Identity(), f.Kind, f.Action, f.AtRisk))
		}
	}
	slices.Sort(lines)
	return lines
}

// shrink drops every event that the failure does not need.
func (h history) shrink(fails func(history) bool) history {
	for i := 0; i < len(h.events); i++ {
		if fewer := (history{h.policy, slices.Delete(slices.Clone(h.events), i, i+1)}); fails(fewer) {
			h, i = fewer, -1
		}
	}
	return h
}

func (h history) String() string {
	var text strings.Builder
	terms := map[string]*Terms{}
	for _, e := range h.events {
		terms[e.Provider] = h.policy.For(e.Provider)
		fmt.Fprintf(&text, "%s %s %s %s%s", e.At, name(e.Identity), e.Type, e.Outcome, e.Status)
		for _, field := range []struct {
			name  string
			value any
		}{
			{"amount", e.Amount}, {"currency", e.Currency.String()}, {"fee", e.Fee}, {"net", e.Net},
			{"order_id", e.OrderID}, {"order_amount", e.OrderAmount}, {"counterparty", e.Counterparty},
			{"provider_id", e.ProviderID}, {"batch", e.Batch}, {"line", e.Line},
			{"original_reference", e.OriginalReference}, {"category", e.Category.String()}, {"alias", e.Alias}, {"original_id", e.OriginalID}, {"file", e.Imported.File}, {"borrowed", e.Borrowed}, {"asked", e.Asked},
		} {
			if !slices.Contains([]any{"", false, Optional{}}, field.value) {
				fmt.Fprintf(&text, " %s=%v", field.name, field.value)
			}
		}
		text.WriteString("\n")
	}
	for provider, its := range terms {
		fmt.Fprintf(&text, "terms of %s: %+v\n", provider, *its)
	}
	return text.String()
}
