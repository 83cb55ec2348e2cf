rule_files: [../../helm/tieout/files/alerts.yaml]
tests:
  - name: a breaker is a ticket while there is something to ask
    interval: 1m
    input_series:
      - series: tieout_breaker_open{job="a", instance="1", provider="acme", account="eu"}
        values: 1x60
      - series: tieout_status_checks_total{job="a", instance="1", provider="acme", result="error", account="eu"}
        values: 0+2x20 40x40
      - series: tieout_breaker_open{job="a", instance="1", provider="acme", account="us"}
        values: 0x60
      - series: tieout_status_checks_total{job="a", instance="1", provider="acme", result="error", account="us"}
        values: 0+2x60
    alert_rule_test:
      - {alertname: TieoutBreakerOpen, eval_time: 5m, exp_alerts: []}
      - {alertname: TieoutBreakerOpen, eval_time: 40m, exp_alerts: []}
      - alertname: TieoutBreakerOpen
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme, account: eu}
            exp_annotations:
              summary: Look-ups at acme (eu) keep failing
              description: >-
                Timeouts there stay unresolved until it answers. The status_checks view has the errors. Tieout keeps trying, and needs no restart.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutbreakeropen
      - {alertname: TieoutCredentialsRefused, eval_time: 15m, exp_alerts: []}

  - name: credentials are refused more than once
    interval: 1m
    input_series:
      - series: tieout_status_checks_total{job="a", instance="1", provider="acme", result="refused"}
        values: 0+2x10 20x30
      - series: tieout_feed_pages_total{job="a", instance="1", provider="bills", result="refused"}
        values: 0+2x10 20x30
      - series: tieout_status_checks_total{job="a", instance="1", provider="acme", result="refused", account="once"}
        values: 0 1x40
    alert_rule_test:
      - alertname: TieoutCredentialsRefused
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme}
            exp_annotations:
              summary: acme refuses Tieout's credentials
              description: >-
                Its look-ups or its feed fail meanwhile. Renew the secret that the policy names for it, and restart Tieout.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutcredentialsrefused
          - exp_labels: {severity: warning, job: a, provider: bills}
            exp_annotations:
              summary: bills refuses Tieout's credentials
              description: >-
                Its look-ups or its feed fail meanwhile. Renew the secret that the policy names for it, and restart Tieout.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutcredentialsrefused
      - {alertname: TieoutCredentialsRefused, eval_time: 30m, exp_alerts: []}

  - name: bad webhooks count only when no good one comes
    interval: 1m
    input_series:
      - series: tieout_webhooks_total{job="a", instance="1", provider="acme", result="refused"}
        values: 0+5x60
      - series: tieout_webhooks_total{job="a", instance="1", provider="acme", result="accepted"}
        values: 0+1x20 20x40
    alert_rule_test:
      - {alertname: TieoutWebhooksRefused, eval_time: 25m, exp_alerts: []}
      - alertname: TieoutWebhooksRefused
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: acme}
            exp_annotations:
              summary: Tieout refuses every webhook for acme
              description: >-
                The secret may have changed there, and the log has the reason. Add the new secret to the policy's list, then have the provider deliver
                again.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutwebhooksrefused

  - name: a feed gives errors and no page
    interval: 1m
    input_series:
      - series: tieout_feed_pages_total{job="a", instance="1", provider="bills", result="error"}
        values: 0+2x60
      - series: tieout_feed_pages_total{job="a", instance="1", provider="bills", result="read"}
        values: 0+1x20 20x40
    alert_rule_test:
      - {alertname: TieoutFeedUnreadable, eval_time: 25m, exp_alerts: []}
      - alertname: TieoutFeedUnreadable
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, provider: bills}
            exp_annotations:
              summary: The feed of bills cannot be pulled
              description: >-
                Findings there may rest on missing statuses. The log has the error. Tieout carries on from its cursor once the feed answers.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfeedunreadable

  - name: a source fails again and again
    interval: 1m
    input_series:
      - series: tieout_source_errors_total{job="a", instance="1", source="bank"}
        values: 0 1x39 2x4 3x4 4x4 5x4 6x4 7x4
    alert_rule_test:
      - {alertname: TieoutSourceFailing, eval_time: 10m, exp_alerts: []}
      - {alertname: TieoutSourceFailing, eval_time: 30m, exp_alerts: []}
      - alertname: TieoutSourceFailing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, source: bank}
            exp_annotations:
              summary: Files cannot be fetched from bank
              description: >-
                Its reports and statements will fall overdue. The log has the error, which may be a refused key or password.
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutsourcefailing

  - name: rejects rise above their usual trickle
    interval: 1m
    input_series:
      - series: tieout_rejected_total{job="a", instance="1"}
        values: 0+1x720 730+10x40
      - series: tieout_events_total{job="a", instance="1", type="attempt"}
        values: 0+10000x760
    alert_rule_test:
      - {alertname: TieoutRejectsRising, eval_time: 719m, exp_alerts: []}
      - alertname: TieoutRejectsRising
        eval_time: 740m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: 150 records could not be read in the last 15 minutes
              description: >-
                Findings may be missed or wrong without them. The rejected view has the reasons. Mend the producer or the mapping, then run: tieout
                replay
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutrejectsrising

  - name: a steady share of rejects stays a ticket
    interval: 1m
    input_series:
      - series: tieout_rejected_total{job="a", instance="1"}
        values: 0+10x720
      - series: tieout_events_total{job="a", instance="1", type="attempt"}
        values: 0+100x720
    alert_rule_test:
      - alertname: TieoutRejectsRising
        eval_time: 719m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: 150 records could not be read in the last 15 minutes
              description: >-
                Findings may be missed or wrong without them. The rejected view has the reasons. Mend the producer or the mapping, then run: tieout
                replay
              runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutrejectsrising
