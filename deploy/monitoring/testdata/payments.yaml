rule_files: [../../helm/tieout/files/alerts.yaml]
tests:
  - name: a new double charge pages, and is a ticket once it is old
    interval: 1m
    input_series:
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: _ _ 2x29 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: _ _ 50x29 stale
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: _ _ 60x29 stale
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="INR", age="new", kind="duplicate_charge", action="recover"}
        values: _ _ 1x29 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="INR", age="new", kind="duplicate_charge", action="recover"}
        values: _ _ 900x29 stale
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="duplicate_charge", action="refund"}
        values: _x32 2x20
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="duplicate_charge", action="refund"}
        values: _x32 50x20
    alert_rule_test:
      - {alertname: TieoutDoubleCharge, eval_time: 1m, exp_alerts: []}
      - {alertname: TieoutDoubleCharge, eval_time: 40m, exp_alerts: []}
      - alertname: TieoutDoubleCharge
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme}
            exp_annotations:
              summary: "Payments at acme have been paid twice: 3 in the last 30 minutes"
              description: >-
                acme put one reference through more than once: either we retry where that is not safe, or the fault is theirs. Since 1970-01-01
                00:01:00 +0000 UTC. Paid too much: 900.00 INR 50.00 USD. It has grown in the last 5 minutes. Stop whatever retries, then refund or
                recover the amount_at_risk in open_findings. Do not retry under a new reference, and do not refund the whole payment.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge
      - alertname: TieoutDoubleCharge
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme}
            exp_annotations:
              summary: "Payments at acme have been paid twice: 3 in the last 30 minutes"
              description: >-
                acme put one reference through more than once: either we retry where that is not safe, or the fault is theirs. Since 1970-01-01
                00:01:00 +0000 UTC. Paid too much: 900.00 INR 50.00 USD. It has not grown in the last 5 minutes. Stop whatever retries, then refund or
                recover the amount_at_risk in open_findings. Do not retry under a new reference, and do not refund the whole payment.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge
      - {alertname: TieoutOldDuplicates, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutOldDuplicates
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 50.00 USD was paid twice at acme, and is not back
              description: >-
                Refund or recover the amount_at_risk of each duplicate_charge and duplicate_order in open_findings. Where the action is investigate,
                the order may have been paid in parts.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutoldduplicates

  - name: an order that is paid twice is our fault, unless it may be paid in parts
    interval: 1m
    input_series:
      - series: tieout_open_findings{job="a", instance="1", currency="USD", age="new", kind="duplicate_order", action="refund"}
        values: 1x5
      - series: tieout_open_findings_amount{job="a", instance="1", currency="USD", age="new", kind="duplicate_order", action="refund"}
        values: 25x5
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", currency="USD", age="new", kind="duplicate_order", action="refund"}
        values: 0x5
      - series: tieout_open_findings{job="a", instance="1", currency="USD", age="new", kind="duplicate_order", action="investigate"}
        values: 7x5
      - series: tieout_open_findings_amount{job="a", instance="1", currency="USD", age="new", kind="duplicate_order", action="investigate"}
        values: 700x5
    alert_rule_test:
      - alertname: TieoutDoubleCharge
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations:
              summary: "Orders have been paid twice: 1 in the last 30 minutes"
              description: >-
                The fault is most likely ours: one order was paid under several references. Since 1970-01-01 00:00:00 +0000 UTC. Paid too much: 25.00
                USD. It has grown in the last 5 minutes. Stop whatever retries, then refund or recover the amount_at_risk in open_findings. Do not
                retry under a new reference, and do not refund the whole payment.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge

  - name: a hand-over neither doubles a page nor ends it
    interval: 1m
    input_series:
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 1x3 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 25x3 stale
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 60x3 stale
      - series: tieout_open_findings{job="a", instance="2", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: _ _ 1x3 stale _ _ 1x9
      - series: tieout_open_findings_amount{job="a", instance="2", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: _ _ 25x3 stale _ _ 25x9
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="2", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: _ _ 60x3 stale _ _ 60x9
    alert_rule_test:
      - alertname: TieoutDoubleCharge
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme}
            exp_annotations:
              summary: "Payments at acme have been paid twice: 1 in the last 30 minutes"
              description: >-
                acme put one reference through more than once: either we retry where that is not safe, or the fault is theirs. Since 1970-01-01
                00:01:00 +0000 UTC. Paid too much: 25.00 USD. It has grown in the last 5 minutes. Stop whatever retries, then refund or recover the
                amount_at_risk in open_findings. Do not retry under a new reference, and do not refund the whole payment.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="TieoutDoubleCharge", alertstate="firing"}[930s]))
        eval_time: 15m
        exp_samples: [{value: 16}]

  - name: installations do not mix
    interval: 1m
    input_series:
      - series: tieout_open_findings{job="a", instance="1", namespace="live", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 1x5
      - series: tieout_open_findings_amount{job="a", instance="1", namespace="live", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 25x5
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", namespace="live", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 60x5
      - series: tieout_open_findings{job="a", instance="1", namespace="test", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 4x5
      - series: tieout_open_findings_amount{job="a", instance="1", namespace="test", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 100x5
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", namespace="test", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 120x5
      - series: tieout_open_findings{job="b", instance="1", namespace="live", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 2x5
      - series: tieout_open_findings_amount{job="b", instance="1", namespace="live", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 50x5
      - series: tieout_open_findings_since_timestamp_seconds{job="b", instance="1", namespace="live", provider="acme", currency="USD", age="new", kind="duplicate_charge", action="refund"}
        values: 180x5
    alert_rule_test:
      - alertname: TieoutDoubleCharge
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme, namespace: live}
            exp_annotations:
              summary: "Payments at acme have been paid twice: 1 in the last 30 minutes"
              description: >-
                acme put one reference through more than once: either we retry where that is not safe, or the fault is theirs. Since 1970-01-01
                00:01:00 +0000 UTC. Paid too much: 25.00 USD. It has grown in the last 5 minutes. Stop whatever retries, then refund or recover the
                amount_at_risk in open_findings. Do not retry under a new reference, and do not refund the whole payment.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge
          - exp_labels: {severity: critical, job: a, provider: acme, namespace: test}
            exp_annotations:
              summary: "Payments at acme have been paid twice: 4 in the last 30 minutes"
              description: >-
                acme put one reference through more than once: either we retry where that is not safe, or the fault is theirs. Since 1970-01-01
                00:02:00 +0000 UTC. Paid too much: 100.00 USD. It has grown in the last 5 minutes. Stop whatever retries, then refund or recover the
                amount_at_risk in open_findings. Do not retry under a new reference, and do not refund the whole payment.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge
          - exp_labels: {severity: critical, job: b, provider: acme, namespace: live}
            exp_annotations:
              summary: "Payments at acme have been paid twice: 2 in the last 30 minutes"
              description: >-
                acme put one reference through more than once: either we retry where that is not safe, or the fault is theirs. Since 1970-01-01
                00:03:00 +0000 UTC. Paid too much: 50.00 USD. It has grown in the last 5 minutes. Stop whatever retries, then refund or recover the
                amount_at_risk in open_findings. Do not retry under a new reference, and do not refund the whole payment.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge

  - name: history raises nothing
    interval: 1m
    input_series:
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="history", kind="duplicate_charge", action="refund"}
        values: 900x60
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="history", kind="duplicate_charge", action="refund"}
        values: 90000x60
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="history", kind="orphaned_timeout", action="book_payment"}
        values: 900x60
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="history", kind="orphaned_timeout", action="book_payment"}
        values: 90000x60
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="history", kind="orphaned_timeout", action="check_status"}
        values: 90000x60
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="history", kind="orphaned_timeout", action="investigate"}
        values: 90000x60
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="history", kind="chargeback", action="investigate"}
        values: 90000x60
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="USD", age="history"}
        values: 450000x60
      - series: tieout_page_above_amount{job="a", instance="1", currency="USD"}
        values: 10000x120
    alert_rule_test:
      - {alertname: TieoutDoubleCharge, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutOldDuplicates, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutPaymentsUnbooked, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutPaymentsStillUnbooked, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutTimeoutsUnresolved, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutPaymentsParked, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutFindingsOpen, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutMoneyAtRisk, eval_time: 50m, exp_alerts: []}
      - {alertname: TieoutMoneyStillAtRisk, eval_time: 50m, exp_alerts: []}

  - name: an outage is one page, and what it leaves behind is none
    interval: 1m
    input_series:
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="answered"}
        values: 0+50x10 500x19 550+50x60
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="unanswered"}
        values: 0x10 50+50x19 1000x60
      - series: tieout_payment_calls_total{job="a", instance="2", provider="acme", result="answered"}
        values: 0+50x10 500x19 550+50x60
      - series: tieout_payment_calls_total{job="a", instance="2", provider="acme", result="unanswered"}
        values: 0x10 50+50x19 1000x60
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="new", kind="orphaned_timeout", action="check_status"}
        values: _x13 2500+2500x18 stale
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="new", kind="orphaned_timeout", action="book_payment"}
        values: _x32 700x30 stale
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="USD", age="new"}
        values: _x11 20000x51 stale
      - series: tieout_page_above_amount{job="a", instance="1", currency="USD"}
        values: 10000x120
    alert_rule_test:
      - {alertname: TieoutProviderDown, eval_time: 10m, exp_alerts: []}
      - {alertname: TieoutProviderDown, eval_time: 50m, exp_alerts: []}
      - alertname: TieoutProviderDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme}
            exp_annotations:
              summary: acme is not answering our payment calls
              description: >-
                The fault is at acme, or on our way to it. Since 1970-01-01 00:12:00 +0000 UTC. Calls with no answer in the last 5 minutes: 400 of
                500, and more keep coming. Money in doubt: 5000.00 USD. Send new payments elsewhere if you can. These customers may have paid: do not
                retry under a new reference or at another provider, and do not mark the payments failed.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutproviderdown
      - {alertname: TieoutMoneyAtRisk, eval_time: 17m, exp_alerts: []}
      - {alertname: TieoutMoneyAtRisk, eval_time: 30m, exp_alerts: []}
      - {alertname: TieoutMoneyAtRisk, eval_time: 60m, exp_alerts: []}
      - {alertname: TieoutPaymentsUnbooked, eval_time: 40m, exp_alerts: []}
      - {alertname: TieoutPaymentsUnbooked, eval_time: 60m, exp_alerts: []}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="TieoutProviderDown", alertstate="firing"}[1590s]))
        eval_time: 40m
        exp_samples: [{value: 27}]

  - name: a few timeouts, or many among far more answers, are no outage
    interval: 1m
    input_series:
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="answered"}
        values: 0x30
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="unanswered"}
        values: 0+1x30
      - series: tieout_payment_calls_total{job="a", instance="1", provider="busy", result="answered"}
        values: 0+1000x30
      - series: tieout_payment_calls_total{job="a", instance="1", provider="busy", result="unanswered"}
        values: 0+20x30
    alert_rule_test:
      - {alertname: TieoutProviderDown, eval_time: 20m, exp_alerts: []}

  - name: with look-ups failing too, three timeouts are an outage, which holds when we stop calling
    interval: 1m
    input_series:
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="answered"}
        values: 0x60 1+1x30
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="unanswered"}
        values: 0x5 1+1x4 5x90
      - series: tieout_breaker_open{job="a", instance="1", provider="acme"}
        values: 0x5 1x90
    alert_rule_test:
      - alertname: TieoutProviderDown
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme}
            exp_annotations:
              summary: acme is not answering our payment calls
              description: >-
                The fault is at acme, or on our way to it. Since 1970-01-01 00:08:00 +0000 UTC. Calls with no answer in the last 5 minutes: 0 of 0,
                and none in the last 2. Money in doubt: none so far. Send new payments elsewhere if you can. These customers may have paid: do not
                retry under a new reference or at another provider, and do not mark the payments failed.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutproviderdown
      - {alertname: TieoutProviderDown, eval_time: 75m, exp_alerts: []}
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="TieoutProviderDown", alertstate="firing"}[3030s]))
        eval_time: 60m
        exp_samples: [{value: 51}]

  - name: a feed that stops pages until it is heard, through a quiet night too
    interval: 1m
    input_series:
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="answered"}
        values: 0+10x170 1700x200
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="unanswered"}
        values: 0x370
      - series: tieout_feed_events_total{job="a", instance="1", provider="acme"}
        values: 0+10x120 1200x199 1210+10x50
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="new", kind="unconfirmed_success", action="check_status"}
        values: _x140 250x20 stale
    alert_rule_test:
      - {alertname: TieoutFeedSilent, eval_time: 130m, exp_alerts: []}
      - {alertname: TieoutFeedSilent, eval_time: 340m, exp_alerts: []}
      - alertname: TieoutFeedSilent
        eval_time: 145m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme}
            exp_annotations:
              summary: The feed of acme has gone quiet while payments flow
              description: >-
                The fault is at acme, or in whatever brings its webhooks or feed to Tieout. Since about 1970-01-01 01:59:00 +0000 UTC. In the last 15
                minutes: 0 statuses for 150 calls. Each further payment adds to those in which a double charge would go unseen. Money whose
                confirmation is overdue: 250.00 USD. Find where the statuses stop, and have them sent again. Do not reverse or retry the unconfirmed
                payments.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfeedsilent
    promql_expr_test:
      - expr: sum(count_over_time(ALERTS{alertname="TieoutFeedSilent", alertstate="firing"}[10890s]))
        eval_time: 320m
        exp_samples: [{value: 182}]

  - name: a quiet night, an hourly feed and a provider with no feed are not silence
    interval: 1m
    input_series:
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="answered"}
        values: 0+10x120 1200x120
      - series: tieout_payment_calls_total{job="a", instance="1", provider="acme", result="unanswered"}
        values: 0x240
      - series: tieout_feed_events_total{job="a", instance="1", provider="acme"}
        values: 0+10x120 1200x120
      - series: tieout_payment_calls_total{job="a", instance="1", provider="hourly", result="answered"}
        values: 0+10x240
      - series: tieout_payment_calls_total{job="a", instance="1", provider="hourly", result="unanswered"}
        values: 0x240
      - series: tieout_feed_events_total{job="a", instance="1", provider="hourly"}
        values: 0x49 600x59 1200x59 1800x59 2400x10
      - series: tieout_payment_calls_total{job="a", instance="1", provider="none", result="answered"}
        values: 0+10x240
      - series: tieout_payment_calls_total{job="a", instance="1", provider="none", result="unanswered"}
        values: 0x240
      - series: tieout_feed_events_total{job="a", instance="1", provider="none"}
        values: 0x240
    alert_rule_test:
      - {alertname: TieoutFeedSilent, eval_time: 100m, exp_alerts: []}
      - {alertname: TieoutFeedSilent, eval_time: 150m, exp_alerts: []}
      - {alertname: TieoutFeedSilent, eval_time: 210m, exp_alerts: []}
      - {alertname: TieoutFeedSilent, eval_time: 225m, exp_alerts: []}

  - name: five payments that our books missed page, and one does not
    interval: 1m
    input_series:
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="new", kind="orphaned_timeout", action="book_payment"}
        values: 1x30
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="new", kind="orphaned_timeout", action="book_payment"}
        values: 25x30
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", provider="acme", currency="USD", age="new", kind="orphaned_timeout", action="book_payment"}
        values: 60x30
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="new", kind="status_mismatch", action="book_payment"}
        values: _x10 4+1x20
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="new", kind="status_mismatch", action="book_payment"}
        values: _x10 100+25x20
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", provider="acme", currency="USD", age="new", kind="status_mismatch", action="book_payment"}
        values: _x10 600x20
    alert_rule_test:
      - {alertname: TieoutPaymentsUnbooked, eval_time: 9m, exp_alerts: []}
      - alertname: TieoutPaymentsUnbooked
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme}
            exp_annotations:
              summary: 10 payments went through at acme, and our books did not hear
              description: >-
                The fault is most likely ours: acme has the money, and whatever books its results is losing them. Since 1970-01-01 00:01:00 +0000 UTC.
                Not booked: 250.00 USD. It has grown in the last 5 minutes. Mend that, and book the payments whose action in open_findings is
                book_payment. Do not retry them, or ask the customers to pay again.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutpaymentsunbooked

  - name: each currency and installation has its own limit, and only new money pages
    interval: 1m
    input_series:
      - series: tieout_page_above_amount{job="a", instance="1", currency="USD"}
        values: 10000x120
      - series: tieout_page_above_amount{job="a", instance="2", currency="USD"}
        values: 10000x120
      - series: tieout_page_above_amount{job="a", instance="1", currency="INR"}
        values: 1000000x120
      - series: tieout_page_above_amount{job="b", instance="1", currency="USD"}
        values: 50000x120
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="USD", age="new"}
        values: 9000x9 12000.5x20 0x30
      - series: tieout_at_risk_amount{job="a", instance="2", provider="acme", currency="USD", age="new"}
        values: 9000x9 stale
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="USD", age="standing"}
        values: 0x30 12000.5x30
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="INR", age="new"}
        values: 900000x60
      - series: tieout_at_risk_amount{job="b", instance="1", provider="acme", currency="USD", age="new"}
        values: 20000x60
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="new", kind="amount_mismatch", action="investigate"}
        values: 2x30
      - series: tieout_open_findings_since_timestamp_seconds{job="a", instance="1", provider="acme", currency="USD", age="new", kind="amount_mismatch", action="investigate"}
        values: 300x30
      - series: tieout_open_findings{job="a", instance="1", provider="acme", currency="USD", age="new", kind="unknown_reference", action="investigate"}
        values: 1x30
    alert_rule_test:
      - {alertname: TieoutMoneyAtRisk, eval_time: 9m, exp_alerts: []}
      - {alertname: TieoutMoneyAtRisk, eval_time: 40m, exp_alerts: []}
      - alertname: TieoutMoneyAtRisk
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 12000.50 USD has come at risk at acme in the last 30 minutes
              description: >-
                Our books and the provider's disagree, and the kinds of finding say whose fault that is: 2 amount_mismatch 1 unknown_reference. Since
                1970-01-01 00:05:00 +0000 UTC. It has not grown in the last 5 minutes. Follow each finding's action in open_findings, the largest
                first. Do not retry, refund or reverse a payment unless its action says so.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutmoneyatrisk
      - {alertname: TieoutMoneyStillAtRisk, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutMoneyStillAtRisk
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 12000.50 USD is at risk at acme, which is over the limit
              description: >-
                Work through open_findings, the largest amount_at_risk first.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutmoneystillatrisk

  - name: a currency with no limit is a ticket, until it has one
    interval: 1m
    input_series:
      - series: tieout_page_above_amount{job="a", instance="1", currency="UGX"}
        values: _x10 40000000x20
      - series: tieout_page_above_amount{job="b", instance="1", currency="UGX"}
        values: 40000000x30
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="UGX", age="new"}
        values: 5000x30
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="RWF", age="new"}
        values: 0x30
      - series: tieout_at_risk_amount{job="a", instance="1", provider="acme", currency="RWF", age="history"}
        values: 5000x30
    alert_rule_test:
      - alertname: TieoutLimitMissing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, currency: UGX}
            exp_annotations:
              summary: Money is at risk in UGX, and no amount of it would page
              description: See how much in open_findings, then give UGX a limit under page_above in the policy.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutlimitmissing
      - {alertname: TieoutLimitMissing, eval_time: 20m, exp_alerts: []}

  - name: a finding that stands is in one ticket, until it clears
    interval: 1m
    input_series:
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="orphaned_timeout", action="book_payment"}
        values: 1x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="orphaned_timeout", action="check_status"}
        values: 2x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="orphaned_timeout", action="retry_same_reference"}
        values: 4x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="orphaned_timeout", action="investigate"}
        values: 8x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="stuck_pending", action="investigate"}
        values: 16x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="missing_settlement", action="chase_provider"}
        values: 32x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="history", kind="missing_settlement", action="chase_provider"}
        values: 64x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="history", kind="missing_deposit", action="chase_provider"}
        values: 128x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="fee_mismatch", action="chase_provider"}
        values: 256x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="standing", kind="unbooked_result", action="mark_failed"}
        values: 0x20 stale
      - series: tieout_open_findings_amount{job="a", instance="1", provider="acme", currency="USD", age="new", kind="orphaned_timeout", action="wait"}
        values: 512x20 stale
    alert_rule_test:
      - alertname: TieoutPaymentsStillUnbooked
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 1.00 USD was paid at acme, and is still not in our books
              description: >-
                Book the payments whose action in open_findings is book_payment. Do not retry them.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutpaymentsstillunbooked
      - {alertname: TieoutPaymentsStillUnbooked, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutTimeoutsUnresolved
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 6.00 USD in timeouts at acme is still unresolved
              description: >-
                Follow the action of each orphaned_timeout in open_findings. Retry only where it is retry_same_reference, and never under a new
                reference.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttimeoutsunresolved
      - {alertname: TieoutTimeoutsUnresolved, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutPaymentsParked
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 24.00 USD at acme needs a person to find out what happened
              description: >-
                Asking and retrying have settled nothing. Look the payments up with the provider, and publish each result as an attempt.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutpaymentsparked
      - {alertname: TieoutPaymentsParked, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutSettlementOverdue
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 96.00 USD collected at acme is overdue in its reports
              description: >-
                If the imports view has every report, send the provider the references of the missing_settlement findings.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutsettlementoverdue
      - {alertname: TieoutSettlementOverdue, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutDepositOverdue
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: 128.00 USD paid out by acme has not reached the bank
              description: >-
                If the imports view has every statement, ask the provider for the bank's reference of each payout that the batches view shows as
                missing.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdepositoverdue
      - {alertname: TieoutDepositOverdue, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutFindingsOpen
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD, kind: fee_mismatch}
            exp_annotations:
              summary: 256.00 USD at acme has an open fee_mismatch
              description: >-
                Follow each finding's action in open_findings.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfindingsopen
      - {alertname: TieoutFindingsOpen, eval_time: 30m, exp_alerts: []}

  - name: a late report is one ticket with the total, through a slow hand-over
    interval: 1m
    input_series:
      - series: tieout_late_report_amount{job="a", instance="1", provider="acme", currency="USD"}
        values: 8000x10 stale
      - series: tieout_late_report_amount{job="a", instance="2", provider="acme", currency="USD"}
        values: _x20 8000x10 stale
    alert_rule_test:
      - alertname: TieoutReportLate
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, currency: USD}
            exp_annotations:
              summary: A settlement report from acme has not come
              description: >-
                8000.00 USD is overdue. The late_reports view has the days, and the imports view the files that did come.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutreportlate
      - {alertname: TieoutReportLate, eval_time: 3m, exp_alerts: []}
      - {alertname: TieoutReportLate, eval_time: 50m, exp_alerts: []}
