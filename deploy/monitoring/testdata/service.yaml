rule_files: [../../helm/tieout/files/alerts.yaml]
tests:
  - name: one installation goes, while another restarts
    interval: 1m
    input_series:
      - series: tieout_partitions_owned{job="a", instance="1"}
        values: 12x10 stale
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0+60x10 stale
      - series: tieout_partitions_owned{job="b", instance="1"}
        values: 12x10 stale _ _ 12x30
    alert_rule_test:
      - {alertname: TieoutAbsent, eval_time: 14m, exp_alerts: []}
      - alertname: TieoutAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: No replica of Tieout is running, or none can be scraped
              description: >-
                The fault is in Tieout's deployment. No other alert can be trusted, and webhooks are being lost or put off. Nothing since 1970-01-01
                00:10:00 +0000 UTC has been judged, and that backlog grows. The last line of a replica's log says what to change. Do not change
                TIEOUT_GROUP or move offsets: Tieout carries on where it stopped.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutabsent
      - {alertname: TieoutBehind, eval_time: 30m, exp_alerts: []}

  - name: no installation was ever seen
    interval: 1m
    input_series: []
    alert_rule_test:
      - {alertname: TieoutAbsent, eval_time: 4m, exp_alerts: []}
      - alertname: TieoutAbsent
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of Tieout is running, or none can be scraped
              description: >-
                The fault is in Tieout's deployment. No other alert can be trusted, and webhooks are being lost or put off. Nothing has been judged
                yet. The last line of a replica's log says what to change. Do not change TIEOUT_GROUP or move offsets: Tieout carries on where it
                stopped.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutabsent

  - name: a server that stays away pages, and a blip does not
    interval: 1m
    input_series:
      - series: tieout_server_failing{job="a", instance="1", server="clickhouse"}
        values: 0 1 1 0x7 1x10 0x30
      - series: tieout_server_failing{job="a", instance="2", server="clickhouse"}
        values: 0x50
      - series: tieout_server_failing{job="a", instance="1", server="kafka"}
        values: 0 1 1 0x27 1x20
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0+60x10 600x10 1320+60x8 1800x20
    alert_rule_test:
      - {alertname: TieoutClickHouseFailing, eval_time: 7m, exp_alerts: []}
      - {alertname: TieoutClickHouseFailing, eval_time: 35m, exp_alerts: []}
      - {alertname: TieoutKafkaFailing, eval_time: 7m, exp_alerts: []}
      - {alertname: TieoutKafkaFailing, eval_time: 18m, exp_alerts: []}
      - alertname: TieoutClickHouseFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: Tieout cannot use ClickHouse
              description: >-
                The fault is in ClickHouse, or on the way to it, and /readyz has the error. No finding opens meanwhile. Nothing since 1970-01-01
                00:10:00 +0000 UTC has been judged, and that backlog grows. Mend it before Kafka's retention ends. Do not restart Tieout or empty its
                tables: it catches up by itself.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutclickhousefailing
      - alertname: TieoutKafkaFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, server: kafka}
            exp_annotations:
              summary: Tieout cannot use Kafka
              description: >-
                The fault is in that server, or on the way to it, and /readyz has the error. No finding opens meanwhile. Nothing since 1970-01-01
                00:30:00 +0000 UTC has been judged, and that backlog grows. Do not restart Tieout, move its offsets or make its topics anew: it
                catches up by itself.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutkafkafailing

  - name: a topic is stopped until its gap is accepted
    interval: 1m
    input_series:
      - series: tieout_topic_stopped{job="a", instance="1", topic="feed"}
        values: 0x4 1x9 0x20
      - series: tieout_topic_stopped{job="a", instance="2", topic="feed"}
        values: 0x4 1x9 0x20
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0+60x4 240x20
    alert_rule_test:
      - {alertname: TieoutTopicStopped, eval_time: 4m, exp_alerts: []}
      - {alertname: TieoutTopicStopped, eval_time: 25m, exp_alerts: []}
      - alertname: TieoutTopicStopped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, topic: feed}
            exp_annotations:
              summary: Tieout has stopped reading feed, and opens no finding
              description: >-
                Kafka lost records before they were read, by retention or because the topic was deleted, and /readyz says which. Nothing since
                1970-01-01 00:04:00 +0000 UTC has been judged, and that backlog grows. Publish them again if you can, then run: tieout accept-gap
                feed. Do not accept the gap first: findings would rest on what is missing.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttopicstopped

  - name: one transaction stays open through a hand-over, while others come and go
    interval: 1m
    input_series:
      - series: tieout_open_transaction_offset{job="a", instance="1", topic="attempts", partition="3"}
        values: 4000000x4 stale
      - series: tieout_open_transaction_offset{job="a", instance="2", topic="attempts", partition="3"}
        values: _x6 4000000x14 stale
      - series: tieout_open_transaction_offset{job="a", instance="1", topic="attempts", partition="4"}
        values: 0+100x40
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 60x40
    alert_rule_test:
      - {alertname: TieoutTransactionOpen, eval_time: 9m, exp_alerts: []}
      - {alertname: TieoutTransactionOpen, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutTransactionOpen
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, topic: attempts, partition: "3"}
            exp_annotations:
              summary: A transaction has been open on attempts partition 3 for 10 minutes, and Tieout opens no finding
              description: >-
                The fault is in a producer of that topic: nothing can be read from offset 4000000 on. Nothing since 1970-01-01 00:01:00 +0000 UTC has
                been judged, and that backlog grows. Have the producer commit or abort, or restart it. Do not restart Tieout, or move its offsets past
                the transaction.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttransactionopen
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="TieoutTransactionOpen", alertstate="firing"}[630s]))
        eval_time: 20m
        exp_samples: [{value: 11}]

  - name: the slowest replica says how far behind it is
    interval: 1m
    input_series:
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0+60x80
      - series: tieout_clock_timestamp_seconds{job="a", instance="2"}
        values: 0+60x10 600x29 720+120x29 4260+60x9
      - series: tieout_events_total{job="a", instance="1", type="attempt"}
        values: 0+6000x80
    alert_rule_test:
      - {alertname: TieoutBehind, eval_time: 20m, exp_alerts: []}
      - {alertname: TieoutBehind, eval_time: 70m, exp_alerts: []}
      - alertname: TieoutBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: Tieout is 20m 0s behind, and findings are as late
              description: >-
                Tieout or ClickHouse is too slow for the input, or something holds the clock, which the log names. It has judged up to 1970-01-01
                00:10:00 +0000 UTC. It is not catching up, and reads 100 events a second. Add replicas, or give ClickHouse more. Do not skip ahead by
                moving offsets: what is skipped turns into false findings.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutbehind
      - alertname: TieoutBehind
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: Tieout is 20m 0s behind, and findings are as late
              description: >-
                Tieout or ClickHouse is too slow for the input, or something holds the clock, which the log names. It has judged up to 1970-01-01
                00:30:00 +0000 UTC. It is catching up, and reads 100 events a second. Add replicas, or give ClickHouse more. Do not skip ahead by
                moving offsets: what is skipped turns into false findings.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutbehind

  - name: loading history is not being behind, and getting stuck in it is
    interval: 1m
    input_series:
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0x90
      - series: process_start_time_seconds{job="a", instance="1"}
        values: 0x90
      - series: tieout_cases_judged_total{job="a", instance="1"}
        values: 0+1000x60 60000x30
    alert_rule_test:
      - {alertname: TieoutBehind, eval_time: 60m, exp_alerts: []}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="TieoutBehind", alertstate="firing"}[870s]))
        eval_time: 90m
        exp_samples: [{value: 15}]

  - name: a restart does not hide a backlog
    interval: 1m
    input_series:
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0+60x10 600x9 stale
      - series: tieout_clock_timestamp_seconds{job="a", instance="2"}
        values: _x21 0x30
      - series: tieout_cases_judged_total{job="a", instance="1"}
        values: 0+1000x60
    alert_rule_test:
      - {alertname: TieoutBehind, eval_time: 20m, exp_alerts: []}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="TieoutBehind", alertstate="firing"}[1470s]))
        eval_time: 50m
        exp_samples: [{value: 25}]

  - name: nobody counts the findings, for longer than a hand-over
    interval: 1m
    input_series:
      - series: tieout_partitions_owned{job="a", instance="1"}
        values: 12x60
      - series: tieout_findings_counted_timestamp_seconds{job="a", instance="1"}
        values: 0+60x5 stale _ _ 540+60x10 stale
    alert_rule_test:
      - {alertname: TieoutFindingsUncounted, eval_time: 8m, exp_alerts: []}
      - {alertname: TieoutFindingsUncounted, eval_time: 19m, exp_alerts: []}
      - alertname: TieoutFindingsUncounted
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: No replica counts the findings, so a double charge would not page
              description: >-
                The fault is in Tieout or its monitoring: no replica leads, the leader is not scraped, or its query fails, and then its log says
                "gauges are missing". Since 1970-01-01 00:20:00 +0000 UTC. Watch open_findings meanwhile. Do not take an alert that has just resolved
                to be over.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfindingsuncounted

  - name: the tie-out stalls while the judges keep up
    interval: 1m
    input_series:
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0+60x130
      - series: tieout_tied_timestamp_seconds{job="a", instance="1"}
        values: 0+60x10 600x120
      - series: tieout_tied_timestamp_seconds{job="a", instance="2"}
        values: 0x130
      - series: tieout_clock_timestamp_seconds{job="b", instance="1"}
        values: 600x130
      - series: tieout_tied_timestamp_seconds{job="b", instance="1"}
        values: 600x130
    alert_rule_test:
      - {alertname: TieoutTieOutStalled, eval_time: 100m, exp_alerts: []}
      - alertname: TieoutTieOutStalled
        eval_time: 120m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: Batches and deposits are not being tied out
              description: >-
                No finding opens or clears on them meanwhile, though payments are up to date. See /readyz, and the imports view for a file that is
                unfinished.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttieoutstalled

  - name: The leader stops publishing findings, while a follower never did and another installation is behind altogether
    interval: 1m
    input_series:
      - series: tieout_clock_timestamp_seconds{job="a", instance="1"}
        values: 0+60x40
      - series: tieout_findings_published_timestamp_seconds{job="a", instance="1"}
        values: 0+60x10 600x30
      - series: tieout_findings_published_timestamp_seconds{job="a", instance="2"}
        values: 0x40
      - series: tieout_clock_timestamp_seconds{job="b", instance="1"}
        values: 600x40
      - series: tieout_findings_published_timestamp_seconds{job="b", instance="1"}
        values: 600x40
    alert_rule_test:
      - {alertname: TieoutFindingsUnpublished, eval_time: 22m, exp_alerts: []}
      - alertname: TieoutFindingsUnpublished
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: Changes to findings are not reaching the findings topic
              description: >-
                Whatever reads that topic is not told of them meanwhile, and none is lost. The leader's log says "changes to findings are not being", and why.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfindingsunpublished
