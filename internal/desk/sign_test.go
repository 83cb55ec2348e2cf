package desk_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

// signBehind signs a period, while something else happens between its last check and its record.
func (o *office) signBehind(period string, meanwhile func()) error {
	slow := *o.Desk
	slow.Record = func(ctx context.Context, decisions []reconcile.Decision) error {
		if decisions[0].Verb == reconcile.VerbSign {
			meanwhile()
		}
		return o.Record(ctx, decisions)
	}
	_, err := slow.Sign(o.t.Context(), desk.SignRequest{Period: period, Expect: o.report(period).Digest, Note: "slow"})
	return err
}

func TestSigningAmongOtherSignersClocksAndZones(t *testing.T) {
	const unchecked = "providers: {acme: {settles_in: off}}\n"
	o := newOffice(t, unchecked+"company_zone: America/New_York")
	// The clocks go back on 1 November, which has 25 hours.
	o.send(paid("A", "2026-11-01T03:59:59Z", "1.00", ""), paid("B", "2026-11-01T04:00:00Z", "2.00", ""),
		paid("C", "2026-11-02T04:59:59Z", "4.00", ""), paid("D", "2026-11-02T05:00:00Z", "8.00", ""))
	o.sign("2026-11-01")
	o.wantReport("2026-11-01", "opening 1.00", "collected 6.00", "closing 7.00", "= awaiting_line 2026-10-31 1.00", "= awaiting_line 2026-11-01 6.00")

	for _, periods := range [][2]string{{"2026-11-02", "2026-11-02"}, {"2026-11", "2026-11-30"}} {
		slow, quick := periods[0], periods[1]
		err := o.signBehind(slow, func() {
			o.send(paid(quick, quick+"T12:00:00Z", "16.00", ""))
			o.sign(quick)
		})
		if err == nil || !strings.Contains(err.Error(), "at the same moment") {
			t.Errorf("signing %s behind %s gives %v", slow, quick, err)
		}
	}
	o.want("SELECT period, note, closing FROM signed_reports WHERE period != '2026-11-30'", "2026-11-01 checked 7", "2026-11-02 checked 31")
	if month := o.sign("2026-11").Balances[0]; month.Collected != "46.00" || month.Closing != "47.00" {
		t.Errorf("the month is %+v", month)
	}

	// The second is of the last signed day in New York, and of the next in Zurich.
	o.send(paid("E", "2026-12-01T01:00:00Z", "100.00", ""), paid("F", "2026-12-02T01:00:00Z", "200.00", ""))
	testbed.SameLines(t, "the day after", linesOf(o.sign("2026-12-01").Balances[0]), []string{"opening 47.00", "prior_periods 100.00", "collected 200.00", "closing 347.00"})
	o.stop()
	o.policy = unchecked + "company_zone: Europe/Zurich"
	o.start()
	testbed.SameLines(t, "in another zone", linesOf(o.report("2026-12-02").Balances[0]), []string{"opening 347.00", "prior_periods -200.00", "collected 200.00", "closing 347.00"})
	if r := o.report("2026-12-02"); r.Zone != "Europe/Zurich" || len(r.Notes) != 1 || o.report("2026-11").Zone != "America/New_York" {
		t.Errorf("after the change it is in %s, and says %q", r.Zone, r.Notes)
	}

	o.stop()
	o.DB = testbed.OpenDB(t, o.DSN)
	_ = o.DB.Query(t.Context(), "TRUNCATE TABLE tie_mark_rows", nil, nil, nil) // it has no result, which the driver calls EOF
	testbed.Check(t, o.DB.SaveTieMark(t.Context(), reconcile.TieMark{Until: time.Now().Add(-time.Hour), CompanyZone: "UTC"}))
	if why := o.report("2026-12-02").CannotSign; !strings.Contains(why, "behind") {
		t.Errorf("an hour behind, it says %q", why)
	}
}
