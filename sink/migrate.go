package sink

import (
	"context"
	"fmt"

	"github.com/tieout/tieout/reconcile"
)

func (db *DB) migrate(ctx context.Context) error {
	if err := db.conn.Exec(ctx, db.topology.adapt(createMigrationRows)); err != nil {
		return err
	}
	applied, err := db.applied(ctx)
	if err != nil {
		return err
	}
	for _, m := range migrations()[applied:] {
		applied++
		if err := db.apply(ctx, m, applied); err != nil {
			return fmt.Errorf("%s: %w", m.file, err)
		}
	}
	return db.confirmShared(ctx)
}

func (db *DB) applied(ctx context.Context) (count uint32, err error) {
	if err = db.conn.QueryRow(ctx, "SELECT max(number) FROM migration_rows").Scan(&count); int(count) > len(migrations()) {
		err = reconcile.ErrNewerFormat
	}
	return count, err
}

func (db *DB) apply(ctx context.Context, m migration, number uint32) error {
	for _, statement := range m.statements {
		if err := db.conn.Exec(ctx, db.topology.adapt(statement)); err != nil {
			return err
		}
	}
	return db.conn.Exec(ctx, "INSERT INTO migration_rows (number) SELECT ?", number)
}

// confirmShared checks that ClickHouse Cloud has turned each table into a shared one, as it is documented to.
func (db *DB) confirmShared(ctx context.Context) error {
	if db.topology != Cloud {
		return nil
	}
	var table, engine string
	return db.Query(ctx, "SELECT name, engine FROM system.tables WHERE database = currentDatabase() AND has(?, name) AND NOT startsWith(engine, 'Shared') LIMIT 1",
		[]any{tables()}, []any{&table, &engine}, func() error {
			return fmt.Errorf("%w: the server is in cloud mode, and %s is a %s, not a SharedMergeTree: name a service that has those", ErrUnsafe, table, engine)
		})
}

// Migrations returns how many migrations the database has had, and how many the next start will apply.
func (db *DB) Migrations(ctx context.Context) (applied, pending int, err error) {
	var (
		exists uint8
		count  uint32
	)
	if err = db.conn.QueryRow(ctx, "EXISTS TABLE migration_rows").Scan(&exists); exists == 1 {
		count, err = db.applied(ctx)
	}
	if err == nil {
		err = db.confirmShared(ctx)
	}
	return int(count), len(migrations()) - int(count), err
}
