# Every setting that one installation can have, each with a value that no other has.
policy: "defaults: {grace: 1m}"
port: 9180
webhooks: {enabled: true, port: 9181}
log: {level: debug, format: text}
console: {url: "https://desk.invalid"}
access:
  tokens: {existingSecret: g, key: people}
  oidc:
    issuer: https://issuer.invalid
    clientId: desk-client
    existingSecret: desk-secret
    scopes: [mail, teams]
    audience: desk-api
    nameClaim: upn
    rolesClaim: realm_access.roles
    readers: [support, audit]
    checkers: [checkout]
    resolvers: [finance]
    ca: {existingSecret: h, key: issuer-roots}
kafka:
  brokers: kafka.invalid:9093
  attemptsTopic: calls
  feedTopic: answers
  decisionsTopic: verdicts
  findingsTopic: breaks
  group: books
  factsPartitions: 48
  tls:
    enabled: true
    ca: {existingSecret: a, key: kafka-roots}
    client: {existingSecret: b, certKey: kafka-cert, keyKey: kafka-key}
    serverName: brokers.invalid
  sasl:
    mechanism: OAUTHBEARER
    user: client
    existingSecret: client-secret
    oauth:
      tokenUrl: https://login.invalid/token
      scopes: [read, write]
      audience: cluster
      ca: {existingSecret: c, key: login-roots}
      extensions: {logicalCluster: lkc-1}
clickhouse:
  existingSecret: database
  tls:
    ca: {existingSecret: d, key: database-roots}
    client: {existingSecret: e, certKey: database-cert, keyKey: database-key}
schemaRegistry:
  url: https://registry.invalid
  user: reader
  existingSecret: registry-secret
  ca: {existingSecret: f, key: registry-roots}
env:
  COUNT: 1000000
  POD: {valueFrom: {fieldRef: {fieldPath: metadata.name}}}
imagePullSecrets: [{name: registry}]
nodeSelector: {pool: payments}
tolerations: [{key: payments, operator: Exists}]
affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}}
podLabels: {team: payments}
podAnnotations: {note: "a: b"}
extraVolumes: [{name: sftp, secret: {secretName: sftp}}]
extraVolumeMounts: [{name: sftp, mountPath: /etc/sftp}]
