package sink_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

func TestAPaymentIsFoundByEachOfItsNamesAndByNoHashAlone(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	stored := func(reference string, version uint64, order string, f reconcile.Fact, hashed ...string) reconcile.Entry {
		f.Type, f.Status = reconcile.TypeStatus, reconcile.StatusSucceeded
		e := entryOf(paymentID(reference), version, f)
		e.OrderID, e.UTR = order, f.UTR
		for _, id := range hashed {
			e.IDHashes = append(e.IDHashes, reconcile.IDHash(id))
		}
		return e
	}
	const hostile = `?' $1 \`
	save(t, db, stored("R1", 1, "withdrawn", reconcile.Fact{UTR: "withdrawn"}))
	save(t, db, stored("R1", 2, "O1", reconcile.Fact{ProviderID: hostile, Alias: "ch_1", UTR: "U1"}, hostile, "ch_1"),
		stored("O1", 1, "O1", reconcile.Fact{ProviderID: "other"}, "ch_1")) // as if the two ids had one hash
	for text, want := range map[string]string{
		"R1": "R1 reference;", "O1": "O1 reference;R1 order_id;", "U1": "R1 utr;", "ch_1": "R1 provider_id;", hostile: "R1 provider_id;", "withdrawn": "", "": "",
	} {
		named, err := db.NamedBy(t.Context(), text, 5)
		got := ""
		for _, n := range named {
			got += n.Key.Identity().Reference + " " + n.By + ";"
		}
		if err != nil || got != want {
			t.Errorf("%q names %q, with error %v, want %q", text, got, err, want)
		}
	}
}

func TestTheRollupFollowsCopiesAndRemovals(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	rollUp := func(at time.Time, want ...string) {
		t.Helper()
		testbed.Check(t, db.RollUp(t.Context(), at))
		testbed.SameLines(t, "the rollup", testbed.Rows(t, db, "SELECT day, payments, calls, checks, failed_checks, mean_call_ms FROM provider_reliability"), want)
	}
	onDay := func(reference string, version uint64, day reconcile.Date) reconcile.Entry {
		e := entryOf(paymentID(reference), version)
		e.Tally = reconcile.Tally{Day: day, Calls: 255, Checks: 3, FailedChecks: 2, TimedCalls: 1, MeanMS: 65535}
		return e
	}
	// Each run but the last is dated before its rows, which therefore still count as changed.
	longAgo := time.Now().AddDate(0, 0, -9)
	save(t, db, onDay("A", 1, 1), onDay("B", 1, 2))
	rollUp(longAgo, "1970-01-02 1 255 3 2 65535", "1970-01-03 1 255 3 2 65535")
	testbed.SameLines(t, "as_of", testbed.Rows(t, db, "SELECT DISTINCT toUnixTimestamp(as_of) FROM match_rate"), []string{fmt.Sprint(longAgo.Unix())})

	save(t, db, onDay("A", 2, 2))
	testbed.Check(t, db.Exec(t.Context(), "INSERT INTO payment_rows SELECT * REPLACE (born - INTERVAL 1 MONTH AS born, 'C' AS reference) FROM (SELECT * FROM payment_rows WHERE reference = 'B')"))
	rollUp(longAgo.Add(time.Hour), "1970-01-03 3 765 9 6 65535")

	// Retention leaves no mark, and here nothing else in its slice.
	testbed.Check(t, db.Exec(t.Context(), "ALTER TABLE payment_rows DELETE WHERE reference = 'C' SETTINGS mutations_sync = 1"))
	rollUp(time.Now(), "1970-01-03 2 510 6 4 65535")
}
