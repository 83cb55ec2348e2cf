package sink

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tieout/tieout/reconcile"
)

// purge removes rows from disk, in the background. They are listed first, since a condition that
// looked at a row's other versions would change its mind as those went, and leave an old one standing.
func (db *DB) purge(ctx context.Context, table, identity, where string, args ...any) error {
	ctx = clickhouse.Context(ctx, inBackground)
	list := fmt.Sprintf("unhex('%08x')", rand.Uint32())
	id := fmt.Sprintf("toFixedString(concat(%s, substring(sipHash128('%s', %s), 1, 12)), 16)", list, table, identity)
	if err := db.conn.Exec(ctx, fmt.Sprintf("INSERT INTO purge_rows (id) SELECT %s FROM %s WHERE %s", id, table, where), args...); err != nil {
		return err
	}
	var (
		listed = "FROM purge_rows WHERE startsWith(id, " + list + ")"
		count  uint64
		now    uint32
	)
	if err := db.conn.QueryRow(ctx, "SELECT count(), toUnixTimestamp(now()) "+listed).Scan(&count, &now); err != nil || count == 0 {
		return err
	}
	// Each replica deletes by its own copy of the list, so one that lacks some of it must fail, and try again.
	// It stops waiting before the list expires: by then the others are done, and it takes their result.
	isWhole := fmt.Sprintf("NOT throwIf((SELECT count() %s) < %d AND now() < toDateTime(%d) + INTERVAL 12 HOUR, 'waiting for purge_rows')", listed, count, now)
	return db.conn.Exec(ctx, fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND %s IN (SELECT id %s)", table, isWhole, id, listed))
}

// Expire removes what has been idle since before a day, and has nothing open or due.
func (db *DB) Expire(ctx context.Context, before reconcile.Date) error {
	const paymentKey = "born, reference, provider, account, operation, subject, qualifier"
	for _, t := range []struct{ table, key, expired string }{
		{"payment_rows", paymentKey, "toDate(idle_since) < $1"},
		{"case_rows", "hash, key", "toDate(idle_since) < $1"},
		{"movement_rows", "key", "toDate(idle_since) < $1"},
		{"finding_rows", "id", "cleared_at < $1"},
	} {
		where := fmt.Sprintf("(%s) IN (SELECT %[1]s FROM %s FINAL WHERE %s)", t.key, t.table, t.expired)
		if err := db.purge(ctx, t.table, t.key+", version", where, before.String()); err != nil {
			return fmt.Errorf("%s: %w", t.table, err)
		}
	}
	// The changes of the findings that are going now are left for the next run: without them, those would be published again.
	return db.purge(ctx, "finding_change_rows", "id, version", "id NOT IN (SELECT id FROM finding_rows)")
}

// namesCounterparty holds for a row of case_rows with a counterparty of that digest. It reads the layout that reconcile/codec.go describes.
const namesCounterparty = `arrayExists(list -> (splitByChar('\xff', list)[9] AS text) != '' AND substring(SHA256(text), 1, 16) = unhex(?),
	arrayResize(splitByChar('\xfe', substring(record, 4)), reinterpretAsUInt16(substring(record, 2, 2))))`

// CasesNaming calls found with each case that still has the counterparty of a pseudonym. It reads every case.
func (db *DB) CasesNaming(ctx context.Context, pseudonym string, found func(reconcile.Key) error) error {
	var key string
	return db.Query(clickhouse.Context(ctx, inBackground), "SELECT key FROM case_rows FINAL WHERE "+namesCounterparty,
		[]any{strings.TrimPrefix(pseudonym, reconcile.ErasedPrefix)}, []any{&key}, func() error { return found(reconcile.Key(key)) })
}

// PurgeErased removes the versions of cases that have the counterparty, which later ones must have replaced, and replaces some rejects.
func (db *DB) PurgeErased(ctx context.Context, pseudonym string, scrubbed []reconcile.Rejected) error {
	if err := db.purge(ctx, "case_rows", "hash, key, version", namesCounterparty, strings.TrimPrefix(pseudonym, reconcile.ErasedPrefix)); err != nil {
		return err
	}
	if err := db.SaveRejected(ctx, scrubbed); err != nil {
		return err
	}
	return db.conn.Exec(ctx, "OPTIMIZE TABLE rejected_rows FINAL")
}

// Erased returns the pseudonym of every counterparty that has been erased.
func (db *DB) Erased(ctx context.Context) (pseudonyms []string, err error) {
	var pseudonym string
	err = db.Query(ctx, "SELECT counterparty FROM erasures", nil, []any{&pseudonym}, func() error {
		pseudonyms = append(pseudonyms, pseudonym)
		return nil
	})
	return pseudonyms, err
}
