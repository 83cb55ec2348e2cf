package reconcile_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/tieout/tieout/reconcile"
)

// storedForm adds facts and links to an empty record, and returns its bytes without the count of changes.
func storedForm(all facts, links []Link) (stored string, overflowed bool) {
	var r Record
	for i := range all {
		r.Add(&all[i])
	}
	for _, l := range links {
		r.Link(l)
	}
	r.Changes = 0
	return string(r.Append(nil)), r.Overflowed
}

// withRedeliveries gives every fact an origin, and adds copies from elsewhere and copies with a borrowed time.
func withRedeliveries(d dice, all facts) (more facts) {
	for _, f := range all {
		for again := true; again; again = d.oneIn(3) {
			f.Origin = Origin{Source: pick(d, "attempts", "feed"), Partition: d.Int32N(2), Offset: d.Int64N(3)}
			more = append(more, f)
			if f.Type != TypeAttempt && d.oneIn(2) {
				f.Borrowed, f.At = !d.oneIn(4), f.At.Add(pick(d, -time.Minute, 0, time.Minute))
			}
		}
	}
	return more
}

// randomLinks returns links from a number of cases. What a link says follows from its sender and version.
func randomLinks(d dice, senders int) (links []Link) {
	for i := range senders {
		from := Identity{Subject: SubjectPayment, Operation: Refund, Provider: "acme", Reference: fmt.Sprint("F", i)}
		for version := range 1 + d.Uint32N(3) {
			links = append(links, Link{
				From: from.Key(), Version: version, Claim: pick(d, ClaimNothing, ClaimPaid), OrderAmount: pick(d, Optional{}, Some(150)),
				Amount: Money{Amount: Minor(d.Int64N(100)), Currency: usd}, Refunded: Minor(d.Int64N(100)), Paid: Minute(d.Uint32()), FailedRefunds: version,
			})
		}
	}
	return links
}

func TestOrderAndRepetitionChangeNoStoredByte(t *testing.T) {
	for seed := range 1000 * *effort {
		d := newDice(seed)
		all, links := withRedeliveries(d, randomFacts(d)), randomLinks(d, d.IntN(3))
		mixed := scrambled(d, all)
		want, _ := storedForm(all, links)
		if got, _ := storedForm(mixed, scrambled(d, links)); got != want {
			t.Fatalf("seed %d: these two orders are stored differently:\n%+v\n%+v", seed, all, mixed)
		}
	}
}

func TestOrderAndRepetitionChangeNoStoredByteAroundMaxFacts(t *testing.T) {
	for seed, extra := range []int{0, 1, 100} {
		d := newDice(seed)
		var all facts
		for i := range MaxFacts + extra {
			f := status(StatusSucceeded, time.Duration(d.IntN(60))*time.Minute)
			f.ProviderID = fmt.Sprint("t", i)
			if d.oneIn(10) {
				twin := f
				twin.Borrowed, twin.At = true, f.At.Add(pick(d, time.Second, 2*time.Hour))
				f.Borrowed, all = d.oneIn(2), append(all, twin)
			}
			all = append(all, f)
		}
		links := randomLinks(d, MaxFacts+extra)

		for what, store := range map[string]func() (string, bool){
			"facts": func() (string, bool) { return storedForm(scrambled(d, all), nil) },
			"links": func() (string, bool) { return storedForm(nil, scrambled(d, links)) },
		} {
			one, overflowed := store()
			if other, _ := store(); one != other {
				t.Errorf("two orders of MaxFacts+%d %s are stored differently", extra, what)
			}
			if overflowed != (extra > 0) {
				t.Errorf("MaxFacts+%d %s: Overflowed is %t", extra, what, overflowed)
			}
		}
	}
}

func TestReplayingALogChangesNothing(t *testing.T) {
	for seed := range 500 * *effort {
		d := newDice(seed)
		log := scrambled(d, withRedeliveries(d, randomFacts(d)))
		var c Case
		for i := range log {
			c.Add(&log[i])
			changes := c.Changes
			if old := log[d.IntN(i+1)]; c.Add(&old) || c.Changes != changes {
				t.Fatalf("seed %d: %+v changed the case again after:\n%+v", seed, old, log[:i+1])
			}
		}
	}
}
