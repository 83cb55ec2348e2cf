package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
)

// OpenWork sums the open findings. A Total's Count is of findings, and its money counts each payment once, at its largest finding.
type OpenWork struct {
	Open uint64 `json:"open"`
	// AtRisk is by currency, and BySeverity has all three, the most urgent first.
	AtRisk     []Total         `json:"at_risk"`
	BySeverity []SeverityCount `json:"by_severity"`
	// ByProvider adds up to AtRisk. ByKind may add up to more, since a payment may have several kinds.
	// Both are by currency, and then the largest first.
	ByProvider []Exposure `json:"by_provider"`
	ByKind     []Exposure `json:"by_kind"`
	// Ageing has every band, the youngest first, and adds up to AtRisk.
	Ageing []AgeBand `json:"ageing"`
	// Unassigned findings have no assignee, and those AwaitingApproval a write-off that was proposed.
	Unassigned       uint64 `json:"unassigned"`
	AwaitingApproval uint64 `json:"awaiting_approval"`
}

// SeverityCount is how many open findings have a severity.
type SeverityCount struct {
	Severity reconcile.Severity `json:"severity"`
	Count    uint64             `json:"count"`
}

// Exposure is what is at risk at a provider in one currency. An order's findings have no provider.
type Exposure struct {
	Provider string `json:"provider"`
	Kind     string `json:"kind,omitempty"`
	Total
	Critical       uint64    `json:"critical"`
	OldestOpenedAt time.Time `json:"oldest_opened_at"`
}

// AgeBand is the open findings of an age.
type AgeBand struct {
	Age string `json:"age"`
	// MinDays and MaxDays are for the filters older_than and newer_than. The last band has no MaxDays.
	MinDays  uint8   `json:"min_days"`
	MaxDays  uint8   `json:"max_days,omitempty"`
	Count    uint64  `json:"count"`
	Critical uint64  `json:"critical"`
	AtRisk   []Total `json:"at_risk"`
}

// ageBands are those of the ageing view.
func ageBands() []AgeBand {
	return []AgeBand{{Age: "under 1 day", MaxDays: 1}, ageBand(1, 3), ageBand(3, 7), ageBand(7, 30), {Age: "over 30 days", MinDays: 30}}
}

func ageBand(from, to uint8) AgeBand {
	return AgeBand{Age: fmt.Sprintf("%d to %d days", from, to), MinDays: from, MaxDays: to}
}

// sumOpenWork reads the findings once, in groups that are fine enough for every sum.
func (d *Desk) sumOpenWork(ctx context.Context, w *OpenWork) error {
	*w = OpenWork{
		AtRisk: []Total{}, ByProvider: []Exposure{}, ByKind: []Exposure{}, Ageing: ageBands(),
		BySeverity: []SeverityCount{{Severity: reconcile.Critical}, {Severity: reconcile.Warning}, {Severity: reconcile.Info}},
	}
	for i := range w.Ageing {
		w.Ageing[i].AtRisk = []Total{}
	}
	var (
		group                Exposure
		severity             reconcile.Severity
		minDays              uint8
		whole, once          decimal.Decimal
		unassigned, proposed uint64
	)
	err := d.DB.Query(ctx, `SELECT provider, kind, currency, severity, min_days, count(), countIf(severity = 'critical'), min(opened_at),
			sum(amount_at_risk), sum(counted_once), countIf(assignee = ''), countIf(proposed_by != '')
		FROM exposure_rows GROUP BY currency, provider, kind, severity, min_days ORDER BY currency`, nil,
		[]any{&group.Provider, &group.Kind, &group.Currency, (*string)(&severity), &minDays, &group.Count, &group.Critical, &group.OldestOpenedAt, &whole, &once, &unassigned, &proposed},
		func() error {
			w.Open, w.Unassigned, w.AwaitingApproval = w.Open+group.Count, w.Unassigned+unassigned, w.AwaitingApproval+proposed
			group.Amount = amountOf(whole, group.Currency)
			w.ByKind = withExposure(w.ByKind, group)
			group.Kind, group.Amount = "", amountOf(once, group.Currency)
			w.ByProvider, w.AtRisk = withExposure(w.ByProvider, group), withTotal(w.AtRisk, group.Total)
			for i := range w.BySeverity {
				if s := &w.BySeverity[i]; s.Severity == severity {
					s.Count += group.Count
				}
			}
			for i := range w.Ageing {
				if band := &w.Ageing[i]; band.MinDays == minDays {
					band.Count, band.Critical, band.AtRisk = band.Count+group.Count, band.Critical+group.Critical, withTotal(band.AtRisk, group.Total)
				}
			}
			return nil
		})
	for _, list := range [][]Exposure{w.ByProvider, w.ByKind} {
		slices.SortFunc(list, func(a, b Exposure) int {
			return cmp.Or(cmp.Compare(a.Currency, b.Currency), b.Amount.Decimal().Cmp(a.Amount.Decimal()), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Kind, b.Kind))
		})
	}
	return err
}

func (t Total) plus(u Total) Total {
	return Total{t.Currency, amountOf(t.Amount.Decimal().Add(u.Amount.Decimal()), t.Currency), t.Count + u.Count}
}

func withTotal(totals []Total, more Total) []Total {
	i := slices.IndexFunc(totals, func(t Total) bool { return t.Currency == more.Currency })
	if i < 0 {
		return append(totals, more)
	}
	totals[i] = totals[i].plus(more)
	return totals
}

func withExposure(list []Exposure, more Exposure) []Exposure {
	i := slices.IndexFunc(list, func(e Exposure) bool {
		return e.Currency == more.Currency && e.Provider == more.Provider && e.Kind == more.Kind
	})
	if i < 0 {
		return append(list, more)
	}
	e := &list[i]
	if e.Total, e.Critical = e.plus(more.Total), e.Critical+more.Critical; more.OldestOpenedAt.Before(e.OldestOpenedAt) {
		e.OldestOpenedAt = more.OldestOpenedAt
	}
	return list
}
