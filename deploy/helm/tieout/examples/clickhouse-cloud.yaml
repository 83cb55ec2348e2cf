# ClickHouse Cloud. Give this after the values for your Kafka, and read docs/replication.md first.
# Its certificate is trusted by the image's roots. Percent-encode the password.
#   kubectl create secret generic tieout-clickhouse-cloud --from-literal=dsn=\
#   'clickhouse://tieout:PASSWORD@abc123.eu-west-1.aws.clickhouse.cloud:9440/tieout?secure=true&compress=lz4'
clickhouse:
  existingSecret: tieout-clickhouse-cloud
