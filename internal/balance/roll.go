package balance

import (
	"maps"
	"slices"

	"github.com/tieout/tieout/reconcile"
)

// Day is how a balance moved in one day, or in several.
type Day struct {
	Moved Figures `json:"moved,omitzero"`
	// Prior is what has changed in earlier days since they were signed. Only the day after the last signed one takes it.
	Prior Figures `json:"prior,omitzero"`
	// Deferred has changed in unsigned days since a later one was signed. That one's opening cannot take it, so the day before takes it out.
	Deferred Figures `json:"deferred,omitzero"`
}

func (d Day) change() Figures { return d.Moved.Plus(d.Prior).Minus(d.Deferred) }

// Roll is one balance over a period. Its Opening adds up all earlier days.
type Roll struct {
	Key
	Opening Figures                `json:"opening,omitzero"`
	Days    map[reconcile.Date]Day `json:"days,omitempty"`
	// GapPrior is the Prior of Snapshot.GapFrom.
	GapPrior Figures `json:"gap_prior,omitzero"`
	// Anchors add up all that was known of the days before each of Snapshot.AnchorDays.
	Anchors []Figures `json:"anchors,omitempty"`
}

// Total adds up the days.
func (r Roll) Total() (total Day) {
	for _, d := range r.Days {
		total = Day{total.Moved.Plus(d.Moved), total.Prior.Plus(d.Prior), total.Deferred.Plus(d.Deferred)}
	}
	return total
}

// Closing adds up all days to the period's end.
func (r Roll) Closing() Figures { return r.Opening.Plus(r.Total().change()) }

// Snapshot is a period's balances, with what later ones need of them once it is signed. Its JSON is a stored format.
type Snapshot struct {
	Period
	// Began is the first day that has ever had a figure.
	Began reconcile.Date `json:"began"`
	// GapFrom starts the unsigned days between an earlier signed period and this one, if there are any.
	GapFrom reconcile.Date `json:"gap_from,omitempty"`
	// AnchorDays are those from which a balance can be carried on, once retention has taken what came before.
	AnchorDays []reconcile.Date `json:"anchor_days"`
	// Rolls are in order of key.
	Rolls []Roll `json:"rolls"`
}

func (s *Snapshot) roll(key Key) Roll {
	if i, isThere := slices.BinarySearchFunc(s.Rolls, key, func(r Roll, key Key) int { return r.Compare(key) }); isThere {
		return s.Rolls[i]
	}
	return Roll{Anchors: make([]Figures, len(s.AnchorDays))}
}

func (s *Snapshot) until(key Key, last reconcile.Date) Figures {
	roll := s.roll(key)
	sum := roll.Opening
	for day, d := range roll.Days {
		if day <= last {
			sum = sum.Plus(d.change())
		}
	}
	return sum
}

// Books set what is known now beside what has been signed.
type Books struct {
	known *Known
	live  map[Key]map[reconcile.Date]Figures
	// signed is in the order of signing.
	signed []Snapshot
	began  reconcile.Date
	// Floor is the first day that retention has left whole, or zero if it has taken nothing. base stands for all before it.
	Floor reconcile.Date
	base  map[Key]Figures
	// Rebuilt means that no signature reaches the floor, so the base is only what was still open then.
	Rebuilt bool
}

// Open takes the snapshots that Period.Needs, and the days that Policy.Horizon gives.
func Open(known *Known, signed []Snapshot, tiedFrom, wholeFrom reconcile.Date) *Books {
	b := &Books{known: known, live: known.byDay(), signed: signed, began: reconcile.DateOf(reconcile.Latest.UTC()), base: map[Key]Figures{}}
	for _, days := range b.live {
		b.began = min(b.began, slices.Min(slices.Collect(maps.Keys(days))))
	}
	for _, s := range signed {
		b.began = min(b.began, s.Began)
	}
	if b.began < tiedFrom {
		b.Floor = wholeFrom
		b.setBase()
	}
	return b
}

func (b *Books) setBase() {
	if len(b.signed) > 0 {
		latest := &b.signed[len(b.signed)-1]
		if i, _ := slices.BinarySearch(latest.AnchorDays, b.Floor); i < len(latest.AnchorDays) {
			for _, key := range b.keys() {
				b.base[key] = latest.roll(key).Anchors[i].Minus(b.between(key, b.Floor, latest.AnchorDays[i]-1))
			}
			return
		}
	}
	b.Rebuilt = true
	open := b.known.explain(b.Floor-1, b.Floor)
	for key := range b.live {
		base := Figures{Reserved: b.between(key, 0, b.Floor-1)[Reserved]}
		base[Adjustments] = base[Reserved].Plus(sumOf(open[key]))
		b.base[key] = base
	}
	// Their breaks were open then too, and are no longer known.
	for _, w := range b.known.WriteOffs {
		if base := b.base[w.Key]; w.Forgotten && w.Day >= b.Floor {
			base[Adjustments] = base[Adjustments].Minus(w.change())
			b.base[w.Key] = base
		}
	}
}

