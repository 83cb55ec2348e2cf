package table

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
)

// Time is a date, which may have a time of day, which may have an offset.
type Time struct {
	// Wall shows what was written. It is in UTC unless HasOffset.
	Wall                time.Time
	HasClock, HasOffset bool
}

// IsZero reports whether there is no date.
func (t Time) IsZero() bool { return t.Wall.IsZero() }

// Date spells the day as it was written, or gives "" if there is none.
func (t Time) Date() string { return Time{Wall: t.Wall}.String() }

// String spells in ISO 8601 as much as is known.
func (t Time) String() string {
	switch {
	case t.IsZero():
		return ""
	case t.HasOffset:
		return t.Wall.Format(time.RFC3339Nano)
	case t.HasClock:
		return strings.TrimSuffix(t.Wall.Format(time.RFC3339Nano), "Z")
	}
	return t.Wall.Format(time.RFC3339)[:len(time.DateOnly)]
}

// In gives an offset to a time that has none. A date becomes the start of its day.
func (t Time) In(zone *time.Location) (Time, error) {
	if t.HasOffset {
		return t, nil
	}
	const day = 24 * time.Hour
	year, month, date := t.Wall.Date()
	hour, minute, second := t.Wall.Clock()
	at := time.Date(year, month, date, hour, minute, second, t.Wall.Nanosecond(), zone)
	switch since, until := at.ZoneBounds(); {
	case !t.HasClock && at.Day() != date: // summer time skipped this midnight
		at = until
	case t.HasClock && (at.Sub(since) < day || !until.IsZero() && until.Sub(at) < day):
		instant, err := decode.ParseTime(t.String(), zone)
		if err != nil {
			return Time{}, err
		}
		at = instant.UTC()
	}
	return Time{at.UTC(), true, true}, nil
}

var (
	errNotTime = errors.New("is not a date such as 2027-01-31, or a time such as 2027-01-31 09:30")
	errSerial  = errors.New("looks like a spreadsheet's count of days: format the column as dates and save it again")
)

// ParseTime reads a date or time as people write it. Without an order, 03/04/2027 fails.
func ParseTime(text string, order DateOrder) (Time, error) {
	d, rest, ok := splitDate(text)
	switch {
	case !ok && leadingDigits(text) == len("46000") && strings.Trim(text, digits+".,") == "":
		return Time{}, errSerial
	case !ok:
		return Time{}, errNotTime
	case d.unordered && d.shows() == 0 && d.day != d.month && order == 0:
		return Time{}, errTwoWays
	case d.unordered && (d.shows() == MonthFirst || d.shows() == 0 && order == MonthFirst):
		d.day, d.month = d.month, d.day
	}
	t := Time{Wall: time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)}
	if _, month, day := t.Wall.Date(); int(month) != d.month || day != d.day {
		return Time{}, errors.New("is not a day of the calendar")
	}
	if rest != "" && !t.readClock(rest) {
		return Time{}, errNotTime
	}
	return t, nil
}

// date is unordered if its day and month are two numbers that might be the other way round.
type date struct {
	year, month, day int
	unordered        bool
}

func (d date) shows() DateOrder {
	switch {
	case d.unordered && d.day > 12 && d.month <= 12:
		return DayFirst
	case d.unordered && d.month > 12 && d.day <= 12:
		return MonthFirst
	}
	return 0
}

// splitDate reads the date that a text starts with.
func splitDate(text string) (d date, rest string, ok bool) {
	first, rest := nextPart(text)
	if len(first) == len("20270131") && isDigit(first[0]) {
		return date{year: atoi(first[:4]), month: atoi(first[4:6]), day: atoi(first[6:])}, rest, first[:2] == "20"
	}
	if nameIndex(first, weekdays) > 0 {
		first, rest = nextPart(rest)
	}
	dashed := strings.HasPrefix(rest, "-")
	second, rest := nextPart(rest)
	third, rest := nextPart(rest)
	if first == "" || second == "" || third == "" || !isDigit(third[0]) {
		return d, "", false
	}

	year, day := third, first
	switch {
	case !isDigit(first[0]):
		d.month, day = nameIndex(first, months), second
	case !isDigit(second[0]):
		d.month = nameIndex(second, months)
	default:
		d.month, d.unordered = atoi(second), true
	}
	if len(first) == 4 && isDigit(first[0]) {
		year, day, d.unordered = first, third, false
	}
	d.year, d.day = atoi(year), atoi(day)
	// 27-01-04 may well start with its year.
	shortYear := len(year) == 2 && (!d.unordered || !dashed)
	if shortYear {
		d.year += 2000
	}
	return d, rest, (len(year) == 4 || shortYear) && len(day) <= 2 && d.day > 0 && d.month > 0 && !strings.HasPrefix(rest, ":")
}

