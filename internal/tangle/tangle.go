// Package tangle makes seeded settlement events from so few values that they
// collide in every way: for tests of what must hold whatever the input.
package tangle

import (
	"fmt"
	"math/rand/v2"
	"time"

	r "github.com/tieout/tieout/reconcile"
)

// Policy is what the events are meant to be judged under.
const Policy = `providers:
  acme:
    zone: America/Costa_Rica
    fees: [{percent: 3}]
  other:
    deposit_within: 1
`

// Start is the earliest date of an event. All deadlines pass within a month of it.
var Start = r.TimeOf(time.Date(2026, time.November, 2, 0, 0, 0, 0, time.UTC))

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// Events returns about a dozen events for each of so many knots, which share only the bank and the files.
func Events(seed uint64, knots int) (events []r.Event) {
	d := dice{rand.New(rand.NewPCG(seed, 4))}
	for knot := range knots {
		for range 1 + d.IntN(24) {
			e := d.event(fmt.Sprint("-", knot))
			if d.oneIn(3) {
				e.Imported = r.Imported{File: pick(d, "f1", "f2"), At: Start.Add(time.Duration(pick(d, 1, 1, 3)) * time.Hour)}
			}
			if events = append(events, e); d.oneIn(6) {
				e.Imported = r.Imported{File: "f3", At: Start}
				events = append(events, e)
			}
		}
	}
	if d.oneIn(2) {
		events = append(events, r.Event{Fact: r.Withdrawal(pick(d, "f1", "f3"), Start.Add(2*time.Hour))})
	}
	return events
}

func (d dice) event(knot string) r.Event {
	name := func(choices ...string) string {
		if chosen := pick(d, choices...); chosen != "" {
			return chosen + knot
		}
		return ""
	}
	e := r.Event{Identity: r.Identity{Subject: r.SubjectPayment, Operation: r.Payment, Provider: pick(d, "acme", "acme", "acme", "other"), Reference: name("R1", "R1", "R2", "t1")}}
	e.At, e.Amount = Start.Add(time.Duration(d.IntN(9*24))*time.Hour), r.Some(pick[int64](d, 100, 100, 100, 40, 200))
	e.Currency, _ = r.ParseCurrency(pick(d, "USD", "USD", "USD", "USD", "USD", "JPY"))
	e.ProviderID = name("", "t1", "t1", "t2")
	if d.oneIn(4) {
		e.Operation, e.OriginalReference, e.ProviderID = r.Refund, name("R1", "R1", "R2", ""), name("", "", "t1", "t2")
	}
	switch e.Type = pick(d, r.TypeAttempt, r.TypeAttempt, r.TypeStatus, r.TypeSettlement, r.TypeSettlement, r.TypeSettlement, r.TypeBatch, r.TypeBank, r.TypeNotice); e.Type {
	case r.TypeAttempt:
		e.Outcome, e.OrderID = pick(d, r.OutcomeSucceeded, r.OutcomeSucceeded, r.OutcomeTimeout, r.OutcomeFailed), name("", "O1")
	case r.TypeStatus:
		e.Status, e.Alias = pick(d, r.StatusSucceeded, r.StatusSucceeded, r.StatusFailed, r.StatusReversed), name("", "", "t3")
	case r.TypeNotice:
		e.Category, e.Reference, e.ProviderID = pick(d, r.CategoryChargeback, r.CategoryChargebackReversal), pick(d, "", e.Reference), name("t1", "t2")
	case r.TypeSettlement:
		e.Reference, e.ProviderID, e.Batch, e.Line = pick(d, "", e.Reference), pick(d, e.ProviderID, e.ProviderID, name("t3")), name("B1", "B1", "B2"), pick(d, "", "1", "2")
		if e.Alias = name("", "", "", "t1", "t2"); e.Operation == r.Refund && d.oneIn(2) {
			e.OriginalReference, e.OriginalID = "", name("t1", "t2")
		}
		d.price(&e)
	case r.TypeBatch:
		e.Identity, e.Fact = r.Identity{Provider: e.Provider}, r.Fact{Type: r.TypeBatch, At: e.At, Currency: e.Currency, Batch: name("B1", "B2")}
		e.Amount = pick(d, r.Optional{}, r.Some(97), r.Some(100), r.Some(-100))
	case r.TypeBank:
		sender := pick(d, "", e.Provider)
		e = r.Event{Fact: r.Fact{Type: r.TypeBank, At: e.At, Currency: e.Currency, Sender: sender, Amount: r.Some(pick[int64](d, 97, 100, 197, -100))}}
		e.Marks = r.MarksOfEntry(name("", "", "B1", "B2"), "", sender != "")
	}
	return e
}

func (d dice) price(e *r.Event) {
	if d.oneIn(3) {
		e.Category = r.Category(2 + d.IntN(len(r.Categories)-1))
	}
	if d.oneIn(2) || !e.Category.HasDirection() {
		e.Fee = pick(d, r.Optional{}, r.Some(3), r.Some(3), r.Some(9))
		e.Net = r.Some(pick[int64](d, 1, 1, 1, -1)*e.Amount.Value - e.Fee.Value)
		if d.oneIn(6) {
			e.NetCurrency, _ = r.ParseCurrency("EUR")
			e.Rate = pick(d, "", "1", "1.1")
		}
	}
}
