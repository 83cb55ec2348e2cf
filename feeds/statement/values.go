package statement

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// parseMoney reads an unsigned decimal with a point. Both formats give the sign apart.
func parseMoney(digits string, currency reconcile.Currency, debit bool) (reconcile.Money, error) {
	if strings.ContainsAny(digits, "-eE") {
		return reconcile.Money{}, errors.New("is not an unsigned decimal number")
	}
	units, err := reconcile.ParseDecimal(digits, currency.Decimals())
	if err != nil {
		return reconcile.Money{}, err
	}
	if debit {
		units = -units
	}
	return reconcile.Money{Amount: reconcile.Minor(units), Currency: currency}, nil
}

func parseCurrency(code string) (reconcile.Currency, error) {
	currency, ok := reconcile.ParseCurrency(code)
	if !ok {
		return currency, fmt.Errorf("the currency %.4q is not known", code)
	}
	return currency, nil
}

// sequenceNumber returns 0 for anything but a positive number.
func sequenceNumber(text string) int64 {
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0
	}
	return max(number, 0)
}

// reference returns text, unless it is a bank's way to say that there is none.
func reference(text string) string {
	text = strings.TrimSpace(text)
	switch strings.ToUpper(text) {
	case "NONREF", "NOTPROVIDED", "NOT PROVIDED":
		return ""
	}
	return text
}
