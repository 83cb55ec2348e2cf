package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// excessCharged returns how much several charges took beyond what was due, refunds aside.
func (p *payment) excessCharged() Amount {
	charges := p.view.tally(StatusSucceeded, p.collected.Currency)
	switch {
	case charges.count < 2:
		return Amount{}
	case p.books.stand == booksEmpty && p.view.names(p.id.Reference), p.sharesReference():
		return Amount{} // refunds made under their payment's own reference or a shared one, which are not repeats of each other
	case p.books.stand == booksEmpty:
		return charges.sum.over(charges.largest)
	case p.collected.Currency != p.expected.Currency:
		return Amount{}
	}
	return charges.sum.over(p.expected.Amount)
}

func (p *payment) findDuplicateCharge() {
	currency := p.collected.Currency
	if excess := p.excessCharged().over(p.refundsLeft(currency)); !excess.IsZero() {
		p.report(DuplicateCharge, ActionRefund, Money{excess, currency}, fmt.Sprintf(
			"The provider put this %s through %d times, for %s in all.",
			p.id.Operation, p.view.tally(StatusSucceeded, currency).count, p.collected))
	}
}

func (p *payment) findWrongAmount() {
	if p.books.stand == booksEmpty || p.view.stand != viewCollected {
		return
	}
	var latestSuccess Time
	for i := range p.view.transactions {
		t := &p.view.transactions[i]
		if t.status != StatusSucceeded {
			continue
		}
		if t.chargedIn.Given() && t.chargedIn != p.expected.Currency {
			p.report(CurrencyMismatch, ActionInvestigate, p.expected,
				fmt.Sprintf("We asked for %s, and the provider charged in %s.", p.expected, t.chargedIn))
			return
		}
		latestSuccess = max(latestSuccess, t.lastSuccess)
	}
	if p.collected == p.expected || !p.excessCharged().IsZero() {
		return
	}
	// The rest of a payment made in parts may be on its way.
	if p.collected.Amount.Exceeds(p.expected.Amount) || p.reached(latestSuccess.Add(p.terms.Grace)) {
		p.report(AmountMismatch, ActionInvestigate, p.expected.with(p.expected.Amount.distance(p.collected.Amount)),
			fmt.Sprintf("We asked for %s, and %s.", p.expected, p.providersWord()))
	}
}

// findReuse reports a reference that was sent for two different payments.
func (p *payment) findReuse() {
	var (
		offender            *Fact
		first               *Fact // of the attempts that are compared with each other
		order, counterparty string
		succeeded           bool
	)
	for i := range p.books.attempts {
		a := &p.books.attempts[i]
		if first == nil || !succeeded && p.freedBetween(&p.books.attempts[i-1], a) {
			first, order, counterparty = a, "", ""
		}
		order, counterparty = cmp.Or(order, a.OrderID), cmp.Or(counterparty, a.Counterparty)
		differs := a.money() != first.money() || cmp.Or(a.OrderID, order) != order || compareCounterparties(cmp.Or(a.Counterparty, counterparty), counterparty) != 0
		if differs || a.Outcome == OutcomeReferenceConflict {
			offender = a
		}
		succeeded = succeeded || a.Outcome.success()
	}
	if offender != nil {
		p.report(ReferenceReused, ActionInvestigate, offender.money(),
			fmt.Sprintf("This reference was also sent for a different %s, of %s.", p.id.Operation, offender.money()))
	}
}

// freedBetween reports whether the reference became free again between two neighbouring attempts.
func (p *payment) freedBetween(before, after *Fact) bool {
	statuses := p.view.statuses
	first := func(from Time) int {
		return sort.Search(len(statuses), func(i int) bool { return statuses[i].At >= from })
	}
	return before.Outcome == OutcomeFailed ||
		slices.ContainsFunc(statuses[first(before.At):first(max(before.At, after.At))], func(s Fact) bool { return s.Status == StatusNotFound })
}
