package reconcile

import (
	"cmp"
	"slices"
	"time"
)

// Check is a question that is, or will be, due to a provider.
type Check struct {
	// Due is Never where there is nothing to ask.
	Due Time
	// Confirming means that our books are not in doubt, so the question can wait for others.
	Confirming bool
	// Stake is the payment's amount in minor units. Larger ones are asked about first.
	Stake int64
	// ProviderID is the provider's id for our latest try, if one is known.
	ProviderID string
}

const (
	// parkAfterCalls is how many of our own calls may go unanswered or unread.
	parkAfterCalls = 5
	// Parked and absent payments are asked about after an hour, then daily for a week.
	firstRevisit, laterRevisits, revisitFor = time.Hour, 24 * time.Hour, 7 * 24 * time.Hour
)

// asking is how far status checks have come for a payment.
type asking uint8

const (
	askingImpossible asking = iota // no client for this account and operation
	askingNotYet
	askingInVain // the provider answered, and the payment is still undecided
)

// planChecks sets when the provider is next asked, and whether the payment is parked.
func (p *payment) planChecks(checks []Fact) asking {
	p.Parked = p.gaveUpCalling()
	lookup := p.terms.Lookups[p.id.Account]
	ladder := lookup.Ladders[p.id.Operation]
	if len(ladder) == 0 {
		return askingImpossible
	}
	p.Check.Confirming, p.Check.Stake, p.Check.ProviderID = p.books.stand == booksSucceeded, p.Amount.Value, p.currentID()
	recheck := lookup.RecheckFailed && p.view.stand == viewFailed && len(datedFrom(checks, p.view.decidedAt.Add(time.Nanosecond))) == 0
	if !p.view.undecided() && p.view.stand != viewAbsent && !recheck && !p.mayBeOldDecline() {
		return askingNotYet
	}
	start := p.ladderStart(ladder[0])
	calls := datedFrom(checks, start)
	spent := len(calls) >= len(ladder)

	switch {
	case start == Never && p.Parked:
		p.Check.Due = nextRevisit(p.books.latest().At, checks)
	case start == Never:
	case recheck:
		p.Check.Due = p.view.decidedAt.Add(ladder[min(len(calls), len(ladder)-1)])
	case p.view.stand == viewAbsent:
		p.Check.Due = nextRevisit(p.view.decidedAt, checks)
	case spent:
		p.Parked = p.view.undecided()
		p.Check.Due = nextRevisit(calls[len(ladder)-1].At, checks)
	case len(calls) == 0:
		p.Check.Due = start
	default:
		p.Check.Due = calls[len(calls)-1].At.Add(ladder[len(calls)])
	}
	if spent || slices.ContainsFunc(calls, func(call Fact) bool { return !call.Unusable }) {
		return askingInVain
	}
	return askingNotYet
}

// mayBeOldDecline reports whether the failure that answers our retry may be that
// of an earlier try: it has no date of its own, and our books hold an earlier decline.
func (p *payment) mayBeOldDecline() bool {
	return p.view.stand == viewFailed && p.books.stand != booksFailed && p.books.firstAt(is(OutcomeFailed)) <= p.books.latestRetry() &&
		!slices.ContainsFunc(p.view.statuses, func(s Fact) bool { return s.Status == StatusFailed && !s.Borrowed && s.At >= p.view.decidedAt })
}

// currentID returns the provider's id for our latest try, if one is known. That of an earlier or failed try would hide it.
func (p *payment) currentID() (id string) {
	retry := p.books.latestRetry()
	for _, facts := range [][]Fact{p.books.attempts, p.view.statuses} {
		for i := range facts {
			if f := &facts[i]; f.At >= retry && f.Outcome != OutcomeFailed && f.Status != StatusFailed {
				id = cmp.Or(f.ProviderID, id)
			}
		}
	}
	return id
}

// planExtraChecks brings the next call forward for what a provider's habits ask beyond the ladder.
func (p *payment) planExtraChecks(c *Case) {
	lookup := p.terms.Lookups[p.id.Account]
	ladder := lookup.Ladders[p.id.Operation]
	if len(ladder) == 0 {
		return
	}
	if lookup.WatchPayouts && p.id.Operation == Payout && p.paid && p.State != StateBeforeHistory {
		p.Check.Due, p.Check.Confirming = min(p.Check.Due, nextRevisit(p.paidAt(), plannedChecks(c))), true
	}
	if notices := c.of(TypeNotice); lookup.OnNotice && len(notices) > 0 {
		// It waits a rung, since a provider may announce a payment before it can show it.
		if due := notices[len(notices)-1].At.Add(ladder[0]); len(datedFrom(plannedChecks(c), due)) == 0 {
			p.Check.Due = min(p.Check.Due, due)
		}
	}
}

// gaveUpCalling reports whether our system has tried as often as it should, and learned nothing.
func (p *payment) gaveUpCalling() bool {
	if !p.view.undecided() || p.books.first(Outcome.success) >= 0 {
		return false
	}
	fruitless := 0
	for i := range p.books.attempts {
		if o := p.books.attempts[i].Outcome; o == OutcomeTimeout || o == OutcomeNotProcessed {
			fruitless++
		}
	}
	return fruitless >= parkAfterCalls
}

// ladderStart returns when the first call about the present doubt is due, or Never.
func (p *payment) ladderStart(firstRung time.Duration) Time {
	switch p.books.stand {
	case booksSucceeded:
		if !p.covered(ProofConfirmation) {
			return Never
		}
		return p.books.decider().At.Add(p.terms.ConfirmWithin.Value)
	case booksUnknown, booksPending:
		if p.books.decider().Outcome == OutcomeSent {
			return p.books.decider().At.Add(p.terms.Grace)
		}
		return p.books.decider().At.Add(firstRung)
	}
	doubted := p.books.abandoned(func(o Outcome) bool { return o == OutcomeTimeout || o == OutcomeDuplicateRejected })
	if doubted == Never && p.view.stand == viewPending {
		doubted = p.view.decidedAt
	}
	return doubted.Add(firstRung)
}

// nextRevisit returns when to ask again about a payment that was left at the given time.
func nextRevisit(left Time, checks []Fact) Time {
	first := left.Add(firstRevisit)
	revisits := datedFrom(checks, first)
	if len(revisits) == 0 {
		return first
	}
	if last := revisits[len(revisits)-1].At; last < first.Add(revisitFor) {
		return last.Add(laterRevisits)
	}
	return Never
}

func datedFrom(facts []Fact, from Time) []Fact {
	for len(facts) > 0 && facts[0].At < from {
		facts = facts[1:]
	}
	return facts
}
