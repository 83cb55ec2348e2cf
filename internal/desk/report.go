package desk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/balance"
	"github.com/tieout/tieout/internal/health"
	"github.com/tieout/tieout/reconcile"
)

// reporting is one report in the making.
type reporting struct {
	*Desk
	name string
	balance.Period
	// calendar has the company's zone.
	calendar reconcile.Calendar
	tied     reconcile.TieMark
	// behind is how far the tie-out trailed when the report began, however long that then takes.
	began  time.Time
	behind time.Duration
	untied bool
	signed []signedBody

	sheet     *tieSheet
	known     balance.Known
	due       reconcile.DueDays
	writeOffs []WriteOff
	report    Report
}

// Report returns a period's report: its snapshot if it is signed, and otherwise as things stand. That reads every payment.
func (d *Desk) Report(ctx context.Context, q ReportQuery) (Report, error) {
	r, err := d.startReport(ctx, q.Period)
	if err != nil {
		return Report{}, err
	}
	if s := r.signature(); s != nil {
		return s.Report, nil
	}
	body, err := r.draft(ctx)
	return body.Report, err
}

func (d *Desk) startReport(ctx context.Context, name string) (_ *reporting, err error) {
	r := &reporting{Desk: d, due: reconcile.DueDays{}, name: strings.TrimSpace(name)}
	if err := r.readMark(ctx); err != nil {
		return nil, err
	}
	// A command that goes straight to ClickHouse may not have the service's policy.
	if r.calendar.Zone = d.Policy.CompanyZone; r.calendar.Zone == nil {
		if r.calendar.Zone, err = time.LoadLocation(r.tied.CompanyZone); err != nil {
			return nil, err
		}
	}
	today := r.dayOf(r.began).Start().UTC()
	r.name = cmp.Or(map[string]string{
		"today": today.Format(time.DateOnly), "yesterday": today.AddDate(0, 0, -1).Format(time.DateOnly),
		ThisMonth: today.Format("2006-01"), LastMonth: today.AddDate(0, 0, -today.Day()).Format("2006-01"),
	}[r.name], r.name)
	var isPeriod bool
	if r.Period, isPeriod = balance.ParsePeriod(r.name); !isPeriod {
		return nil, Refusal(ErrInvalid, "the period is %s: give a day such as 2027-01-31 or a month such as 2027-01, from 2000 to 2099", decode.Quote(name))
	}
	r.signed, err = d.signaturesFor(ctx, r.Period)
	return r, err
}

func (r *reporting) readMark(ctx context.Context) (err error) {
	if r.tied, err = r.DB.TieMark(ctx); err != nil {
		return err
	}
	serverNow, err := r.DB.Now(ctx)
	r.began, r.behind = r.Now(), serverNow.Sub(r.tied.Until)
	return err
}

// awaitTies gives the tie-out a few seconds to take in a match or withdrawal that was made just before the report was asked for.
func (r *reporting) awaitTies(ctx context.Context) (err error) {
	const pause, mostTries = 200 * time.Millisecond, 50
	for try := 0; ; try++ {
		if r.untied, err = r.DB.HasUntiedChanges(ctx, r.tied.Until); err != nil || !r.untied || r.behind > mostBehind || try == mostTries {
			return err
		}
		health.Sleep(ctx, pause)
		if err := r.readMark(ctx); err != nil {
			return err
		}
	}
}

func (r *reporting) dayOf(at time.Time) reconcile.Date {
	return reconcile.DateOf(at.In(r.calendar.Zone))
}

func (r *reporting) end() time.Time { return r.calendar.EndOf(r.Until).UTC() }

// draft returns what a signature would store.
func (r *reporting) draft(ctx context.Context) (body signedBody, err error) {
	r.report = Report{Period: r.name, From: r.From.String(), Until: r.Until.String(), Zone: r.calendar.Zone.String()}
	if err := r.awaitTies(ctx); err != nil {
		return body, err
	}
	if r.sheet, err = r.readTies(ctx); err != nil {
		return body, err
	}
	r.knowTies()
	all, some := errgroup.WithContext(ctx)
	for _, read := range []func(context.Context) error{r.readPostings, r.readWriteOffs, r.readOpenFindings, r.readMissingFiles} {
		all.Go(func() error { return read(some) })
	}
	if err := all.Wait(); err != nil {
		return body, err
	}
	r.listMissingFiles()

	snapshots := make([]balance.Snapshot, len(r.signed))
	for i := range r.signed {
		snapshots[i] = r.signed[i].Snapshot
	}
	tiedFrom, wholeFrom := r.Policy.Horizon(reconcile.TimeOf(r.Now()))
	books := balance.Open(&r.known, snapshots, max(tiedFrom, r.tied.TiedFrom), max(wholeFrom, r.tied.WholeFrom))
	if !books.Reaches(r.Period) {
		return body, Refusal(ErrConflict, "retention has removed some of what happened before %s, so only what was signed can be shown of %s", books.Floor, r.name)
	}
	r.report.Notes = r.notes(books)
	rolled := books.Roll(r.Period)
	body, fits := r.fitted(rolled, books.Explain(rolled))
	body.Report.CannotSign, err = r.whyNotSign(ctx, fits)
	return body, err
}

