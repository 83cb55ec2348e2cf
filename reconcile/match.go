package reconcile

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// group is payouts and entries that stand or fall together.
type group struct {
	batches []*BatchTie
	entries []*DepositTie
}

// groupsOf joins each batch with the entries that could be its deposit, and through them with other batches.
func groupsOf(batches []*BatchTie, candidates map[*BatchTie][]*DepositTie) (groups []group) {
	rivals := map[*DepositTie][]*BatchTie{}
	for _, b := range batches {
		for _, e := range candidates[b] {
			rivals[e] = append(rivals[e], b)
		}
	}
	grouped := map[*BatchTie]bool{}
	for _, first := range batches {
		if grouped[first] || len(candidates[first]) == 0 {
			continue
		}
		g := group{batches: []*BatchTie{first}}
		grouped[first] = true
		for i := 0; i < len(g.batches); i++ {
			for _, e := range candidates[g.batches[i]] {
				for _, rival := range rivals[e] {
					if !grouped[rival] {
						g.batches, grouped[rival] = append(g.batches, rival), true
					}
				}
				if rivals[e] != nil {
					g.entries, rivals[e] = append(g.entries, e), nil
				}
			}
		}
		groups = append(groups, g)
	}
	return groups
}

// match ties the group together. Whatever the sums differ by falls to its largest payout.
func (g group) match(rule Match) {
	var difference Amount
	for _, e := range g.entries {
		e.MatchedBy, e.Batches, e.AccountID = rule, g.batches, g.batches[0].AccountID
		difference = difference.Plus(e.Amount)
	}
	for _, b := range g.batches {
		b.MatchedBy, b.Deposits, b.Deposited = rule, g.entries, b.Payout
		difference = difference.Minus(b.Payout)
	}
	largest := slices.MaxFunc(g.batches, func(a, b *BatchTie) int { return a.Payout.Compare(b.Payout) })
	largest.Deposited = largest.Deposited.Plus(difference)
}

// A name may be used again, and may turn up in others' texts by chance.
const mostDaysEarly, mostDaysLate = 7, 45

func (t *tying) matchByReference() {
	named := map[Marks][]*BatchTie{}
	for _, b := range t.Batches {
		for mark := range b.marks.each() {
			// One that is matched by hand still shows that a mark which it shares is no reference.
			if !b.Payout.IsZero() && !slices.Contains(named[mark][max(0, len(named[mark])-1):], b) {
				named[mark] = append(named[mark], b)
			}
		}
	}
	candidates := map[*BatchTie][]*DepositTie{}
	for _, e := range t.entries {
		for _, b := range e.quotes(named) {
			candidates[b] = append(candidates[b], e)
		}
	}
	for b, entries := range candidates {
		// Beside the payout itself, only its repeat, its return or the provider's debit is about it.
		if slices.ContainsFunc(entries, func(e *DepositTie) bool { return e.Amount == b.Payout }) {
			candidates[b] = slices.DeleteFunc(entries, func(e *DepositTie) bool {
				return e.Amount.abs() != b.Payout.abs() && (e.Sender == "" || e.Amount.isPositive())
			})
		}
	}
	for _, g := range groupsOf(t.Batches, candidates) {
		g.match(MatchReference)
	}
}

// quotes returns the payouts that an entry names. If it is for just the amount of one, it is for that one alone.
func (e *DepositTie) quotes(named map[Marks][]*BatchTie) (quoted []*BatchTie) {
	for mark := range e.marks.each() {
		var fitting []*BatchTie
		for i := 0; i < len(named[mark]) && len(fitting) < 2; i++ {
			b := named[mark][i]
			isSure := e.Sender != "" || e.Amount.abs() == b.Payout.abs()
			isLikely := e.Day <= b.Due && e.Amount.isPositive() == b.Payout.isPositive()
			if b.fits(e) && e.Day >= b.Day-mostDaysEarly && e.Day <= b.Due+mostDaysLate && (isSure || isLikely) {
				fitting = append(fitting, b)
			}
		}
		// What several payouts have in common, such as a statement descriptor, is no reference.
		if len(fitting) == 1 && fitting[0].Hand == "" && !fitting[0].isKeptFrom(e) && !slices.Contains(quoted, fitting[0]) {
			quoted = append(quoted, fitting[0])
		}
	}
	if i := slices.IndexFunc(quoted, func(b *BatchTie) bool { return b.Payout == e.Amount }); i >= 0 {
		return quoted[i : i+1]
	}
	return quoted
}

// matchReturns sets a provider's debit against the latest deposit of just that amount, which the bank has then taken back.
func (t *tying) matchReturns() {
	deposits := map[Money][]*DepositTie{}
	takes := func(b *BatchTie, e *DepositTie) bool { return b.isFrom(e) && !slices.Contains(b.apart, e) }
	for _, e := range t.entries {
		if len(e.Batches) == 1 && e.Amount.isPositive() {
			deposits[e.Money] = append(deposits[e.Money], e)
		}
	}
	for _, e := range t.entries {
		for _, deposit := range slices.Backward(between(deposits[e.with(e.Amount.negated())], e.Day-mostDaysLate, e.Day)) {
			if b := deposit.Batches[0]; e.isFree() && takes(b, e) && b.Deposited == deposit.Amount {
				g := group{deposit.Batches, append(slices.Clip(b.Deposits), e)}
				// The provider may have paid it again.
				again := between(t.entries, e.Day, e.Day+mostDaysLate)
				if i := slices.IndexFunc(again, func(o *DepositTie) bool { return o.isFree() && o.Money == deposit.Money && takes(b, o) }); i >= 0 {
					g.entries = append(g.entries, again[i])
				}
				g.match(b.MatchedBy)
			}
		}
	}
}

