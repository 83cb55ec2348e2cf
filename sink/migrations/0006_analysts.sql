-- Counts of payments, by the slice that they are in: the day on which Tieout first heard of them. The leader writes a slice
-- anew when any of its payments changes. A row with a due day counts postings, and one with no provider only dates its slice.
CREATE TABLE IF NOT EXISTS rollup_rows (
    slice Date,
    provider String,
    account String,
    operation String,
    day Date,
    due Date,
    currency String,
    counts Map(LowCardinality(String), UInt64),
    overdue_amount Decimal(38, 4),
    rolled_at DateTime('UTC')
) ENGINE = ReplacingMergeTree(rolled_at)
ORDER BY (slice, provider, account, operation, day, due, currency);

-- A row that its slice was last written without is gone.
CREATE VIEW IF NOT EXISTS rollup_state_rows AS
SELECT * FROM rollup_rows FINAL WHERE (slice, rolled_at) IN (SELECT slice, max(rolled_at) FROM rollup_rows GROUP BY slice);

CREATE VIEW IF NOT EXISTS changed_slice_rows AS
SELECT toDate(born) AS slice FROM payment_rows WHERE stored_at >= (SELECT max(rolled_at) FROM rollup_rows);

CREATE VIEW IF NOT EXISTS rollup_time_rows AS
SELECT if((SELECT count() FROM (SELECT 1 FROM changed_slice_rows LIMIT 1)) = 0, now('UTC'), (SELECT max(rolled_at) FROM rollup_rows)) AS as_of;

CREATE VIEW IF NOT EXISTS match_rate (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    operation String COMMENT 'payment, payout or refund',
    day Date COMMENT 'The day on which they were made, in the provider\'s time zone',
    payments UInt64 COMMENT 'How many there are, without those from before history',
    matched UInt64 COMMENT 'Those with no finding, and nothing more to wait for',
    waiting UInt64 COMMENT 'Those with no finding so far, whose result, confirmation or line is not yet due',
    unmatched UInt64 COMMENT 'Those with a finding that has not cleared, even if it is resolved',
    match_rate Float64 COMMENT 'The share that is matched or waiting, from 0 to 1',
    settled UInt64 COMMENT 'Those that are paid and have their line',
    by_provider_id UInt64 COMMENT 'Of the settled, those whose line found them by the provider\'s id',
    by_amount UInt64 COMMENT 'Of the settled, those whose line found them by amount alone',
    as_of DateTime('UTC') COMMENT 'All that was stored before this is counted'
) AS
SELECT
    provider, account, operation, day, sum(counts['payments']) AS payments, payments - waiting - unmatched AS matched,
    sum(counts['waiting']) AS waiting, sum(counts['unmatched']) AS unmatched, (payments - unmatched) / payments AS match_rate,
    sum(counts['settled']) AS settled, sum(counts['by_provider_id']) AS by_provider_id, sum(counts['by_amount']) AS by_amount,
    (SELECT as_of FROM rollup_time_rows) AS as_of
FROM rollup_state_rows
WHERE provider != '' AND due = toDate(0)
GROUP BY provider, account, operation, day;

CREATE VIEW IF NOT EXISTS provider_reliability (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    operation String COMMENT 'payment, payout or refund',
    day Date COMMENT 'The day on which they were made, in the provider\'s time zone',
    payments UInt64 COMMENT 'How many there are, without those from before history',
    failed UInt64 COMMENT 'Those whose state is failed',
    failure_rate Nullable(Float64) COMMENT 'failed, as a share of payments',
    calls UInt64 COMMENT 'Our calls: a payment\'s sent attempts or, if it has none, its results. Of this and each count of calls, a payment adds at most 255',
    timeouts UInt64 COMMENT 'Calls that timed out',
    timeout_rate Nullable(Float64) COMMENT 'timeouts, as a share of calls',
    timed_out UInt64 COMMENT 'Payments with a timeout',
    timed_out_paid UInt64 COMMENT 'Of those, the ones that are paid, or were until they were reversed',
    timed_out_unpaid UInt64 COMMENT 'Of those, the ones that are failed or safe to retry',
    timed_out_unknown UInt64 COMMENT 'Of those, the ones that are still unknown or pending',
    double_charges UInt64 COMMENT 'duplicate_charge findings that last opened on this day in UTC, whatever has become of them',
    checks UInt64 COMMENT 'Tieout\'s status checks',
    failed_checks UInt64 COMMENT 'Status checks that ended in an error',
    timed_calls UInt64 COMMENT 'Attempts that give a duration_ms',
    mean_call_ms Nullable(Float64) COMMENT 'Their mean, with each taken as at most 65,535',
    as_of DateTime('UTC') COMMENT 'All that was stored before this is counted'
) AS
SELECT
    provider, account, operation, day, sum(counts['payments']) AS payments, sum(counts['failed']) AS failed, failed / nullIf(payments, 0) AS failure_rate,
    sum(counts['calls']) AS calls, sum(counts['timeouts']) AS timeouts, timeouts / nullIf(calls, 0) AS timeout_rate,
    sum(counts['timed_out']) AS timed_out, sum(counts['timed_out_paid']) AS timed_out_paid, sum(counts['timed_out_unpaid']) AS timed_out_unpaid,
    timed_out - timed_out_paid - timed_out_unpaid AS timed_out_unknown, sum(counts['double_charges']) AS double_charges,
    sum(counts['checks']) AS checks, sum(counts['failed_checks']) AS failed_checks,
    sum(counts['timed_calls']) AS timed_calls, sum(counts['call_ms']) / nullIf(timed_calls, 0) AS mean_call_ms,
    (SELECT as_of FROM rollup_time_rows) AS as_of
