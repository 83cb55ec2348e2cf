package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/reconcile"
)

// isData tells a row of data from a repeated header or a row of totals.
func (t *Table) isData(row *Row) (bool, error) {
	for _, c := range t.times {
		if text := row.Text(c); text != "" && isDigit(text[0]) {
			return true, nil
		}
	}
	if isHeader, err := t.repeatsHeader(row); isHeader {
		return false, err
	}
	isTotals, err := t.isTotals(row)
	return !isTotals && err == nil, err
}

// repeatsHeader fails for a header in another order, below which every cell would be taken for another.
func (t *Table) repeatsHeader(row *Row) (bool, error) {
	var known, inPlace, filled int
	for c := range row.cells {
		text := row.Text(Column(c))
		if text == "" {
			continue
		}
		if filled++; isDigit(text[0]) && !slices.Contains(t.Header.names, text) {
			return false, nil
		}
		if key := keyOf(text); c < len(t.Header.keys) && t.Header.keys[c] == key {
			known, inPlace = known+1, inPlace+1
		} else if key != "" && slices.Contains(t.Header.keys, key) {
			known++
		}
	}
	switch {
	case known < 2 || 2*known <= filled:
		return false, nil
	case inPlace == filled:
		return true, nil
	}
	return true, fmt.Errorf("row %d is a header that differs from the one in row %d: put each table in a file of its own", row.Number, t.headerRow)
}

var totalsLabel = regexp.MustCompile(`(?i)^((grand|sub|net|page) ?-?)?(totals?|sum|summe|gesamt|gesamtsumme|totaal|totale|totales|suma|razem)` +
	`( +(amount|general|général|for .*|of .*|\(.*\)|[a-z]{3}))? *:?$`)

// SaysTotal reports whether a text is what a row of totals is labelled with.
func SaysTotal(text string) bool { return totalsLabel.MatchString(text) }

// isTotals recognises a row that has only figures, and either a word such as Total or nothing below it.
func (t *Table) isTotals(row *Row) (bool, error) {
	var labelled, hasOther bool
	for i := range row.cells {
		c := Column(i)
		text := row.Text(c)
		_, isCurrency := reconcile.ParseCurrency(text)
		switch {
		case SaysTotal(text):
			labelled = true
		case text == "" || isCurrency:
		case !strings.ContainsAny(text, digits) || slices.Contains(t.times, c):
			return false, nil
		case !slices.Contains(t.numbers, c):
			if _, err := parseNumber(text, Point); err != nil && !isDigit(text[0]) {
				return false, nil
			}
			hasOther = true
		}
	}
	if labelled || hasOther {
		return labelled, nil
	}
	found, err := t.survey()
	return row.Number == found.lastRow, err
}
