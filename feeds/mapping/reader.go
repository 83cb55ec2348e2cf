package mapping

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/expr-lang/expr/vm"
	"github.com/go-faster/jx"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/reconcile"
)

// Reader turns records into events. It is not safe for concurrent use.
type Reader struct {
	Decoder decode.Decoder
	// Mapping is nil for records that have Tieout's own fields.
	Mapping *Mapping
	// Event is given each event, which shares the record's memory and is valid only until it returns.
	Event func(*reconcile.Event)
	// RejectedItem, if set, takes the faults of single items of a list, which are then not the record's.
	RejectedItem func(item Value, reason error)
	// Items counts the items that each has gone through.
	Items int

	// mapped and filled mark the fields that a plain path was followed for, and that got a value.
	mapped, filled [len(decode.FieldNames)]bool
	// metBank means that the latest record gave the fields of a bank entry.
	metBank bool
	json    jx.Decoder
	machine vm.VM
	event   reconcile.Event
	fields  decode.Fields
}

// ReadJSON reads a record. An event with no time borrows logged, unless that is
// zero. The error is the reason for the record's first fault; its other events are still given.
func (r *Reader) ReadJSON(record []byte, logged time.Time) error {
	if r.metBank = false; r.Mapping == nil {
		err := r.Decoder.Decode(record, logged, &r.event)
		if err == nil {
			r.Event(&r.event)
		}
		return err
	}
	if r.Mapping.Debezium && len(bytes.TrimSpace(record)) == 0 {
		return nil // the tombstone that follows a delete
	}
	if len(record) > decode.MaxRecordBytes {
		return decode.ErrTooLong
	}
	value, err := parseJSON(&r.json, record, r.Mapping.wanted)
	if err != nil {
		return err
	}
	return r.ReadValue(value, logged)
}

// ReadValue is ReadJSON for a record that has been parsed. It may add variables to the record.
func (r *Reader) ReadValue(record Value, logged time.Time) (fault error) {
	m := cmp.Or(r.Mapping, native)
	variables := variablesOf(record)
	if r.metBank = false; m.Debezium {
		if variables, fault = openDebezium(record); variables == nil {
			return fault
		}
	}
	return r.emitAll(m, Scope{variables: variables, machine: &r.machine}, logged)
}

func (r *Reader) emitAll(m *Mapping, scope Scope, logged time.Time) (fault error) {
	for i := range m.Events {
		if e := &m.Events[i]; e.Each == nil {
			fault = cmp.Or(fault, r.emit(e, scope, logged))
		} else {
			fault = cmp.Or(fault, r.emitEach(e, scope, logged))
		}
	}
	return fault
}

func (r *Reader) emitEach(e *Event, scope Scope, logged time.Time) (fault error) {
	list, err := scope.Value(e.Each)
	items, isList := list.([]Value)
	if err == nil && !isList {
		// A misspelled name would otherwise drop every record in silence.
		err = errors.New("is not a list; add ?? [] if it may be missing")
	}
	if err != nil {
		return fmt.Errorf("each: %s %w", e.Each, err)
	}
	r.Items += len(items)
	for i, item := range items {
		scope.Set("$item", item)
		if err := r.emit(e, scope, logged); err != nil && r.RejectedItem != nil {
			r.RejectedItem(item, err)
		} else if err != nil && fault == nil {
			fault = fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return fault
}

func (r *Reader) emit(e *Event, scope Scope, logged time.Time) error {
	for _, condition := range e.When {
		if holds, err := scope.Holds(condition); err != nil {
			return fmt.Errorf("when: %s %w", condition, err)
		} else if !holds {
			return nil
		}
	}
	clear(r.fields[:])
	var fault error
	for i := range e.Rules {
		text, err := e.Rules[i].text(scope)
		if errors.Is(err, errSkip) {
			return nil
		}
		if r.fields[e.Rules[i].Field] = text; err != nil && fault == nil {
			fault = decode.FieldError{Field: e.Rules[i].Field, Reason: err.Error()}
		}
	}
	for i := range e.Rules {
		f, from := e.Rules[i].Field, e.Rules[i].From
		r.mapped[f] = r.mapped[f] || from != nil && from.path != nil
		r.filled[f] = r.filled[f] || r.fields[f] != ""
	}
	r.metBank = r.metBank || strings.EqualFold(r.fields[decode.FieldType], reconcile.TypeBank.String())
	if fault == nil {
		e.convertMinorUnits(&r.fields)
		fault = r.deliver(e, scope, logged)
	}
	if fault != nil {
		return e.explain(fault)
	}
	return nil
}

func (r *Reader) deliver(e *Event, scope Scope, logged time.Time) error {
	if scope.rows != nil {
		return scope.rows.emit(&r.fields, e.zone())
	}
	err := r.Decoder.FromFields(&r.fields, logged, &r.event)
	if err == nil {
		r.Event(&r.event)
	}
	return err
}

// KeptPayload is decode.KeptPayload for the latest record, which may be a bank entry only by its mapping.
func (r *Reader) KeptPayload(record []byte) string {
	if r.metBank || r.Mapping != nil && r.Mapping.Gives(reconcile.TypeBank) {
		return ""
	}
	return decode.KeptPayload(record)
}

// zone is the one in which the mapping says that its times are written, if it does.
func (e *Event) zone() *time.Location {
	for i := range e.Rules {
		if e.Rules[i].Zone != nil {
			return e.Rules[i].Zone
		}
	}
	return nil
}

// Unfilled names the fields whose path, which may be misspelled, no record has had a value at.
// Other expressions may give nothing on purpose.
func (r *Reader) Unfilled() (names []string) {
	for f, name := range decode.FieldNames {
		if r.mapped[f] && !r.filled[f] {
			names = append(names, name)
		}
	}
	return names
}

func (e *Event) convertMinorUnits(fields *decode.Fields) {
	if len(e.Decimals) == 0 {
		return
	}
	for f := decode.FieldAmountMinor; f <= decode.FieldNetMinor; f += 2 {
		code := fields[decode.FieldCurrency]
		if f == decode.FieldFeeMinor || f == decode.FieldNetMinor {
			code = cmp.Or(fields[decode.FieldNetCurrency], code)
		}
		currency, _ := reconcile.ParseCurrency(code)
		if decimals, differs := e.Decimals[currency]; differs && fields[f] != "" {
			fields[f-1], fields[f] = scaled(fields[f], decimals), ""
		}
	}
}

// explain adds where a faulty field came from.
func (e *Event) explain(fault error) error {
	field, isField := errors.AsType[decode.FieldError](fault)
	if !isField {
		return fault
	}
	for _, rule := range e.Rules {
		twin := rule.Field.IsMinor() && rule.Field-1 == field.Field
		if (rule.Field == field.Field || twin) && rule.From != nil && rule.From.source != rule.Field.String() {
			return fmt.Errorf("%w (mapped from %s)", fault, rule.From)
		}
	}
	return fault
}
