package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tieout/tieout/consumer"
	"github.com/tieout/tieout/internal/doctor"
	"github.com/tieout/tieout/internal/simulator"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

func runDoctor(t *testing.T, environment []string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := capped(t, 1024, append([]string{"doctor"}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, environment...), &stdout, &stderr
	_ = cmd.Run() // its status is the result
	t.Log(stdout.String(), stderr.String())
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// wantReport checks the exit status, and that some line or lines match each pattern, in which … is any text within a line.
func (o outcome) wantReport(t *testing.T, code int, patterns ...string) {
	t.Helper()
	if o.code != code || o.stderr != "" {
		t.Errorf("got exit %d and %q, want exit %d", o.code, o.stderr, code)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(pattern), "…", ".*")).MatchString(o.stdout) {
			t.Errorf("the report lacks %q", pattern)
		}
	}
}

func withPolicy(t *testing.T, environment []string, policy string) []string {
	return append(environment, "TIEOUT_CONFIG="+writeFile(t, "policy.yaml", policy))
}

// forbidChanges fails the test if the broker is asked to change anything.
func forbidChanges(t *testing.T, kafka *kfake.Cluster) {
	kafka.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		kafka.KeepControl()
		switch r := request.(type) {
		case *kmsg.ApiVersionsRequest, *kmsg.FindCoordinatorRequest, *kmsg.DescribeGroupsRequest, *kmsg.DescribeConfigsRequest,
			*kmsg.OffsetFetchRequest, *kmsg.ListOffsetsRequest, *kmsg.FetchRequest:
		case *kmsg.MetadataRequest:
			if r.AllowAutoTopicCreation {
				t.Error("the broker was allowed to create a topic")
			}
		case *kmsg.CreateTopicsRequest:
			if !r.ValidateOnly {
				t.Error("a topic was created")
			}
		default:
			t.Errorf("the broker was sent %T", r)
		}
		return nil, nil, false
	})
}

func TestTheDoctorChangesNothingBeforeTheFirstRun(t *testing.T) {
	t.Parallel()
	kafka := ownKafka(t)
	d := deploymentOn(t, kafka.Addr())
	events, err := traffic.Traffic{Seed: 1, Stories: 500, FaultEvery: 50, Now: time.Now()}.Publish(t.Context(), d.Cluster, d.Names)
	testbed.Check(t, err)
	bucket, folder := testbed.StartS3(t), testbed.StartSFTP(t)
	bucket.Put("report.csv", []byte("a,b\n"))
	folder.Put("statement.xml", []byte("<Document/>"))
	policy := startProviders(t).Policy("") + fmt.Sprintf("sources: {reports: {%s}, bank: {%s}}", bucket.YAML(), folder.YAML())

	forbidChanges(t, kafka.Cluster)
	got := runDoctor(t, withPolicy(t, d.Environment(), policy))
	got.wantReport(t, exitClean, "0 failures and 0 warnings.", "-facts does not exist, and the service will create it", "the service has not run",
		"ok    tilopay: a status check", "ok    kwikpaisa: a status check of a made-up payout", "ok    stripe: a status check", "ok    unipay: a page of the feed",
		"ok    source reports", "ok    source bank", "asking about timeouts, in …adyen…\n        -> add status")
	for _, read := range regexp.MustCompile(`([\d,]+) of its [\d,]+ records gave`).FindAllStringSubmatch(got.stdout, -1) {
		var count int
		_, err := fmt.Sscan(strings.ReplaceAll(read[1], ",", ""), &count)
		testbed.Check(t, err)
		events -= count
	}
	if events != 0 {
		t.Errorf("%d events were not read", events)
	}
	database := d.DSN[strings.LastIndex(d.DSN, "/")+1:]
	testbed.SameLines(t, "databases", testbed.Rows(t, testbed.OpenDB(t, bed.NewDSN()), "SELECT name FROM system.databases WHERE name = '"+database+"'"), nil)
}

