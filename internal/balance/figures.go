// Package balance rolls what providers owe from day to day, keeps signed days as they were, and
// explains what is left. Like reconcile, it does no I/O and reads no clock.
package balance

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// Key names a balance.
type Key struct {
	Provider string `json:"provider"`
	Account  string `json:"account"`
	Currency string `json:"currency"`
}

// Compare orders keys.
func (k Key) Compare(o Key) int {
	return cmp.Or(cmp.Compare(k.Provider, o.Provider), cmp.Compare(k.Account, o.Account), cmp.Compare(k.Currency, o.Currency))
}

// Measure is a place in Figures.
type Measure int

// The measures. Their order is stored.
const (
	Collected Measure = iota
	Deposits
	Fees
	Refunds
	Payouts
	Chargebacks
	Adjustments
	Exchanged
	WriteOffs
	Recoveries
	// Reserved is held back by the provider. It is still owed, and so moves no balance.
	Reserved
	measures
)

// Figures has an amount for each measure, with the sign that a report shows: a fee is positive.
type Figures [measures]reconcile.Amount

// Plus returns f+o.
func (f Figures) Plus(o Figures) Figures {
	for m := range f {
		f[m] = f[m].Plus(o[m])
	}
	return f
}

// Minus returns f-o.
func (f Figures) Minus(o Figures) Figures {
	for m := range f {
		f[m] = f[m].Minus(o[m])
	}
	return f
}

// Net is what the figures add to a balance.
func (f Figures) Net() reconcile.Amount {
	return f[Collected].Minus(f[Refunds]).Minus(f[Payouts]).Minus(f[Chargebacks]).Minus(f[Fees]).Plus(f[Adjustments]).Plus(f[Exchanged]).
		Minus(f[Deposits]).Minus(f[WriteOffs]).Plus(f[Recoveries])
}

// MarshalText lists the minor units, up to the last that is not zero.
func (f Figures) MarshalText() ([]byte, error) {
	var numbers []string
	for m := range f {
		numbers = append(numbers, f[m].Big().String())
	}
	for len(numbers) > 0 && numbers[len(numbers)-1] == "0" {
		numbers = numbers[:len(numbers)-1]
	}
	return []byte(strings.Join(numbers, " ")), nil
}

// UnmarshalText reads what MarshalText wrote.
func (f *Figures) UnmarshalText(text []byte) error {
	*f = Figures{}
	for m, number := range strings.Fields(string(text)) {
		minor, isNumber := new(big.Int).SetString(number, 10)
		if !isNumber || m >= len(f) {
			return fmt.Errorf("%q are not a day's figures", text)
		}
		f[m] = reconcile.AmountOf(minor)
	}
	return nil
}

func negated(a reconcile.Amount) reconcile.Amount { return reconcile.Amount{}.Minus(a) }

func size(a reconcile.Amount) reconcile.Amount {
	if negated(a).Exceeds(a) {
		return negated(a)
	}
	return a
}
