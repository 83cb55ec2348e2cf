package reconcile_test

import (
	"cmp"
	"fmt"
	"slices"

	. "github.com/tieout/tieout/reconcile"
)

// model holds what payments learn from each other: coverage, refunds and orders.
type model struct {
	now      Time
	payments []*modelPayment
	answer   []string
}

// judgeNaively returns every state and open finding, one a line, sorted.
func judgeNaively(events []Event, policy *Policy, now Time) []string {
	byPayment := map[Identity]facts{}
	for _, e := range events {
		byPayment[e.Identity] = append(byPayment[e.Identity], e.Fact)
	}
	m := &model{now: now}
	for id, all := range byPayment {
		m.payments = append(m.payments, readPayment(id, policy.For(id.Provider), all))
	}
	orders := map[order]bool{}
	for _, p := range m.payments {
		j := modelJudge{m, p}
		m.answer = append(m.answer, stateLine(p.Identity, j.state()))
		if j.state() == StateBeforeHistory {
			continue
		}
		j.findReuse()
		j.findOrphanedTimeout()
		j.findUnfinished()
		j.findStatusMismatch()
		j.findWrongAmounts()
		j.findWrongSettlement()
		if o, ok := p.order(); ok && !orders[o] {
			orders[o] = true
			if action, excess := m.overpayment(m.paidTowards(o)); excess > 0 {
				m.report(o.Identity, DuplicateOrder, action, cash{excess, o.currency})
			}
		}
	}
	return slices.Sorted(slices.Values(m.answer))
}

func (m *model) report(id Identity, kind Kind, action Action, atRisk cash) {
	if action == ActionRefund && id.Operation != Payment {
		action = ActionRecover
	}
	if action == ActionMarkFailed {
		atRisk.minor = 0
	}
	m.answer = append(m.answer, findingLine(id, kind, action, Money{Amount: Minor(atRisk.minor), Currency: atRisk.currency}))
}

func name(id Identity) string {
	return fmt.Sprintf("%s:%s:%s%s", id.Operation, id.AccountID(), id.Reference, id.Qualifier)
}

func stateLine(id Identity, state State) string { return fmt.Sprint(name(id), " is ", state) }

func findingLine(id Identity, kind Kind, action Action, atRisk Money) string {
	return fmt.Sprint(name(id), " has ", kind, " ", action, " ", atRisk)
}

// earliest holds the dates of an account's proofs.
type earliest struct{ attempt, line, status, followUp Time }

func (m *model) proofs(of *modelPayment) earliest {
	e := earliest{Never, Never, Never, Never}
	for _, p := range where(m.payments, func(p *modelPayment) bool { return p.AccountID() == of.AccountID() }) {
		e.attempt = min(e.attempt, p.attempts.firstAt())
		e.line = min(e.line, p.all.ofType(TypeSettlement).firstAt())
		e.status = min(e.status, where(p.statuses, func(f Fact) bool { return !f.Asked }).firstAt())
		if i := slices.IndexFunc(p.attempts, func(f Fact) bool { return f.Outcome == OutcomePending }); i >= 0 {
			e.followUp = min(e.followUp, p.attempts[i:].ending(OutcomeSucceeded, OutcomeAlreadyRecorded, OutcomeFailed).firstAt())
		}
	}
	return e
}

func (m *model) beforeHistory(p *modelPayment) bool {
	since := p.terms.Since.Value
	if p.terms.Since.Mode == Auto {
		since = m.proofs(p).attempt
	}
	if p.books != none || since == Never {
		return false
	}
	if len(p.statuses) == 0 {
		since = endOfBusinessDayNaively(&p.terms.Calendar, since, p.terms.SettlesIn.Value)
	}
	return p.all[0].At < since
}

// refunded sums the paid refunds that name p. Of those that one side alone knows, only the larger side's count.
func (m *model) refunded(p *modelPayment, currency Currency) int64 {
	var both, ours, theirs int64
	for _, r := range m.payments {
		names := slices.ContainsFunc(r.all, func(f Fact) bool { return f.OriginalReference == p.Reference })
		switch {
		case !names || !r.paid || r.Operation != Refund || p.Operation != Payment || r.AccountID() != p.AccountID():
		case r.books == none:
			theirs += r.collected.in(currency)
		case r.books == failed || len(r.lines) > 0 || len(r.statuses.providerIDs()) > 0:
			both += r.expected.in(currency)
		default:
			ours += r.expected.in(currency)
		}
	}
	return both + max(ours, theirs)
}

type order struct {
	Identity
	currency Currency
}

// stated returns the latest attempt up to the deciding one that has a value, else the
// first after it. A call that ended in a conflict describes some other payment.
func (p *modelPayment) stated(has func(Fact) bool) Fact {
	var before, after Fact
	for i, a := range p.attempts {
		switch {
		case !has(a), a != p.deciding && p.callEnded(i, OutcomeReferenceConflict):
		case i <= slices.Index(p.attempts, p.deciding):
			before = a
		default:
			after = cmp.Or(after, a)
		}
	}
	return cmp.Or(before, after)
}

func (p *modelPayment) order() (order, bool) {
	id := Identity{Subject: SubjectOrder, Operation: p.Operation, Reference: p.stated(func(f Fact) bool { return f.OrderID != "" }).OrderID}
	if p.Operation == Payout {
		id.Qualifier = Pseudonym(p.stated(func(f Fact) bool { return f.OrderID == id.Reference && f.Counterparty != "" }).Counterparty)
	}
	return order{id, p.expected.currency}, id.Reference != "" && p.Operation != Refund
}

func (m *model) paidTowards(o order) []*modelPayment {
	return where(m.payments, func(p *modelPayment) bool {
		its, ok := p.order()
		return ok && its == o && p.paid
	})
}

func (m *model) overpayment(group []*modelPayment) (action Action, excess int64) {
	if len(group) < 2 {
		return 0, 0
	}
	var largest, total int64
	action = ActionRefund
	for _, p := range group {
		excess += p.expected.minor
		if currency := p.expected.currency; p.paid {
			excess -= max(0, m.refunded(p, currency)-p.sumOf(StatusReversed, currency)-p.excess())
		}
		largest = max(largest, p.expected.minor)
		for _, a := range p.attempts {
			if o, _ := p.order(); a.Currency == o.currency && cmp.Or(a.OrderID, o.Reference) == o.Reference {
				total = max(total, a.OrderAmount.Value)
			}
		}
		if p.expected != group[0].expected {
			action = ActionInvestigate
		}
	}
	if total > 0 {
		return ActionRefund, excess - total
	}
	return action, excess - largest
}

func (m *model) wouldPayOrderTwice(p *modelPayment) bool {
	o, ok := p.order()
	_, excess := m.overpayment(append(m.paidTowards(o), p))
	return ok && excess > 0
}
