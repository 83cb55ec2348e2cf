package sink

import (
	"context"
	"maps"
	"slices"

	"github.com/tieout/tieout/reconcile"
)

// Progress returns, for each partition, how far this installation has read.
func (db *DB) Progress(ctx context.Context) (read []reconcile.Progress, err error) {
	var p reconcile.Progress
	err = db.Query(ctx, `SELECT topic, partition, argMax(offset, hour), argMaxIf(offset, hour, hour < latest - 3600)
		FROM (SELECT *, max(hour) OVER () AS latest FROM progress_rows FINAL WHERE facts_topic = ?) GROUP BY ALL`, []any{db.factsTopic},
		[]any{&p.Topic, &p.Partition, &p.Offset, &p.Earlier}, func() error {
			read = append(read, p)
			return nil
		})
	return read, err
}

// SaveProgress records offsets. Unlike Kafka's commits, they do not expire.
func (db *DB) SaveProgress(ctx context.Context, read []reconcile.Position) error {
	type row = reconcile.Position
	return insert(ctx, db, "progress_rows", read,
		columnOf("facts_topic", func(*row) string { return db.factsTopic }),
		columnOf("topic", func(r *row) string { return r.Topic }),
		columnOf("partition", func(r *row) int32 { return r.Partition }),
		columnOf("offset", func(r *row) int64 { return r.Offset }),
	)
}

// TopicIDs returns Kafka's id of each topic that is read, by name. A topic that is made anew gets another.
func (db *DB) TopicIDs(ctx context.Context) (map[string]string, error) {
	var topic, id string
	ids := map[string]string{}
	return ids, db.Query(ctx, "SELECT topic, id FROM topic_rows FINAL WHERE facts_topic = ?", []any{db.factsTopic}, []any{&topic, &id}, func() error {
		ids[topic] = id
		return nil
	})
}

// SaveTopicIDs replaces the ids of some topics.
func (db *DB) SaveTopicIDs(ctx context.Context, ids map[string]string) error {
	return insert(ctx, db, "topic_rows", slices.Collect(maps.Keys(ids)),
		columnOf("facts_topic", func(*string) string { return db.factsTopic }),
		columnOf("topic", func(topic *string) string { return *topic }),
		columnOf("id", func(topic *string) string { return ids[*topic] }),
	)
}

// Seeks returns the requests that have yet to be carried out, oldest first.
func (db *DB) Seeks(ctx context.Context) (pending []reconcile.Seek, err error) {
	var s reconcile.Seek
	err = db.Query(ctx, "SELECT topic, partition, offset, reason, requested FROM seek_rows FINAL WHERE facts_topic = ? AND NOT done ORDER BY requested",
		[]any{db.factsTopic}, []any{&s.Topic, &s.Partition, &s.Offset, &s.Reason, (*int64)(&s.At)}, func() error {
			pending = append(pending, s)
			return nil
		})
	return pending, err
}

// SaveSeeks records requests, or that they have been carried out.
func (db *DB) SaveSeeks(ctx context.Context, seeks []reconcile.Seek, done bool) error {
	type row = reconcile.Seek
	return insert(ctx, db, "seek_rows", seeks,
		columnOf("facts_topic", func(*row) string { return db.factsTopic }),
		columnOf("topic", func(r *row) string { return r.Topic }),
		columnOf("partition", func(r *row) int32 { return r.Partition }),
		columnOf("requested", func(r *row) int64 { return int64(r.At) }),
		columnOf("offset", func(r *row) int64 { return r.Offset }),
		columnOf("reason", func(r *row) string { return r.Reason }),
		columnOf("done", func(*row) bool { return done }),
	)
}

// Holds reports whether the cases of some receipts are stored, in those versions or later ones.
func (db *DB) Holds(ctx context.Context, receipts []reconcile.Receipt) (bool, error) {
	var (
		hashes []uint64
		stored = map[uint64]uint64{}
		found  reconcile.Receipt
	)
	for _, r := range receipts {
		hashes = append(hashes, r.Hash)
	}
	if len(hashes) == 0 {
		return true, nil
	}
	err := db.Query(ctx, "SELECT hash, max(version) FROM case_rows WHERE hash IN (SELECT toUInt64(arrayJoin(?))) GROUP BY hash", []any{hashes}, []any{&found.Hash, &found.Version}, func() error {
		stored[found.Hash] = found.Version
		return nil
	})
	return !slices.ContainsFunc(receipts, func(r reconcile.Receipt) bool { return stored[r.Hash] < r.Version }), err
}
