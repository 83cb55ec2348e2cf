package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/desk"
)

type overviewPage struct{ desk.Overview }

func (v *visit) overview() error {
	days, _ := strconv.Atoi(v.URL.Query().Get("days")) // nonsense is the usual number
	overview, err := v.desk.Overview(v.Context(), days)
	if err != nil {
		return err
	}
	return v.show("overview", overviewPage{overview})
}

func (overviewPage) Periods() []int { return []int{7, desk.OverviewDays, 90} }

func (p overviewPage) Matching() (all desk.Matching) {
	for _, day := range p.ByDay {
		all.Payments, all.Unmatched = all.Payments+day.Payments, all.Unmatched+day.Unmatched
	}
	return all
}

func matchRate(m desk.Matching) string { return rate(m.Payments-m.Unmatched, m.Payments) }

func (p overviewPage) Slices(total desk.Total) []slice { return slicesOf(total, p.ByProvider) }
func (p overviewPage) MatchRateChart() daily           { return matchRateChart(p.ByDay) }
func (p overviewPage) WorkChart() daily                { return workChart(p.ByDay) }

func (p overviewPage) Ages() (bars []bar) {
	for _, band := range p.Ageing {
		bars = append(bars, bar{Label: capitalized(band.Age), Link: p.Aged(band, ""), Count: band.Count, Critical: band.Critical})
	}
	return scaled(bars)
}

// Aged returns the address of a band's findings.
func (overviewPage) Aged(band desk.AgeBand, currency string) string {
	days := func(n uint8) string {
		if n == 0 {
			return ""
		}
		return fmt.Sprint(n, "d")
	}
	return address("/findings", "older_than", days(band.MinDays), "newer_than", days(band.MaxDays), "currency", currency)
}

// In returns a band's money in a currency, which may be none.
func (overviewPage) In(band desk.AgeBand, currency string) desk.Total {
	if i := slices.IndexFunc(band.AtRisk, func(t desk.Total) bool { return t.Currency == currency }); i >= 0 {
		return band.AtRisk[i]
	}
	return desk.Total{}
}

// Kinds returns the kinds with the most critical findings, and then the rest as one.
func (p overviewPage) Kinds() (bars []bar) {
	for _, e := range p.ByKind {
		i := slices.IndexFunc(bars, func(b bar) bool { return b.Label == e.Kind })
		if i < 0 {
			i, bars = len(bars), append(bars, bar{Label: e.Kind})
		}
		bars[i].Count, bars[i].Critical = bars[i].Count+e.Count, bars[i].Critical+e.Critical
	}
	slices.SortFunc(bars, func(a, b bar) int {
		return cmp.Or(cmp.Compare(b.Critical, a.Critical), cmp.Compare(b.Count, a.Count), cmp.Compare(a.Label, b.Label))
	})
	const shown = 7
	var (
		rest   bar
		others []string
	)
	for i, b := range bars {
		bars[i].Label, bars[i].Link = desk.KindWords[b.Label].Title, address("/findings", "kind", b.Label)
		if i >= shown-1 {
			rest.Count, rest.Critical, others = rest.Count+b.Count, rest.Critical+b.Critical, append(others, b.Label)
		}
	}
	if len(bars) > shown {
		rest.Label, rest.Link = counted(len(others), "other kind"), address("/findings", "kind", strings.Join(others, ","))
		return append(scaled(bars[:shown-1]), rest)
	}
	return scaled(bars)
}

// DoubleCharges returns the address of those that a provider's health counts, which opened since the first day began in UTC.
func (p overviewPage) DoubleCharges(provider string) string {
	first, _ := time.Parse(time.DateOnly, p.ByDay[0].Day)
	age := max(p.At.Sub(first), 0).Truncate(time.Minute) + time.Minute
	return address("/findings", "provider", provider, "kind", "duplicate_charge", "status", "all", "newer_than", strings.TrimSuffix(age.String(), "0s"))
}

type providerRow struct {
	desk.ProviderHealth
	Open uint64
	// TimeoutWidth is on a scale that ends at the worst provider's rate.
	TimeoutWidth percent
}

func (p overviewPage) Health() (rows []providerRow) {
	worst := percent(1)
	for _, health := range p.Providers {
		worst = max(worst, share(health.Timeouts, health.Calls))
	}
	for _, health := range p.Providers {
		row := providerRow{ProviderHealth: health, TimeoutWidth: 100 * share(health.Timeouts, health.Calls) / worst}
		for _, e := range p.ByProvider {
			if e.Provider == health.Provider {
				row.Open += e.Count
			}
		}
		rows = append(rows, row)
	}
	return rows
}
