package reconcile

import (
	"cmp"
	"slices"
	"time"
)

// Advise says whether a payment may be sent again. The caller vouches that all input from before proven was
// stored before the cases were read. With no such time it gives zero, and gets GroundJustChanged in place of a retry.
//
// It allows a retry only where the published state or action does, and not everywhere.
func (q *Inquiry) Advise(key Key, proven Time) Ground {
	p := q.payment(key)
	ground := p.ownGround()
	switch {
	case slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.Kind == ReferenceReused }):
		return GroundReferenceReused
	case p.orderPaid && p.books.stand == booksUnknown && ground.Counsel().Advice != AdviceDoNotRetry:
		return GroundOrderPaid
	case !ground.AllowsRetry():
		return ground
	}

	restsOn := []Key{key}
	if whole := p.whole(); whole != "" {
		others := slices.DeleteFunc(q.parts(whole), func(other *payment) bool { return other.key == key })
		if objection := q.objection(p, whole, others); objection != "" {
			return objection
		}
		restsOn = append(restsOn, whole)
		for _, other := range others {
			restsOn = append(restsOn, other.key)
		}
	}
	switch {
	case slices.ContainsFunc(restsOn, func(key Key) bool { return q.Record(key).Heard.Milli() >= proven.Milli() }):
		return GroundJustChanged
	case !q.Record(key).showsRetry(), slices.ContainsFunc(restsOn, q.isClaiming):
		return GroundRejudging
	}
	return ground
}

func (r *Record) showsRetry() bool {
	return r.SafeToRetry || slices.ContainsFunc(r.Open, func(p Published) bool { return p.Action == ActionRetrySameReference })
}

// isClaiming reports whether a line that has only a provider's id may have yet to find the case.
func (q *Inquiry) isClaiming(key Key) bool {
	return q.Coverage.Of(key.Identity().AccountID()).Claiming()
}

// ownGround leaves other payments out of account.
func (p *payment) ownGround() Ground {
	books, view := &p.books, &p.view
	switch {
	case p.State == 0:
		return GroundNotHeardOf
	case p.paid:
		return GroundAlreadyPaid
	case p.Overflowed:
		return GroundOverflowed
	case p.State == StateBeforeHistory:
		return GroundBeforeHistory
	case view.stand == viewReversed, books.first(is(OutcomeReversed)) >= 0:
		return GroundReversed
	case books.stand == booksSucceeded, slices.ContainsFunc(view.billed, func(line *Fact) bool { return line.Category != CategoryFee || view.stand != viewFailed }):
		return GroundSidesDisagree
	case view.stand == viewFailed, books.stand == booksFailed && view.stand != viewPending && !p.writtenOffInDoubt():
		return p.groundOfFailure()
	case p.Parked:
		return GroundParked
	case p.State == StatePending:
		return GroundPending
	case books.stand == booksEmpty:
		return GroundNotHeardOf
	case books.latest().Outcome == OutcomeSent && p.now < p.afterGrace():
		return GroundInFlight
	case view.stand == viewAbsent && p.absenceIsSure():
		return GroundNotAtProvider
	case view.stand == viewAbsent, books.stand != booksUnknown, !p.terms.RetrySameReference, len(p.known.of(TypeNotice)) > 0:
		return GroundAwaitingProvider
	case p.now < p.afterGrace():
		return GroundTooSoon
	}
	return GroundRepeatIsSafe
}

// writtenOffInDoubt reports whether our books say failed after a call that may have gone through, on which the provider has not spoken.
func (p *payment) writtenOffInDoubt() bool {
	doubted := p.books.abandoned(func(o Outcome) bool {
		return o == OutcomeDuplicateRejected || o == OutcomeTimeout && !p.terms.RetrySameReference
	})
	return doubted != Never && p.view.stand == viewSilent && p.view.firstStatus(StatusFailed, doubted) == Never
}

func (p *payment) groundOfFailure() Ground {
	switch {
	case p.mayBeOldDecline():
		return GroundAwaitingProvider
	case p.terms.CustomerPaysFirst:
		return GroundCustomerHasPaid
	case p.view.stand != viewFailed && p.books.decider().Outcome == OutcomeNotProcessed:
		return GroundTurnedAway
	}
	return GroundFailed
}

// absenceIsSure reports whether the provider denied the payment after its last notice of it, and if
// Tieout asked, not too soon. A call on request can come ahead of the timeout that it should have waited for.
func (p *payment) absenceIsSure() bool {
	from, askedFrom := absenceCountsFrom(&p.books, p.terms.Grace), p.showsBy()
	if notices := p.known.of(TypeNotice); len(notices) > 0 {
		from = max(from, notices[len(notices)-1].At.Add(time.Nanosecond))
	}
	return slices.ContainsFunc(p.view.statuses, func(s Fact) bool {
		return s.Status == StatusNotFound && s.At >= from && s.At <= p.now && (!s.Asked || s.At >= askedFrom)
	})
}

// objection returns what the other payments of an order, or refunds of a payment, have against a retry, or "".
func (q *Inquiry) objection(p *payment, whole Key, others []*payment) Ground {
	if q.Record(whole).Overflowed {
		return GroundOverflowed
	}
	paid := slices.DeleteFunc(slices.Clone(others), func(other *payment) bool { return !other.paid })
	open := slices.DeleteFunc(slices.Clone(others), func(other *payment) bool { return !other.mayBePaidBeside(p) })
	if p.id.Operation == Refund {
		return q.payment(whole).objectionToRefund(p, paid, open)
	}
	all := slices.Concat(paid, open)
	switch {
	case overpays(p, paid):
		return GroundOrderPaid
	case overpays(p, all), slices.ContainsFunc(all, func(other *payment) bool { return other.expected.Currency != p.expected.Currency }):
		return GroundOtherInDoubt
	}
	return ""
}

func (p *payment) objectionToRefund(refund *payment, paid, open []*payment) Ground {
	switch {
	case p.overRefundedBy(refund, nil):
		return GroundAlreadyRefunded
	case !p.chargedBack().Amount.IsZero():
		return GroundChargedBack
	case slices.ContainsFunc(paid, refund.mayBeSameRefund):
		return GroundRefundedMeanwhile
	case p.overRefundedBy(refund, open), slices.ContainsFunc(open, refund.mayBeSameRefund):
		return GroundOtherInDoubt
	}
	return ""
}

// mayBeSameRefund reports whether one of two refunds of a payment may have been made in place of the other. What is left
// of the payment cannot show that of a part. One that was known to be accepted before p began was meant to be added to.
func (p *payment) mayBeSameRefund(other *payment) bool {
	accepted := other.FirstAt
	if other.books.stand != booksEmpty {
		accepted = other.books.firstAt(func(o Outcome) bool { return o == OutcomePending || o.success() })
	}
	return other.Amount == p.Amount && other.Currency == p.Currency && accepted >= p.FirstAt
}

// chargedBack returns what disputes have taken and not given back.
func (p *payment) chargedBack() Money {
	if i := slices.IndexFunc(p.Findings, func(f Finding) bool { return f.Kind == Chargeback }); i >= 0 {
		return p.Findings[i].AtRisk
	}
	return Money{}
}

// mayBePaidBeside reports whether p is unpaid as far as is known, and may not stay so. Of two that the provider
// has no record of, only the later may be retried, so that asking about both at once cannot pay twice.
func (p *payment) mayBePaidBeside(other *payment) bool {
	switch p.ownGround() {
	case GroundNotAtProvider:
		return cmp.Or(cmp.Compare(p.books.latest().At, other.books.latest().At), cmp.Compare(p.key, other.key)) > 0
	case GroundCustomerHasPaid: // reporting that again takes nothing from the customer, and a charge would
		return !other.terms.CustomerPaysFirst
	}
	return p.mayProvePaid()
}

func (p *payment) mayProvePaid() bool {
	ground := p.ownGround()
	return ground == GroundSidesDisagree || !p.paid && p.view.stand == viewPending ||
		ground != GroundNotAtProvider && ground.Counsel().Advice != AdviceDoNotRetry
}

// totalOf sums the payments that are in a currency, as their order would if all were paid.
func totalOf(currency Currency, payments []*payment) orderTotal {
	total := orderTotal{currency: currency}
	for _, p := range payments {
		if p.expected.Currency == currency {
			total = total.with(new(p.claimOnOrder()))
		}
	}
	return total
}

func overpays(p *payment, others []*payment) bool {
	return !totalOf(p.expected.Currency, others).with(new(p.claimOnOrder())).excess().IsZero()
}

// overRefundedBy reports whether some refunds would pass what is left of the payment, if it is known to have been made.
func (p *payment) overRefundedBy(refund *payment, others []*payment) bool {
	currency := refund.expected.Currency
	if !p.paid && p.view.stand != viewReversed || p.collected.Currency != currency {
		return false
	}
	wanted := refund.expected.Amount
	for _, other := range others {
		if other.Currency == currency { // one that was made at the provider has no expected amount
			wanted = wanted.Plus(Minor(other.Amount.Value))
		}
	}
	return wanted.Exceeds(p.collected.Amount.over(p.refundsLeft(currency)))
}
