package table

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
)

const (
	digits = "0123456789"
	// keptDigits is how many digits of a number a spreadsheet keeps.
	keptDigits = 15
	// mostDecimals is the most that any currency has.
	mostDecimals = 4
)

var (
	errTwoWays   = errors.New("can be read in two ways")
	errNotNumber = errors.New("is not a number such as 1234.50")
	errRounded   = errors.New("may have been rounded by a spreadsheet")
)

func isDigit(b byte) bool { return b-'0' <= 9 }

func allDigits(text string) bool { return leadingDigits(text) == len(text) }

func leadingDigits(text string) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

type number struct {
	plain, unit string
	// shows is the decimal mark, if the spelling allows only one.
	shows DecimalMark
}

// parseNumber reads a number as people write it. Without a mark, 1,234 and 1.234 give errTwoWays.
func parseNumber(text string, mark DecimalMark) (number, error) {
	unsigned := strings.TrimPrefix(text, "-")
	switch rest := unsigned[leadingDigits(unsigned):]; {
	case unsigned == "" || text == "–" || text == "—": // how accountants write nothing
		return number{}, nil
	case rest == "":
		return number{plain: text}, nil
	case rest[0] == '.' && len(rest) > 1 && len(rest) != len(".000") && allDigits(rest[1:]):
		return number{plain: text, shows: Point}, nil
	}

	start, end := strings.IndexAny(text, digits), strings.LastIndexAny(text, digits)+1
	if start < 0 {
		return number{}, errNotNumber
	}
	if start > 0 && strings.IndexByte(".,", text[start-1]) >= 0 && (start == 1 || !unicode.IsLetter(rune(text[start-2]))) {
		start--
	}
	sign, unit, ok := readAffixes(text[:start], text[end:])
	if !ok {
		return number{}, errNotNumber
	}
	n, err := readFigures(text[start:end], mark)
	if err != nil {
		return number{}, err
	}
	n.plain, n.unit = sign+n.plain, unit
	return n, nil
}

var signSpellings = strings.NewReplacer("-", " - ", "−", " - ", "–", " - ", "+", " + ", "(", " ( ", ")", " ) ")

// readAffixes reads what stands around the figures: at most one sign, and a currency.
func readAffixes(before, after string) (sign, unit string, ok bool) {
	if after == "" && (before == "" || before == "-") {
		return before, "", true
	}
	bracketed := strings.Count(before, "(") == 1 && strings.Count(after, ")") == 1
	signs := 0
	for word := range strings.FieldsSeq(strings.ToUpper(signSpellings.Replace(before + " " + after))) {
		switch {
		case word == "-" || word == "DR" || word == "(" && bracketed:
			sign, signs = "-", signs+1
		case word == "+" || word == "CR":
			signs++
		case word == ")" && bracketed:
		case !isUnit(word), isCode(unit) && isCode(word):
			return "", "", false
		case !isCode(unit):
			unit = word
		}
	}
	return sign, unit, signs <= 1
}

func isGap(r rune) bool { return unicode.Is(unicode.Zs, r) || r == '\'' || r == '’' }

func readFigures(text string, mark DecimalMark) (number, error) {
	exponent := ""
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		text, exponent = text[:e], text[e+1:]
	}
	var n number
	whole, fraction := text, ""
	if last := strings.LastIndexAny(text, ".,"); last >= 0 {
		written, other := Point, Comma
		if text[last] == ',' {
			written, other = Comma, Point
		}
		isDecimal := strings.IndexByte(text, text[last]) == last
		switch couldGroup := last >= 1 && last <= 3 && len(text) == last+4 && text[0] != '0' && allDigits(text[:last]); {
		case couldGroup && exponent == "" && mark == 0:
			return n, errTwoWays
		case couldGroup && exponent == "":
			isDecimal = mark == written
		case isDecimal:
			n.shows = written
		default:
			n.shows = other
		}
		if isDecimal {
			whole, fraction = text[:last], text[last+1:]
		}
	}
	whole, ok := ungrouped(whole)
	if !ok || !allDigits(fraction) || whole+fraction == "" {
		return n, errNotNumber
	}
	if n.plain = whole; fraction != "" {
		n.plain += "." + fraction
	}
	if exponent == "" {
		return n, nil
	}
	var err error
	n.plain, err = shifted(n.plain, exponent)
	return n, err
}

// ungrouped takes out the separators of thousands, or of lakhs.
func ungrouped(whole string) (string, bool) {
	lead := leadingDigits(whole)
	if lead == len(whole) {
		return whole, true
	}
	separator := []rune(whole[lead:])[0]
	groups := strings.Split(whole, string(separator))
	ok := lead >= 1 && lead <= 3 && whole[0] != '0' && len(groups) > 1 && (separator == ',' || separator == '.' || isGap(separator))
	for i, group := range groups[1:] {
		isLakhs := separator == ',' && len(group) == 2 && i < len(groups)-2
		ok = ok && allDigits(group) && (len(group) == 3 || isLakhs)
	}
	return strings.Join(groups, ""), ok
}

// shifted works out a number with an exponent, unless a spreadsheet wrote it so for lack of room.
func shifted(mantissa, exponent string) (string, error) {
	const widestShown = 11
	places, err := strconv.ParseInt(exponent, 10, 8)
	value, valueErr := decimal.NewFromString(mantissa)
	if err != nil || valueErr != nil {
		return "", errNotNumber
	}
	if value = value.Shift(int32(places)); places >= widestShown && value.Exponent() > 0 {
		return "", errRounded
	}
	return value.String(), nil
}

// withoutNoise rounds a number that has all the digits of a float, and too many decimals
// to be money, to the digits that a spreadsheet shows and to at most finest decimals.
func withoutNoise(plain string, finest int) string {
	if len(plain) <= keptDigits {
		return plain
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(plain, "-"), ".")
	significant := len(strings.TrimLeft(whole+fraction, "0"))
	places := min(finest, len(fraction)+keptDigits-significant)
	value, err := decimal.NewFromString(plain)
	if err != nil || len(fraction) <= mostDecimals || places < mostDecimals-1 || significant < keptDigits-2 {
		return plain
	}
	return value.Round(int32(places)).String()
}
