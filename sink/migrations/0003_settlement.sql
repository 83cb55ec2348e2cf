-- A copy of the cases of payouts and bank entries, which are read all together.
CREATE TABLE IF NOT EXISTS movement_rows (
    hash UInt64,
    key String,
    version UInt64,
    record String,
    idle_since UInt16
) ENGINE = ReplacingMergeTree(version)
ORDER BY key
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS touch_rows (
    provider String,
    account String,
    merchant String,
    batch String,
    touched_at DateTime64(3, 'UTC') DEFAULT now64(3)
) ENGINE = ReplacingMergeTree(touched_at)
ORDER BY (provider, account, merchant, batch)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- Derived, and compared with a fresh result at every run. A digest of 0 is a row that is gone, which keeps only its day.
CREATE TABLE IF NOT EXISTS tie_rows (
    key String,
    version Int64,
    digest UInt64,
    is_deposit Bool,
    provider String,
    account String,
    merchant String,
    name String,
    bank_account String,
    description String,
    currency String,
    day Date,
    due Date,
    lines Int64,
    net Decimal(38, 4),
    payout Decimal(38, 4),
    deposited Decimal(38, 4),
    state LowCardinality(String),
    matched_by LowCardinality(String),
    matches Array(String),
    hand_match String,
    suggested Array(String),
    hint LowCardinality(String),
    owed Decimal(38, 4),
    carried_into String,
    booked_at Int64,
    place Enum8('in_transit' = 0, 'deposited' = 1, 'unexplained' = 2),
    to_in_transit Decimal(38, 4),
    to_deposited Decimal(38, 4),
    to_unexplained Decimal(38, 4)
) ENGINE = ReplacingMergeTree(version)
ORDER BY key;

-- What reconcile.TieMark describes. The tie-out renews it every few seconds.
CREATE TABLE IF NOT EXISTS tie_mark_rows (
    until DateTime64(3, 'UTC'),
    company_zone String,
    retention Int64,
    tied_from Int32,
    whole_from Int32
) ENGINE = ReplacingMergeTree(until)
ORDER BY tied_from;

CREATE TABLE IF NOT EXISTS import_rows (
    id String,
    imported_at DateTime64(3, 'UTC'),
    finished Bool,
    summary String,
    stored_at DateTime64(3, 'UTC') DEFAULT now64(3)
) ENGINE = ReplacingMergeTree(stored_at)
ORDER BY (id, imported_at, finished)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS sweep_rows (
    file String,
    swept_at DateTime64(3, 'UTC')
) ENGINE = ReplacingMergeTree(swept_at)
ORDER BY file;

CREATE TABLE IF NOT EXISTS pulled_rows (
    source String,
    name String,
    version String
) ENGINE = ReplacingMergeTree
ORDER BY (source, name);
