package reconcile_test

import (
	"cmp"
	"slices"

	. "github.com/tieout/tieout/reconcile"
)

// modelJudge opens the findings of one payment.
type modelJudge struct {
	*model
	*modelPayment
}

func (j modelJudge) open(kind Kind, action Action, atRisk cash) {
	j.report(j.Identity, kind, action, atRisk)
}

func (j modelJudge) state() State {
	switch {
	case j.beforeHistory(j.modelPayment):
		return StateBeforeHistory
	case j.paid && len(j.lines) > 0:
		return StateSettled
	case j.paid:
		return StateCollected
	case j.view == reversed:
		return StateReversed
	case j.view == pending, j.books == pending && j.view == silent:
		return StatePending
	case j.view == absent && j.books == unknown && !j.wouldPayOrderTwice(j.modelPayment):
		return StateSafeToRetry
	case j.view.is(failed, absent), j.books == failed:
		return StateFailed
	}
	return StateUnknown
}

func (j modelJudge) graceIsOver() bool { return j.now >= j.attempts.last().At.Add(j.terms.Grace) }

func (j modelJudge) bothSidesAt() Time { return max(j.deciding.At, j.viewAt) }

func (j modelJudge) findReuse() {
	var stretch facts
	var reuse Fact
	success := j.successes().firstAt()
	freed := func(earlier, later Fact) bool {
		return slices.ContainsFunc(j.statuses.saying(StatusNotFound), func(f Fact) bool {
			return earlier.At <= f.At && f.At < later.At && f.At < success
		})
	}
	for i, a := range j.attempts {
		if i > 0 && (freed(j.attempts[i-1], a) || j.attempts[i-1].Outcome == OutcomeFailed && len(j.attempts[:i].ending(OutcomeSucceeded, OutcomeAlreadyRecorded)) == 0) {
			stretch = nil
		}
		stretch = append(stretch, a)
		differs := func(text func(Fact) string) bool {
			known := where(stretch, func(f Fact) bool { return text(f) != "" })
			return text(a) != "" && text(a) != text(known[0])
		}
		if a.Outcome == OutcomeReferenceConflict || cashOf(a) != cashOf(stretch[0]) ||
			differs(func(f Fact) string { return f.OrderID }) || differs(func(f Fact) string { return f.Counterparty }) {
			reuse = a
		}
	}
	if reuse.Type != 0 {
		j.open(ReferenceReused, ActionInvestigate, cashOf(reuse))
	}
}

func (j modelJudge) findOrphanedTimeout() {
	gaveUp := false
	for i, a := range j.attempts {
		rest := j.attempts[i:]
		if end := slices.Index(rest, j.deciding); a.Outcome == OutcomeTimeout && end > 0 {
			gaveUp = gaveUp || len(rest[:end].ending(OutcomeSucceeded, OutcomeAlreadyRecorded)) == 0
		}
	}
	gaveUp = gaveUp && j.books == failed && len(j.all) == len(j.attempts) && !j.terms.RetrySameReference
	if j.books != unknown && !gaveUp || !j.graceIsOver() {
		return
	}
	action := map[standing]Action{
		collected: ActionBookPayment, failed: ActionMarkFailed, reversed: ActionMarkFailed,
		absent: ActionRetrySameReference, pending: ActionWait, silent: ActionCheckStatus,
	}[j.view]
	if j.view == silent && j.terms.RetrySameReference {
		action = ActionRetrySameReference
	}
	if parked := len(j.attempts.ending(OutcomeTimeout, OutcomeNotProcessed)) >= 5; parked && j.view.is(pending, silent) {
		action = ActionInvestigate
	}
	if action == ActionRetrySameReference && j.wouldPayOrderTwice(j.modelPayment) {
		action = map[standing]Action{absent: ActionMarkFailed, silent: ActionInvestigate}[j.view]
	}
	j.open(OrphanedTimeout, action, j.expected)
}

func (j modelJudge) findUnfinished() {
	proofs := j.proofs(j.modelPayment)
	if j.terms.CustomerPaysFirst && j.books == failed && len(j.attempts.ending(OutcomeReversed)) == 0 && !j.paid && j.graceIsOver() {
		j.open(UnreportedPayment, ActionInvestigate, j.expected)
	}
	firstPending := min(j.attempts.ending(OutcomePending).firstAt(), j.statuses.saying(StatusPending).firstAt())
	if (j.books == pending && j.view.is(silent, pending) || j.books == failed && j.view == pending) && j.now >= firstPending.Add(j.terms.PendingFor) {
		j.open(StuckPending, ActionInvestigate, j.expected)
	}
	if j.books == pending && j.covered(j.terms.BookWithin.Mode, proofs.followUp) && j.now >= j.bothSidesAt().Add(j.terms.BookWithin.Value) {
		if j.view == collected {
			j.open(UnbookedResult, ActionBookPayment, j.expected)
		} else if j.view.is(failed, reversed) {
			j.open(UnbookedResult, ActionMarkFailed, j.expected)
		}
	}
	if j.books == succeeded && j.view.is(silent, pending) && j.covered(j.terms.ConfirmWithin.Mode, proofs.status) &&
		j.now >= j.deciding.At.Add(j.terms.ConfirmWithin.Value) {
		j.open(UnconfirmedSuccess, ActionCheckStatus, j.expected)
	}
	if j.books == none && j.view == collected && j.now >= j.all[0].At.Add(j.terms.Grace) {
		j.open(UnknownReference, ActionInvestigate, j.collected)
	}
}

