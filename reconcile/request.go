package reconcile

import (
	"slices"
	"time"
)

// Request is a status check that somebody has asked for. It is no rung of the ladder.
type Request struct {
	// Possible means that a status client serves the payment's account and operation.
	Possible   bool
	ProviderID string
	// NotBefore is the earliest time for the call.
	NotBefore Time
	// AbsenceFrom is when the provider's not_found can first be believed.
	AbsenceFrom Time
}

// FirstRequestPause lies between the first requested checks of a payment. It doubles
// after every ten, so that in a century they come to less than a third of MaxFacts.
const FirstRequestPause = 2 * time.Second

// Request says how a payment's provider may be asked about it now.
func (q *Inquiry) Request(key Key) Request {
	p := q.payment(key)
	r := Request{Possible: len(p.ladder()) > 0, ProviderID: p.currentID(), AbsenceFrom: p.showsBy()}
	var (
		made int
		last Time
	)
	for i := range p.known.facts {
		if f := &p.known.facts[i]; f.IsRequestedCheck() {
			made, last = made+1, max(last, f.At)
		}
	}
	r.NotBefore = last.Add(FirstRequestPause << min(made/10, 30))
	return r
}

// IsRequestedCheck reports whether the fact records the call for a Request.
func (f *Fact) IsRequestedCheck() bool {
	return f.Asked && (f.Type == TypeCheck || f.Type == TypeFailedCheck)
}

// plannedChecks returns the answered calls that Tieout made of its own accord.
func plannedChecks(c *Case) []Fact {
	checks, isRequested := c.of(TypeCheck), func(f Fact) bool { return f.Asked }
	if slices.ContainsFunc(checks, isRequested) {
		return slices.DeleteFunc(slices.Clone(checks), isRequested)
	}
	return checks
}

// showsBy returns when the provider can be expected to show whatever our calls made, which is how long the ladder waits.
func (p *payment) showsBy() (by Time) {
	var rung time.Duration
	if ladder := p.ladder(); len(ladder) > 0 {
		rung = ladder[0]
	}
	switch p.books.stand {
	case booksEmpty:
		return Never
	case booksSucceeded:
		return p.books.decider().At.Add(p.terms.ConfirmWithin.Value)
	}
	if notices := p.known.of(TypeNotice); len(notices) > 0 {
		by = notices[len(notices)-1].At.Add(rung)
	}
	if p.books.decider().Outcome == OutcomeSent {
		return max(by, p.books.decider().At.Add(p.terms.Grace))
	}
	return max(by, p.books.decider().At.Add(rung))
}

func (p *payment) ladder() []time.Duration {
	return p.terms.Lookups[p.id.Account].Ladders[p.id.Operation]
}
