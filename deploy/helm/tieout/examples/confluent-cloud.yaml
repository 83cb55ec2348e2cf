# Confluent Cloud, with OAuth and its Schema Registry.
#   kubectl create secret generic tieout-kafka --from-literal=username=CLIENT_ID --from-literal=password=CLIENT_SECRET
#   kubectl create secret generic tieout-registry --from-literal=username=API_KEY --from-literal=password=API_SECRET
kafka:
  brokers: pkc-abc12.eu-west-1.aws.confluent.cloud:9092
  tls: {enabled: true}
  sasl:
    # For an API key and its secret, use PLAIN and remove oauth.
    mechanism: OAUTHBEARER
    existingSecret: tieout-kafka
    oauth:
      tokenUrl: https://login.example.com/oauth2/token
      scopes: [kafka]
      extensions: {logicalCluster: lkc-abc123, identityPoolId: pool-abc1}

schemaRegistry:
  url: https://psrc-abc12.eu-west-1.aws.confluent.cloud
  existingSecret: tieout-registry

clickhouse:
  existingSecret: tieout-clickhouse
