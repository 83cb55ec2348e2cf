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

// headline goes by the events, so it waits for no finding and no resolution changes it.
func (q *inquiry) headline(key reconcile.Key) (Charged, string) {
	operation, r, t := key.Identity().Operation, q.Review(key), q.Takings(key)
	verb, noun := paidWords[operation], operation.String()
	var order reconcile.OrderTakings
	if r.Order != "" {
		order = q.OrderTakings(r.Order, r.Currency)
	}
	othersPaid, othersInDoubt := order.Paid-min(t.Charges, 1), order.InDoubt
	if t.InDoubt {
		othersInDoubt--
	}
	ofOrder := fmt.Sprintf("order %s was paid by %s, for %s in all", r.OrderID, words.Counted(order.Paid, noun), order.Collected)

	switch {
	case t.Charges > 1 && !t.InParts:
		return ChargedTwice, fmt.Sprintf("%s %s: the provider put through %s under one reference%s.", verb, times(t.Charges), t.Collected, excess(t.Excess, t.Refunded))
	case order.Overpaid && !order.Unsure:
		return ChargedTwice, fmt.Sprintf("%s %s: %s%s.", verb, times(order.Paid), ofOrder, excess(order.Excess, order.Collected))
	case order.Unsure && order.Paid > 1:
		return ChargedUnknown, fmt.Sprintf("Perhaps %s %s: order %s was paid by %s that differ, and may have been paid in parts.",
			strings.ToLower(verb), times(order.Paid), r.OrderID, words.Counted(order.Paid, noun))
	case t.Charges > 0 && t.Reversals > 0:
		return ChargedTwice, fmt.Sprintf("%s %s, and put right: the provider reversed %d, and %s stands.", verb, times(t.Charges+t.Reversals), t.Reversals, t.Collected)
	case r.Overflowed || r.Order != "" && q.Record(r.Order).Overflowed:
		return ChargedUnknown, "Not known: it or its order has more events than Tieout keeps, so ask the provider."
	case othersInDoubt > 0 && order.Paid > 0, t.InDoubt && othersPaid > 0:
		return ChargedUnknown, fmt.Sprintf("%s once so far: %s, and another may have gone through too.", verb, ofOrder)
	case t.InDoubt:
		return ChargedUnknown, fmt.Sprintf("Not known yet: this %s may or may not have gone through.", noun)
	case othersInDoubt > 0:
		return ChargedUnknown, fmt.Sprintf("Not known yet: this %s took nothing, and another of order %s may have gone through.", noun, r.OrderID)
	case t.Charges == 0 && othersPaid > 0:
		return ChargedOnce, fmt.Sprintf("%s once: this %s took nothing, and %s.", verb, noun, ofOrder)
	case othersPaid > 0:
		return ChargedOnce, fmt.Sprintf("%s once, in parts: %s.", verb, ofOrder)
	case t.Charges > 0:
		return ChargedOnce, chargedOnce(verb, t)
	case r.State == reconcile.StateReversed || t.Reversals > 0:
		return ChargedNever, fmt.Sprintf("Not %s in the end: the provider reversed this %s.", strings.ToLower(verb), noun)
	case q.Policy.For(key.Identity().Provider).CustomerPaysFirst && operation == reconcile.Payment:
		return ChargedOnce, "Paid once, to us: the provider has not recorded this payment."
	case !t.Confirmed:
		return ChargedNever, fmt.Sprintf("Not %s, by our books: they show this %s as failed, and the provider has not said.", strings.ToLower(verb), noun)
	}
	return ChargedNever, fmt.Sprintf("Not %s: this %s took nothing.", strings.ToLower(verb), noun)
}

func excess(left, refunded reconcile.Money) string {
	switch {
	case !left.Amount.IsZero():
		return fmt.Sprintf(", and Tieout has seen no refund of the extra %s", left)
	case refunded.Amount.IsZero():
		return ""
	}
	return ", and the excess has been refunded"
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
