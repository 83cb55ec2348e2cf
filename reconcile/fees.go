package reconcile

import (
	"fmt"
	"math/big"
)

// Fee is one entry of a provider's fee schedule.
type Fee struct {
	// From is the first day that it applies to, and Until, unless zero, the last.
	From, Until Date
	Operation   Operation
	// Currency, in which the fee is charged, and Method narrow it down where they are given.
	Currency Currency
	Method   string
	// Percent of the amount and Tax on the whole fee are in millionths of a percent. Fixed is in minor units.
	Percent, Fixed, Tax int64
}

// PercentDecimals is the number of decimals that a Fee's percentages have.
const PercentDecimals = 6

func (f *Fee) specificity() (n int) {
	if f.Method != "" {
		n += 2
	}
	if f.Currency.Given() {
		n++
	}
	return n
}

// feeFor returns the most specific entry in force for a line, and of those the newest, or nil.
func (t *Terms) feeFor(line *Fact, operation Operation, day Date) (best *Fee) {
	for i := range t.Fees {
		f := &t.Fees[i]
		fits := f.Operation == operation && (f.Method == "" || f.Method == line.Method) && (!f.Currency.Given() || f.Currency == line.PaidIn())
		if !fits || day < f.From || f.Until != 0 && day > f.Until {
			continue
		}
		if best == nil || f.specificity() > best.specificity() || f.specificity() == best.specificity() && f.From > best.From {
			best = f
		}
	}
	return best
}

// overcharge returns by how much a fee exceeds this one on the given amount. Rounding either way is none.
func (f *Fee) overcharge(charged, amount int64) Amount {
	const whole = 100_000_000 // percent, to PercentDecimals
	exact := new(big.Rat).Mul(big.NewRat(amount, 1), big.NewRat(f.Percent, whole))
	exact.Mul(exact.Add(exact, big.NewRat(f.Fixed, 1)), big.NewRat(whole+f.Tax, whole))
	roundings := int64(1)
	if f.Tax != 0 {
		roundings = 2
	}
	return excessBeyond(charged, exact, big.NewRat(roundings, 1))
}

// findWrongFee passes over a line with no fee, which may come on a monthly invoice.
func (p *payment) findWrongFee() {
	var charged, excess Money
	for _, line := range p.view.lines {
		if len(p.terms.Fees) == 0 || line.Fee.Value == 0 || charged.Currency.Given() && line.PaidIn() != charged.Currency {
			continue
		}
		fee := p.terms.feeFor(line, p.id.Operation, p.day())
		if fee == nil {
			continue
		}
		amount := line.Amount.Value
		if line.NetCurrency.Given() {
			amount = line.Net.Value + line.Fee.Value
		}
		charged = Money{charged.Amount.Plus(Minor(line.Fee.Value)), line.PaidIn()}
		excess = charged.with(excess.Amount.Plus(fee.overcharge(line.Fee.Value, max(amount, -amount))))
	}
	if excess.Amount.IsZero() {
		return
	}
	action, agreed := ActionInvestigate, charged.with(charged.Amount.Minus(excess.Amount))
	if excess.Amount.isPositive() {
		action = ActionChaseProvider
	}
	p.open(Finding{
		Kind: FeeMismatch, Action: action, Expected: agreed, Actual: charged, AtRisk: excess.with(excess.Amount.abs()),
		Summary: fmt.Sprintf("The provider charged a fee of %s, and the schedule gives %s.", charged, agreed),
	})
}
