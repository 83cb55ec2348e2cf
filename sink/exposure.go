package sink

import (
	"context"

	"github.com/tieout/tieout/reconcile"
)

// EachPayment groups findings whose money counts once. An order's payees share their labels, as do a batch's findings, and each is about other money.
const EachPayment = "provider, account, operation, reference, order_id, currency, if(reference = '' OR operation = '', id, '')"

// agedFindings takes the time and the providers that may be named. Events from just before the installation count as
// live, since that incident may be going on still. What only a provider can mend is never new: it can wait for office hours.
const agedFindings = `(
	WITH
		fromUnixTimestamp64Milli(toInt64(?)) AS judged_at,
		(SELECT min(installed_at) FROM installation_rows) AS installed,
		happened_at >= installed - INTERVAL 15 MINUTE AS is_live,
		greatest(opened_at, grew_at) AS news_at
	SELECT
		if(provider = '' OR has(?, provider), provider, '` + reconcile.OtherProvider + `') AS label,
		multiIf(
			NOT is_live AND opened_at < installed + INTERVAL 1 DAY, 'history',
			is_live AND action != 'chase_provider' AND news_at > judged_at - INTERVAL 30 MINUTE AND happened_at > news_at - INTERVAL 6 HOUR, 'new',
			'standing') AS age,
		if(age = 'new', least(happened_at, news_at), opened_at) AS since,
		id, provider, account, operation, reference, order_id, kind, action, currency, amount_at_risk
	FROM finding_state_rows WHERE holds AND status = 'open'
)`

// CountFindings sums the open findings. Providers that are not named are taken as one.
func (db *DB) CountFindings(ctx context.Context, now reconcile.Time, providers []string) (counts []reconcile.FindingCount, err error) {
	var c reconcile.FindingCount
	err = db.Query(ctx, `SELECT label, currency, age, kind, action, count(), toFloat64(sum(amount_at_risk)), min(since)
		FROM `+agedFindings+` GROUP BY label, currency, age, kind, action SETTINGS max_threads = 1`,
		[]any{now.Milli(), providers}, []any{&c.Provider, &c.Currency, (*string)(&c.Age), &c.Kind, &c.Action, &c.Count, &c.Amount, &c.Since},
		func() error {
			counts = append(counts, c)
			return nil
		})
	return counts, err
}

// SumAtRisk counts each payment once, at its largest finding. An older finding adds only what it has beyond a newer one.
func (db *DB) SumAtRisk(ctx context.Context, now reconcile.Time, providers []string) (sums []reconcile.Exposure, err error) {
	var e reconcile.Exposure
	err = db.Query(ctx, `SELECT label, currency, part_age, toFloat64(sum(part)) FROM (
			SELECT label, currency, maxIf(amount_at_risk, age = 'new') AS recent, maxIf(amount_at_risk, age != 'history') AS live, max(amount_at_risk) AS whole
			FROM `+agedFindings+` GROUP BY label, `+EachPayment+`
		)
		ARRAY JOIN ['new', 'standing', 'history'] AS part_age, [recent, live - recent, whole - live] AS part
		GROUP BY label, currency, part_age SETTINGS max_threads = 1`,
		[]any{now.Milli(), providers}, []any{&e.Provider, &e.Currency, (*string)(&e.Age), &e.Amount},
		func() error {
			sums = append(sums, e)
			return nil
		})
	return sums, err
}

// OverdueDigest changes when the missing settlements do. It is 0 while they are too few for a report to be late.
func (db *DB) OverdueDigest(ctx context.Context) (digest uint64, err error) {
	err = db.conn.QueryRow(ctx, `SELECT if(count() > 1, bitOr(sum(cityHash64(id, toFloat64(amount_at_risk))), 1), 0)
		FROM finding_rows FINAL WHERE status = 'open' AND kind = 'missing_settlement' SETTINGS max_threads = 1`).Scan(&digest)
	return digest, err
}