// matchByAmount looks at the entries that name a provider, or at those that name none.
func (t *tying) matchByAmount(fromProvider bool) {
	byAmount := map[Money][]*DepositTie{}
	for _, e := range t.entries {
		if e.isFree() && (e.Sender != "") == fromProvider {
			byAmount[e.Money] = append(byAmount[e.Money], e)
		}
	}
	candidates := map[*BatchTie][]*DepositTie{}
	for _, b := range t.Batches {
		exact := between(byAmount[b.money(b.Payout)], b.from, b.Due)
		// A stranger's transfer must not hide the provider's own, which is short.
		if !b.awaitsDeposit() || len(exact) > 0 && !fromProvider && t.nearest(b, b.Due) != nil {
			continue
		}
		for _, e := range exact {
			if b.mayBePaidBy(e) {
				candidates[b] = append(candidates[b], e)
			}
		}
	}
	for _, g := range groupsOf(t.Batches, candidates) {
		if len(g.batches) == 1 && len(g.entries) == 1 {
			g.match(MatchAmount)
		} else {
			t.matchEqualAmounts(g, candidates)
		}
	}
}

// matchEqualAmounts cannot tell which deposit is which payout. That does not matter
// while there is one for each that is due. Otherwise none is matched, and a person must look.
func (t *tying) matchEqualAmounts(g group, candidates map[*BatchTie][]*DepositTie) {
	slices.SortStableFunc(g.batches, func(a, b *BatchTie) int { return cmp.Compare(a.Due, b.Due) })
	// A payout from before the statements may have been paid before them too.
	slices.SortStableFunc(g.batches, func(a, b *BatchTie) int { return compareBools(t.covers(b), t.covers(a)) })
	var pairs []group
	taken, accounted := map[*DepositTie]bool{}, true
	for _, b := range g.batches {
		if i := slices.IndexFunc(candidates[b], func(e *DepositTie) bool { return !taken[e] }); i >= 0 {
			pairs, taken[candidates[b][i]] = append(pairs, group{[]*BatchTie{b}, candidates[b][i : i+1]}), true
		} else if t.covers(b) && t.reached(b.terms.Calendar.EndOf(b.Due)) {
			accounted = false
		}
	}
	for _, e := range g.entries {
		accounted = accounted && (taken[e] || !t.reached(e.reportDue()))
		e.contested = true
	}
	for _, b := range g.batches {
		b.contested = true
	}
	for _, pair := range pairs {
		if accounted {
			pair.match(MatchEqualAmounts)
		} else {
			pair.suggest(HintEqualAmounts)
		}
	}
}

// waitingFor lists the unmatched payouts that each of the providers' unmatched entries could be for, if it were so many days late.
func (t *tying) waitingFor(daysLate Date) map[*DepositTie][]*BatchTie {
	// Among more payouts than this, some run would fit by chance.
	const mostPayouts = 30
	waiting := map[*DepositTie][]*BatchTie{}
	for _, b := range t.Batches {
		if !b.awaitsDeposit() {
			continue
		}
		for _, e := range between(t.unmatched, b.from, b.Due+daysLate) {
			if e.isFree() && b.mayBePaidBy(e) && len(waiting[e]) <= mostPayouts {
				waiting[e] = append(waiting[e], b)
			}
		}
	}
	maps.DeleteFunc(waiting, func(_ *DepositTie, batches []*BatchTie) bool { return len(batches) > mostPayouts })
	return waiting
}

// matchBySum finds a provider's deposit that is exactly a run of one account's payouts.
func (t *tying) matchBySum() {
	waiting := t.waitingFor(0)
	candidates := map[*BatchTie][]*DepositTie{}
	for _, e := range t.entries {
		for _, b := range onlyRunOf(waiting[e], e.Amount) {
			candidates[b] = append(candidates[b], e)
		}
	}
	for _, g := range groupsOf(t.Batches, candidates) {
		if len(g.entries) == 1 {
			g.match(MatchSum)
		}
	}
}

func onlyRunOf(batches []*BatchTie, amount Amount) (found []*BatchTie) {
	for run, sum := range runsOf(batches) {
		if sum == amount && len(run) > 1 {
			if found != nil {
				return nil
			}
			found = slices.Clone(run)
		}
	}
	return found
}

// runsOf gives each run of one account's payouts, with its sum.
func runsOf(batches []*BatchTie) iter.Seq2[[]*BatchTie, Amount] {
	return func(yield func([]*BatchTie, Amount) bool) {
		for start, first := range batches {
			var (
				run []*BatchTie
				sum Amount
			)
			for _, b := range batches[start:] {
				if b.AccountID != first.AccountID {
					continue
				}
				if run, sum = append(run, b), sum.Plus(b.Payout); !yield(run, sum) {
					return
				}
			}
		}
	}
}

func (t *tying) noteUnmatched() {
	t.unmatched = slices.DeleteFunc(slices.Clone(t.entries), func(e *DepositTie) bool { return e.Sender == "" || !e.isFree() })
}
