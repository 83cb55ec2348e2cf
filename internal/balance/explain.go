package balance

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tieout/tieout/reconcile"
)

// Kind is what a part of a balance is.
type Kind uint8

// The kinds, in the order that a report lists them.
const (
	AwaitingLine Kind = iota
	AwaitingDeposit
	CarriedForward
	// DepositedEarly reached the bank before its payments' day, or before its report.
	DepositedEarly
	// Unchecked is settled, and no statement reaches back to its payout. An UncheckedDeposit is from before the reports.
	Unchecked
	UncheckedDeposit
	Reserve
	MissingSettlement
	SettlementDifference
	MissingDeposit
	DepositMismatch
	UnknownDeposit
	// WrittenOff was written off then, and its break has since gone.
	WrittenOff
	// CountedLater is known now, and reported after a signed period.
	CountedLater
	BeforeRetention
)

// Kinds spells them.
var Kinds = []string{
	"awaiting_line", "awaiting_deposit", "carried_forward", "deposited_early", "unchecked_payout", "unchecked_deposit", "reserve",
	"missing_settlement", "settlement_difference", "missing_deposit", "deposit_mismatch", "unknown_deposit", "written_off", "counted_later", "before_retention",
}

func (k Kind) String() string { return Kinds[k] }

// Class is in_transit, reserve, break or other.
func (k Kind) Class() string {
	switch {
	case k < Reserve:
		return "in_transit"
	case k == Reserve:
		return "reserve"
	case k < WrittenOff:
		return "break"
	}
	return "other"
}

// Source tells parts apart: by the ID of a batch or deposit, or else by the day of their payments.
type Source struct {
	Kind Kind
	ID   string
	Day  reconcile.Date
}

// Part is some of a balance.
type Part struct {
	Kind   Kind
	Name   string
	Since  reconcile.Date
	Amount reconcile.Amount
}

func sumOf(parts []Part) (sum reconcile.Amount) {
	for _, p := range parts {
		sum = sum.Plus(p.Amount)
	}
	return sum
}

// Explain returns the parts that add up to each closing balance, by kind and then the oldest first.
func (b *Books) Explain(s Snapshot) map[Key][]Part {
	explained := map[Key][]Part{}
	open := b.known.explain(s.Until, b.Floor)
	for _, r := range s.Rolls {
		var parts []Part
		known := r.Closing().Net()
		if s.Until >= b.Floor-1 {
			parts, known = slices.Concat(open[r.Key], b.reserves(r.Key, s.Until)), b.knownUntil(r.Key, s.Until).Net()
		}
		parts = append(parts, Part{Kind: CountedLater, Amount: r.Closing().Net().Minus(known)}, Part{Kind: BeforeRetention, Amount: known.Minus(sumOf(parts))})
		parts = slices.DeleteFunc(parts, func(p Part) bool { return p.Amount.IsZero() })
		slices.SortFunc(parts, func(a, b Part) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Since, b.Since), cmp.Compare(a.Name, b.Name), a.Amount.Compare(b.Amount))
		})
		explained[r.Key] = parts
	}
	return explained
}

// reserves takes each release to be of the oldest money that is held. More may be released than was ever seen to be held.
func (b *Books) reserves(key Key, last reconcile.Date) (held []Part) {
	left := b.knownUntil(key, last)[Reserved]
	for _, day := range slices.Backward(slices.Sorted(maps.Keys(b.live[key]))) {
		if amount := b.live[key][day][Reserved]; b.Floor <= day && day <= last && amount.Exceeds(reconcile.Amount{}) && left.Exceeds(reconcile.Amount{}) {
			if amount.Exceeds(left) {
				amount = left
			}
			held, left = append(held, Part{Kind: Reserve, Since: day, Amount: amount}), left.Minus(amount)
		}
	}
	return append(held, Part{Kind: Reserve, Amount: left})
}

// explanation is the balances at the end of one day, but for reserves.
type explanation struct {
	last, floor reconcile.Date
	parts       map[Key]map[Source]Part
}

func (x *explanation) add(key Key, source Source, name string, since reconcile.Date, amount reconcile.Amount) {
	// Retention has taken the other side of these.
	if isLoose := source.Kind == AwaitingLine || source.Kind == Unchecked || source.Kind == UncheckedDeposit; amount.IsZero() || isLoose && since < x.floor {
		return
	}
	if x.parts[key] == nil {
		x.parts[key] = map[Source]Part{}
	}
	x.parts[key][source] = Part{source.Kind, name, since, x.parts[key][source].Amount.Plus(amount)}
}

