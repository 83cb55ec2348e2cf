-- Reads the layout that reconcile/posting.go describes. With a quarter of 0, only a date was given and at means nothing.
CREATE VIEW IF NOT EXISTS posting_rows AS
SELECT
    provider, account, operation, subject, reference, matched_by, batches, born,
    CAST(reinterpretAsInt8(substring(posting, 1, 1)), 'Enum8(\'collected\' = 1, \'refunded\' = 2, \'paid_out\' = 3, \'fees\' = 4, \'chargebacks\' = 5,
        \'adjustments\' = 6, \'exchanged\' = 7, \'settled\' = 8, \'awaited\' = 9, \'overdue\' = 10, \'unexplained\' = 11, \'reserved\' = 12)') AS measure,
    reinterpretAsDate(substring(posting, 2, 2)) AS day,
    reinterpretAsUInt8(substring(posting, 28, 1)) AS quarter,
    toDateTime(toInt64(day) * 86400 + (quarter - 64) * 900, 'UTC') AS at,
    reinterpretAsDate(substring(posting, 4, 2)) AS dated,
    batches[reinterpretAsUInt16(substring(posting, 6, 2))] AS batch,
    substring(posting, 8, 3) AS currency,
    intExp10(reinterpretAsUInt8(substring(posting, 11, 1))) AS units,
    reinterpretAsInt128(substring(posting, 12, 16)) AS minor
FROM (SELECT * EXCEPT (currency, day) FROM payment_rows FINAL)
ARRAY JOIN arrayMap(n -> substring(postings, 1 + 28 * n, 28), range(intDiv(length(postings), 28))) AS posting;

CREATE VIEW IF NOT EXISTS tie_state_rows AS
SELECT if(is_deposit, name, lower(hex(substring(SHA256(key), 1, 5)))) AS id, * FROM tie_rows FINAL WHERE digest != 0;

CREATE VIEW IF NOT EXISTS batches (
    id String COMMENT 'Names the batch to tieout match, where its name is not unique',
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    merchant String COMMENT 'Tells apart batches of one account that have the same name',
    batch String COMMENT 'The batch\'s name',
    currency String COMMENT 'The currency that it is paid in',
    day Date COMMENT 'The payout\'s day or, with no batch event, that of the last line',
    lines Int64 COMMENT 'How many lines it has',
    net Decimal(38, 4) COMMENT 'The sum of its lines',
    payout Decimal(38, 4) COMMENT 'What the provider says that it paid, or else what the lines give',
    due Date COMMENT 'The last day for its deposit',
    deposited Decimal(38, 4) COMMENT 'What the bank shows for it',
    state LowCardinality(String) COMMENT 'deposited, mismatched, in_transit, missing, carried_forward or unchecked',
    matched_by LowCardinality(String) COMMENT 'reference, amount, equal_amounts, sum or hand, or empty if it has no deposit',
    deposits Array(String) COMMENT 'The ids of its deposits',
    hand_match String COMMENT 'The id of the match by hand that it is in',
    suggested_deposit String COMMENT 'The id of a deposit that a person may find to be this payout'
) AS
SELECT
    id, provider, account, merchant, name AS batch, currency, day, lines, net, payout, due, deposited,
    state, matched_by, matches AS deposits, hand_match, suggested[1] AS suggested_deposit
FROM tie_state_rows
WHERE NOT is_deposit;

CREATE VIEW IF NOT EXISTS deposits (
    id String COMMENT 'Its day and a short hash',
    provider String COMMENT 'The provider of its payout, or else the one that it names',
    account String COMMENT 'Our account there',
    bank_account String COMMENT 'Our account at the bank',
    day Date COMMENT 'The day on which the bank booked it',
    amount Decimal(38, 4) COMMENT 'Negative for a debit',
    currency String COMMENT 'The currency of that amount',
    description String COMMENT 'The bank\'s text, which is kept only of a credit from a provider',
    state LowCardinality(String) COMMENT 'matched, awaiting_report, unknown, unchecked, or suggested if it is listed only as a suggestion',
    matched_by LowCardinality(String) COMMENT 'reference, amount, equal_amounts, sum or hand, or empty if it has no payout',
    batches Array(String) COMMENT 'The names of the batches that it pays',
    hand_match String COMMENT 'The id of the match by hand that it is in',
    suggested_batches Array(String) COMMENT 'The names of batches that a person may find it to pay'
) AS
SELECT
    id, provider, account, bank_account, day, deposited AS amount, currency, description,
    state, matched_by, matches AS batches, hand_match, suggested AS suggested_batches
FROM tie_state_rows
WHERE is_deposit;

