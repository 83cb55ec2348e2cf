package reconcile

import (
	"fmt"
	"slices"
)

// orderTotal sums an order's paid payments in one currency.
type orderTotal struct {
	currency Currency
	paid     tally
	stated   Optional
	refunded Amount
	unequal  bool
}

func (t orderTotal) with(l *Link) orderTotal {
	t.unequal = t.unequal || t.paid.count > 0 && l.Amount.Amount != t.paid.largest
	t.paid.add(l.Amount.Amount)
	t.refunded = t.refunded.Plus(l.Refunded)
	if l.OrderAmount.compare(t.stated) > 0 {
		t.stated = l.OrderAmount
	}
	return t
}

func (t orderTotal) owed() Amount {
	if t.stated.Given {
		return Minor(t.stated.Value)
	}
	return t.paid.largest
}

func (t orderTotal) excess() Amount {
	if t.paid.count < 2 {
		return Amount{}
	}
	return t.paid.sum.over(t.owed()).over(t.refunded)
}

// orderTotals has an entry for each currency that an order was paid in.
type orderTotals []orderTotal

func totalsOf(c *Case) orderTotals {
	var totals orderTotals
	for i := range c.links {
		if l := &c.links[i]; l.Claim == ClaimPaid {
			total := totals.in(l.Amount.Currency)
			*total = total.with(l)
		}
	}
	return totals
}

func (totals *orderTotals) in(currency Currency) *orderTotal {
	i := slices.IndexFunc(*totals, func(t orderTotal) bool { return t.currency == currency })
	if i < 0 {
		i, *totals = len(*totals), append(*totals, orderTotal{currency: currency})
	}
	return &(*totals)[i]
}

func (j *judgement) judgeOrder(c *Case) {
	if j.Reportable = len(c.links) > 1; j.Reportable {
		for _, total := range totalsOf(c) {
			j.findDuplicateOrder(total, digestOfPaid(c.links)+failedRefunds(c.links))
		}
		j.dateOrder(c)
	}
}

// answerPayments tells each payment in doubt whether paying it would pay the order twice.
func answerPayments(c *Case, out *outgoing) {
	if len(c.links) < 2 {
		return
	}
	totals := totalsOf(c)
	for i := range c.links {
		if l := &c.links[i]; l.Claim == ClaimInDoubt {
			var answer Link
			if !totals.in(l.Amount.Currency).with(l).excess().IsZero() {
				answer.Claim = ClaimOrderPaid
			}
			out.send(l.From, answer)
		}
	}
}

func (j *judgement) findDuplicateOrder(total orderTotal, causes uint32) {
	if total.excess().IsZero() {
		return
	}
	f := Finding{
		Kind: DuplicateOrder, Action: ActionRefund, Causes: causes,
		Expected: Money{total.owed(), total.currency},
		Actual:   Money{total.paid.sum, total.currency},
		AtRisk:   Money{total.excess(), total.currency},
	}
	f.Summary = fmt.Sprintf("An order of %s was paid by %d %ss, for %s in all.", f.Expected, total.paid.count, j.id.Operation, f.Actual)
	if total.unequal && !total.stated.Given {
		f.Action = ActionInvestigate
		f.Summary = fmt.Sprintf("An order with no stated total was paid by %d %ss of different amounts, for %s in all.",
			total.paid.count, j.id.Operation, f.Actual)
	}
	j.open(f)
}
