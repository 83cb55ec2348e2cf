package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/testbed"
)

// awkward means something to SQL, ClickHouse's driver, URLs, headers, spreadsheets and terminals.
const awkward = "=1+1');-- \\ ? $1 @a {b:String} %2F/../#\r\nX-Added: 1\x1b[2J\u009b\x7f\u202e."

var controls = []string{"\x1b", "\u009b", "\x7f", "\u202e", "\r"}

// awkwardEvent has the text in every field that takes any.
func awkwardEvent(provider, says string, at time.Time) string {
	text, _ := json.Marshal(awkward)
	return fmt.Sprintf(`{"provider":%s,"reference":%s,"order_id":%[2]s,"batch":%[2]s,"merchant":%[2]s,"provider_id":%[2]s,"import_file":%[2]s,`+
		`%s,"amount":"25.00","currency":"USD","at":%q}`, strings.ReplaceAll(provider, "TEXT", string(text)), text, says, at.Format(time.RFC3339))
}

func TestUsersTextStaysTextInEveryCommandsOutput(t *testing.T) {
	name := "a\x1b[2J\u009b\r"
	events := writeFile(t, name, strings.Join([]string{
		awkwardEvent("TEXT", timedOut, hourAgo), awkwardEvent("TEXT", `"outcome":"\u009b\u001b"`, hourAgo), awkwardEvent("TEXT", `"type":"batch"`, hourAgo),
		`{"type":"statement","currency":"USD","at":"2020-01-01"}`,
	}, "\n"))
	table := writeFile(t, name, "date,amount,currency,text\n2027-01-04,5,EUR,x\n2027-01-04,\u009b\x7f,EUR,x\n")
	for _, command := range []string{"check", "check --format csv", "check --format jsonl", "import --dry-run", "import --dry-run --withdraw"} {
		for _, file := range []string{events, table, writeFile(t, name, ""), writeFile(t, name, "%PDF"), name} {
			got := tieout(append(strings.Fields(command), file)...)
			wantNone(t, command, got.stdout+got.stderr, controls...)
		}
	}

	var payment struct{ Reference string }
	if err := json.Unmarshal([]byte(lines(tieout("import", "--dry-run", events).stdout)[0]), &payment); err != nil || payment.Reference != awkward {
		t.Errorf("JSON gives %q and %v", payment.Reference, err)
	}
	rows, err := csv.NewReader(strings.NewReader(tieout("check", "--format", "csv", events).stdout)).ReadAll()
	if err != nil || len(rows) < 2 || !strings.Contains(rows[1][5], "'=1+1") {
		t.Errorf("CSV gives %q and %v", rows, err)
	}
}

func TestUsersTextStaysTextInSQLRequestsAndLogs(t *testing.T) {
	t.Parallel()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/"+awkward || r.URL.Query().Get("r") != awkward || r.Header.Get("X-Added") != "" {
			t.Errorf("was asked for %s with %v", r.URL, r.Header)
		}
		fmt.Fprint(w, `{"state":"pending"}`)
	}))
	t.Cleanup(provider.Close)
	d := newDeployment(t)
	environment := append(d.Environment(), "TIEOUT_CONFIG="+writeFile(t, "policy.yaml", fmt.Sprintf(`providers:
  url: {status: {url: %q, request: {path: "/{reference}", query: {r: "{reference}"}}, mapping: {status: state}}}
  header: {status: {url: %[1]q, request: {headers: {X-Reference: "{reference}"}}, mapping: {status: state}}}`, provider.URL)))
	d.send(d.Names.Attempts, awkwardEvent("TEXT", booked, hourAgo), awkwardEvent(`"url"`, timedOut, hourAgo), awkwardEvent(`"header"`, timedOut, hourAgo))
	first := spawn(t, environment, "run")
	d.await("SELECT DISTINCT provider, result FROM status_checks", "header unusable", "url answered")
	testbed.Check(t, first.Stop())

	// The second process must find the cases, the batch and the file by their names.
	d.send(d.Names.Feed, awkwardEvent("TEXT", `"type":"settlement"`, hourAgo))
	second := spawn(t, environment, "run")
	exact := fmt.Sprintf("unhex('%x')", awkward)
	d.await("SELECT state FROM payments WHERE provider NOT IN ('url', 'header') AND reference = "+exact+" AND order_id = "+exact, "settled")
	d.await("SELECT lines FROM batches WHERE batch = "+exact, "1")
	d.send(d.Names.Feed, awkwardEvent("TEXT", `"type":"withdrawal"`, time.Now()))
	d.await("SELECT count() FROM events WHERE type IN ('attempt', 'settlement')", "0")
	wantNone(t, "the log", first.Log()+second.Log(), controls...)
}
