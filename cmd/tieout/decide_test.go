package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os/user"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/policyfile"
	"github.com/tieout/tieout/internal/service"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

func chargedTwice(reference string) []string {
	quoted, _ := json.Marshal(reference)
	events := []string{booked, confirmed, `"status":"succeeded","provider_id":"t2"`}
	for i, says := range events {
		events[i] = strings.Replace(event("acme", "R", says, hourAgo), `"R"`, string(quoted), 1)
	}
	return events
}

// with runs a command under some settings, and leaves the environment to other tests.
func with(s settings.Settings, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := dispatchWith(s, args, &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (o outcome) wantSaid(t *testing.T, code int, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if o.code != code || !strings.Contains(o.stdout+o.stderr, mention) {
			t.Errorf("got %+v, want exit %d and %q", o, code, mention)
		}
	}
}

func findingOf(t *testing.T, s settings.Settings, reference string) (f desk.Finding) {
	t.Helper()
	testbed.Check(t, json.Unmarshal([]byte(with(s, "findings", "--status=all", "--format=jsonl", "--reference", reference).stdout), &f))
	return f
}

func TestFindingsAreClosedThroughTheAPIAndStraight(t *testing.T) {
	t.Parallel()
	const token = "0123456789abcdefghijklmn"
	d := newDeployment(t)
	d.send(d.Names.Feed, slices.Concat(chargedTwice("R1"), chargedTwice("R2"), chargedTwice("R3"), chargedTwice(awkward))...)
	straight := d.Settings()
	straight.AccessTokens, straight.Config = "analyst:resolver:"+token+",support:reader:r"+token, writeFile(t, "policy.yaml", "write_offs_need_approval: true")
	addr, _ := testbed.StartService(t, straight, "write_offs_need_approval: true", 0)
	d.awaitRest(0, addr)
	byAPI := settings.Settings{APIURL: "http://" + addr, APIToken: token}
	noKafka := settings.Settings{ClickHouseDSN: d.DSN}

	for _, format := range []string{"table", "csv", "jsonl"} {
		got, other := with(byAPI, "findings", "--format", format), with(noKafka, "findings", "--format", format)
		if wantNone(t, format, got.stdout, controls...); got != other || !strings.Contains(got.stdout, "R3") {
			t.Errorf("the API gives %+v, and ClickHouse %+v", got, other)
		}
	}
	with(byAPI, "findings", "--limit=1", "--kind=duplicate_charge").wantSaid(t, exitClean, "... and 3 more.", "4 findings, at risk: 100.00 USD.")
	r1, r2, hostile := findingOf(t, byAPI, "R1").ID, findingOf(t, byAPI, "R2").ID, findingOf(t, byAPI, awkward).ID

	t.Log("nothing is recorded without a clear word")
	resolveAll := []string{"resolve", "--provider=acme", "--reason=test"}
	with(byAPI, append(resolveAll, "--dry-run", "--yes")...).wantSaid(t, exitClean, r1, "Would resolve 4 findings as test, at risk: 100.00 USD.")
	with(byAPI, resolveAll...).wantOneLine(t, "add --yes")
	with(byAPI, append(resolveAll, "--yes", "--account=")...).wantOneLine(t, "account is empty")
	with(byAPI, append(resolveAll, r1)...).wantOneLine(t, "either by their ids or by filter")
	with(byAPI, "resolve", "--reason=test", "--yes").wantOneLine(t, "either by their ids or by filter")
	with(byAPI, "resolve", r1).wantOneLine(t, "needs --reason")
	with(byAPI, "resolve", r1, "mistyped", "--reason=test").wantOneLine(t, `no finding "mistyped"`)
	with(byAPI, "findings", r1, "mistyped").wantOneLine(t, `no finding "mistyped"`)
	with(noKafka, "resolve", r1, "--reason=test").wantOneLine(t, "nothing was recorded", "TIEOUT_KAFKA_BROKERS")
	with(settings.Settings{ClickHouseDSN: d.DSN, KafkaBrokers: straight.KafkaBrokers, FeedTopic: "another"}, "resolve", r1, "--reason=test").wantOneLine(t, "another-decisions does not exist")
	noPolicy := straight
	noPolicy.Config = ""
	with(noPolicy, "resolve", r1, "--reason=written_off", "--note=gone").wantOneLine(t, "second person", "TIEOUT_CONFIG")
	with(settings.Settings{APIURL: byAPI.APIURL, APIToken: "r" + token}, "resolve", r1, "--reason=test").wantOneLine(t, "needs resolver")
	with(settings.Settings{APIURL: byAPI.APIURL}, "findings").wantOneLine(t, "TIEOUT_API_TOKEN")
	with(settings.Settings{APIURL: "http://tieout.invalid", APIToken: token}, "findings").wantOneLine(t, "TIEOUT_API_URL must be an https")
	with(settings.Settings{ClickHouseDSN: bed.NewDSN()}, "findings").wantOneLine(t, "no database")
	with(settings.Settings{}, "findings").wantOneLine(t, "TIEOUT_API_URL", "TIEOUT_CLICKHOUSE_DSN")
	d.want("SELECT verb FROM decisions")

	t.Log("each verb")
	with(byAPI, "resolve", r1, "--reason", "refunded").wantSaid(t, exitClean, "Resolved 1 finding as refunded, at risk: 25.00 USD.")
	with(byAPI, "resolve", r1, r2, "--reason=written_off", "--note=gone").
		wantSaid(t, exitNotClean, "Proposed writing off 1 finding", "stays open", "Skipped 1", r1+": resolved as refunded by analyst")
	with(byAPI, "resolve", r2, "--reason=written_off", "--note=gone").wantSaid(t, exitNotClean, "nothing to do", "write-off proposed by analyst")
	with(straight, "resolve", r2, "--reason=written_off", "--note=agreed").wantSaid(t, exitClean, "Resolved 1 finding as written_off")
	with(byAPI, "reopen", "--resolved-as=refunded", "--yes").wantSaid(t, exitClean, "Would reopen 1 finding", "Reopened 1 finding")
	with(byAPI, "assign", "--reference=R1", "--reference=R3", "--to=me", "--yes").wantSaid(t, exitClean, "Assigned 2 findings to me")
	with(byAPI, "findings", "--assignee=me").wantSaid(t, exitClean, "open again, assigned to analyst", "2 findings")
	d.want("SELECT verb, via FROM decisions", "resolve token", "propose token", "resolve clickhouse", "reopen token", "assign token", "assign token")

	t.Log("hostile text")
	for _, args := range [][]string{{"assign", "--to", awkward}, {"comment"}, {"resolve", "--reason=test"}, {"resolve", "--reason", awkward}, {"resolve", "--reason=test"}} {
		got := with(byAPI, append(args, hostile, "--note", awkward)...)
		wantNone(t, args[0], got.stdout+got.stderr, controls...)
	}
	history := with(byAPI, "findings", hostile)
	history.wantSaid(t, exitClean, "analyst (token)", "comment", "resolve test")
	wantNone(t, "the history", history.stdout, append(controls, "\nX-Added")...)
	rows, err := csv.NewReader(strings.NewReader(with(byAPI, "findings", hostile, "--format=csv").stdout)).ReadAll()
	testbed.Check(t, err)
	for _, column := range []string{"reference", "assignee", "note"} {
		if cell := rows[1][slices.Index(rows[0], column)]; !strings.HasPrefix(cell, `"'=1+1`) {
			t.Errorf("the cell of %s is %s", column, cell)
		}
	}
	if f := findingOf(t, byAPI, awkward); f.Reference != awkward || f.Assignee != awkward {
		t.Errorf("JSON gives %+v", f)
	}
}

// wantOpenToItsUser follows the line that local prints.
func wantOpenToItsUser(t *testing.T, d *deployment, printed string, times int) {
	t.Helper()
	s := settings.Settings{APIURL: regexp.MustCompile(`TIEOUT_API_URL=([^;]+);`).FindStringSubmatch(printed)[1]}
	with(s, "comment", "--reference=R0", "--note=seen", "--yes").wantSaid(t, exitClean, "Commented on 1 finding")
	current, err := user.Current()
	testbed.Check(t, err)
	d.want("SELECT author, via, count() FROM decisions GROUP BY ALL", fmt.Sprint(current.Username, " local ", times))
}

func TestADSNThatMayOnlySelectDoesForReading(t *testing.T) {
	t.Parallel()
	const user = `<clickhouse><profiles><level_N><readonly>_N</readonly></level_N></profiles><users><analyst_N><password/><networks><ip>127.0.0.1</ip></networks>
		<profile>level_N</profile><grants><query>GRANT SELECT ON books.*</query></grants></analyst_N></users></clickhouse>`
	engine := testbed.OwnClickHouse(t, map[string]string{"users.d/1.xml": strings.ReplaceAll(user, "_N", "1"), "users.d/2.xml": strings.ReplaceAll(user, "_N", "2")})
	d := newDeployment(t)
	d.DSN = engine.DSN("books")
	d.send(d.Names.Feed, chargedTwice("R1")...)
	d.start("", 0).rest()
	with(settings.Settings{ClickHouseDSN: "clickhouse://analyst1@" + engine.Addr() + "/books"}, "findings").wantOneLine(t, "readonly = 2")

	s := d.Settings()
	s.ClickHouseDSN = "clickhouse://analyst2@" + engine.Addr() + "/books"
	with(s, "findings").wantSaid(t, exitClean, "duplicate_charge")
	analysts, err := service.OpenDesk(t.Context(), s)
	testbed.Check(t, err)
	defer analysts.DB.Close() //nolint:errcheck // it was only read
	_, explainErr := analysts.Explain(t.Context(), desk.Search{Text: "R1"})
	_, tiesErr := analysts.Ties(t.Context(), desk.TieQuery{})
	_, reportErr := analysts.Report(t.Context(), desk.ReportQuery{Period: hourAgo.Format("2006-01")})
	testbed.Check(t, errors.Join(explainErr, tiesErr, reportErr))

	with(s, "comment", "--reference=R1", "--note=seen", "--yes").wantOneLine(t, "is recorded, and will show")
	d.await("SELECT author, via FROM decisions", "analyst2 clickhouse")
}

func TestLocalIsNotOpenWhereOtherMachinesCanReachIt(t *testing.T) {
	t.Parallel()
	in := invocation{settings: newDeployment(t).Settings(), stderr: t.Output()}
	in.settings.HTTPAddr = ":0"
	policy, err := policyfile.Load("", policyfile.ForService)
	testbed.Check(t, err)
	replica, err := in.openLocalService(t.Context(), policy)
	testbed.Check(t, err)
	defer replica.Close()
	if replica.Access().IsOn() {
		t.Error("it needs no sign-in")
	}
}
