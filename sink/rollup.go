package sink

import (
	"context"
	"time"

	"github.com/tieout/tieout/reconcile"
)

// packTally gives the tally column of payment_rows, which rollUp reads. One column is cheaper to insert than seven.
func packTally(e *reconcile.Entry) uint64 {
	t := &e.Tally
	return uint64(t.Calls) | uint64(t.Timeouts)<<8 | uint64(t.Checks)<<16 | uint64(t.FailedChecks)<<24 |
		uint64(t.TimedCalls)<<32 | uint64(min(len(e.Open), 1))<<40 | uint64(t.MeanMS)<<48
}

// staleSlices adds, to those that have changed, one that has not been read for a day, since retention leaves no mark.
const staleSlices = `SELECT DISTINCT toString(slice) FROM (
	SELECT slice FROM changed_slice_rows
	UNION ALL SELECT slice FROM rollup_state_rows WHERE provider != '' AND rolled_at < now() - INTERVAL 1 DAY ORDER BY rolled_at LIMIT 1
) SETTINGS max_threads = 1`

// rollUp takes the time and the slices. Its few rows are one block, so readers see all or none.
const rollUp = `INSERT INTO rollup_rows (slice, provider, account, operation, day, due, currency, counts, overdue_amount, rolled_at)
SELECT *, toDateTime($1, 'UTC') FROM (
	WITH
		toUInt8(tally) AS calls, toUInt8(bitShiftRight(tally, 8)) AS timeouts, toUInt8(bitShiftRight(tally, 32)) AS timed_calls,
		bitTest(tally, 40) AS has_finding, timeouts > 0 AS timed_out
	SELECT
		toDate(born) AS slice, provider, account, toString(p.operation), toDate(p.day), toDate(0), '',
		map(
			'payments', count(),
			'unmatched', countIf(has_finding),
			'waiting', countIf(NOT has_finding AND (deadline != 9223372036854775807 OR state IN ('pending', 'unknown'))),
			'settled', countIf(state = 'settled'),
			'by_provider_id', countIf(state = 'settled' AND matched_by = 'provider_id'),
			'by_amount', countIf(state = 'settled' AND matched_by = 'amount'),
			'failed', countIf(state = 'failed'),
			'calls', sum(calls),
			'timeouts', sum(timeouts),
			'timed_out', countIf(timed_out),
			'timed_out_paid', countIf(timed_out AND state IN ('settled', 'collected', 'reversed')),
			'timed_out_unpaid', countIf(timed_out AND state IN ('failed', 'safe_to_retry')),
			'checks', sum(toUInt8(bitShiftRight(tally, 16))),
			'failed_checks', sum(toUInt8(bitShiftRight(tally, 24))),
			'timed_calls', sum(timed_calls),
			'call_ms', sum(timed_calls * bitShiftRight(tally, 48))),
		toDecimal128(0, 4)
	FROM payment_rows AS p FINAL
	WHERE slice IN $2 AND state NOT IN ('', 'before_history')
	GROUP BY slice, provider, account, p.operation, p.day
	UNION ALL
	SELECT
		toDate(born) AS slice, provider, account, 'payment', day, dated, currency,
		map('due', countIf(measure = 'collected'), 'overdue', countIf(measure = 'overdue')),
		toDecimal128(sumIf(minor, measure = 'overdue'), 4) / any(units)
	FROM posting_rows
	WHERE slice IN $2 AND measure IN ('collected', 'overdue') AND dated != toDate(0)
	GROUP BY slice, provider, account, day, dated, currency
	UNION ALL
	SELECT toDate(arrayJoin($2)), '', '', '', toDate(0), toDate(0), '', map(), toDecimal128(0, 4)
)
SETTINGS max_threads = 1`

// RollUp adds up anew each day's arrivals of which any has changed. Every insert that began before the given time of the server's must be over.
func (db *DB) RollUp(ctx context.Context, storedBefore time.Time) error {
	var (
		slices []string
		slice  string
	)
	err := db.Query(ctx, staleSlices, nil, []any{&slice}, func() error {
		slices = append(slices, slice)
		return nil
	})
	if err != nil || len(slices) == 0 {
		return err
	}
	return db.conn.Exec(ctx, rollUp, storedBefore.Unix(), slices)
}
