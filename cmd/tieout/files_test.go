package main

import (
	"cmp"
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tieout/tieout/feeds/decode"
	"github.com/tieout/tieout/internal/simulator"
	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

var longAgo = time.Date(2026, time.March, 2, 10, 0, 0, 0, time.UTC)

func TestCheckFindsWhatWasPlanted(t *testing.T) {
	for seed := range uint64(3) {
		plan := traffic.Traffic{Seed: seed, Stories: 1500, FaultEvery: 5, Now: longAgo.AddDate(0, 0, int(seed))}
		var file []byte
		for e := range plan.Events() {
			file = append(decode.Encode(file, e), '\n')
		}
		found := traffic.NewResult()
		got := tieout("check", "--format=jsonl", "--at", plan.Now.Format(time.RFC3339), writeFile(t, "events.jsonl", string(file)))
		for _, r := range checkRecords(t, got.stdout) {
			if r.Record == "payment" {
				found.States[r.Reference] = r.State
			} else {
				found.Findings[traffic.Finding{Subject: cmp.Or(r.Reference, r.OrderID), Kind: r.Kind, Action: r.Action, AtRisk: r.AtRisk + " " + r.Currency}]++
			}
		}
		testbed.SameLines(t, "what was planted and what was found", plan.Planted().Differences(found), nil)
	}
}

func TestCheckShowsATableThatCountsEachPaymentOnce(t *testing.T) {
	books := writeFile(t, "books.jsonl", event("acme", "R1", timedOut, longAgo)+"\n\n{}\n")
	feed := writeFile(t, "feed.jsonl", event("acme", "R1", confirmed, longAgo)+"\n"+event("acme", "R1", `"status":"succeeded","provider_id":"t2"`, longAgo))
	got := tieout("check", books, feed)
	want := books + `:3: type: is missing, and there is no outcome or status to tell it from

SEVERITY  FINDING           PROVIDER  REFERENCE    AT RISK  ACTION        SUMMARY
critical  duplicate_charge  acme      R1         25.00 USD  refund        The provider put this payment through 2 times, for 50.00 USD in all.
critical  orphaned_timeout  acme      R1         25.00 USD  book_payment  Our call for 25.00 USD got no answer, and the provider shows 50.00 USD as paid.

1 payment: 1 collected.
2 findings, at risk: 25.00 USD.
1 line could not be read or did not add up.
Not looked for in acme: missing_settlement (settles_in: no settlement line has been seen).
Not looked for in acme: unbooked_result (book_within: no result booked after a pending has been seen).
`
	if got.stdout != want || got.code != exitNotClean {
		t.Errorf("got exit %d and:\n%s\nwant exit 1 and:\n%s", got.code, got.stdout, want)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const formula, escape = `=HYPERLINK("x","y")`, "R\x1b[2J\n"
	file := writeFile(t, "events.jsonl", event("acme", formula, timedOut, longAgo)+"\n"+
		strings.Replace(event("acme", "?", timedOut, longAgo), "?", `R\u001b[2J\n1`, 1))

	if table := tieout("check", file).stdout; strings.Contains(table, "\x1b") || !strings.Contains(table, `"R\x1b[2J\n1"`) {
		t.Errorf("the table does not spell the escape out:\n%q", table)
	}
	rows, err := csv.NewReader(strings.NewReader(tieout("check", "--format", "csv", file).stdout)).ReadAll()
	testbed.Check(t, err)
	if len(rows) != 3 || rows[0][5] != "reference" || rows[1][5] != "'"+formula {
		t.Errorf("got CSV %q", rows)
	}
	if records := checkRecords(t, tieout("check", "--format", "jsonl", file).stdout); records[0].Reference != formula || records[2].Reference != escape+"1" {
		t.Errorf("got JSON %q", records)
	}
}

func TestCheckAndTheServiceGiveAFindingTheSameID(t *testing.T) {
	t.Parallel()
	events := []string{event("acme", "R'1\"", `"order_id":"O1",`+booked, longAgo), event("other", "R2", `"order_id":"O1",`+timedOut, longAgo), event("other", "R2", confirmed, longAgo)}
	var want []string
	for _, r := range checkRecords(t, tieout("check", "--format=jsonl", writeFile(t, "e.jsonl", strings.Join(events, "\n"))).stdout) {
		if r.Record == "finding" {
			want = append(want, r.ID+" "+r.Kind)
		}
	}
	if len(want) != 2 {
		t.Fatalf("check found %q, want a timeout and a duplicate order", want)
	}
	d := newDeployment(t)
	d.send(d.Names.Attempts, events...)
	d.start("", 0).rest()
	d.want("SELECT id, kind FROM open_findings", want...)
}

func TestImportDryRunPrintsEventsAndReportsBadLines(t *testing.T) {
	policy := writeFile(t, "policy.yaml", "providers:\n  tilopay: {zone: America/Costa_Rica, account: main, status: {key: '${NOT_SET}'}}")
	file := writeFile(t, "events.jsonl", `{"reference":1001,"status":"SUCCEEDED","amount_minor":2500,"currency":"usd","at":"2026-03-02 04:00:00"}
{"reference":"R2","status":"succeeded"}`)
	got := tieout("import", "--dry-run", "--provider", "Tilopay", "--config", policy, file)
	want := outcome{
		exitNotClean,
		`{"type":"status","provider":"tilopay","account":"main","operation":"payment","reference":"1001","status":"succeeded",` +
			`"amount":"25.00","currency":"USD","at":"2026-03-02T10:00:00Z"}` + "\n",
		file + ":2: at: is missing\nRead 1 event; 1 line could not be read.\n",
	}
	if got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestAdyensCapturesAndRefundsAddUp(t *testing.T) {
	const authorised, capture60 = "AUTHORISATION A - 10000", "CAPTURE C1 A 6000"
	for name, c := range map[string]struct {
		booked string
		items  []string
		want   []string
	}{
		"two captures":              {"100", []string{authorised, capture60, "CAPTURE C2 A 4000"}, []string{"payment R1 collected"}},
		"the rest is cancelled":     {"60", []string{authorised, capture60, "CANCELLATION X A 4000"}, []string{"payment R1 collected"}},
		"one of two captures fails": {"60", []string{authorised, capture60, "CAPTURE C2 A 4000", "CAPTURE_FAILED C2 A 4000"}, []string{"payment R1 collected"}},
		"the only capture fails": {
			"60", []string{authorised, capture60, "CAPTURE_FAILED C1 A 6000"}, []string{"payment R1 reversed", "finding R1 status_mismatch reverse_booking 60.00 EUR"},
		},
		"it expires uncaptured": {
			"100", []string{authorised, "EXPIRE X A 10000"}, []string{"payment R1 reversed", "finding R1 status_mismatch reverse_booking 100.00 EUR"},
		},
		"a second charge is refunded in two parts, outside our books": {
			"100", []string{authorised, "AUTHORISATION B - 10000", "REFUND F1 B 3000", "REFUND F2 B 7000"},
			[]string{"payment R1 collected", "payment R1 collected", "finding R1 unknown_reference investigate 100.00 EUR"},
		},
	} {
		var items []simulator.AdyenItem
		for i, item := range c.items {
			words := strings.Fields(item)
			value, _ := strconv.ParseInt(words[3], 10, 64)
			items = append(items, simulator.AdyenItem{
				EventCode: words[0], PSPReference: words[1], OriginalReference: strings.Trim(words[2], "-"), Value: value,
				MerchantReference: "R1", Currency: "EUR", Success: true, EventDate: longAgo.Add(time.Duration(i) * time.Minute),
			})
		}
		notification := writeFile(t, "adyen.json", string(simulator.AdyenWebhook(simulator.AdyenHMACKey, items...).Body))
		books := strings.NewReplacer("25.00", c.booked, "USD", "EUR").Replace(event("adyen", "R1", booked, longAgo))
		events := writeFile(t, "events.jsonl", tieout("import", "--dry-run", "--mapping", "adyen", notification).stdout+books)
		testbed.SameLines(t, name, asStoryLines(checkRecords(t, tieout("check", "--format=jsonl", events).stdout)), c.want)
	}
}

func TestAMappingThatReadsNothingSaysSo(t *testing.T) {
	policy := writeFile(t, "policy.yaml", "mappings: {m: {when: kind == 'paid', provider: p, account: main, reference: id, order_id: 'id > 1 ? id : nil', status: kind2, at: at}}")
	sample := func(kind string) string {
		return writeFile(t, "sample.jsonl", `{"kind":"`+kind+`","p":"acme","id":1,"kind2":"failed","at":"2026-03-02T10:00:00Z"}`)
	}
	if got := tieout("check", "--config", policy, "--mapping", "m", sample("PAID")); got.code != exitCouldNotRun || !strings.Contains(got.stderr, "nothing to check") {
		t.Errorf("with every record left out: got %+v", got)
	}
	if got := tieout("check", "--config", policy, "--mapping", "m", sample("paid")); !strings.Contains(got.stderr, "No record had a value for account.") {
		t.Errorf("with a constant written bare: got %+v", got)
	}
}

func TestATableEndsWithItsSummary(t *testing.T) {
	file := writeFile(t, "bank.csv", "Date;Amount;Text\n03.04.2027;1.234;a\n03.04.2027;-5;b\n03.04.2027;soon;c\n")
	got := tieout("import", "--dry-run", "--currency", "eur", "--dates", "dmy", "--decimal", "comma", "--account", "main", file)
	want := file + `:4: B4 (Amount) "soon" is not a number such as 1234.50
` + file + `: bank table, 2 rows read, 1 rejected.
  EUR credits 1234.00 (1), debits 5.00 (1)
Read 3 events; 1 line could not be read.
`
	if got.stderr != want || got.code != exitNotClean || !strings.Contains(got.stdout, `"account":"main","amount":"-5.00","currency":"EUR","at":"2027-04-03"`) {
		t.Errorf("got %+v\nwant %s", got, want)
	}
	for flag, want := range map[string]string{
		"--currency=euro": "ISO 4217", "--zone=Local": "a time zone", "--dates=ymd": "dmy or mdy", "--decimal=dot": "point or comma", "--currency=EUR": "set --dates",
	} {
		if got := tieout("check", flag, file); got.code != exitCouldNotRun || !strings.Contains(got.stderr, want) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("with %s: got %+v", flag, got)
		}
	}
}

func TestAStatementThatDoesNotBalanceIsNotCleanAndRejectsNothing(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	testbed.Check(t, syscall.Mkfifo(pipe, 0o600))
	go func() {
		_ = os.WriteFile(pipe, []byte(":20:S\n:25:A\n:60F:C270103EUR1,00\n:61:270104C5,00NTRFNONREF\n:62F:C270104EUR7,00\n"), 0o600)
	}()
	got := tieout("import", "--dry-run", pipe)
	if got.code != exitNotClean || !strings.Contains(got.stderr, "MT940, 1 row read, 0 rejected.") || len(lines(got.stdout)) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestTheProgressBarRewritesOneLine(t *testing.T) {
	var out strings.Builder
	bar := &progressBar{out: &out, name: "a.csv"}
	for _, done := range []int64{500, 501, 1000} {
		bar.show(done, 1000)
	}
	if bar.clear(); out.String() != "\r[###############               ] 50% a.csv\r\x1b[K" {
		t.Errorf("got %q", out.String())
	}
}
