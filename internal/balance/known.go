package balance

import (
	"cmp"
	"slices"

	"github.com/tieout/tieout/reconcile"
)

// Known is what the store holds now. Every day in it but a due one is the company's.
type Known struct {
	Sums      []Sum
	Batches   []Batch
	Deposits  []Deposit
	WriteOffs []WriteOff
}

// Sum adds up postings.
type Sum struct {
	Key
	Day     reconcile.Date
	Measure reconcile.Measure
	// Batch is the ID of a settled line's batch, and Due the day by which an overdue payment should have had its line.
	Batch  string
	Due    reconcile.Date
	Amount reconcile.Amount
}

// Batch is as the tie-out left it.
type Batch struct {
	Key
	ID, Name string
	Day, Due reconcile.Date
	Standing reconcile.Standing
	// Beyond is what its lines leave owing, beyond its payout.
	Payout, Deposited, Beyond reconcile.Amount
	// Deposits and CarriedInto are IDs.
	Deposits    []string
	CarriedInto string
}

// Deposit is a bank entry that the tie-out lists.
type Deposit struct {
	Key
	ID       string
	Day      reconcile.Date
	Standing reconcile.Standing
	Amount   reconcile.Amount
}

// WriteOff takes money off a balance, or as a Recovery puts it back.
type WriteOff struct {
	Key
	Day      reconcile.Date
	Recovery bool
	Amount   reconcile.Amount
	// Of names the break that holds the money. It is Forgotten once retention has taken that.
	Of        Source
	Forgotten bool
}

func (w WriteOff) change() reconcile.Amount {
	if w.Recovery {
		return w.Amount
	}
	return negated(w.Amount)
}

var measureOf = map[reconcile.Measure]Measure{
	reconcile.Collected: Collected, reconcile.Refunded: Refunds, reconcile.PaidOut: Payouts, reconcile.Fees: Fees,
	reconcile.Chargebacks: Chargebacks, reconcile.Adjustments: Adjustments, reconcile.Exchanged: Exchanged,
}

func (k *Known) byDay() map[Key]map[reconcile.Date]Figures {
	live := map[Key]map[reconcile.Date]Figures{}
	add := func(key Key, day reconcile.Date, m Measure, amount reconcile.Amount) {
		if live[key] == nil {
			live[key] = map[reconcile.Date]Figures{}
		}
		figures := live[key][day]
		figures[m] = figures[m].Plus(amount)
		live[key][day] = figures
	}
	for _, s := range k.Sums {
		if m, moves := measureOf[s.Measure]; moves {
			add(s.Key, s.Day, m, s.Amount)
		} else if s.Measure == reconcile.Reserved {
			add(s.Key, s.Day, Reserved, negated(s.Amount))
		}
	}
	for _, share := range k.shares() {
		add(share.Key, share.Day, Deposits, share.Amount)
	}
	for _, w := range k.WriteOffs {
		if w.Recovery {
			add(w.Key, w.Day, Recoveries, w.Amount)
		} else {
			add(w.Key, w.Day, WriteOffs, w.Amount)
		}
	}
	return live
}

// share is the part of a deposit that is for one batch, or with none all of it.
type share struct {
	Deposit
	batch string
}

// shares gives each deposit to the accounts of the payouts that it is for.
func (k *Known) shares() (shares []share) {
	matched, groups := map[string]Deposit{}, map[string][]Batch{}
	for _, e := range k.Deposits {
		if e.Standing == reconcile.Matched {
			matched[e.ID] = e
		} else if e.Standing != reconcile.Suggested {
			shares = append(shares, share{e, ""})
		}
	}
	for _, b := range k.Batches {
		if len(b.Deposits) > 0 {
			groups[b.Deposits[0]] = append(groups[b.Deposits[0]], b)
		}
	}
	for _, batches := range groups {
		var deposits []Deposit
		for _, id := range batches[0].Deposits {
			if e, isThere := matched[id]; isThere {
				deposits = append(deposits, e)
			}
		}
		shares = append(shares, shareOut(deposits, batches)...)
	}
	return shares
}

// shareOut pays the earliest batches from the earliest deposits. The last deposit makes up what a batch lacks, and the last batch gets what is left.
func shareOut(deposits []Deposit, batches []Batch) (shares []share) {
	slices.SortStableFunc(deposits, func(a, b Deposit) int { return cmp.Compare(a.Day, b.Day) })
	for i, b := range batches {
		lacks := b.Deposited
		for j, e := range deposits {
			switch {
			case i == len(batches)-1:
			case j == len(deposits)-1:
				e.Amount = lacks
			case !lacks.Exceeds(reconcile.Amount{}), !e.Amount.Exceeds(reconcile.Amount{}):
				e.Amount = reconcile.Amount{}
			case e.Amount.Exceeds(lacks):
				e.Amount = lacks
			}
			e.Key, lacks, deposits[j].Amount = b.Key, lacks.Minus(e.Amount), deposits[j].Amount.Minus(e.Amount)
			shares = append(shares, share{e, b.ID})
		}
	}
	return shares
}
