package decode

import (
	"cmp"

	"github.com/go-faster/jx"

	"github.com/tieout/tieout/reconcile"
)

// Encode appends an event as the JSON that Decode reads back to the same event.
func Encode(b []byte, e *reconcile.Event) []byte {
	w := jx.Writer{Buf: b}
	w.ObjStart()
	w.FieldStart(FieldType.String())
	w.Str(e.Type.String())
	text := func(f Field, value string) {
		if value != "" {
			w.Comma()
			w.FieldStart(f.String())
			w.Str(value)
		}
	}
	amount := func(f Field, value reconcile.Optional, currency reconcile.Currency) {
		if value.Given {
			text(f, reconcile.Money{Amount: reconcile.Minor(value.Value), Currency: currency}.Decimal())
		}
	}
	number := func(f Field, value int64, given bool) {
		if given {
			w.Comma()
			w.FieldStart(f.String())
			w.Int64(value)
		}
	}

	text(FieldProvider, cmp.Or(e.Provider, e.Sender))
	text(FieldAccount, e.Account)
	text(FieldOperation, e.Operation.String())
	text(FieldReference, e.Reference)
	text(FieldOriginalReference, e.OriginalReference)
	text(FieldOutcome, e.Outcome.String())
	text(FieldStatus, e.Status.String())
	text(FieldProviderID, e.ProviderID)
	text(FieldCaptureID, e.CaptureID)
	text(FieldUTR, e.UTR)
	text(FieldProviderAlias, e.Alias)
	text(FieldOriginalProviderID, e.OriginalID)
	text(FieldCategory, e.Category.String())
	if e.Type == reconcile.TypeBank || e.Type == reconcile.TypeBatch {
		text(FieldDescription, e.Note)
	} else {
		text(FieldNote, e.Note)
	}
	text(FieldMerchant, e.Merchant)
	text(FieldBatch, e.Batch)
	text(FieldLine, e.Line)
	amount(FieldAmount, e.Amount, e.Currency)
	amount(FieldFee, e.Fee, e.PaidIn())
	amount(FieldNet, e.Net, e.PaidIn())
	text(FieldCurrency, e.Currency.String())
	text(FieldNetCurrency, e.NetCurrency.String())
	text(FieldRate, e.Rate)
	text(FieldMethod, e.Method)
	text(FieldOrderID, e.OrderID)
	amount(FieldOrderAmount, e.OrderAmount, e.Currency)
	text(FieldCounterparty, e.Counterparty)
	number(FieldDurationMS, e.DurationMS.Value, e.DurationMS.Given)
	if e.DateOnly {
		text(FieldAt, reconcile.DateOf(e.At.UTC()).String())
	} else if !e.Borrowed {
		text(FieldAt, e.At.String())
	}
	text(FieldMarks, string(e.Marks))
	number(FieldRepeat, int64(e.Repeat), e.Repeat != 0)
	if e.Type == reconcile.TypeErasure {
		text(FieldCounterparty, e.Imported.File)
	} else {
		text(FieldImportFile, e.Imported.File)
	}
	number(FieldImportRow, e.Imported.Row, e.Imported.Row != 0)
	number(FieldImportedAt, e.Imported.At.Milli(), e.Imported.At != 0)
	w.ObjEnd()
	return w.Buf
}
