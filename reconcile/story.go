package reconcile

import (
	"cmp"
	"slices"
)

// Told is a fact in a case's timeline.
type Told struct {
	Fact
	// Withdrawn means that its file was taken back, and IsCopy that another file has the same. Neither counts.
	Withdrawn, IsCopy bool
	// Carried is the rule by which a fact with no reference found the case, or zero.
	Carried Match
}

// Timeline returns all that a case has been told, oldest first.
func (q *Inquiry) Timeline(key Key) (timeline []Told) {
	c, id := &q.Record(key).Case, key.Identity()
	for i, counts := range c.sifted() {
		if f := &c.facts[i]; !f.Type.TakesBack() {
			timeline = append(timeline, Told{Fact: *f, Withdrawn: !counts && c.withdraws(f), IsCopy: !counts && !c.withdraws(f)})
		}
	}
	for i := range c.links {
		l, by := &c.links[i], MatchProviderID
		if l.Claim != ClaimYourLines || !c.standing().hasEvents() {
			continue
		}
		if l.From.Subject() == SubjectPayment {
			by = MatchAmount
		}
		for _, f := range l.Carried.appendTo(nil) {
			timeline = append(timeline, Told{Fact: q.withOrigin(f, id.transaction(id.Operation, f.ProviderID)), Carried: by})
		}
	}
	// A day with no time comes after all that has one on that day.
	placed := func(t *Told) Time {
		if t.DateOnly {
			return (DateOf(t.At.UTC()) + 1).Start() - 1
		}
		return t.At
	}
	slices.SortStableFunc(timeline, func(a, b Told) int { return cmp.Compare(placed(&a), placed(&b)) })
	return timeline
}

// withOrigin looks a carried fact up in the case that it came from, since a link leaves out where it was read.
func (q *Inquiry) withOrigin(carried Fact, from Key) Fact {
	for _, f := range q.Record(from).standing().facts {
		if f.OriginalReference = carried.OriginalReference; compareEvents(&f, &carried) == 0 {
			return f
		}
	}
	return carried
}

// RestsOn reports whether a payment's finding of this kind goes by such a fact.
func (k Kind) RestsOn(f *Fact) bool {
	isAttempt, isStatus, isLine := f.Type == TypeAttempt, f.Type == TypeStatus, f.Type == TypeSettlement
	isCharge := f.Outcome.success() || f.Status == StatusSucceeded || f.Status == StatusReversed
	switch k {
	case DuplicateCharge, AmountMismatch, CurrencyMismatch, OverRefund, DuplicateOrder, MissingSettlement, UnknownReference:
		return isCharge || isLine && f.isSale()
	case ReferenceReused:
		return isAttempt
	case OrphanedTimeout, UnreportedPayment, StuckPending, UnbookedResult, UnconfirmedSuccess, StatusMismatch:
		return isAttempt || isStatus || isLine && f.isSale() || f.Type == TypeCheck
	case UnexpectedSettlement, DuplicateSettlement, SettlementMismatch:
		return isStatus || isLine
	case FeeMismatch:
		return isLine
	case Chargeback:
		return f.Category == CategoryChargeback || f.Category == CategoryChargebackReversal
	}
	return false
}

// Takings is the money that a payment has moved, as a customer would count it.
type Takings struct {
	// Charges counts the transactions that stand, and Reversals those that were taken back. InParts means that the charges only make up the amount.
	Charges, Reversals int
	InParts            bool
	// Confirmed means that the provider has said how it ended, and not only our books.
	Confirmed bool
	// InDoubt means that it is unpaid as far as is known, and may yet prove paid.
	InDoubt             bool
	Collected, Refunded Money
	// Excess is what several charges took beyond what was due, less refunds.
	Excess Money
}

// Takings sums up a payment.
func (q *Inquiry) Takings(key Key) Takings { return q.payment(key).takings() }

func (p *payment) takings() Takings {
	currency := p.collected.Currency
	t := Takings{
		Confirmed: !p.view.undecided(), InDoubt: p.mayProvePaid(), Collected: p.collected,
		Refunded: Money{p.refunded(currency), currency}, Excess: Money{p.excessCharged().over(p.refundsLeft(currency)), currency},
	}
	for i := range p.view.transactions {
		switch p.view.transactions[i].status {
		case StatusSucceeded:
			t.Charges++
		case StatusReversed:
			t.Reversals++
		}
	}
	if p.paid {
		t.Charges = max(t.Charges, 1)
	}
	isComparable := p.books.stand == booksEmpty || currency == p.expected.Currency
	t.InParts = t.Charges > 1 && t.Charges == p.view.tally(StatusSucceeded, currency).count && isComparable && p.excessCharged().IsZero()
	return t
}

// Relation is how one payment stands to another.
type Relation string

// The relations.
const (
	SameOrder  Relation = "same_order"
	ItsRefund  Relation = "refund"
	ItsPayment Relation = "original"
)

// Relative is another payment that bears on one.
type Relative struct {
	Key      Key
	Relation Relation
}

// Relatives returns the other payments of a payment's order, its refunds, or the payment that it refunds.
func (q *Inquiry) Relatives(key Key) (relatives []Relative) {
	p := q.payment(key)
	switch whole := p.whole(); {
	case whole == "":
	case p.id.Operation == Refund && q.payment(whole).State != 0:
		relatives = append(relatives, Relative{whole, ItsPayment})
	case p.id.Operation != Refund:
		for _, other := range q.parts(whole) {
			if other.key != key {
				relatives = append(relatives, Relative{other.key, SameOrder})
			}
		}
	}
	for _, refund := range q.parts(key) {
		relatives = append(relatives, Relative{refund.key, ItsRefund})
	}
	return relatives
}

// OrderTakings is the money that the payments of one order have moved, in one currency.
type OrderTakings struct {
	// Paid counts the payments that are paid, and InDoubt those that may yet prove so. Both are of every currency.
	Paid, InDoubt int
	Collected     Money
	// Overpaid means that they came to more than the order, and Excess is by how much, less refunds.
	Overpaid bool
	Excess   Money
	// Unsure means that the amounts differ, and nothing gives the order's total.
	Unsure bool
}

// OrderTakings sums up an order.
func (q *Inquiry) OrderTakings(order Key, currency Currency) (t OrderTakings) {
	var paid []*payment
	for _, p := range q.parts(order) {
		if p.paid {
			paid = append(paid, p)
		} else if p.mayProvePaid() {
			t.InDoubt++
		}
	}
	total := totalOf(currency, paid)
	t.Paid, t.Collected, t.Excess = len(paid), Money{total.paid.sum, currency}, Money{total.excess(), currency}
	t.Overpaid, t.Unsure = total.paid.count > 1 && total.paid.sum.Exceeds(total.owed()), total.paid.count < len(paid) || total.unequal && !total.stated.Given
	return t
}

// IsUnclaimed reports whether a case that is no payment holds lines which have found none.
func (q *Inquiry) IsUnclaimed(key Key) bool { return q.examine(key).judgement.MatchedBy == MatchNone }
