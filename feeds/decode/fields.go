package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/go-faster/jx"
)

// Field is one of the fields that an event may have.
type Field uint8

// The fields.
const (
	FieldType Field = iota
	FieldProvider
	FieldAccount
	FieldOperation
	FieldReference
	FieldOriginalReference
	FieldAt
	FieldCurrency
	FieldOutcome
	FieldHTTPStatus
	FieldHTTPBody
	FieldOrderID
	FieldCounterparty
	FieldDurationMS
	FieldStatus
	FieldProviderID
	FieldCaptureID
	FieldUTR
	FieldNote
	FieldBatch
	FieldLine
	FieldProviderAlias
	FieldOriginalProviderID
	FieldCategory
	FieldNetCurrency
	FieldRate
	FieldMethod
	FieldMerchant
	FieldDescription
	FieldMarks
	FieldRepeat
	FieldImportFile
	FieldImportRow
	FieldImportedAt
	// Each amount is followed by its twin in minor units.
	FieldAmount
	FieldAmountMinor
	FieldOrderAmount
	FieldOrderAmountMinor
	FieldFee
	FieldFeeMinor
	FieldNet
	FieldNetMinor
	fieldCount
)

// Fields holds the text of each field of an event. Empty is absent.
type Fields [fieldCount]string

// FieldNames is how users spell the fields.
var FieldNames = Fields{
	"type", "provider", "account", "operation", "reference", "original_reference", "at", "currency",
	"outcome", "http_status", "http_body", "order_id", "counterparty", "duration_ms",
	"status", "provider_id", "capture_id", "utr", "note", "batch", "line",
	"provider_alias", "original_provider_id", "category", "net_currency", "rate", "method", "merchant", "description", "marks", "repeat",
	"import_file", "import_row", "imported_at",
	"amount", "amount_minor", "order_amount", "order_amount_minor", "fee", "fee_minor", "net", "net_minor",
}

// IsAmount reports whether f is an amount in major units.
func (f Field) IsAmount() bool { return f >= FieldAmount && (f-FieldAmount)%2 == 0 }

// IsMinor reports whether f is an amount in minor units. The field before it is its twin.
func (f Field) IsMinor() bool { return f >= FieldAmount && !f.IsAmount() }

var fieldsByName = func() map[string]Field {
	byName := map[string]Field{}
	for f, name := range FieldNames {
		byName[name] = Field(f)
	}
	return byName
}()

func (f Field) String() string { return FieldNames[f] }

// rawFields holds each field's JSON as it was written. It shares the record's memory.
type rawFields struct {
	json Fields
	// exact marks the fields whose name was in lower case, and torn those given twice with different values.
	exact, torn [fieldCount]bool
}

func (r *rawFields) read(d *jx.Decoder, record []byte) error {
	*r = rawFields{}
	d.ResetBytes(bytes.TrimPrefix(record, []byte("\ufeff")))
	switch next := d.Next(); {
	case next == jx.Object:
	case next == jx.Array:
		return errors.New("the record is a JSON array: put one object in each record or line")
	case len(bytes.TrimSpace(record)) == 0:
		return errors.New("the record is empty")
	default:
		return errors.New("the record is not a JSON object")
	}
	if err := d.ObjBytes(r.readField); err != nil {
		return NotJSON(err)
	}
	if err := d.Skip(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a second, unfinished value
		return errors.New("the record goes on after its JSON object: put one object in each record or line")
	}
	return nil
}

func (r *rawFields) readField(d *jx.Decoder, name []byte) error {
	f, exact := fieldsByName[string(name)]
	if !exact {
		var known bool
		if f, known = fieldsByName[strings.ToLower(string(bytes.TrimSpace(name)))]; !known {
			return d.Skip()
		}
	}
	d.Next() // skips the space before the value
	raw, err := d.Raw()
	value := unsafe.String(unsafe.SliceData(raw), len(raw))
	switch {
	case exact && !r.exact[f], r.json[f] == "":
		r.json[f], r.exact[f], r.torn[f] = value, exact, false
	case exact == r.exact[f] && value != r.json[f]:
		r.torn[f] = true
	}
	return err
}

// NotJSON returns the reason for rejecting a record that the parser refused.
// It drops the parser's account of where it was, which can run to the depth of the nesting.
func NotJSON(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("the record is not valid JSON: %w", err)
}
