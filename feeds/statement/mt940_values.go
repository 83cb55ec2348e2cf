package statement

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/reconcile"
)

const day = 24 * time.Hour

var balanceField = regexp.MustCompile(`^([CD]) *(\d{6}) *([A-Z]{3})? *(\d[\d,.]*|,\d+)(?: *-\}.*)?$`)

// parseBalance reads :60a: or :62a:. Old German files give the currency only in the first.
func parseBalance(l line, currency reconcile.Currency) balance {
	match := balanceField.FindStringSubmatch(strings.TrimSpace(l.value))
	if match == nil {
		return balance{err: fmt.Errorf(":%s: is not a mark, a date, a currency and an amount", l.tag)}
	}
	mark, date, code, digits := match[1], match[2], match[3], match[4]
	b := balance{interim: strings.HasSuffix(l.tag, "M")}
	if date, ok := swiftDate(date); ok {
		b.date = date.Format(time.DateOnly)
	}
	if code != "" || !currency.Given() {
		if currency, b.err = parseCurrency(code); b.err != nil {
			return b
		}
	}
	if b.Money, b.err = swiftMoney(digits, currency, mark == "D"); b.err != nil {
		b.err = fmt.Errorf("the amount in :%s: %w", l.tag, b.err)
	}
	return b
}

func swiftMoney(digits string, currency reconcile.Currency, debit bool) (reconcile.Money, error) {
	// SWIFT's decimal mark is the comma. A few banks write a point, but 1.000 could be a thousand.
	if _, fraction, _ := strings.Cut(digits, "."); len(fraction) == 3 && currency.Decimals() < 3 {
		return reconcile.Money{}, errors.New("has a point that may separate thousands")
	}
	return parseMoney(strings.Replace(digits, ",", ".", 1), currency, debit)
}

// swiftDate reads six digits as YYMMDD.
func swiftDate(digits string) (time.Time, bool) {
	year, err := time.Parse("06", digits[:2])
	if err != nil {
		return time.Time{}, false
	}
	return dateIn(year.Year(), digits[2:])
}

// dateIn reads four digits as MMDD. Banks that count 30 days to each month
// write 29 and 30 February for its last day.
func dateIn(year int, digits string) (time.Time, bool) {
	if digits == "0229" || digits == "0230" {
		return time.Date(year, time.March, 0, 0, 0, 0, 0, time.UTC), true
	}
	date, err := time.Parse("20060102", strconv.Itoa(year)+digits)
	return date, err == nil
}

// bookingDate finds the year of an entry date, which has none.
func bookingDate(monthDay string, value time.Time, openingDate string) (time.Time, bool) {
	booked, ok := nearestDate(monthDay, value)
	opened, err := time.Parse(time.DateOnly, openingDate)
	if !ok || err != nil || booked.Sub(value).Abs() <= 10*day {
		return booked, ok
	}
	// A correction may be valued many months back, but is booked in the statement's own days.
	if inStatement, _ := nearestDate(monthDay, opened); !inStatement.Before(opened) && inStatement.Sub(opened) <= 35*day {
		return inStatement, true
	}
	return booked, true
}

func nearestDate(monthDay string, to time.Time) (time.Time, bool) {
	nearest, ok := dateIn(to.Year(), monthDay)
	for _, year := range []int{to.Year() - 1, to.Year() + 1} {
		if date, _ := dateIn(year, monthDay); date.Sub(to).Abs() < nearest.Sub(to).Abs() {
			nearest = date
		}
	}
	return nearest, ok
}
