package sink

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/tieout/tieout/reconcile"
)

// FindingsDigest changes whenever a finding or a decision is stored.
func (db *DB) FindingsDigest(ctx context.Context) (digest uint64, err error) {
	err = db.conn.QueryRow(ctx, `SELECT sum(cityHash64(stored, latest)) FROM (
		SELECT count() AS stored, max(stored_at) AS latest FROM finding_rows UNION ALL SELECT count(), max(stored_at) FROM decision_rows
	) SETTINGS max_threads = 1`).Scan(&digest)
	return digest, err
}

// logChanges compares findings with their last entry in the log. It reads and stamps in one statement, so a
// leader that was frozen cannot log what is long gone. A finding that opened and closed unseen gets both entries.
const logChanges = `INSERT INTO finding_change_rows
WITH
	candidates AS (
		SELECT id FROM finding_rows WHERE stored_at >= fromUnixTimestamp64Milli(toInt64($1))
		UNION ALL SELECT about FROM decision_rows WHERE stored_at >= fromUnixTimestamp64Milli(toInt64($1))
	),
	cityHash64(toString((f.status, f.action, f.amount_at_risk, f.currency, f.expected, f.actual, f.summary, f.order_id, f.opened_at,
		f.assignee, f.resolved_at, f.proposed_by, f.in_balance))) AS digest,
	f.opened_at != last.2 AS has_opened,
	multiIf(
		f.status = 'cleared' AND (last.1 != 'cleared' OR has_opened), 'cleared',
		f.status = 'resolved' AND (last.1 != 'resolved' OR was_unseen), 'resolved',
		f.status = 'open' AND (last.1 != 'open' OR has_opened), opening,
		'changed') AS change,
	if(last_version = 0, 'opened', 'reopened') AS opening,
	greatest(last.3, f.opened_at, multiIf(
		change = 'cleared', assumeNotNull(f.cleared_at),
		change = 'resolved' AND (has_opened OR f.resolved_at >= last.3), assumeNotNull(f.resolved_at),
		has_opened, f.opened_at,
		toDateTime64(greatest(f.judged_at, f.decided_at), 3, 'UTC'))) AS changed_at,
	has_opened AND f.status != 'open' AND ifNull(f.resolved_at > f.opened_at, true) AS was_unseen
SELECT
	greatest(toUInt64(toUnixTimestamp64Micro(now64(6))), last_version + 2) - is_opening,
	if(is_opening, opening, change), if(is_opening, greatest(last.3, f.opened_at), changed_at),
	id, kind, provider, account, operation, reference, order_id, if(is_opening, 'open', status), severity, action, amount_at_risk, currency,
	expected, expected_currency, actual, actual_currency, summary, opened_at, if(is_opening, NULL, cleared_at), assignee,
	if(is_opening, '', reason), if(is_opening, '', note), if(is_opening, '', resolved_by), if(is_opening, NULL, resolved_at), proposed_by, reopened, in_balance,
	if(is_opening, 0, digest), false
FROM (SELECT * FROM finding_state_rows WHERE id IN candidates) AS f
LEFT JOIN (
	SELECT id, max(version) AS last_version, argMax((toString(status), opened_at, c.changed_at, c.digest), version) AS last
	FROM finding_change_rows AS c WHERE id IN candidates GROUP BY id
) AS logged USING (id)
ARRAY JOIN if(was_unseen, [1, 0], [0]) AS is_opening
WHERE digest != last.4
SETTINGS join_use_nulls = 0, max_threads = 1`

// LogChanges adds to the log how the findings have changed of which anything was stored since a time of the server's.
func (db *DB) LogChanges(ctx context.Context, since time.Time) error {
	return db.conn.Exec(ctx, logChanges, max(0, since.UnixMilli()))
}

// MarkPublished records that Kafka has the changes.
func (db *DB) MarkPublished(ctx context.Context, changes []reconcile.Change) error {
	sent, err := ext.NewTable("sent", ext.Column("id", "String"), ext.Column("version", "UInt64"))
	for i := 0; err == nil && i < len(changes); i++ {
		err = sent.Append(changes[i].ID, changes[i].Version)
	}
	if err != nil {
		return err
	}
	return db.conn.Exec(clickhouse.Context(ctx, clickhouse.WithExternalTable(sent)),
		"INSERT INTO finding_change_rows SELECT * REPLACE (true AS published) FROM finding_change_rows WHERE (id, version) IN sent")
}
