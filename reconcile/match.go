package reconcile

import (
	"cmp"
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

// match ties the group together. Whatever the sums differ by falls to its first batch.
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
	g.batches[0].Deposited = g.batches[0].Deposited.Plus(difference)
}

func (t *tying) matchByReference() {
	// An entry that is older than this quotes an earlier batch of the same name.
	const mostDaysEarly = 7
	named := map[Marks][]*BatchTie{}
	for _, b := range t.Batches {
		for mark := range b.marks.each() {
			if b.awaitsDeposit() && !slices.Contains(named[mark][max(0, len(named[mark])-1):], b) {
				named[mark] = append(named[mark], b)
			}
		}
	}
	candidates := map[*BatchTie][]*DepositTie{}
	for _, e := range t.entries {
		for mark := range e.marks.each() {
			var fitting []*BatchTie
			for i := 0; i < len(named[mark]) && len(fitting) < 2; i++ {
				b := named[mark][i]
				if b.mayBePaidBy(e) && e.Day >= b.Day-mostDaysEarly && (e.Sender != "" || e.Amount.isPositive() == b.Payout.isPositive()) {
					fitting = append(fitting, b)
				}
			}
			// What several payouts have in common, such as a statement descriptor, is no reference.
			if len(fitting) == 1 && !slices.Contains(candidates[fitting[0]], e) {
				candidates[fitting[0]] = append(candidates[fitting[0]], e)
			}
		}
	}
	for _, g := range groupsOf(t.Batches, candidates) {
		g.match(MatchReference)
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
		for _, e := range between(byAmount[b.money(b.Payout)], b.from, b.Due) {
			if b.awaitsDeposit() && b.mayBePaidBy(e) {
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
	var pairs []group
	taken, accounted := map[*DepositTie]bool{}, true
	for _, b := range g.batches {
		if i := slices.IndexFunc(candidates[b], func(e *DepositTie) bool { return !taken[e] }); i >= 0 {
			pairs, taken[candidates[b][i]] = append(pairs, group{[]*BatchTie{b}, candidates[b][i : i+1]}), true
		} else if t.reached(b.terms.Calendar.endOf(b.Due)) {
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
	for i := 0; accounted && i < len(pairs); i++ {
		pairs[i].match(MatchEqualAmounts)
	}
}

// matchBySum finds a provider's deposit that is exactly a run of one account's payouts.
func (t *tying) matchBySum() {
	// Among more payouts than this, some run would fit by chance.
	const mostPayouts = 30
	waiting := map[*DepositTie][]*BatchTie{}
	for _, b := range t.Batches {
		if !b.awaitsDeposit() {
			continue
		}
		for _, e := range between(t.entries, b.from, b.Due) {
			if e.isFree() && e.Currency == b.Currency && b.isFrom(e) && len(waiting[e]) <= mostPayouts {
				waiting[e] = append(waiting[e], b)
			}
		}
	}
	candidates := map[*BatchTie][]*DepositTie{}
	for _, e := range t.entries {
		if len(waiting[e]) > mostPayouts {
			continue
		}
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
	for start, first := range batches {
		var (
			run []*BatchTie
			sum Amount
		)
		for _, b := range batches[start:] {
			if b.AccountID != first.AccountID {
				continue
			}
			if run, sum = append(run, b), sum.Plus(b.Payout); sum == amount && len(run) > 1 {
				if found != nil {
					return nil
				}
				found = slices.Clone(run)
			}
		}
	}
	return found
}

// suggest pairs an unmatched payout with the provider's unmatched deposit that is nearest to it, within a tenth.
func (t *tying) suggest(b *BatchTie) {
	const mostDaysLate = 30
	gap := func(e *DepositTie) Amount { return e.Amount.distance(b.Payout) }
	for _, e := range between(t.entries, b.from, b.Due+mostDaysLate) {
		if !e.isFree() || e.Suggested != nil || e.Currency != b.Currency || !b.isFrom(e) || b.Suggested != nil && !gap(b.Suggested).Exceeds(gap(e)) {
			continue
		}
		var tenfold Amount
		for range 10 {
			tenfold = tenfold.Plus(gap(e))
		}
		if !tenfold.Exceeds(b.Payout.abs()) {
			b.Suggested = e
		}
	}
	if b.Suggested != nil {
		b.Suggested.Suggested = b
	}
}
