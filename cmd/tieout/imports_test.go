package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/internal/traffic"
)

var shopPolicy = "providers:\n  adyen:\n    " + strings.Join(traffic.ShopTerms[:], "\n    ") + "\n"

func shopFiles(t *testing.T, shop traffic.Shop) map[string]string {
	contents := map[string]string{}
	for _, file := range shop.Files() {
		var content strings.Builder
		testbed.Check(t, file.Write(&content))
		contents[file.Name] = content.String()
	}
	return contents
}

func (d *deployment) wantShop(shop traffic.Shop) {
	d.t.Helper()
	d.want(summaryFaults)
	found, err := traffic.Found(d.t.Context(), d.db)
	testbed.Check(d.t, err)
	testbed.SameLines(d.t, "the differences", traffic.NewResult().WithShop(shop).Differences(found), nil)
}

// batchesOf returns a report with only the given batches.
func batchesOf(report string, batches ...string) string {
	all := lines(report)
	kept := all[:1:1]
	for _, row := range all[1:] {
		for _, batch := range batches {
			if strings.HasSuffix(row, ","+batch) {
				kept = append(kept, row)
			}
		}
	}
	return strings.Join(kept, "\n")
}

func TestFilesOverlapAndAreWithdrawn(t *testing.T) {
	shop := traffic.Shop{Batches: 8, PaymentsPerBatch: 4, Now: time.Now()}
	content, d := shopFiles(t, shop), newDeployment(t)
	setEnvironment(t, append(d.Environment(), "TIEOUT_CONFIG="+writeFile(t, "policy.yaml", shopPolicy))...)
	running := d.start(shopPolicy, 0)
	imports := func(args ...string) {
		t.Helper()
		if got := tieout(append([]string{"import"}, args...)...); got.code != exitClean {
			t.Fatalf("import gave %+v", got)
		}
		running.rest()
	}
	early := writeFile(t, "early.csv", batchesOf(content["report.csv"], "1", "2", "3", "4"))
	late := writeFile(t, "late.csv", batchesOf(content["report.csv"], "7", "8"))
	whole := writeFile(t, "whole.csv", content["report.csv"])
	const gaps = "SELECT splitByChar('/', name)[-1], state, skipped FROM imports WHERE format LIKE 'Adyen%'"

	imports(writeFile(t, "books.csv", content["books.csv"]), early, late, writeFile(t, "statement.xml", content["statement.xml"]))
	d.want(gaps, "early.csv imported []", "late.csv imported ['adyen/ShopCH: 5 to 6']")
	d.want("SELECT sum(payments), sum(amount) = (SELECT sum(amount_at_risk) FROM open_findings WHERE kind = 'missing_settlement') FROM late_reports", "8 1")
	testbed.Await(t, "the metric", func() bool { return metric(t, running.addr, "tieout_late_report_payments") == 8 })

	imports(whole, writeFile(t, "renamed.csv", content["report.csv"]))
	d.wantShop(shop)
	d.want(gaps, "early.csv imported []", "late.csv imported []", "renamed.csv imported []")
	d.want("SELECT count(), (SELECT count() FROM late_reports) FROM events WHERE type = 'settlement'", "34 0")
	d.want("SELECT sum(credits['CHF'] - debits['CHF']) = (SELECT sum(net) FROM batches), sum(rows) FROM imports WHERE name LIKE '%renamed.csv'", "1 42")

	// What another file has brought too stays.
	imports("--withdraw", early)
	d.wantShop(shop)
	imports("--withdraw", d.rows("SELECT id FROM imports WHERE name LIKE '%renamed.csv'")[0], late)
	d.want("SELECT count(), (SELECT count() FROM batches), (SELECT count() FROM open_findings) FROM events WHERE type = 'settlement'", "0 0 0")
	d.want(gaps, "early.csv withdrawn []", "late.csv withdrawn []", "renamed.csv withdrawn []")
	d.want("SELECT active FROM coverage WHERE check = 'settles_in'", "false")

	imports(whole)
	d.wantShop(shop)
	tieout("import", "--withdraw", "nowhere.csv").wantOneLine(t, "nowhere.csv", "imports view")
}

