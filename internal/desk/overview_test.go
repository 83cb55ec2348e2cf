package desk_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

// overview returns one that has all that is stored.
func (o *office) overview() (got desk.Overview) {
	o.t.Helper()
	asked := o.Now()
	testbed.Await(o.t, "the rollup", func() bool {
		var err error
		got, err = o.Overview(o.t.Context(), 0)
		testbed.Check(o.t, err)
		return got.RolledUpAt != nil && got.RolledUpAt.After(asked)
	})
	return got
}

func wantPrinted[Value any](t *testing.T, what string, got Value, want string) {
	t.Helper()
	if printed := fmt.Sprint(got); printed != want {
		t.Errorf("%s is %s, want %s", what, printed, want)
	}
}

// daysAgo moves events back.
func daysAgo(days int, events ...string) []string {
	for i := range events {
		events[i] = strings.Replace(events[i], anHourAgo.Format(time.DateOnly), anHourAgo.AddDate(0, 0, -days).Format(time.DateOnly), 1)
	}
	return events
}

func TestTheOverviewAddsUpAndFollowsLateEvents(t *testing.T) {
	zone := "Pacific/Kiritimati" // where it is another day than in UTC, and not about to change
	if time.Now().UTC().Hour() < 11 {
		zone = "Etc/GMT+12"
	}
	o := newOffice(t, "company_zone: "+zone+"\nproviders: {acme: {settles_in: 2}}")
	empty, err := json.Marshal(o.overview())
	if testbed.Check(t, err); strings.Contains(string(empty), "null") {
		t.Errorf("with nothing stored, the overview is %s", empty)
	}

	paid := func(reference string) []string {
		return []string{event(reference, 0, `"outcome":"succeeded"`), event(reference, 1, `"status":"succeeded","provider_id":"id_`+reference+`"`)}
	}
	o.send(slices.Concat(
		daysAgo(12, slices.Concat(doubleCharge("twice"), paid("late"))...), doubleCharge("resolved"), paid("waits"),
		[]string{event("lost", 0, `"outcome":"sent"`), event("lost", 1, `"outcome":"timeout","duration_ms":3000`), event("no", 0, `"outcome":"failed","duration_ms":1000`)},
	)...)
	o.awaitChanges(5)
	o.decide(resolving("refunded", "resolved"))
	o.awaitChanges(6)
	got := o.overview()
	// The payment that was charged twice has 100 in excess, and 200 unsettled.
	wantPrinted(t, "what is at risk", got.AtRisk, "[{USD 400.00 4}]")
	wantPrinted(t, "the severities", got.BySeverity, "[{critical 1} {warning 3} {info 0}]")
	wantPrinted(t, "the youngest band", got.Ageing[0], "{under 1 day 0 1 4 1 [{USD 400.00 4}]}")
	var kinds []string
	for _, e := range slices.Concat(got.ByProvider, got.ByKind) {
		kinds = append(kinds, fmt.Sprint(e.Provider, " ", e.Kind, " ", e.Amount, " ", e.Critical))
	}
	wantPrinted(t, "the exposure", kinds, "[acme  400.00 1 acme missing_settlement 300.00 0 acme duplicate_charge 100.00 1 acme orphaned_timeout 100.00 0]")
	wantPrinted(t, "the providers", got.Providers, "[{acme {6 1 1 4} 1 6 1 0 0 1 2 0 0 2000}]")
	var sum desk.Day
	for _, day := range got.ByDay {
		sum.Opened, sum.Resolved, sum.Payments = sum.Opened+day.Opened, sum.Resolved+day.Resolved, sum.Payments+day.Payments
	}
	today := got.ByDay[got.Days-1]
	wantPrinted(t, "the company's today", fmt.Sprint(today.Day, " ", today.Opened), got.At.In(o.Policy.CompanyZone).Format(time.DateOnly)+" 5")
	wantPrinted(t, "the days", sum, "{ 5 0 1 {6 0 0 0}}")
	if len(got.Files.LateReports) != 1 {
		t.Fatalf("the late reports are %v", got.Files.LateReports)
	}
	late := got.Files.LateReports[0]
	o.want("SELECT provider, due, payments, amount FROM late_reports", fmt.Sprint(late.Provider, " ", late.Due, " ", late.Count, " ", late.Amount.Decimal()))

	o.send(event("lost", 2, `"outcome":"failed"`), event("lost", 3, `"status":"failed"`), event("late", 9, `"type":"settlement","provider_id":"id_late"`))
	got = o.overview()
	wantPrinted(t, "the providers", got.Providers, "[{acme {6 3 1 2} 2 6 1 0 1 0 2 0 0 2000}]")
	wantPrinted(t, "the late reports", got.Files.LateReports, "[]")
}

func TestOnlyAResolverSeesWhatWasRejected(t *testing.T) {
	o := newOffice(t, "")
	o.send(event("A", 0, `"outcome":"won"`), event("B", 0, `"outcome":"lo\"st"`), "not JSON")
	page, err := o.Rejected(t.Context(), desk.RejectedQuery{})
	if testbed.Check(t, err); page.Count != 3 || len(page.Groups) != 2 || page.Groups[0].Count != 2 {
		t.Fatalf("the page is %+v", page)
	}
	picking := desk.RejectedQuery{Topic: o.Names.Feed, Reason: page.Groups[1].Reason}
	for payload, d := range map[string]*desk.Desk{"not JSON": o.Desk, "": o.As(reconcile.Author{})} {
		page, err = d.Rejected(t.Context(), picking)
		if testbed.Check(t, err); page.Count != 1 || page.Records[0].Payload != payload || page.HasPayloads != (payload != "") {
			t.Errorf("the page is %+v, and should have the payload %q", page, payload)
		}
	}
}
