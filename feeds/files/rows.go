package files

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/report"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// rows turns the rows of one table into events.
type rows struct {
	*reading
	foundTable
	closing *closing
	repeats repeats
	row     *table.Row
	event   reconcile.Event
	// emitted counts the events so far, held ones too.
	emitted int
	// doubtful holds the faults of the first rows, until a good row shows that the table can be read at all.
	doubtful []rowFault
}

type rowFault struct {
	row    int64
	reason error
}

// mostDoubtful is how many bad rows at a table's start make it unreadable.
const mostDoubtful = 1000

func (f *reading) readTables(tables []foundTable) error {
	held := &closing{}
	for _, t := range tables {
		r := &rows{reading: f, foundTable: t, closing: held}
		if err := r.readAll(); err != nil {
			return inFile(t.name, err)
		}
	}
	return held.release(f)
}

func (r *rows) readAll() error {
	read, err := r.bind()
	if err != nil {
		return err
	}
	filtered := r.Filtered
	err = r.Each(func(row *table.Row) error {
		before, fault := r.emitted, row.Fault()
		if r.row = row; fault == nil {
			fault = read(row)
		}
		if fault != nil {
			return r.refuse(rowFault{row.Number, fault})
		}
		if r.emitted == before {
			if r.layout.mapping == nil {
				return nil // a bank's row that only states a balance
			}
			r.Filtered++
		}
		if r.emitted > 0 {
			r.trust()
		}
		r.accept()
		return r.stopped
	})
	if err == nil && len(r.doubtful) > 1 && r.Filtered == filtered {
		return r.unreadable()
	}
	if err == nil {
		r.trust()
	}
	return err
}

func (r *rows) bind() (func(*table.Row) error, error) {
	r.Dates, r.Decimal = r.Options.Dates, r.Options.Decimal
	if format := r.layout.report; format != nil {
		r.summary.noteFormat(format.Name)
		provider := strings.ToLower(cmp.Or(r.Options.Provider, format.Provider))
		return format.Bind(r.Table, report.Settings{
			Provider: provider, Currency: r.Options.Currency, ReferenceKey: r.ReferenceKeys[provider], Zone: r.zoneOf(provider), Emit: r.emit,
		})
	}
	if m := r.layout.mapping; m != nil {
		r.summary.noteFormat("mapped table")
		r.Dates, r.Decimal = cmp.Or(r.Dates, m.Dates), cmp.Or(r.Decimal, m.Decimal)
		if lacking := layoutsWith(m).lacking(r.Header); len(lacking) > 0 {
			r.notice("%s has no column for the mapping's %s.", r.name, strings.Join(lacking, ", "))
		}
		return r.records.Bind(r.Table, r.complete).Read, nil
	}
	r.summary.noteFormat("table of events")
	own := &mapping.Reader{Mapping: mapping.OfOwnFields(r.Header)}
	return own.Bind(r.Table, r.complete).Read, nil
}

func (r *rows) zoneOf(provider string) *time.Location {
	return r.decoder.Policy.For(strings.ToLower(provider)).Calendar.Zone
}

func (r *rows) refuse(fault rowFault) error {
	_, needsSetting := errors.AsType[table.SettingError](fault.reason)
	switch {
	case r.stopped != nil:
		return r.stopped
	case needsSetting:
		return fault.reason
	case r.emitted > 0:
		r.trust()
		r.reject(r.at(fault.row), fault.reason)
	default:
		if r.doubtful = append(r.doubtful, fault); len(r.doubtful) == mostDoubtful {
			return r.unreadable()
		}
	}
	return nil
}

func (r *rows) trust() {
	for _, fault := range r.doubtful {
		r.reject(r.at(fault.row), fault.reason)
	}
	r.doubtful = nil
}

func (r *rows) unreadable() error {
	first := r.doubtful[0]
	return fmt.Errorf("none of its first %d rows can be read; in row %d, %w", len(r.doubtful), first.row, first.reason)
}

func (r *rows) at(row int64) reconcile.Origin { return reconcile.Origin{Source: r.name, Offset: row} }

// complete gives mapped fields what the options add, and an offset to their time.
func (r *rows) complete(fields *decode.Fields, zone *time.Location) error {
	kind, _ := reconcile.EventTypes.Parse(strings.ToLower(fields[decode.FieldType]))
	if kind.CanBeDateOnly() || fields[decode.FieldAmount] != "" || fields[decode.FieldAmountMinor] != "" {
		if fields[decode.FieldCurrency] = cmp.Or(fields[decode.FieldCurrency], r.Options.Currency); fields[decode.FieldCurrency] == "" {
			return decode.FieldError{Field: decode.FieldCurrency, Reason: "is missing: give it a column, or set --currency"}
		}
	}
	at, err := table.ParseTime(fields[decode.FieldAt], 0)
	if err != nil {
		return r.emit(fields) // which says what is wrong
	}
	provider, ofBank := fields[decode.FieldProvider], kind == reconcile.TypeBank || kind == reconcile.TypeStatement
	if !ofBank {
		provider = cmp.Or(provider, r.Options.Provider)
	}
	switch zone = cmp.Or(zone, r.zoneOf(provider)); {
	case at.HasOffset, !at.HasClock && kind.CanBeDateOnly():
	case ofBank: // a bank books by the day
		at.HasClock = false
	case zone == nil:
		return report.NeedsZone(fmt.Sprintf("in row %d, %s", r.row.Number, decode.Quote(fields[decode.FieldAt])))
	default:
		if at, err = at.In(zone); err != nil {
			return decode.FieldError{Field: decode.FieldAt, Reason: decode.Quote(fields[decode.FieldAt]) + " " + err.Error()}
		}
	}
	fields[decode.FieldAt] = at.String()
	return r.emit(fields)
}

func (r *rows) emit(fields *decode.Fields) error {
	e := &r.event
	if strings.EqualFold(fields[decode.FieldType], reconcile.TypeBatch.String()) {
		for i := range fields { // it is held, and must not hold the text around its row
			fields[i] = strings.Clone(fields[i])
		}
	}
	err := r.decode(fields, e)
	if err == (decode.FieldError{Field: decode.FieldProvider, Reason: "is missing"}) { //nolint:errorlint // it is not wrapped
		return fmt.Errorf("%w: give it a column, or set --provider", err)
	}
	if err != nil {
		return err
	}
	if err := r.row.CheckUnits(e.Currency, e.NetCurrency); err != nil {
		return err
	}

	switch {
	case e.Type == reconcile.TypeSettlement && e.Line != "" && r.layout.report != nil:
		err = r.repeats.numberByLine(e)
	case e.Type == reconcile.TypeSettlement, e.Type == reconcile.TypeBatch, e.Type == reconcile.TypeBank:
		err = r.repeats.numberByContent(e)
	}
	origin := r.at(r.row.Number)
	if r.emitted++; e.Type == reconcile.TypeBatch {
		err = cmp.Or(err, r.closing.hold(*e, origin))
	} else if e.Type == reconcile.TypeBank && r.layout != (layout{}) {
		err = cmp.Or(err, r.closing.noteEntry(e, origin))
	}
	if err != nil {
		r.stopped = inFile(r.name, err)
	} else if e.Type != reconcile.TypeBatch {
		r.deliver(e, origin)
	}
	return nil
}
