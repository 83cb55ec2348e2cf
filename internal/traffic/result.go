package traffic

import (
	"context"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// Finding is a finding in the words that users read.
type Finding struct {
	// Subject is the reference, an order's id, a batch, or a deposit's date.
	Subject, Kind, Action, AtRisk string
}

// Result is what is said of a body of traffic, whose references are all different.
type Result struct {
	// States is by reference.
	States   map[string]string
	Findings map[Finding]int
}

// NewResult returns an empty Result.
func NewResult() Result { return Result{States: map[string]string{}, Findings: map[Finding]int{}} }

// Found reads a Result from the views that users query.
func Found(ctx context.Context, db *sink.DB) (Result, error) {
	found := NewResult()
	var reference, state string
	err := db.Query(ctx, "SELECT reference, state FROM payments", nil, []any{&reference, &state}, func() error {
		if _, twice := found.States[reference]; twice {
			state = "listed twice"
		}
		found.States[reference] = state
		return nil
	})
	if err != nil {
		return found, err
	}

	var (
		f      Finding
		atRisk decimal.Decimal
		code   string
	)
	return found, db.Query(ctx, `SELECT multiIf(kind = 'unknown_deposit', left(reference, 10), operation = '', 'batch ' || reference, reference = '', order_id, reference),
		kind, action, amount_at_risk, currency FROM open_findings`,
		nil, []any{&f.Subject, &f.Kind, &f.Action, &atRisk, &code}, func() error {
			currency, _ := reconcile.ParseCurrency(code)
			f.AtRisk = atRisk.StringFixed(int32(currency.Decimals())) + " " + code
			found.Findings[f]++
			return nil
		})
}

// Differences describes, one a line, where found departs from what was planted.
func (planted Result) Differences(found Result) []string {
	var lines []string
	for reference, state := range planted.States {
		if found.States[reference] != state {
			lines = append(lines, fmt.Sprintf("payment %s is %q, and should be %q", reference, found.States[reference], state))
		}
	}
	for reference := range found.States {
		if _, exists := planted.States[reference]; !exists {
			lines = append(lines, fmt.Sprintf("payment %s was never made", reference))
		}
	}
	for f, count := range planted.Findings {
		if found.Findings[f] < count {
			lines = append(lines, fmt.Sprintf("missed finding: %v", f))
		}
	}
	for f, count := range found.Findings {
		if planted.Findings[f] < count {
			lines = append(lines, fmt.Sprintf("false finding: %v", f))
		}
	}
	slices.Sort(lines)
	return lines
}
