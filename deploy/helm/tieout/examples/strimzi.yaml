# Strimzi, with SCRAM over TLS. This is for a cluster called my-cluster and a KafkaUser called tieout.
# Strimzi writes both Secrets in the cluster's namespace: install there, or copy them.
# docs/permissions.md has the user's ACLs.
kafka:
  brokers: my-cluster-kafka-bootstrap.kafka.svc:9093
  tls:
    ca: {existingSecret: my-cluster-cluster-ca-cert}
    # For a KafkaUser of type tls, use this in place of sasl:
    # client: {existingSecret: tieout, certKey: user.crt, keyKey: user.key}
  sasl:
    mechanism: SCRAM-SHA-512
    user: tieout
    existingSecret: tieout

clickhouse:
  existingSecret: tieout-clickhouse