CREATE VIEW IF NOT EXISTS unmatched_lines (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    operation String COMMENT 'payment, payout or refund',
    provider_id String COMMENT 'The provider\'s id on the line, if it has one',
    batch String COMMENT 'The batch that it is in',
    day Date COMMENT 'The line\'s date',
    net Decimal(38, 4) COMMENT 'What it adds to its batch',
    currency String COMMENT 'The currency of that amount'
) AS
SELECT
    provider, account, toString(p.operation) AS operation, if(subject = 105, reference, '') AS provider_id,
    splitByChar('\xff', p.batch)[2] AS batch, dated AS day, toDecimal128(minor, 4) / units AS net, currency
FROM posting_rows AS p
WHERE matched_by = 'none' AND measure = 'settled';

-- The same test as DueDays.IsLate in reconcile/late.go.
CREATE VIEW IF NOT EXISTS late_reports (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    currency String COMMENT 'The currency of the amount',
    due Date COMMENT 'The day that it was due',
    payments UInt64 COMMENT 'How many payments are overdue for want of it',
    amount Decimal(38, 4) COMMENT 'What they amount to'
) AS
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
CREATE VIEW IF NOT EXISTS settlement_summary (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    currency String COMMENT 'The currency of every amount in the row',
    day Date COMMENT 'The day on which the payments were made, in the provider\'s time zone',
    collected Decimal(38, 4) COMMENT 'Paid payments. One that was settled and later reversed still counts',
    refunded Decimal(38, 4) COMMENT 'Paid refunds',
    paid_out Decimal(38, 4) COMMENT 'Paid payouts to others',
    fees Decimal(38, 4) COMMENT 'Fees taken, less those given back. A fee counts once its line has come',
    chargebacks Decimal(38, 4) COMMENT 'Chargebacks taken, less those given back',
    adjustments Decimal(38, 4) COMMENT 'Reserves, corrections and transfers between batches',
    exchanged Decimal(38, 4) COMMENT 'Sales paid in another currency: out of their own, and into that one',
    expected Decimal(38, 4) COMMENT 'What all that should bring to the bank',
    settled Decimal(38, 4) COMMENT 'The net of the lines that have come',
    deposited Decimal(38, 4) COMMENT 'What has reached the bank',
    in_transit Decimal(38, 4) COMMENT 'What waits for its line or its deposit and is not overdue, or is not checked',
    unexplained Decimal(38, 4) COMMENT 'What is overdue or short. It is negative where more came than was expected'
) AS
SELECT
    provider, account, currency, day,
    sumIf(amount, what = 'collected') AS collected,
    sumIf(amount, what = 'refunded') AS refunded,
    sumIf(amount, what = 'paid_out') AS paid_out,
    sumIf(amount, what = 'fees') AS fees,
    sumIf(amount, what = 'chargebacks') AS chargebacks,
    sumIf(amount, what IN ('adjustments', 'reserved')) AS adjustments,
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
CREATE VIEW IF NOT EXISTS imports (
    id String COMMENT 'The start of the SHA-256 of the file\'s content',
    name String COMMENT 'Its name when it was last imported',
    format String COMMENT 'What it was read as',
    state String COMMENT 'imported, unfinished, failed or withdrawn',
    imported_at DateTime64(3, 'UTC') COMMENT 'When its last import began',
    withdrawn_at Nullable(DateTime64(9, 'UTC')) COMMENT 'When it was withdrawn, if it has not been imported since',
    rows Int64 COMMENT 'How many rows were read',
    rejected Int64 COMMENT 'How many could not be',
    credits Map(String, Decimal(38, 4)) COMMENT 'By currency: the positive nets of a report without its payouts, entries of a statement, or amounts of other events',
    debits Map(String, Decimal(38, 4)) COMMENT 'The same for the negative ones, without their sign',
    skipped Array(String) COMMENT 'The batch or statement numbers that no file has, just before this one\'s',
    problems Array(String) COMMENT 'Why it failed, the first 20 rejects, and any statement that does not balance'
) AS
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

CREATE VIEW IF NOT EXISTS erasures (
    counterparty String COMMENT 'The digest that stands for the counterparty',
    requested_at DateTime64(9, 'UTC') COMMENT 'When the erasure was asked for',
    erased_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When it was done, or NULL until then'
) AS
SELECT w.file AS counterparty, fromUnixTimestamp64Nano(w.at, 'UTC') AS requested_at, if(s.swept_at > w.stored_at, s.swept_at, NULL) AS erased_at
FROM withdrawal_rows AS w
LEFT JOIN (SELECT file, max(swept_at) AS swept_at FROM sweep_rows GROUP BY file) AS s ON w.file = s.file
WHERE startsWith(w.file, 'erased:')
SETTINGS join_use_nulls = 0;
