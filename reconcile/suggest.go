package reconcile

import "slices"

// Hint is why a deposit is suggested for a payout.
type Hint string

// The hints.
const (
	// HintEqualAmounts is one way to pair payouts and deposits of one amount that do not come out even.
	HintEqualAmounts Hint = "equal_amounts"
	// HintSum is a deposit for several payouts that is short, or late.
	HintSum Hint = "sum"
	// HintNear is the provider's deposit that is within a tenth of a payout.
	HintNear Hint = "near_amount"
	// HintLate is an entry that names no provider, and has just the payout's amount after it was due.
	HintLate Hint = "late"
)

func (g group) suggest(hint Hint) {
	e := g.entries[0]
	e.Suggested = g.batches
	for _, b := range g.batches {
		b.Suggested, b.Hint = e, hint
	}
}

// suggest finds a deposit that a person may take each missing payout to be.
func (t *tying) suggest() {
	missing := slices.DeleteFunc(slices.Clone(t.Batches), func(b *BatchTie) bool { return b.Standing != Missing || b.contested })
	if len(missing) == 0 {
		return
	}
	t.suggestSums()
	unnamed := map[Money][]*DepositTie{}
	for _, e := range t.entries {
		if e.Sender == "" && e.isFree() {
			unnamed[e.Money] = append(unnamed[e.Money], e)
		}
	}
	for _, b := range missing {
		exact := between(unnamed[b.money(b.Payout)], b.from, b.Due+mostDaysLate)
		late := slices.IndexFunc(exact, func(e *DepositTie) bool { return e.Suggested == nil && !b.isKeptFrom(e) })
		switch near := t.nearest(b, b.Due+mostDaysLate); {
		case b.Suggested != nil:
		case near != nil:
			group{[]*BatchTie{b}, []*DepositTie{near}}.suggest(HintNear)
		case late >= 0:
			group{[]*BatchTie{b}, exact[late : late+1]}.suggest(HintLate)
		}
	}
}

func (t *tying) suggestSums() {
	waiting := t.waitingFor(mostDaysLate)
	for _, e := range t.unmatched {
		free := slices.DeleteFunc(waiting[e], func(b *BatchTie) bool { return b.Suggested != nil })
		if run := closestRunOf(free, e.Amount); len(run) > 1 && run[0].Standing == Missing {
			group{run, []*DepositTie{e}}.suggest(HintSum)
		}
	}
}

// closestRunOf allows a run to be short by a tenth of its smallest payout. By any more, some run would fit by chance.
func closestRunOf(batches []*BatchTie, amount Amount) (found []*BatchTie) {
	var least Amount
	for run, sum := range runsOf(batches) {
		smallest := slices.MinFunc(run, func(a, b *BatchTie) int { return a.Payout.abs().Compare(b.Payout.abs()) })
		gap := sum.distance(amount)
		if isWithinATenth(gap, smallest.Payout) && (len(run) == 1 || !amount.Exceeds(sum)) && (found == nil || least.Exceeds(gap)) {
			found, least = slices.Clone(run), gap
		}
	}
	return found
}

// nearest returns the provider's unmatched deposit that is closest to a payout, if one is within a tenth of it.
func (t *tying) nearest(b *BatchTie, until Date) (found *DepositTie) {
	gap := func(e *DepositTie) Amount { return e.Amount.distance(b.Payout) }
	for _, e := range between(t.unmatched, b.from, until) {
		if e.isFree() && e.Suggested == nil && b.mayBePaidBy(e) && isWithinATenth(gap(e), b.Payout) && (found == nil || gap(found).Exceeds(gap(e))) {
			found = e
		}
	}
	return found
}

func isWithinATenth(gap, of Amount) bool {
	var tenfold Amount
	for range 10 {
		tenfold = tenfold.Plus(gap)
	}
	return !tenfold.Exceeds(of.abs())
}
