package reconcile

import (
	"fmt"
	"slices"
)

// findOverRefund needs to know what was charged, so a payment that is in doubt, or not known at all, opens nothing.
func (p *payment) findOverRefund() {
	currency := p.collected.Currency
	charged := p.collected.with(p.collected.Amount.Plus(p.view.tally(StatusReversed, currency).sum))
	if p.id.Operation != Payment || charged.Amount.IsZero() {
		return
	}
	refunded := charged.with(p.refunded(currency))
	if excess := refunded.Amount.over(charged.Amount); !excess.IsZero() {
		p.open(Finding{
			Kind: OverRefund, Action: ActionRecover, Expected: charged, Actual: refunded, AtRisk: charged.with(excess),
			Summary: fmt.Sprintf("Refunds of %s were paid on a payment of %s.", refunded, charged),
		})
	}
}

// findChargeback reports what a dispute has taken and not given back. Notices
// and lines tell of the same movements, so whichever tell of more are believed.
func (p *payment) findChargeback() {
	told := [2][]*Fact{p.view.billed, distinctNotices(p.known.of(TypeNotice))}
	// A reversal from before the first chargeback is of one that is older than our history.
	sum := func(category Category, first *Fact) (most Amount) {
		for _, facts := range told {
			var total Amount
			for _, f := range facts {
				if f.Category == category && f.Currency == first.Currency && DateOf(f.At.UTC()) >= DateOf(first.At.UTC()) {
					total = total.Plus(Minor(f.Amount.Value))
				}
			}
			most = most.orMore(total)
		}
		return most
	}
	var firsts []*Fact
	for _, facts := range told {
		for _, f := range facts {
			if f.Category != CategoryChargeback {
				continue
			}
			if i := slices.IndexFunc(firsts, func(o *Fact) bool { return o.Currency == f.Currency }); i < 0 {
				firsts = append(firsts, f)
			} else if f.At < firsts[i].At {
				firsts[i] = f
			}
		}
	}
	for _, first := range firsts {
		if lost := sum(CategoryChargeback, first).over(sum(CategoryChargebackReversal, first)); !lost.IsZero() {
			taken := Money{lost, first.Currency}
			p.reportLines(Chargeback, ActionInvestigate, taken, taken, fmt.Sprintf("A chargeback took %s, which has not come back.", taken))
			return
		}
	}
}

// distinctNotices keeps the latest of the notices that are of one movement: a provider may date its repeats differently.
func distinctNotices(notices []Fact) (distinct []*Fact) {
	if len(notices) == 0 {
		return nil
	}
	seen := map[[4]string]bool{}
	for i := len(notices) - 1; i >= 0; i-- {
		n := &notices[i]
		if movement := [...]string{n.Category.String(), n.ProviderID, n.Line, n.Note}; n.Category != 0 && !seen[movement] {
			seen[movement], distinct = true, append(distinct, n)
		}
	}
	slices.Reverse(distinct)
	return distinct
}
