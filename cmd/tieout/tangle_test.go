package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/tangle"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

// The summary's two sides come by different ways: one from payments and lines, the other from batches and the bank.
const summaryFaults = `
	SELECT 'does not add up', provider, currency, day FROM settlement_summary
	WHERE expected != deposited + in_transit + unexplained OR expected != collected - refunded - paid_out - fees - chargebacks + adjustments + exchanged
	UNION ALL
	SELECT 'is not what the ' || side || ' say', provider, currency, today() FROM (
		SELECT 'deposits' AS side, provider, currency, deposited AS amount FROM settlement_summary
		UNION ALL SELECT 'deposits', provider, currency, -amount FROM deposits WHERE state NOT IN ('unchecked', 'suggested')
		UNION ALL SELECT 'batches', provider, currency, settled FROM settlement_summary
		UNION ALL SELECT 'batches', provider, currency, -net FROM batches
	) GROUP BY side, provider, currency HAVING sum(amount) != 0`

// wantReportsToAddUp sets the reports beside the summary, which comes by other ways.
func (d *deployment) wantReportsToAddUp() {
	d.t.Helper()
	zone, err := time.LoadLocation("Asia/Kathmandu")
	testbed.Check(d.t, err)
	reports := desk.Desk{DB: d.db, Policy: &reconcile.Policy{Default: new(reconcile.DefaultTerms()), CompanyZone: zone}, Now: time.Now}
	var want []string
	for _, period := range []string{"2026-11-06", "2026-12"} {
		r, err := reports.Report(d.t.Context(), desk.ReportQuery{Period: period})
		testbed.Check(d.t, err)
		want = nil
		for _, b := range r.Balances {
			var rolled, checked, breaks decimal.Decimal
			for _, line := range b.Lines() {
				rolled = rolled.Add(line.Amount.Decimal())
			}
			for _, p := range b.Parts {
				switch amount := p.Amount.Decimal(); {
				case p.Class == "other":
					d.t.Errorf("%s of %s is not explained in %s", p.Amount, b.Currency, period)
				case p.Class == "break":
					breaks, checked = breaks.Add(amount), checked.Add(amount)
				case p.Class != "reserve" && p.Kind != "unchecked_deposit":
					checked = checked.Add(amount)
				}
			}
			if !rolled.Equal(b.Closing.Decimal().Add(b.Closing.Decimal())) {
				d.t.Errorf("%+v does not roll", b)
			}
			if !checked.IsZero() || !breaks.IsZero() {
				want = append(want, fmt.Sprint(b.Provider, " ", b.Currency, " ", checked, " ", breaks))
			}
		}
	}
	d.want(`SELECT provider, currency, sum(in_transit + unexplained) AS owed, sum(unexplained) AS breaks FROM settlement_summary
		GROUP BY provider, currency HAVING owed != 0 OR breaks != 0`, want...)
}

func TestTheServiceAgreesWithCheckAndItsSummaryAddsUp(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			var events []string
			tangled := tangle.Events(seed, 150>>(2*seed)+2)
			for _, e := range tangled {
				events = append(events, string(decode.Encode(nil, &e)))
			}
			at := tangle.Start.UTC().AddDate(0, 0, []int{40, 9}[seed%2]).Add(time.Minute)
			checked := tieout("check", "--config", writeFile(t, "policy.yaml", tangle.Policy), "--at", at.Format(time.RFC3339), "--format", "jsonl",
				writeFile(t, "events.jsonl", strings.Join(events, "\n")))
			var want []string
			for _, r := range checkRecords(t, checked.stdout) {
				if r.Record == "finding" {
					want = append(want, fmt.Sprint(r.ID, " ", r.Kind, " ", r.Action, " ", decimal.RequireFromString(r.AtRisk)))
				}
			}

			// It comes in three parts, so that the service concludes things which it must take back. A withdrawal is last, as it must be.
			d := newDeployment(t)
			running := d.start(tangle.Policy, time.Until(at))
			body := events[:len(events)-1]
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(body), func(i, j int) { body[i], body[j] = body[j], body[i] })
			for part := range slices.Chunk(events, len(events)/3+1) {
				d.send(d.Names.Feed, part...)
				running.rest()
			}
			d.want("SELECT reason FROM rejected")
			d.want("SELECT id, kind, action, amount_at_risk FROM open_findings", want...)
			d.want(summaryFaults)
			if len(want) == 0 || len(d.rows("SELECT day FROM settlement_summary")) == 0 {
				t.Error("nothing was compared")
			}

			d.wantReportsToAddUp()
			matches := tangle.Matches(seed, tangled, 60)
			testbed.Check(t, consumer.Decisions{Cluster: d.Cluster, Topic: d.Names.Decisions(), Store: d.db}.Record(t.Context(), matches))
			running.rest()
			d.want("SELECT count() > 0 FROM batches WHERE matched_by = 'hand'", "1")
			d.want(summaryFaults)
			d.wantReportsToAddUp()
		})
	}
}
