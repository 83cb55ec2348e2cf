package sink

import (
	"cmp"
	"context"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
)

// SaveDecisions stores decisions. Unless they were made on this database just now, they are copies from the topic.
func (db *DB) SaveDecisions(ctx context.Context, decisions []reconcile.Decision, madeHere bool) error {
	type row = reconcile.Decision
	return insert(ctx, db, "decision_rows", decisions,
		columnOf("about", func(d *row) string { return d.About }),
		columnOf("at", func(d *row) time.Time { return d.At }),
		columnOf("id", (*row).ID),
		columnOf("verb", func(d *row) string { return string(d.Verb) }),
		columnOf("author", func(d *row) string { return d.Name }),
		columnOf("via", func(d *row) string { return d.Via }),
		columnOf("reason", func(d *row) string { return string(d.Reason) }),
		columnOf("note", func(d *row) string { return d.Note }),
		columnOf("assignee", func(d *row) string { return d.Assignee }),
		columnOf("amount_at_risk", func(d *row) decimal.Decimal { return decimal.RequireFromString(cmp.Or(d.Seen.AtRisk, "0")) }),
		columnOf("currency", func(d *row) string { return d.Seen.Currency }),
		columnOf("severity", func(d *row) string { return string(d.Seen.Severity) }),
		columnOf("causes", func(d *row) uint32 { return d.Seen.Causes }),
		columnOf("grew_at", func(d *row) int64 { return max(0, d.Seen.GrewAt.UnixMilli()) }),
		columnOf("body", func(d *row) string { return string(d.Body) }),
		columnOf("made_here", func(*row) bool { return madeHere }),
	)
}

// DecisionsCopied returns the offset before which every decision of a topic is stored.
func (db *DB) DecisionsCopied(ctx context.Context, topicID string) (until int64, err error) {
	err = db.conn.QueryRow(ctx, "SELECT max(copied_until) FROM decision_log_rows WHERE topic_id = ?", topicID).Scan(&until)
	return until, err
}

// SaveDecisionsCopied records that offset.
func (db *DB) SaveDecisionsCopied(ctx context.Context, topicID string, until int64) error {
	return db.conn.Exec(ctx, "INSERT INTO decision_log_rows SELECT ?, ?", topicID, until)
}

// Decisions returns the decisions that have one of the verbs, oldest first, without what they saw of a finding.
func (db *DB) Decisions(ctx context.Context, verbs ...reconcile.Verb) (all []reconcile.Decision, err error) {
	var (
		d    reconcile.Decision
		body string
	)
	names := make([]string, len(verbs))
	for i, verb := range verbs {
		names[i] = string(verb)
	}
	err = db.Query(ctx, "SELECT verb, about, author, via, at, note, body FROM decisions WHERE has(?, verb) ORDER BY at, id", []any{names},
		[]any{(*string)(&d.Verb), &d.About, &d.Name, &d.Via, &d.At, &d.Note, &body}, func() error {
			d.Body = []byte(body)
			all = append(all, d)
			return nil
		})
	return all, err
}
