package table

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// Row is one row of a table. A cell that cannot be read comes out empty, and leaves a Fault.
type Row struct {
	// Number is the row of a sheet, or the line of a CSV file on which the row starts.
	Number int64

	table *Table
	cells []string
	// kinds is empty for a CSV file, whose cells are all text.
	kinds []kind
	// unended means that the file stopped in this row, with no line end.
	unended bool
	units   []cellUnit
	fault   error
}

type kind uint8

const (
	textCell kind = iota
	numberCell
	// numberCell1904 is a number in a workbook that counts its days from 1904.
	numberCell1904
	dateCell
)

func (k kind) isNumber() bool { return k == numberCell || k == numberCell1904 }

// cellUnit is the currency sign or code that was written beside a number.
type cellUnit struct {
	column Column
	unit   string
}

func (r *Row) kind(c Column) kind {
	if c < 0 || int(c) >= len(r.kinds) {
		return textCell
	}
	return r.kinds[c]
}

// Describe names a cell and shows its text: C12 (Amount) "1,234".
func (r *Row) Describe(c Column) string {
	return fmt.Sprintf("%s%d (%s) %s", c, r.Number, decode.Excerpt(r.table.Header.Name(c), 60), decode.Quote(r.Text(c)))
}

// Fault returns the first fault since it was last called. A SettingError comes before any other.
func (r *Row) Fault() error {
	fault := r.fault
	r.fault = nil
	return fault
}

// Reject gives the row a fault that names a cell.
func (r *Row) Reject(c Column, reason error) {
	if _, needsSetting := errors.AsType[SettingError](reason); needsSetting {
		r.fault = reason
	} else if r.fault == nil {
		r.fault = fmt.Errorf("%s %w", r.Describe(c), reason)
	}
}

func (r *Row) filledFrom(first int) bool {
	for c := first; c < len(r.cells); c++ {
		if r.Text(Column(c)) != "" {
			return true
		}
	}
	return false
}

func (r *Row) checkWidth() {
	switch named := len(r.table.Header.names); {
	case len(r.kinds) > 0: // a sheet's cells cannot slip into other columns
	case len(r.cells) > r.table.width || r.filledFrom(named):
		r.fault = fmt.Errorf("the row has %d cells, and the header %d: a cell that holds the separator needs quotes", len(r.cells), named)
	case r.unended && len(r.cells) < named:
		r.fault = fmt.Errorf("the file ends after %d of this row's %d cells: it may have been cut short", len(r.cells), named)
	}
}

// Text returns a cell without the spaces around it.
func (r *Row) Text(c Column) string {
	if c < 0 || int(c) >= len(r.cells) {
		return ""
	}
	text := r.cells[c]
	if text == "" || isPlain(text[0]) && isPlain(text[len(text)-1]) {
		return text
	}
	text = strings.TrimSpace(strings.Trim(text, "\x00\ufeff\u200b"))
	// ="007" is how an export stops a spreadsheet from making a number of an id.
	if inner, guarded := strings.CutPrefix(text, `="`); guarded && strings.HasSuffix(inner, `"`) {
		return inner[:len(inner)-1]
	}
	return text
}

func isPlain(b byte) bool { return b > '"' && b < 0x7f }

var (
	roundedID  = regexp.MustCompile(`^\d(([.,]\d+)?[eE]\+\d{2,3}|[.,]\d+E\d\d)$`)
	groupedID  = regexp.MustCompile(`^[1-9]\d{0,2}([,\x{a0}\x{202f}]\d{3})+$`)
	errorValue = regexp.MustCompile(`^#(N/A|[A-Z/0 ]+[!?]|##+)$`)
)

// ID returns a cell that must be exact, unless a spreadsheet has changed it.
func (r *Row) ID(c Column) string {
	text := r.Text(c)
	switch kind := r.kind(c); {
	case text == "":
	case kind == dateCell:
		r.Reject(c, errors.New("was made a date by a spreadsheet: export the file again, with this column as text"))
	case kind.isNumber() && mayHaveLostDigits(text), len(text) > 4 && strings.IndexByte(".,eE", text[1]) >= 0 && roundedID.MatchString(text):
		r.Reject(c, errors.New("has lost digits in a spreadsheet: export the file again, with this column as text"))
	case isDigit(text[0]) && leadingDigits(text) <= 3 && groupedID.MatchString(text):
		r.Reject(c, errFormatted)
	case text[0] == '#' && errorValue.MatchString(text):
		r.Reject(c, errors.New("is a spreadsheet's error"))
	default:
		return text
	}
	return ""
}

