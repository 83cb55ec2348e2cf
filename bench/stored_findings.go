package main

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// paymentsForAFinding gives 250,000 findings at the full size.
const paymentsForAFinding = 200

// plantedFindings has a row for each of a year's findings.
const plantedFindings = `CREATE TABLE planted_rows ENGINE = Memory AS
SELECT
	*, rowNumberInAllBlocks() AS n, substring(lower(hex(SHA256(reference))), 1, 20) AS id,
	now64(3) - toIntervalSecond(3600 + intHash32(n) %% (86400 * if(n %% 10 < 2, 45, 365))) AS opened_at,
	opened_at + toIntervalSecond(intHash32(n + 1) %% 3600) AS closed_at,
	['duplicate_charge', 'orphaned_timeout', 'missing_settlement', 'settlement_mismatch', 'fee_mismatch', 'status_mismatch', 'stuck_pending'][n %% 7 + 1] AS kind,
	if(n %% 7 < 2, 'critical', 'warning') AS severity, toDecimal128(amount_minor, 4) / intExp10(decimals) AS amount
FROM (SELECT provider, account, operation, reference, order_id, currency, amount_minor, decimals FROM payment_rows FINAL WHERE state != '' LIMIT %d)
SETTINGS max_threads = 1`

// plantFindings stores findings, two decisions for every five of them, and the log of their changes. A fifth are open,
// a tenth are resolved, and the rest have cleared. They are in no judge's partition, so no audit clears them.
func (r *rig) plantFindings(ctx context.Context, count int) error {
	for _, statement := range []string{
		fmt.Sprintf(plantedFindings, count),
		`INSERT INTO finding_rows (id, version, shard, key, kind, provider, account, operation, reference, order_id, status, severity, action,
			amount_at_risk, currency, expected, expected_currency, actual, actual_currency, summary, happened_at, opened_at, grew_at, cleared_at, judged_at)
		SELECT id, 1, -2, concat('p\x01', provider, '\xff', account, '\xff', reference, '\xff'), kind, provider, account, toString(operation), reference, order_id,
			if(n % 10 < 3, 'open', 'cleared'), severity, if(n % 7 < 2, 'refund', 'investigate'), amount, currency, amount, currency, 2 * amount, currency,
			concat('The provider put this payment through 2 times, for ', toString(2 * amount), ' ', currency, ' in all.'),
			opened_at, opened_at, opened_at, if(n % 10 < 3, NULL, closed_at), closed_at
		FROM planted_rows`,
		`INSERT INTO decision_rows (about, at, id, verb, author, via, reason, note, assignee, amount_at_risk, currency, severity, grew_at)
		SELECT id, closed_at, reverse(id), ['assign', '', 'resolve', 'resolve', 'comment'][n % 10 + 1] AS verb, concat('analyst-', toString(n % 9)) AS author, 'token',
			if(verb = 'resolve', 'refunded', ''), concat('Refunded in the portal, ticket ', toString(n)), if(verb = 'assign', author, ''), amount, currency, severity, opened_at
		FROM planted_rows WHERE verb != ''`,
		"DROP TABLE planted_rows",
	} {
		if err := r.db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	if err := r.db.LogChanges(ctx, time.Time{}); err != nil {
		return err
	}
	if err := r.db.Exec(ctx, "INSERT INTO finding_change_rows SELECT * REPLACE (true AS published) FROM finding_change_rows WHERE NOT published"); err != nil {
		return err
	}
	fmt.Printf("%d findings are planted, of which %d are open, with %d decisions\n", count, count/5, 2*count/5)
	return cmp.Or(r.wantCount(ctx, count/5, "open_findings WHERE provider != '"+probeProvider+"'"), r.wantCount(ctx, 2*count/5, "decisions"))
}
