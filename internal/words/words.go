// Package words spells numbers and lists for people.
package words

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Thousands groups a number's digits.
func Thousands(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// Counted puts a number before a noun whose plural ends in s.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Thousands(n) + " " + noun + "s"
}

// Listed names the first few of a list, and counts the rest.
func Listed(items []string) string {
	const named = 5
	if len(items) > named {
		items = append(slices.Clone(items[:named]), "and "+Thousands(len(items)-named)+" more")
	}
	return strings.Join(items, ", ")
}

// Duration rounds a long time down to days or hours.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return Counted(int(d/day), "day")
	case d >= time.Hour:
		return Counted(int(d/time.Hour), "hour")
	}
	return d.Round(time.Second / 10).String()
}

// Printable spells out whatever a terminal would obey instead of showing.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}
