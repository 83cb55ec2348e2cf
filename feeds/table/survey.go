package table

import (
	"cmp"
	"fmt"
)

// SettingError means that a table cannot be read until a setting says how.
type SettingError struct{ error }

// NeedsSetting returns a SettingError.
func NeedsSetting(format string, args ...any) error { return SettingError{fmt.Errorf(format, args...)} }

// survey is what a pass over a whole table shows.
type survey struct {
	dates   witnesses[DateOrder]
	decimal witnesses[DecimalMark]
	lastRow int64
}

// witnesses names, for each of the two ways to spell something, the first cell that can only be read that way.
type witnesses[T ~uint8] [3]string

func (w *witnesses[T]) note(shown T, row *Row, c Column) {
	if shown != 0 && w[shown] == "" {
		w[shown] = row.Describe(c)
	}
}

// settle chooses between the two ways, or says why it cannot.
func (w *witnesses[T]) settle(setting T) (chosen T, obstacle string) {
	switch first, second := w[1], w[2]; {
	case setting != 0 && w[setting] == "" && first+second != "":
		return 0, "the setting does not fit " + first + second
	case setting != 0:
		return setting, ""
	case first != "" && second != "":
		return 0, "the file has both " + first + " and " + second
	case first != "":
		return 1, ""
	case second != "":
		return 2, ""
	}
	return 0, "no other cell shows which"
}

func (t *Table) survey() (*survey, error) {
	if t.surveyed != nil {
		return t.surveyed, nil
	}
	found := &survey{}
	_, err := t.Any(func(row *Row) bool {
		found.lastRow = row.Number
		for _, c := range t.times {
			if date, _, ok := splitDate(row.Text(c)); ok {
				found.dates.note(date.shows(), row, c)
			}
		}
		for _, c := range t.numbers {
			if row.kind(c) == textCell {
				n, _ := parseNumber(row.Text(c), 0)
				found.decimal.note(n.shows, row, c)
			}
		}
		return false
	})
	if err == nil {
		t.surveyed = found
	}
	return found, err
}

func (r *Row) dateOrder(c Column) (DateOrder, error) {
	found, err := r.table.survey()
	order, obstacle := found.dates.settle(r.table.Dates)
	if order == 0 {
		err = cmp.Or(err, NeedsSetting("%s may have the day or the month first, and %s: set --dates, or the mapping's dates, to dmy or mdy",
			r.Describe(c), obstacle))
	}
	return order, err
}

func (r *Row) decimalMark(c Column) (DecimalMark, error) {
	found, err := r.table.survey()
	mark, obstacle := found.decimal.settle(r.table.Decimal)
	if mark == 0 {
		err = cmp.Or(err, NeedsSetting("%s may have decimals or thousands, and %s: set --decimal, or the mapping's decimal, to point or comma",
			r.Describe(c), obstacle))
	}
	return mark, err
}
