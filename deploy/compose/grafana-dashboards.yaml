apiVersion: 1
providers:
  - name: Tieout
    type: file
    options: {path: /etc/grafana/dashboards}
