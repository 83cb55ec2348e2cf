package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/embedded"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
	"github.com/tieout/tieout/reconcile"
)

func (d *deployment) publish(plan traffic.Traffic) {
	d.t.Helper()
	_, err := plan.Publish(d.t.Context(), d.Cluster, d.Names)
	testbed.Check(d.t, err)
}

// wantPlanted checks the states and open findings, and that no other finding ever opened.
func (d *deployment) wantPlanted(plan traffic.Traffic) {
	d.t.Helper()
	d.want("SELECT * FROM findings WHERE status != 'open'")
	found, err := traffic.Found(d.t.Context(), d.db)
	testbed.Check(d.t, err)
	testbed.SameLines(d.t, "what was planted and what was found", plan.Planted().Differences(found), nil)
}

func TestKillUnderLoadGivesTheSameAsACleanRun(t *testing.T) {
	t.Parallel()
	plan := traffic.Traffic{Seed: 7, Stories: 25_000, FaultEvery: 20, Now: time.Now()}
	killed := newDeployment(t)
	killed.publish(plan)
	// The clean run reads the same records, under another group and into another database.
	clean := &deployment{Deployment: testbed.NewDeployment(bed.KafkaAddr, bed.NewDSN()), t: t}
	clean.Names.Attempts, clean.Names.Feed = killed.Names.Attempts, killed.Names.Feed

	for _, progress := range []string{"tieout_events_total", "tieout_cases_judged_total"} {
		victim := spawn(t, killed.Environment(), "run")
		testbed.Await(t, progress, func() bool { return metric(t, victim.Addr, progress) > 0 })
		victim.Kill()
	}
	for _, d := range []*deployment{clean, killed} {
		process := spawn(t, d.Environment(), "run")
		d.awaitRest(0, process.Addr)
		testbed.Check(t, process.Stop())
		d.wantPlanted(plan)
	}
	for _, query := range []string{
		"SELECT * EXCEPT received_at FROM payments", "SELECT * FROM events", "SELECT * EXCEPT opened_at FROM open_findings", "SELECT * FROM coverage",
	} {
		testbed.SameLines(t, "the rows of "+query, killed.rows(query), clean.rows(query))
	}
}

func TestReplicasShareTheWorkAndHandItOver(t *testing.T) {
	t.Parallel()
	plan := traffic.Traffic{Seed: 8, Stories: 4_000, FaultEvery: 20, Now: time.Now()}
	d := newDeployment(t)
	first, second := spawn(t, d.Environment(), "run"), spawn(t, d.Environment(), "run")
	owns := func(p *testbed.Process, partitions float64) func() bool {
		return func() bool { return metric(t, p.Addr, "tieout_partitions_owned") == partitions }
	}
	testbed.Await(t, "the second replica's share", owns(second, 6))
	testbed.Await(t, "the first replica's share", owns(first, 6))

	// These events are weeks old, so findings open and clear while they are still being published.
	d.publish(plan)
	d.awaitRest(0, first.Addr, second.Addr)
	for _, p := range []*testbed.Process{first, second} {
		if judged := metric(t, p.Addr, "tieout_cases_judged_total"); judged < float64(plan.Stories)/2 {
			t.Errorf("a replica judged only %v cases", judged)
		}
	}
	events := d.rows("SELECT count() FROM events")

	testbed.Check(t, first.Stop())
	if !strings.Contains(first.Log(), `"msg":"stopped"`) {
		t.Errorf("the stop was not logged:\n%s", first.Log())
	}
	testbed.Await(t, "the hand-over", owns(second, 12))
	d.publish(plan)
	d.awaitRest(0, second.Addr)
	d.want("SELECT count() FROM events", events...)
	found, err := traffic.Found(t.Context(), d.db)
	testbed.Check(t, err)
	testbed.SameLines(t, "what was planted and what was found", plan.Planted().Differences(found), nil)
}

func get(t *testing.T, url string) (int, string) {
	t.Helper()
	response, err := http.Get(url)
	testbed.Check(t, err)
	defer response.Body.Close() //nolint:errcheck // it has been read
	body, err := io.ReadAll(response.Body)
	testbed.Check(t, err)
	return response.StatusCode, string(body)
}

