-- Reads the layout that reconcile/posting.go describes.
CREATE VIEW IF NOT EXISTS posting_rows AS
SELECT
    provider, account, operation, subject, reference, matched_by, batches,
    CAST(reinterpretAsInt8(substring(posting, 1, 1)), 'Enum8(\'collected\' = 1, \'refunded\' = 2, \'paid_out\' = 3, \'fees\' = 4, \'chargebacks\' = 5,
        \'adjustments\' = 6, \'exchanged\' = 7, \'settled\' = 8, \'awaited\' = 9, \'overdue\' = 10, \'unexplained\' = 11)') AS measure,
    reinterpretAsDate(substring(posting, 2, 2)) AS day,
    reinterpretAsDate(substring(posting, 4, 2)) AS dated,
    batches[reinterpretAsUInt16(substring(posting, 6, 2))] AS batch,
    substring(posting, 8, 3) AS currency,
    intExp10(reinterpretAsUInt8(substring(posting, 11, 1))) AS units,
    reinterpretAsInt128(substring(posting, 12, 16)) AS minor
FROM (SELECT * EXCEPT (currency) FROM payment_rows FINAL)
ARRAY JOIN arrayMap(n -> substring(postings, 1 + 27 * n, 27), range(intDiv(length(postings), 27))) AS posting;

CREATE VIEW IF NOT EXISTS batches AS
SELECT
    provider, account, merchant, name AS batch, currency, day, lines, net, payout, due, deposited,
    state, matched_by, matches AS deposits, suggested AS suggested_deposit
FROM tie_rows FINAL
WHERE digest != 0 AND NOT is_deposit;

CREATE VIEW IF NOT EXISTS deposits AS
SELECT
    name AS id, provider, account, bank_account, day, deposited AS amount, currency, description,
    state, matched_by, matches AS batches, suggested AS suggested_batch
FROM tie_rows FINAL
WHERE digest != 0 AND is_deposit;

CREATE VIEW IF NOT EXISTS unmatched_lines AS
SELECT
    provider, account, toString(p.operation) AS operation, if(subject = 105, reference, '') AS provider_id,
    splitByChar('\xff', p.batch)[2] AS batch, dated AS day, toDecimal128(minor, 4) / units AS net, currency
FROM posting_rows AS p
WHERE matched_by = 'none' AND measure = 'settled';

-- The same test as DueDays.IsLate in reconcile/late.go.
CREATE VIEW IF NOT EXISTS late_reports AS
SELECT provider, account, currency, dated AS due, sum(overdue) AS payments, sum(overdue_amount) AS amount
FROM (
    SELECT
        provider, account, currency, dated, countIf(measure = 'overdue') AS overdue,
        toDecimal128(sumIf(minor, measure = 'overdue'), 4) / any(units) AS overdue_amount
    FROM posting_rows
    WHERE measure IN ('collected', 'overdue') AND dated != toDate(0)
    GROUP BY provider, account, currency, dated, day
    HAVING overdue > 1 AND 2 * overdue > countIf(measure = 'collected')
)
GROUP BY provider, account, currency, dated;

-- A settled line's money is wherever its batch's is. What a payout or deposit differs by is shifted on its own day.
CREATE VIEW IF NOT EXISTS settlement_summary AS
SELECT
    provider, account, currency, day,
    sumIf(amount, what = 'collected') AS collected,
    sumIf(amount, what = 'refunded') AS refunded,
    sumIf(amount, what = 'paid_out') AS paid_out,
    sumIf(amount, what = 'fees') AS fees,
    sumIf(amount, what = 'chargebacks') AS chargebacks,
    sumIf(amount, what = 'adjustments') AS adjustments,
    sumIf(amount, what = 'exchanged') AS exchanged,
    collected - refunded - paid_out - fees - chargebacks + adjustments + exchanged AS expected,
    sumIf(amount, what = 'settled') AS settled,
    sumIf(amount, location = 'deposited') AS deposited,
    sumIf(amount, location = 'in_transit') AS in_transit,
    sumIf(amount, location = 'unexplained') AS unexplained
