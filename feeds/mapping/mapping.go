// Package mapping turns records of any shape into events, as the policy file describes.
package mapping

import (
	"slices"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Mapping says which events a record gives. It is safe for concurrent use.
type Mapping struct {
	Debezium bool
	Events   []Event
	// Dates, Decimal and Sheet are for tables.
	Dates   table.DateOrder
	Decimal table.DecimalMark
	Sheet   string
	// wanted holds the names of the members that the mapping reads, or is nil if it may read any.
	wanted map[string]string
}

// Event describes one kind of event in a record.
type Event struct {
	// Each, if set, gives a list, with an event for each $item.
	Each *Expression
	// When holds conditions that must all be met.
	When  []*Expression
	Rules []Rule
	// Decimals holds the currencies whose minor unit, in this source, is not ISO 4217's.
	Decimals map[reconcile.Currency]int
}

// New returns a mapping that is ready for use.
func New(debezium bool, events []Event) *Mapping {
	return &Mapping{Debezium: debezium, Events: events, wanted: namesRead(debezium, events)}
}

// namesRead returns the names of the members that the events read, or nil if they may read any.
func namesRead(debezium bool, events []Event) map[string]string {
	var names []string
	if debezium {
		names = slices.Clone(debeziumNames)
	}
	for _, e := range events {
		expressions := append([]*Expression{e.Each}, e.When...)
		for _, rule := range e.Rules {
			if rule.Field == decode.FieldHTTPBody {
				return nil
			}
			expressions = append(expressions, rule.From)
		}
		for _, x := range expressions {
			if x == nil {
				continue
			}
			if x.readsAny {
				return nil
			}
			names = append(names, x.names...)
		}
	}
	wanted := map[string]string{}
	for _, name := range names {
		wanted[name] = name
	}
	return wanted
}

// native reads Tieout's own fields from a record that is not JSON.
var native = func() *Mapping {
	var e Event
	for field, name := range decode.FieldNames {
		e.Rules = append(e.Rules, Rule{Field: decode.Field(field), From: MustCompile(name)})
	}
	return New(false, []Event{e})
}()
