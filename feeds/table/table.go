// Package table reads the rows of CSV files and XLSX sheets as people save
// them, and the numbers, dates and ids in their cells.
package table

import (
	"errors"
	"fmt"
	"io"
)

// grid gives rows of cells in order, and then io.EOF.
type grid interface{ next(*Row) error }

// Sheet is a CSV file or a sheet of a workbook. It can be read any number of times.
type Sheet struct {
	// Name is empty for a CSV file.
	Name   string
	Hidden bool
	// readings holds each way in which the sheet might be split into cells.
	readings []func() (grid, error)
}

const mostColumns = 1 << 14

// HeaderWithin is how many rows, empty ones aside, are searched for the header.
const HeaderWithin = 100

// Table is a sheet whose header has been found.
type Table struct {
	Header Header
	// Dates and Decimal settle the cells that can be read in two ways.
	Dates   DateOrder
	Decimal DecimalMark

	open      func() (grid, error)
	headerRow int64
	// width is the header's, or more where every row ends in a separator that the header lacks.
	width int
	// times and numbers are the columns whose cells can show how the others are spelled.
	times, numbers []Column
	surveyed       *survey
	fault          error
}

// Open takes the first row that it is told is a header. If there is none, it
// returns the table under the fullest row, for the sake of a message, and false.
func (s Sheet) Open(isHeader func(Header) bool) (t *Table, found bool, err error) {
	for _, open := range s.readings {
		rows, fault := open()
		var row Row
		for seen := 0; fault == nil && seen < HeaderWithin; seen++ {
			if fault = nextFilled(rows, &row); fault != nil || len(row.cells) > mostColumns {
				continue
			}
			under := &Table{Header: headerOf(&row), open: open, headerRow: row.Number}
			if isHeader(under.Header) {
				return under, true, under.measure()
			}
			if t == nil || len(under.Header.Named()) > len(t.Header.Named()) {
				t = under
			}
		}
		if err == nil && !errors.Is(fault, io.EOF) {
			err = fault
		}
	}
	if t == nil && err == nil {
		err = ErrNoRows
	}
	return t, false, err
}

// ErrNoRows means that a sheet has nothing in it.
var ErrNoRows = errors.New("there are no rows")

func (t *Table) measure() error {
	t.width = len(t.Header.names)
	narrowest, seen := 0, 0
	_, err := t.Any(func(row *Row) bool {
		if n := len(row.cells); n >= t.width && (narrowest == 0 || n < narrowest) {
			narrowest = n
		}
		seen++
		return seen == HeaderWithin
	})
	t.width = max(t.width, narrowest)
	return err
}

func nextFilled(rows grid, row *Row) error {
	for {
		row.cells, row.kinds, row.units, row.fault, row.unended = row.cells[:0], row.kinds[:0], row.units[:0], nil, false
		if err := rows.next(row); err != nil || row.filledFrom(0) {
			return err
		}
	}
}

// Any reads the rows below the header from their start, until one of them passes the test.
func (t *Table) Any(test func(*Row) bool) (bool, error) {
	rows, err := t.open()
	for row := (Row{table: t}); err == nil; {
		if err = nextFilled(rows, &row); err == nil && row.Number > t.headerRow && test(&row) {
			return true, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return false, err
}

// Each visits the rows of data, which leaves out repeated headers and totals. A
// row is valid until visit returns, and has a Fault if it does not fit the header.
func (t *Table) Each(visit func(*Row) error) error {
	if t.fault != nil {
		return t.fault
	}
	var stopped error
	_, err := t.Any(func(row *Row) bool {
		var isData bool
		if isData, stopped = t.isData(row); isData {
			row.checkWidth()
			stopped = visit(row)
		}
		return stopped != nil
	})
	return errors.Join(stopped, err)
}

// Find returns the column with the first of these names that the header has.
// A name that it has twice makes the table unreadable.
func (t *Table) Find(names ...string) Column {
	for _, name := range names {
		found := t.Header.all(name)
		if len(found) > 1 && t.fault == nil {
			t.fault = fmt.Errorf("columns %s and %s are both named %s: rename one", found[0], found[1], t.Header.Name(found[0]))
		}
		if len(found) > 0 {
			return found[0]
		}
	}
	return Absent
}

// Numbers is Find for a column of numbers.
func (t *Table) Numbers(names ...string) Column { return remember(&t.numbers, t.Find(names...)) }

// Times is Find for a column of dates or times.
func (t *Table) Times(names ...string) Column { return remember(&t.times, t.Find(names...)) }

func remember(columns *[]Column, c Column) Column {
	if c != Absent {
		*columns = append(*columns, c)
	}
	return c
}