func TestTheDoctorKnowsWhatARunningServiceHasStored(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.send(d.Names.Feed, event("acme", "R0", `"type":"settlement"`, hourAgo), "not JSON")
	d.sendPayments(d.Names.Attempts, booked, 0, 60)
	d.sendPayments(d.Names.Feed, `"status":"succeeded"`, 0, 20)
	runDoctor(t, d.Environment(), "--sample", "10").wantReport(t, exitClean,
		"WARN  acme: 0 of the provider's 10 references met an attempt", "raise --sample", "missing_settlement, in acme", "goes by the sample alone")

	r := d.start("", 0)
	r.rest()
	got := runDoctor(t, d.Environment(), "--sample", "10")
	got.wantReport(t, exitClean, "1 replica running", "is 0 records behind", "WARN  the rejected view holds 1 record", "10 of its newest 10 records",
		"ok    acme: 10 of the provider's 10 references met an attempt", "unbooked_result, in acme (book_within: no result")
	wantNone(t, "the report", got.stdout, "missing_settlement")

	r.stop()
	d.sendPayments(d.Names.Attempts, booked, 60, 63)
	d.deleteRecords(d.Names.Attempts)
	const tables = "engine != 'View'" // some views tell the time
	before := d.contentsOf(tables)
	runDoctor(t, d.Environment()).wantReport(t, exitNotClean, "no replica is running", "FAIL  …deleted before they were read…tieout accept-gap "+d.Names.Attempts)
	testbed.SameLines(t, "the tables", strings.Split(d.contentsOf(tables), "\n"), strings.Split(before, "\n"))
	runDoctor(t, append(d.Environment(), "TIEOUT_CLICKHOUSE_DSN="+bed.NewDSN())).wantReport(t, exitNotClean, "FAIL  group …has already read into another database")
}

func TestTheDoctorShowsWhyRecordsAndReferencesMiss(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	row := func(provider, reference, result string) string {
		return fmt.Sprintf(`{"psp":%q,"id":%q,"result":%q}`, provider, reference, result)
	}
	for i := range 5 {
		reference := fmt.Sprint("PAY-", 10000+i)
		for _, provider := range []string{"exact", "prefixed", "renamed"} {
			d.send(d.Names.Attempts, event(provider, provider[:1]+strings.Replace(reference, "1", fmt.Sprint(len(provider)), 1), booked, hourAgo))
		}
		d.send(d.Names.Feed, row("exact", fmt.Sprint("ePAY-", 50000+i), "ok"), row("prefixed", fmt.Sprint("shop/000", 80000+i), "ok"),
			row("renamed-eu", fmt.Sprint("rPAY-", 70000+i), "ok"), row("strange", fmt.Sprint("x", i), "ok"),
			row("exact", reference, fmt.Sprint("new", i)), `{"result":"ping"}`)
	}
	policy := fmt.Sprintf(`topics: {%s: {mapping: {when: 'result != "ping"', provider: psp, reference: id, provider_id: txn, status: {from: result, values: {ok: succeeded}}}}}`, d.Names.Feed)
	runDoctor(t, withPolicy(t, d.Environment(), policy)).wantReport(t, exitNotClean,
		"WARN  topic …: 20 of its 30 records gave events, and its mapping left out 5", `5 rejected, such as partition …"new`, "no record has a value for provider_id",
		"ok    exact: 5 of the provider's 5",
		`FAIL  prefixed: 0 of …5 nearly did: we have payment "pPAY-80000" at prefixed where it has payment "shop/00080000" at prefixed`,
		`FAIL  renamed-eu: 0 of …"rPAY-70000" at renamed where it has …at renamed-eu`, "WARN  strange: 0 of the provider's 5", "2 failures")

	runDoctor(t, d.Environment()).wantReport(t, exitNotClean, "FAIL  topic …: 0 of its 30 records gave events\n        -> …give the topic a mapping")
}

