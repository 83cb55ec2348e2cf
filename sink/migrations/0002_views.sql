CREATE VIEW IF NOT EXISTS payments (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    operation String COMMENT 'payment, payout or refund',
    reference String COMMENT 'Our id for the payment',
    order_id String COMMENT 'What it pays for',
    state String COMMENT 'settled, collected, reversed, pending, safe_to_retry, failed, unknown or before_history',
    amount Nullable(Decimal(38, 4)) COMMENT 'The expected amount. With no attempt, the largest that the provider gives',
    currency String COMMENT 'The currency of that amount',
    matched_by String COMMENT 'How its lines found it: reference, provider_id or amount. Of several rules, the least sure',
    utr String COMMENT 'The bank\'s latest reference for it',
    parked Bool COMMENT 'Tieout has given up asking the provider about it',
    overflowed Bool COMMENT 'It has more events than are kept',
    first_at DateTime64(9, 'UTC') COMMENT 'The date of its first event',
    received_at DateTime64(3, 'UTC') COMMENT 'When Tieout first heard of it'
) AS
SELECT
    provider, account, toString(p.operation) AS operation, reference, order_id, toString(p.state) AS state,
    if(currency = '', NULL, toDecimal128(amount_minor, 4) / intExp10(decimals)) AS amount,
    currency, toString(p.matched_by) AS matched_by, utr, parked, overflowed,
    fromUnixTimestamp64Nano(p.first_at, 'UTC') AS first_at,
    born AS received_at
FROM payment_rows AS p FINAL
WHERE p.state != '';

-- Reads the layout that reconcile/codec.go describes: a format byte, a count,
-- a list of texts for each fact, then seven varints for each.
CREATE VIEW IF NOT EXISTS fact_rows AS
WITH
    splitByChar('\xff', substring(key, 3)) AS names,
    reinterpretAsUInt16(substring(record, 2, 2)) AS fact_count,
    arrayResize(splitByChar('\xfe', substring(record, 4)), fact_count) AS lists,
    arrayMap(list -> splitByChar('\xff', list), lists) AS all_texts,
    arrayMap(byte -> reinterpretAsUInt8(byte),
        splitByString('', substring(record, 4 + fact_count + arraySum(list -> length(list), lists), 48 * fact_count))) AS bytes,
    arrayMap(varint -> arraySum((byte, place) -> bitShiftLeft(toUInt64(bitAnd(byte, 127)), 7 * place), varint, range(length(varint))),
        arrayResize(arrayReverseSplit(byte -> byte < 128, bytes), 7 * fact_count)) AS all_numbers,
    arraySplit((number, place) -> place % 7 = 0, all_numbers, range(7 * fact_count)) AS unsigned,
    arraySplit((number, place) -> place % 7 = 0,
        arrayMap(number -> bitXor(toInt64(bitShiftRight(number, 1)), -toInt64(bitAnd(number, 1))), all_numbers), range(7 * fact_count)) AS signed,
    numbers[2] AS flags,
    intExp10(bitShiftRight(packed_currency, 24)) AS units,
    if(texts[19] = '', units, intExp10(toUInt8OrZero(substring(texts[19], 4)))) AS net_units
