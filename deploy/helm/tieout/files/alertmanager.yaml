# Routing for the rules in alerts.yaml. Give the two receivers your pager and your ticket queue,
# or copy the two routes and the inhibit_rules into the configuration that you have.
route:
  receiver: tieout-ticket
  routes:
    - matchers: ['alertname =~ "Tieout.+"', 'severity = "critical"']
      receiver: tieout-page
      group_by: [alertname, cluster, namespace, job, provider]
      group_wait: 30s
      group_interval: 5m
      repeat_interval: 4h
    - matchers: ['alertname =~ "Tieout.+"']
      receiver: tieout-ticket
      group_by: [alertname, cluster, namespace, job, provider]
      # Long enough for the page that explains a ticket to come first.
      group_wait: 5m
      group_interval: 1h
      repeat_interval: 24h

receivers:
  - name: tieout-page
  - name: tieout-ticket

inhibit_rules:
  # A provider's outage or silent feed is one page. A double charge gets through all the same:
  # in an outage it means that our own retries are harming customers, which waiting will not mend.
  - source_matchers: ['alertname =~ "TieoutProviderDown|TieoutFeedSilent"']
    target_matchers: ['alertname =~ "Tieout.+"', 'alertname !~ "TieoutProviderDown|TieoutDoubleCharge"']
    equal: [cluster, namespace, job, provider]

  # The rest put a cause before its effects.
  - source_matchers: ['alertname =~ "TieoutDoubleCharge|TieoutPaymentsUnbooked"']
    target_matchers: ['alertname = "TieoutMoneyAtRisk"']
    equal: [cluster, namespace, job, provider]
  - source_matchers: ['alertname = "TieoutReportLate"']
    target_matchers: ['alertname = "TieoutSettlementOverdue"']
    equal: [cluster, namespace, job, provider, currency]
  - source_matchers: ['alertname = "TieoutCredentialsRefused"']
    target_matchers: ['alertname = "TieoutBreakerOpen"']
    equal: [cluster, namespace, job, provider, account]
  - source_matchers: ['alertname =~ "Tieout(Absent|ClickHouseFailing|KafkaFailing|TopicStopped|TransactionOpen|Behind)"']
    target_matchers: ['alertname =~ "Tieout(Behind|FindingsUncounted|FindingsUnpublished|TieOutStalled|FeedSilent|SourceFailing)"']
    equal: [cluster, namespace, job]
