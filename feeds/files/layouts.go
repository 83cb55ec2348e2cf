package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/feeds/mapping"
	"github.com/tieout/tieout/feeds/report"
	"github.com/tieout/tieout/feeds/table"
	"github.com/tieout/tieout/reconcile"
)

// layout says how a table's columns become events. The zero value is Tieout's own fields.
type layout struct {
	mapping *mapping.Mapping
	report  *report.Format
}

// layouts tells a table's layout by its header.
type layouts struct {
	mapping *mapping.Mapping
	columns []string
}

func layoutsWith(m *mapping.Mapping) layouts {
	if m == nil {
		return layouts{}
	}
	return layouts{m, m.Columns()}
}

// choose lets a mapping that finds only some of its columns give way to a report
// or a bank table, so that one command can read the books and the rest.
func (l layouts) choose(h table.Header) (chosen layout, known bool) {
	switch lacking := len(l.lacking(h)); {
	case len(l.columns) > 0 && lacking == 0:
		return layout{mapping: l.mapping}, true
	case report.Adyen.Recognizes(h):
		return layout{report: &report.Adyen}, true
	case report.Stripe.Recognizes(h):
		return layout{report: &report.Stripe}, true
	case (l.mapping == nil || !l.mapping.Gives(reconcile.TypeBank)) && report.Bank.Recognizes(h):
		return layout{report: &report.Bank}, true
	case 2*lacking < len(l.columns):
		return layout{mapping: l.mapping}, true
	}
	return layout{}, mapping.HasOwnFields(h)
}

func (l layouts) lacking(h table.Header) []string {
	return slices.DeleteFunc(slices.Clone(l.columns), func(name string) bool { return h.Has(name) })
}

func (l layouts) find(sheet table.Sheet) (foundTable, error) {
	var chosen layout
	t, found, err := sheet.Open(func(h table.Header) (known bool) {
		chosen, known = l.choose(h)
		return known
	})
	if err != nil {
		return foundTable{}, err
	}
	if !found {
		return foundTable{}, unknownFormatError(l.explain(t.Header))
	}
	if chosen.report == &report.Bank && t.Header.Has(decode.FieldType.String()) && mapping.HasOwnFields(t.Header) {
		var isOwn bool
		if isOwn, err = namesEventTypes(t); isOwn {
			chosen = layout{}
		}
	}
	return foundTable{Table: t, layout: chosen}, err
}

// namesEventTypes tells Tieout's own type column from a bank's, by its first word.
func namesEventTypes(t *table.Table) (isOwn bool, err error) {
	column := t.Find(decode.FieldType.String())
	_, err = t.Any(func(row *table.Row) bool {
		_, isOwn = reconcile.EventTypes.Parse(strings.ToLower(row.Text(column)))
		return row.Text(column) != ""
	})
	return isOwn, err
}

// explain is given the fullest row of a table that has no known header.
func (l layouts) explain(h table.Header) string {
	var names []string
	for _, c := range h.Named() {
		names = append(names, h.Name(c))
	}
	has := decode.Excerpt(strings.Join(names, ", "), 200)
	strange, isLikeBank := report.StrangeToBank(h)
	switch {
	case l.mapping != nil:
		return fmt.Sprintf("no row has the mapping's columns: the fullest has %s, and lacks %s", has, strings.Join(l.lacking(h), ", "))
	case isLikeBank:
		return fmt.Sprintf("this may be a bank statement, but its column %s is not one that Tieout knows: remove it, or read the table with --mapping",
			decode.Quote(h.Name(strange)))
	}
	return fmt.Sprintf("none of the first %d rows is a header that Tieout knows, and the fullest has %s: name the columns as Tieout's fields, "+
		"with at and one of type, outcome and status, or read the table with --mapping", table.HeaderWithin, has)
}
