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
