# Every optional object.
replicaCount: 1
resources: {requests: {memory: 768Mi}, limits: {memory: 768Mi}}
envFrom: [{secretRef: {name: providers}}]
ingress: {enabled: true, className: public, host: hooks.example.com, tlsSecret: hooks}
access: {tokens: {existingSecret: people}}
console: {ingress: {enabled: true, className: internal, host: desk.example.com, tlsSecret: desk}}
networkPolicy:
  enabled: true
  consoleFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  webhooksFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  egress: [{ports: [{port: 9092}, {port: 9000}, {port: 443}]}]
prometheusRule: {enabled: true, labels: {release: monitoring}, alertLabels: {team: payments}}
alertmanagerConfig:
  enabled: true
  page: {pagerdutyConfigs: [{routingKey: {name: pager, key: key}}]}
  ticket: {webhookConfigs: [{url: "https://tickets.example.com"}]}
dashboards: {enabled: true}