FROM (
    SELECT
        provider, account, currency, day, toString(measure) AS what, amount,
        multiIf(measure = 'settled', toString(place), measure = 'awaited', 'in_transit', measure IN ('overdue', 'unexplained'), 'unexplained', '') AS location
    FROM (
        SELECT provider, account, currency, day, measure, batch, toDecimal128(sum(minor), 4) / any(units) AS amount
        FROM posting_rows GROUP BY provider, account, currency, day, measure, batch
    ) AS p
    LEFT JOIN (
        SELECT provider, account, currency, concat(merchant, '\xff', name) AS batch, place FROM tie_rows FINAL WHERE digest != 0 AND NOT is_deposit
    ) AS b USING (provider, account, currency, batch)
    UNION ALL
    SELECT provider, account, currency, day, '' AS what, shift AS amount, location
    FROM tie_rows FINAL
    ARRAY JOIN [to_in_transit, to_deposited, to_unexplained] AS shift, ['in_transit', 'deposited', 'unexplained'] AS location
    WHERE digest != 0 AND shift != 0
)
GROUP BY provider, account, currency, day
SETTINGS join_use_nulls = 0;

CREATE VIEW IF NOT EXISTS withdrawal_rows AS
SELECT file, max(imported) AS at, max(p.stored_at) AS stored_at FROM proof_rows AS p WHERE provider = '' GROUP BY file;

CREATE VIEW IF NOT EXISTS import_state_rows AS
SELECT
    id, summary, imported_at, i.stored_at AS stored_at,
    if(w.at >= toUnixTimestamp64Nano(imported_at), fromUnixTimestamp64Nano(w.at, 'UTC'), NULL) AS withdrawn_at,
    multiIf(withdrawn_at IS NOT NULL, 'withdrawn', NOT finished, 'unfinished', JSONExtractString(summary, 'error') != '', 'failed', 'imported') AS state
FROM (SELECT * FROM import_rows ORDER BY imported_at DESC, finished DESC LIMIT 1 BY id) AS i
LEFT JOIN withdrawal_rows AS w ON i.id = w.file
SETTINGS join_use_nulls = 0;

-- A gap is shown on the file that has the number after it.
CREATE VIEW IF NOT EXISTS imports AS
WITH
    numbers AS (
        SELECT id, n.1 AS series, n.2 AS number FROM import_state_rows
        ARRAY JOIN JSONExtract(summary, 'numbers', 'Array(Tuple(series String, number Int64))') AS n
        WHERE state = 'imported'
    ),
    gaps AS (
        SELECT id, arraySort(groupArray(series || ': ' || if(number - before = 2, '', toString(before + 1) || ' to ') || toString(number - 1))) AS skipped
        FROM (
            SELECT series, number, groupArray(id) AS ids, lagInFrame(number, 1, number) OVER (PARTITION BY series ORDER BY number) AS before
            FROM numbers GROUP BY series, number
        )
        ARRAY JOIN ids AS id
        WHERE number - before > 1
        GROUP BY id
    )
SELECT
    id, JSONExtractString(summary, 'name') AS name, JSONExtractString(summary, 'format') AS format, state, imported_at, withdrawn_at,
    JSONExtractInt(summary, 'rows') AS rows, JSONExtractInt(summary, 'rejected') AS rejected,
    mapFromArrays(arrayMap(t -> t.1, JSONExtract(summary, 'totals', 'Array(Tuple(currency String, credits String, debits String))') AS sums),
        arrayMap(t -> toDecimal128OrZero(t.2, 4), sums)) AS credits,
    mapFromArrays(arrayMap(t -> t.1, sums), arrayMap(t -> toDecimal128OrZero(t.3, 4), sums)) AS debits,
    skipped, arrayFilter(p -> p != '', arrayPushFront(JSONExtract(summary, 'problems', 'Array(String)'), JSONExtractString(summary, 'error'))) AS problems
FROM import_state_rows LEFT JOIN gaps USING (id)
SETTINGS join_use_nulls = 0;

CREATE VIEW IF NOT EXISTS erasures AS
SELECT w.file AS counterparty, fromUnixTimestamp64Nano(w.at, 'UTC') AS requested_at, if(s.swept_at > w.stored_at, s.swept_at, NULL) AS erased_at
FROM withdrawal_rows AS w
LEFT JOIN (SELECT file, max(swept_at) AS swept_at FROM sweep_rows GROUP BY file) AS s ON w.file = s.file
WHERE startsWith(w.file, 'erased:')
SETTINGS join_use_nulls = 0;