// position is how a batch stood.
type position struct {
	settled, deposited reconcile.Amount
	since              reconcile.Date
	// isAhead means that some of its deposits had yet to come.
	isAhead bool
}

func (k *Known) explain(last, floor reconcile.Date) map[Key][]Part {
	x := explanation{last, floor, map[Key]map[Source]Part{}}
	positions := map[string]*position{}
	for _, b := range k.Batches {
		positions[b.ID] = &position{since: min(b.Day, last)}
	}
	for _, b := range k.Batches {
		if into := positions[b.CarriedInto]; into != nil {
			positions[b.ID] = into
		}
	}
	for _, s := range k.Sums {
		if p := positions[s.Batch]; s.Day <= last && p != nil {
			p.settled, p.since = p.settled.Plus(s.Amount), min(p.since, s.Day)
		} else if kind, isLeft := s.kindAt(last); s.Day <= last && isLeft {
			x.add(s.Key, Source{Kind: kind, Day: s.Day}, "", s.Day, s.Amount)
		}
	}
	unmatched := map[reconcile.Standing]Kind{reconcile.AwaitingReport: DepositedEarly, reconcile.Unknown: UnknownDeposit, reconcile.Unchecked: UncheckedDeposit}
	for _, s := range k.shares() {
		switch p := positions[s.batch]; {
		case p != nil && s.Day > last:
			p.isAhead = true
		case p != nil:
			p.deposited = p.deposited.Plus(s.Amount)
		case s.Day <= last:
			x.add(s.Key, Source{Kind: unmatched[s.Standing], ID: s.ID}, s.ID, s.Day, negated(s.Amount))
		}
	}
	for _, b := range k.Batches {
		if positions[b.CarriedInto] == nil {
			x.addBatch(b, positions[b.ID])
		}
	}
	x.takeOff(k.WriteOffs)

	parts := map[Key][]Part{}
	for key, sources := range x.parts {
		parts[key] = slices.Collect(maps.Values(sources))
	}
	return parts
}

// kindAt is for money that is in no batch which the tie-out has.
func (s Sum) kindAt(last reconcile.Date) (_ Kind, isLeft bool) {
	switch {
	case s.Measure == reconcile.Awaited, s.Measure == reconcile.Overdue && s.Due > last:
		return AwaitingLine, true
	case s.Measure == reconcile.Overdue:
		return MissingSettlement, true
	case s.Measure == reconcile.Unexplained:
		return SettlementDifference, true
	}
	return Unchecked, s.Measure == reconcile.Settled
}

func (x *explanation) addBatch(b Batch, p *position) {
	rest := p.settled.Minus(p.deposited)
	take := func(kind Kind, since reconcile.Date, amount reconcile.Amount) {
		x.add(b.Key, Source{Kind: kind, ID: b.ID}, b.Name, since, amount)
		rest = rest.Minus(amount)
	}
	if b.Day <= x.last {
		take(DepositMismatch, min(b.Day, x.last), b.Beyond)
	}
	kind, unpaid := DepositedEarly, b.Payout.Minus(p.deposited)
	switch {
	case b.Standing == reconcile.Unchecked:
		kind = Unchecked
	case b.Standing == reconcile.CarriedForward:
		kind = CarriedForward
	case b.Standing == reconcile.InTransit:
		kind = AwaitingDeposit
	case len(b.Deposits) > 0 && !p.isAhead:
		take(DepositMismatch, min(b.Day, x.last), unpaid)
	case b.Due <= x.last:
		if take(MissingDeposit, b.Day, unpaid); p.deposited.IsZero() {
			kind = AwaitingLine
		}
	default:
		kind = AwaitingDeposit
	}
	take(kind, p.since, rest)
}

func (x *explanation) takeOff(writeOffs []WriteOff) {
	for _, w := range writeOffs {
		switch part, isThere := x.parts[w.Key][w.Of]; {
		case w.Day > x.last, w.Forgotten:
		case isThere && w.Of.Kind.Class() == "break":
			x.add(w.Key, w.Of, part.Name, part.Since, w.change())
		default:
			x.add(w.Key, Source{Kind: WrittenOff}, "", 0, w.change())
		}
	}
}
