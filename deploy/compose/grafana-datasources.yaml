apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
  - name: ClickHouse
    type: grafana-clickhouse-datasource
    jsonData: {host: clickhouse, port: 9000, protocol: native, username: tieout, defaultDatabase: tieout}
    secureJsonData: {password: first-look}
