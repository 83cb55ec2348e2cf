package desk

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/reconcile"
)

// Overview is what a finance team opens each morning.
type Overview struct {
	// At is when it was made, and Days how many its figures by day and by provider go back, today included.
	At   time.Time `json:"at"`
	Days int       `json:"days"`
	OpenWork
	// ByDay has every one of those days, the oldest first.
	ByDay     []Day            `json:"by_day"`
	Providers []ProviderHealth `json:"providers"`
	Files     Files            `json:"files"`
	// Rejected counts the records that could not be read in the last 24 hours.
	Rejected uint64 `json:"rejected"`
	// RolledUpAt is how fresh the counts of payments and calls, and the late reports, are: they have all
	// that was stored before it. It is nil until they are first made. All else is as of At.
	RolledUpAt *time.Time `json:"rolled_up_at,omitempty"`
}

// Day is one day's findings, by the company's time zone, and its payments, by each provider's time zone.
type Day struct {
	Day string `json:"day"`
	// Opened counts findings that opened again too. One that is resolved is not counted again when it clears.
	Opened   uint64 `json:"opened"`
	Cleared  uint64 `json:"cleared"`
	Resolved uint64 `json:"resolved"`
	Matching
}

// Matching sums the match_rate view.
type Matching struct {
	Payments  uint64 `json:"payments"`
	Matched   uint64 `json:"matched"`
	Waiting   uint64 `json:"waiting"`
	Unmatched uint64 `json:"unmatched"`
}

// MatchRate returns the share of the payments that have no finding, from 0 to 1, if there are any.
func (m Matching) MatchRate() (rate float64, known bool) {
	return float64(m.Matched+m.Waiting) / float64(max(m.Payments, 1)), m.Payments > 0
}

// ProviderHealth sums the provider_reliability view for one provider.
type ProviderHealth struct {
	Provider string `json:"provider"`
	Matching
	Failed          uint64 `json:"failed"`
	Calls           uint64 `json:"calls"`
	Timeouts        uint64 `json:"timeouts"`
	TimedOutPaid    uint64 `json:"timed_out_paid"`
	TimedOutUnpaid  uint64 `json:"timed_out_unpaid"`
	TimedOutUnknown uint64 `json:"timed_out_unknown"`
	DoubleCharges   uint64 `json:"double_charges"`
	Checks          uint64 `json:"checks"`
	FailedChecks    uint64 `json:"failed_checks"`
	// MeanCallMS is 0 if no attempt gives its duration.
	MeanCallMS uint64 `json:"mean_call_ms,omitempty"`
}

// OverviewDays is how far back an overview goes unless it is told, and MostOverviewDays how far it can.
const (
	OverviewDays     = 30
	MostOverviewDays = 366
)

// Overview returns how things stand, and how the last so many days went. No days is OverviewDays.
func (d *Desk) Overview(ctx context.Context, days int) (Overview, error) {
	o := Overview{At: d.Now().UTC(), Days: cmp.Or(days, OverviewDays), Providers: []ProviderHealth{}}
	if o.Days < 1 || o.Days > MostOverviewDays {
		return o, Refusal(ErrInvalid, "days is %d: an overview goes back 1 to %d", days, MostOverviewDays)
	}
	zone := cmp.Or(d.Policy.CompanyZone, time.UTC)
	first := reconcile.DateOf(o.At.In(zone)) - reconcile.Date(o.Days-1)
	for n := range reconcile.Date(o.Days) {
		o.ByDay = append(o.ByDay, Day{Day: (first + n).String()})
	}
	var (
		all   errgroup.Group
		ahead []Day
	)
	all.Go(func() error { return d.sumOpenWork(ctx, &o.OpenWork) })
	all.Go(func() error { return d.countChanges(ctx, first, zone, o.ByDay) })
	all.Go(func() (err error) {
		ahead, err = d.countPayments(ctx, first, &o)
		return err
	})
	all.Go(func() error { return d.listImports(ctx, first, zone, &o.Files) })
	all.Go(func() error {
		return d.DB.Query(ctx, "SELECT count() FROM rejected WHERE rejected_at > now() - INTERVAL 1 DAY", nil, []any{&o.Rejected}, func() error { return nil })
	})
	err := all.Wait()
	o.ByDay = append(o.ByDay, ahead...)
	return o, err
}

