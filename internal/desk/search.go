package desk

import (
	"context"

	"github.com/tieout/tieout/reconcile"
)

type namedCase struct {
	Key reconcile.Key
	By  string
}

func (d *Desk) namedBy(ctx context.Context, text string, limit int) (cases []namedCase, err error) {
	var (
		id reconcile.Identity
		by string
	)
	err = d.DB.Query(ctx, `SELECT subject, toUInt8(operation), provider, account, reference, qualifier, multiIf(reference = ?, 'reference', order_id = ?, 'order_id', 'utr')
		FROM payment_rows FINAL WHERE ? IN (reference, order_id, utr) ORDER BY born, reference LIMIT ?`, []any{text, text, text, limit},
		[]any{(*uint8)(&id.Subject), (*uint8)(&id.Operation), &id.Provider, &id.Account, &id.Reference, &id.Qualifier, &by}, func() error {
			cases = append(cases, namedCase{id.Key(), by})
			return nil
		})
	return cases, err
}