func TestTheServiceWaitsOutAClickHouseOutageAndSaysSo(t *testing.T) {
	t.Parallel()
	server, err := embedded.StartClickHouse(t.Context(), embedded.ClickHouseOptions{Dir: t.TempDir()})
	testbed.Check(t, err)
	t.Cleanup(func() { _ = server.Close() })
	d := newDeployment(t)
	d.DSN = server.DSN("tieout")
	r := d.start("", 0)
	r.rest()

	testbed.Check(t, server.Close())
	d.send(d.Names.Attempts, event("acme", "R1", timedOut, time.Now().Add(-time.Hour)), "not an event")
	testbed.Await(t, "/readyz to name ClickHouse", func() bool {
		code, body := get(t, "http://"+r.addr+"/readyz")
		return code == http.StatusServiceUnavailable && strings.HasPrefix(body, "clickhouse: ")
	})
	if code, _ := get(t, "http://"+r.addr+"/healthz"); code != http.StatusOK {
		t.Errorf("/healthz gave %d in an outage", code)
	}
	awaitSeries(t, "tieout_server_failing", []replica{r}, `tieout_server_failing{server="clickhouse"} 1`)

	server, err = server.Restart(t.Context())
	testbed.Check(t, err)
	r.rest()
	d.want("SELECT reference, kind, (SELECT count() FROM rejected) FROM open_findings", "R1 orphaned_timeout 1")
	testbed.Await(t, "/readyz to recover", func() bool {
		code, _ := get(t, "http://"+r.addr+"/readyz")
		return code == http.StatusOK
	})
}

func TestADatabaseThatLosesItsContentsOpensNothing(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.send(d.Names.Attempts, event("acme", "R1", booked, hourAgo))
	first := d.start("", 0)
	first.rest()
	first.stop()
	r := d.start("", 0)
	r.rest()

	for _, table := range d.rows("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'") {
		_ = d.db.Query(t.Context(), "TRUNCATE TABLE "+table, nil, nil, nil) // it gives no rows, which Query takes for an error
	}
	d.want("SELECT * FROM payments")
	d.send(d.Names.Feed, event("acme", "R1", confirmed, hourAgo))
	testbed.Await(t, "/readyz to say so", func() bool {
		_, body := get(t, "http://"+r.addr+"/readyz")
		return strings.Contains(body, "lost its contents")
	})
	d.want("SELECT * FROM findings")
}

func TestLocalKeepsItsDataAndSurvivesAWrongPassword(t *testing.T) {
	args := []string{"local", "--data", t.TempDir(), "--kafka-port=0", "--clickhouse-port=0", "--clickhouse-http-port=0"}
	for i, want := range [][]string{{"R0"}, {"R0", "R1"}} {
		process := spawn(t, []string{"TIEOUT_HTTP_ADDR=127.0.0.1:0"}, args...)
		shown := func(pattern string) string { return regexp.MustCompile(pattern).FindStringSubmatch(process.Log())[1] }
		d := &deployment{t: t, Deployment: testbed.Deployment{DSN: shown(`ClickHouse +(\S+)`)}}

		t.Setenv("TIEOUT_KAFKA_BROKERS", shown(`TIEOUT_KAFKA_BROKERS=(\S+)`))
		if i == 1 {
			t.Setenv("TIEOUT_HTTP_ADDR", "127.0.0.1:0")
			t.Setenv("TIEOUT_CLICKHOUSE_DSN", strings.Replace(d.DSN, "@", "-wrong@", 1))
			tieout("run").wantOneLine(t, "refused the user", "TIEOUT_CLICKHOUSE_DSN")
			testbed.Await(t, "the engine's restart", func() bool { return strings.Contains(process.Log(), "Starting it again") })
		}
		file := writeFile(t, "events.jsonl", event("acme", fmt.Sprint("R", i), timedOut, time.Now().Add(-time.Hour)))
		if got := tieout("import", file); got.code != exitClean {
			t.Fatalf("import gave %+v", got)
		}
		d.awaitRest(0, process.Addr)
		d.want("SELECT reference FROM open_findings", want...)
		wantOpenToItsUser(t, d, process.Log(), i+1)
		testbed.Check(t, process.Stop())
	}
}

func TestTheDemoFindsWhatItPlantedAndNothingElse(t *testing.T) {
	t.Parallel()
	got := tieout("demo", "--orders", "4000", "--seed", "3")
	if got.code != exitClean || !strings.Contains(got.stdout, "planted faults were found, for the right amounts, and nothing else") {
		t.Fatalf("the demo gave %+v", got)
	}
	for _, kind := range reconcile.Kinds {
		if !strings.Contains(got.stdout, kind) {
			t.Errorf("the demo plants no %s", kind)
		}
	}
}

func TestAWrongResultFailsTheDemo(t *testing.T) {
	planted, found := traffic.NewResult(), traffic.NewResult()
	planted.Findings[traffic.Finding{Subject: "R1", Kind: "duplicate_charge", Action: "refund", AtRisk: "1.00 USD"}] = 1
	found.Findings[traffic.Finding{Subject: "R1", Kind: "duplicate_charge", Action: "refund", AtRisk: "2.00 USD"}] = 1
	var shown strings.Builder
	if err := showComparison(&shown, planted, found); err == nil || !strings.Contains(shown.String(), "wrong in 2 places") {
		t.Errorf("got %v and:\n%s", err, &shown)
	}
}
