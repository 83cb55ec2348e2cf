package sink

import (
	"context"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
)

type findingRow struct {
	*reconcile.Published
	entry              *reconcile.Entry
	id                 reconcile.Identity
	reference, orderID string
	status             string
	clearedAt          *time.Time
}

func findingRows(b *reconcile.Batch) []findingRow {
	var rows []findingRow
	add := func(e *reconcile.Entry, findings []reconcile.Published, status string, clearedAt *time.Time) {
		for i := range findings {
			row := findingRow{Published: &findings[i], entry: e, id: e.Key.Identity(), status: status, clearedAt: clearedAt}
			row.reference, row.orderID = row.id.Labels(e.OrderID)
			rows = append(rows, row)
		}
	}
	now := b.At.UTC()
	for i := range b.Entries {
		add(&b.Entries[i], b.Entries[i].Open, "open", nil)
		add(&b.Entries[i], b.Entries[i].Cleared, "cleared", &now)
	}
	return rows
}

// SaveFindings stores only the findings of a batch.
func (db *DB) SaveFindings(ctx context.Context, b *reconcile.Batch) error {
	type row = findingRow
	return insert(ctx, db, "finding_rows", findingRows(b),
		columnOf("id", func(r *row) string { return r.ID(r.entry.Key) }),
		columnOf("version", func(r *row) uint64 { return r.entry.Version }),
		columnOf("shard", func(r *row) int32 { return r.entry.Partition }),
		columnOf("key", func(r *row) string { return string(r.entry.Key) }),
		columnOf("published", func(r *row) string { return string(r.Append(nil)) }),
		columnOf("kind", func(r *row) string { return r.Kind.String() }),
		columnOf("provider", func(r *row) string { return r.id.Provider }),
		columnOf("account", func(r *row) string { return r.id.Account }),
		columnOf("operation", func(r *row) string { return r.id.Operation.String() }),
		columnOf("reference", func(r *row) string { return r.reference }),
		columnOf("order_id", func(r *row) string { return r.orderID }),
		columnOf("status", func(r *row) string { return r.status }),
		columnOf("severity", func(r *row) string { return string(r.Severity()) }),
		columnOf("action", func(r *row) string { return r.Action.String() }),
		columnOf("amount_at_risk", func(r *row) decimal.Decimal { return majorUnits(r.AtRisk) }),
		columnOf("currency", func(r *row) string { return r.AtRisk.Currency.String() }),
		columnOf("expected", func(r *row) *decimal.Decimal { return majorUnitsOrNull(r.Expected) }),
		columnOf("expected_currency", func(r *row) string { return r.Expected.Currency.String() }),
		columnOf("actual", func(r *row) *decimal.Decimal { return majorUnitsOrNull(r.Actual) }),
		columnOf("actual_currency", func(r *row) string { return r.Actual.Currency.String() }),
		columnOf("summary", func(r *row) string { return r.Summary }),
		columnOf("in_balance", func(r *row) decimal.Decimal {
			return majorUnits(reconcile.Money{Amount: r.InBalance, Currency: r.AtRisk.Currency})
		}),
		columnOf("causes", func(r *row) uint32 { return r.Causes }),
		columnOf("judged_at", func(*row) int64 { return b.At.Milli() }),
		columnOf("happened_at", func(r *row) int64 { return r.entry.HappenedAt.Milli() }),
		columnOf("opened_at", func(r *row) int64 { return r.OpenedAt.Milli() }),
		columnOf("grew_at", func(r *row) int64 { return r.GrewAt.Milli() }),
		columnOf("cleared_at", func(r *row) *time.Time { return r.clearedAt }),
	)
}

func majorUnits(m reconcile.Money) decimal.Decimal {
	return decimal.NewFromBigInt(m.Amount.Big(), -int32(m.Currency.Decimals()))
}

func majorUnitsOrNull(m reconcile.Money) *decimal.Decimal {
	if !m.Currency.Given() {
		return nil
	}
	return new(majorUnits(m))
}

// Shown returns a page of the open findings of some partitions, in order of id.
func (db *DB) Shown(ctx context.Context, partitions []int32, afterID string, limit int) ([]reconcile.Visit, error) {
	var (
		visits         []reconcile.Visit
		key, published string
		partition      int32
	)
	err := db.Query(ctx, `SELECT key, shard, published FROM finding_rows FINAL
		WHERE id > ? AND status = 'open' AND has(?, shard) ORDER BY id LIMIT ?`,
		[]any{afterID, partitions, limit}, []any{&key, &partition, &published}, func() error {
			shown, err := reconcile.LoadPublished(published)
			visits = append(visits, reconcile.Visit{Key: reconcile.Key(key), Partition: partition, Shown: &shown})
			return err
		})
	return visits, err
}