func (r *reporting) readPostings(ctx context.Context) error {
	sums, err := r.DB.SumPostings(ctx, r.report.Zone)
	for _, s := range sums {
		known := balance.Sum{
			Key: balance.Key{Provider: s.Provider, Account: s.Account, Currency: s.Currency.String()},
			Day: s.CompanyDay, Measure: s.Measure, Due: s.On, Amount: s.Amount,
		}
		if s.Batch.Name != "" {
			known.Batch = string(reconcile.BatchKey{BatchID: reconcile.BatchID{AccountID: s.AccountID, BatchName: s.Batch}, Currency: s.Currency}.Key())
		}
		if r.known.Sums = append(r.known.Sums, known); s.Day <= r.Until {
			r.due.AddMany(s.AccountID, &s.Posting, s.Count)
		}
	}
	return err
}

func (r *reporting) knowTies() {
	for _, b := range r.sheet.batches {
		known := balance.Batch{
			Key: balance.Key{Provider: b.Provider, Account: b.Account, Currency: b.Currency}, ID: b.key, Name: b.Name, Day: dateOf(b.Day), Due: dateOf(b.Due),
			Standing: reconcile.Standing(b.State), Payout: minorOf(b.Payout.Decimal(), b.Currency), Deposited: minorOf(b.Deposited.Decimal(), b.Currency),
			Deposits: b.deposits, CarriedInto: b.carriedInto,
		}
		if known.Standing == reconcile.CarriedForward {
			known.Beyond = minorOf(b.unexplained, b.Currency)
		} else if b.Lines > 0 {
			known.Beyond = minorOf(b.owed, b.Currency).Minus(known.Payout)
		}
		r.known.Batches = append(r.known.Batches, known)
	}
	for _, e := range r.sheet.deposits {
		known := balance.Deposit{
			Key: balance.Key{Provider: e.Provider, Account: e.Account, Currency: e.Currency}, ID: e.ID, Day: dateOf(e.Day),
			Standing: reconcile.Standing(e.State), Amount: minorOf(e.Amount.Decimal(), e.Currency),
		}
		if e.bookedAt != 0 {
			known.Day = r.dayOf(e.bookedAt.UTC())
		}
		r.known.Deposits = append(r.known.Deposits, known)
	}
}

func dateOf(day string) reconcile.Date {
	period, _ := balance.ParsePeriod(day)
	return period.From
}

func minorOf(major decimal.Decimal, currency string) reconcile.Amount {
	known, _ := reconcile.ParseCurrency(currency)
	return reconcile.AmountOf(major.Shift(int32(known.Decimals())).BigInt())
}

func majorOf(minor reconcile.Amount, currency string) Amount {
	known, _ := reconcile.ParseCurrency(currency)
	return Amount(reconcile.Money{Amount: minor, Currency: known}.Decimal())
}

// mostListed is how long a report's lists are, unless its snapshot would then be too large.
const mostListed = 1000

func (r *reporting) readOpenFindings(ctx context.Context) error {
	const from = "open_findings_at(at = ?)"
	at := r.end().Add(-time.Millisecond).Format("2006-01-02 15:04:05.000")
	order, _ := Sorts[0].sql()
	var row findingRow
	r.report.OpenFindings = []Finding{}
	err := r.DB.Query(ctx, "SELECT "+findingColumns+" FROM "+from+order+" LIMIT ?", []any{at, mostListed}, row.columns(), func() error {
		r.report.OpenFindings = append(r.report.OpenFindings, row.take())
		return nil
	})
	if err == nil {
		_, r.report.OpenAtRisk, err = r.sumFindingsOf(ctx, condition{from, []any{at}})
	}
	return err
}

