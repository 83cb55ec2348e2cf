package sink_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

// installedAtNoon returns a database, and a way to open a finding in it at some time after noon.
func installedAtNoon(t *testing.T) (*sink.DB, func(provider, reference string, f reconcile.Finding, happened, opened time.Duration)) {
	db := testbed.OpenDB(t, bed.NewDSN())
	testbed.Check(t, db.Exec(t.Context(), fmt.Sprint("INSERT INTO installation_rows (installed_at) SELECT ", noon.UTC().Unix())))
	return db, func(provider, reference string, f reconcile.Finding, happened, opened time.Duration) {
		id := paymentID(reference)
		id.Provider = provider
		e := entryOf(id, 1)
		e.HappenedAt, e.Open = noon.Add(happened), []reconcile.Published{{Finding: f, OpenedAt: noon.Add(opened)}}
		testbed.Check(t, db.SaveFindings(t.Context(), &reconcile.Batch{Entries: []reconcile.Entry{e}}))
	}
}

func dinars(kind reconcile.Kind, action reconcile.Action, amount int64) reconcile.Finding {
	return reconcile.Finding{Kind: kind, Action: action, AtRisk: reconcile.Money{Amount: reconcile.Minor(1000 * amount), Currency: kwd}}
}

func TestAFindingIsNewOnlyIfItAndItsEventsAre(t *testing.T) {
	const minute, hour, month = time.Minute, time.Hour, 720 * time.Hour
	db, open := installedAtNoon(t)
	for name, c := range map[string]struct {
		happened, opened, now time.Duration
		action                reconcile.Action
		want                  reconcile.Age
	}{
		"live":                       {month, month + minute, month + 30*minute, reconcile.ActionRefund, reconcile.AgeNew},
		"left open":                  {month, month + minute, month + 32*minute, reconcile.ActionRefund, reconcile.AgeStanding},
		"found after some downtime":  {month, month + 5*hour, month + 5*hour, reconcile.ActionRefund, reconcile.AgeNew},
		"found in the next report":   {month, month + 7*hour, month + 7*hour, reconcile.ActionRefund, reconcile.AgeStanding},
		"under way at installation":  {-10 * minute, minute, minute, reconcile.ActionRefund, reconcile.AgeNew},
		"loaded on the first day":    {-20 * minute, minute, minute, reconcile.ActionRefund, reconcile.AgeHistory},
		"loaded, and a month on":     {-20 * minute, minute, month, reconcile.ActionRefund, reconcile.AgeHistory},
		"in an old report, later on": {-month, month, month, reconcile.ActionRefund, reconcile.AgeStanding},
		"for the provider to mend":   {month, month, month, reconcile.ActionChaseProvider, reconcile.AgeStanding},
	} {
		open(name, "R1", dinars(reconcile.DuplicateCharge, c.action, 1), c.happened, c.opened)
		counts, err := db.CountFindings(t.Context(), noon.Add(c.now), []string{name})
		testbed.Check(t, err)
		var got reconcile.Age
		for _, count := range counts {
			if count.Provider == name {
				got = count.Age
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFindingThatGrowsIsNewAgain(t *testing.T) {
	db, _ := installedAtNoon(t)
	third := noon.Add(8 * time.Hour)
	e := entryOf(paymentID("R1"), 1)
	e.HappenedAt, e.Open = third, []reconcile.Published{{Finding: dinars(reconcile.DuplicateCharge, reconcile.ActionRefund, 2), OpenedAt: noon, GrewAt: third}}
	testbed.Check(t, db.SaveFindings(t.Context(), &reconcile.Batch{Entries: []reconcile.Entry{e}}))
	counts, err := db.CountFindings(t.Context(), third.Add(time.Minute), nil)
	testbed.Check(t, err)
	if len(counts) != 1 || counts[0].Age != reconcile.AgeNew || counts[0].Since.UnixMilli() != third.Milli() {
		t.Errorf("got %+v", counts)
	}
}

func TestMoneyAtRiskCountsOnceAndNamesOnlyListedProviders(t *testing.T) {
	const now = 2 * time.Hour
	db, open := installedAtNoon(t)
	open("acme", "R1", dinars(reconcile.DuplicateCharge, reconcile.ActionRefund, 25), now, now)
	open("acme", "R1", dinars(reconcile.OrphanedTimeout, reconcile.ActionBookPayment, 20), now, now)
	open("acme", "R1", dinars(reconcile.ReferenceReused, reconcile.ActionInvestigate, 30), time.Hour, time.Hour)
	open("acme", "R2", dinars(reconcile.DuplicateCharge, reconcile.ActionRefund, 100), now-time.Minute, now)
	open("acme", "R3", dinars(reconcile.DuplicateCharge, reconcile.ActionRefund, 1000), -time.Hour, 0)
	open("x", "R1", dinars(reconcile.DuplicateCharge, reconcile.ActionRefund, 1), now, now)
	open("y", "R1", dinars(reconcile.DuplicateCharge, reconcile.ActionRefund, 2), now, now)

	sums, err := db.SumAtRisk(t.Context(), noon.Add(now), []string{"acme"})
	testbed.Check(t, err)
	var got []string
	for _, sum := range sums {
		got = append(got, fmt.Sprint(sum))
	}
	testbed.SameLines(t, "the sums", got, []string{
		"{acme KWD new 125}", "{acme KWD standing 5}", "{acme KWD history 1000}", "{other KWD new 3}", "{other KWD standing 0}", "{other KWD history 0}",
	})

	counts, err := db.CountFindings(t.Context(), noon.Add(now), []string{"acme"})
	testbed.Check(t, err)
	got = nil
	for _, c := range counts {
		got = append(got, fmt.Sprintln(c.Exposure, c.Kind, c.Count, c.Since.Sub(noon.UTC()).Round(time.Minute)))
	}
	testbed.SameLines(t, "the counts", got, []string{
		"{acme KWD new 125} duplicate_charge 2 1h59m0s\n", "{acme KWD new 20} orphaned_timeout 1 2h0m0s\n", "{acme KWD standing 30} reference_reused 1 1h0m0s\n",
		"{acme KWD history 1000} duplicate_charge 1 0s\n", "{other KWD new 3} duplicate_charge 2 2h0m0s\n",
	})
}
