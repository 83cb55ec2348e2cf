package report

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// money is a signed number of minor units, which a row may leave out.
type money struct {
	reconcile.Optional
	currency reconcile.Currency
}

var errEmpty = errors.New("is empty")

func currencyAt(row *table.Row, c table.Column) reconcile.Currency {
	currency, known := reconcile.ParseCurrency(row.Text(c))
	if !known {
		row.Reject(c, errors.New("is not an ISO 4217 currency code"))
	}
	return currency
}

func moneyAt(row *table.Row, c table.Column, currency reconcile.Currency) money {
	text := row.Amount(c)
	if text == "" {
		return money{currency: currency}
	}
	units, err := reconcile.ParseDecimal(text, currency.Decimals())
	if errors.Is(err, reconcile.ErrTooPrecise) {
		err = fmt.Errorf("has more than the %d decimals of %s", currency.Decimals(), currency)
	}
	if err != nil {
		row.Reject(c, err)
	}
	return money{reconcile.Some(units), currency}
}

func requiredMoneyAt(row *table.Row, c table.Column, currency reconcile.Currency) money {
	m := moneyAt(row, c, currency)
	if !m.Given {
		row.Reject(c, errEmpty)
	}
	return m
}

func requiredTimeAt(row *table.Row, c table.Column) table.Time {
	t := row.Time(c)
	if t.IsZero() {
		row.Reject(c, errEmpty)
	}
	return t
}

// plus cannot overflow on the few cells of a row, each of which is below 10^18.
func (m money) plus(other money) money {
	m.Value, m.Given = m.Value+other.Value, m.Given || other.Given
	return m
}

func (m money) negated() money {
	m.Value = -m.Value
	return m
}

func (m money) abs() money {
	m.Value = max(m.Value, -m.Value)
	return m
}

func (m money) minorUnits() string {
	if !m.Given {
		return ""
	}
	return strconv.FormatInt(m.Value, 10)
}