func (d *Desk) countChanges(ctx context.Context, first reconcile.Date, zone *time.Location, days []Day) error {
	var (
		n      int32
		counts Day
	)
	return d.DB.Query(ctx, `SELECT toInt32(toDate(changed_at, ?) - toDate(?)) AS n,
			countIf(change IN ('opened', 'reopened')), countIf(change = 'cleared' AND reason = ''), countIf(change = 'resolved')
		FROM finding_changes WHERE n BETWEEN 0 AND ? GROUP BY n`,
		[]any{zone.String(), first.String(), len(days) - 1}, []any{&n, &counts.Opened, &counts.Cleared, &counts.Resolved}, func() error {
			days[n].Opened, days[n].Cleared, days[n].Resolved = counts.Opened, counts.Cleared, counts.Resolved
			return nil
		})
}

// countPayments fills in what is rolled up. It returns tomorrow, if that has begun for a provider.
func (d *Desk) countPayments(ctx context.Context, first reconcile.Date, o *Overview) (ahead []Day, err error) {
	var (
		m        Matching
		provider string
		n        int32
		p        ProviderHealth
		asOf     time.Time
	)
	// The time is read first, so that no figure is older than it says.
	if err := d.DB.Query(ctx, "SELECT as_of FROM rollup_time_rows", nil, []any{&asOf}, func() error { return nil }); err != nil {
		return nil, err
	}
	if asOf.Unix() > 0 {
		o.RolledUpAt = &asOf
	}
	const within = " WHERE day BETWEEN toDate(?) AND toDate(?)"
	days := []any{first.String(), (first + reconcile.Date(o.Days)).String()}
	byProvider, tomorrow := map[string]Matching{}, Day{Day: (first + reconcile.Date(o.Days)).String()}
	err = d.DB.Query(ctx, "SELECT provider, toInt32(day - toDate(?)), sum(payments), sum(matched), sum(waiting), sum(unmatched) FROM match_rate"+within+" GROUP BY provider, day",
		append(days[:1:1], days...), []any{&provider, &n, &m.Payments, &m.Matched, &m.Waiting, &m.Unmatched}, func() error {
			day := &tomorrow
			if int(n) < o.Days {
				day = &o.ByDay[n]
			}
			day.Matching, byProvider[provider] = day.plus(m), byProvider[provider].plus(m)
			return nil
		})
	if tomorrow.Payments > 0 {
		ahead = []Day{tomorrow}
	}
	if err == nil {
		err = d.DB.Query(ctx, `SELECT provider, sum(failed), sum(calls), sum(timeouts), sum(timed_out_paid), sum(timed_out_unpaid), sum(timed_out_unknown),
				sum(double_charges), sum(checks), sum(failed_checks), toUInt64(round(ifNull(sum(mean_call_ms * timed_calls) / nullIf(sum(timed_calls), 0), 0)))
			FROM provider_reliability`+within+" GROUP BY provider ORDER BY sum(payments) DESC, provider", days,
			[]any{&p.Provider, &p.Failed, &p.Calls, &p.Timeouts, &p.TimedOutPaid, &p.TimedOutUnpaid, &p.TimedOutUnknown, &p.DoubleCharges, &p.Checks, &p.FailedChecks, &p.MeanCallMS},
			func() error {
				p.Matching = byProvider[p.Provider]
				o.Providers = append(o.Providers, p)
				return nil
			})
	}
	if err == nil {
		o.Files.LateReports, err = d.lateReports(ctx)
	}
	return ahead, err
}

func (m Matching) plus(n Matching) Matching {
	return Matching{m.Payments + n.Payments, m.Matched + n.Matched, m.Waiting + n.Waiting, m.Unmatched + n.Unmatched}
}
