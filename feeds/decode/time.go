package decode

import (
	"errors"
	"strings"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// readTime reads the at field, or borrows logged where there is none.
func (v *values) readTime(e *reconcile.Event, zone *time.Location, logged time.Time) {
	text := v.text(FieldAt)
	if text == "" {
		if v.require(FieldAt, !logged.IsZero()); !reconcile.Plausible(logged) {
			v.reject(FieldAt, "is missing, and the record's timestamp "+errImplausible.Error())
		}
		e.At, e.Borrowed = reconcile.TimeOf(logged), e.Type.CanBorrow()
		return
	}
	spelled := text
	if e.DateOnly = len(text) == len(time.DateOnly) && e.Type.CanBeDateOnly(); e.DateOnly {
		spelled += "T00:00:00Z"
	}
	var err error
	if e.At, err = ParseTime(spelled, zone); err != nil {
		v.rejectValue(FieldAt, text, err.Error())
	}
}

var (
	errNotTime     = errors.New("is not an RFC 3339 time such as 2027-01-31T09:30:00Z")
	errNoZone      = errors.New("has no offset: add one, or set the provider's zone in the policy")
	errClockChange = errors.New("falls in a change of the clocks, so it needs an offset")
	errImplausible = errors.New("is not between the years 2000 and 2099")
)

// ParseTime reads an RFC 3339 time, and the spellings of it that databases and
// ISO 8601 libraries print. A time with no offset is read in zone, if there is one.
func ParseTime(text string, zone *time.Location) (reconcile.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		if t, err = parseOtherSpelling(text, zone); err != nil {
			return 0, err
		}
	}
	if !reconcile.Plausible(t) {
		return 0, errImplausible
	}
	return reconcile.TimeOf(t), nil
}

func parseOtherSpelling(text string, zone *time.Location) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
			if t, err := time.Parse(clock+offset, text); err == nil {
				return t, nil
			}
		}
		if wall, err := time.Parse(clock, text); err == nil {
			return inZone(wall, zone)
		}
	}
	return time.Time{}, errNotTime
}

// inZone returns the one instant at which the zone's clocks show what wall shows in UTC.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	if zone == nil {
		return time.Time{}, errNoZone
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.AddDate(0, 0, -1)), offsetAt(wall.AddDate(0, 0, 1))
	fitsBefore, fitsAfter := offsetAt(wall.Add(-before)) == before, offsetAt(wall.Add(-after)) == after
	switch {
	case before != after && fitsBefore == fitsAfter:
		return time.Time{}, errClockChange
	case fitsBefore:
		return wall.Add(-before), nil
	}
	return wall.Add(-after), nil
}
