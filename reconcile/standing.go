package reconcile

import (
	"iter"
	"slices"
)

// Withdrawal returns the fact that takes from a case whatever a file has brought it until a time.
func Withdrawal(file string, at Time) Fact {
	return Fact{Type: TypeWithdrawal, At: at, Imported: Imported{File: file}}
}

// sifted gives the index of each fact, and whether it counts: it does not if it is
// a withdrawal, is of a file that has been withdrawn, or is another file's copy of the one before.
func (c *Case) sifted() iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		var last *Fact
		for i := range c.facts {
			f := &c.facts[i]
			counts := f.Imported.File == "" || !f.Type.TakesBack() && !c.withdraws(f) && (last == nil || compareEvents(last, f) != 0)
			if counts {
				last = f
			}
			if !yield(i, counts) {
				return
			}
		}
	}
}

func (c *Case) withdraws(f *Fact) bool {
	for i := len(c.facts) - 1; i >= 0 && c.facts[i].Type >= TypeWithdrawal; i-- {
		if w := &c.facts[i]; w.Type == TypeWithdrawal && w.Imported.File == f.Imported.File && w.At >= f.Imported.At {
			return true
		}
	}
	return false
}

// standing returns the case with only the facts that count. It may be c itself.
func (c *Case) standing() *Case {
	standing := c
	for i, counts := range c.sifted() {
		switch {
		case standing == c && !counts:
			standing = c.with(slices.Clone(c.facts[:i]))
		case standing != c && counts:
			standing.facts = append(standing.facts, c.facts[i])
		}
	}
	return standing
}

func (c *Case) with(facts []Fact) *Case {
	return &Case{Changes: c.Changes, Overflowed: c.Overflowed, facts: facts, links: c.links}
}

// hasEvents reports whether the case holds anything that makes a payment.
func (c *Case) hasEvents() bool { return len(c.facts) > 0 && c.facts[0].Type <= TypeSettlement }

// withCarried returns the case with the facts that its links bring, and the weakest rule that brought a line.
func (c *Case) withCarried() (*Case, Match) {
	var (
		carried []Fact
		match   = MatchReference
	)
	for i := range c.links {
		if l := &c.links[i]; l.Claim == ClaimYourLines && c.hasEvents() {
			before, by := len(carried), MatchProviderID
			if l.From.Subject() == SubjectPayment {
				by = MatchAmount
			}
			if carried = l.Carried.appendTo(carried); slices.ContainsFunc(carried[before:], isOwnLine) {
				match = max(match, by)
			}
		}
	}
	if len(carried) == 0 {
		return c, match
	}
	facts := append(carried, c.facts...) //nolint:gocritic // carried is not used again
	slices.SortFunc(facts, func(a, b Fact) int { return compareFacts(&a, &b) })
	return c.with(slices.CompactFunc(facts, func(a, b Fact) bool { return compareEvents(&a, &b) == 0 })), match
}

func isOwnLine(f Fact) bool { return f.Type == TypeSettlement && f.Category == 0 }

// Batches returns every batch that a line of the case is in, or was.
func (c *Case) Batches() iter.Seq[BatchName] {
	return func(yield func(BatchName) bool) {
		lines := c.of(TypeSettlement)
		for i := range lines {
			if lines[i].Batch != "" && !yield(lines[i].batchName()) {
				return
			}
		}
	}
}
