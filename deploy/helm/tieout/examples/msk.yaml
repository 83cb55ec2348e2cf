# Amazon MSK from EKS, with IAM. docs/permissions.md has the role's actions.
kafka:
  brokers:
    - b-1.payments.abc123.c2.kafka.eu-west-1.amazonaws.com:9098
    - b-2.payments.abc123.c2.kafka.eu-west-1.amazonaws.com:9098
  tls: {enabled: true}
  sasl:
    mechanism: AWS_MSK_IAM
    aws:
      region: eu-west-1
      # With EKS Pod Identity, use this in place of the annotation below:
      # instanceRole: true

serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/tieout

clickhouse:
  existingSecret: tieout-clickhouse
