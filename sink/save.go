package sink

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/reconcile"
)

// Save makes a batch durable. Proofs and findings go first: after a crash,
// nothing would bring a stored case with no deadline back to write them. Either
// of the last two may be lost alone, since a replay, a deadline or an audit then rewrites both.
func (db *DB) Save(ctx context.Context, b *reconcile.Batch) error {
	for _, save := range []func(context.Context, *reconcile.Batch) error{db.saveProofs, db.saveCoverage, db.SaveFindings, db.saveTouches, db.saveMovements, db.saveOverflows} {
		if err := save(ctx, b); err != nil {
			return err
		}
	}
	var both errgroup.Group
	both.Go(func() error { return db.saveCases(ctx, "case_rows", b.Entries) })
	both.Go(func() error { return db.savePayments(ctx, b) })
	return both.Wait()
}

func (db *DB) saveMovements(ctx context.Context, b *reconcile.Batch) error {
	var movements []reconcile.Entry
	for i := range b.Entries {
		if b.Entries[i].Key.IsMovement() {
			movements = append(movements, b.Entries[i])
		}
	}
	return db.saveCases(ctx, "movement_rows", movements)
}

func (db *DB) saveCases(ctx context.Context, table string, entries []reconcile.Entry) error {
	type row = reconcile.Entry
	return insert(ctx, db, table, entries,
		columnOf("hash", func(e *row) uint64 { return e.Key.Hash() }),
		columnOf("key", func(e *row) string { return string(e.Key) }),
		columnOf("version", func(e *row) uint64 { return e.Version }),
		columnOf("record", func(e *row) string { return e.Record }),
		columnOf("idle_since", func(e *row) uint16 { return uint16(e.IdleSince()) }),
	)
}

func (db *DB) savePayments(ctx context.Context, b *reconcile.Batch) error {
	type row struct {
		*reconcile.Entry
		reconcile.Identity
	}
	rows := func(yield func(row) bool) {
		for i := range b.Entries {
			if e := &b.Entries[i]; e.Reportable && !yield(row{e, e.Key.Identity()}) {
				return
			}
		}
	}
	return insertBlocks(ctx, db, "payment_rows", inBlocks(rows),
		columnOf("born", func(r *row) int64 { return r.Born.Milli() }),
		columnOf("reference", func(r *row) string { return r.Reference }),
		columnOf("provider", func(r *row) string { return r.Provider }),
		columnOf("account", func(r *row) string { return r.Account }),
		columnOf("operation", func(r *row) int8 { return int8(r.Operation) }),
		columnOf("subject", func(r *row) uint8 { return uint8(r.Subject) }),
		columnOf("qualifier", func(r *row) string { return r.Qualifier }),
		columnOf("version", func(r *row) uint64 { return r.Version }),
		columnOf("shard", func(r *row) int32 { return r.Partition }),
		columnOf("order_id", func(r *row) string { return r.OrderID }),
		columnOf("utr", func(r *row) string { return r.UTR }),
		columnOf("state", func(r *row) int8 { return int8(r.State) }),
		columnOf("amount_minor", func(r *row) int64 { return r.Amount.Value }),
		columnOf("currency", func(r *row) string { return r.Currency.String() }),
		columnOf("decimals", func(r *row) uint8 { return uint8(r.Currency.Decimals()) }),
		columnOf("parked", func(r *row) bool { return r.Parked }),
		columnOf("overflowed", func(r *row) bool { return r.Overflowed }),
		columnOf("matched_by", func(r *row) int8 { return int8(r.MatchedBy) }),
		columnOf("postings", func(r *row) string { return r.Posted }),
		columnOf("batches", func(r *row) []string { return r.Batches }),
		columnOf("id_hashes", func(r *row) []uint32 { return r.IDHashes }),
		columnOf("day", func(r *row) uint16 { return uint16(r.Tally.Day) }),
		columnOf("tally", func(r *row) uint64 { return packTally(r.Entry) }),
		columnOf("first_at", func(r *row) int64 { return int64(r.FirstAt) }),
		columnOf("deadline", func(r *row) int64 { return int64(r.Deadline) }),
		columnOf("check_due", func(r *row) int64 { return int64(r.Check.Due) }),
		columnOf("check_confirming", func(r *row) bool { return r.Check.Confirming }),
		columnOf("terms", func(r *row) uint32 { return r.Terms }),
		columnOf("awaits", func(r *row) uint8 { return uint8(r.Awaits) }),
		columnOf("since", func(r *row) int64 { return int64(r.Since) }),
		columnOf("idle_since", func(r *row) uint16 { return uint16(r.IdleSince()) }),
	)
}
