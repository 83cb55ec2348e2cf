package decode

import (
	"bytes"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"
	"unsafe"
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

// fieldsByLength holds the fields by the length of their names, which leaves few to compare.
var fieldsByLength = func() (byLength [24][]Field) {
	for f, name := range FieldNames {
		byLength[len(name)] = append(byLength[len(name)], Field(f))
	}
	return byLength
}()

func fieldNamed(name []byte) (Field, bool) {
	if len(name) < len(fieldsByLength) {
		for _, f := range fieldsByLength[len(name)] {
			if FieldNames[f][0] == name[0] && FieldNames[f] == string(name) {
				return f, true
			}
		}
	}
	return 0, false
}

func (f Field) String() string { return FieldNames[f] }

// fieldSet has a bit for each field.
type fieldSet uint64

func (s fieldSet) has(f Field) bool { return s&(1<<f) != 0 }

func (s *fieldSet) set(f Field, to bool) {
	if *s &^= 1 << f; to {
		*s |= 1 << f
	}
}

// rawFields holds the text of each field that is a string, and the JSON of any other. It shares the record's memory.
type rawFields struct {
	raw Fields
	// exact holds the fields whose name was in lower case, and torn those given twice with different values.
	given, isJSON, exact, torn fieldSet
	// lowered is a name in lower case.
	lowered []byte
}

func (r *rawFields) read(m *members, record []byte) error {
	r.given, r.exact, r.torn = 0, 0, 0
	switch m.rest = bytes.TrimPrefix(record, []byte("\ufeff")); {
	case m.take('{'):
	case m.take('['):
		return errors.New("the record is a JSON array: put one object in each record or line")
	case len(bytes.TrimSpace(record)) == 0:
		return errors.New("the record is empty")
	default:
		return errors.New("the record is not a JSON object")
	}
	if err := m.each(r.readField); err != nil {
		return NotJSON(err)
	}
	if m.skipSpace(); len(m.rest) > 0 {
		return errors.New("the record goes on after its JSON object: put one object in each record or line")
	}
	return nil
}

func (r *rawFields) readField(name []byte, value member) {
	f, exact := fieldNamed(name)
	if !exact {
		r.lowered = r.lowered[:0]
		for _, char := range string(bytes.TrimSpace(name)) {
			r.lowered = utf8.AppendRune(r.lowered, unicode.ToLower(char))
		}
		var known bool
		if f, known = fieldNamed(r.lowered); !known {
			return
		}
	}
	text := unsafe.String(unsafe.SliceData(value.raw), len(value.raw))
	switch {
	case exact && !r.exact.has(f), !r.given.has(f):
		r.raw[f] = text
		r.given.set(f, true)
		r.isJSON.set(f, value.isJSON)
		r.exact.set(f, exact)
		r.torn.set(f, false)
	case exact == r.exact.has(f) && (text != r.raw[f] || value.isJSON != r.isJSON.has(f)):
		r.torn.set(f, true)
	}
}

// NotJSON returns the reason for rejecting a record that the parser refused.
// It drops the parser's account of where it was, which can run to the depth of the nesting.
func NotJSON(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("the record is not valid JSON: %w", err)
}