FROM (
    SELECT provider, account, operation, day, counts FROM rollup_state_rows WHERE provider != '' AND due = toDate(0)
    UNION ALL
    SELECT provider, account, operation, toDate(opened_at) AS day, map('double_charges', count()) AS counts
    FROM finding_rows FINAL WHERE kind = 'duplicate_charge' GROUP BY provider, account, operation, day
)
GROUP BY provider, account, operation, day;

-- A payment's money is counted at its largest finding, and of equals at the oldest. Those of a batch, or of an order's payees, are each about other money.
CREATE VIEW IF NOT EXISTS exposure_rows AS
SELECT
    provider, account, kind, severity, currency, amount_at_risk, opened_at, assignee, proposed_by,
    if(row_number() OVER (PARTITION BY sipHash128(provider, account, operation, if(reference = '' OR operation = '', id, reference), order_id, currency) ORDER BY amount_at_risk DESC, opened_at, kind) = 1,
        amount_at_risk, 0) AS counted_once,
    arrayLast(days -> opened_at <= now64(3) - toIntervalDay(days), [1, 3, 7, 30]) AS min_days
FROM open_findings;

CREATE VIEW IF NOT EXISTS exposure (
    provider LowCardinality(String) COMMENT 'The provider. It is empty for the findings of an order',
    account String COMMENT 'Our account there',
    kind LowCardinality(String) COMMENT 'What is wrong',
    currency LowCardinality(String) COMMENT 'The currency of the amounts',
    findings UInt64 COMMENT 'How many are open',
    critical UInt64 COMMENT 'How many of them are critical',
    amount_at_risk Decimal(38, 4) COMMENT 'What they put at risk. Do not add it across kinds: a payment may have several',
    counted_once Decimal(38, 4) COMMENT 'The same, of only each payment\'s largest finding. This adds up within a currency',
    oldest_opened_at DateTime64(3, 'UTC') COMMENT 'When the oldest opened'
) AS
SELECT
    provider, account, kind, currency, count() AS findings, countIf(severity = 'critical') AS critical,
    sum(e.amount_at_risk) AS amount_at_risk, sum(e.counted_once) AS counted_once, min(opened_at) AS oldest_opened_at
FROM exposure_rows AS e
GROUP BY provider, account, kind, currency;

CREATE VIEW IF NOT EXISTS total_exposure (
    currency LowCardinality(String) COMMENT 'The currency',
    findings UInt64 COMMENT 'How many are open',
    critical UInt64 COMMENT 'How many of them are critical',
    amount_at_risk Decimal(38, 4) COMMENT 'Money at risk, counting each payment once, at its largest finding',
    oldest_opened_at DateTime64(3, 'UTC') COMMENT 'When the oldest opened'
) AS
SELECT currency, sum(e.findings) AS findings, sum(e.critical) AS critical, sum(counted_once) AS amount_at_risk, min(e.oldest_opened_at) AS oldest_opened_at
FROM exposure AS e
GROUP BY currency;

CREATE VIEW IF NOT EXISTS ageing (
    provider LowCardinality(String) COMMENT 'The provider. It is empty for the findings of an order',
    account String COMMENT 'Our account there',
    kind LowCardinality(String) COMMENT 'What is wrong',
    currency LowCardinality(String) COMMENT 'The currency of the amount',
    age String COMMENT 'How long ago they opened: under 1 day, 1 to 3 days, 3 to 7 days, 7 to 30 days or over 30 days',
    min_days UInt8 COMMENT 'Where that band starts, to sort by',
    findings UInt64 COMMENT 'How many are open',
    counted_once Decimal(38, 4) COMMENT 'Money at risk, of only each payment\'s largest finding. It adds up within a currency'
) AS
SELECT
    provider, account, kind, currency,
    transform(min_days, [0, 1, 3, 7], ['under 1 day', '1 to 3 days', '3 to 7 days', '7 to 30 days'], 'over 30 days') AS age, min_days,
    count() AS findings, sum(e.counted_once) AS counted_once