func (r *reporting) notes(books *balance.Books) []string {
	notes := []string{}
	var signedDays, zones []string
	for _, s := range r.signed {
		if s.Snapshot.From <= r.Until && s.Snapshot.Until >= r.From {
			signedDays = append(signedDays, s.Report.Period)
		}
		if s.Report.Zone != r.report.Zone && (s.Snapshot.Has(r.From-1) || r.Has(s.Snapshot.From)) {
			zones = append(zones, s.Report.Zone)
		}
	}
	if slices.Sort(signedDays); len(signedDays) > 0 {
		notes = append(notes, fmt.Sprintf("The movements of %s are as they were signed. The lists are as things stand.", strings.Join(signedDays, ", ")))
	}
	if len(zones) > 0 {
		notes = append(notes, fmt.Sprintf("Earlier days were signed in %s. What the change of zone moves across their end is a prior-period adjustment.", zones[0]))
	}
	if books.Rebuilt && r.Until >= books.Floor {
		notes = append(notes, fmt.Sprintf("Retention has removed some of what happened before %s, and no signature reaches that day. The balances start from what was still open then.", books.Floor))
	}
	return notes
}

// mostSigned keeps a snapshot, with its note, within one Kafka record.
const mostSigned = 900 << 10

// fitted shortens the lists until the report can be signed.
func (r *reporting) fitted(rolled balance.Snapshot, parts map[balance.Key][]balance.Part) (body signedBody, fits bool) {
	for most := mostListed; ; most /= 2 {
		report := r.report
		report.Balances = []Balance{}
		for _, roll := range rolled.Rolls {
			if len(roll.Days)+len(parts[roll.Key]) > 0 {
				report.Balances = append(report.Balances, r.balanceOf(roll, parts[roll.Key], 1+most/25))
			}
		}
		report.WriteOffs, report.LeftOut.WriteOffs = firstOf(r.writeOffs, most)
		report.MissingFiles, report.LeftOut.MissingFiles = firstOf(report.MissingFiles, most)
		report.OpenFindings, _ = firstOf(report.OpenFindings, most)
		report.LeftOut.OpenFindings = -len(report.OpenFindings)
		for _, total := range report.OpenAtRisk {
			report.LeftOut.OpenFindings += int(total.Count)
		}
		seen, _ := json.Marshal(report) // it holds only texts, numbers and times
		report.Digest = fmt.Sprintf("%.12x", sha256.Sum256(seen))

		body = signedBody{report, rolled}
		if fits = len(body.encode()) <= mostSigned; fits || most == 0 {
			return body, fits
		}
	}
}

func firstOf[T any](all []T, most int) (first []T, leftOut int) {
	return append([]T{}, all[:min(most, len(all))]...), max(0, len(all)-most)
}

func (r *reporting) balanceOf(roll balance.Roll, parts []balance.Part, mostOfAKind int) Balance {
	major := func(minor reconcile.Amount) Amount { return majorOf(minor, roll.Currency) }
	movements := func(f balance.Figures) Movements {
		return Movements{
			Collected: major(f[balance.Collected]), Refunds: major(f[balance.Refunds]), Payouts: major(f[balance.Payouts]),
			Chargebacks: major(f[balance.Chargebacks]), Fees: major(f[balance.Fees]), Adjustments: major(f[balance.Adjustments]), Exchanged: major(f[balance.Exchanged]),
			Deposits: major(f[balance.Deposits]), WriteOffs: major(f[balance.WriteOffs]), Recoveries: major(f[balance.Recoveries]),
		}
	}
	total := roll.Total()
	b := Balance{
		Provider: roll.Provider, Account: roll.Account, Currency: roll.Currency, Opening: major(roll.Opening.Net()), Movements: movements(total.Moved),
		PriorPeriods: major(total.Prior.Net()), Deferred: major(total.Deferred.Net()), Closing: major(roll.Closing().Net()), Parts: []Part{},
	}
	if prior := movements(total.Prior); prior != movements(balance.Figures{}) {
		b.PriorMovements = &prior
	}
	for i, p := range parts {
		if last := len(b.Parts) - 1; i >= mostOfAKind && parts[i-mostOfAKind].Kind == p.Kind {
			rest := &b.Parts[last]
			rest.Reference, rest.Count, rest.Amount = "", rest.Count+1, major(minorOf(rest.Amount.Decimal(), roll.Currency).Plus(p.Amount))
			continue
		}
		part := Part{Class: p.Kind.Class(), Kind: p.Kind.String(), Reference: p.Name, Amount: major(p.Amount), Count: 1}
		if p.Since != 0 {
			part.Since, part.Age = p.Since.String(), int(max(0, min(r.Until, r.dayOf(r.Now()))-p.Since))
		}
		b.Parts = append(b.Parts, part)
	}
	return b
}
