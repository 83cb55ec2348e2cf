package table

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Column is a position in a row.
type Column int

// Absent is a column that the header lacks. Its cells are empty.
const Absent Column = -1

// String spells a column as spreadsheets do: A, B and on to AA.
func (c Column) String() string {
	letter := string(rune('A' + c%26))
	if c < 26 {
		return letter
	}
	return (c/26 - 1).String() + letter
}

// Header is the names of the columns. They are found by their letters and digits, in any letter case.
type Header struct{ names, keys []string }

func headerOf(row *Row) Header {
	const longestName = 200
	var h Header
	for c := range row.cells {
		name := row.Text(Column(c))
		name = strings.Clone(name[:min(len(name), longestName)])
		h.names, h.keys = append(h.names, name), append(h.keys, keyOf(name))
	}
	return h
}

func keyOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// Has reports whether the header has any of the names.
func (h Header) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(h.all(name)) > 0 })
}

// Is reports whether a column has one of the names.
func (h Header) Is(c Column, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return keyOf(name) == h.keys[c] })
}

// Name returns a column's name as it is written.
func (h Header) Name(c Column) string { return h.names[c] }

// Named returns the columns that have a name.
func (h Header) Named() (columns []Column) {
	for c, name := range h.names {
		if name != "" {
			columns = append(columns, Column(c))
		}
	}
	return columns
}

// all returns the columns with a name. One that is punctuated the same beats the others, so "Fee" is not "Fee %".
func (h Header) all(name string) []Column {
	var same, alike []Column
	key := keyOf(name)
	for c := range h.keys {
		if strings.EqualFold(h.names[c], name) {
			same = append(same, Column(c))
		} else if h.keys[c] == key && key != "" {
			alike = append(alike, Column(c))
		}
	}
	if same != nil {
		return same
	}
	return alike
}
