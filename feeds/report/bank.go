package report

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Bank is a statement with a date, an amount or a debit and a credit, and text.
var Bank = Format{
	Name: "bank table", Bind: bindBank,
	Recognizes: func(h table.Header) bool {
		strange, isAlike := StrangeToBank(h)
		return isAlike && strange == table.Absent
	},
}

type bankTable struct {
	Settings
	date, amount, debit, credit, direction, balance  table.Column
	currency, account, reference, line, counterparty table.Column
	descriptions                                     []table.Column
	// otherwise is the currency of a row that names none.
	otherwise reconcile.Currency
	// signed means that some amount is negative, so the others need no word for their direction.
	signed bool
	// debitsNegative means that the debit column carries the sign.
	debitsNegative bool
	// sum and entries cover the rows so far.
	sum, entries int64
	fields       decode.Fields
}

func bindBank(t *table.Table, s Settings) (func(*table.Row) error, error) {
	code, withCode := headerCurrency(t.Header)
	b := &bankTable{
		Settings: s, date: t.Times(dateNames...), amount: t.Numbers(withCode(amountNames)...), balance: t.Numbers(withCode(balanceNames)...),
		debit: t.Numbers(withCode(debitNames)...), credit: t.Numbers(withCode(creditNames)...), direction: t.Find(directionNames...),
		currency: t.Find(currencyNames...), account: t.Find(accountNames...), reference: t.Find(referenceNames...),
		line: t.Find(lineNames...), counterparty: t.Find(counterpartyNames...),
	}
	for _, c := range t.Header.Named() {
		switch {
		case t.Header.Is(c, descriptionNames...), t.Header.Is(c, counterpartyNames...) && c != b.counterparty:
			b.descriptions = append(b.descriptions, c)
		case t.Header.Is(c, dateNames...) && c != b.date:
			t.Times(t.Header.Name(c)) // it may show the order of day and month
		}
	}
	if b.otherwise, _ = reconcile.ParseCurrency(cmp.Or(code, s.Currency)); !b.otherwise.Given() && b.currency == table.Absent {
		return nil, table.NeedsSetting("the bank table has no currency column: set --currency")
	}

	var err error
	switch {
	case b.debit != table.Absent && b.credit != table.Absent:
		b.amount = table.Absent
		b.debitsNegative, err = mostlyNegative(t, b.debit)
	case b.debit != table.Absent || b.credit != table.Absent:
		err = fmt.Errorf("the column %s beside an amount has no plain meaning: use a mapping", t.Header.Name(max(b.debit, b.credit)))
	case b.direction != table.Absent:
		b.signed, err = t.Any(func(row *table.Row) bool { return row.Sign(b.amount) < 0 })
	}
	return b.read, err
}

func mostlyNegative(t *table.Table, c table.Column) (bool, error) {
	sum := 0
	_, err := t.Any(func(row *table.Row) bool { sum += row.Sign(c); return false })
	return sum < 0, err
}

var balanceLabel = regexp.MustCompile(`(?i)^((opening|closing|beginning|starting|ending|previous) balance|balance (brought|carried) forward)( as of .*)?:?$`)

func (b *bankTable) read(row *table.Row) error {
	var texts []string
	for _, c := range b.descriptions {
		if text := row.Text(c); balanceLabel.MatchString(text) {
			return nil
		} else if text != "" {
			texts = append(texts, text)
		}
	}
	currency := b.otherwise
	if row.Text(b.currency) != "" || !currency.Given() {
		currency = currencyAt(row, b.currency)
	}
	amount, description := b.movement(row, currency), strings.Join(texts, " ")
	if b.entries > 1 && amount.Value == b.sum && table.SaysTotal(description) {
		return nil // only its amount tells a dated total from a payee of that name
	}
	b.sum, b.entries = b.sum+amount.Value, b.entries+1
	b.fields = decode.Fields{
		decode.FieldType: reconcile.TypeBank.String(), decode.FieldAt: requiredTimeAt(row, b.date).Date(),
		decode.FieldAmountMinor: amount.minorUnits(), decode.FieldCurrency: currency.String(),
		decode.FieldAccount: row.ID(b.account), decode.FieldReference: row.ID(b.reference), decode.FieldLine: row.ID(b.line),
		decode.FieldCounterparty: row.Text(b.counterparty), decode.FieldDescription: description,
	}
	if fault := row.Fault(); fault != nil {
		return fault
	}
	return b.Emit(&b.fields)
}

var (
	debitWords  = names("d, dr, db, dbit, debit, withdrawal, out, af, soll")
	creditWords = names("c, cr, crdt, credit, deposit, in, bij, haben")
)

// movement returns the row's amount, which is negative if money left the account.
func (b *bankTable) movement(row *table.Row, currency reconcile.Currency) money {
	if b.amount == table.Absent {
		return b.difference(row, currency)
	}
	amount, word := requiredMoneyAt(row, b.amount, currency), strings.ToLower(row.Text(b.direction))
	isDebit, isCredit := slices.Contains(debitWords, word), slices.Contains(creditWords, word)
	switch {
	case b.direction == table.Absent:
	case b.signed && (isDebit && amount.Value > 0 || isCredit && amount.Value < 0):
		row.Reject(b.direction, errors.New("does not agree with the sign of the amount"))
	case b.signed, isCredit:
	case isDebit:
		return amount.negated()
	default:
		row.Reject(b.direction, errors.New("is not debit or credit, and no amount in the file has a sign: use a mapping"))
	}
	return amount
}

func (b *bankTable) difference(row *table.Row, currency reconcile.Currency) money {
	debit, credit := moneyAt(row, b.debit, currency), moneyAt(row, b.credit, currency)
	switch {
	case !debit.Given && !credit.Given:
		row.Reject(b.credit, errors.New("is empty, and so is the debit"))
	case debit.Value != 0 && credit.Value != 0:
		row.Reject(b.credit, errors.New("is in a row that also has a debit"))
	case debit.Value != 0 && debit.Value < 0 != b.debitsNegative:
		row.Reject(b.debit, errors.New("has another sign than the other debits, so its direction is not clear"))
	}
	return credit.plus(debit.abs().negated())
}
