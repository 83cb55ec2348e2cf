package sink

import (
	"context"
	"errors"
	"time"
)

// Installation says what has filled the database.
type Installation struct {
	// FactsPartitions is the partition count that the cases were spread over, or 0 for a new database.
	FactsPartitions int32
	// KnowsTopic means that the facts topic in question has been used with it.
	KnowsTopic bool
}

// Installation reports on the database, and ties this connection to a facts topic.
func (db *DB) Installation(ctx context.Context, factsTopic string) (i Installation, err error) {
	db.factsTopic = factsTopic
	err = db.conn.QueryRow(ctx, "SELECT min(facts_partitions), toBool(countIf(facts_topic = ?)) FROM installation_rows", factsTopic).
		Scan(&i.FactsPartitions, &i.KnowsTopic)
	return i, err
}

// Install records the facts topic that Installation was asked about.
func (db *DB) Install(ctx context.Context, partitions int32) error {
	return db.conn.Exec(ctx, "INSERT INTO installation_rows (facts_topic, facts_partitions) SELECT ?, ?", db.factsTopic, partitions)
}

var errEmptied = errors.New("the database has lost its contents, so findings would be false: restore it, or restart with a new TIEOUT_GROUP")

func (db *DB) confirmInstallation(ctx context.Context) (now time.Time, err error) {
	var installed bool
	err = db.conn.QueryRow(ctx, "SELECT now64(3), toBool(count()) FROM installation_rows WHERE facts_topic = ?", db.factsTopic).Scan(&now, &installed)
	if err == nil && !installed && db.factsTopic != "" {
		err = errEmptied
	}
	return now, err
}
