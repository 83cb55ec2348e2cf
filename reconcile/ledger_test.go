package reconcile_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/tieout/tieout/reconcile"
)

var effort = flag.Int("effort", 1, "try this many times more seeds in the property tests")

// agree fails with the fewest events for which two ways of answering differ.
func agree(t *testing.T, seed int, h history, now Time, got, want func(history) []string) {
	t.Helper()
	differ := func(h history) bool { return !slices.Equal(got(h), want(h)) }
	if differ(h) {
		h = h.shrink(differ)
		t.Fatalf("seed %d, at %s:\n%s\ngot:\n%s\n\nwant:\n%s", seed, now, h, strings.Join(got(h), "\n"), strings.Join(want(h), "\n"))
	}
}

func TestLedgerAgreesWithTheModel(t *testing.T) {
	var reached strings.Builder
	for seed := range 2500 * *effort {
		d := newDice(seed)
		h, now := randomHistory(d), randomClock(d)
		var want []string
		agree(t, seed, h, now,
			func(h history) []string { return linesAt(h.ledger(), now) },
			func(h history) []string { want = judgeNaively(h.events, h.policy, now); return want })
		fmt.Fprintf(&reached, "%s \n", strings.Join(want, " \n"))
	}

	for _, words := range []struct {
		format string
		all    []string
	}{{" is %s ", States}, {" has %s ", Kinds[:SettlementMismatch]}, {" %s ", Actions}} {
		for _, word := range words.all {
			if !strings.Contains(reached.String(), fmt.Sprintf(words.format, word)) {
				t.Errorf("no history reached %s", word)
			}
		}
	}
}

// verdictsAt spells out all that users see of each verdict, summaries included.
func verdictsAt(ledger *Ledger, now Time) (lines []string) {
	for key, v := range ledger.Judge(now) {
		// An order is reportable for good once two payments have named it, even if one then left.
		if v.State != 0 || len(v.Findings) > 0 {
			lines = append(lines, fmt.Sprintf("%s %+v", name(key.Identity()), *v))
		}
	}
	slices.Sort(lines)
	return lines
}

// scrambled returns the items in another order, some of them several times.
func scrambled[S ~[]E, E any](d dice, items S) S {
	mixed := slices.Clone(items)
	for _, item := range items {
		for d.oneIn(3) {
			mixed = append(mixed, item)
		}
	}
	d.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	return mixed
}

// judgedPiecemeal judges after every event, so that cases tell each other things that they must later take back.
func (h history) judgedPiecemeal(now Time) *Ledger {
	ledger := NewLedger(h.policy)
	for i := range h.events {
		ledger.Add(&h.events[i])
		ledger.Judge(now)
	}
	return ledger
}

func TestOrderAndRepetitionChangeNoVerdict(t *testing.T) {
	for seed := range 150 * *effort {
		d := newDice(seed)
		h, now := randomHistory(d), randomClock(d)
		inOrder := h.events
		h.events = scrambled(d, inOrder)
		agree(t, seed, h, now,
			func(h history) []string { return verdictsAt(h.judgedPiecemeal(now), now) },
			func(h history) []string {
				events := where(inOrder, func(e Event) bool { return slices.Contains(h.events, e) })
				return verdictsAt(history{h.policy, events}.ledger(), now)
			})
	}
}

func TestDuplicateOrderClearsWhenAPaymentLeavesIt(t *testing.T) {
	terms, r2 := DefaultTerms(), r1
	r2.Reference = "R2"
	forOrder := func(order string, f Fact) Fact {
		f.OrderID = order
		return f
	}
	paidTwice := []Event{
		{Identity: r1, Fact: forOrder("O1", attempt(OutcomeSucceeded, 0))},
		{Identity: r2, Fact: forOrder("O1", attempt(OutcomeSent, 0))},
		{Identity: r2, Fact: status(StatusSucceeded, 0)},
	}
	for why, last := range map[string]Fact{
		"it is reversed":          status(StatusReversed, time.Second),
		"it names no order":       attempt(OutcomeReferenceConflict, time.Second),
		"it is for another order": forOrder("O2", attempt(OutcomeSucceeded, time.Second)),
	} {
		ledger := history{&Policy{Default: &terms}, paidTwice}.ledger()
		isOpen := func() bool { return strings.Contains(fmt.Sprint(linesAt(ledger, monday)), "duplicate_order") }
		before := isOpen()
		if ledger.Add(&Event{Identity: r2, Fact: last}); !before || isOpen() {
			t.Errorf("%s: open before: %t, and after: %t", why, before, isOpen())
		}
	}
}

func TestFindingsChangeAtTheDeadlineAndNotBefore(t *testing.T) {
	deadlines := 0
	for seed := range 200 * *effort {
		h := randomHistory(newDice(seed))
		ledger := h.ledger()
		judge := func(now Time) (shown string, deadline Time) {
			deadline = Never
			for _, v := range ledger.Judge(now) {
				shown, deadline = fmt.Sprint(shown, v.State, v.Findings), min(deadline, v.Deadline)
			}
			return shown, deadline
		}
		for now := monday.Add(-2 * day); ; deadlines++ {
			before, deadline := judge(now)
			if got, _ := judge(min(deadline-1, Latest)); deadline <= now || got != before {
				t.Fatalf("seed %d: %s at %s became %s before the deadline %s, for:\n%s", seed, before, now, got, deadline, h)
			}
			if deadline == Never {
				break
			}
			if got, _ := judge(deadline); got == before {
				t.Fatalf("seed %d: nothing changed at the deadline %s, for:\n%s", seed, deadline, h)
			}
			now = deadline
		}
	}
	if deadlines < 100 {
		t.Errorf("only %d deadlines were met", deadlines)
	}
}

func TestSumsPassSixtyFourBits(t *testing.T) {
	const largest, charges = 999_999_999_999_999_999, 21
	terms := DefaultTerms()
	h := history{policy: &Policy{Default: &terms}, events: []Event{{Identity: r1, Fact: attempt(OutcomeSucceeded, 0)}}}
	h.events[0].Amount = Some(largest)
	for i := range charges {
		charge := status(StatusSucceeded, 0)
		charge.ProviderID = fmt.Sprint("t", i)
		h.events = append(h.events, Event{Identity: r1, Fact: charge})
	}
	want := []string{"payment:acme:R1 has duplicate_charge refund 199999999999999999.80 USD", "payment:acme:R1 is collected"}
	if got := linesAt(h.ledger(), monday); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
