-- Every statement in a migration must be safe to run twice, and at the same
-- time as itself: replicas start together, and take no lock.

CREATE TABLE IF NOT EXISTS installation_rows (
    facts_topic String,
    facts_partitions Int32,
    installed_at DateTime('UTC') DEFAULT now()
) ENGINE = ReplacingMergeTree
ORDER BY facts_topic
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS progress_rows (
    facts_topic String,
    topic String,
    partition Int32,
    offset Int64,
    hour DateTime('UTC') DEFAULT toStartOfHour(now())
) ENGINE = ReplacingMergeTree
ORDER BY (facts_topic, topic, partition, hour);

CREATE TABLE IF NOT EXISTS topic_rows (
    facts_topic String,
    topic String,
    id String
) ENGINE = ReplacingMergeTree
ORDER BY (facts_topic, topic)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS seek_rows (
    facts_topic String,
    topic String,
    partition Int32,
    requested Int64,
    offset Int64,
    reason String,
    done Bool
) ENGINE = ReplacingMergeTree(done)
ORDER BY (facts_topic, topic, partition, requested)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Digests of the rows that retention and erasure are removing.
CREATE TABLE IF NOT EXISTS purge_rows (
    id FixedString(16),
    listed_at DateTime('UTC') DEFAULT now()
) ENGINE = MergeTree
ORDER BY tuple()
TTL listed_at + INTERVAL 1 DAY;

-- Small granules and blocks keep a read by random key cheap.
CREATE TABLE IF NOT EXISTS case_rows (
    hash UInt64 CODEC(NONE),
    key String,
    version UInt64 CODEC(LZ4),
    record String,
    idle_since UInt16 CODEC(LZ4)
) ENGINE = ReplacingMergeTree(version)
PRIMARY KEY hash
ORDER BY (hash, key)
SETTINGS default_compression_codec = 'ZSTD(1)', auto_statistics_types = '', string_serialization_version = 'single_stream',
    index_granularity = 128, min_compress_block_size = 1024,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Rows with no state are here for their deadlines, checks and postings only: orders with
-- several payments, lines with no payment, and payments of which there is only a notice or a chargeback.
-- Times of type Int64 are nanoseconds, and the largest value is never.
-- The default codec is for the columns that ZSTD would barely shrink further, and for the indexes:
-- a look-up reads a whole Bloom filter, which takes three times as long under ZSTD.
CREATE TABLE IF NOT EXISTS payment_rows (
    born DateTime64(3, 'UTC') CODEC(ZSTD(1)),
    reference String CODEC(ZSTD(1)),
    provider String CODEC(ZSTD(1)),
    account String,
    operation Enum8('payment' = 1, 'payout' = 2, 'refund' = 3),
    subject UInt8,
    qualifier String,
    version UInt64 CODEC(ZSTD(1)),
    shard Int32 CODEC(ZSTD(1)),
    order_id String CODEC(ZSTD(1)),
    utr String CODEC(ZSTD(1)),
    state Enum8('' = 0, 'before_history' = 1, 'settled' = 2, 'collected' = 3, 'reversed' = 4,
        'pending' = 5, 'safe_to_retry' = 6, 'failed' = 7, 'unknown' = 8) CODEC(ZSTD(1)),
    amount_minor Int64 CODEC(ZSTD(1)),
    currency String CODEC(ZSTD(1)),
    decimals UInt8,
    parked Bool,
    overflowed Bool,
    matched_by Enum8('' = 0, 'reference' = 1, 'provider_id' = 2, 'amount' = 3, 'none' = 6) CODEC(ZSTD(1)),
    postings String CODEC(ZSTD(1)),
    batches Array(String) CODEC(ZSTD(1)),
    id_hashes Array(UInt32),
    day UInt16,
    tally UInt64 CODEC(ZSTD(1)),
    first_at Int64 CODEC(ZSTD(1)),
    deadline Int64 CODEC(ZSTD(1)),
    check_due Int64,
    check_confirming Bool,
    terms UInt32,
    awaits UInt8,
    since Int64,
    idle_since UInt16,
    stored_at DateTime('UTC') MATERIALIZED nowInBlock(),
    INDEX by_reference reference TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_utr utr TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_order order_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_id id_hashes TYPE bloom_filter(0.01) GRANULARITY 1,
    INDEX by_batch batches TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_match matched_by TYPE minmax GRANULARITY 1,
    INDEX by_deadline deadline TYPE minmax GRANULARITY 1,
    INDEX by_check_due check_due TYPE minmax GRANULARITY 1,
    INDEX by_stored_at stored_at TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(version)
PARTITION BY toYYYYMM(born)
ORDER BY (born, reference, provider, account, operation, subject, qualifier)
SETTINGS default_compression_codec = 'LZ4', auto_statistics_types = '', string_serialization_version = 'single_stream',
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS finding_rows (
    id String,
    version UInt64,
    shard Int32,
    key String,
    published String,
    kind LowCardinality(String),
    provider LowCardinality(String),
    account String,
    operation LowCardinality(String),
    reference String,
    order_id String,
    status LowCardinality(String),
    severity LowCardinality(String),
    action LowCardinality(String),
    amount_at_risk Decimal(38, 4),
    currency LowCardinality(String),
    expected Nullable(Decimal(38, 4)),
    expected_currency LowCardinality(String),
    actual Nullable(Decimal(38, 4)),
    actual_currency LowCardinality(String),
    summary String,
    causes UInt32,
    in_balance Decimal(38, 4),
    happened_at DateTime64(3, 'UTC'),
    opened_at DateTime64(3, 'UTC'),
    grew_at DateTime64(3, 'UTC'),
    cleared_at Nullable(DateTime64(3, 'UTC')),
    judged_at DateTime64(3, 'UTC'),
    stored_at DateTime64(3, 'UTC') DEFAULT now64(3)
) ENGINE = ReplacingMergeTree(version)
ORDER BY id
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- A row with no provider is the withdrawal of its file, at the time in imported.
CREATE TABLE IF NOT EXISTS proof_rows (
    provider String,
    account String,
    file String,
    imported Int64,
    proof UInt8,
    at SimpleAggregateFunction(min, Int64),
    stored_at SimpleAggregateFunction(max, DateTime64(3, 'UTC')) DEFAULT now64(3)
) ENGINE = AggregatingMergeTree
ORDER BY (provider, account, file, imported, proof)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Derived from proof_rows and the policy, and written anew at every start.
CREATE TABLE IF NOT EXISTS coverage_rows (
    provider String,
    account String,
    check String,
    version Int64,
    active Bool,
    active_from Nullable(DateTime64(9, 'UTC')),
    reason String
) ENGINE = ReplacingMergeTree(version)
ORDER BY (provider, account, check);

CREATE TABLE IF NOT EXISTS feed_rows (
    provider String,
    account String,
    start String,
    cursor String,
    vouched_until Int64
) ENGINE = ReplacingMergeTree
ORDER BY (provider, account)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS rejected_rows (
    topic String,
    partition Int32,
    offset Int64,
    rejected_at DateTime64(3, 'UTC') DEFAULT now64(3),
    reason String,
    payload String,
    replayed Bool
) ENGINE = ReplacingMergeTree
ORDER BY (topic, partition, offset)
TTL toDateTime(rejected_at) + INTERVAL 30 DAY
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
