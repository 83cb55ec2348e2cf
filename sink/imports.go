package sink

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tieout/tieout/reconcile"
)

// SaveImports stores what imports came to. Of those of one file the latest stands, and of that one its end.
func (db *DB) SaveImports(ctx context.Context, imports []reconcile.Import) error {
	type row = reconcile.Import
	return insert(ctx, db, "import_rows", imports,
		columnOf("id", func(r *row) string { return r.ID }),
		columnOf("imported_at", func(r *row) int64 { return r.At.Milli() }),
		columnOf("finished", func(r *row) bool { return r.Finished }),
		columnOf("summary", func(r *row) string {
			summary, _ := json.Marshal(r) // it holds only texts and numbers
			return string(summary)
		}),
	)
}

// ImportState returns the state that the imports view gives a file, or "", and whether it had problems.
func (db *DB) ImportState(ctx context.Context, id string) (state string, hadProblems bool, err error) {
	err = db.Query(ctx, "SELECT state, toBool(notEmpty(problems)) FROM imports WHERE id = ?", []any{id}, []any{&state, &hadProblems}, func() error { return nil })
	return state, hadProblems, err
}

// Importing reports whether an import that began within the given time had yet to finish at a time of the server's.
func (db *DB) Importing(ctx context.Context, at time.Time, within time.Duration) (importing bool, err error) {
	err = db.conn.QueryRow(ctx, `SELECT toBool(count() > 0) FROM import_state_rows
		WHERE state = 'unfinished' AND stored_at > now() - ? OR stored_at >= fromUnixTimestamp64Milli(toInt64(?))`,
		int64(within.Seconds()), at.UnixMilli()).Scan(&importing)
	return importing, err
}

// Withdrawals returns those, and the erasures, that have not reached every case: they, or their file, were stored since it was last swept.
func (db *DB) Withdrawals(ctx context.Context) (pending []reconcile.Fact, err error) {
	var (
		file string
		at   int64
	)
	err = db.Query(ctx, `SELECT w.file, w.at FROM withdrawal_rows AS w
		LEFT JOIN (SELECT id AS file, max(stored_at) AS stored_at FROM import_rows GROUP BY id) AS i ON w.file = i.file
		LEFT JOIN (SELECT file, max(swept_at) AS swept_at FROM sweep_rows GROUP BY file) AS s ON w.file = s.file
		WHERE greatest(w.stored_at, i.stored_at) >= s.swept_at`, nil, []any{&file, &at}, func() error {
		if pending = append(pending, reconcile.Withdrawal(file, reconcile.Time(at))); strings.HasPrefix(file, reconcile.ErasedPrefix) {
			pending[len(pending)-1] = reconcile.Erasure(file, reconcile.Time(at))
		}
		return nil
	})
	return pending, err
}

// CasesOfFile calls found, maybe several times, with each case that has a fact from a file. It reads every case.
func (db *DB) CasesOfFile(ctx context.Context, file string, found func(reconcile.Key) error) error {
	var key string
	return db.Query(clickhouse.Context(ctx, inBackground), `SELECT key FROM case_rows WHERE position(record, concat('\xff', ?, '\xff')) > 0`,
		[]any{file}, []any{&key}, func() error { return found(reconcile.Key(key)) })
}

// SaveSweep records that a file's withdrawal has been sent to every case stored before a time of the server's.
func (db *DB) SaveSweep(ctx context.Context, file string, at time.Time) error {
	return db.conn.Exec(ctx, "INSERT INTO sweep_rows SELECT ?, fromUnixTimestamp64Milli(toInt64(?))", file, at.UnixMilli())
}

// Pulled returns the version of each file that has been taken from a source, by name.
func (db *DB) Pulled(ctx context.Context, source string) (map[string]string, error) {
	var name, version string
	pulled := map[string]string{}
	return pulled, db.Query(ctx, "SELECT name, version FROM pulled_rows FINAL WHERE source = ?", []any{source}, []any{&name, &version}, func() error {
		pulled[name] = version
		return nil
	})
}

// SavePulled records that a file has been taken from a source.
func (db *DB) SavePulled(ctx context.Context, source, name, version string) error {
	type row = [3]string
	return insert(ctx, db, "pulled_rows", []row{{source, name, version}},
		columnOf("source", func(r *row) string { return r[0] }),
		columnOf("name", func(r *row) string { return r[1] }),
		columnOf("version", func(r *row) string { return r[2] }),
	)
}
