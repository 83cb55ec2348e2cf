package sink

import (
	"maps"
	"time"
)

// Pool returns the same database over connections of its own, which other work cannot take.
// ClickHouse itself ends a query of theirs that runs past the limit, so no connection need be reset.
func (db *DB) Pool(size int, limit time.Duration) (*DB, error) {
	server := *db.server
	server.options.MaxOpenConns, server.options.MaxIdleConns = size, size
	server.options.Settings = maps.Clone(server.options.Settings)
	server.options.Settings["max_execution_time"] = int(limit.Seconds())
	pool, err := server.Connect()
	pool.factsTopic = db.factsTopic
	return pool, err
}