// nextPart returns the next run of digits or of letters.
func nextPart(text string) (part, rest string) {
	for text != "" && strings.IndexByte("-/., ", text[0]) >= 0 {
		text = text[1:]
	}
	n := leadingDigits(text)
	if n == 0 {
		for n < len(text) && (text[n]|0x20)-'a' < 26 {
			n++
		}
	}
	return text[:n], text[n:]
}

// atoi reads a few digits, and gives 0 for anything else.
func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// nameIndex counts from 1, and knows a name by its first three letters or more.
func nameIndex(word string, names []string) int {
	if len(word) < 3 || isDigit(word[0]) {
		return 0
	}
	for i, name := range names {
		if len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return i + 1
		}
	}
	return 0
}

// readClock adds a time of day such as 9:30 PM or T21:30:00.5+01:00.
func (t *Time) readClock(text string) bool {
	text = strings.TrimLeft(text, "Tt, \u00a0\u202f")
	var clock [3]int
	parts := 0
	for ; parts < len(clock) && (parts == 0 || strings.HasPrefix(text, ":")); parts++ {
		text = text[min(parts, 1):]
		n := leadingDigits(text)
		if n != 2 && (n != 1 || parts > 0) {
			return false
		}
		clock[parts], text = atoi(text[:n]), text[n:]
	}
	nanoseconds := 0
	if parts == len(clock) && len(text) > 1 && (text[0] == '.' || text[0] == ',') {
		n := 1 + leadingDigits(text[1:])
		nanoseconds, text = atoi((text[1:n] + "000000000")[:9]), text[n:]
	}
	text = strings.ToUpper(strings.TrimSpace(text))
	if afternoon := strings.HasPrefix(text, "PM"); afternoon || strings.HasPrefix(text, "AM") {
		if clock[0] > 12 {
			return false
		}
		if clock[0], text = clock[0]%12, strings.TrimSpace(text[2:]); afternoon {
			clock[0] += 12
		}
	}
	zone := time.UTC
	if t.HasClock, t.HasOffset = true, text != ""; t.HasOffset {
		if zone = ParseOffset(text); zone == nil {
			return false
		}
	}
	year, month, day := t.Wall.Date()
	t.Wall = time.Date(year, month, day, clock[0], clock[1], clock[2], nanoseconds, zone)
	return parts >= 2 && clock[0] < 24 && clock[1] < 60 && clock[2] < 60
}

// ParseOffset reads Z, UTC, GMT, or an offset such as +01:00 or GMT-5. It gives nil for anything else.
func ParseOffset(text string) *time.Location {
	offset := strings.TrimPrefix(strings.TrimPrefix(text, "UTC"), "GMT")
	if text == "Z" || offset == "" && text != "" {
		return time.UTC
	}
	if len(offset) < 2 || offset[0] != '+' && offset[0] != '-' {
		return nil
	}
	hours, minutes, _ := strings.Cut(offset[1:], ":")
	if len(hours) == 4 && minutes == "" {
		hours, minutes = hours[:2], hours[2:]
	}
	if hours == "" || len(hours) > 2 || len(minutes)%2 != 0 || !allDigits(hours+minutes) || atoi(hours) > 18 || atoi(minutes) > 59 {
		return nil
	}
	seconds := atoi(hours)*3600 + atoi(minutes)*60
	if offset[0] == '-' {
		seconds = -seconds
	}
	return time.FixedZone("", seconds)
}

// fromSerial reads a workbook's count of days, to the millisecond.
func fromSerial(text string, from1904 bool) (Time, bool) {
	const year9999, millisecondsPerDay = 2958466, 24 * 60 * 60 * 1000
	days, err := strconv.ParseFloat(text, 64)
	if inRange := days >= 0 && days < year9999; err != nil || !inRange {
		return Time{}, false
	}
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	milliseconds := int64(math.Round(days * millisecondsPerDay))
	return Time{Wall: time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC(), HasClock: milliseconds%millisecondsPerDay != 0}, true
}
