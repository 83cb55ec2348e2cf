// Package spreadsheet writes CSV that is safe to open in one.
package spreadsheet

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/words"
)

// FindingColumns are the fields of a finding in CSV and JSON Lines.
var FindingColumns = []string{
	"id", "kind", "provider", "account", "operation", "reference", "order_id", "severity", "action",
	"amount_at_risk", "currency", "expected", "expected_currency", "actual", "actual_currency", "summary",
}

// Safe changes the cells that a spreadsheet would run as formulas.
func Safe(columns, cells []string) []string {
	for i, cell := range cells {
		isAmount := slices.Contains([]string{"expected", "actual", "amount", "in_balance"}, columns[i])
		if cell != "" && !isAmount && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
			cell = "'" + cell
		}
		cells[i] = words.Printable(cell)
	}
	return cells
}

// WriteFindings writes every finding that a query picks.
func WriteFindings(ctx context.Context, d desk.Service, q desk.Query, out io.Writer) error {
	columns := append(slices.Clone(FindingColumns),
		"status", "opened_at", "cleared_at", "assignee", "reason", "note", "resolved_by", "resolved_at", "proposed_by", "reopened")
	stamp := func(at *time.Time) string {
		if at == nil {
			return ""
		}
		return at.UTC().Format(time.RFC3339)
	}
	rows := csv.NewWriter(out)
	_ = rows.Write(columns) // Error has it
	err := d.EachFinding(ctx, q, func(f desk.Finding) error {
		return rows.Write(Safe(columns, []string{
			f.ID, f.Kind, f.Provider, f.Account, f.Operation, f.Reference, f.OrderID, string(f.Severity), f.Action,
			string(f.AtRisk), f.Currency, string(f.Expected), f.ExpectedCurrency, string(f.Actual), f.ActualCurrency, f.Summary,
			f.Status, stamp(&f.OpenedAt), stamp(f.ClearedAt), f.Assignee, string(f.Reason), f.Note, f.ResolvedBy, stamp(f.ResolvedAt), f.ProposedBy, strconv.FormatBool(f.Reopened),
		}))
	})
	rows.Flush()
	return cmp.Or(err, rows.Error())
}
