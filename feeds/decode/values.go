package decode

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/tieout/tieout/reconcile"
)

// values reads typed values from a record's fields, and keeps the first fault.
type values struct {
	rawFields
	err error
}

// FieldError is the reason for rejecting an event.
type FieldError struct {
	Field  Field
	Reason string
}

func (e FieldError) Error() string { return e.Field.String() + ": " + e.Reason }

func (v *values) reject(f Field, reason string) {
	if v.err == nil {
		v.err = FieldError{f, reason}
	}
}

func (v *values) rejectValue(f Field, value, reason string) { v.reject(f, Quote(value)+" "+reason) }

func (v *values) require(f Field, given bool) {
	if !given {
		v.reject(f, "is missing")
	}
}

// text returns a string's trimmed text or a number's digits, and "" for a field that is absent.
func (v *values) text(f Field) string {
	if !v.given.has(f) {
		return ""
	}
	return v.givenText(f)
}

func (v *values) givenText(f Field) string {
	text := v.raw[f]
	switch {
	case v.torn.has(f):
		v.reject(f, "is given twice, with different values")
		return ""
	case !v.isJSON.has(f):
		text = strings.TrimSpace(text)
	case text == "null":
		return ""
	case text[0] != '-' && (text[0] < '0' || text[0] > '9'):
		v.reject(f, "must be a string or a number")
		return ""
	}
	switch {
	case len(text) > reconcile.MaxTextBytes:
		v.reject(f, fmt.Sprintf("is over the limit of %d bytes", reconcile.MaxTextBytes))
	case !utf8.ValidString(text):
		v.reject(f, "is not valid UTF-8")
	default:
		return text
	}
	return ""
}

// body returns a field that may be a JSON value of any kind and length, or a string that holds one.
func (v *values) body(f Field) string {
	if !v.given.has(f) || v.isJSON.has(f) && v.raw[f] == "null" {
		return ""
	}
	return v.raw[f]
}

// Unquote returns the text of a JSON string that the parser has accepted.
func Unquote(json string) string {
	if strings.IndexByte(json, '\\') < 0 {
		return json[1 : len(json)-1]
	}
	text, _ := jx.DecodeStr(json).Str()
	return text
}

// word reads one of a fixed list of words in any letter case, and returns 0 for a field that is absent.
func word[T ~uint8](v *values, f Field, words reconcile.Words[T]) T {
	text := v.text(f)
	if text == "" {
		return 0
	}
	value, known := words.Parse(text)
	if !known {
		value, known = words.Parse(strings.ToLower(text))
	}
	if !known {
		v.rejectValue(f, text, "is not one of "+strings.Join(words, ", "))
	}
	return value
}

func (v *values) currency(f Field) reconcile.Currency {
	text := v.text(f)
	currency, known := reconcile.ParseCurrency(text)
	if !known && text != "" {
		v.rejectValue(f, text, "is not an ISO 4217 currency code")
	}
	return currency
}

// amount reads a field in major units, its twin in minor units, or both.
func (v *values) amount(major Field, currency reconcile.Currency, signed bool) reconcile.Optional {
	var amount reconcile.Optional
	for f, decimals := major, currency.Decimals(); f <= major+1; f, decimals = f+1, 0 {
		text := v.text(f)
		if text == "" {
			continue
		}
		v.require(FieldCurrency, currency.Given())
		units, err := reconcile.ParseDecimal(text, decimals)
		switch {
		case err == nil && units < 0 && !signed:
			v.rejectValue(f, text, "is negative")
		case err == nil && amount.Given && amount.Value != units:
			v.rejectValue(f, text, "does not agree with "+major.String())
		case err == nil:
			amount = reconcile.Some(units)
		case !errors.Is(err, reconcile.ErrTooPrecise):
			v.rejectValue(f, text, err.Error())
		case f == major:
			v.rejectValue(f, text, fmt.Sprintf("has more than the %d decimals of %s", decimals, currency))
		default:
			v.rejectValue(f, text, "is not a whole number of minor units")
		}
	}
	return amount
}

// duration reads whole milliseconds. It is not money, so a stopwatch's fraction is dropped.
func (v *values) duration() reconcile.Optional {
	text := v.text(FieldDurationMS)
	if text == "" {
		return reconcile.Optional{}
	}
	ms, err := strconv.ParseFloat(text, 64)
	if plausible := ms >= 0 && ms < 1e15; err != nil || !plausible {
		v.rejectValue(FieldDurationMS, text, "is not a number of milliseconds")
	}
	return reconcile.Some(int64(ms))
}
