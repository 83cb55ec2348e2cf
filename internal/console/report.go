package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/tieout/tieout/internal/desk"
)

const monthLayout = "2006-01"

type reportPage struct {
	desk.Report
	// Note is what was typed with a signature that was refused.
	Note string
}

func (v *visit) report() error {
	return v.showReport(cmp.Or(v.Form.Get("period"), "yesterday"), "")
}

func (v *visit) showReport(period, note string) error {
	report, err := v.desk.Report(v.Context(), desk.ReportQuery{Period: period})
	if err != nil {
		return err
	}
	return v.show("report", reportPage{report, note})
}

func (v *visit) sign() error {
	r := desk.SignRequest{Period: v.PostForm.Get("period"), Expect: v.PostForm.Get("expect"), Note: v.PostForm.Get("note")}
	if _, err := v.desk.Sign(v.Context(), r); v.refused(err) {
		return v.showReport(r.Period, r.Note)
	} else if err != nil {
		return err
	}
	return v.goTo(address("/report", "period", r.Period), notice{Text: "Signed. What arrives later is an adjustment in the next period."})
}

func (p reportPage) IsMonth() bool { return len(p.Period) == len(monthLayout) }

func (p reportPage) first() time.Time {
	first, _ := time.Parse(time.DateOnly, p.From)
	return first
}

func (p reportPage) Month() string { return p.first().Format(monthLayout) }

func (p reportPage) Title() string {
	if p.IsMonth() {
		return p.first().Format("January 2006")
	}
	return p.first().Format("Monday 2 January 2006")
}

// After returns the period that is so many after this one.
func (p reportPage) After(n int) string {
	if p.IsMonth() {
		return p.first().AddDate(0, n, 0).Format(monthLayout)
	}
	return p.first().AddDate(0, 0, n).Format(time.DateOnly)
}

// ledger has a row for each balance. Every row has the same lines, of which the last is the sum of the others.
type ledger []ledgerRow

type ledgerRow struct {
	desk.Balance
	Lines []desk.Line
}

func (p reportPage) Ledger() (rows ledger) {
	for _, b := range p.Balances {
		rows = append(rows, ledgerRow{b, b.Lines()})
	}
	return rows
}

// Prior has what came after its own period was signed.
func (p reportPage) Prior() (rows ledger) {
	for _, b := range p.Balances {
		if b.PriorMovements != nil {
			rows = append(rows, ledgerRow{b, append(b.PriorMovements.Lines(b.Currency), desk.Line{Name: "prior_periods", Amount: b.PriorPeriods})})
		}
	}
	return rows
}

// Shows leaves out a step that would be all zeros.
func (l ledger) Shows(column int) bool {
	return l[0].Lines[column].Name == "opening" || column == len(l[0].Lines)-1 || slices.ContainsFunc(l, func(row ledgerRow) bool { return !row.Lines[column].Amount.Decimal().IsZero() })
}
