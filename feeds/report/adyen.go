package report

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Adyen is the Settlement details report.
var Adyen = Format{
	Name: "Adyen report", Provider: "adyen", Bind: bindAdyen,
	Recognizes: func(h table.Header) bool { return h.Has("Psp Reference") && h.Has("Net Credit (NC)", "Net Debit (NC)") },
}

type journalType struct {
	name string
	meaning
}

// journalTypes is by name, as written and in lower case. Any other type is a correction.
var journalTypes = func() map[string]journalType {
	types := map[string]journalType{}
	for m, names := range map[meaning]string{
		sale: "Settled SettledInstallment", saleReversal: "SettledReversed CaptureFailed",
		refund: "Refunded RefundedInstallment", refundReversal: "RefundedReversed RefundFailed",
		payout: "PaidOut", payoutReversal: "PaidOutReversed",
		chargeback: "Chargeback SecondChargeback", chargebackReversal: "ChargebackReversed",
		fee:      "Fee MiscCosts PaymentCost SettleCost InvoiceDeduction AuthorisationSchemeFee",
		reserve:  "DepositCorrection ReserveAdjustment",
		transfer: "Balancetransfer",
	} {
		for name := range strings.FieldsSeq(names) {
			types[name], types[strings.ToLower(name)] = journalType{name, m}, journalType{name, m}
		}
	}
	return types
}()

type adyenReport struct {
	Settings
	merchant, batch, journalType, method, created, timeZone      table.Column
	pspReference, reference, modification, modificationReference table.Column
	grossCurrency, grossDebit, grossCredit, rate                 table.Column
	netCurrency, netDebit, netCredit, allCosts                   table.Column
	costs                                                        []table.Column
	fields                                                       decode.Fields
}

func bindAdyen(t *table.Table, s Settings) (func(*table.Row) error, error) {
	a := &adyenReport{
		Settings: s, merchant: t.Find("Merchant Account"), batch: t.Find("Batch Number"), journalType: t.Find("Type"),
		method: t.Find("Payment Method"), created: t.Times("Creation Date"), timeZone: t.Find("TimeZone"),
		pspReference: t.Find("Psp Reference"), reference: t.Find("Merchant Reference"),
		modification: t.Find("Modification Reference"), modificationReference: t.Find("Modification Merchant Reference"),
		grossCurrency: t.Find("Gross Currency"), grossDebit: t.Numbers("Gross Debit (GC)"), grossCredit: t.Numbers("Gross Credit (GC)"),
		netCurrency: t.Find("Net Currency"), netDebit: t.Numbers("Net Debit (NC)"), netCredit: t.Numbers("Net Credit (NC)"),
		rate: t.Numbers("Exchange Rate"), allCosts: t.Numbers("Payment Fees (NC)"),
		costs: []table.Column{t.Numbers("Commission (NC)"), t.Numbers("Markup (NC)"), t.Numbers("Scheme Fees (NC)"), t.Numbers("Interchange (NC)")},
	}
	return a.read, requireColumns(t.Header, "Type", "Creation Date", "Batch Number", "Modification Reference",
		"Gross Currency", "Gross Debit (GC)", "Gross Credit (GC)", "Net Currency", "Net Debit (NC)", "Net Credit (NC)")
}

func (a *adyenReport) read(row *table.Row) error {
	f := &a.fields
	clear(f[:])
	f[decode.FieldProvider], f[decode.FieldMerchant], f[decode.FieldBatch] = a.Provider, row.Text(a.merchant), row.Code(a.batch)
	for _, c := range [...]table.Column{a.journalType, a.batch} {
		if row.Text(c) == "" {
			row.Reject(c, errEmpty)
		}
	}
	created, paidIn := requiredTimeAt(row, a.created), currencyAt(row, a.netCurrency)
	net := moneyAt(row, a.netCredit, paidIn).plus(moneyAt(row, a.netDebit, paidIn).negated())

	if word := row.Text(a.journalType); strings.EqualFold(word, "MerchantPayout") {
		f[decode.FieldType], f[decode.FieldAt] = reconcile.TypeBatch.String(), created.Date()
		f[decode.FieldAmountMinor], f[decode.FieldCurrency] = net.negated().minorUnits(), paidIn.String()
		f[decode.FieldDescription] = row.Text(a.modification)
		if !net.Given {
			row.Reject(a.netDebit, errEmpty)
		}
	} else {
		f[decode.FieldAt] = a.place(row, created).String()
		a.readLine(row, word, net)
	}
	if fault := row.Fault(); fault != nil {
		return fault
	}
	return a.Emit(f)
}

