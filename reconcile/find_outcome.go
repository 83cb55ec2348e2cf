package reconcile

import (
	"fmt"
	"time"
)

// findUnfinished reports payments whose result our books have not learned.
func (p *payment) findUnfinished(calls asking) {
	books, view, terms := &p.books, &p.view, p.terms
	if books.stand == booksEmpty {
		return
	}
	afterGrace := p.afterGrace()

	if (books.stand == booksUnknown || p.writtenOffBlind()) && p.reached(afterGrace) {
		action, word := p.adviseOnTimeout()
		p.report(OrphanedTimeout, action, p.expected, fmt.Sprintf("Our call for %s got no answer, and %s.", p.expected, word))
	}

	refused := books.stand == booksFailed && books.decider().Outcome != OutcomeReversed
	if terms.CustomerPaysFirst && refused && !p.paid && p.reached(afterGrace) {
		p.report(UnreportedPayment, ActionInvestigate, p.expected,
			fmt.Sprintf("The customer paid %s, and the provider has not recorded it.", p.expected))
	}

	if books.stand == booksPending && view.undecided() || books.stand == booksFailed && view.stand == viewPending {
		since := min(books.firstAt(is(OutcomePending)), view.firstStatus(StatusPending, 0))
		if p.reached(since.Add(terms.PendingFor)) {
			p.report(StuckPending, ActionInvestigate, p.expected,
				fmt.Sprintf("A %s of %s has been pending since %s.", p.id.Operation, p.expected, since.UTC().Format(time.RFC3339)))
		}
	}

	if books.stand == booksPending && !view.undecided() && p.covered(ProofBooking) && p.reached(p.bothDecided().Add(terms.BookWithin.Value)) {
		action := ActionMarkFailed
		if view.stand == viewCollected {
			action = ActionBookPayment
		}
		p.report(UnbookedResult, action, p.expected, fmt.Sprintf("Our books still show %s as pending, and %s.", p.expected, p.providersWord()))
	}

	if books.stand == booksSucceeded && view.undecided() && p.covered(ProofConfirmation) && calls != askingNotYet &&
		p.reached(books.decider().At.Add(terms.ConfirmWithin.Value)) {
		p.report(UnconfirmedSuccess, ActionCheckStatus, p.expected,
			fmt.Sprintf("We booked %s as paid, and the provider has not confirmed it.", p.expected))
	}
}

func (p *payment) afterGrace() Time { return p.books.latest().At.Add(p.terms.Grace) }

// writtenOffBlind reports whether our books call a timeout failed, with no word from a provider that may have taken it.
func (p *payment) writtenOffBlind() bool {
	noWord := len(p.view.statuses) == 0 && len(p.view.lines) == 0
	return noWord && !p.terms.RetrySameReference && p.books.abandoned(is(OutcomeTimeout)) != Never
}

func (p *payment) adviseOnTimeout() (action Action, word string) {
	word = p.providersWord()
	switch view := p.view.stand; {
	case view == viewCollected:
		return ActionBookPayment, word
	case view == viewFailed, view == viewReversed:
		return ActionMarkFailed, word
	case view == viewAbsent && p.orderPaid:
		return ActionMarkFailed, word + "; its order has been paid another way"
	case view == viewAbsent:
		return ActionRetrySameReference, word
	case p.Parked:
		return ActionInvestigate, word + " after repeated tries"
	case view == viewPending:
		return ActionWait, word
	case !p.terms.RetrySameReference:
		return ActionCheckStatus, word
	case p.orderPaid:
		return ActionInvestigate, word + "; its order has been paid another way"
	}
	return ActionRetrySameReference, word
}

func (p *payment) providersWord() string {
	switch p.view.stand {
	case viewCollected:
		return fmt.Sprintf("the provider shows %s as paid", p.collected)
	case viewReversed:
		return "the provider reversed it"
	case viewPending:
		return "the provider shows it as pending"
	case viewFailed:
		return "the provider shows it as failed"
	case viewAbsent:
		return "the provider has no record of it"
	}
	return "the provider has not said what happened"
}

// bothDecided returns the later of the two sides' deciding events.
func (p *payment) bothDecided() Time { return max(p.books.decider().At, p.view.decidedAt) }

// findDisagreement reports payments whose result the two sides tell differently.
func (p *payment) findDisagreement() {
	books, view, grace := &p.books, &p.view, p.terms.Grace
	switch {
	case books.stand == booksEmpty && view.stand == viewCollected:
		if p.reached(p.FirstAt.Add(grace)) {
			p.report(UnknownReference, ActionInvestigate, p.collected,
				fmt.Sprintf("Our books have no attempt with this reference, and %s.", p.providersWord()))
		}

	case books.stand == booksFailed && view.stand == viewCollected:
		if p.reached(p.bothDecided().Add(grace)) {
			p.report(StatusMismatch, ActionBookPayment, p.collected, fmt.Sprintf("We booked this as failed, and %s.", p.providersWord()))
		}

	case books.stand == booksSucceeded && (view.stand == viewFailed || view.stand == viewReversed):
		currency := p.expected.Currency
		explained := p.refunded(currency).Minus(p.refundsLeft(currency))
		atRisk := p.expected.with(p.expected.Amount.over(explained))
		if (explained.IsZero() || !atRisk.Amount.IsZero()) && p.reached(p.bothDecided().Add(grace)) {
			p.report(StatusMismatch, ActionReverseBooking, atRisk, fmt.Sprintf("We booked %s as paid, and %s.", p.expected, p.providersWord()))
		}

	case books.stand == booksSucceeded && view.stand == viewSilent:
		if denied := view.firstStatus(StatusNotFound, books.decider().At.Add(time.Nanosecond)); p.reached(denied.Add(grace)) {
			p.report(StatusMismatch, ActionInvestigate, p.expected,
				fmt.Sprintf("We booked %s as paid, and the provider has no record of it.", p.expected))
		}
	}
}
