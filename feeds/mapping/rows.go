package mapping

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// Columns returns the names of the columns that the mapping reads.
func (m *Mapping) Columns() []string { return slices.Sorted(maps.Keys(m.roles())) }

// Gives reports whether the mapping names a type of event as a constant.
func (m *Mapping) Gives(t reconcile.Type) bool {
	return slices.ContainsFunc(m.Events, func(e Event) bool {
		return slices.ContainsFunc(e.Rules, func(r Rule) bool { return r.Field == decode.FieldType && strings.EqualFold(r.Constant, t.String()) })
	})
}

// Rows reads the rows of one table through a mapping.
type Rows struct {
	reader    *Reader
	emit      func(*decode.Fields, *time.Location) error
	columns   map[string]table.Column
	bindings  []binding
	variables object
	row       *table.Row
}

type binding struct {
	name   string
	column table.Column
	role   role
}

// Bind finds the columns of the reader's mapping in a table. Instead of an event,
// each set of fields goes to emit, with the zone that the mapping gives its time.
func (r *Reader) Bind(t *table.Table, emit func(*decode.Fields, *time.Location) error) *Rows {
	rows := &Rows{reader: r, emit: emit, columns: map[string]table.Column{}, variables: object{}}
	roles := r.Mapping.roles()
	for _, name := range r.Mapping.Columns() {
		find := t.Find
		switch roles[name] {
		case asTime, asTimeIfItIs, asWritten:
			find = t.Times
		case asAmount, asRate:
			find = t.Numbers
		}
		rows.columns[name] = find(name)
		rows.bindings = append(rows.bindings, binding{name, rows.columns[name], roles[name]})
	}
	for _, c := range t.Header.Named() {
		if _, isBound := roles[t.Header.Name(c)]; !isBound && r.Mapping.wanted == nil {
			rows.bindings = append(rows.bindings, binding{t.Header.Name(c), c, asText})
		}
	}
	return rows
}

// Read maps one row. The error is its first fault; its other events are still given.
func (r *Rows) Read(row *table.Row) error {
	r.row = row
	for _, b := range r.bindings {
		var value Value
		text, fault := b.read(row), row.Fault()
		switch _, needsSetting := errors.AsType[table.SettingError](fault); {
		case needsSetting:
			return fault
		case fault != nil && (b.role == asNumberIfItIs || b.role == asTimeIfItIs):
			value = row.Text(b.column)
		case fault != nil:
			value = unreadable{fault}
		case text != "":
			value = text
		}
		r.variables[b.name] = value
	}
	return r.reader.emitAll(r.reader.Mapping, Scope{r.variables, &r.reader.machine, r}, time.Time{})
}

func (b binding) read(row *table.Row) string {
	switch b.role {
	case asAmount, asNumberIfItIs:
		return row.Amount(b.column)
	case asRate:
		return row.Rate(b.column)
	case asTime, asTimeIfItIs:
		return row.Time(b.column).String()
	case asID:
		return row.ID(b.column)
	}
	return row.Text(b.column)
}

// unreadable is the value of a cell that has a fault, which matters only where the value is used.
type unreadable struct{ fault error }

func firstUnreadable(values []Value) error {
	for _, value := range values {
		if cell, is := value.(unreadable); is {
			return cell.fault
		}
	}
	return nil
}

// readsDateCell reports whether an expression reads a workbook's own date, which needs no layout.
func (r *Rows) readsDateCell(e *Expression) bool {
	return slices.ContainsFunc(e.columns.results, func(name string) bool {
		column, isBound := r.columns[name]
		return isBound && r.row.IsDate(column)
	})
}