SELECT
    if(texts[25] = '', names[1], texts[25]) AS provider,
    names[2] AS account,
    ['payment', 'payout', 'refund'][reinterpretAsUInt8(substring(key, 2, 1))] AS operation,
    if(startsWith(key, 'p'), names[3], '') AS reference,
    ['attempt', 'status', 'settlement', 'bank', 'notice', 'batch', 'statement', 'erasure', 'withdrawal', 'check', 'failed_check'][bitAnd(numbers[1], 15)] AS type,
    fromUnixTimestamp64Nano(nanoseconds, 'UTC') AS at,
    ['sent', 'timeout', 'duplicate_rejected', 'pending', 'not_processed', 'reference_conflict', 'failed',
        'succeeded', 'already_recorded', 'reversed'][bitAnd(bitShiftRight(numbers[1], 4), 15)] AS outcome,
    ['pending', 'failed', 'succeeded', 'reversed', 'not_found'][bitShiftRight(numbers[1], 8)] AS status,
    if(bitTest(flags, 0), toDecimal128(minor, 4) / units, NULL) AS amount,
    reinterpretAsString(bitAnd(packed_currency, 0xffffff)) AS currency,
    filled_order_id AS order_id,
    texts[9] AS counterparty,
    filled_provider_id AS provider_id,
    texts[4] AS batch,
    texts[5] AS line,
    texts[11] AS original_reference,
    texts[12] AS utr,
    texts[13] AS note,
    texts[14] AS capture_id,
    bitTest(flags, 3) AS unusable,
    toDecimal128OrNull(texts[6], 4) / net_units AS fee,
    toDecimal128OrNull(texts[7], 4) / net_units AS net,
    toDecimal128OrNull(texts[10], 4) / units AS order_amount,
    toInt64OrNull(texts[8]) AS duration_ms,
    texts[18] AS category,
    substring(texts[19], 1, 3) AS net_currency,
    toUInt32OrZero(texts[20]) AS repeat,
    texts[15] AS import_file,
    toInt64OrZero(texts[16]) AS import_row,
    texts[21] AS provider_alias,
    texts[27] AS original_provider_id,
    texts[22] AS rate,
    texts[23] AS method,
    texts[24] AS merchant,
    if(startsWith(origin, ':'), substring(origin, 2), 'kafka') AS source,
    if(source = 'kafka', origin, '') AS topic,
    toInt32(summed_partition) AS partition,
    summed_offset AS offset,
    hash
FROM case_rows FINAL
ARRAY JOIN
    all_texts AS texts,
    unsigned AS numbers,
    arrayFill(text -> text != '\xfd', arrayMap(fact -> fact[1], all_texts)) AS origin,
    arrayFill(text -> text != '\xfd', arrayMap(fact -> fact[2], all_texts)) AS filled_order_id,
    arrayFill(text -> text != '\xfd', arrayMap(fact -> fact[3], all_texts)) AS filled_provider_id,
    arrayCumSum((fact, raw) -> fact[3] * if(bitTest(raw[2], 6), 1000000, 1), signed, unsigned) AS nanoseconds,
    arrayCumSum(fact -> fact[4], signed) AS minor,
    arrayCumSum(fact -> fact[5], signed) AS packed_currency,
    arrayCumSum(fact -> fact[6], signed) AS summed_partition,
    arrayCumSum(fact -> fact[7], signed) AS summed_offset
WHERE NOT bitTest(flags, 5);

CREATE VIEW IF NOT EXISTS events (
    provider String COMMENT 'The provider. Of a bank entry, the one that sent the money, if any',
    account String COMMENT 'Our account there, or our bank account',
    operation String COMMENT 'payment, payout or refund',
    reference String COMMENT 'Our id for the payment, if the event gives it',
    type String COMMENT 'attempt, status, settlement, notice, batch, bank, statement, withdrawal or erasure',
    at DateTime64(9, 'UTC') COMMENT 'When it happened',
    outcome String COMMENT 'Of an attempt: what our books say of the call',
    status String COMMENT 'Of a status: what the provider says',
    amount Nullable(Decimal(38, 4)) COMMENT 'The amount that it states',
    currency String COMMENT 'The currency of that amount',
    order_id String COMMENT 'What is being paid for',
    counterparty String COMMENT 'The bill, customer account or beneficiary',
    provider_id String COMMENT 'The provider\'s id for the transaction',
    batch String COMMENT 'The batch that it is in, or is the payout of',
    line String COMMENT 'Its id in that batch, or at the bank',
    original_reference String COMMENT 'Of a refund: the payment that it returns',
    utr String COMMENT 'The bank\'s reference for the transfer',
    note String COMMENT 'What a notice was, the provider\'s word for a line, or a description',
    capture_id String COMMENT 'The part that it is about, of a transaction that is captured in parts',
    fee Nullable(Decimal(38, 4)) COMMENT 'Of a line: what the provider took',
    net Nullable(Decimal(38, 4)) COMMENT 'Of a line: the change in our balance',
    order_amount Nullable(Decimal(38, 4)) COMMENT 'The order\'s total',
    duration_ms Nullable(Int64) COMMENT 'How long the call took',
    category String COMMENT 'What a line or notice is for. It is empty for a sale',
    net_currency String COMMENT 'The currency of fee and net, where it is not that of the amount',
    repeat UInt32 COMMENT 'How many identical rows came before it in its file',
    import_file String COMMENT 'The id of its file, in imports',
    import_row Int64 COMMENT 'Its row in that file',
    provider_alias String COMMENT 'Another id of the transaction',
    original_provider_id String COMMENT 'Of a refund: the provider\'s id for its payment',
    rate String COMMENT 'The rate from currency to net_currency',
    method String COMMENT 'The payment method',
    merchant String COMMENT 'What keeps apart batches of one account that share a name',
    source String COMMENT 'kafka, webhook, feed, file or status_check',
    topic String COMMENT 'The topic of its Kafka record. Of several copies, the lowest is given',
    partition Int32 COMMENT 'That record\'s partition',
    offset Int64 COMMENT 'That record\'s offset'
) AS
SELECT * EXCEPT (unusable, hash) FROM fact_rows WHERE type NOT IN ('check', 'failed_check');

