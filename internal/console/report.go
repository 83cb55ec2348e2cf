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
	yesterday := v.desk.Now().In(clock{v.desk}.zone()).AddDate(0, 0, -1).Format(time.DateOnly)
	return v.showReport(cmp.Or(v.URL.Query().Get("period"), yesterday), "")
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

// movement is a column between the opening and the closing balance.
type movement struct {
	Sign, Label string
	Of          func(desk.Balance) desk.Amount
}

var movements = []movement{
	{"+", "Collected", func(b desk.Balance) desk.Amount { return b.Collected }},
	{"−", "Refunds", func(b desk.Balance) desk.Amount { return b.Refunds }},
	{"−", "Payouts", func(b desk.Balance) desk.Amount { return b.Payouts }},
	{"−", "Chargebacks", func(b desk.Balance) desk.Amount { return b.Chargebacks }},
	{"−", "Fees", func(b desk.Balance) desk.Amount { return b.Fees }},
	{"+", "Adjustments", func(b desk.Balance) desk.Amount { return b.Adjustments }},
	{"+", "Exchanged", func(b desk.Balance) desk.Amount { return b.Exchanged }},
	{"−", "Deposits", func(b desk.Balance) desk.Amount { return b.Deposits }},
	{"−", "Write-offs", func(b desk.Balance) desk.Amount { return b.WriteOffs }},
	{"+", "Recoveries", func(b desk.Balance) desk.Amount { return b.Recoveries }},
	{"+", "Prior periods", func(b desk.Balance) desk.Amount { return b.PriorPeriods }},
	{"−", "Deferred", func(b desk.Balance) desk.Amount { return b.Deferred }},
}

// Columns leaves out those that would be all zeros.
func (reportPage) Columns(balances []desk.Balance) []movement {
	return slices.DeleteFunc(slices.Clone(movements), func(m movement) bool {
		return !slices.ContainsFunc(balances, func(b desk.Balance) bool { return !m.Of(b).Decimal().IsZero() })
	})
}

// Prior returns what came late, as balances of its own.
func (p reportPage) Prior() (late []desk.Balance) {
	for _, b := range p.Balances {
		if b.PriorMovements != nil {
			late = append(late, desk.Balance{Provider: b.Provider, Account: b.Account, Currency: b.Currency, Movements: *b.PriorMovements, Closing: b.PriorPeriods})
		}
	}
	return late
}
