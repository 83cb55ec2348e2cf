-- A copy of the decisions topic. A decision that was made on this database is stored at once, and that row stands.
CREATE TABLE IF NOT EXISTS decision_rows (
    about String,
    at DateTime64(6, 'UTC'),
    id String,
    verb LowCardinality(String),
    author LowCardinality(String),
    via LowCardinality(String),
    reason LowCardinality(String),
    note String,
    assignee LowCardinality(String),
    amount_at_risk Decimal(38, 4),
    currency LowCardinality(String),
    severity LowCardinality(String),
    causes UInt32,
    grew_at DateTime64(3, 'UTC'),
    body String,
    made_here Bool,
    stored_at DateTime64(3, 'UTC') DEFAULT now64(3)
) ENGINE = ReplacingMergeTree(made_here)
ORDER BY (about, at, id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS decision_log_rows (
    topic_id String,
    copied_until Int64
) ENGINE = ReplacingMergeTree(copied_until)
ORDER BY topic_id;

CREATE VIEW IF NOT EXISTS decisions (
    id String COMMENT 'A digest of all that the decision says',
    at DateTime64(6, 'UTC') COMMENT 'When it was made',
    author LowCardinality(String) COMMENT 'Who made it',
    via LowCardinality(String) COMMENT 'What vouches for the author: token, oidc, clickhouse or local',
    verb LowCardinality(String) COMMENT 'resolve, propose, reopen, assign, comment, match, unmatch or sign',
    about String COMMENT 'The id of the finding or match, or the period that was signed',
    reason LowCardinality(String) COMMENT 'Why the finding was resolved',
    note String COMMENT 'What the author wrote',
    assignee LowCardinality(String) COMMENT 'To whom the finding was assigned. Empty takes it back',
    amount_at_risk Nullable(Decimal(38, 4)) COMMENT 'What the finding put at risk at the time',
    currency LowCardinality(String) COMMENT 'The currency of that amount',
    body String COMMENT 'What was matched or signed, as JSON'
) AS
SELECT id, at, author, via, verb, about, reason, note, assignee, if(currency = '', NULL, d.amount_at_risk) AS amount_at_risk, currency, body
FROM decision_rows AS d FINAL;

-- The one place that says whether a resolution still holds. It does until the finding grows, even from
-- nothing back to what it was. A database that was filled since has other times, and goes by the causes.
CREATE VIEW IF NOT EXISTS finding_state_rows AS
WITH
    ruling.verb IN ('resolve', 'propose') AND f.currency = ruling.currency AND f.amount_at_risk <= ruling.amount_at_risk
        AND (f.severity != 'critical' OR ruling.severity = 'critical')
        AND (f.grew_at = ruling.grew_at OR NOT ruling.made_here AND f.causes = ruling.causes) AS is_covered,
    is_covered AND ruling.verb = 'resolve' AS is_resolved
SELECT
    id, f.kind AS kind, f.provider AS provider, f.account AS account, f.operation AS operation, f.reference AS reference, f.order_id AS order_id,
    if(f.status = 'open' AND is_resolved, 'resolved', toString(f.status)) AS status,
    f.severity AS severity, f.action AS action, f.amount_at_risk AS amount_at_risk, f.currency AS currency,
    f.expected AS expected, f.expected_currency AS expected_currency, f.actual AS actual, f.actual_currency AS actual_currency,
    f.summary AS summary, f.opened_at AS opened_at, f.cleared_at AS cleared_at,
    d.assignee AS assignee,
    if(is_resolved, ruling.reason, '') AS reason,
    if(is_resolved, ruling.note, '') AS note,
    if(is_resolved, ruling.author, '') AS resolved_by,
    if(is_resolved, toDateTime64(ruling.at, 3, 'UTC'), NULL) AS resolved_at,
    if(is_covered AND ruling.verb = 'propose', ruling.author, '') AS proposed_by,
    toBool(d.was_resolved AND NOT is_resolved) AS reopened,
    CAST(f.status = 'open', 'UInt8') AS holds, f.key AS key, f.causes AS causes, f.in_balance AS in_balance, f.grew_at AS grew_at, f.happened_at AS happened_at, f.judged_at AS judged_at, d.decided_at AS decided_at
FROM finding_rows AS f FINAL
LEFT JOIN (
    -- This is ten times as quick as argMax of so many columns.
    SELECT about AS id, toString(verb) AS verb, amount_at_risk, toString(currency) AS currency, toString(severity) AS severity, causes, grew_at,
        toString(reason) AS reason, note, toString(author) AS author, at, made_here
    FROM decision_rows AS r WHERE r.verb IN ('resolve', 'propose', 'reopen') ORDER BY about DESC, at DESC, made_here DESC LIMIT 1 BY id
) AS ruling USING (id)
LEFT JOIN (
    SELECT about AS id, max(at) AS decided_at, toString(argMaxIf(assignee, at, verb = 'assign')) AS assignee, max(verb = 'resolve') AS was_resolved
    FROM decision_rows GROUP BY about
) AS d USING (id)
SETTINGS join_use_nulls = 0;

CREATE VIEW IF NOT EXISTS findings (
    id String COMMENT 'The same across restarts, replays and reopening',
    kind LowCardinality(String) COMMENT 'What is wrong, such as duplicate_charge',
    provider LowCardinality(String) COMMENT 'The provider. Empty for an order',
    account String COMMENT 'Our account there',
    operation LowCardinality(String) COMMENT 'payment, payout or refund',
    reference String COMMENT 'The payment\'s reference, a batch\'s name or a deposit\'s id. Empty for an order',
    order_id String COMMENT 'The order, if the attempts name one',
    status String COMMENT 'open, resolved by a person, or cleared by the events',
    severity LowCardinality(String) COMMENT 'critical, warning or info',
    action LowCardinality(String) COMMENT 'What to do, such as refund',
    amount_at_risk Decimal(38, 4) COMMENT 'What could be lost. A total counts each payment once, at its largest',
    currency LowCardinality(String) COMMENT 'The currency of the amount at risk',
    expected Nullable(Decimal(38, 4)) COMMENT 'What our books say, or NULL with no attempt. For an order, its total. For a fee, refund or deposit, what it should be',
    expected_currency LowCardinality(String) COMMENT 'The currency of expected',
    actual Nullable(Decimal(38, 4)) COMMENT 'What was collected. For a settlement finding, the sum of the lines, fees, refunds or deposits',
    actual_currency LowCardinality(String) COMMENT 'The currency of actual',
    summary String COMMENT 'One sentence on what happened',
    opened_at DateTime64(3, 'UTC') COMMENT 'When Tieout last saw it open',
    cleared_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When Tieout saw it clear',
    assignee String COMMENT 'Who has it in hand',
    reason String COMMENT 'Why it was resolved: timing, refunded, booked, provider_corrected, written_off or test. It stays when the finding clears',
    note String COMMENT 'What was written with the resolution',
    resolved_by String COMMENT 'Who resolved it',
    resolved_at Nullable(DateTime64(3, 'UTC')) COMMENT 'When it was resolved',
    proposed_by String COMMENT 'Who has asked to write it off, while that waits for a second person',
    reopened Bool COMMENT 'It was resolved once, and a person or new evidence has undone that'
) AS
SELECT * EXCEPT (holds, key, causes, in_balance, grew_at, happened_at, judged_at, decided_at) FROM finding_state_rows;

CREATE VIEW IF NOT EXISTS open_findings (
    COLUMNS OF findings
) AS
SELECT * EXCEPT (holds, key, causes, in_balance, grew_at, happened_at, judged_at, decided_at) FROM finding_state_rows WHERE holds AND status = 'open';

-- What the findings view has shown, added to by the leader. A row is written again, as it was, once Kafka has it.
CREATE TABLE IF NOT EXISTS finding_change_rows (
    version UInt64,
    change LowCardinality(String),
    changed_at DateTime64(3, 'UTC'),
    id String,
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
    opened_at DateTime64(3, 'UTC'),
    cleared_at Nullable(DateTime64(3, 'UTC')),
    assignee String,
    reason LowCardinality(String),
    note String,
    resolved_by String,
    resolved_at Nullable(DateTime64(3, 'UTC')),
    proposed_by String,
    reopened Bool,
    in_balance Decimal(38, 4),
    digest UInt64,
    published Bool,
    INDEX by_published published TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(published)
ORDER BY (id, version)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE VIEW IF NOT EXISTS finding_changes (
    version UInt64 COMMENT 'Rises with each change to one finding',
    change LowCardinality(String) COMMENT 'opened, changed, resolved, cleared or reopened. The other columns are as they then stood',
    changed_at DateTime64(3, 'UTC') COMMENT 'When that happened',
    published Bool COMMENT 'The findings topic has it',
    COLUMNS OF findings
) AS
SELECT version, change, changed_at, published, * EXCEPT (version, change, changed_at, published, in_balance, digest) REPLACE (status::String AS status, reason::String AS reason)
FROM finding_change_rows FINAL;

CREATE VIEW IF NOT EXISTS open_findings_at (
    COLUMNS OF findings
) AS
SELECT * EXCEPT (version, change, changed_at, published) FROM finding_changes
WHERE status = 'open' AND (id, version) IN (
    SELECT id, max(version) FROM finding_change_rows WHERE changed_at <= {at:DateTime64(3, 'UTC')} GROUP BY id
);

-- Of two signatures of one period, the first stands.
CREATE VIEW IF NOT EXISTS signature_rows AS
SELECT about, first.1 AS at, first.2 AS id, first.3 AS author, first.4 AS via, first.5 AS note, first.6 AS body
FROM (SELECT about, min((at, id, toString(author), toString(via), note, body)) AS first FROM decision_rows WHERE verb = 'sign' AND id NOT IN (SELECT about FROM decision_rows WHERE verb = 'reopen') GROUP BY about);

CREATE VIEW IF NOT EXISTS signed_reports (
    period String COMMENT 'A day such as 2027-01-31, or a month such as 2027-01. A month holds its days, so never add the two',
    zone String COMMENT 'The time zone of its days',
    signed_by String COMMENT 'Who signed it',
    signed_at DateTime64(6, 'UTC') COMMENT 'When',
    note String COMMENT 'What the signer wrote',
    digest String COMMENT 'The digest of the report that the signer saw',
    provider String COMMENT 'The provider',
    account String COMMENT 'Our account there',
    currency String COMMENT 'The currency of every amount in the row',
    opening Decimal(38, 4) COMMENT 'What the provider owed at the start',
    collected Decimal(38, 4) COMMENT 'Paid payments',
    refunds Decimal(38, 4) COMMENT 'Paid refunds',
    payouts Decimal(38, 4) COMMENT 'Paid payouts to others',
    chargebacks Decimal(38, 4) COMMENT 'Chargebacks, less those given back',
    fees Decimal(38, 4) COMMENT 'Fees, less those given back',
    adjustments Decimal(38, 4) COMMENT 'Corrections and transfers',
    exchanged Decimal(38, 4) COMMENT 'Sales paid in another currency: out of their own, and into that one',
    deposits Decimal(38, 4) COMMENT 'What the bank booked',
    write_offs Decimal(38, 4) COMMENT 'What was written off the balance',
    recoveries Decimal(38, 4) COMMENT 'Write-offs that were taken back',
    prior_periods Decimal(38, 4) COMMENT 'What changed in earlier periods after they were signed',
    deferred Decimal(38, 4) COMMENT 'What is taken out, since it came after a later period was signed',
    closing Decimal(38, 4) COMMENT 'What the provider owed at the end'
) AS
WITH figure -> toDecimal128OrZero(JSONExtractString(balance, figure), 4) AS amount
SELECT
    about AS period, zone, author AS signed_by, at AS signed_at, note, digest,
    JSONExtractString(balance, 'provider') AS provider, JSONExtractString(balance, 'account') AS account, JSONExtractString(balance, 'currency') AS currency,
    amount('opening') AS opening, amount('collected') AS collected, amount('refunds') AS refunds, amount('payouts') AS payouts, amount('chargebacks') AS chargebacks,
    amount('fees') AS fees, amount('adjustments') AS adjustments, amount('exchanged') AS exchanged, amount('deposits') AS deposits, amount('write_offs') AS write_offs,
    amount('recoveries') AS recoveries, amount('prior_periods') AS prior_periods, amount('deferred') AS deferred, amount('closing') AS closing
FROM (
    SELECT about, author, at, note, JSONExtractString(body, 'report', 'zone') AS zone, JSONExtractString(body, 'report', 'digest') AS digest,
        JSONExtractArrayRaw(body, 'report', 'balances') AS balances
    FROM signature_rows
)
ARRAY JOIN balances AS balance;
