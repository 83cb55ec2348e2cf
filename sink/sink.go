// Package sink keeps what Tieout knows in ClickHouse: the judge's store, and
// the views that users query.
package sink

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// DB is a connection to Tieout's database. Every write can be repeated safely,
// and every read sees each write that was acknowledged before it began.
type DB struct {
	conn       connection
	topology   Topology
	factsTopic string
	summed     summed
	server     *Server
}

// connection is what a DB needs of the driver, which is used as it is for a single node.
type connection interface {
	Exec(ctx context.Context, statement string, args ...any) error
	Query(ctx context.Context, query string, args ...any) (driver.Rows, error)
	QueryRow(ctx context.Context, query string, args ...any) driver.Row
	PrepareBatch(ctx context.Context, insert string, options ...driver.PrepareBatchOption) (driver.Batch, error)
	Close() error
}

// Open connects to the DSN's database, creates it if it is missing, and brings
// its tables up to date. secure, if not nil, supplies certificates and turns TLS on.
func Open(ctx context.Context, dsn string, secure *tls.Config) (*DB, error) {
	server, err := Survey(ctx, dsn, secure)
	if err != nil {
		return nil, err
	}
	if !server.HasDatabase {
		err = server.outside(func(conn driver.Conn) error {
			return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", clickhouse.Named("name", server.Database))
		})
	}
	if err != nil {
		return nil, server.explain(err)
	}
	db, err := server.Connect()
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx); err != nil {
		return nil, server.explain(errors.Join(err, db.Close()))
	}
	return db, nil
}

func hasCode(err error, codes ...int32) bool {
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, exception.Code)
}

// Close ends the connection.
func (db *DB) Close() error { return db.conn.Close() }

// Now returns the server's time.
func (db *DB) Now(ctx context.Context) (time.Time, error) {
	var now time.Time
	err := db.conn.QueryRow(ctx, "SELECT now64(6)").Scan(&now)
	return now, err
}

// MaxSkew is how far the clocks of replicas may differ. Each stamps the rows that it takes.
const MaxSkew = 2 * time.Second

// Checkpoint returns a time that is no later than the stamp of any row stored from now on.
func (db *DB) Checkpoint(ctx context.Context) (time.Time, error) {
	now, err := db.Now(ctx)
	if db.topology != SingleNode {
		now = now.Add(-MaxSkew)
	}
	return now, err
}

// Query runs a query, and calls row after scanning each result into the given pointers.
func (db *DB) Query(ctx context.Context, query string, args, into []any, row func() error) error {
	rows, err := db.conn.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(into...); err == nil {
			err = row()
		}
	}
	return cmp.Or(err, rows.Err(), rows.Close())
}

// Exec runs a statement that gives no rows.
func (db *DB) Exec(ctx context.Context, statement string) error { return db.conn.Exec(ctx, statement) }
