package mapping

import (
	"fmt"
	"slices"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
)

// synonyms are what else a column may be called, in the order of preference.
var synonyms = map[decode.Field][]string{
	decode.FieldAt:        {"timestamp", "datetime", "created at", "created", "date", "time"},
	decode.FieldReference: {"ref", "payment reference"},
	decode.FieldOrderID:   {"order", "order number"},
	decode.FieldCurrency:  {"currency code", "ccy"},
	decode.FieldAmount:    {"gross"},
	decode.FieldFee:       {"fees"},
}

func namesOf(f decode.Field) []string { return append([]string{f.String()}, synonyms[f]...) }

// HasOwnFields reports whether a header has, under Tieout's own names, a time and something that tells the type of event.
func HasOwnFields(h table.Header) bool {
	return h.Has(decode.FieldType.String(), decode.FieldOutcome.String(), decode.FieldStatus.String(), decode.FieldHTTPStatus.String()) &&
		h.Has(namesOf(decode.FieldAt)...)
}

// OfOwnFields returns the mapping that reads each field from the column of its name.
func OfOwnFields(h table.Header) *Mapping {
	var e Event
	for field := range decode.Field(len(decode.FieldNames)) {
		names := namesOf(field)
		i := slices.IndexFunc(names, func(name string) bool { return h.Has(name) })
		if i < 0 {
			continue
		}
		source := fmt.Sprintf("$env[%q]", names[i])
		if names[i] == "date" && h.Has("time") {
			source = `trim(text(date) + " " + text(time))`
		}
		from := MustCompile(source)
		from.source, from.columns.results = field.String(), from.columns.all
		e.Rules = append(e.Rules, Rule{Field: field, From: from})
	}
	return New(false, []Event{e})
}