func TestAnImportThatWasCutShortIsRunAgain(t *testing.T) {
	t.Parallel()
	shop := traffic.Shop{Batches: 8, PaymentsPerBatch: 4, Now: time.Now()}
	content, d := shopFiles(t, shop), newDeployment(t)

	// A second deployment's topic stands in for what the importer would have sent.
	sent := newDeployment(t)
	rows := sent.importAs(shopPolicy, "report.csv", []byte(content["report.csv"])).Rows
	reader := sent.client(kgo.ConsumeTopics(sent.Names.Feed))
	for read := int64(0); read < rows; {
		for r := range reader.PollFetches(t.Context()).RecordsAll() {
			if read++; !bytes.Contains(r.Value, []byte("CH-1000005")) && !bytes.Contains(r.Value, []byte("batch 8")) {
				testbed.Check(t, d.producer.ProduceSync(t.Context(), &kgo.Record{Topic: d.Names.Feed, Value: r.Value, Headers: r.Headers}).FirstErr())
			}
		}
	}
	running := d.start(shopPolicy, 0)
	d.await("SELECT state, (SELECT count() FROM batches) FROM imports", "unfinished 8")
	for name, file := range content {
		if name != "report.csv" {
			d.importAs(shopPolicy, name, []byte(file))
		}
	}
	d.await("SELECT count() FROM deposits", "8")
	d.importAs(shopPolicy, "report.csv", []byte(content["report.csv"]))
	running.rest()
	d.wantShop(shop)
	d.want("SELECT kind FROM findings WHERE status = 'cleared' AND operation = ''")
}

func TestTheServicePullsFilesFromABucketAndAFolder(t *testing.T) {
	t.Parallel()
	shop := traffic.Shop{Batches: 8, PaymentsPerBatch: 4, Now: time.Now()}
	content, d := shopFiles(t, shop), newDeployment(t)
	bucket, folder := testbed.StartS3(t), testbed.StartSFTP(t)
	bucket.Put("report.csv", []byte(content["report.csv"]))
	bucket.Put("notes.csv", []byte("who,what\nus,nothing\n"))
	folder.Put("statement.xml", []byte(content["statement.xml"]))
	d.importAs(shopPolicy, "books.csv", []byte(content["books.csv"]))
	policy := shopPolicy + fmt.Sprintf("sources:\n  reports:\n    every: 100ms\n    %s\n  bank:\n    every: 100ms\n    %s\n", bucket.YAML(), folder.YAML())

	d.start(policy, 0).rest()
	d.wantShop(shop)
	d.want("SELECT kind FROM findings WHERE status = 'cleared'")
	d.want("SELECT name, state, length(problems) FROM imports WHERE name LIKE '%:%'",
		"reports:report.csv imported 0", "reports:notes.csv failed 1", "bank:statement.xml imported 0")
	d.want("SELECT count() FROM case_rows WHERE record ILIKE '%office rent%'", "0")
}

func TestPaymentsStoredLongAgoClaimTheirIDsForTheFirstLineThatNeedsThem(t *testing.T) {
	t.Parallel()
	d, paid := newDeployment(t), time.Now().AddDate(0, 0, -30)
	var report []string
	for i := range 200 {
		d.send(d.Names.Attempts, event("acme", fmt.Sprint("R", i), fmt.Sprintf(`"outcome":"succeeded","provider_id":"t%d"`, i), paid))
		report = append(report, event("acme", "", fmt.Sprintf(`"type":"settlement","provider_id":"t%d"`, i+1), paid.AddDate(0, 0, 10)))
	}
	first, second := d.start("", 0), d.start("", 0)
	d.awaitRest(0, first.addr, second.addr)
	d.want("SELECT count() FROM case_rows WHERE startsWith(key, 'i')", "0")

	d.send(d.Names.Feed, report...)
	d.awaitRest(0, first.addr, second.addr)
	d.want("SELECT matched_by, count() FROM payments GROUP BY ALL", " 1", "provider_id 199")
	d.want("SELECT reference, kind, status FROM findings", "t200 unknown_reference open")
}

func TestWhatAnImportBringsAfterItsWithdrawalIsWithdrawnToo(t *testing.T) {
	t.Parallel()
	d := newDeployment(t)
	r := d.start("", 0)
	fromFile := fmt.Sprintf(`"import_file":"f1","imported_at":%d,%s`, hourAgo.UnixMilli(), booked)
	d.sendPayments(d.Names.Attempts, fromFile, 0, 3)
	d.send(d.Names.Feed, `{"type":"withdrawal","import_file":"f1"}`)
	r.rest()
	d.await("SELECT count(), (SELECT count() FROM payments) FROM sweep_rows FINAL", "1 0")
	d.sendPayments(d.Names.Attempts, fromFile, 3, 6)
	d.await("SELECT count(), (SELECT count() FROM payments) FROM payment_rows FINAL", "6 0")
}
