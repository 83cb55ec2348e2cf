apiVersion: v2
name: tieout
description: Finds duplicate charges, orphaned timeouts and settlement mismatches, from Kafka into ClickHouse.
type: application
version: 0.1.0
appVersion: "0.1.0"
keywords: [payments, reconciliation, kafka, clickhouse]
