package statement

import (
	"slices"
	"strings"
)

// camtBalance collects one Bal.
type camtBalance struct {
	code, subtype, date string
	amount              camtAmount
}

func (b *camtBalance) take(e element) {
	switch e.path {
	case "Tp/CdOrPrtry/Cd", "Tp/CdOrPrtry/Prtry":
		b.code = e.value()
	case "Tp/SubTp/Cd":
		b.subtype = e.value()
	case "Dt/Dt", "Dt/DtTm":
		b.date = e.value()
	default:
		b.amount.take(e)
	}
}

type codedBalance struct {
	balance
	code string
}

// camtBalances is a statement's booked balances, in the file's order.
type camtBalances []codedBalance

func (all *camtBalances) add(b *camtBalance, accountCurrency string) {
	switch b.code {
	case "OPBD", "PRCD", "ITBD", "CLBD":
		money, err := b.amount.money(accountCurrency)
		interim := b.code == "ITBD" || b.subtype == "INTM"
		*all = append(*all, codedBalance{balance{money, camtDate(b.date), interim, err}, strings.Clone(b.code)})
	}
}

// ends picks the two balances that this page's entries lie between.
func (all camtBalances) ends(accountCurrency string) (opening, closing balance) {
	coded := func(code string) camtBalances {
		return all.where(func(b codedBalance) bool { return b.code == code }).
			preferring(func(b codedBalance) bool { return b.Currency.String() == accountCurrency }).
			preferring(func(b codedBalance) bool { return b.interim })
	}
	interim := coded("ITBD")
	if openings := slices.Concat(coded("OPBD"), coded("PRCD")); len(openings) > 0 {
		opening = openings[0].balance
	} else if len(interim) > 0 {
		opening, interim = interim[0].balance, interim[1:]
	}
	if closings := slices.Concat(interim, coded("CLBD")); len(closings) > 0 {
		closing = closings[len(closings)-1].balance
	}
	return opening, closing
}

func (all camtBalances) preferring(better func(codedBalance) bool) camtBalances {
	if some := all.where(better); len(some) > 0 {
		return some
	}
	return all
}

func (all camtBalances) where(keep func(codedBalance) bool) camtBalances {
	return slices.DeleteFunc(slices.Clone(all), func(b codedBalance) bool { return !keep(b) })
}
