// Package decode reads and writes Tieout's own JSON events.
package decode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// MaxRecordBytes is the size of the largest record or line that is read.
const MaxRecordBytes = 1 << 20

// ErrTooLong is the reason for rejecting a record over MaxRecordBytes.
var ErrTooLong = fmt.Errorf("the record is over the limit of %d MiB", MaxRecordBytes>>20)

// Decoder turns JSON records into events. It is not safe for concurrent use.
type Decoder struct {
	Policy *reconcile.Policy
	// Defaults are given to events that name no provider, account, operation or reference.
	Defaults reconcile.Identity

	// fromProvider means that the records come from the account in Defaults, which speaks only for itself.
	fromProvider bool
	json         members
	values       values
}

// ForAccount returns a Decoder for what one provider account sends.
func ForAccount(policy *reconcile.Policy, a reconcile.AccountID) Decoder {
	return Decoder{Policy: policy, Defaults: reconcile.Identity{Provider: a.Provider, Account: a.Account}, fromProvider: true}
}

// Decode reads one record into e, which then shares the record's memory.
// An event with no time borrows logged, unless that is zero. An error is the
// reason for rejecting the record, with card numbers masked.
func (d *Decoder) Decode(record []byte, logged time.Time, e *reconcile.Event) error {
	if len(record) > MaxRecordBytes {
		return ErrTooLong
	}
	if err := d.values.read(&d.json, record); err != nil {
		return err
	}
	return d.event(logged, e)
}

// FromFields is Decode for an event that a mapping has already taken apart.
func (d *Decoder) FromFields(fields *Fields, logged time.Time, e *reconcile.Event) error {
	d.values.rawFields = rawFields{raw: *fields}
	for f := range fieldCount {
		if fields[f] != "" {
			d.values.given |= 1 << f
		}
	}
	return d.event(logged, e)
}

func (d *Decoder) event(logged time.Time, e *reconcile.Event) error {
	v := &d.values
	v.err, *e = nil, reconcile.Event{}
	e.Type = v.eventType()
	terms := d.identify(e)
	v.readTime(e, terms.Calendar.Zone, logged)
	v.readDetails(e, d.Policy, terms)
	v.readImported(e)
	if d.fromProvider && (e.Type == reconcile.TypeAttempt || !concernsProvider(e.Type)) {
		v.rejectValue(FieldType, e.Type.String(), "cannot come from a provider")
	}
	if d.fromProvider && e.Provider != d.Defaults.Provider {
		v.rejectValue(FieldProvider, e.Provider, "is not the provider that sent it")
	}
	if terms.Profile == "unipay" {
		v.checkRRN(e)
	}
	return v.err
}

func concernsProvider(t reconcile.Type) bool {
	return t != reconcile.TypeBank && t != reconcile.TypeStatement && !t.TakesBack()
}

func (d *Decoder) identify(e *reconcile.Event) *reconcile.Terms {
	v := &d.values
	if !concernsProvider(e.Type) {
		e.Account = v.text(FieldAccount)
		return d.Policy.For(strings.ToLower(v.text(FieldProvider)))
	}
	e.Provider = strings.ToLower(cmp.Or(v.text(FieldProvider), d.Defaults.Provider))
	v.require(FieldProvider, e.Provider != "")
	terms := d.Policy.For(e.Provider)
	e.Account = cmp.Or(v.text(FieldAccount), d.Defaults.Account)
	if e.Type == reconcile.TypeSettlement || e.Type == reconcile.TypeBatch {
		if e.Merchant = v.text(FieldMerchant); e.Account == "" && slices.Contains(terms.Accounts, e.Merchant) {
			e.Account = e.Merchant
		}
	}
	if e.Account = cmp.Or(e.Account, terms.Account); e.Type == reconcile.TypeBatch {
		return terms
	}

	e.Subject, e.Reference = reconcile.SubjectPayment, cmp.Or(v.text(FieldReference), d.Defaults.Reference)
	v.require(FieldReference, e.Reference != "" || e.Type == reconcile.TypeSettlement || e.Type == reconcile.TypeNotice && v.text(FieldProviderID) != "")
	e.Operation = cmp.Or(word(v, FieldOperation, reconcile.Operations), d.Defaults.Operation, reconcile.Payment)
	if e.Operation == reconcile.Refund {
		e.OriginalReference = v.text(FieldOriginalReference)
	}
	return terms
}

func (v *values) eventType() reconcile.Type {
	switch t := word(v, FieldType, reconcile.EventTypes); {
	case t != 0:
		return t
	case v.text(FieldOutcome) != "":
		return reconcile.TypeAttempt
	case v.text(FieldStatus) != "":
		return reconcile.TypeStatus
	case v.text(FieldHTTPStatus) == "":
		v.reject(FieldType, "is missing, and there is no outcome or status to tell it from")
	}
	return reconcile.TypeAttempt
}

func (v *values) readDetails(e *reconcile.Event, policy *reconcile.Policy, terms *reconcile.Terms) {
	switch e.Type {
	case reconcile.TypeAttempt:
		e.ProviderID = v.text(FieldProviderID)
		if e.Outcome = word(v, FieldOutcome, reconcile.Outcomes); e.Outcome == 0 {
			v.readAnswer(e, terms.Profile)
		}
		v.require(FieldOutcome, e.Outcome != 0)
	case reconcile.TypeStatus:
		e.Status = word(v, FieldStatus, reconcile.Statuses)
		v.require(FieldStatus, e.Status != 0)
	case reconcile.TypeWithdrawal, reconcile.TypeErasure:
		return
	}

	e.Currency = v.currency(FieldCurrency)
	e.Amount = v.amount(FieldAmount, e.Currency, e.Type == reconcile.TypeBank || e.Type == reconcile.TypeBatch)
	v.require(FieldAmount, e.Amount.Given || e.Type != reconcile.TypeAttempt && e.Type != reconcile.TypeSettlement && e.Type != reconcile.TypeBank)
	if e.Type.CanBeDateOnly() {
		v.require(FieldCurrency, e.Currency.Given())
		e.Repeat = uint32(v.count(FieldRepeat, 32))
	}

	switch e.Type {
	case reconcile.TypeAttempt:
		e.OrderID, e.Counterparty = v.text(FieldOrderID), v.text(FieldCounterparty)
		e.OrderAmount = v.amount(FieldOrderAmount, e.Currency, false)
		e.DurationMS = v.duration()
	case reconcile.TypeStatus:
		e.ProviderID, e.CaptureID, e.UTR = v.text(FieldProviderID), v.text(FieldCaptureID), v.text(FieldUTR)
		e.Alias = v.text(FieldProviderAlias)
	case reconcile.TypeNotice:
		e.ProviderID, e.Line, e.Note = v.text(FieldProviderID), v.text(FieldLine), Mask(v.text(FieldNote))
		e.Category = word(v, FieldCategory, reconcile.Categories)
	case reconcile.TypeSettlement:
		v.readLine(e)
	case reconcile.TypeBatch:
		v.readBatch(e)
	case reconcile.TypeBank:
		v.readEntry(e, policy)
	}
}
