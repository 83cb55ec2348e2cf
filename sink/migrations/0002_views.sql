CREATE VIEW IF NOT EXISTS payments AS
SELECT
    provider, account, toString(p.operation) AS operation, reference, order_id, toString(p.state) AS state,
    if(currency = '', NULL, toDecimal128(amount_minor, 4) / intExp10(decimals)) AS amount,
    currency, toString(p.matched_by) AS matched_by, utr, parked, overflowed,
    fromUnixTimestamp64Nano(p.first_at, 'UTC') AS first_at,
    born AS received_at
FROM payment_rows AS p FINAL
WHERE p.state != '';

CREATE VIEW IF NOT EXISTS findings AS
SELECT * EXCEPT (version, shard, key, published, happened_at) FROM finding_rows FINAL;

CREATE VIEW IF NOT EXISTS open_findings AS
SELECT * FROM findings WHERE status = 'open';

-- Reads the layout that reconcile/codec.go describes: a format byte, a count,
-- a 36-byte header for each fact, then 15 texts for each.
CREATE VIEW IF NOT EXISTS fact_rows AS
WITH
    splitByChar('\xff', substring(key, 3)) AS names,
    reinterpretAsUInt16(substring(record, 2, 2)) AS fact_count,
    reinterpretAsUInt8(substring(header, 4, 1)) AS flags,
    intExp10(reinterpretAsUInt8(substring(header, 24, 1))) AS units,
    splitByChar('\xfe', texts[15]) AS rare,
    if(rare[2] = '', units, intExp10(toUInt8OrZero(substring(rare[2], 4)))) AS net_units
SELECT
    if(rare[11] = '', names[1], rare[11]) AS provider,
    names[2] AS account,
    ['payment', 'payout', 'refund'][reinterpretAsUInt8(substring(key, 2, 1))] AS operation,
    if(startsWith(key, 'p'), names[3], '') AS reference,
    ['attempt', 'status', 'settlement', 'bank', 'notice', 'batch', 'statement', 'erasure', 'withdrawal', 'check', 'failed_check'][reinterpretAsUInt8(substring(header, 1, 1))] AS type,
    fromUnixTimestamp64Nano(reinterpretAsInt64(substring(header, 5, 8)), 'UTC') AS at,
    ['sent', 'timeout', 'duplicate_rejected', 'pending', 'not_processed', 'reference_conflict', 'failed',
        'succeeded', 'already_recorded', 'reversed'][reinterpretAsUInt8(substring(header, 2, 1))] AS outcome,
    ['pending', 'failed', 'succeeded', 'reversed', 'not_found'][reinterpretAsUInt8(substring(header, 3, 1))] AS status,
    if(bitTest(flags, 0), toDecimal128(reinterpretAsInt64(substring(header, 13, 8)), 4) / units, NULL) AS amount,
    replaceAll(substring(header, 21, 3), '\0', '') AS currency,
    texts[2] AS order_id,
    texts[3] AS counterparty,
    texts[4] AS provider_id,
    texts[5] AS batch,
    texts[6] AS line,
    texts[7] AS original_reference,
    texts[8] AS utr,
    texts[9] AS note,
    texts[10] AS capture_id,
    bitTest(flags, 3) AS unusable,
    toDecimal128OrNull(texts[11], 4) / net_units AS fee,
    toDecimal128OrNull(texts[12], 4) / net_units AS net,
    toDecimal128OrNull(texts[13], 4) / units AS order_amount,
    toInt64OrNull(texts[14]) AS duration_ms,
    rare[1] AS category,
    substring(rare[2], 1, 3) AS net_currency,
    toUInt32OrZero(rare[3]) AS repeat,
    rare[4] AS import_file,
    toInt64OrZero(rare[5]) AS import_row,
    rare[7] AS provider_alias,
    rare[13] AS original_provider_id,
    rare[8] AS rate,
    rare[9] AS method,
    rare[10] AS merchant,
    if(startsWith(texts[1], ':'), substring(texts[1], 2), 'kafka') AS source,
    if(source = 'kafka', texts[1], '') AS topic,
    reinterpretAsInt32(substring(header, 25, 4)) AS partition,
    reinterpretAsInt64(substring(header, 29, 8)) AS offset
FROM case_rows FINAL
ARRAY JOIN
    arrayMap(n -> substring(record, 4 + 36 * n, 36), range(fact_count)) AS header,
    arraySplit((text, n) -> n % 15 = 0,
        arrayResize(splitByChar('\xff', substring(record, 4 + 36 * fact_count)), 15 * fact_count),
        range(15 * fact_count)) AS texts
WHERE NOT bitTest(flags, 5);

CREATE VIEW IF NOT EXISTS events AS
SELECT * EXCEPT (unusable) FROM fact_rows WHERE type NOT IN ('check', 'failed_check');

CREATE VIEW IF NOT EXISTS status_checks AS
SELECT
    provider, account, operation, reference, at, duration_ms,
    multiIf(type = 'failed_check', 'error', unusable, 'unusable', 'answered') AS result,
    note AS answer
FROM fact_rows
WHERE type IN ('check', 'failed_check');

CREATE VIEW IF NOT EXISTS coverage AS
SELECT * EXCEPT (version) FROM coverage_rows FINAL;

CREATE VIEW IF NOT EXISTS rejected AS
SELECT * EXCEPT (replayed) FROM rejected_rows FINAL WHERE NOT replayed AND rejected_at > now() - INTERVAL 30 DAY;

CREATE VIEW IF NOT EXISTS seeks AS
SELECT fromUnixTimestamp64Nano(requested, 'UTC') AS requested_at, topic, partition, offset, reason, done FROM seek_rows FINAL;
