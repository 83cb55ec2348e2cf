package judge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/tangle"
	r "github.com/tieout/tieout/reconcile"
)

const day = 24 * time.Hour

// dice makes the random choices of one seed. Repeating a choice gives it weight.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) policy() *r.Policy {
	terms := r.DefaultTerms()
	terms.Grace, terms.RetrySameReference = pick(d, 2*time.Minute, time.Hour), d.oneIn(2)
	terms.SettlesIn.Mode, terms.ConfirmWithin.Mode = pick(d, r.Auto, r.Auto, r.Always, r.Off), pick(d, r.Auto, r.Always, r.Off)
	terms.Fees = pick(d, nil, []r.Fee{{Operation: r.Payment, Percent: 3_000_000}})
	terms.Lookups = pick(d, nil, map[string]r.Lookup{"": {Ladders: map[r.Operation][]time.Duration{r.Payment: {time.Minute, time.Hour}}}})
	return &r.Policy{Default: &terms}
}

// input returns events in the order of publishing. Withdrawals are left out: the tie-out spreads them, not a judge.
func (d dice) input() (events []r.Event) {
	if d.oneIn(2) {
		events = slices.DeleteFunc(tangle.Events(d.Uint64(), 1+d.IntN(2)), func(e r.Event) bool { return e.Type == r.TypeWithdrawal })
	} else {
		for i := range 2 + d.IntN(5) {
			events = append(events, d.payment(i)...)
		}
	}
	d.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	return events
}

// payment tells of one payment for one of two orders, or of a refund.
func (d dice) payment(n int) (events []r.Event) {
	e := r.Event{Identity: r.Identity{Subject: r.SubjectPayment, Operation: r.Payment, Provider: "acme", Reference: fmt.Sprint("R", n)}}
	e.Amount, e.Currency = r.Some(pick[int64](d, 100, 100, 100, 50)), usd
	if n > 1 && d.oneIn(3) {
		e.Operation, e.OriginalReference = r.Refund, pick(d, "R0", "R1")
	}
	order := pick(d, "O1", "O1", "O1", "O2")
	for i := range 1 + d.IntN(5) {
		next := e
		next.At = tangle.Start.Add(time.Duration(d.IntN(10)) * time.Minute)
		if i == 0 || d.oneIn(3) {
			next.Type, next.OrderID = r.TypeAttempt, order
			next.Outcome = pick(d, r.OutcomeTimeout, r.OutcomeTimeout, r.OutcomeSucceeded, r.OutcomeSucceeded, r.OutcomeSent, r.OutcomePending, r.OutcomeFailed)
		} else {
			next.Type, next.ProviderID = r.TypeStatus, fmt.Sprint(pick(d, "t", "t", "u"), n)
			next.Status = pick(d, r.StatusSucceeded, r.StatusSucceeded, r.StatusNotFound, r.StatusNotFound, r.StatusReversed, r.StatusFailed, r.StatusPending)
		}
		events = append(events, next)
	}
	return events
}
