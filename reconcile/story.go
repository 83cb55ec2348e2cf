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
	// Replaced means that another line corrects or repeats it, and OfRefund that it is a line of a refund of the payment.
	Replaced, OfRefund bool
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
		l := &c.links[i]
		if l.Claim != ClaimYourLines && l.Claim != ClaimRefundLines || !c.standing().hasEvents() {
			continue
		}
		t, operation := Told{Carried: MatchProviderID, OfRefund: l.Claim == ClaimRefundLines}, id.Operation
		if t.OfRefund {
			operation = Refund
		} else if l.From.Subject() == SubjectPayment {
			t.Carried = MatchAmount
		}
		for _, f := range l.Carried.appendTo(nil) {
			t.Fact = q.withOrigin(f, id.transaction(operation, f.ProviderID))
			timeline = append(timeline, t)
		}
	}
	markReplaced(timeline)
	// A day with no time comes after all that has one on that day.
	placed := func(t *Told) Time {
		if t.DateOnly {
			return (DateOf(t.At.UTC()) + 1).Start() - 1
		}
		return t.At
	}
	slices.SortStableFunc(timeline, func(a, b Told) int { // a question has the time of its answer
		return cmp.Or(cmp.Compare(placed(&a), placed(&b)), compareBools(a.Asked && a.Type == TypeStatus, b.Asked && b.Type == TypeStatus))
	})
	return timeline
}

func markReplaced(timeline []Told) {
	var told []*Told
	for i := range timeline {
		if t := &timeline[i]; t.Type == TypeSettlement && !t.Withdrawn && !t.IsCopy && !t.OfRefund {
			told = append(told, t)
		}
	}
	slices.SortStableFunc(told, func(a, b *Told) int { return compareFacts(&a.Fact, &b.Fact) })
	lines := make([]Fact, len(told))
	for i, t := range told {
		lines[i] = t.Fact
	}
	standing := standingLines(nil, lines)
	for i, t := range told {
		t.Replaced = !slices.Contains(standing, &lines[i])
	}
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
func (k Kind) RestsOn(t *Told) bool {
	switch {
	case t.Withdrawn, t.IsCopy, t.Replaced:
		return false
	case t.OfRefund:
		return t.Type == TypeSettlement && (k == OverRefund || k == DuplicateCharge || k == DuplicateOrder)
	}
	f := &t.Fact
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
	// InDoubt means that it is unpaid as far as is known, and may yet prove paid. Contested says that this is since the sides disagree.
	InDoubt, Contested bool
	// Undone means that our books have its reversal.
	Undone                           bool
	Collected, Refunded, ChargedBack Money
	// Excess is what several charges took beyond what was due, less refunds.
	Excess Money
}

// IsRepeated reports whether the one reference stands charged more than once.
func (t Takings) IsRepeated() bool { return t.Charges > 1 && !t.InParts }

// Takings sums up a payment.
func (q *Inquiry) Takings(key Key) Takings { return q.payment(key).takings() }

func (p *payment) takings() Takings {
	currency := p.collected.Currency
	t := Takings{
		Confirmed: !p.view.undecided(), InDoubt: p.mayProvePaid(), Contested: p.ownGround() == GroundSidesDisagree,
		Undone: p.books.first(is(OutcomeReversed)) >= 0, Collected: p.collected, ChargedBack: p.chargedBack(),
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

// RefundsInDoubt returns the refunds of a payment that are unpaid as far as is known, and may yet prove paid.
func (q *Inquiry) RefundsInDoubt(key Key) (refunds []Key) {
	for _, refund := range q.parts(key) {
		if refund.mayProvePaid() {
			refunds = append(refunds, refund.key)
		}
	}
	return refunds
}

// OrderTakings is the money that the payments of one order have moved, in one currency.
type OrderTakings struct {
	// Paid counts the payments that are paid, and InDoubt those that may yet prove so. Both are of every currency.
	Paid, InDoubt       int
	Collected, Refunded Money
	// Overpaid means that they came to more than the order, and Excess is by how much, less refunds.
	Overpaid bool
	Excess   Money
	// Unsure means that the amounts differ, and nothing gives the order's total.
	Unsure bool
	// Repeated is a payment whose own reference was charged more than once, or "". One with an excess left comes first.
	Repeated Key
}

// OrderTakings sums up an order.
func (q *Inquiry) OrderTakings(order Key, currency Currency) (t OrderTakings) {
	var paid []*payment
	for _, p := range q.parts(order) {
		if p.paid {
			paid = append(paid, p)
			if its := p.takings(); its.IsRepeated() && (t.Repeated == "" || !its.Excess.Amount.IsZero()) {
				t.Repeated = p.key
			}
		} else if p.mayProvePaid() {
			t.InDoubt++
		}
	}
	total := totalOf(currency, paid)
	t.Paid, t.Collected, t.Excess = len(paid), Money{total.paid.sum, currency}, Money{total.excess(), currency}
	t.Refunded = Money{total.refunded, currency}
	t.Overpaid, t.Unsure = total.paid.count > 1 && total.paid.sum.Exceeds(total.owed()), total.paid.count < len(paid) || total.unequal && !total.stated.Given
	return t
}

// RefundedBy returns the payment that the lines of a provider's id are a refund of, if it is known and no refund has that id, or "".
func (q *Inquiry) RefundedBy(id Key) Key {
	if id.Subject() != SubjectTransaction {
		return ""
	}
	t := readByID(&q.examine(id).judgement, &q.Record(id).Case)
	if t.resolve(); t.original() == "" || q.payment(t.original()).State == 0 {
		return ""
	}
	return t.original()
}

// IsUnclaimed reports whether a case that is no payment holds lines which have found none.
func (q *Inquiry) IsUnclaimed(key Key) bool { return q.examine(key).judgement.MatchedBy == MatchNone }
