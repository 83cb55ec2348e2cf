package judge_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/tieout/tieout/internal/testbed"
	"github.com/tieout/tieout/reconcile"
	"github.com/tieout/tieout/sink"
)

func spelled(visits []reconcile.Visit) (lines []string) {
	for _, v := range visits {
		lines = append(lines, fmt.Sprintf("%q %d %s %+v", v.Key, v.Partition, v.At, v.Shown))
	}
	return lines
}

// Both stores get the batches of a simulation, in the order in which its owners finished or gave up saving them.
func TestTheMemoryStoreAnswersAsClickHouseDoes(t *testing.T) {
	answered := map[string]bool{}
	for seed := uint64(0); seed < 3 || seed < 30 && slices.Contains(slices.Collect(maps.Values(answered)), false); seed++ {
		s, db, m := simulate(t, seed), testbed.OpenDB(t, bed.NewDSN()), newMemory()
		for i, b := range s.batches {
			testbed.Check(t, db.Save(t.Context(), b))
			for _, table := range slices.Concat(saveOrder...) {
				m.insert(table, b)
			}
			if i%4 == 0 {
				compareStores(t, db, m, s, b, answered)
			}
		}
	}
	for query, hadRows := range answered {
		if !hadRows {
			t.Errorf("no %s were compared", query)
		}
	}
}

func compareStores(t *testing.T, db *sink.DB, m *memory, s *simulation, b *reconcile.Batch, answered map[string]bool) {
	t.Helper()
	same := func(what string, got, want []string, err error) {
		t.Helper()
		testbed.Check(t, err)
		testbed.SameLines(t, what, got, want)
		answered[what] = answered[what] || len(want) > 0
	}
	ctx, partitions, before := t.Context(), []int32{0, 1}, b.At.Add(day)

	visits, err := db.Deadlines(ctx, partitions, before, 1000)
	same("deadlines", spelled(visits), spelled(m.deadlines(partitions, before)), err)
	visits, err = db.Checks(ctx, partitions, before, 1000)
	same("checks", spelled(visits), spelled(m.checks(partitions, before)), err)
	visits, err = db.Shown(ctx, partitions, "4", 1000)
	same("open findings", spelled(visits), spelled(m.shown(partitions, "4")), err)

	// The coverage at the end is later news than most rows were judged under.
	var bases []reconcile.Basis
	for account, proofs := range s.ledger(len(s.published), s.policy).Coverage() {
		bases = append(bases, reconcile.Basis{AccountID: account, Terms: s.policy.For(account.Provider).Fingerprint(), Proofs: proofs})
		unclaimed, err := db.HasUnclaimed(ctx, account)
		same("unclaimed payments", []string{fmt.Sprint(unclaimed)}, []string{fmt.Sprint(m.hasUnclaimed(account))}, err)
	}
	until, err := db.Stretch(ctx, 0, 12)
	testbed.Check(t, err)
	visits, err = db.Outdated(ctx, partitions, bases, 0, until, 1000)
	same("outdated payments", spelled(visits), spelled(m.outdated(partitions, bases, 0, until)), err)

	proofs, _, err := db.Coverage(ctx, 0)
	same("proofs", []string{fmt.Sprint(proofs)}, []string{fmt.Sprint(m.proofs)}, err)
	claiming, err := db.Claiming(ctx)
	slices.SortFunc(claiming, byName)
	same("claiming accounts", []string{fmt.Sprint(claiming)}, []string{fmt.Sprint(m.claiming())}, err)

	for partition := range int32(factsPartitions) {
		within := reconcile.HashesOf(partition, factsPartitions)
		hashes, err := db.Hashes(ctx, within, 1_000_000)
		same("hashes", []string{fmt.Sprint(slices.Compact(hashes))}, []string{fmt.Sprint(m.hashes(within))}, err)
	}

	var keys []reconcile.Key
	got, want := map[reconcile.Key]uint64{}, map[reconcile.Key]uint64{}
	for key, copies := range m.cases {
		keys = append(keys, key)
		for _, c := range copies {
			want[key] = max(want[key], c.Version)
		}
	}
	err = db.Load(ctx, keys, func(c reconcile.Stored) { got[c.Key] = max(got[c.Key], c.Version) })
	same("cases", []string{fmt.Sprint(got)}, []string{fmt.Sprint(want)}, err)
}

func TestTheMemoryStoreWritesInClickHousesOrder(t *testing.T) {
	id := reconcile.Identity{Subject: reconcile.SubjectPayment, Operation: reconcile.Payment, Provider: "acme", Reference: "R1"}
	b := &reconcile.Batch{
		At: start, Proofs: reconcile.Testimony{{AccountID: id.AccountID()}: reconcile.Proven(reconcile.ProofBareID)},
		Entries: []reconcile.Entry{{
			Stored: reconcile.Stored{Key: id.Key(), Record: string(new(reconcile.Record).Append(nil))}, Verdict: reconcile.Verdict{Reportable: true},
			Born: start, Open: []reconcile.Published{{Finding: reconcile.Finding{Kind: reconcile.DuplicateCharge}, OpenedAt: start}},
		}},
	}
	for stage, tables := range saveOrder {
		for _, broken := range tables {
			db := testbed.OpenDB(t, bed.NewDSN())
			if err := db.Query(t.Context(), "ALTER TABLE "+broken+" ADD CONSTRAINT broken CHECK 0", nil, nil, nil); !errors.Is(err, io.EOF) {
				testbed.Check(t, err)
			}
			if db.Save(t.Context(), b) == nil {
				t.Errorf("a batch was saved without %s", broken)
			}
			for _, later := range slices.Concat(saveOrder[stage+1:]...) {
				testbed.SameLines(t, later+" written before "+broken, testbed.Rows(t, db, "SELECT version FROM "+later), nil)
			}
		}
	}
}

// Only a power cut would show a lost insert, so this asks the server what it was told.
func TestWhatTheMemoryStoreKeepsClickHouseSyncsToDisk(t *testing.T) {
	db := testbed.OpenDB(t, bed.NewDSN())
	synced := testbed.Rows(t, db, `SELECT name FROM system.tables WHERE database = currentDatabase()
		AND engine_full LIKE '%fsync_after_insert = 1%' AND engine_full LIKE '%fsync_part_directory = 1%'`)
	for _, table := range slices.Concat(saveOrder...) {
		if !slices.Contains(synced, table) {
			t.Errorf("inserts into %s are not synced", table)
		}
	}
}
