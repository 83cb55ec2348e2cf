// Package sink keeps what Tieout knows in ClickHouse: the judge's store, and
// the views that users query.
package sink

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// DB is a connection to Tieout's database. Every write can be repeated safely.
type DB struct {
	conn       driver.Conn
	factsTopic string
}

// Reasons for which Open fails that a setting can mend.
var (
	ErrBadDSN       = errors.New("is not a ClickHouse DSN such as clickhouse://user:password@host:9000/tieout")
	ErrSeveralHosts = errors.New("names several hosts, whose tables would differ: name one")
	ErrRefused      = errors.New("ClickHouse refused the user")
)

// Error codes of the server.
const (
	codeRequirePassword = 194
	codeAccessDenied    = 497
	codeBadCredentials  = 516
)

// Open connects to the DSN's database, creates it if it is missing, and brings
// its tables up to date. secure, if not nil, supplies certificates and turns TLS on.
func Open(ctx context.Context, dsn string, secure *tls.Config) (*DB, error) {
	options, err := parseDSN(dsn, secure)
	if err != nil {
		return nil, err
	}
	db, err := open(ctx, options)
	if hasCode(err, codeRequirePassword, codeAccessDenied, codeBadCredentials) {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("%w (%s)", ErrRefused, reason)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return nil, fmt.Errorf("ClickHouse at %s: %w", strings.Join(options.Addr, ","), err)
	}
	return db, nil
}

func parseDSN(dsn string, secure *tls.Config) (*clickhouse.Options, error) {
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil {
		return nil, ErrBadDSN // the parser's own error quotes the password
	}
	if len(options.Addr) > 1 {
		return nil, ErrSeveralHosts
	}
	if secure != nil {
		secure = secure.Clone()
		if options.TLS != nil {
			secure.ServerName, secure.InsecureSkipVerify = options.TLS.ServerName, options.TLS.InsecureSkipVerify
		}
		options.TLS = secure
	}
	options.Auth.Database = cmp.Or(options.Auth.Database, "default")
	if options.DialTimeout == 0 {
		options.DialTimeout = 10 * time.Second
	}
	if options.Protocol == clickhouse.Native {
		options.DialContext = nativeDialer(options)
	}
	// Results depend on these, whatever the server's profile says.
	options.Settings["async_insert"] = 0
	options.Settings["do_not_merge_across_partitions_select_final"] = 0
	options.Settings["max_partitions_per_insert_block"] = 0
	// A batch has each case once, so there is nothing to merge before writing it.
	options.Settings["optimize_on_insert"] = 0
	return options, nil
}

func open(ctx context.Context, options *clickhouse.Options) (*DB, error) {
	if err := ensureDatabase(ctx, *options); err != nil {
		return nil, err
	}
	conn, err := clickhouse.Open(options)
	if err != nil {
		return nil, err
	}
	db := &DB{conn: conn}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// ensureDatabase looks before it creates, so that a user who may not create
// databases can use one made for it. It must not simply try to connect: the
// embedded engine aborts when a client names a database that is missing.
func ensureDatabase(ctx context.Context, options clickhouse.Options) error {
	name := clickhouse.Named("name", options.Auth.Database)
	options.Auth.Database = "system"
	conn, err := clickhouse.Open(&options)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // nothing is left to flush
	var exists uint8
	if err := conn.QueryRow(ctx, "EXISTS DATABASE {name:Identifier}", name).Scan(&exists); err != nil || exists == 1 {
		return err
	}
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", name)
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
