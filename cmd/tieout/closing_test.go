package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/desk"
	"github.com/tieout/tieout/internal/settings"
	"github.com/tieout/tieout/internal/testbed"
)

func TestAShortDepositIsMatchedAndItsMonthSigned(t *testing.T) {
	t.Parallel()
	const token, policy = "0123456789abcdefghijklmn", "providers: {acme: {}}\ncompany_zone: Europe/Zurich"
	d := newDeployment(t)
	s := d.Settings()
	s.AccessTokens, s.Config = "analyst:resolver:"+token, writeFile(t, "policy.yaml", policy)
	name, _ := json.Marshal("=" + awkward)
	d.send(d.Names.Feed, fmt.Sprintf(`{"type":"settlement","provider":"acme","category":"correction","batch":%s,"amount":"870.00","net":"870.00","currency":"USD","at":"2026-11-10"}`, name))
	statement := writeFile(t, "bank.csv", "date,amount,currency,description\n2026-11-02,-900.00,USD,Rent\n2026-11-11,845.00,USD,ACME PAY\n")
	addr, _ := testbed.StartService(t, s, policy, 0)
	with(s, "import", statement).wantSaid(t, exitClean, "bank.csv")
	d.await("SELECT kind FROM open_findings", "missing_deposit", "unknown_deposit")
	byAPI := settings.Settings{APIURL: "http://" + addr, APIToken: token}

	listed := with(byAPI, "match")
	listed.wantSaid(t, exitClean, "1 suggestion", "-25.00")
	suggestion := regexp.MustCompile(`s[0-9a-f]{10}`).FindString(listed.stdout)
	with(byAPI, "match", "--accept", suggestion).wantSaid(t, exitCouldNotRun, "difference of -25.00 USD", "add --yes")
	with(byAPI, "match", "--accept", suggestion, "--list").wantSaid(t, exitCouldNotRun, "only one of them")
	with(byAPI, "match", "--state", "unlisted").wantSaid(t, exitClean, "-900.00 USD")
	accepted := with(byAPI, "match", "--accept", suggestion, "--yes")
	d.await("SELECT kind, amount_at_risk FROM open_findings", "deposit_mismatch 25")

	t.Log("a match lies dormant while its file is withdrawn")
	with(s, "import", "--withdraw", statement).wantSaid(t, exitClean, "Withdrew")
	d.await("SELECT state FROM batches", "unchecked")
	testbed.Await(t, "a dormant match", func() bool { return strings.Contains(with(byAPI, "match").stdout, "dormant") })
	with(s, "import", statement).wantSaid(t, exitClean, "bank.csv")
	d.await("SELECT state, matched_by FROM batches", "mismatched hand")

	var seen desk.Report
	testbed.Await(t, "the import's end", func() bool {
		seen = desk.Report{}
		testbed.Check(t, json.Unmarshal([]byte(with(byAPI, "report", "--month", "2026-11", "--format", "json").stdout), &seen))
		return seen.CannotSign == ""
	})
	for _, format := range []string{"table", "csv", "json"} {
		// The one that goes straight to ClickHouse has no policy.
		got, straight := with(byAPI, "report", "--month", "2026-11", "--format", format), with(settings.Settings{ClickHouseDSN: d.DSN}, "report", "--month", "2026-11", "--format", format)
		if wantNone(t, format, got.stdout+listed.stdout, controls...); got != straight || !strings.Contains(got.stdout, "Europe/Zurich") {
			t.Errorf("the API gives %+v, and ClickHouse %+v", got, straight)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(with(byAPI, "report", "--month", "2026-11", "--format", "csv").stdout)).ReadAll()
	if cells := slices.Concat(rows...); err != nil || !slices.Contains(cells, "-845.00") || slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
		t.Errorf("the rows are %q, with %v", rows, err)
	}
	with(byAPI, "report", "--day", "2026-11").wantSaid(t, exitCouldNotRun, "give either")
	with(byAPI, "report", "--day", "today", "--sign", "--yes").wantSaid(t, exitCouldNotRun, "has not ended")
	with(byAPI, "report", "--month", "2026-11", "--sign").wantSaid(t, exitCouldNotRun, "closing", "add --yes")
	with(byAPI, "report", "--month", "2026-11", "--sign", "--digest", seen.Digest).wantSaid(t, exitClean, "Signed by analyst")

	with(byAPI, "match", "--undo", regexp.MustCompile(`m[0-9a-f]{12}`).FindString(accepted.stdout)).wantSaid(t, exitClean, "Undid")
	d.await("SELECT kind FROM open_findings", "missing_deposit", "unknown_deposit")
	with(byAPI, "report", "--month", "2026-11").wantSaid(t, exitClean, "deposit mismatch", seen.Digest)
	with(byAPI, "report", "--month", "2026-11", "--sign", "--yes").wantSaid(t, exitCouldNotRun, "never changes")
}
