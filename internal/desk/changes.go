package desk

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// Change is a record of the findings topic: a finding as it stood after a change.
type Change struct {
	Version   uint64    `json:"version"`
	Change    string    `json:"change"`
	ChangedAt time.Time `json:"changed_at"`
	Finding
}

// Unpublished returns some of the changes that Kafka has yet to be given, each finding's in order.
func (d *Desk) Unpublished(ctx context.Context, limit int) (changes []reconcile.Change, err error) {
	var (
		c   Change
		row findingRow
	)
	err = d.DB.Query(ctx, "SELECT "+findingColumns+", version, change, changed_at FROM finding_changes WHERE NOT published ORDER BY id, version LIMIT ?",
		[]any{limit}, append(row.columns(), &c.Version, &c.Change, &c.ChangedAt), func() error {
			c.Finding = row.take()
			message, err := json.Marshal(c)
			changes = append(changes, reconcile.Change{ID: c.ID, Version: c.Version, Message: message})
			return err
		})
	return changes, err
}
