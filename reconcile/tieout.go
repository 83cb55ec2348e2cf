package reconcile

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// BatchID names a batch.
type BatchID struct {
	AccountID
	BatchName
}

// BatchKey names the part of a batch that is in one currency, and has one payout.
type BatchKey struct {
	BatchID
	Currency Currency
}

// Lines sums the lines of a batch.
type Lines struct {
	Count       int64
	Net         Amount
	First, Last Date
}

// Totals holds the lines of every batch.
type Totals map[BatchKey]Lines

// Add counts a case's settled lines.
func (t Totals) Add(account AccountID, postings []Posting) {
	for i := range postings {
		if p := &postings[i]; p.Measure == Settled && p.Batch.Name != "" {
			key := BatchKey{BatchID{account, p.Batch}, p.Currency}
			sum := t[key]
			t[key] = Lines{sum.Count + 1, sum.Net.Plus(p.Amount), min(cmp.Or(sum.First, p.On), p.On), max(sum.Last, p.On)}
		}
	}
}

// Movements gives the cases of one subject. Each is valid only until the next.
type Movements func(Subject) iter.Seq2[Key, *Case]

// Tied is how batches, payouts and bank entries stand to each other at one time.
type Tied struct {
	Batches  []*BatchTie
	Deposits []*DepositTie
	// Findings has at most one for each key. The keys are of no stored case.
	Findings map[Key]Finding
	// Deadline is when time alone next changes any of it.
	Deadline Time
}

// TieOut sets each batch's lines beside its payout, and each payout beside the
// bank's entries. Whether a match is unique depends on all of them, so they are judged together.
// What people have matched, oldest first, comes before every rule.
func TieOut(policy *Policy, totals Totals, movements Movements, hand []HandMatch, now Time) Tied {
	t := tying{policy: policy, now: now, Tied: Tied{Findings: map[Key]Finding{}, Deadline: Never}, bankFrom: map[Currency]Date{}, bankUntil: map[Currency]Date{}}
	t.horizon, t.wholeFrom = policy.Horizon(now)
	t.readBatches(totals, movements(SubjectBatch))
	t.carryForward()
	t.readBank(movements(SubjectBank), hand)
	byHand := t.reserveForHand(hand)
	t.carryForward() // the bank may show that a negative batch was not carried
	for _, g := range byHand {
		g.match(MatchHand)
	}
	t.matchByReference()
	t.matchByAmount(true)
	t.noteUnmatched()
	t.matchByAmount(false)
	t.matchBySum()
	t.matchReturns()
	t.conclude()
	return t.Tied
}

// TieMark says how far the tie-out is, and under what policy, for those who have only the store.
type TieMark struct {
	// Until is the server's time before which everything is judged, stored and tied out.
	Until       time.Time
	CompanyZone string
	Retention   time.Duration
	// TiedFrom and WholeFrom are the latest that Horizon has given.
	TiedFrom, WholeFrom Date
}

// Horizon returns the first day that is tied out, since retention may have taken lines from an earlier batch,
// and the first of whose deposits the payouts are all known. Both are zero if everything is kept.
func (p *Policy) Horizon(now Time) (tiedFrom, wholeFrom Date) {
	if p.Retention == 0 {
		return 0, 0
	}
	tiedFrom = DateOf(now.Add(-p.Retention).UTC()) + mostDaysLate
	return tiedFrom, tiedFrom + mostDaysLate
}

type tying struct {
	Tied
	policy *Policy
	now    Time
	// horizon and wholeFrom are what Policy.Horizon gives.
	horizon, wholeFrom Date
	// entries are those that may concern a provider, by day.
	entries []*DepositTie
	// unmatched holds those from a provider that neither reference nor amount has matched.
	unmatched []*DepositTie
	// bankFrom and bankUntil are the first and last day of which the bank has told, by currency.
	bankFrom, bankUntil map[Currency]Date
}

func (t *tying) reached(due Time) bool {
	if t.now < due {
		t.Deadline = min(t.Deadline, due)
	}
	return t.now >= due
}

