package sink_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Each fact is stored against the one before it, so the view has to undo that in SQL.
func TestTheEventsViewReadsAnyRunOfFacts(t *testing.T) {
	db, random := testbed.OpenDB(t, bed.NewDSN()), rand.New(rand.NewPCG(1, 1))
	var (
		entries []reconcile.Entry
		want    []string
	)
	for n := range 300 {
		id, facts := paymentID(strconv.Itoa(n)), make([]reconcile.Fact, random.IntN(7))
		for i := range facts {
			currency, _ := reconcile.ParseCurrency(pick(random, "JPY", "JPY", "USD", "CLF", ""))
			f := reconcile.Fact{
				Type: pick(random, reconcile.TypeAttempt, reconcile.TypeStatus, reconcile.TypeSettlement), Currency: currency,
				At:      pick(random, reconcile.Earliest, noon, noon+1_000_000, noon+7, reconcile.Latest-1),
				Amount:  reconcile.Some(pick[int64](random, 0, 2500, 2500, -1, 999_999_999_999_999_999)),
				OrderID: pick(random, "", "O1", "O1", "ñ"), ProviderID: pick(random, "", "t1", "t1", "t2"),
				Batch: pick(random, "", "B"), Note: pick(random, "", "", "n"), Method: pick(random, "", "", "", "card"),
				Origin: reconcile.Origin{
					Source: pick(random, "a", "a", "b"), Partition: pick[int32](random, 0, 5, math.MaxInt32), Offset: pick[int64](random, 0, 128, math.MaxInt64),
				},
			}
			if !slices.ContainsFunc(facts[:i], func(o reconcile.Fact) bool { return o.Type == f.Type && o.At == f.At }) {
				facts[i] = f
				want = append(want, fmt.Sprint(n, " ", f.Type, " ", int64(f.At), " ", f.Amount.Value, " ", currency, "|", f.OrderID, "|", f.ProviderID, "|",
					f.Batch, "|", f.Note, "|", f.Method, "|", f.Origin.Source, " ", f.Origin.Partition, " ", f.Origin.Offset))
			}
		}
		entries = append(entries, entryOf(id, 1, slices.DeleteFunc(facts, func(f reconcile.Fact) bool { return f.Type == 0 })...))
	}
	save(t, db, entries...)
	testbed.SameLines(t, "the events", testbed.Rows(t, db, `SELECT reference, type, toUnixTimestamp64Nano(at),
		toInt64(amount * multiIf(currency = 'USD', 100, currency = 'CLF', 10000, 1)),
		arrayStringConcat([currency, order_id, provider_id, batch, note, method, topic], '|'), partition, offset FROM events`), want)
}

func TestOneReferencesEventsAreFoundWithoutReadingTheRest(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	var entries []reconcile.Entry
	for n := range 5000 {
		id := paymentID(strconv.Itoa(n / 2))
		id.Operation = reconcile.Payment + reconcile.Operation(n%2)
		entries = append(entries, entryOf(id, 1, reconcile.Fact{Type: reconcile.TypeAttempt, At: noon}, reconcile.Fact{Type: reconcile.TypeCheck, At: noon}))
	}
	save(t, db, entries...)
	save(t, db, entryOf(paymentID("7"), 2, reconcile.Fact{Type: reconcile.TypeStatus, At: noon}))
	const limited = " SETTINGS max_bytes_to_read = 200000"
	got := testbed.Rows(t, db, "SELECT reference, operation, type FROM events_of(reference = '7')"+limited)
	testbed.SameLines(t, "the events", got, []string{"7 payment attempt", "7 payout attempt", "7 refund status"})
	if db.Exec(t.Context(), "SELECT max(at) FROM events"+limited+" FORMAT Null") == nil {
		t.Error("the limit is too high to show anything")
	}
}

func TestHashesAreListedWhole(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	all := []uint64{0, 1, 0xff00, 1 << 32, 1 << 63, math.MaxUint64 - 1, math.MaxUint64}
	for _, hash := range slices.Backward(all) {
		testbed.Check(t, db.Exec(t.Context(), fmt.Sprint("INSERT INTO case_rows (hash) SELECT ", hash)))
	}
	for first := range all {
		for _, limit := range []int{2, 100} {
			got, err := db.Hashes(t.Context(), reconcile.HashRange{First: all[first], Last: math.MaxUint64}, limit)
			if want := all[first:min(len(all), first+limit)]; err != nil || !slices.Equal(got, want) {
				t.Errorf("got %v and %v, want %v", got, err, want)
			}
		}
	}
}
