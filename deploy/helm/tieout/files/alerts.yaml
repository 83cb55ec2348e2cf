# Prometheus 2.42 or later. docs/monitoring.md explains these rules, and docs/runbook.md what to do about each.
#
# critical is a page, and warning a ticket. An installation is one cluster, namespace and job.
# Only the leader has gauges of findings. Taking the max counts them once while two replicas show them,
# and keep_firing_for bridges the moment when none does.
groups:
  - name: tieout-payments
    interval: 30s
    rules:
      - alert: TieoutDoubleCharge
        expr: |
          max by (cluster, namespace, job, provider) (
            sum without (currency, kind, action) (tieout_open_findings{age="new", kind=~"duplicate_charge|duplicate_order", action=~"refund|recover"})
          )
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ with $labels.provider }}Payments at {{ . }}{{ else }}Orders{{ end }} have been paid twice: {{ $value }} in the last 30 minutes
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q,provider=%q,kind=~'duplicate_charge|duplicate_order',action=~'refund|recover'" $labels.cluster $labels.namespace $labels.job $labels.provider -}}
            {{ with $labels.provider }}{{ . }} put one reference through more than once: either we retry where that is not safe, or the fault is theirs.
            {{- else }}The fault is most likely ours: one order was paid under several references.{{ end }}
            {{ range printf "min(tieout_open_findings_since_timestamp_seconds{%s,age='new'})" $of | query }}Since {{ .Value | humanizeTimestamp }}.{{ end }}
            Paid too much:
            {{- range printf "max by (currency) (sum by (instance, currency) (tieout_open_findings_amount{%s,age='new'}))" $of | query | sortByLabel "currency" }} {{ printf "%.2f" .Value }} {{ .Labels.currency }}{{ else }} none so far{{ end }}.
            {{ if printf "max(sum by (instance) (tieout_open_findings{%s,age!='history'})) > (max(sum by (instance) (tieout_open_findings{%[1]s,age!='history'} offset 5m)) or vector(0))" $of | query }}It has grown{{ else }}It has not grown{{ end }} in the last 5 minutes.
            Stop whatever retries, then refund or recover the amount_at_risk in open_findings.
            Do not retry under a new reference, and do not refund the whole payment.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdoublecharge

      # A quarter of the calls go unanswered: ten of them, or three if look-ups fail too.
      # Once we stop calling, it holds for as long as look-ups fail.
      - alert: TieoutProviderDown
        expr: |
          (
            sum by (cluster, namespace, job, provider) (increase(tieout_payment_calls_total{result="unanswered"}[5m]))
            > sum by (cluster, namespace, job, provider) (increase(tieout_payment_calls_total{result="answered"}[5m])) / 3
            and (
              sum by (cluster, namespace, job, provider) (increase(tieout_payment_calls_total{result="unanswered"}[5m])) >= 10
              or sum by (cluster, namespace, job, provider) (increase(tieout_payment_calls_total{result="unanswered"}[5m])) >= 3
              and max by (cluster, namespace, job, provider) (tieout_breaker_open) == 1
            )
          ) or (
            max by (cluster, namespace, job, provider) (ALERTS{alertname="TieoutProviderDown", alertstate="firing"})
            and max by (cluster, namespace, job, provider) (tieout_breaker_open) == 1
            unless sum by (cluster, namespace, job, provider) (increase(tieout_payment_calls_total{result="answered"}[5m])) > 0
          )
        for: 2m
        keep_firing_for: 10m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.provider }} is not answering our payment calls
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q,provider=%q" $labels.cluster $labels.namespace $labels.job $labels.provider -}}
            The fault is at {{ $labels.provider }}, or on our way to it.
            {{ range printf "min(ALERTS_FOR_STATE{alertname='TieoutProviderDown',%s})" $of | query }}Since {{ .Value | humanizeTimestamp }}.{{ end }}
            Calls with no answer in the last 5 minutes:
            {{ range printf "sum(increase(tieout_payment_calls_total{%s,result='unanswered'}[5m]))" $of | query }}{{ printf "%.0f" .Value }}{{ end }} of
            {{ range printf "sum(increase(tieout_payment_calls_total{%s}[5m]))" $of | query }}{{ printf "%.0f" .Value }}{{ end }},
            {{ if printf "sum(increase(tieout_payment_calls_total{%s,result='unanswered'}[2m])) > 0" $of | query }}and more keep coming{{ else }}and none in the last 2{{ end }}.
            {{- $of = print $of ",kind='orphaned_timeout'" }} Money in doubt:
            {{- range printf "max by (currency) (sum by (instance, currency) (tieout_open_findings_amount{%s,age!='history'}))" $of | query | sortByLabel "currency" }} {{ printf "%.2f" .Value }} {{ .Labels.currency }}{{ else }} none so far{{ end }}.
            Send new payments elsewhere if you can. These customers may have paid:
            do not retry under a new reference or at another provider, and do not mark the payments failed.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutproviderdown

      # Twenty statuses were to be expected, and under a tenth came. The usual number for each call is the day's
      # lower quartile, which is 0 for a feed that comes in bursts. It holds until something is heard, through a quiet night too.
      - alert: TieoutFeedSilent
        expr: |
          (
            sum by (cluster, namespace, job, provider) (increase(tieout_payment_calls_total{result="answered"}[15m]))
            * clamp_max(quantile_over_time(0.25, (
              sum by (cluster, namespace, job, provider) (increase(tieout_feed_events_total[15m]))
              / (sum by (cluster, namespace, job, provider) (increase(tieout_payment_calls_total{result="answered"}[15m])) > 0)
            )[1d:15m] offset 30m), 1)
            >= 20
          ) > 10 * sum by (cluster, namespace, job, provider) (increase(tieout_feed_events_total[15m]))
          or (
            max by (cluster, namespace, job, provider) (ALERTS{alertname="TieoutFeedSilent", alertstate="firing"})
            and sum by (cluster, namespace, job, provider) (increase(tieout_feed_events_total[1d])) > 0
            unless sum by (cluster, namespace, job, provider) (increase(tieout_feed_events_total[15m])) > 0
          )
        for: 5m
        keep_firing_for: 10m
        labels:
          severity: critical
        annotations:
          summary: The feed of {{ $labels.provider }} has gone quiet while payments flow
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q,provider=%q" $labels.cluster $labels.namespace $labels.job $labels.provider -}}
            The fault is at {{ $labels.provider }}, or in whatever brings its webhooks or feed to Tieout.
            {{ range printf "min(ALERTS_FOR_STATE{alertname='TieoutFeedSilent',%s}) - 900" $of | query }}Since about {{ .Value | humanizeTimestamp }}.{{ end }}
            In the last 15 minutes:
            {{ range printf "sum(increase(tieout_feed_events_total{%s}[15m]))" $of | query }}{{ printf "%.0f" .Value }}{{ end }} statuses for
            {{ range printf "sum(increase(tieout_payment_calls_total{%s,result='answered'}[15m]))" $of | query }}{{ printf "%.0f" .Value }}{{ end }} calls.
            Each further payment adds to those in which a double charge would go unseen.
            {{- $of = print $of ",kind='unconfirmed_success'" }} Money whose confirmation is overdue:
            {{- range printf "max by (currency) (sum by (instance, currency) (tieout_open_findings_amount{%s,age!='history'}))" $of | query | sortByLabel "currency" }} {{ printf "%.2f" .Value }} {{ .Labels.currency }}{{ else }} none so far{{ end }}.
            Find where the statuses stop, and have them sent again. Do not reverse or retry the unconfirmed payments.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfeedsilent

      # This and the next stay quiet for a while after an outage, whose page has said what it leaves behind.
      - alert: TieoutPaymentsUnbooked
        expr: |
          max by (cluster, namespace, job, provider) (sum without (currency, kind) (tieout_open_findings{age="new", action="book_payment"})) >= 5
          unless on (cluster, namespace, job, provider)
            max_over_time(ALERTS{alertname=~"TieoutProviderDown|TieoutFeedSilent", alertstate="firing"}[30m])
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $value }} payments went through at {{ $labels.provider }}, and our books did not hear
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q,provider=%q,action='book_payment'" $labels.cluster $labels.namespace $labels.job $labels.provider -}}
            The fault is most likely ours: {{ $labels.provider }} has the money, and whatever books its results is losing them.
            {{ range printf "min(tieout_open_findings_since_timestamp_seconds{%s,age='new'})" $of | query }}Since {{ .Value | humanizeTimestamp }}.{{ end }}
            Not booked:
            {{- range printf "max by (currency) (sum by (instance, currency) (tieout_open_findings_amount{%s,age='new'}))" $of | query | sortByLabel "currency" }} {{ printf "%.2f" .Value }} {{ .Labels.currency }}{{ else }} none so far{{ end }}.
            {{ if printf "max(sum by (instance) (tieout_open_findings{%s,age!='history'})) > (max(sum by (instance) (tieout_open_findings{%[1]s,age!='history'} offset 5m)) or vector(0))" $of | query }}It has grown{{ else }}It has not grown{{ end }} in the last 5 minutes.
            Mend that, and book the payments whose action in open_findings is book_payment. Do not retry them, or ask the customers to pay again.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutpaymentsunbooked

      - alert: TieoutMoneyAtRisk
        expr: |
          max by (cluster, namespace, job, provider, currency) (tieout_at_risk_amount{age="new"})
          > on (cluster, namespace, job, currency) group_left max by (cluster, namespace, job, currency) (tieout_page_above_amount)
          unless on (cluster, namespace, job, provider)
            max_over_time(ALERTS{alertname=~"TieoutProviderDown|TieoutFeedSilent", alertstate="firing"}[30m])
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} has come at risk {{ with $labels.provider }}at {{ . }}{{ else }}in orders{{ end }} in the last 30 minutes
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q,provider=%q,currency=%q" $labels.cluster $labels.namespace $labels.job $labels.provider $labels.currency -}}
            Our books and the provider's disagree, and the kinds of finding say whose fault that is:
            {{- range printf "max by (kind) (sum by (instance, kind) (tieout_open_findings{%s,age='new'}))" $of | query | sortByLabel "kind" }} {{ .Value }} {{ .Labels.kind }}{{ end }}.
            {{ range printf "min(tieout_open_findings_since_timestamp_seconds{%s,age='new'})" $of | query }}Since {{ .Value | humanizeTimestamp }}.{{ end }}
            {{ if printf "max(sum by (instance) (tieout_at_risk_amount{%s,age!='history'})) > (max(sum by (instance) (tieout_at_risk_amount{%[1]s,age!='history'} offset 5m)) or vector(0))" $of | query }}It has grown{{ else }}It has not grown{{ end }} in the last 5 minutes.
            Follow each finding's action in open_findings, the largest first. Do not retry, refund or reverse a payment unless its action says so.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutmoneyatrisk

      - alert: TieoutOldDuplicates
        expr: |
          max by (cluster, namespace, job, provider, currency) (
            sum without (age, kind, action) (tieout_open_findings_amount{age="standing", kind=~"duplicate_charge|duplicate_order"})
          )
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} was paid twice {{ with $labels.provider }}at {{ . }}{{ else }}in orders{{ end }}, and is not back
          description: >-
            Refund or recover the amount_at_risk of each duplicate_charge and duplicate_order in open_findings. Where the action is investigate, the order may have been paid in parts.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutoldduplicates

      - alert: TieoutPaymentsStillUnbooked
        expr: |
          max by (cluster, namespace, job, provider, currency) (
            sum without (age, kind, action) (tieout_open_findings_amount{age="standing", action="book_payment"})
          )
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} was paid at {{ $labels.provider }}, and is still not in our books
          description: >-
            Book the payments whose action in open_findings is book_payment. Do not retry them.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutpaymentsstillunbooked

      - alert: TieoutTimeoutsUnresolved
        expr: |
          max by (cluster, namespace, job, provider, currency) (
            sum without (age, kind, action) (tieout_open_findings_amount{age="standing", kind="orphaned_timeout", action=~"check_status|wait|retry_same_reference"})
          )
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} in timeouts at {{ $labels.provider }} is still unresolved
          description: >-
            Follow the action of each orphaned_timeout in open_findings. Retry only where it is retry_same_reference, and never under a new reference.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttimeoutsunresolved

      - alert: TieoutPaymentsParked
        expr: |
          max by (cluster, namespace, job, provider, currency) (
            sum without (age, kind, action) (tieout_open_findings_amount{age="standing", kind=~"orphaned_timeout|stuck_pending|unreported_payment", action="investigate"})
          )
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} at {{ $labels.provider }} needs a person to find out what happened
          description: >-
            Asking and retrying have settled nothing. Look the payments up with the provider, and publish each result as an attempt.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutpaymentsparked

      - alert: TieoutSettlementOverdue
        expr: |
          max by (cluster, namespace, job, provider, currency) (
            sum without (age, kind, action) (tieout_open_findings_amount{kind="missing_settlement"})
          )
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} collected at {{ $labels.provider }} is overdue in its reports
          description: >-
            If the imports view has every report, send the provider the references of the missing_settlement findings.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutsettlementoverdue

      - alert: TieoutDepositOverdue
        expr: |
          max by (cluster, namespace, job, provider, currency) (
            sum without (age, kind, action) (tieout_open_findings_amount{kind="missing_deposit"})
          )
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} paid out by {{ $labels.provider }} has not reached the bank
          description: >-
            If the imports view has every statement, ask the provider for the bank's reference of each payout that the batches view shows as missing.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutdepositoverdue

      # Every kind that has no ticket of its own.
      - alert: TieoutFindingsOpen
        expr: |
          max by (cluster, namespace, job, provider, currency, kind) (
            sum without (age, action) (tieout_open_findings_amount{
              age="standing", action!~"book_payment|mark_failed",
              kind!~"duplicate_charge|duplicate_order|orphaned_timeout|stuck_pending|unreported_payment|missing_settlement|missing_deposit"
            })
          )
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} at {{ $labels.provider }} has an open {{ $labels.kind }}
          description: >-
            Follow each finding's action in open_findings.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfindingsopen

      - alert: TieoutMoneyStillAtRisk
        expr: |
          max by (cluster, namespace, job, provider, currency) (sum without (age) (tieout_at_risk_amount{age!="history"}))
          > on (cluster, namespace, job, currency) group_left max by (cluster, namespace, job, currency) (tieout_page_above_amount)
        for: 30m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} is at risk {{ with $labels.provider }}at {{ . }}{{ else }}in orders{{ end }}, which is over the limit
          description: >-
            Work through open_findings, the largest amount_at_risk first.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutmoneystillatrisk

      - alert: TieoutLimitMissing
        expr: |
          max by (cluster, namespace, job, currency) (tieout_at_risk_amount{age!="history"}) > 0
          unless max by (cluster, namespace, job, currency) (tieout_page_above_amount)
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: Money is at risk in {{ $labels.currency }}, and no amount of it would page
          description: >-
            See how much in open_findings, then give {{ $labels.currency }} a limit under page_above in the policy.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutlimitmissing

      - alert: TieoutReportLate
        expr: max by (cluster, namespace, job, provider, currency) (tieout_late_report_amount)
        for: 5m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: A settlement report from {{ $labels.provider }} has not come
          description: >-
            {{ printf "%.2f" $value }} {{ $labels.currency }} is overdue. The late_reports view has the days, and the imports view the files that did come.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutreportlate

  - name: tieout-connections
    interval: 30s
    rules:
      # A breaker with nothing left to ask stays open, and harms nobody.
      - alert: TieoutBreakerOpen
        expr: |
          max by (cluster, namespace, job, provider, account) (tieout_breaker_open) == 1
          and sum by (cluster, namespace, job, provider, account) (increase(tieout_status_checks_total{result=~"error|refused"}[10m])) > 0
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: Look-ups at {{ $labels.provider }}{{ with $labels.account }} ({{ . }}){{ end }} keep failing
          description: >-
            Timeouts there stay unresolved until it answers. The status_checks view has the errors. Tieout keeps trying, and needs no restart.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutbreakeropen

      - alert: TieoutCredentialsRefused
        expr: |
          sum by (cluster, namespace, job, provider, account) (increase(tieout_status_checks_total{result="refused"}[10m])) >= 3
          or sum by (cluster, namespace, job, provider, account) (increase(tieout_feed_pages_total{result="refused"}[10m])) >= 3
        for: 2m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.provider }}{{ with $labels.account }} ({{ . }}){{ end }} refuses Tieout's credentials
          description: >-
            Its look-ups or its feed fail meanwhile. Renew the secret that the policy names for it, and restart Tieout.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutcredentialsrefused

      # Anyone can send a bad webhook, so only a lack of good ones counts.
      - alert: TieoutWebhooksRefused
        expr: |
          sum by (cluster, namespace, job, provider) (increase(tieout_webhooks_total{result="refused"}[10m])) >= 3
          unless sum by (cluster, namespace, job, provider) (increase(tieout_webhooks_total{result="accepted"}[10m])) > 0
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: Tieout refuses every webhook for {{ $labels.provider }}
          description: >-
            The secret may have changed there, and the log has the reason. Add the new secret to the policy's list, then have the provider deliver again.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutwebhooksrefused

      - alert: TieoutFeedUnreadable
        expr: |
          sum by (cluster, namespace, job, provider, account) (increase(tieout_feed_pages_total{result="error"}[10m])) > 0
          unless sum by (cluster, namespace, job, provider, account) (increase(tieout_feed_pages_total{result="read"}[10m])) > 0
        for: 10m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: The feed of {{ $labels.provider }}{{ with $labels.account }} ({{ . }}){{ end }} cannot be pulled
          description: >-
            Findings there may rest on missing statuses. The log has the error. Tieout carries on from its cursor once the feed answers.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfeedunreadable

      - alert: TieoutSourceFailing
        expr: sum by (cluster, namespace, job, source) (increase(tieout_source_errors_total[10m])) > 0
        for: 20m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: Files cannot be fetched from {{ $labels.source }}
          description: >-
            Its reports and statements will fall overdue. The log has the error, which may be a refused key or password.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutsourcefailing

      # Three times the day's rate, or a hundredth of the input.
      - alert: TieoutRejectsRising
        expr: |
          sum by (cluster, namespace, job) (increase(tieout_rejected_total[15m])) >= 10
          unless (
            sum by (cluster, namespace, job) (rate(tieout_rejected_total[15m])) <= 3 * sum by (cluster, namespace, job) (rate(tieout_rejected_total[1d] offset 15m))
            and sum by (cluster, namespace, job) (rate(tieout_rejected_total[15m])) <= sum by (cluster, namespace, job) (rate(tieout_events_total[15m])) / 100
          )
        for: 5m
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ printf "%.0f" $value }} records could not be read in the last 15 minutes
          description: >-
            Findings may be missed or wrong without them. The rejected view has the reasons. Mend the producer or the mapping, then run: tieout replay
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutrejectsrising

  - name: tieout-service
    interval: 30s
    rules:
      - alert: TieoutAbsent
        expr: |
          max by (cluster, namespace, job) (max_over_time(tieout_partitions_owned[1d])) unless max by (cluster, namespace, job) (tieout_partitions_owned)
          or absent_over_time(tieout_partitions_owned[1d])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of Tieout is running, or none can be scraped
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q" $labels.cluster $labels.namespace $labels.job -}}
            The fault is in Tieout's deployment. No other alert can be trusted, and webhooks are being lost or put off.
            {{ range printf "max(max_over_time(tieout_clock_timestamp_seconds{%s}[1d])) > 0" $of | query }}Nothing since {{ printf "%.0f" .Value | humanizeTimestamp }} has been judged, and that backlog grows.{{ else }}Nothing has been judged yet.{{ end }}
            The last line of a replica's log says what to change. Do not change TIEOUT_GROUP or move offsets: Tieout carries on where it stopped.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutabsent

      - alert: TieoutClickHouseFailing
        expr: max by (cluster, namespace, job) (max_over_time(tieout_server_failing{server="clickhouse"}[1m])) == 1
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: Tieout cannot use ClickHouse
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q" $labels.cluster $labels.namespace $labels.job -}}
            The fault is in ClickHouse, or on the way to it, and /readyz has the error. No finding opens meanwhile.
            {{ range printf "max(max_over_time(tieout_clock_timestamp_seconds{%s}[1d])) > 0" $of | query }}Nothing since {{ printf "%.0f" .Value | humanizeTimestamp }} has been judged, and that backlog grows.{{ else }}Nothing has been judged yet.{{ end }}
            Mend it before Kafka's retention ends. Do not restart Tieout or empty its tables: it catches up by itself.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutclickhousefailing

      - alert: TieoutKafkaFailing
        expr: max by (cluster, namespace, job, server) (max_over_time(tieout_server_failing{server=~"kafka|schema_registry"}[1m])) == 1
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: Tieout cannot use {{ if eq $labels.server "kafka" }}Kafka{{ else }}the schema registry{{ end }}
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q" $labels.cluster $labels.namespace $labels.job -}}
            The fault is in that server, or on the way to it, and /readyz has the error. No finding opens meanwhile.
            {{ range printf "max(max_over_time(tieout_clock_timestamp_seconds{%s}[1d])) > 0" $of | query }}Nothing since {{ printf "%.0f" .Value | humanizeTimestamp }} has been judged, and that backlog grows.{{ else }}Nothing has been judged yet.{{ end }}
            Do not restart Tieout, move its offsets or make its topics anew: it catches up by itself.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutkafkafailing

      - alert: TieoutTopicStopped
        expr: max by (cluster, namespace, job, topic) (tieout_topic_stopped) == 1
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: Tieout has stopped reading {{ $labels.topic }}, and opens no finding
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q" $labels.cluster $labels.namespace $labels.job -}}
            Kafka lost records before they were read, by retention or because the topic was deleted, and /readyz says which.
            {{ range printf "max(max_over_time(tieout_clock_timestamp_seconds{%s}[1d])) > 0" $of | query }}Nothing since {{ printf "%.0f" .Value | humanizeTimestamp }} has been judged, and that backlog grows.{{ else }}Nothing has been judged yet.{{ end }}
            Publish them again if you can, then run: tieout accept-gap {{ $labels.topic }}.
            Do not accept the gap first: findings would rest on what is missing.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttopicstopped

      - alert: TieoutTransactionOpen
        expr: |
          max by (cluster, namespace, job, topic, partition) (tieout_open_transaction_offset)
          == max by (cluster, namespace, job, topic, partition) (last_over_time(tieout_open_transaction_offset[2m] offset 10m))
        keep_firing_for: 5m
        labels:
          severity: critical
        annotations:
          summary: A transaction has been open on {{ $labels.topic }} partition {{ $labels.partition }} for 10 minutes, and Tieout opens no finding
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q" $labels.cluster $labels.namespace $labels.job -}}
            The fault is in a producer of that topic: nothing can be read from offset {{ printf "%.0f" $value }} on.
            {{ range printf "max(max_over_time(tieout_clock_timestamp_seconds{%s}[1d])) > 0" $of | query }}Nothing since {{ printf "%.0f" .Value | humanizeTimestamp }} has been judged, and that backlog grows.{{ else }}Nothing has been judged yet.{{ end }}
            Have the producer commit or abort, or restart it. Do not restart Tieout, or move its offsets past the transaction.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttransactionopen

      # The clock reads 0 until a replica has caught up once. A first load of history is not late while it makes progress.
      - alert: TieoutBehind
        expr: |
          time() - (
            min by (cluster, namespace, job) (tieout_clock_timestamp_seconds > 0)
            or max by (cluster, namespace, job) (max_over_time(tieout_clock_timestamp_seconds[1d]) > 0)
            or min by (cluster, namespace, job) (process_start_time_seconds)
            unless sum by (cluster, namespace, job) (rate(tieout_cases_judged_total[10m])) > 0
          ) > 600
          and on (cluster, namespace, job) tieout_clock_timestamp_seconds
        for: 5m
        keep_firing_for: 2m
        labels:
          severity: critical
        annotations:
          summary: Tieout is {{ $value | humanizeDuration }} behind, and findings are as late
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q" $labels.cluster $labels.namespace $labels.job -}}
            Tieout or ClickHouse is too slow for the input, or something holds the clock, which the log names.
            {{ range printf "min(tieout_clock_timestamp_seconds{%s} > 0)" $of | query }}It has judged up to {{ printf "%.0f" .Value | humanizeTimestamp }}.{{ end }}
            {{ if printf "min(tieout_clock_timestamp_seconds{%s} > 0) - min(tieout_clock_timestamp_seconds{%[1]s} offset 5m > 0) > 300" $of | query }}It is catching up{{ else }}It is not catching up{{ end }}, and reads
            {{ range printf "sum(rate(tieout_events_total{%s}[5m]))" $of | query }}{{ printf "%.0f" .Value }}{{ end }} events a second.
            Add replicas, or give ClickHouse more. Do not skip ahead by moving offsets: what is skipped turns into false findings.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutbehind

      - alert: TieoutFindingsUncounted
        expr: |
          max by (cluster, namespace, job) (tieout_partitions_owned)
          unless max by (cluster, namespace, job) (tieout_findings_counted_timestamp_seconds)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No replica counts the findings, so a double charge would not page
          description: >-
            {{- $of := printf "cluster=%q,namespace=%q,job=%q" $labels.cluster $labels.namespace $labels.job -}}
            The fault is in Tieout or its monitoring: no replica leads, the leader is not scraped, or its query fails, and then its log says "gauges are missing".
            {{ range printf "min(ALERTS_FOR_STATE{alertname='TieoutFindingsUncounted',%s})" $of | query }}Since {{ .Value | humanizeTimestamp }}.{{ end }}
            Watch open_findings meanwhile. Do not take an alert that has just resolved to be over.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfindingsuncounted

      - alert: TieoutTieOutStalled
        expr: |
          time() - max by (cluster, namespace, job) (tieout_tied_timestamp_seconds) > 5400
          and time() - min by (cluster, namespace, job) (tieout_clock_timestamp_seconds) < 600
        for: 15m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: Batches and deposits are not being tied out
          description: >-
            No finding opens or clears on them meanwhile, though payments are up to date. See /readyz, and the imports view for a file that is unfinished.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieouttieoutstalled

      - alert: TieoutFindingsUnpublished
        expr: |
          time() - max by (cluster, namespace, job) (tieout_findings_published_timestamp_seconds) > 600
          and time() - min by (cluster, namespace, job) (tieout_clock_timestamp_seconds) < 600
        for: 5m
        keep_firing_for: 5m
        labels:
          severity: warning
        annotations:
          summary: Changes to findings are not reaching the findings topic
          description: >-
            Whatever reads that topic is not told of them meanwhile, and none is lost. The leader's log says "changes to findings are not being", and why.
          runbook_url: https://github.com/tieout/tieout/blob/main/docs/runbook.md#tieoutfindingsunpublished