func (b *Books) keys() []Key {
	keys := slices.Collect(maps.Keys(b.live))
	for _, s := range b.signed {
		for _, r := range s.Rolls {
			keys = append(keys, r.Key)
		}
	}
	slices.SortFunc(keys, Key.Compare)
	return slices.Compact(keys)
}

func (b *Books) between(key Key, from, until reconcile.Date) (sum Figures) {
	for day, figures := range b.live[key] {
		if from <= day && day <= until {
			sum = sum.Plus(figures)
		}
	}
	return sum
}

// knownUntil adds up what is known now, whatever was signed.
func (b *Books) knownUntil(key Key, last reconcile.Date) Figures {
	return b.base[key].Plus(b.between(key, b.Floor, last))
}

// Covering returns the first snapshot that has a day, or nil.
func (b *Books) Covering(day reconcile.Date) *Snapshot {
	if i := slices.IndexFunc(b.signed, func(s Snapshot) bool { return s.Has(day) }); i >= 0 {
		return &b.signed[i]
	}
	return nil
}

// gapAround returns the day after the last signed one before a day, or zero, and the first snapshot after it, or nil.
func (b *Books) gapAround(day reconcile.Date) (from reconcile.Date, next *Snapshot) {
	for i := range b.signed {
		if s := &b.signed[i]; s.Until < day {
			from = max(from, s.Until+1)
		} else if s.From > day && (next == nil || s.From < next.From) {
			next = s
		}
	}
	return from, next
}

// reportedUntil adds up what the reports show. Where one is signed, so are its neighbours' ends.
func (b *Books) reportedUntil(key Key, last reconcile.Date) Figures {
	for _, day := range []reconcile.Date{last, last + 1} {
		if s := b.Covering(day); s != nil {
			return s.until(key, last)
		}
	}
	switch from, next := b.gapAround(last); {
	case next == nil, from == 0 && b.Floor == 0:
		return b.knownUntil(key, last)
	case from < b.Floor:
		return next.roll(key).Opening.Minus(b.between(key, last+1, next.From-1))
	default:
		return b.reportedUntil(key, from-1).Plus(b.prior(key, from)).Plus(b.between(key, from, last))
	}
}

// prior is for an unsigned day. Once a later one is signed, it keeps what that one's opening counted on.
func (b *Books) prior(key Key, day reconcile.Date) Figures {
	switch from, next := b.gapAround(day); {
	case from != day:
	case next == nil:
		return b.knownUntil(key, day-1).Minus(b.reportedUntil(key, day-1))
	case next.GapFrom == day:
		return next.roll(key).GapPrior
	}
	return Figures{}
}

func (b *Books) day(key Key, day reconcile.Date) Day {
	if s := b.Covering(day); s != nil {
		return s.roll(key).Days[day]
	}
	d := Day{Moved: b.live[key][day], Prior: b.prior(key, day)}
	if b.Covering(day+1) != nil {
		d.Deferred = b.reportedUntil(key, day-1).Plus(d.change()).Minus(b.reportedUntil(key, day))
	}
	return d
}

// Reaches reports whether each day of a period is signed, or still whole.
func (b *Books) Reaches(p Period) bool {
	for day := p.From; day <= min(p.Until, b.Floor-1); day++ {
		if b.Covering(day) == nil {
			return false
		}
	}
	return true
}

// Roll returns the balances over a period that the books reach.
func (b *Books) Roll(p Period) Snapshot {
	s := Snapshot{Period: p, Began: b.began, AnchorDays: b.anchorDays(p), Rolls: []Roll{}}
	if b.Covering(p.From-1) == nil {
		if s.GapFrom, _ = b.gapAround(p.From - 1); s.GapFrom < b.Floor {
			s.GapFrom = 0
		}
	}
	for _, key := range b.keys() {
		r := Roll{Key: key, Opening: b.reportedUntil(key, p.From-1), Days: map[reconcile.Date]Day{}}
		for day := p.From; day <= p.Until; day++ {
			if d := b.day(key, day); d != (Day{}) {
				r.Days[day] = d
			}
		}
		if s.GapFrom != 0 {
			r.GapPrior = b.prior(key, s.GapFrom)
		}
		for _, day := range s.AnchorDays {
			r.Anchors = append(r.Anchors, b.knownUntil(key, day-1))
		}
		s.Rolls = append(s.Rolls, r)
	}
	return s
}

// anchorDays are the first unsigned day once p is signed, and the starts of the twelve months before it.
func (b *Books) anchorDays(p Period) (days []reconcile.Date) {
	last := p.Until
	for _, s := range b.signed {
		last = max(last, s.Until)
	}
	month := last.Start().UTC()
	month = month.AddDate(0, 0, 1-month.Day())
	for back := 11; back >= 0; back-- {
		days = append(days, reconcile.DateOf(month.AddDate(0, -back, 0)))
	}
	return slices.DeleteFunc(append(days, last+1), func(day reconcile.Date) bool { return day < b.Floor })
}