func (j modelJudge) findStatusMismatch() {
	denials := where(j.statuses.saying(StatusNotFound), func(f Fact) bool { return f.At > j.deciding.At })
	switch due := j.now >= j.bothSidesAt().Add(j.terms.Grace); {
	case due && j.books == failed && j.view == collected:
		j.open(StatusMismatch, ActionBookPayment, j.collected)
	case due && j.books == succeeded && j.view.is(failed, reversed):
		refunded := min(j.refunded(j.modelPayment, j.expected.currency), j.sumOf(StatusReversed, j.expected.currency))
		if left := j.expected.minor - refunded; left > 0 || refunded == 0 {
			j.open(StatusMismatch, ActionReverseBooking, cash{left, j.expected.currency})
		}
	case j.books == succeeded && j.view == silent && j.now >= denials.firstAt().Add(j.terms.Grace):
		j.open(StatusMismatch, ActionInvestigate, j.expected)
	}
}

// excess is what the transactions that stand succeeded took beyond one charge.
func (p *modelPayment) excess() int64 {
	var charges, sum, largest int64
	for _, t := range p.standing(StatusSucceeded) {
		if t.amount.currency == p.collected.currency {
			charges, sum, largest = charges+1, sum+t.amount.minor, max(largest, t.amount.minor)
		}
	}
	if charges < 2 || p.books != none && p.expected.currency != p.collected.currency {
		return 0
	}
	if p.books != none {
		largest = p.expected.minor
	} else if len(where(slices.Concat(p.statuses, p.lines), func(s Fact) bool { return s.OriginalReference == p.Reference })) > 0 {
		return 0
	}
	return max(0, sum-largest)
}

func (j modelJudge) findWrongAmounts() {
	excess := j.excess()
	if left := excess - max(0, j.refunded(j.modelPayment, j.collected.currency)-j.sumOf(StatusReversed, j.collected.currency)); left > 0 {
		j.open(DuplicateCharge, ActionRefund, cash{left, j.collected.currency})
	}
	charged := j.collected.minor + j.sumOf(StatusReversed, j.collected.currency)
	if over := j.refunded(j.modelPayment, j.collected.currency) - charged; charged > 0 && over > 0 {
		j.open(OverRefund, ActionRecover, cash{over, j.collected.currency})
	}
	if j.books == none || j.view != collected {
		return
	}
	var latestSuccess Time
	for _, t := range j.standing(StatusSucceeded) {
		if latestSuccess = max(latestSuccess, t.lastSuccess); cmp.Or(t.chargedIn, j.expected.currency) != j.expected.currency {
			j.open(CurrencyMismatch, ActionInvestigate, j.expected)
			return
		}
	}
	over := j.collected.minor - j.expected.minor
	if excess == 0 && (over > 0 || over < 0 && j.now >= latestSuccess.Add(j.terms.Grace)) {
		j.open(AmountMismatch, ActionInvestigate, cash{max(over, -over), j.expected.currency})
	}
}

func (j modelJudge) findWrongSettlement() {
	paidAt := j.deciding.At
	if j.view == collected {
		paidAt = j.viewAt
	}
	overdue := j.paid && j.now >= endOfBusinessDayNaively(&j.terms.Calendar, paidAt, j.terms.SettlesIn.Value)
	if len(j.lines) == 0 {
		if overdue && j.covered(j.terms.SettlesIn.Mode, j.proofs(j.modelPayment).line) {
			j.open(MissingSettlement, ActionChaseProvider, j.collected)
		}
		return
	}

	currency := j.collected.currency
	ours, sum := where(j.lines, func(f Fact) bool { return f.Currency == currency }), j.lines.sum(currency)
	over, short := sum-j.collected.minor-j.sumOf(StatusReversed, currency), j.collected.minor-sum
	var misadded int64
	for _, line := range j.lines {
		net := line.Amount.Value - line.Fee.Value
		if j.Operation != Payment {
			net = -line.Amount.Value - line.Fee.Value
		}
		if line.Fee.Given && line.Net.Given {
			misadded += max(net-line.Net.Value, line.Net.Value-net)
		}
	}
	charges := where(j.standing(StatusSucceeded), func(t transaction) bool { return t.amount.currency == currency })
	waits := len(j.lines) < len(charges) && !overdue
	switch tolerance := j.terms.Tolerance[currency]; {
	case !j.view.is(collected, reversed):
		currency = cmp.Or(ours.first().Currency, j.lines[0].Currency)
		j.open(UnexpectedSettlement, ActionInvestigate, cash{j.lines.sum(currency), currency})
	case len(ours) > 1 && over > 0:
		j.open(DuplicateSettlement, ActionChaseProvider, cash{over, currency})
	case over > tolerance, short > tolerance && !waits, len(ours) < len(j.lines):
		j.open(SettlementMismatch, ActionChaseProvider, cash{max(over, short, 0), currency})
	case misadded > 0:
		j.open(SettlementMismatch, ActionChaseProvider, cash{misadded, currency})
	}
}

func (p *modelPayment) covered(mode Mode, proof Time) bool {
	return mode == Always || mode == Auto && p.all[0].At >= proof
}