func (t *tying) readBatches(totals Totals, payouts iter.Seq2[Key, *Case]) {
	batches := map[BatchKey]*BatchTie{}
	batchOf := func(key BatchKey) *BatchTie {
		if batches[key] == nil {
			batches[key] = &BatchTie{BatchKey: key, Lines: totals[key], terms: t.policy.For(key.Provider), marks: marksOfBatch(key.Name)}
		}
		return batches[key]
	}
	for key := range totals {
		batchOf(key)
	}
	for key, c := range payouts {
		id, facts := key.Identity(), c.standing().of(TypeBatch)
		for i := range facts {
			f := &facts[i]
			key := BatchKey{BatchID{id.AccountID(), f.batchName()}, f.Currency}
			corrected := slices.ContainsFunc(facts[i+1:], func(later Fact) bool {
				return later.Amount.Given && later.Currency == f.Currency && later.Line == f.Line && later.Repeat == f.Repeat &&
					(f.Line != "" || later.Marks == f.Marks)
			})
			if f.Amount.Given && !corrected || !f.Amount.Given && totals[key].Count > 0 {
				batchOf(key).readPayout(f)
			}
		}
	}
	for key, b := range batches {
		if b.setWindow(); b.Day < t.horizon {
			delete(batches, key)
		}
	}
	t.Batches = slices.SortedFunc(maps.Values(batches), func(a, b *BatchTie) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), strings.Compare(a.Provider, b.Provider), strings.Compare(a.Account, b.Account),
			a.compare(b.BatchName), a.Currency.compare(b.Currency))
	})
}

// readBank keeps only the entries that name a provider or a payout, have a payout's amount, or are matched by hand.
func (t *tying) readBank(cases iter.Seq2[Key, *Case], hand []HandMatch) {
	amounts, marks, named := map[Money]bool{}, map[Marks]bool{}, map[string]bool{}
	for _, m := range hand {
		for _, e := range m.Deposits {
			named[e.Entry] = true
		}
	}
	for _, b := range t.Batches {
		amounts[b.money(b.Payout)], amounts[b.money(b.Net)] = true, true
		for mark := range b.marks.each() {
			marks[mark] = true
		}
	}
	for key, c := range cases {
		entry := c.bankEntry(func(f *Fact) {
			day := t.policy.Default.Calendar.dayOfFact(f)
			t.bankFrom[f.Currency] = min(cmp.Or(t.bankFrom[f.Currency], day), day)
			t.bankUntil[f.Currency] = max(t.bankUntil[f.Currency], day)
		})
		if entry == nil {
			continue
		}
		wanted := entry.Sender != "" || amounts[entry.money()] || len(named) > 0 && named[key.Entry()]
		for mark := range entry.Marks.each() {
			wanted = wanted || marks[mark]
		}
		if wanted && DateOf(entry.At.UTC()) >= t.horizon {
			t.entries = append(t.entries, newDeposit(key, entry, t.policy))
		}
	}
	slices.SortFunc(t.entries, func(a, b *DepositTie) int { return cmp.Or(cmp.Compare(a.Day, b.Day), strings.Compare(a.ID, b.ID)) })
}

// bankEntry returns the entry that one of the bank's cases is, if it moves money. It shows told each fact.
func (c *Case) bankEntry(told func(*Fact)) (entry *Fact) {
	facts := c.standing().facts
	for i := range facts {
		f := &facts[i]
		if told(f); f.Type == TypeBank && f.Amount.Value != 0 && (entry == nil || f.Sender != "") {
			entry = f
		}
	}
	return entry
}

// between returns the entries, of a list that is by day, from one day to another.
func between(entries []*DepositTie, from, until Date) []*DepositTie {
	index := func(day Date) int {
		i, _ := slices.BinarySearchFunc(entries, day, func(e *DepositTie, day Date) int { return cmp.Compare(e.Day, day) })
		return i
	}
	return entries[index(from):index(until+1)]
}

// carryForward works out what each batch should pay out, once earlier negative batches are made good.
func (t *tying) carryForward() {
	type balance struct {
		debt    Amount
		batches []*BatchTie
	}
	balances := map[BatchKey]balance{}
	for _, b := range t.Batches {
		series := b.BatchKey
		series.Name = ""
		owed := balances[series]
		b.Owed, b.CarriedInto = b.Net.Plus(owed.debt), nil
		banked := func(amount Amount) bool {
			return slices.ContainsFunc(between(t.entries, b.from, b.Due), func(e *DepositTie) bool {
				return e.Money == b.money(amount) && b.mayBePaidBy(e) && (e.Sender != "" || amount.isPositive())
			})
		}
		switch uncertain := !owed.debt.IsZero() || !b.Net.isPositive(); {
		case b.Count == 0:
			b.Owed = Amount{}
			continue
		case b.stated > 0 && b.Payout == b.Net, b.stated == 0 && uncertain && banked(b.Net) && (b.Owed == b.Net || !banked(b.Owed)):
			// The provider has settled the debt some other way.
			b.Owed, b.Payout = b.Net, b.Net
		case b.stated == 0 && !b.Owed.isPositive() && b.Hand == "":
			b.Payout, balances[series] = Amount{}, balance{b.Owed, append(owed.batches, b)}
			continue
		default:
			if b.stated == 0 {
				b.Payout = b.Owed
			}
			for _, earlier := range owed.batches {
				earlier.CarriedInto = b
			}
		}
		delete(balances, series)
	}
}