var errFormatted = errors.New("was written as a number with separators: export the file again, with this column as text")

// Code is ID for a column of letters and digits only, where 17.0 shows that a program took them for numbers.
func (r *Row) Code(c Column) string {
	text := r.ID(c)
	if n := leadingDigits(text); n > 0 && n < len(text) && strings.Trim(text, digits+".,' ") == "" {
		r.Reject(c, errFormatted)
		return ""
	}
	return text
}

// mayHaveLostDigits reports whether a number is longer than a spreadsheet keeps. Excel puts
// zeros after the 15th digit, and other programs are exact only below 2^53.
func mayHaveLostDigits(number string) bool {
	const firstInexact = "9007199254740992"
	number = strings.TrimLeft(number, "-0")
	if len(number) == len(firstInexact) && allDigits(number) {
		return number >= firstInexact || strings.HasSuffix(number, "0")
	}
	return len(number) > len(firstInexact) || strings.ContainsAny(number, "eE")
}

// Amount returns money with only a sign, digits and a point, or "" if the cell has none. The noise of binary
// arithmetic is dropped, so 0.30000000000000004 is 0.3. A true fraction of a cent is kept, to be rejected.
func (r *Row) Amount(c Column) string { return withoutNoise(r.decimal(c), 9) }

// Rate is Amount for a number whose every decimal counts.
func (r *Row) Rate(c Column) string { return withoutNoise(r.decimal(c), 30) }

func (r *Row) decimal(c Column) string {
	text := r.Text(c)
	if text == "" {
		return ""
	}
	var mark DecimalMark
	if r.kind(c).isNumber() {
		mark = Point
	}
	n, err := parseNumber(text, mark)
	if errors.Is(err, errTwoWays) {
		if mark, err = r.decimalMark(c); err == nil {
			n, err = parseNumber(text, mark)
		}
	}
	if r.kind(c).isNumber() && leadingDigits(strings.TrimPrefix(n.plain, "-")) > keptDigits {
		err = errRounded
	}
	if err != nil {
		r.Reject(c, err)
		return ""
	}
	if n.unit != "" {
		r.units = append(r.units, cellUnit{c, n.unit})
	}
	return n.plain
}

// Sign returns -1, 0 or 1 for a number in any spelling, and 0 for anything else.
func (r *Row) Sign(c Column) int {
	switch n, _ := parseNumber(r.Text(c), Point); {
	case strings.Trim(n.plain, "-0.") == "":
		return 0
	case n.plain[0] == '-':
		return -1
	}
	return 1
}

// CheckUnits fails if a number that was read had the sign or code of a currency that is neither of these.
func (r *Row) CheckUnits(currency, other reconcile.Currency) error {
	for _, u := range r.units {
		if !denotes(u.unit, currency) && !denotes(u.unit, other) {
			return fmt.Errorf("%s is not in %s", r.Describe(u.column), currency)
		}
	}
	return nil
}

// Time returns a date or a time, which is zero if the cell has none.
func (r *Row) Time(c Column) Time {
	text := r.Text(c)
	if text == "" {
		return Time{}
	}
	if kind := r.kind(c); kind.isNumber() {
		if t, isDay := fromSerial(text, kind == numberCell1904); isDay && reconcile.Plausible(t.Wall) {
			return t
		}
	}
	t, err := ParseTime(text, 0)
	if errors.Is(err, errTwoWays) {
		var order DateOrder
		if order, err = r.dateOrder(c); err == nil {
			t, err = ParseTime(text, order)
		}
	}
	if err != nil {
		r.Reject(c, err)
		return Time{}
	}
	return t
}

// IsDate reports whether a workbook holds the cell as a date. Its Text is then in ISO 8601.
func (r *Row) IsDate(c Column) bool { return r.kind(c) == dateCell }
