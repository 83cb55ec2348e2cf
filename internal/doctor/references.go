package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

const (
	// Fewer near misses than this may be chance.
	leastNearMisses = 3
	mostAccounts    = 20
)

// meeting is how one account's two sides compare.
type meeting struct {
	ours []reconcile.Identity
	// met counts the provider's references that have an attempt, and unmet holds the rest.
	met   int
	unmet []reconcile.Identity
}

func (e *exam) checkReferences(ctx context.Context, n *notes, history *sink.DB) {
	meetings, isPartial, err := e.sample.meet(ctx, history)
	if err != nil {
		n.add(Warning, "mend what is reported under ClickHouse", "stored payments are left out: %v", err)
	}
	if len(meetings) == 0 {
		n.skip("there is no payment to compare")
	}
	near := indexNear(meetings)
	size := func(account reconcile.AccountID) int {
		return len(meetings[account].ours) + meetings[account].met + len(meetings[account].unmet)
	}
	accounts := slices.SortedFunc(maps.Keys(meetings), func(a, b reconcile.AccountID) int {
		return cmp.Or(size(b)-size(a), cmp.Compare(a.String(), b.String()))
	})
	for _, account := range accounts[:min(len(accounts), mostAccounts)] {
		meetings[account].report(n, account, near, isPartial && history == nil)
	}
	if len(accounts) > mostAccounts {
		n.add(Warning, "check that provider and account are not mapped from a field that differs by payment",
			"there are %s, and the smaller are not shown", words.Counted(len(accounts), "account"))
	}
}

func (s *sample) meet(ctx context.Context, history *sink.DB) (meetings map[reconcile.AccountID]*meeting, isPartial bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	theirs := slices.Sorted(maps.Keys(s.theirs))
	stored := map[reconcile.Key]bool{}
	if history != nil && len(theirs) > 0 {
		err = history.Load(ctx, theirs, func(found reconcile.Stored) { stored[found.Key] = stored[found.Key] || hasMet(found) })
	}

	meetings = map[reconcile.AccountID]*meeting{}
	of := func(key reconcile.Key) *meeting {
		account := key.Identity().AccountID()
		meetings[account] = cmp.Or(meetings[account], &meeting{})
		return meetings[account]
	}
	for _, key := range slices.Sorted(maps.Keys(s.ours)) {
		of(key).ours = append(of(key).ours, key.Identity())
	}
	for _, key := range theirs {
		if m := of(key); s.ours[key] || s.ours[s.paymentOf[key]] || stored[key] {
			m.met++
		} else {
			m.unmet = append(m.unmet, key.Identity())
		}
	}
	return meetings, s.isPartial, err
}

// hasMet reports whether a stored payment has an attempt, or a provider's id has been claimed by a payment.
func hasMet(stored reconcile.Stored) (met bool) {
	var record reconcile.Record
	if record.Load(stored.Record) != nil {
		return false
	}
	for range record.Senders() {
		met = stored.Key.Subject() == reconcile.SubjectTransaction
	}
	reconcile.Testify(new(stored.Key.Identity()), &record.Case, func(_ reconcile.Witness, proofs reconcile.Proofs) { met = met || proofs.Has(reconcile.ProofHistory) })
	return met
}

func (m *meeting) report(n *notes, account reconcile.AccountID, near nearIndex, mayMissByChance bool) {
	if m.met+len(m.unmet) == 0 {
		n.note("%s: attempts for %s, and nothing from the provider; its webhooks and pulled files are not sampled", account, words.Counted(len(m.ours), "reference"))
		return
	}
	says := fmt.Sprintf("%s: %s of the provider's %s met an attempt", account, words.Thousands(m.met), words.Counted(m.met+len(m.unmet), "reference"))
	fix := "make both sides give the same provider, account, operation and reference, in the producer or a mapping"
	misses, ours, theirs := near.among(m.unmet)
	switch {
	case misses >= leastNearMisses && misses > m.met:
		level := Warning
		if m.met == 0 {
			level = Failure
		}
		n.add(level, fix, "%s, and %s nearly did: we have %s where it has %s", says, words.Thousands(misses), described(ours), described(theirs))
		return
	case m.met >= len(m.unmet), m.met > 0 && mayMissByChance:
		n.ok("%s", says)
		return
	case mayMissByChance:
		fix += "; or raise --sample, since the newest lines may be for older attempts"
	default:
		fix += "; or ignore this if the rest are older than your attempts"
	}
	if says += ": it has " + described(m.unmet[0]); len(m.ours) > 0 {
		says += ", and we have " + described(m.ours[0])
	}
	n.add(Warning, fix, "%s", says)
}

func described(id reconcile.Identity) string {
	what := id.Operation.String()
	if id.Subject == reconcile.SubjectTransaction {
		what = "the bare id"
	}
	return fmt.Sprintf("%s %s at %s", what, decode.Quote(id.Reference), id.AccountID())
}

// nearIndex finds our payments by what is left of a reference without its account, prefix, padding and letter case.
type nearIndex map[string]reconcile.Identity

var (
	alphanumeric = regexp.MustCompile(`[\pL\pN]+`)
	padding      = regexp.MustCompile(`^\pL*0*`)
)

// likenesses returns the forms under which a reference is near another, the closest first.
func likenesses(reference string) []string {
	runs := alphanumeric.FindAllString(strings.ToLower(reference), -1)
	longest := ""
	for _, run := range runs {
		if number := padding.ReplaceAllString(run, ""); len(number) > len(longest) {
			longest = number
		}
	}
	const distinctive = 5
	whole := strings.Join(runs, "")
	if len(longest) < distinctive || longest == whole {
		return []string{whole}
	}
	return []string{whole, longest}
}

func indexNear(meetings map[reconcile.AccountID]*meeting) nearIndex {
	index := nearIndex{}
	for _, m := range meetings {
		for _, id := range m.ours {
			for _, form := range likenesses(id.Reference) {
				// A form that many share, such as a date, says nothing about any of them.
				if _, isShared := index[form]; isShared {
					index[form] = reconcile.Identity{}
				} else {
					index[form] = id
				}
			}
		}
	}
	return index
}

// among counts the references that are near one of ours, and returns one such pair.
func (index nearIndex) among(unmet []reconcile.Identity) (misses int, ours, theirs reconcile.Identity) {
	for _, id := range slices.Backward(unmet) {
		for _, form := range likenesses(id.Reference) {
			if near := index[form]; near.Reference != "" {
				misses, ours, theirs = misses+1, near, id
				break
			}
		}
	}
	return misses, ours, theirs
}
