package reconcile

import (
	"cmp"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
)

// Tally counts a payment's dealings with its provider, so that a store can add them up without reading its facts.
// Each count stops at the most that it can hold.
type Tally struct {
	// Day is the payment's, as in its postings.
	Day                  Date
	Calls, Timeouts      uint8
	Checks, FailedChecks uint8
	// TimedCalls say how long they took, which was MeanMS on average.
	TimedCalls uint8
	MeanMS     uint16
}

func (p *payment) tallyUp() {
	var sent, ended, timeouts, timed, totalMS int64
	for i := range p.books.attempts {
		a := &p.books.attempts[i]
		switch a.Outcome {
		case OutcomeSent:
			sent++
		case OutcomeReversed:
		case OutcomeTimeout:
			ended, timeouts = ended+1, timeouts+1
		default:
			ended++
		}
		if a.DurationMS.Given {
			timed, totalMS = timed+1, totalMS+min(max(a.DurationMS.Value, 0), math.MaxUint16)
		}
	}
	// Books that announce their calls may tell of one several times, as they learn more.
	calls := max(cmp.Or(sent, ended), timeouts)
	failedChecks := int64(len(p.known.of(TypeFailedCheck)))
	capped := func(count int64) uint8 { return uint8(min(count, math.MaxUint8)) }
	p.Tally = Tally{
		Day: p.day(), Calls: capped(calls), Timeouts: capped(timeouts), TimedCalls: capped(timed), MeanMS: uint16(totalMS / max(timed, 1)),
		Checks: capped(int64(len(p.known.of(TypeCheck))) + failedChecks), FailedChecks: capped(failedChecks),
	}
}

// IDHash is what a store keeps of a provider's id or a UTR, to find its payment by. Ids share hashes. It can never change.
func IDHash(id string) uint32 { return uint32(xxh3.HashString(id)) }

// hashIDs leaves out the latest UTR, which the verdict has in full.
func (p *payment) hashIDs() {
	for i := range p.known.facts {
		f := &p.known.facts[i]
		for _, id := range [...]string{f.ProviderID, f.Alias, f.UTR} {
			if id != "" && id != p.UTR {
				p.IDHashes = append(p.IDHashes, IDHash(id))
			}
		}
	}
	slices.Sort(p.IDHashes)
	p.IDHashes = slices.Compact(p.IDHashes)
}

// HasID reports whether a fact of the case, or one that was passed to it, gives a provider's id or a UTR.
func (c *Case) HasID(id string) bool {
	known, _ := c.standing().withCarried()
	return slices.ContainsFunc(known.facts, func(f Fact) bool { return f.ProviderID == id || f.Alias == id || f.UTR == id })
}
