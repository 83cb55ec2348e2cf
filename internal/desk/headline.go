package desk

import (
	"fmt"
	"strings"

	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

// Charged answers "was I charged twice?" for a payment and its order.
type Charged string

// The answers. For a payout or refund, they count the times that it was paid.
const (
	ChargedTwice   Charged = "more_than_once"
	ChargedUnknown Charged = "not_known"
	ChargedOnce    Charged = "once"
	ChargedNever   Charged = "never"
)

// Charges lists them from the most pressing.
var Charges = []Charged{ChargedTwice, ChargedUnknown, ChargedOnce, ChargedNever}

var paidWords = map[reconcile.Operation]string{reconcile.Payment: "Charged", reconcile.Payout: "Paid out", reconcile.Refund: "Refunded"}

func spaced(term string) string { return strings.ReplaceAll(term, "_", " ") }

func times(n int) string {
	if n == 2 {
		return "twice"
	}
	return words.Counted(n, "time")
}

// charges is what a payment and its order have taken.
type charges struct {
	key reconcile.Key
	reconcile.Review
	own   reconcile.Takings
	order reconcile.OrderTakings
	// repeated is a reference that was charged more than once, if any was: its own, else another of its order.
	repeated    reconcile.Takings
	repeatedKey reconcile.Key

	isOverflowed, customerPaysFirst bool
}

func (q *inquiry) chargesOf(key reconcile.Key) *charges {
	c, id := &charges{key: key, Review: q.Review(key), own: q.Takings(key)}, key.Identity()
	c.isOverflowed, c.customerPaysFirst = c.Overflowed, id.Operation == reconcile.Payment && q.Policy.For(id.Provider).CustomerPaysFirst
	if c.Order != "" {
		c.order, c.isOverflowed = q.OrderTakings(c.Order, c.Currency), c.Overflowed || q.Record(c.Order).Overflowed
	}
	if c.own.IsRepeated() {
		c.repeated, c.repeatedKey = c.own, key
	} else if c.order.Repeated != "" {
		c.repeated, c.repeatedKey = q.Takings(c.order.Repeated), c.order.Repeated
	}
	return c
}

// goingBack tells of a chargeback, and of a refund that may prove paid, since no finding allows for those and a further refund could repeat them.
func (q *inquiry) goingBack(c *charges) string {
	payments := []reconcile.Key{c.key}
	for _, r := range q.Relatives(c.key) {
		if r.Relation == reconcile.SameOrder && (c.order.Overpaid || r.Key == c.repeatedKey) {
			payments = append(payments, r.Key)
		}
	}
	var chargeback, refund string
	for _, key := range payments {
		if taken := q.Takings(key).ChargedBack; chargeback == "" && !taken.Amount.IsZero() {
			chargeback = fmt.Sprintf("A chargeback has taken %s back.", taken)
		}
		for _, key := range q.RefundsInDoubt(key) {
			b := briefOf(key.Identity(), q.Review(key).Verdict)
			if refund = "Refund " + b.Reference; b.Amount != "" {
				refund += fmt.Sprintf(", for %s %s,", b.Amount, b.Currency)
			}
			refund += " may be on its way."
		}
	}
	return strings.TrimSpace(chargeback + " " + refund)
}

// headline goes by the events, so it waits for no finding and no resolution changes it.
func (c *charges) headline() (Charged, string) {
	id, t, order := c.key.Identity(), c.own, c.order
	verb, noun := paidWords[id.Operation], id.Operation.String()
	othersPaid, othersInDoubt := order.Paid-min(t.Charges, 1), order.InDoubt
	if t.InDoubt {
		othersInDoubt--
	}
	ofOrder := fmt.Sprintf("order %s was paid by %s, for %s in all", c.OrderID, words.Counted(order.Paid, noun), order.Collected)
	isOverpaid, overpaid := order.Overpaid && !order.Unsure, ofOrder+c.excess(order.Excess, order.Refunded)

	switch {
	case c.repeatedKey != "" && isOverpaid:
		return ChargedTwice, fmt.Sprintf("%s %s: %s. Besides, %s.", verb, times(c.repeated.Charges+order.Paid-1), c.underOneReference(), overpaid)
	case c.repeatedKey != "":
		return ChargedTwice, fmt.Sprintf("%s %s: %s.", verb, times(c.repeated.Charges), c.underOneReference())
	case isOverpaid:
		return ChargedTwice, fmt.Sprintf("%s %s: %s.", verb, times(order.Paid), overpaid)
	case order.Unsure && order.Paid > 1:
		return ChargedUnknown, fmt.Sprintf("Perhaps %s %s: order %s was paid by %s that differ, and may have been paid in parts.",
			strings.ToLower(verb), times(order.Paid), c.OrderID, words.Counted(order.Paid, noun))
	case t.Charges > 0 && t.Reversals > 0:
		return ChargedTwice, fmt.Sprintf("%s %s, and put right: the provider reversed %d, and %s stands.", verb, times(t.Charges+t.Reversals), t.Reversals, t.Collected)
	case c.isOverflowed:
		return ChargedUnknown, "Not known: it or its order has more events than Tieout keeps, so ask the provider."
	case othersInDoubt > 0 && order.Paid > 0, t.InDoubt && othersPaid > 0:
		return ChargedUnknown, fmt.Sprintf("%s once so far: %s, and another may have gone through too.", verb, ofOrder)
	case t.Contested:
		return ChargedUnknown, fmt.Sprintf("Not known: our books, the provider and its report disagree on whether this %s went through.", noun)
	case t.InDoubt:
		return ChargedUnknown, fmt.Sprintf("Not known yet: this %s may or may not have gone through.", noun)
	case othersInDoubt > 0:
		return ChargedUnknown, fmt.Sprintf("Not known yet: %s %s took nothing, and another of order %s may have gone through.", noun, id.Reference, c.OrderID)
	case t.Charges == 0 && othersPaid > 0:
		return ChargedOnce, fmt.Sprintf("%s once: %s %s took nothing, and %s.", verb, noun, id.Reference, ofOrder)
	case othersPaid > 0:
		return ChargedOnce, fmt.Sprintf("%s once, in parts: %s.", verb, ofOrder)
	case t.Charges > 0:
		return ChargedOnce, chargedOnce(verb, t)
	case c.State == reconcile.StateReversed || t.Reversals > 0:
		return ChargedNever, fmt.Sprintf("Not %s in the end: the provider reversed this %s.", strings.ToLower(verb), noun)
	case t.Undone:
		return ChargedNever, fmt.Sprintf("Not %s in the end, by our books: they show this %s as reversed, and the provider has not said so.", strings.ToLower(verb), noun)
	case c.customerPaysFirst:
		return ChargedOnce, "Paid once, to us: the provider has not recorded this payment."
	case !t.Confirmed:
		return ChargedNever, fmt.Sprintf("Not %s, by our books: they show this %s as failed, and the provider has not said.", strings.ToLower(verb), noun)
	}
	return ChargedNever, fmt.Sprintf("Not %s: this %s took nothing.", strings.ToLower(verb), noun)
}

func (c *charges) underOneReference() string {
	reference := "one reference"
	if c.repeatedKey != c.key {
		reference = fmt.Sprintf("reference %s, of the same order", c.repeatedKey.Identity().Reference)
	}
	return fmt.Sprintf("the provider put through %s under %s%s", c.repeated.Collected, reference, c.excess(c.repeated.Excess, c.repeated.Refunded))
}

func (c *charges) excess(left, refunded reconcile.Money) string {
	switch isLeft, someRefunded := !left.Amount.IsZero(), !refunded.Amount.IsZero(); {
	case isLeft && c.key.Identity().Operation != reconcile.Payment:
		return fmt.Sprintf(", which is %s too much", left)
	case isLeft && someRefunded:
		return fmt.Sprintf(", and %s of the excess is not yet refunded", left)
	case isLeft:
		return fmt.Sprintf(", and Tieout has seen no refund of the extra %s", left)
	case someRefunded:
		return ", and the excess has been refunded"
	}
	return ""
}

func chargedOnce(verb string, t reconcile.Takings) string {
	text := fmt.Sprintf("%s once: %s", verb, t.Collected)
	switch {
	case t.InParts:
		text += fmt.Sprintf(", in %d parts", t.Charges)
	case !t.Confirmed:
		text += " by our books, which the provider has not confirmed"
	}
	if !t.Refunded.Amount.IsZero() {
		text += fmt.Sprintf(", and %s has been refunded", t.Refunded)
	}
	return text + "."
}
