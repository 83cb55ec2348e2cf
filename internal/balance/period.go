package balance

import (
	"time"

	"github.com/tieout/tieout/reconcile"
)

// Period is the days from one to another, both included.
type Period struct {
	From  reconcile.Date `json:"from"`
	Until reconcile.Date `json:"until"`
}

// ParsePeriod reads a day such as 2027-01-31, or a month such as 2027-01.
func ParsePeriod(name string) (Period, bool) {
	if day, err := time.Parse(time.DateOnly, name); err == nil {
		return Period{reconcile.DateOf(day), reconcile.DateOf(day)}, reconcile.Plausible(day)
	}
	first, err := time.Parse("2006-01", name)
	return Period{reconcile.DateOf(first), reconcile.DateOf(first.AddDate(0, 1, -1))}, err == nil && reconcile.Plausible(first)
}

// Has reports whether a day is in the period.
func (p Period) Has(day reconcile.Date) bool { return p.From <= day && day <= p.Until }

// Needs returns which of the signed periods, given in the order of their signing, a report of p rests on.
func (p Period) Needs(signed []Period) (needed []int) {
	var before, after, last reconcile.Date
	for _, s := range signed {
		if last = max(last, s.Until); s.Until < p.From {
			before = max(before, s.Until)
		} else if s.From > p.Until && (after == 0 || s.From < after) {
			after = s.From
		}
	}
	for i, s := range signed {
		if s.Until >= p.From && s.From <= p.Until || s.Until == before || s.From == after || s.Until == last || i == len(signed)-1 {
			needed = append(needed, i)
		}
	}
	return needed
}