func TestTheDoctorGoesOnPastEachFault(t *testing.T) {
	t.Parallel()
	d := &deployment{Deployment: testbed.NewDeployment(ownKafka(t, kfake.Ports(0, 0, 0)).Addr(), bed.NewDSN()), t: t}
	admin := kadm.NewClient(d.client())
	_, err := admin.CreateTopic(t.Context(), 1, 1, map[string]*string{"retention.ms": new("3600000"), "retention.bytes": new("1000000")}, d.Names.Attempts)
	testbed.Check(t, err)
	_, err = consumer.CreateTopic(t.Context(), d.client(), d.Names.Facts(), 1, map[string]*string{"cleanup.policy": new("compact"), "max.message.bytes": new("5000")})
	testbed.Check(t, err)
	d.exec("INSERT INTO migration_rows (number) SELECT 9999")

	alwaysPaid := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/absent") {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{"state":"succeeded"}`)
	}))
	defer alwaysPaid.Close()
	bucket, folder := testbed.StartS3(t), testbed.StartSFTP(t)
	folder.Put("statement.xml", []byte("<Document/>"))
	folder.Intercept(func(method, _ string) error { return map[string]error{"Get": errors.New("not for you")}[method] })
	policy := strings.NewReplacer(simulator.TilopayPassword, "wrong", simulator.StripeKey, "wrong", simulator.KwikPaisaSecret, "wrong-and-long-enough", simulator.UniPayClientSecret, "wrong",
		"providers:\n", fmt.Sprintf(`providers:
  eager: {status: {url: %[1]s, request: {path: "/{reference}"}, mapping: {status: state}}}
  vague: {status: {url: %[1]s/absent, request: {path: "/{reference}"}, mapping: {status: state}}}
`, alwaysPaid.URL)).Replace(startProviders(t).Policy("")) + fmt.Sprintf("sources: {reports: {%s}, bank: {%s}}", bucket.YAML(), folder.YAML())

	environment := append(withPolicy(t, d.Environment(), policy), "TIEOUT_LOG_LEVEL=loud", "TIEOUT_CACHE_MIB=1GB", "TIEOUT_WEBHOOK_ADDR=8081",
		"TIEOUT_KAFKA_SASL_USERNAME=me", "TIEOUT_SERVICE_HOST=10.0.0.1", "TIEOUT_PORT_8080_TCP_ADDR=10.0.0.1", "TIEOUT_SCHEMA_REGISTRY_URL="+alwaysPaid.URL+"/absent")
	got := runDoctor(t, environment)
	got.wantReport(t, exitNotClean,
		"FAIL  TIEOUT_LOG_LEVEL", "FAIL  TIEOUT_CACHE_MIB", "FAIL  TIEOUT_WEBHOOK_ADDR", "USERNAME is not a setting…\n…meant TIEOUT_KAFKA_SASL_USER\n",
		"FAIL  topic …-feed does not exist\n        -> create it, or change TIEOUT_FEED_TOPIC", "WARN  topic …-attempts has one copy",
		"keeps records for 1 hour…\n…--add-config retention.ms=604800000", "at most 1,000,000 bytes", "FAIL  topic …-facts is compacted", "WARN  topic …batches of 5,000 bytes",
		"FAIL  stored data comes from a newer Tieout", "FAIL  …check TIEOUT_SCHEMA_REGISTRY_URL",
		"FAIL  tilopay: …credentials refused", "FAIL  stripe: …credentials refused", "FAIL  kwikpaisa: …credentials refused", "FAIL  unipay: …credentials refused",
		"FAIL  eager: …came back as succeeded", "WARN  vague: …no clear answer", "WARN  source reports has 0 files", "FAIL  source bank failed: reading statement.xml")
	wantNone(t, "the report", got.stdout, "SERVICE_HOST", "TCP_ADDR")

	runDoctor(t, withPolicy(t, d.Environment(), "defaults: {grce: 1m}")).wantReport(t, exitNotClean, "FAIL  …defaults.grce: unknown key", "3 brokers of 3 answered")
	runDoctor(t, nil).wantReport(t, exitNotClean, "FAIL  TIEOUT_KAFKA_BROKERS is not set", "FAIL  TIEOUT_CLICKHOUSE_DSN is not set")
}

// Were it not bounded, capped would kill it before the servers' own timeouts.
func TestTheDoctorEndsThoughServersNeverAnswer(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Check(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	addr := silent.Addr().String()
	policy := fmt.Sprintf("providers: {stripe: {status: {url: 'http://%s', key: k, timeout: 1h}}}", addr)
	environment := []string{"TIEOUT_KAFKA_BROKERS=" + addr, "TIEOUT_CLICKHOUSE_DSN=clickhouse://" + addr + "/tieout?dial_timeout=1h", "TIEOUT_SCHEMA_REGISTRY_URL=http://" + addr}
	runDoctor(t, withPolicy(t, environment, policy), "--timeout", "3s").wantReport(t, exitNotClean, "Kafka\n  FAIL", "ClickHouse\n  FAIL", "Records\n  FAIL", "Providers\n  FAIL", "Inactive checks")
}

func TestTheDoctorShowsUsersTextAsText(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	d.send(d.Names.Attempts, awkwardEvent("TEXT", timedOut, hourAgo), awkwardEvent("TEXT", `"outcome":"\u009b\u001b `+card+`"`, hourAgo), event("acme", "R"+card, booked, hourAgo))
	d.send(d.Names.Feed, awkwardEvent(`"acme"`, `"status":"failed"`, hourAgo), event(card, card, confirmed, hourAgo))
	for _, format := range []string{"table", "jsonl"} {
		got := runDoctor(t, d.Environment(), "--format", format)
		got.wantReport(t, exitClean, "met an attempt", "1 rejected", "************1111")
		wantNone(t, format, got.stdout, append(controls, card, "\nX-Added", "\nx-added")...)
		for _, line := range lines(got.stdout) {
			var result doctor.Result
			if err := json.Unmarshal([]byte(line), &result); format == "jsonl" && (err != nil || result.Area == "" || result.Level == "" || result.Says == "") {
				t.Errorf("%q is not a result: %v", line, err)
			}
		}
	}
}

func TestTheDoctorRefusesWrongFlags(t *testing.T) {
	for _, flag := range [][2]string{{"--sample", "0"}, {"--sample", "2000000"}, {"--timeout", "0s"}, {"--format", "xml"}} {
		tieout("doctor", flag[0], flag[1]).wantOneLine(t, flag[0])
	}
}
