package reconcile

import (
	"cmp"
	"time"
)

// Date is a day of the calendar, counted from 1970-01-01.
type Date int32

const secondsPerDay = 24 * 60 * 60

// DateOf returns the day that t's own wall clock shows.
func DateOf(t time.Time) Date {
	_, offset := t.Zone()
	return Date((t.Unix() + int64(offset)) / secondsPerDay)
}

// Start returns the day's midnight in UTC.
func (d Date) Start() Time { return Time(d) * secondsPerDay * Time(time.Second) }

func (d Date) String() string { return d.Start().UTC().Format(time.DateOnly) }

// Calendar says which days a provider works.
type Calendar struct {
	// Zone is nil where none is configured. Days are then UTC days.
	Zone *time.Location
	// Cutoff is the wall-clock time past which a payment belongs to the next
	// business day. Zero means midnight.
	Cutoff time.Duration
	// Weekend is indexed by time.Weekday, and leaves at least one day free.
	Weekend  [7]bool
	Holidays map[Date]bool
}

func (c *Calendar) dayOf(at Time) Date { return DateOf(at.UTC().In(cmp.Or(c.Zone, time.UTC))) }

// dayOfFact keeps a date a date, whatever the zone.
func (c *Calendar) dayOfFact(f *Fact) Date {
	if f.DateOnly {
		return DateOf(f.At.UTC())
	}
	return c.dayOf(f.At)
}

// EndOfBusinessDay returns the end of business day T+days, where T is the
// business day that at belongs to.
func (c *Calendar) EndOfBusinessDay(at Time, days int) Time {
	local := at.UTC().In(cmp.Or(c.Zone, time.UTC))
	day := DateOf(local)
	if c.Cutoff > 0 && wallClock(local) > c.Cutoff {
		day++
	}
	return c.EndOf(c.businessDaysAfter(day, days))
}

func (c *Calendar) businessDaysAfter(day Date, days int) Date {
	day = c.businessDayFrom(day)
	for range days {
		day = c.businessDayFrom(day + 1)
	}
	return day
}

// EndOf returns the first moment of the next day.
func (c *Calendar) EndOf(day Date) Time {
	end := time.Date(1970, time.January, 2+int(day), 0, 0, 0, 0, cmp.Or(c.Zone, time.UTC))
	if DateOf(end) == day {
		// Summer time skipped this midnight, so the day ends when the clocks jump.
		_, end = end.ZoneBounds()
	}
	return TimeOf(end)
}

func (c *Calendar) businessDayFrom(day Date) Date {
	for c.isClosed(day) {
		day++
	}
	return day
}

// BusinessDayUntil returns the last business day that is no later than a day.
func (c *Calendar) BusinessDayUntil(day Date) Date {
	for c.isClosed(day) {
		day--
	}
	return day
}

func (c *Calendar) isClosed(day Date) bool {
	return c.Weekend[(day%7+7+Date(time.Thursday))%7] || c.Holidays[day]
}

func wallClock(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(t.Nanosecond())
}