FROM exposure_rows AS e
GROUP BY provider, account, kind, currency, min_days;

-- A resolution from before the finding last opened has held all along.
CREATE VIEW IF NOT EXISTS time_to_clear (
    id String COMMENT 'The finding',
    provider LowCardinality(String) COMMENT 'The provider. It is empty for the findings of an order',
    account String COMMENT 'Our account there',
    kind LowCardinality(String) COMMENT 'What was wrong',
    severity LowCardinality(String) COMMENT 'How urgent it was',
    amount_at_risk Decimal(38, 4) COMMENT 'What it last put at risk',
    currency LowCardinality(String) COMMENT 'The currency of that amount',
    closed_as String COMMENT 'cleared or resolved, whichever came first',
    reason String COMMENT 'Why it was resolved, if it was',
    resolved_by String COMMENT 'Who resolved it',
    opened_at DateTime64(3, 'UTC') COMMENT 'When it last opened',
    closed_at DateTime64(3, 'UTC') COMMENT 'When it stopped being open',
    seconds_open UInt64 COMMENT 'The time between the two'
) AS
SELECT
    id, provider, account, kind, severity, amount_at_risk, currency,
    if(ifNull(resolved_at <= cleared_at, status = 'resolved'), 'resolved', 'cleared') AS closed_as, reason, resolved_by, opened_at,
    greatest(opened_at, assumeNotNull(if(closed_as = 'resolved', resolved_at, cleared_at))) AS closed_at,
    intDiv(dateDiff('millisecond', opened_at, closed_at), 1000) AS seconds_open
FROM findings
WHERE status != 'open';

CREATE VIEW IF NOT EXISTS timeline_of (
    at DateTime64(9, 'UTC') COMMENT 'When it happened',
    provider String COMMENT 'The provider. It is empty for the findings of its order',
    account String COMMENT 'Our account there',
    operation String COMMENT 'payment, payout or refund',
    type String COMMENT 'attempt, status, settlement, notice, status_check, finding or decision',
    what String COMMENT 'The outcome, status or category, how a check ended, how a finding changed, or what was decided',
    amount Nullable(Decimal(38, 4)) COMMENT 'What an event states, or a finding put at risk',
    currency String COMMENT 'The currency of that amount',
    detail String COMMENT 'The provider\'s id, a batch, a check\'s answer, a finding\'s kind and summary, or a reason and note',
    source String COMMENT 'A topic with partition and offset, a file\'s id and row, webhook, feed, status_check, tieout, or a decision\'s author',
    finding String COMMENT 'The id of the finding, for its changes and decisions'
) AS
WITH own_findings AS (
    SELECT DISTINCT id, provider, account, operation FROM finding_rows
    WHERE reference = {reference:String} OR reference = '' AND order_id IN (SELECT order_id FROM payment_rows WHERE reference = {reference:String} AND order_id != '')
)
SELECT at, provider, account, operation, entry AS type, what, amount, currency, arrayStringConcat(arrayFilter(part -> part != '', parts), ': ') AS detail, origin AS source, finding
FROM (
    SELECT
        at, provider, account, operation, if(type IN ('check', 'failed_check'), 'status_check', type) AS entry,
        multiIf(type = 'failed_check', 'error', type = 'check', if(unusable, 'unusable', 'answered'), type = 'settlement' AND category = '', 'sale', outcome || status || category) AS what,
        amount, currency, [provider_id, batch, note] AS parts,
        multiIf(import_file != '', import_file || ':' || toString(import_row), source = 'kafka', topic || '/' || toString(partition) || '/' || toString(offset), source) AS origin,
        '' AS finding
    FROM fact_rows
    WHERE type NOT IN ('withdrawal', 'erasure') AND reference = {reference:String} AND hash IN (SELECT hash FROM case_hash_rows WHERE reference = {reference:String})
    UNION ALL
    SELECT changed_at, toString(provider), account, toString(operation), 'finding', toString(change), amount_at_risk, toString(currency), [toString(kind), summary], 'tieout', id
    FROM finding_change_rows WHERE id IN (SELECT id FROM own_findings) LIMIT 1 BY id, version
    UNION ALL
    SELECT at, toString(provider), account, toString(operation), 'decision', toString(verb), amount_at_risk, toString(currency), [toString(reason), toString(assignee), note], toString(author), about
    FROM (SELECT * FROM decisions WHERE about IN (SELECT id FROM own_findings)) AS d JOIN own_findings AS f ON d.about = f.id
)
ORDER BY toUnixTimestamp64Milli(at), type = 'finding', at;
