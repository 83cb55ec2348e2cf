package mapping

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// Layout is a way of writing times. The zero value is RFC 3339.
type Layout struct {
	// unixDecimals is how many decimals of a count since 1970 reach to a nanosecond.
	unixDecimals int
	isUnix       bool
	pattern      string
	hasOffset    bool
	dateOnly     bool
	written      string
}

var patternLetters = strings.NewReplacer(
	"YYYY", "2006", "MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1", "DD", "02", "D", "2",
	"HH", "15", "H", "15", "hh", "03", "h", "3", "mm", "04", "ss", "05", ".SSS", "", "A", "PM", "ZZ", "Z0700", "Z", "Z07:00",
)

// ParseLayout reads unix, unix_ms, unix_us, unix_ns, or a pattern such as DD/MM/YYYY HH:mm.
func ParseLayout(text string) (Layout, error) {
	if decimals, isUnix := map[string]int{"unix": 9, "unix_ms": 6, "unix_us": 3, "unix_ns": 0}[text]; isUnix {
		return Layout{unixDecimals: decimals, isUnix: true, written: text}, nil
	}
	l := Layout{pattern: patternLetters.Replace(text), hasOffset: strings.Contains(text, "Z"), written: text}
	l.dateOnly = !strings.ContainsAny(text, "HhmsAZ")
	// A pattern that cannot tell an afternoon from a morning, or 14 January from 4 November, would guess.
	if !l.keeps(time.November, 23, 21) || !l.keeps(time.January, 14, 11) || !l.keeps(time.November, 1, 11) || strings.ContainsAny(text, "0123456789") {
		return l, errors.New("must be unix, unix_ms, unix_us, unix_ns, or a pattern with YYYY, MM and DD, and for a time mm and HH or hh A")
	}
	return l, nil
}

// keeps reports whether a time that is written in the pattern is read back as itself.
func (l Layout) keeps(month time.Month, day, hour int) bool {
	probe := time.Date(2027, month, day, hour, 47, 0, 0, time.UTC)
	if l.dateOnly {
		probe = probe.Truncate(24 * time.Hour)
	}
	read, err := time.Parse(l.pattern, probe.Format(l.pattern))
	return err == nil && read.Equal(probe)
}

// respell returns a time in RFC 3339, with no offset if neither it nor zone gives one. A date stays a date.
func (l Layout) respell(text string, zone *time.Location) (string, error) {
	switch {
	case l.isUnix:
		whole, fraction, _ := strings.Cut(text, ".")
		count, err := strconv.ParseUint(whole, 10, 63)
		part, partErr := reconcile.ParseDecimal("0."+fraction[:min(len(fraction), l.unixDecimals)], l.unixDecimals)
		unit := uint64(math.Pow10(l.unixDecimals))
		if err != nil || partErr != nil || count < uint64(reconcile.Earliest)/unit || count >= uint64(reconcile.Latest)/unit {
			return "", errors.New(decode.Quote(text) + " is not a time from 2000 to 2099 in " + l.written)
		}
		return reconcile.Time(count*unit + uint64(part)).String(), nil
	case l.pattern != "":
		t, err := time.Parse(l.pattern, strings.ToUpper(text))
		if err != nil {
			return "", errors.New(decode.Quote(text) + " is not a time in the layout " + l.written)
		}
		if text = t.Format("2006-01-02T15:04:05.999999999"); l.hasOffset {
			text = t.Format(time.RFC3339Nano)
		} else if l.dateOnly {
			text = t.Format(time.DateOnly)
		}
	}
	if zone == nil || len(text) == len(time.DateOnly) {
		return text, nil
	}
	at, err := decode.ParseTime(text, zone)
	if err != nil {
		return "", errors.New(decode.Quote(text) + " " + err.Error())
	}
	return at.String(), nil
}