func (a *adyenReport) readLine(row *table.Row, word string, net money) {
	kind, known := journalTypes[word]
	if !known {
		if kind, known = journalTypes[strings.ToLower(word)]; !known {
			kind = journalType{word, correction}
		}
	}
	var gross money
	if row.Text(a.grossCurrency) != "" || row.Amount(a.grossCredit) != "" || row.Amount(a.grossDebit) != "" {
		soldIn := currencyAt(row, a.grossCurrency)
		gross = moneyAt(row, a.grossCredit, soldIn).plus(moneyAt(row, a.grossDebit, soldIn).negated())
	}
	costs := money{currency: net.currency}
	for _, c := range a.costs {
		costs = costs.plus(moneyAt(row, c, net.currency))
	}
	if !costs.Given {
		costs = moneyAt(row, a.allCosts, net.currency)
	}
	kind.meaning = kind.given(gross.Value)
	switch {
	case kind.ofPayment() && !gross.Given:
		row.Reject(a.grossCredit, errors.New("is empty, and so is the gross debit"))
	case !net.Given && (kind.ofPayment() && !costs.Given || known && !kind.ofPayment()):
		row.Reject(a.netCredit, errors.New("is empty, and so is the net debit"))
	}
	if net.Given = true; !gross.Given {
		gross = net
	}

	f := &a.fields
	kind.fill(f)
	f[decode.FieldAmountMinor], f[decode.FieldCurrency] = gross.abs().minorUnits(), gross.currency.String()
	f[decode.FieldFeeMinor], f[decode.FieldNetMinor], f[decode.FieldMethod] = costs.minorUnits(), net.minorUnits(), row.Text(a.method)
	if gross.currency != net.currency {
		f[decode.FieldNetCurrency], f[decode.FieldRate] = net.currency.String(), row.Rate(a.rate)
	}
	a.identify(row, kind)
}

func (a *adyenReport) identify(row *table.Row, kind journalType) {
	f := &a.fields
	if !kind.ofPayment() {
		f[decode.FieldNote] = note(kind.name, cmp.Or(row.Text(a.modification), row.Text(a.pspReference)))
		return
	}
	psp, modification := row.Code(a.pspReference), row.Code(a.modification)
	if id := cmp.Or(modification, psp); id != "" {
		f[decode.FieldLine] = kind.name + " " + id
	}
	f[decode.FieldReference], f[decode.FieldProviderID] = row.ID(a.reference), psp
	if kind.operation == reconcile.Refund { // the row's own references are those of the payment
		f[decode.FieldOriginalReference] = f[decode.FieldReference]
		f[decode.FieldReference], f[decode.FieldProviderID] = row.ID(a.modificationReference), modification
		if f[decode.FieldReference] == f[decode.FieldOriginalReference] {
			f[decode.FieldReference] = ""
		}
	}
}

// place gives a time the offset that the row's TimeZone stands for.
func (a *adyenReport) place(row *table.Row, t table.Time) table.Time {
	if !t.HasClock || t.HasOffset {
		return t
	}
	placed, err := inNamedZone(t, row.Text(a.timeZone), a.Zone)
	switch {
	case errors.Is(err, errNoZone) && row.Text(a.timeZone) != "":
		row.Reject(a.timeZone, table.NeedsSetting("%s has no single meaning: set --zone, or the provider's zone in the policy, to a zone that uses it",
			row.Describe(a.timeZone)))
	case errors.Is(err, errNoZone):
		row.Reject(a.created, NeedsZone(row.Describe(a.created)))
	case err != nil:
		row.Reject(a.created, err)
	}
	return placed
}
