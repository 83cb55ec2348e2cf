package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// SaveRejected stores records that could not be read.
func (db *DB) SaveRejected(ctx context.Context, rows []reconcile.Rejected) error {
	type row = reconcile.Rejected
	return insert(ctx, db, "rejected_rows", rows,
		columnOf("topic", func(r *row) string { return r.Source }),
		columnOf("partition", func(r *row) int32 { return r.Partition }),
		columnOf("offset", func(r *row) int64 { return r.Offset }),
		columnOf("reason", func(r *row) string { return r.Reason }),
		columnOf("payload", func(r *row) string { return r.Payload }),
	)
}

// saveOverflows leaves one reject for each case that has had more than it can keep.
func (db *DB) saveOverflows(ctx context.Context, b *reconcile.Batch) error {
	var rows []reconcile.Rejected
	for i := range b.Entries {
		if e := &b.Entries[i]; e.Overflowed {
			rows = append(rows, reconcile.Rejected{Origin: reconcile.OriginByContent("limit:", []byte(e.Key)), Reason: fmt.Sprintf(
				"%q of %q is past the limit of %d events of one type, or related payments: the rest are left out",
				e.Key.Identity().Reference, e.Key.Identity().AccountID(), reconcile.MaxFacts)})
		}
	}
	return db.SaveRejected(ctx, rows)
}

// EachRejected calls found with each rejected record, and the time that it was rejected.
func (db *DB) EachRejected(ctx context.Context, found func(reconcile.Rejected, time.Time) error) error {
	var (
		r  reconcile.Rejected
		at time.Time
	)
	return db.Query(ctx, "SELECT topic, partition, offset, reason, payload, rejected_at FROM rejected WHERE topic != 'limit:' AND NOT startsWith(topic, 'decision:')", nil,
		[]any{&r.Source, &r.Partition, &r.Offset, &r.Reason, &r.Payload, &at}, func() error { return found(r, at) })
}

// ForgetRejected takes records that have since been read out of the rejected view.
func (db *DB) ForgetRejected(ctx context.Context, origins []reconcile.Origin) error {
	type row = reconcile.Origin
	return insert(ctx, db, "rejected_rows", origins,
		columnOf("topic", func(r *row) string { return r.Source }),
		columnOf("partition", func(r *row) int32 { return r.Partition }),
		columnOf("offset", func(r *row) int64 { return r.Offset }),
		columnOf("replayed", func(*row) bool { return true }),
	)
}

// SetRejectsAside files a topic's rejects under another name, since its offsets have come to mean other records.
func (db *DB) SetRejectsAside(ctx context.Context, topic, as string) error {
	return db.conn.Exec(ctx, `INSERT INTO rejected_rows (topic, partition, offset, rejected_at, reason, payload, replayed)
		SELECT if(aside, ?, r.topic), partition, offset, rejected_at, reason, if(aside, payload, ''), NOT aside
		FROM rejected AS r ARRAY JOIN [true, false] AS aside WHERE r.topic = ?`, as, topic)
}
