package reconcile

import (
	"slices"
	"time"
)

// viewed is what the provider's events add up to.
type viewed uint8

const (
	viewSilent viewed = iota
	viewAbsent
	viewFailed
	viewPending
	viewReversed
	viewCollected
)

// view is the provider's side of a payment.
type view struct {
	statuses     []Fact  // oldest first
	billed       []*Fact // the lines that stand, oldest first
	lines        []*Fact // those for the payment itself
	transactions []transaction
	stand        viewed
	// decidedAt is the date of the provider's deciding event.
	decidedAt Time
}

// read reuses the memory of the last case.
func (v *view) read(c *Case, b *books, grace time.Duration) {
	v.stand, v.billed = viewSilent, standingLines(v.billed[:0], c.of(TypeSettlement))
	v.lines, v.statuses = readSales(v.billed, c.of(TypeStatus))
	v.transactions = readTransactions(v.transactions[:0], v.statuses, v.lines, b)

	if first := v.firstSuccess(); first != nil {
		v.stand, v.decidedAt = viewCollected, first.reached[StatusSucceeded]
		return
	}
	if line := v.unexplainedLine(); line != nil {
		v.stand, v.decidedAt = viewCollected, line.At
		return
	}
	for _, rank := range [...]struct {
		status Status
		stand  viewed
	}{{StatusReversed, viewReversed}, {StatusPending, viewPending}, {StatusFailed, viewFailed}} {
		v.decidedAt = 0
		for i := range v.transactions {
			if t := &v.transactions[i]; t.status == rank.status {
				v.stand, v.decidedAt = rank.stand, max(v.decidedAt, t.reached[t.status])
			}
		}
		if v.stand != viewSilent {
			return
		}
	}
	if v.decidedAt = v.firstStatus(StatusNotFound, absenceCountsFrom(b, grace)); v.decidedAt != Never {
		v.stand = viewAbsent
	}
}

// unexplainedLine returns the earliest line that no failed or reversed transaction can be, or nil.
func (v *view) unexplainedLine() *Fact {
	for _, line := range v.lines {
		explained := false
		for i := range v.transactions {
			t := &v.transactions[i]
			explained = explained || (t.status == StatusFailed || t.status == StatusReversed) && t.canBe(line)
		}
		if !explained {
			return line
		}
	}
	return nil
}

// firstSuccess returns the earliest transaction that stands succeeded, or nil.
func (v *view) firstSuccess() *transaction {
	var first *transaction
	for i := range v.transactions {
		t := &v.transactions[i]
		if t.status == StatusSucceeded && (first == nil || t.reached[StatusSucceeded] < first.reached[StatusSucceeded]) {
			first = t
		}
	}
	return first
}

// absenceCountsFrom returns the earliest date at which a not_found is believed.
func absenceCountsFrom(b *books, grace time.Duration) Time {
	var from Time
	for i := range b.attempts {
		switch a := &b.attempts[i]; {
		case a.Outcome == OutcomePending || a.Outcome == OutcomeDuplicateRejected || a.Outcome.success():
			return Never
		case a.Outcome == OutcomeSent && a == b.latest():
			from = a.At.Add(max(grace, time.Nanosecond)) // the call may still be under way
		case a.Outcome == OutcomeSent || a.Outcome == OutcomeTimeout:
			from = a.At.Add(time.Nanosecond)
		}
	}
	return from
}

// firstStatus returns the date of the first such status at or after from, or Never.
func (v *view) firstStatus(status Status, from Time) Time {
	for i := range v.statuses {
		if s := &v.statuses[i]; s.Status == status && s.At >= from {
			return s.At
		}
	}
	return Never
}

// names reports whether a status or line gives this as its original reference.
func (v *view) names(original string) bool {
	return slices.ContainsFunc(v.statuses, func(s Fact) bool { return s.OriginalReference == original }) ||
		slices.ContainsFunc(v.lines, func(line *Fact) bool { return line.OriginalReference == original })
}

// undecided reports whether the provider has yet to say how the payment ended.
func (v *view) undecided() bool { return v.stand == viewSilent || v.stand == viewPending }

// tally is a sum of transactions or lines in one currency.
type tally struct {
	count        int
	sum, largest Amount
}

func (t *tally) add(a Amount) {
	t.count++
	t.sum, t.largest = t.sum.Plus(a), t.largest.orMore(a)
}

func (v *view) tally(status Status, currency Currency) tally {
	var total tally
	for i := range v.transactions {
		if t := &v.transactions[i]; t.status == status && t.money.Currency == currency {
			total.add(t.money.Amount)
		}
	}
	return total
}

func (v *view) tallyLines(currency Currency) tally {
	var total tally
	for _, line := range v.lines {
		if line.Currency == currency {
			total.add(Minor(line.Amount.Value))
		}
	}
	return total
}
