# Prometheus rules. docs/operating.md says what to do about each.
groups:
  - name: tieout
    rules:
      - alert: TieoutReportLate
        expr: max by (provider, currency) (tieout_late_report_amount)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A settlement report from {{ $labels.provider }} has not come
          description: >-
            {{ $value | printf "%.2f" }} {{ $labels.currency }} is overdue. The late_reports view has the days, and the imports view the files that did come.
      - alert: TieoutTopicStopped
        expr: max by (topic) (tieout_topic_stopped) == 1
        labels:
          severity: critical
        annotations:
          summary: Tieout has stopped reading {{ $labels.topic }}, and opens no finding
          description: >-
            Records were lost before they were read. Publish them again if you can, then run: tieout accept-gap {{ $labels.topic }}
      - alert: TieoutTieOutStalled
        expr: time() - max(tieout_tied_timestamp_seconds) > 5400
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Batches and deposits have not been tied out for over an hour and a half
          description: No finding opens on them meanwhile. See /readyz, and tieout_clock_timestamp_seconds for whether all of Tieout is behind.
