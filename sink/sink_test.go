package sink_test

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

var bed testbed.Servers

func TestMain(m *testing.M) { os.Exit(bed.Run(m)) }

const noon = reconcile.Time(1800000000_123456789)

var kwd, _ = reconcile.ParseCurrency("KWD")

func paymentID(reference string) reconcile.Identity {
	return reconcile.Identity{Subject: reconcile.SubjectPayment, Operation: reconcile.Refund, Provider: "acme", Account: "añ'o", Reference: reference}
}

func entryOf(id reconcile.Identity, version uint64, facts ...reconcile.Fact) reconcile.Entry {
	var r reconcile.Record
	for i := range facts {
		r.Add(&facts[i])
	}
	return reconcile.Entry{
		Stored:  reconcile.Stored{Key: id.Key(), Version: version, Record: string(r.Append(nil))},
		Verdict: reconcile.Verdict{Reportable: true, State: reconcile.StateUnknown, Deadline: reconcile.Never, Check: reconcile.Check{Due: reconcile.Never}},
		Born:    noon,
	}
}

func save(t *testing.T, db *sink.DB, entries ...reconcile.Entry) {
	t.Helper()
	testbed.Check(t, db.Save(t.Context(), &reconcile.Batch{At: noon, Entries: entries}))
}

func TestReplicasThatStartTogetherAllMigrate(t *testing.T) {
	dsn := bed.NewDSN()
	var replicas errgroup.Group
	for range 6 {
		replicas.Go(func() error {
			db, err := sink.Open(t.Context(), dsn, nil)
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	testbed.Check(t, replicas.Wait())
	views := testbed.Rows(t, testbed.OpenDB(t, dsn), "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View' AND name NOT LIKE '%_rows'")
	testbed.SameLines(t, "the views", views, []string{
		"payments", "findings", "open_findings", "events", "events_of", "status_checks", "coverage", "rejected",
		"seeks", "erasures", "batches", "deposits", "imports", "late_reports", "settlement_summary", "unmatched_lines", "decisions",
		"finding_changes", "open_findings_at", "signed_reports",
		"exposure", "total_exposure", "ageing", "time_to_clear", "match_rate", "provider_reliability", "timeline_of",
	})
}

func TestNewerTablesAreRefused(t *testing.T) {
	dsn := bed.NewDSN()
	err := testbed.OpenDB(t, dsn).Query(t.Context(), "INSERT INTO migration_rows (number) SELECT 9999", nil, nil, nil)
	if err != nil && !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	if _, err := sink.Open(t.Context(), dsn, nil); !errors.Is(err, reconcile.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestTheEventsViewShowsEveryField(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	usd, _ := reconcile.ParseCurrency("USD")
	from := reconcile.Origin{Source: "topic", Partition: 7, Offset: 1 << 40}
	save(t, db, entryOf(paymentID("R1"), 1,
		reconcile.Fact{
			Type: reconcile.TypeAttempt, Outcome: reconcile.OutcomeSent, At: noon, Amount: reconcile.Some(1e18 - 1), Currency: kwd, Origin: from,
			OrderID: "O1", Counterparty: "Ünal", OrderAmount: reconcile.Some(255), DurationMS: reconcile.Some(12), OriginalReference: "R0",
		},
		reconcile.Fact{Type: reconcile.TypeStatus, Status: reconcile.StatusNotFound, At: noon, UTR: "U1", CaptureID: "C1", Alias: "ch", Origin: reconcile.Origin{Source: reconcile.SourceCheck}},
		reconcile.Fact{Type: reconcile.TypeCheck, At: noon, Origin: reconcile.Origin{Source: reconcile.SourceCheck}, Note: "no id", Unusable: true, DurationMS: reconcile.Some(7)},
		reconcile.Fact{Type: reconcile.TypeFailedCheck, At: noon, Origin: reconcile.Origin{Source: reconcile.SourceCheck}, Note: "HTTP 503", DurationMS: reconcile.Some(8)},
		reconcile.Fact{
			Type: reconcile.TypeSettlement, At: noon, Amount: reconcile.Some(255), Currency: kwd, Origin: from,
			ProviderID: "t1", Batch: "B", Line: "1", Fee: reconcile.Some(-1), Net: reconcile.Some(5), NetCurrency: usd, Rate: "3.25",
			Category: reconcile.CategoryChargeback, Repeat: 2, OriginalID: "t0", Method: "visa", Merchant: "Shop", Imported: reconcile.Imported{File: "f1", Row: 9, At: noon},
		},
	))
	const key, at = "acme añ'o refund R1 ", " 2027-01-15 08:00:00.123456789 "
	testbed.SameLines(t, "the events", testbed.Rows(t, db, "SELECT * FROM events"), []string{
		key + "attempt" + at + `sent  999999999999999.999 KWD O1 Ünal    R0    \N \N 0.255 12   0  0      kafka topic 7 1099511627776`,
		key + "status" + at + ` not_found \N        U1  C1 \N \N \N \N   0  0 ch     status_check  0 0`,
		key + "settlement" + at + `  0.255 KWD   t1 B 1     -0.01 0.05 \N \N chargeback USD 2 f1 9  t0 3.25 visa Shop kafka topic 7 1099511627776`,
	})
	testbed.SameLines(t, "the checks", testbed.Rows(t, db, "SELECT * FROM status_checks"), []string{
		key + at[1:] + "7 unusable no id", key + at[1:] + "8 error HTTP 503",
	})
	testbed.SameLines(t, "the timeline", testbed.Rows(t, db, "SELECT type, what, detail, source FROM timeline_of(reference = 'R1')"), []string{
		"attempt sent  topic/7/1099511627776", "status not_found  status_check", "settlement chargeback t1: B f1:9",
		"status_check unusable no id status_check", "status_check error HTTP 503 status_check",
	})
}

func TestSQLSpellsEveryWordAsGoDoes(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	var entries []reconcile.Entry
	var want []string
	for i := range max(len(reconcile.Outcomes), len(reconcile.States)) {
		id := paymentID(fmt.Sprint(i))
		id.Operation = reconcile.Operation(1 + i%len(reconcile.Operations))
		f := reconcile.Fact{
			Type:    reconcile.Type(1 + i%int(reconcile.TypeStatement)),
			Outcome: reconcile.Outcome(1 + i%len(reconcile.Outcomes)), Status: reconcile.Status(1 + i%len(reconcile.Statuses)),
		}
		e := entryOf(id, 1, f)
		e.State = reconcile.State(1 + i%len(reconcile.States))
		entries, want = append(entries, e), append(want, fmt.Sprint(id.Operation, f.Type, f.Outcome, f.Status, e.State))
	}
	save(t, db, entries...)
	got := testbed.Rows(t, db, "SELECT operation, type, outcome, status, state FROM events JOIN payments USING (reference, operation)")
	testbed.SameLines(t, "the words", got, want)
}

func TestTheHighestVersionStandsOverEitherProtocol(t *testing.T) {
	overHTTP, err := url.Parse(bed.NewDSN())
	testbed.Check(t, err)
	overHTTP.Scheme, overHTTP.Host = "http", strings.TrimPrefix(bed.ClickHouse.HTTPURL(), "http://")
	for _, dsn := range []string{bed.NewDSN(), overHTTP.String()} {
		db := testbed.OpenDB(t, dsn)
		newer, older := entryOf(paymentID("R1"), 9), entryOf(paymentID("R1"), 8)
		// More than an int64 holds, as a sum of amounts may be.
		huge := reconcile.Money{Amount: reconcile.Minor(9e18).Plus(reconcile.Minor(9e18 + 1)), Currency: kwd}
		finding := []reconcile.Published{{Finding: reconcile.Finding{Kind: reconcile.DuplicateCharge, AtRisk: huge}, OpenedAt: noon}}
		newer.State, newer.Amount, newer.Currency, newer.Cleared = reconcile.StateSettled, reconcile.Some(1234), kwd, finding
		older.Open, older.Deadline = finding, noon
		save(t, db, newer)
		save(t, db, older)

		got := testbed.Rows(t, db, "SELECT state, amount, status, amount_at_risk, expected FROM payments JOIN findings USING reference")
		testbed.SameLines(t, "the rows", got, []string{`settled 1.234 cleared 18000000000000000.001 \N`})
		var highest uint64
		testbed.Check(t, db.Load(t.Context(), []reconcile.Key{newer.Key, paymentID("R2").Key()}, func(s reconcile.Stored) { highest = max(highest, s.Version) }))
		due, err := db.Deadlines(t.Context(), []int32{0}, noon+1, 10)
		if err != nil || highest != 9 || len(due) != 0 {
			t.Errorf("loaded version %d, and deadlines %v, with %v", highest, due, err)
		}
	}
}

func TestALargeBatchIsOnePartAndIsAllThere(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	var entries []reconcile.Entry
	for i := range 10_000 {
		e := entryOf(paymentID(fmt.Sprint(i)), 1)
		e.Partition, e.Deadline = int32(i%2), noon-reconcile.Time(i)
		entries = append(entries, e)
	}
	save(t, db, entries...)
	parts := testbed.Rows(t, db, "SELECT table, rows FROM system.parts WHERE database = currentDatabase() AND table IN ('case_rows', 'payment_rows')")
	testbed.SameLines(t, "the parts", parts, []string{"case_rows 10000", "payment_rows 10000"})

	due, err := db.Deadlines(t.Context(), []int32{0}, noon, 1)
	if want := (reconcile.Visit{Key: paymentID("9998").Key(), At: noon - 9998}); err != nil || len(due) != 1 || due[0] != want {
		t.Errorf("got %v and %v, want %v", due, err, want)
	}
}
