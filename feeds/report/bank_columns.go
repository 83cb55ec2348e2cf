package report

import (
	"slices"
	"strings"

	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// The names of a bank table's columns. Where it has several of one list, the first is read.
var (
	dateNames = names("booking date, booked, posting date, posted date, post date, date posted, date, transaction date, txn date, entry date, value date, " +
		"buchungstag, buchungsdatum, datum, fecha, valuta, valutadatum, wertstellung")
	amountNames       = names("amount, transaction amount, value, betrag, umsatz, bedrag, montant, importe")
	debitNames        = names("debit, debits, debit amount, withdrawal, withdrawals, withdrawal amount, money out, paid out, out, soll")
	creditNames       = names("credit, credits, credit amount, deposit, deposits, deposit amount, money in, paid in, in, haben")
	balanceNames      = names("balance, running balance, running bal, closing balance, saldo")
	directionNames    = names("debit/credit, credit/debit, dr/cr, cr/dr, d/c, c/d, direction, af bij, soll/haben, type, transaction type")
	currencyNames     = names("currency, currency code, ccy, währung, waehrung")
	accountNames      = names("account, account number, account no")
	referenceNames    = names("reference, ref, payment reference, customer reference, end to end id")
	lineNames         = names("bank reference, transaction id, id")
	counterpartyNames = names("counterparty, counterparty name, name, payee, payer")
	// All of these are read, and joined.
	descriptionNames = names("description, transaction description, details, transaction details, narrative, narration, memo, text, particulars, " +
		"remarks, note, notes, purpose, remittance information, verwendungszweck, buchungstext, beschreibung, omschrijving, mededelingen, libellé, concepto")
	ignoredNames = names("time, category, sort code, check number, cheque number")

	moneyNames = slices.Concat(amountNames, debitNames, creditNames, balanceNames)
	bankNames  = slices.Concat(moneyNames, dateNames, directionNames, currencyNames, accountNames, referenceNames, lineNames,
		counterpartyNames, descriptionNames, ignoredNames)
)

func names(list string) []string { return strings.Split(list, ", ") }

// headerCurrency returns the currency in a name such as "Amount (EUR)", and the names with it added.
func headerCurrency(h table.Header) (code string, withCode func([]string) []string) {
	for _, c := range h.Named() {
		name := strings.TrimRight(h.Name(c), ")] ")
		if split := len(name) - len("EUR"); split > 0 && !h.Is(c, bankNames...) {
			if currency, known := reconcile.ParseCurrency(name[split:]); known && h.Is(c, suffixed(moneyNames, name[split:])...) {
				code = currency.String()
				break
			}
		}
	}
	return code, func(plain []string) []string { return slices.Concat(plain, suffixed(plain, code)) }
}

func suffixed(plain []string, code string) (all []string) {
	for _, name := range plain {
		all = append(all, name+code, name+" in "+code)
	}
	return all
}

// StrangeToBank returns a column that keeps a header from being a bank table's, if that is all
// that does. It might hold the sign or the state of an entry, or show that these are not entries.
func StrangeToBank(h table.Header) (strange table.Column, isAlike bool) {
	if !h.Has(dateNames...) {
		return table.Absent, false
	}
	_, withCode := headerCurrency(h)
	hasSides := h.Has(withCode(debitNames)...) && h.Has(withCode(creditNames)...)
	if !hasSides && (!h.Has(withCode(amountNames)...) || !h.Has(slices.Concat(descriptionNames, counterpartyNames, withCode(balanceNames))...)) {
		return table.Absent, false
	}
	known := slices.Concat(bankNames, withCode(moneyNames))
	for _, c := range h.Named() {
		if !h.Is(c, known...) {
			return c, true
		}
	}
	return table.Absent, true
}
