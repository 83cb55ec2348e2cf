package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

func TestRejectsAreReplayedOnceTheirMappingIsMended(t *testing.T) {
	d := newDeployment(t)
	policy := func(words string) string {
		mapping := fmt.Sprintf("reference: id, status: {from: result, values: {%s}}", words)
		return fmt.Sprintf("topics: {%s: {provider: acme, mapping: {%s}}}\nproviders: {tilopay: {webhook: {secret: a-long-enough-secret, mapping: {%[2]s}}}}", d.Names.Feed, mapping)
	}
	r := d.start(policy("ok: succeeded"), 0)
	for i := range 40 {
		d.send(d.Names.Feed, fmt.Sprintf(`{"id":"R%d","result":%q}`, i, []string{"ok", "paid", "ok", "lost"}[i%4]))
	}
	for _, id := range []string{"W1", "4111111111111111"} {
		response, err := http.Post("http://"+r.addr+"/webhooks/tilopay/a-long-enough-secret", "application/json", strings.NewReader(`{"result":"paid","id":"`+id+`"}`))
		testbed.Check(t, err)
		testbed.Check(t, response.Body.Close())
	}
	r.rest()
	const counts = "SELECT count(), (SELECT count() FROM rejected) FROM payments"
	d.want(counts, "20 22")

	setEnvironment(t, append(d.Environment(), "TIEOUT_CONFIG="+writeFile(t, "policy.yaml", policy("ok: succeeded, paid: succeeded")))...)
	if got := tieout("replay"); got.code != exitNotClean || got.stdout != "Read 11 records; 10 still rejected, and 1 cannot be had again.\n" {
		t.Errorf("replay gave %+v", got)
	}
	r.rest()
	d.want(counts, "31 11")

	d.deleteRecords(d.Names.Feed)
	if got := tieout("replay", "--topic", d.Names.Feed); !strings.Contains(got.stdout, "0 still rejected, and 10 cannot") {
		t.Errorf("replay gave %+v", got)
	}
}

func TestAnErasureKeepsFindingsAndSurvivesAReplay(t *testing.T) {
	const name, other = "Zoë Example", "Another Payee"
	d := newDeployment(t)
	payout := func(reference, to string) string {
		return event("acme", reference, fmt.Sprintf(`"operation":"payout","order_id":"O1","counterparty":%q,%s`, to, booked), hourAgo)
	}
	d.send(d.Names.Attempts, payout("R1", name), payout("R2", name), payout("R3", other),
		event("acme", "BILL-7", `"order_id":"O2","counterparty":"BILL-7",`+booked, hourAgo), `{"counterparty":"Zo\u00eb Example","note":"Example Street 1"}`)
	r := d.start("", 0)
	r.rest()
	const findings = "SELECT id, kind, status, amount_at_risk FROM findings"
	before := d.rows(findings)

	setEnvironment(t, d.Environment()...)
	if got := tieout("erase", name, "BILL-7"); got.code != exitClean || len(before) != 1 {
		t.Fatalf("erase gave %+v, with the findings %q", got, before)
	}
	isErased := func() {
		t.Helper()
		d.await("SELECT count() FROM erasures WHERE erased_at IS NOT NULL", "2")
		r.rest()
		for _, table := range d.rows("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'") {
			d.await("SELECT count() FROM "+table+" WHERE position(toString(tuple(*)), 'Example') > 0", "0")
		}
		d.want(findings, before...)
		d.want("SELECT reference, counterparty, amount FROM events WHERE operation = 'payout'", "R1 "+reconcile.Pseudonym(name)+" 25", "R2 "+reconcile.Pseudonym(name)+" 25", "R3 "+other+" 25")
	}
	isErased()

	r.stop()
	testbed.Await(t, "the groups' deletion", func() bool {
		deleted, err := kadm.NewClient(d.producer).DeleteGroups(t.Context(), d.Names.IntakeGroup(), d.Names.JudgeGroup())
		return err == nil && deleted.Error() == nil
	})
	r = d.start("", 0)
	isErased()

	// Into a new database too.
	r.stop()
	d.DSN, d.db, d.Names.Group = bed.NewDSN(), nil, testbed.UniqueName()
	r = d.start("", 0)
	isErased()
}

func TestRetentionRemovesOnlyWhatIsClosedAndOld(t *testing.T) {
	t.Parallel()
	const policy, day = "retention: 200d", 24 * time.Hour
	d := newDeployment(t)
	run := func(after time.Duration, events ...string) {
		d.send(d.Names.Attempts, events...)
		r := d.start(policy, after)
		r.rest()
		r.stop()
	}
	run(0, event("acme", "closed", booked, hourAgo), event("acme", "open", timedOut, hourAgo), event("acme", "cleared", timedOut, hourAgo), event("acme", "revived", `"order_id":"O1",`+booked, hourAgo))
	run(0, event("acme", "cleared", booked, time.Now()))
	run(150*day, event("acme", "revived", booked, time.Now()))
	d.want("SELECT count() FROM payments", "4")

	r := d.start(policy, 210*day)
	d.await("SELECT DISTINCT reference FROM events ORDER BY 1", "open", "revived")
	d.await("SELECT DISTINCT reference FROM payment_rows ORDER BY 1", "open", "revived")
	d.await("SELECT DISTINCT reference FROM finding_rows", "open")

	d.await("SELECT count() FROM case_rows FINAL WHERE startsWith(key, 'o')", "1")
	r.stop()
	d.start(policy, 211*day)
	d.await("SELECT DISTINCT reference FROM finding_changes", "open")

	d.exec("INSERT INTO rejected_rows (topic, rejected_at) SELECT 'old', now() - INTERVAL 31 DAY UNION ALL SELECT 'new', now() - INTERVAL 29 DAY")
	d.exec("OPTIMIZE TABLE rejected_rows FINAL")
	d.want("SELECT topic FROM rejected_rows", "new")
}