-- Cases lie in order of hash, so a reference is found among the payments. This spells their keys as reconcile/key.go does.
CREATE VIEW IF NOT EXISTS case_hash_rows AS
SELECT reference, xxh3(concat(char(subject, toUInt8(operation)), provider, '\xff', account, '\xff', reference, '\xff', qualifier)) AS hash FROM payment_rows;

CREATE VIEW IF NOT EXISTS events_of (
    COLUMNS OF events
) AS
SELECT * EXCEPT (unusable, hash) FROM fact_rows
WHERE type NOT IN ('check', 'failed_check') AND reference = {reference:String} AND hash IN (SELECT hash FROM case_hash_rows WHERE reference = {reference:String});

CREATE VIEW IF NOT EXISTS status_checks (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    operation String COMMENT 'payment, payout or refund',
    reference String COMMENT 'Our id for the payment',
    at DateTime64(9, 'UTC') COMMENT 'When Tieout asked',
    duration_ms Nullable(Int64) COMMENT 'How long the call took',
    result String COMMENT 'answered, unusable or error',
    answer String COMMENT 'What the provider said, or what went wrong'
) AS
SELECT
    provider, account, operation, reference, at, duration_ms,
    multiIf(type = 'failed_check', 'error', unusable, 'unusable', 'answered') AS result,
    note AS answer
FROM fact_rows
WHERE type IN ('check', 'failed_check');

CREATE VIEW IF NOT EXISTS coverage (
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    check String COMMENT 'since, settles_in, confirm_within, book_within, or status for status checks',
    active Bool COMMENT 'Whether it applies',
    active_from Nullable(DateTime64(9, 'UTC')) COMMENT 'From which first event it applies, or NULL for all',
    reason String COMMENT 'Why'
) AS
SELECT * EXCEPT (version) FROM coverage_rows FINAL;

CREATE VIEW IF NOT EXISTS rejected (
    topic String COMMENT 'Its topic, or what else it came from',
    partition Int32 COMMENT 'Its partition',
    offset Int64 COMMENT 'Its offset, or its row in a file',
    rejected_at DateTime64(3, 'UTC') COMMENT 'When it was rejected',
    reason String COMMENT 'Why. It may quote up to 60 characters of the value at fault, with card numbers masked',
    payload String COMMENT 'Its first 16 KiB, masked. The analyst role cannot read this'
) AS
SELECT * EXCEPT (replayed) FROM rejected_rows FINAL WHERE NOT replayed AND rejected_at > now() - INTERVAL 30 DAY;

CREATE VIEW IF NOT EXISTS seeks (
    requested_at DateTime64(9, 'UTC') COMMENT 'When the move was asked for',
    topic String COMMENT 'The topic',
    partition Int32 COMMENT 'The partition',
    offset Int64 COMMENT 'Where it is read from',
    reason String COMMENT 'Why',
    done Bool COMMENT 'Whether the offset has been moved'
) AS
SELECT fromUnixTimestamp64Nano(requested, 'UTC') AS requested_at, topic, partition, offset, reason, done FROM seek_rows FINAL;
