package sink

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tieout/tieout/reconcile"
)

func (db *DB) saveProofs(ctx context.Context, b *reconcile.Batch) error {
	type row struct {
		reconcile.Witness
		proof int
		at    reconcile.Time
	}
	var rows []row
	for witness, proofs := range b.Proofs {
		for proof, at := range proofs {
			rows = append(rows, row{witness, proof, at})
		}
	}
	return insert(ctx, db, "proof_rows", rows,
		columnOf("provider", func(r *row) string { return r.Provider }),
		columnOf("account", func(r *row) string { return r.Account }),
		columnOf("file", func(r *row) string { return r.File }),
		columnOf("imported", func(r *row) int64 { return int64(r.Imported) }),
		columnOf("proof", func(r *row) uint8 { return uint8(r.proof) }),
		columnOf("at", func(r *row) int64 { return int64(r.at) }),
	)
}

// Coverage returns the proofs stored since the call that gave the mark, or all
// for 0, and a new mark. It is asked before each newly proven time is used, so
// it is also where a database that has lost its contents is noticed.
func (db *DB) Coverage(ctx context.Context, mark reconcile.Time) (reconcile.Testimony, reconcile.Time, error) {
	now, err := db.confirmInstallation(ctx)
	if err != nil {
		return nil, 0, err
	}
	testimony, err := db.testimony(ctx, "SELECT provider, account, file, imported, proof, toInt64(at) FROM proof_rows WHERE stored_at >= fromUnixTimestamp64Nano(toInt64(?))", int64(mark))
	// A row is stamped before it can be seen.
	const slowestInsert = 2 * time.Minute
	return testimony, reconcile.TimeOf(now.Add(-slowestInsert)), err
}

// Covered returns the coverage that stands. Files that were never withdrawn come as one, so there are few rows however many there were.
func (db *DB) Covered(ctx context.Context) (reconcile.Coverage, error) {
	testimony, err := db.testimony(ctx, `WITH file IN (SELECT file FROM proof_rows WHERE provider = '') AS is_withdrawn
		SELECT provider, account, if(is_withdrawn, file, ''), if(is_withdrawn, imported, 0), proof, toInt64(min(at)) FROM proof_rows GROUP BY ALL`)
	evidence := reconcile.NewEvidence(func(reconcile.AccountID) {})
	for witness, proofs := range testimony {
		evidence.Note(witness, proofs)
	}
	return evidence.Coverage, err
}

func (db *DB) testimony(ctx context.Context, query string, args ...any) (reconcile.Testimony, error) {
	var (
		testimony = reconcile.Testimony{}
		witness   reconcile.Witness
		proof     uint8
		at        int64
	)
	return testimony, db.Query(ctx, query, args,
		[]any{&witness.Provider, &witness.Account, &witness.File, (*int64)(&witness.Imported), &proof, &at}, func() error {
			proofs := reconcile.NoProofs
			if int(proof) >= len(proofs) {
				return reconcile.ErrNewerFormat
			}
			proofs[proof] = reconcile.Time(at)
			testimony.Note(witness, proofs)
			return nil
		})
}

func (db *DB) saveCoverage(ctx context.Context, b *reconcile.Batch) error {
	type row = reconcile.CheckCoverage
	return insert(ctx, db, "coverage_rows", b.Checks,
		columnOf("provider", func(r *row) string { return r.Provider }),
		columnOf("account", func(r *row) string { return r.Account }),
		columnOf("check", func(r *row) string { return r.Check }),
		columnOf("version", func(*row) int64 { return int64(b.At) }),
		columnOf("active", func(r *row) bool { return r.Active }),
		columnOf("reason", func(r *row) string { return r.Reason }),
		columnOf("active_from", func(r *row) *time.Time {
			if r.From == reconcile.Never {
				return nil
			}
			return new(r.From.UTC())
		}),
	)
}

// Claiming returns the accounts that have ProofBareID and lack ProofClaimed.
func (db *DB) Claiming(ctx context.Context) (accounts []reconcile.AccountID, err error) {
	var account reconcile.AccountID
	err = db.Query(ctx, "SELECT provider, account FROM proof_rows WHERE at = 0 GROUP BY ALL HAVING countIf(proof = ?) > 0 AND countIf(proof = ?) = 0",
		[]any{uint8(reconcile.ProofBareID), uint8(reconcile.ProofClaimed)}, []any{&account.Provider, &account.Account}, func() error {
			accounts = append(accounts, account)
			return nil
		})
	return accounts, err
}

// HasUnclaimed reports whether some payment of an account has yet to claim its ids.
func (db *DB) HasUnclaimed(ctx context.Context, account reconcile.AccountID) (found bool, err error) {
	err = db.Query(clickhouse.Context(ctx, inBackground), "SELECT true FROM payment_rows FINAL WHERE provider = ? AND account = ? AND bitTest(awaits, ?) LIMIT 1",
		[]any{account.Provider, account.Account, uint8(reconcile.ProofBareID)}, []any{&found}, func() error { return nil })
	return found, err
}
