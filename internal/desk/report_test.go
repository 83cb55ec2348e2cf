package desk_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

func paid(reference, at, amount, more string) string {
	return fmt.Sprintf(`{"provider":"acme","reference":%q,"at":%q,"amount":%q,"currency":"USD","outcome":"succeeded"%s}`, reference, at, amount, more)
}

func line(reference, batch, at, amount, more string) string {
	return fmt.Sprintf(`{"type":"settlement","provider":"acme","reference":%q,"batch":%q,"at":%q,"amount":%q,"currency":"USD"%s}`, reference, batch, at, amount, more)
}

func (o *office) report(period string) desk.Report {
	o.t.Helper()
	r, err := o.Report(o.t.Context(), desk.ReportQuery{Period: period})
	testbed.Check(o.t, err)
	return r
}

func linesOf(b desk.Balance) (lines []string) {
	for _, l := range b.Lines() {
		if !l.Amount.Decimal().IsZero() {
			lines = append(lines, fmt.Sprint(l.Name, " ", l.Amount))
		}
	}
	return lines
}

// wantReport compares the lines that are not zero, the parts and the write-offs.
func (o *office) wantReport(period string, want ...string) {
	o.t.Helper()
	var got []string
	r := o.report(period)
	for _, b := range r.Balances {
		got = append(got, linesOf(b)...)
		for _, p := range b.Parts {
			got = append(got, strings.Join(strings.Fields(fmt.Sprint("= ", p.Kind, " ", p.Reference, " ", p.Since, " ", p.Amount)), " "))
		}
	}
	for _, w := range r.WriteOffs {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(w.Name(), " ", w.Reference, " ", w.Amount, " ", w.InBalance, " ", w.By, " ", w.ProposedBy)), " "))
	}
	testbed.SameLines(o.t, period, got, want)
}

func (o *office) sign(period string) desk.Report {
	o.t.Helper()
	testbed.Await(o.t, "the tie-out, and the log of findings", func() bool {
		mark, err := o.DB.TieMark(o.t.Context())
		return err == nil && time.Since(mark.Until) < time.Minute &&
			len(testbed.Rows(o.t, o.DB, "SELECT id, status FROM findings EXCEPT SELECT id, argMax(status, version) FROM finding_changes GROUP BY id")) == 0
	})
	seen := o.report(period)
	signed, err := o.Sign(o.t.Context(), desk.SignRequest{Period: period, Expect: seen.Digest, Note: "checked"})
	testbed.Check(o.t, err)
	return signed
}

