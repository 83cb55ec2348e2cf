global:
  scrape_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: tieout
    static_configs:
      - targets: [tieout:8080]
