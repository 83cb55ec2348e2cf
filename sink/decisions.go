package sink

import (
	"cmp"
	"context"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
)

// SaveDecisions stores decisions. If they were read from a topic, logID names it and logEnd is the offset after the last.
func (db *DB) SaveDecisions(ctx context.Context, decisions []reconcile.Decision, logID string, logEnd int64) error {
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
		columnOf("opened_at", func(d *row) int64 { return max(0, d.Seen.OpenedAt.UnixMilli()) }),
		columnOf("body", func(d *row) string { return string(d.Body) }),
		columnOf("log_id", func(*row) string { return logID }),
		columnOf("log_end", func(*row) int64 { return logEnd }),
	)
}

// DecisionsReadTo returns the offset before which every decision of a topic is stored.
func (db *DB) DecisionsReadTo(ctx context.Context, logID string) (offset int64, err error) {
	err = db.conn.QueryRow(ctx, "SELECT max(log_end) FROM decision_rows WHERE log_id = ?", logID).Scan(&offset)
	return offset, err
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
