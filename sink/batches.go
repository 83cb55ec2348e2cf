package sink

import (
	"context"
	"iter"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/tieout/tieout/reconcile"
)

// saveTouches notes which batches have to be summed again. A change to a payout or bank entry is a touch with no batch.
func (db *DB) saveTouches(ctx context.Context, b *reconcile.Batch) error {
	type row = reconcile.BatchID
	return insert(ctx, db, "touch_rows", slices.Collect(maps.Keys(b.Touched)),
		columnOf("provider", func(r *row) string { return r.Provider }),
		columnOf("account", func(r *row) string { return r.Account }),
		columnOf("merchant", func(r *row) string { return r.Merchant }),
		columnOf("batch", func(r *row) string { return r.Name }),
	)
}

// Touched returns the batches that were touched at or after a time of the server's.
func (db *DB) Touched(ctx context.Context, since time.Time) (touched []reconcile.BatchID, err error) {
	var id reconcile.BatchID
	err = db.Query(ctx, "SELECT DISTINCT provider, account, merchant, batch FROM touch_rows WHERE touched_at >= fromUnixTimestamp64Milli(toInt64(?))",
		[]any{max(0, since.UnixMilli())}, []any{&id.Provider, &id.Account, &id.Merchant, &id.Name}, func() error {
			touched = append(touched, id)
			return nil
		})
	return touched, err
}

// SumBatches replaces the totals of the given batches with what their lines add up to now.
func (db *DB) SumBatches(ctx context.Context, batches []reconcile.BatchID, totals reconcile.Totals) error {
	// The index finds a few batches quickly. Many are found sooner by reading every payment.
	const mostByIndex = 200
	wanted, err := ext.NewTable("wanted", ext.Column("name", "String"))
	names, listed := map[string]bool{}, map[reconcile.BatchID]bool{}
	for _, id := range batches {
		if listed[id] = true; id.Name != "" && err == nil && !names[id.Stored()] {
			names[id.Stored()], err = true, wanted.Append(id.Stored())
		}
	}
	if err != nil || len(names) == 0 {
		return err
	}
	maps.DeleteFunc(totals, func(key reconcile.BatchKey, _ reconcile.Lines) bool { return listed[key.BatchID] })
	among := "notEmpty(batches)"
	if len(names) <= mostByIndex {
		among = "hasAny(batches, (SELECT groupArray(name) FROM wanted))"
	}

	var (
		key             reconcile.BatchKey
		batch, currency string
		lines           reconcile.Lines
		net             big.Int
	)
	ctx = clickhouse.Context(ctx, clickhouse.WithExternalTable(wanted), inBackground)
	return db.Query(ctx, `SELECT provider, account, batch, currency, toInt64(count()), sum(minor), toInt32(min(dated)), toInt32(max(dated))
		FROM posting_rows WHERE `+among+` AND batch != '' AND batch IN wanted GROUP BY ALL`, nil,
		[]any{&key.Provider, &key.Account, &batch, &currency, &lines.Count, &net, (*int32)(&lines.First), (*int32)(&lines.Last)}, func() error {
			key.BatchName = reconcile.LoadBatchName(batch)
			key.Currency, _ = reconcile.ParseCurrency(currency)
			lines.Net = reconcile.AmountOf(&net)
			totals[key] = lines
			return nil
		})
}

// inBackground keeps a large query from taking the cores that the judges' inserts need.
var inBackground = clickhouse.WithSettings(clickhouse.Settings{"max_threads": 1})

// Movements gives the stored payouts, or the bank's cases. It keeps the first fault in failure.
func (db *DB) Movements(ctx context.Context, failure *error) reconcile.Movements {
	return func(subject reconcile.Subject) iter.Seq2[reconcile.Key, *reconcile.Case] {
		return func(yield func(reconcile.Key, *reconcile.Case) bool) {
			var (
				s      reconcile.Stored
				record reconcile.Record
			)
			wanted := true
			err := db.Query(clickhouse.Context(ctx, inBackground), "SELECT key, record FROM movement_rows FINAL WHERE startsWith(key, ?)",
				[]any{string(rune(subject))}, []any{(*string)(&s.Key), &s.Record}, func() error {
					err := record.Load(s.Record)
					wanted = wanted && err == nil && yield(s.Key, &record.Case)
					return err
				})
			if *failure == nil {
				*failure = err
			}
		}
	}
}

// CountMatchDecisions grows with each match by hand, and each undoing of one.
func (db *DB) CountMatchDecisions(ctx context.Context) (count uint64, err error) {
	err = db.conn.QueryRow(ctx, "SELECT uniqExact(id) FROM decision_rows WHERE startsWith(about, ?)", reconcile.MatchPrefix).Scan(&count)
	return count, err
}

// HasUntiedChanges reports whether a decision on a match, or a file's withdrawal, was stored at or after a time of the server's.
func (db *DB) HasUntiedChanges(ctx context.Context, since time.Time) (has bool, err error) {
	err = db.conn.QueryRow(ctx, `SELECT toBool(count() > 0) FROM (
			SELECT stored_at FROM decision_rows WHERE startsWith(about, ?)
			UNION ALL SELECT stored_at FROM withdrawal_rows WHERE NOT startsWith(file, ?)
		) WHERE stored_at >= fromUnixTimestamp64Milli(toInt64(?))`, reconcile.MatchPrefix, reconcile.ErasedPrefix, since.UnixMilli()).Scan(&has)
	return has, err
}

// SaveTieMark records how far the tie-out is.
func (db *DB) SaveTieMark(ctx context.Context, m reconcile.TieMark) error {
	return db.conn.Exec(ctx, "INSERT INTO tie_mark_rows SELECT fromUnixTimestamp64Milli(toInt64(?)), ?, ?, ?, ?",
		m.Until.UnixMilli(), m.CompanyZone, int64(m.Retention), int32(m.TiedFrom), int32(m.WholeFrom))
}

// TieMark returns the latest. What retention has taken stays gone, whatever the policy says now.
func (db *DB) TieMark(ctx context.Context) (m reconcile.TieMark, err error) {
	err = db.conn.QueryRow(ctx, "SELECT max(until), argMax(company_zone, until), argMax(retention, until), max(tied_from), max(whole_from) FROM tie_mark_rows").
		Scan(&m.Until, &m.CompanyZone, (*int64)(&m.Retention), (*int32)(&m.TiedFrom), (*int32)(&m.WholeFrom))
	return m, err
}
