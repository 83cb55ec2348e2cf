package sink

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/tieout/tieout/reconcile"
)

// Load calls found for every stored copy of the given cases, and for any other
// case whose key has the same hash.
func (db *DB) Load(ctx context.Context, keys []reconcile.Key, found func(reconcile.Stored)) error {
	wanted, err := ext.NewTable("wanted", ext.Column("hash", "UInt64"))
	if err != nil {
		return err
	}
	hashes := columnOf("hash", func(key *reconcile.Key) uint64 { return key.Hash() })
	if _, err := wanted.Block().Columns[0].Append(hashes.values(keys)); err != nil {
		return err
	}
	// The default read method hands each small read to a thread pool, and is several times slower.
	ctx = clickhouse.Context(ctx, clickhouse.WithExternalTable(wanted),
		clickhouse.WithSettings(clickhouse.Settings{"local_filesystem_read_method": "pread", "use_query_condition_cache": 0}))

	var s reconcile.Stored
	return db.Query(ctx, "SELECT key, version, record FROM case_rows PREWHERE hash IN wanted", nil,
		[]any{(*string)(&s.Key), &s.Version, &s.Record}, func() error {
			found(s)
			return nil
		})
}

// Latest returns the copy that stands of each of the cases that is stored.
func (db *DB) Latest(ctx context.Context, keys []reconcile.Key) (map[reconcile.Key]reconcile.Stored, error) {
	latest := map[reconcile.Key]reconcile.Stored{}
	return latest, db.Load(ctx, keys, func(s reconcile.Stored) {
		if s.Version >= latest[s.Key].Version {
			latest[s.Key] = s
		}
	})
}

// Hashes returns the lowest hashes of stored cases within a range, in order. Some may repeat.
func (db *DB) Hashes(ctx context.Context, within reconcile.HashRange, limit int) (hashes []uint64, err error) {
	var hash uint64
	err = db.Query(clickhouse.Context(ctx, inBackground), "SELECT hash FROM case_rows WHERE hash BETWEEN ? AND ? ORDER BY hash LIMIT ?",
		[]any{within.First, within.Last, limit}, []any{&hash}, func() error {
			hashes = append(hashes, hash)
			return nil
		})
	return hashes, err
}

// Deadlines returns the cases of some partitions with the earliest deadlines before a time.
func (db *DB) Deadlines(ctx context.Context, partitions []int32, before reconcile.Time, limit int) ([]reconcile.Visit, error) {
	return db.visits(ctx, `deadline FROM payment_rows FINAL
		WHERE deadline < ? AND has(?, shard) ORDER BY deadline LIMIT ?`, int64(before), partitions, limit)
}

// Checks returns each account's most pressing status checks that are due before a time.
func (db *DB) Checks(ctx context.Context, partitions []int32, before reconcile.Time, limitEach int) ([]reconcile.Visit, error) {
	return db.visits(ctx, `check_due FROM payment_rows FINAL
		WHERE check_due < ? AND has(?, shard)
		ORDER BY check_confirming, amount_minor DESC LIMIT ? BY provider, account`, int64(before), partitions, limitEach)
}

// Stretch returns a time by which about so many payments have been born since from, or Never if fewer have.
func (db *DB) Stretch(ctx context.Context, from reconcile.Time, payments int) (reconcile.Time, error) {
	until := reconcile.Never
	err := db.Query(clickhouse.Context(ctx, inBackground),
		"SELECT toUnixTimestamp64Nano(born) FROM payment_rows WHERE born >= fromUnixTimestamp64Milli(?) ORDER BY born LIMIT 1 OFFSET ?",
		[]any{from.Milli(), payments}, []any{(*int64)(&until)}, func() error { return nil })
	return until, err
}

// Outdated returns the payments born between two times, or at them, that were judged under another basis, oldest first.
func (db *DB) Outdated(ctx context.Context, partitions []int32, bases []reconcile.Basis, from, until reconcile.Time, limit int) ([]reconcile.Visit, error) {
	table, err := ext.NewTable("bases", ext.Column("provider", "String"), ext.Column("account", "String"),
		ext.Column("terms", "UInt32"), ext.Column("history", "Int64"),
		ext.Column("settlement", "Int64"), ext.Column("confirmation", "Int64"), ext.Column("booking", "Int64"),
		ext.Column("bare_id", "Int64"), ext.Column("claimed", "Int64"))
	if err != nil {
		return nil, err
	}
	for _, b := range bases {
		row := []any{b.Provider, b.Account, b.Terms}
		for _, at := range b.Proofs {
			row = append(row, int64(at))
		}
		if err := table.Append(row...); err != nil {
			return nil, err
		}
	}
	return db.visits(clickhouse.Context(ctx, clickhouse.WithExternalTable(table), inBackground),
		`toUnixTimestamp64Nano(born) FROM payment_rows AS p FINAL JOIN bases AS b USING (provider, account)
		WHERE born BETWEEN fromUnixTimestamp64Milli(?) AND fromUnixTimestamp64Milli(?) AND has(?, shard) AND (p.terms != b.terms
			OR bitTest(awaits, ?) AND since != history
			OR bitTest(awaits, ?) AND first_at >= settlement
			OR bitTest(awaits, ?) AND first_at >= confirmation
			OR bitTest(awaits, ?) AND first_at >= booking
			OR bitTest(awaits, ?) AND bare_id = 0
			OR bitTest(awaits, ?) AND claimed = 0)
		ORDER BY born LIMIT ?`,
		from.Milli(), until.Milli(), partitions, uint8(reconcile.ProofHistory), uint8(reconcile.ProofSettlement),
		uint8(reconcile.ProofConfirmation), uint8(reconcile.ProofBooking), uint8(reconcile.ProofBareID), uint8(reconcile.ProofClaimed), limit)
}

// visits runs a query on payment_rows, given from its last column on: a time.
func (db *DB) visits(ctx context.Context, query string, args ...any) ([]reconcile.Visit, error) {
	var (
		visits []reconcile.Visit
		id     reconcile.Identity
		v      reconcile.Visit
	)
	into := []any{
		(*uint8)(&id.Subject), (*uint8)(&id.Operation), &id.Provider, &id.Account, &id.Reference, &id.Qualifier,
		&v.Partition, (*int64)(&v.At),
	}
	err := db.Query(ctx, "SELECT subject, toUInt8(operation), provider, account, reference, qualifier, shard, "+query, args, into, func() error {
		v.Key = id.Key()
		visits = append(visits, v)
		return nil
	})
	return visits, err
}
