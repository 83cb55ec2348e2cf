package console

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/reconcile"
)

func functions(c clock) template.FuncMap {
	return template.FuncMap{
		"static":   func(name string) string { return staticAddresses[name] },
		"address":  address,
		"label":    func(name any) string { return label(fmt.Sprint(name)) },
		"sentence": sentence,
		"grouped":  func(number any) string { return grouped(fmt.Sprint(number)) },
		"counted":  counted,
		"money": func(amount desk.Amount, currency string) desk.Total {
			return desk.Total{Amount: amount, Currency: currency}
		},
		"reasons":         func() []reconcile.Reason { return reconcile.Reasons },
		"mostNoteLetters": func() int { return desk.MostNoteLetters },
		"rate":            rate,
		"matchRate":       matchRate,
		"listed":          words.Listed,
		"date":            date,
		"words":           func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"tie":             func(t desk.Tie) tieRow { return tieRow{Tie: t} },
		"tone":            func(state string) string { return cmp.Or(tones[state], "info") },
		"kindWords":       func(kind string) desk.Wording { return desk.KindWords[kind] },
		"actionWords":     func(action string) desk.Wording { return desk.ActionWords[action] },
		"stateWords":      func(state string) desk.Wording { return desk.StateWords[state] },
		"paymentAddress":  paymentAddress,
		"zone":            c.zone,
		"capitalized":     capitalized,
		"timeOfDay":       func(t time.Time) string { return t.In(c.zone()).Format("15:04:05.000") },
		"moment":          c.moment,
		"age":             c.age,
	}
}

// address puts names and values in a path's query, and leaves out the empty.
func address(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Add(pairs[i], pairs[i+1])
		}
	}
	return withQuery(path, query)
}

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// label turns a name such as missing_settlement into words.
func label(name string) string { return capitalized(strings.ReplaceAll(name, "_", " ")) }

func capitalized(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return capitalized(strings.TrimSuffix(text, ".")) + "."
}

// grouped separates the thousands of a decimal, which stays text so that it stays exact.
func grouped(number string) string {
	digits, isNegative := strings.CutPrefix(number, "-")
	whole, _, _ := strings.Cut(digits, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if isNegative {
		return "−" + digits
	}
	return digits
}

func counted(number any, noun string) string {
	if digits := fmt.Sprint(number); digits != "1" {
		return grouped(digits) + " " + noun + "s"
	}
	return "1 " + noun
}

const dayLayout = "2 Jan 2006"

// date spells a day such as 2026-01-31, and leaves anything else as it is.
func date(day string) string {
	if t, err := time.Parse(time.DateOnly, day); err == nil {
		return t.Format(dayLayout)
	}
	return day
}

// clock tells times in the company's zone.
type clock struct{ desk *desk.Desk }

func (c clock) zone() *time.Location { return cmp.Or(c.desk.Policy.CompanyZone, time.UTC) }

func (c clock) moment(t time.Time) string { return t.In(c.zone()).Format(dayLayout + ", 15:04:05 MST") }

func (c clock) age(t time.Time) string {
	switch age := c.desk.Now().Sub(t); {
	case age < time.Minute:
		return "<1 min"
	case age < time.Hour:
		return fmt.Sprintf("%d min", age/time.Minute)
	default:
		return words.Duration(age)
	}
}

// lag says how old every list and figure is, once that matters: a stalled Tieout would otherwise look like a quiet day.
func (c clock) lag() string {
	switch stored := c.desk.Replica.StoredUntil(); {
	case stored == 0:
		return "Tieout has not caught up since it started, so findings may be missing or out of date."
	case c.desk.Now().Sub(stored.UTC()) > time.Minute:
		return fmt.Sprintf("Tieout is %s behind. What has arrived since %s may not be shown.", c.age(stored.UTC()), c.moment(stored.UTC()))
	}
	return ""
}
