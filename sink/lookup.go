package sink

import (
	"context"
	"slices"

	"github.com/tieout/tieout/reconcile"
)

// Named is a case that a text names, and By which of its names: reference, order_id, utr or provider_id.
// An earlier UTR than the latest counts as a provider id.
type Named struct {
	Key reconcile.Key
	By  string
}

// Each name has a query of its own, since an index serves only one. Rows that have since been replaced are met too.
const namedBy = `SELECT subject, toUInt8(operation), provider, account, reference, qualifier, name FROM (
	SELECT born, subject, operation, provider, account, reference, qualifier, 1 AS rank, 'reference' AS name FROM payment_rows WHERE reference = $1
	UNION ALL SELECT born, subject, operation, provider, account, reference, qualifier, 2, 'order_id' FROM payment_rows FINAL WHERE order_id = $1
	UNION ALL SELECT born, subject, operation, provider, account, reference, qualifier, 3, 'utr' FROM payment_rows WHERE utr = $1
	UNION ALL SELECT born, subject, operation, provider, account, reference, qualifier, 4, 'provider_id' FROM payment_rows WHERE has(id_hashes, toUInt32($2))
) ORDER BY rank, born, reference LIMIT 1 BY subject, operation, provider, account, reference, qualifier LIMIT $3`

// NamedBy returns the cases that a text names, up to a limit: those with it as their reference first, then the oldest first.
// They are payments, and orders with several, and lines that have found none, whose reference is their provider id or batch.
func (db *DB) NamedBy(ctx context.Context, text string, limit int) (named []Named, err error) {
	if text == "" {
		return nil, nil
	}
	var (
		id     reconcile.Identity
		by     string
		unsure []reconcile.Key
	)
	// A few more are read, in place of those that only share the text's hash.
	err = db.Query(ctx, namedBy, []any{text, reconcile.IDHash(text), limit + 10},
		[]any{(*uint8)(&id.Subject), (*uint8)(&id.Operation), &id.Provider, &id.Account, &id.Reference, &id.Qualifier, &by}, func() error {
			if named = append(named, Named{id.Key(), by}); by == "utr" || by == "provider_id" {
				unsure = append(unsure, id.Key())
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	lacking, err := db.lackingID(ctx, unsure, text)
	named = slices.DeleteFunc(named, func(n Named) bool { return lacking[n.Key] })
	return named[:min(len(named), limit)], err
}

// lackingID returns which of the cases do not have an id.
func (db *DB) lackingID(ctx context.Context, keys []reconcile.Key, id string) (map[reconcile.Key]bool, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	latest, err := db.Latest(ctx, keys)
	lacking := map[reconcile.Key]bool{}
	for i := 0; err == nil && i < len(keys); i++ {
		var r reconcile.Record
		err = r.Load(latest[keys[i]].Record)
		lacking[keys[i]] = !r.HasID(id)
	}
	return lacking, err
}

// Schedule returns how far the status checks of a payment had come when it was last stored.
func (db *DB) Schedule(ctx context.Context, key reconcile.Key, born reconcile.Time) (reconcile.Schedule, error) {
	id, s := key.Identity(), reconcile.Schedule{Due: reconcile.Never}
	err := db.Query(ctx, `SELECT parked, check_due FROM payment_rows
		WHERE born = fromUnixTimestamp64Milli(?) AND reference = ? AND provider = ? AND account = ? AND operation = ? AND subject = ?
		ORDER BY version DESC LIMIT 1`, []any{born.Milli(), id.Reference, id.Provider, id.Account, id.Operation.String(), uint8(id.Subject)},
		[]any{&s.Parked, (*int64)(&s.Due)}, func() error { return nil })
	return s, err
}
