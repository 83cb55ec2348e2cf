package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Stripe is the itemized payout reconciliation report.
var Stripe = Format{
	Name: "Stripe report", Provider: "stripe", Bind: bindStripe,
	Recognizes: func(h table.Header) bool {
		return h.Has("reporting_category") && h.Has("balance_transaction_id", "automatic_payout_id")
	},
}

// reportingCategories lacks payout, which is no line. Any other category is a correction.
var reportingCategories = map[string]meaning{
	"charge": sale, "partial_capture_reversal": saleReversal, "charge_failure": saleReversal,
	"refund": refund, "refund_failure": refundReversal,
	"dispute": chargeback, "dispute_reversal": chargebackReversal,
	"fee": fee, "network_cost": fee, "tax": fee,
	"risk_reserved_funds": reserve, "connect_reserved_funds": reserve,
	"payout_minimum_balance_hold": transfer, "payout_minimum_balance_release": transfer,
}

type stripeReport struct {
	Settings
	payout, effective, created, category, description, method              table.Column
	transaction, source, charge, intent, paymentReference, refundReference table.Column
	currency, gross, fee, net, facingCurrency, facingAmount                table.Column
	// announced holds the payouts that have had their batch event.
	announced map[payoutID]bool
	fields    decode.Fields
}

type payoutID struct {
	id       string
	currency reconcile.Currency
}

func bindStripe(t *table.Table, s Settings) (func(*table.Row) error, error) {
	key := "[" + cmp.Or(s.ReferenceKey, "reference") + "]"
	r := &stripeReport{
		Settings: s, announced: map[payoutID]bool{},
		payout: t.Find("automatic_payout_id"), effective: t.Times("automatic_payout_effective_at_utc", "automatic_payout_effective_at"),
		created: t.Times("created_utc", "created"), category: t.Find("reporting_category"),
		description: t.Find("description"), method: t.Find("payment_method_type"),
		transaction: t.Find("balance_transaction_id"), source: t.Find("source_id"), charge: t.Find("charge_id"), intent: t.Find("payment_intent_id"),
		paymentReference: t.Find("payment_metadata" + key), refundReference: t.Find("refund_metadata" + key),
		currency: t.Find("currency"), gross: t.Numbers("gross"), fee: t.Numbers("fee"), net: t.Numbers("net"),
		facingCurrency: t.Find("customer_facing_currency"), facingAmount: t.Numbers("customer_facing_amount"),
	}
	required := []string{"balance_transaction_id", "currency", "gross", "net", "created"}
	if t.Header.Has("created_utc") {
		r.Zone, required = time.UTC, required[:len(required)-1]
	}
	if r.payout != table.Absent && r.effective == table.Absent {
		required = append(required, "automatic_payout_effective_at")
	}
	return r.read, requireColumns(t.Header, required...)
}

func (r *stripeReport) read(row *table.Row) error {
	word := strings.ToLower(row.Text(r.category))
	if word == "" {
		row.Reject(r.category, errEmpty)
	}
	paidIn, batch := currencyAt(row, r.currency), row.ID(r.payout)
	gross, created := requiredMoneyAt(row, r.gross, paidIn), requiredTimeAt(row, r.created)
	kind, known := reportingCategories[word]
	if !known {
		kind = correction
	}

	if word == "payout" {
		own := cmp.Or(row.ID(r.source), batch)
		day := created
		if own == batch && row.Text(r.effective) != "" {
			day = row.Time(r.effective)
		}
		if err := r.emitBatch(row, own, day, gross.negated()); err != nil || batch == "" || own == batch {
			return err
		}
		kind = transfer // a manual payout, which leaves less for the automatic one
	}

	var effective table.Time
	if batch != "" && !r.announced[payoutID{batch, paidIn}] {
		effective = row.Time(r.effective)
	}
	r.fillLine(row, kind.given(gross.Value), word, gross)
	r.fields[decode.FieldBatch], r.fields[decode.FieldAt] = batch, r.place(row, created).String()
	if err := r.emit(row); err != nil || effective.IsZero() {
		return err
	}
	r.announced[payoutID{strings.Clone(batch), paidIn}] = true
	return r.emitBatch(row, batch, effective, money{currency: paidIn})
}

func (r *stripeReport) fillLine(row *table.Row, kind meaning, word string, gross money) {
	f, paidIn := &r.fields, gross.currency
	clear(f[:])
	kind.fill(f)
	f[decode.FieldFeeMinor], f[decode.FieldNetMinor] = moneyAt(row, r.fee, paidIn).minorUnits(), requiredMoneyAt(row, r.net, paidIn).minorUnits()
	if row.Text(r.facingCurrency) != "" && row.Text(r.facingAmount) != "" {
		if soldIn := currencyAt(row, r.facingCurrency); soldIn != paidIn {
			gross, f[decode.FieldNetCurrency] = requiredMoneyAt(row, r.facingAmount, soldIn), paidIn.String()
		}
	}
	f[decode.FieldAmountMinor], f[decode.FieldCurrency], f[decode.FieldMethod] = gross.abs().minorUnits(), gross.currency.String(), row.Text(r.method)

	line, source, reference := row.ID(r.transaction), row.ID(r.source), row.ID(r.paymentReference)
	f[decode.FieldLine] = line
	if kind.operation == reconcile.Refund {
		f[decode.FieldProviderID] = cmp.Or(source, line)
		f[decode.FieldReference], f[decode.FieldOriginalReference] = row.ID(r.refundReference), reference
		f[decode.FieldOriginalProviderID] = cmp.Or(row.ID(r.intent), row.ID(r.charge))
	} else {
		f[decode.FieldProviderID], f[decode.FieldReference] = cmp.Or(row.ID(r.intent), row.ID(r.charge), source, line), reference
		if row.ID(r.intent) != "" {
			f[decode.FieldProviderAlias] = row.ID(r.charge)
		}
	}
	if !kind.ofPayment() {
		f[decode.FieldNote] = note(word, row.Text(r.description))
	}
}

func (r *stripeReport) emitBatch(row *table.Row, id string, day table.Time, paid money) error {
	r.fields = decode.Fields{
		decode.FieldType: reconcile.TypeBatch.String(), decode.FieldBatch: id, decode.FieldLine: id, decode.FieldAt: day.Date(),
		decode.FieldAmountMinor: paid.minorUnits(), decode.FieldCurrency: paid.currency.String(),
	}
	return r.emit(row)
}

func (r *stripeReport) emit(row *table.Row) error {
	if fault := row.Fault(); fault != nil {
		return fault
	}
	r.fields[decode.FieldProvider] = r.Provider
	return r.Emit(&r.fields)
}

func (r *stripeReport) place(row *table.Row, t table.Time) table.Time {
	if !t.HasClock || t.HasOffset {
		return t
	}
	if r.Zone == nil {
		row.Reject(r.created, NeedsZone(row.Describe(r.created)))
		return t
	}
	placed, err := t.In(r.Zone)
	if err != nil {
		row.Reject(r.created, err)
	}
	return placed
}
