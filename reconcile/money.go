package reconcile

import (
	"errors"
	"strconv"
	"strings"
)

// Money is an amount in a currency. The zero value is "no amount is known".
type Money struct {
	Amount   Amount
	Currency Currency
}

// Decimal spells m in major units with its currency's decimals, as "25.00".
func (m Money) Decimal() string {
	var digits string
	if small := int64(m.Amount.low); Minor(small) == m.Amount {
		digits = strconv.FormatInt(small, 10)
	} else {
		digits = m.Amount.Big().String()
	}
	decimals := m.Currency.Decimals()
	if decimals == 0 {
		return digits
	}
	digits, negative := strings.CutPrefix(digits, "-")
	digits = strings.Repeat("0", max(0, decimals+1-len(digits))) + digits
	text := digits[:len(digits)-decimals] + "." + digits[len(digits)-decimals:]
	if negative {
		return "-" + text
	}
	return text
}

func (m Money) String() string {
	if !m.Currency.Given() {
		return "an unstated amount"
	}
	return m.Decimal() + " " + m.Currency.String()
}

func (m Money) with(a Amount) Money { return Money{a, m.Currency} }

// Reasons for which ParseDecimal refuses an amount.
var (
	ErrNotDecimal = errors.New("is not a decimal number such as 1234.50")
	ErrTooPrecise = errors.New("has more decimals than its currency")
	ErrTooLarge   = errors.New("is too large: the limit is 10^18 minor units")
)

// ParseDecimal reads a decimal number as a count of units of 10^-decimals.
// It never rounds.
func ParseDecimal(text string, decimals int) (int64, error) {
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	shift := decimals
	if e := max(strings.IndexByte(text, 'e'), strings.IndexByte(text, 'E')); e >= 0 {
		exponent, err := strconv.ParseInt(text[e+1:], 10, 16)
		if err != nil {
			return 0, ErrNotDecimal
		}
		text, shift = text[:e], shift+int(exponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return 0, ErrNotDecimal
	}

	const limit = 1e18
	var units int64
	kept := len(whole) + shift // digits at or above one unit
	for i := range max(kept, len(whole)+len(fraction)) {
		var digit int64
		if i < len(whole) {
			digit = int64(whole[i] - '0')
		} else if i < len(whole)+len(fraction) {
			digit = int64(fraction[i-len(whole)] - '0')
		}
		switch {
		case i >= kept && digit != 0:
			return 0, ErrTooPrecise
		case i < kept && units >= limit/10:
			return 0, ErrTooLarge
		case i < kept:
			units = units*10 + digit
		}
	}
	if negative {
		return -units, nil
	}
	return units, nil
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}