func TestAMonthIsRolledExplainedAndSigned(t *testing.T) {
	o := newOffice(t, withAcme+"company_zone: Asia/Kolkata\nwrite_offs_need_approval: true")
	o.send(entry("Rent", 1, "-900.00"),
		// It is November in India from 18:30 UTC.
		paid("october", "2026-10-31T18:29:59Z", "100.00", ""), line("october", "B1", "2026-11-02", "100.00", `,"fee":"3.00"`),
		paid("november", "2026-10-31T18:30:00Z", "200.00", ""), line("november", "B1", "2026-11-02", "200.00", `,"fee":"6.00"`),
		line("", "B1", "2026-11-02", "50.00", `,"category":"reserve","line":"r","net":"-50.00"`), entry("ACME B1", 3, "240.00"),
		paid("lost", "2026-11-10T12:00:00Z", "40.00", ""), paid("lost too", "2026-11-10T12:00:00Z", "5.00", ""),
		paid("refund", "2026-11-11T12:00:00Z", "30.00", `,"operation":"refund"`),
		line("november", "B2", "2026-11-30", "20.00", `,"category":"chargeback"`),
		paid("last", "2026-11-30T12:00:00Z", "70.00", ""), line("last", "B2", "2026-12-01", "70.00", ""),
		`{"type":"bank","description":"ACME B2","at":"2026-12-02","amount":"50.00","currency":"USD"}`)
	o.wantReport("2026-10", "collected 100.00", "fees -3.00", "closing 97.00", "= awaiting_deposit B1 2026-10-31 97.00")
	november := []string{
		"opening 97.00", "collected 315.00", "refunds -30.00", "chargebacks -20.00", "fees -6.00", "deposits -240.00",
		"= awaiting_deposit B2 2026-11-30 50.00", "= reserve 2026-11-02 50.00",
	}
	o.wantReport("2026-11", append(november, "closing 116.00", "= deposit_mismatch B1 2026-11-02 1.00", "= missing_settlement 2026-11-10 45.00", "= missing_settlement 2026-11-11 -30.00")...)

	if late := o.report("2026-11").MissingFiles; len(late) != 1 || late[0].Detail != "The report that was due by 2026-11-13 has not come: 2 payments, 45.00 USD." {
		t.Errorf("missing are %+v", late)
	}

	now, approver := o.Now, *o.As(reconcile.Author{Name: "analyst-2", Via: "token"})
	writeOff := desk.Request{Verb: reconcile.VerbResolve, Reason: reconcile.ReasonWrittenOff, Note: "given up"}
	writeOff.Filter = desk.Filter{"reference": {"lost", "refund", "november", "B1"}}
	o.Now = func() time.Time { return time.Date(2026, 11, 30, 18, 0, 0, 0, time.UTC) }
	o.decide(writeOff)
	approver.Now = func() time.Time { return o.Now().Add(time.Minute) }
	(&office{Desk: &approver, t: t}).decide(writeOff)
	o.Now = now
	november = append(november, "write_offs -11.00", "closing 105.00", "= missing_settlement 2026-11-10 5.00",
		"write_off lost 40.00 40.00 analyst-2 analyst-1", "write_off refund 30.00 -30.00 analyst-2 analyst-1",
		"write_off november 20.00 0.00 analyst-2 analyst-1", "write_off B1 1.00 1.00 analyst-2 analyst-1")
	o.wantReport("2026-11", november...)

	stale, signed := o.report("2026-12"), o.sign("2026-11")
	o.send(line("lost", "B3", "2026-12-03", "40.00", `,"fee":"2.00"`), `{"type":"bank","description":"ACME B3","at":"2026-12-04","amount":"38.00","currency":"USD"}`)
	o.decide(desk.Request{Verb: reconcile.VerbReopen, Filter: desk.Filter{"reference": {"refund"}}})
	if got := o.report("2026-11"); !reflect.DeepEqual(got, signed) || got.Signature.Name != "analyst-1" {
		t.Errorf("it was signed as %+v, and is now %+v", signed, got)
	}
	o.wantReport("2026-11", november...)
	o.want("SELECT period, zone, signed_by, opening, write_offs, closing FROM signed_reports", "2026-11 Asia/Kolkata analyst-1 97 11 105")
	o.wantReport("2026-12-01", "opening 105.00", "prior_periods -2.00", "closing 103.00", "= awaiting_deposit B2 2026-11-30 50.00",
		"= awaiting_deposit B3 2026-11-10 38.00", "= reserve 2026-11-02 50.00", "= missing_settlement 2026-11-10 5.00", "= written_off -40.00")
	today := o.Now().In(o.Policy.CompanyZone).Format(time.DateOnly)
	o.wantReport(today, "opening 15.00", "recoveries 10.00", "closing 25.00", "recovery lost 40.00 40.00", "recovery refund 30.00 -30.00 analyst-1",
		"= reserve 2026-11-02 50.00", "= missing_settlement 2026-11-10 5.00", "= missing_settlement 2026-11-11 -30.00")
	testbed.Await(t, "today's open findings", func() bool {
		return slices.Equal(o.report(today).OpenAtRisk, []desk.Total{{Currency: "USD", Amount: "35.00", Count: 2}})
	})
	if missing := o.report("2026-12").MissingFiles; len(missing) != 1 || missing[0].Detail != "The statements tell of no day after 2026-12-04." {
		t.Errorf("missing are %+v", missing)
	}

	for says, r := range map[string]desk.SignRequest{
		"a signed period never changes": {Period: "2026-11", Expect: signed.Digest},
		"as part of 2026-11":            {Period: "2026-11-05", Expect: o.report("2026-11-05").Digest},
		"has not ended":                 {Period: today, Expect: o.report(today).Digest},
		"changed since you looked":      {Period: "2026-12", Expect: stale.Digest},
		"needs the digest":              {Period: "2026-12"},
		"give a day such as":            {Period: "2026-13", Expect: stale.Digest},
	} {
		if _, err := o.Sign(t.Context(), r); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	if _, err := o.As(reconcile.Author{}).Sign(t.Context(), desk.SignRequest{Period: "2026-12", Expect: stale.Digest}); !errors.Is(err, desk.ErrForbidden) {
		t.Errorf("a reader gets %v", err)
	}
	testbed.Check(t, o.DB.SaveImports(t.Context(), []reconcile.Import{{ID: "f1", Name: "late.csv", At: reconcile.TimeOf(o.Now())}}))
	if r := o.report("2026-12"); !strings.Contains(r.CannotSign, "being imported") || r.MissingFiles[1].Kind != "unfinished_import" {
		t.Errorf("during an import it says %q and %+v", r.CannotSign, r.MissingFiles)
	}
}

func TestWhatRetentionTakesIsNoAdjustmentAndNoRecovery(t *testing.T) {
	o := newOffice(t, withAcme+"retention: 180d")
	day := time.Now().UTC().AddDate(0, 0, -20).Format(time.DateOnly)
	o.send(paid("A", day+"T12:00:00Z", "100.00", ""), line("A", "B1", day, "100.00", ""), paid("B", day+"T12:00:00Z", "7.00", ""), line("B", "B2", day, "7.00", ""),
		line("", "B1", day, "10.00", `,"category":"reserve","line":"r","net":"-10.00"`),
		fmt.Sprintf(`{"type":"bank","description":"ACME B1","at":%q,"amount":"90.00","currency":"USD"}`, day))
	o.decide(resolving(reconcile.ReasonWrittenOff, "B2"))
	daysLater := func(days int) {
		o.stop()
		o.shift = time.Duration(days) * 24 * time.Hour
		o.start()
	}
	daysLater(80)
	o.sign("yesterday")
	daysLater(165)
	testbed.Await(t, "the write-off's finding to clear", func() bool {
		return len(testbed.Rows(t, o.DB, "SELECT id FROM findings WHERE status != 'cleared'")) == 0
	})
	o.want("SELECT batch FROM batches")
	signedAt := o.Now().AddDate(0, 0, -85)
	for _, period := range []string{signedAt.Format(time.DateOnly), "today"} {
		o.wantReport(period, "opening 10.00", "closing 10.00", "= reserve 10.00")
	}
	if _, err := o.Report(t.Context(), desk.ReportQuery{Period: day}); !errors.Is(err, desk.ErrConflict) {
		t.Errorf("a day that is no longer whole gives %v", err)
	}
}

func TestASnapshotIsCutToFitOneRecord(t *testing.T) {
	o := newOffice(t, "")
	var events []string
	for i := range 200 {
		events = append(events, doubleCharge(fmt.Sprint("R", i))...)
	}
	o.send(events...)
	now := o.Now
	o.Now = func() time.Time { return time.Date(2026, 11, 30, 0, 0, 0, 0, time.UTC) }
	o.decide(desk.Request{Verb: reconcile.VerbResolve, Reason: reconcile.ReasonWrittenOff, Filter: desk.Filter{"provider": {"acme"}}, Note: strings.Repeat("<", desk.MostNoteLetters)})
	o.Now = now
	if r := o.sign("2026-11"); r.LeftOut.WriteOffs == 0 || len(r.WriteOffs)+r.LeftOut.WriteOffs != 200 || len(r.Remarks()) != 1 {
		t.Errorf("it lists %d, leaves out %d and says %q", len(r.WriteOffs), r.LeftOut.WriteOffs, r.Remarks())
	}
}
