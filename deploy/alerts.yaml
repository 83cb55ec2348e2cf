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
