// Package traffic makes seeded payment traffic with planted faults. It knows
// the right answer from what it planted, and never calls the rule.
package traffic

import (
	"cmp"
	"iter"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// Traffic describes a body of traffic under the built-in policy. The same values give the same events.
type Traffic struct {
	Seed uint64
	// Stories is how many orders there are. Most have one payment and four events.
	Stories int
	// FaultEvery makes every so-manyth story a fault, taking each kind in turn.
	FaultEvery int
	// Now is when the traffic is judged. It is dated early enough for every deadline to have passed.
	Now time.Time
	// Asking means that the service asks the simulated providers, which Charge has prepared.
	Asking bool
	// ShortReferences are easier to read than the UUIDs used otherwise.
	ShortReferences bool
	// from and until, if it is not 0, bound the stories that are told.
	from, until int
}

// Part returns the traffic of only some stories.
func (t Traffic) Part(from, until int) Traffic {
	t.from, t.until = from, until
	return t
}

func (t Traffic) end() int { return cmp.Or(t.until, t.Stories) }

const (
	day = 24 * time.Hour
	// Payments are spread over a span that ends well before Now, and are settled two days after they are made.
	span, quiet, settlesAfter = 16 * day, 14 * day, 2 * day
)

// Events gives the events in about the order that they would be published: a
// payment's settlement line comes two days' worth of traffic after it.
func (t Traffic) Events() iter.Seq[*reconcile.Event] {
	lag := (t.end() - t.from) / int(span/settlesAfter)
	return func(yield func(*reconcile.Event) bool) {
		var s story
		emit := func(number int, lines bool) bool {
			if number < t.from || number >= t.end() {
				return true
			}
			t.tell(number, &s)
			for i := range s.events {
				if e := &s.events[i]; (e.Type == reconcile.TypeSettlement) == lines && !yield(e) {
					return false
				}
			}
			return true
		}
		for number := t.from; number < t.end()+lag && emit(number, false) && emit(number-lag, true); {
			number++
		}
	}
}

// Planted returns what a right reconciler reports for the events.
func (t Traffic) Planted() Result {
	planted := NewResult()
	for s := range t.stories() {
		for _, p := range s.payments {
			planted.States[p.Reference] = p.state
		}
		for _, f := range s.findings {
			planted.Findings[f]++
		}
	}
	return planted
}

// Payments returns how many there are.
func (t Traffic) Payments() (count int) {
	for s := range t.stories() {
		count += len(s.payments)
	}
	return count
}

// Charge makes, at the simulated providers, the charges that only a status check can reveal.
func (t Traffic) Charge(providers *Providers) {
	for s := range t.stories() {
		for _, p := range s.payments {
			if p.chargedInSilence {
				providers.Tilopay.Charge(p.Reference, p.money().Decimal(), p.currency.String())
			}
		}
	}
}

func (t Traffic) stories() iter.Seq[*story] {
	return func(yield func(*story) bool) {
		var s story
		for number := t.from; number < t.end(); number++ {
			if t.tell(number, &s); !yield(&s) {
				return
			}
		}
	}
}

// tell writes story number n into s.
func (t Traffic) tell(n int, s *story) {
	s.begin(t, n)
	switch {
	case n < len(providers):
		// Each provider's first story shows that its feeds work, which turns on every check.
		s.provider, s.now = &providers[n], s.now.Add(-quiet)
		slowSuccess(s)
	case t.FaultEvery > 0 && n%t.FaultEvery == 0:
		faults[n/t.FaultEvery%len(faults)](s)
	case s.random.IntN(10) == 0:
		nearMisses[s.random.IntN(len(nearMisses))](s)
	default:
		clean(s)
	}
}
