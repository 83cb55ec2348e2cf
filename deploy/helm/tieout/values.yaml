# Only kafka.brokers and clickhouse.existingSecret are required.
# docs/kubernetes.md is the guide, and docs/settings.md says more of each setting.

image:
  # image.repository is where you pushed the image. None is published, so the default suits only one that is loaded onto the nodes.
  repository: tieout
  # image.tag is the chart's appVersion if it is empty.
  tag: ""
  # image.digest, such as sha256:..., takes the place of the tag.
  digest: ""
  # image.pullPolicy is Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
# imagePullSecrets are for a private registry: [{name: ...}].
imagePullSecrets: []

kafka:
  # kafka.brokers is host:port, several of them with commas between, or a list.
  # brokers: kafka-1:9092,kafka-2:9092

  # kafka.attemptsTopic holds your payment attempts.
  attemptsTopic: payment-attempts
  # kafka.feedTopic holds what providers say.
  feedTopic: provider-feed
  # kafka.decisionsTopic keeps what people decide. Empty is the feed topic's name with -decisions, which Tieout creates.
  decisionsTopic: ""
  # kafka.findingsTopic gets each change to a finding. Empty is the group's name with -findings, which Tieout creates.
  findingsTopic: ""
  # kafka.group is the prefix of Tieout's own topic and groups. Releases that share a Kafka cluster need one each.
  group: tieout
  # kafka.factsPartitions is the most replicas that can share the judging. It is fixed at the first start.
  factsPartitions: 12
  tls:
    # kafka.tls.enabled is true for TLS with the system's roots. The rest of kafka.tls turns it on too.
    # false allows a password or token to be sent unencrypted.
    enabled: null
    # kafka.tls.ca holds the certificates to trust in place of the system's.
    ca: {existingSecret: "", key: ca.crt}
    # kafka.tls.client holds a client certificate and its key.
    client: {existingSecret: "", certKey: tls.crt, keyKey: tls.key}
    # kafka.tls.serverName is the name to expect in the brokers' certificates.
    serverName: ""
  sasl:
    # kafka.sasl.mechanism is PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.
    mechanism: ""
    # kafka.sasl.existingSecret holds the user and password, or an OAuth client's id and secret.
    existingSecret: ""
    # kafka.sasl.user is for a Secret that holds only the password.
    user: ""
    # kafka.sasl.userKey is the user's key in that Secret.
    userKey: username
    # kafka.sasl.passwordKey is the password's.
    passwordKey: password
    oauth:
      # kafka.sasl.oauth.tokenUrl is the identity provider's token endpoint.
      tokenUrl: ""
      # kafka.sasl.oauth.scopes are asked of it.
      scopes: []
      # kafka.sasl.oauth.audience is too.
      audience: ""
      # kafka.sasl.oauth.ca holds the certificates to trust for it.
      ca: {existingSecret: "", key: ca.crt}
      # kafka.sasl.oauth.token takes the place of an endpoint: a Secret that something else keeps fresh,
      # or the service account's own token, issued for an audience.
      token: {existingSecret: "", key: token, serviceAccountAudience: ""}
      # kafka.sasl.oauth.extensions go to the broker with the token.
      extensions: {}
    aws:
      # kafka.sasl.aws.region is needed by KEDA, and for brokers whose names have no region.
      region: ""
      # kafka.sasl.aws.instanceRole is true for EKS Pod Identity. A role on the service account does not need it.
      instanceRole: false

clickhouse:
  # clickhouse.existingSecret holds the DSN, such as clickhouse://user:password@host:9000/tieout.
  # existingSecret: tieout-clickhouse

  # clickhouse.dsnKey is the DSN's key in that Secret.
  dsnKey: dsn
  tls:
    # clickhouse.tls.ca holds the certificates to trust in place of the system's.
    ca: {existingSecret: "", key: ca.crt}
    # clickhouse.tls.client holds a client certificate and its key.
    client: {existingSecret: "", certKey: tls.crt, keyKey: tls.key}

schemaRegistry:
  # schemaRegistry.url is for Avro and Protobuf.
  url: ""
  # schemaRegistry.existingSecret holds the user and password.
  existingSecret: ""
  # schemaRegistry.user is for a Secret that holds only the password.
  user: ""
  # schemaRegistry.userKey is the user's key in that Secret.
  userKey: username
  # schemaRegistry.passwordKey is the password's.
  passwordKey: password
  # schemaRegistry.ca holds the certificates to trust in place of the system's.
  ca: {existingSecret: "", key: ca.crt}

# policy is the text of the policy file: --set-file policy=policy.yaml. A change rolls the pods.
# It is text because Helm would turn off into false, and 0.10 into 0.1.
policy: ""
# envFrom gives the policy its ${VARIABLES}: [{secretRef: {name: tieout-providers}}].
envFrom: []
# env holds other variables. Each is a value, or {valueFrom: ...}.
env: {}

log:
  # log.level is debug, info, warn or error.
  level: info
  # log.format is json or text.
  format: json

# access turns on the API and the console, with tokens, an issuer or both. docs/access.md is the guide.
access:
  # access.tokens holds lines of name:role:secret. A change needs no restart.
  tokens: {existingSecret: "", key: tokens}
  oidc:
    # access.oidc.issuer is an OpenID Connect issuer, exactly as its tokens spell it.
    issuer: ""
    # access.oidc.clientId lets people sign in. Its redirect address is the console's, with /sign-in/callback.
    clientId: ""
    # access.oidc.existingSecret holds that client's secret.
    existingSecret: ""
    # access.oidc.secretKey is its key in that Secret.
    secretKey: client-secret
    # access.oidc.scopes are asked for beside openid. Empty is email and profile.
    scopes: []
    # access.oidc.audience lets programs send the issuer's JWTs that have it.
    audience: ""
    # access.oidc.nameClaim is recorded as the author. Empty is email.
    nameClaim: ""
    # access.oidc.rolesClaim gives the roles. Empty is groups.
    rolesClaim: ""
    # access.oidc.readers are its values that may read.
    readers: []
    # access.oidc.checkers may also have a provider asked.
    checkers: []
    # access.oidc.resolvers may also resolve, match and sign.
    resolvers: []
    # access.oidc.ca holds the certificates to trust for the issuer.
    ca: {existingSecret: "", key: ca.crt}

console:
  # console.url is where browsers find the console. Empty is https:// and console.ingress.host, if that is enabled.
  url: ""
  ingress:
    # console.ingress.enabled exposes the console and the API, and not the metrics.
    enabled: false
    # console.ingress.className picks the controller.
    className: ""
    # console.ingress.host is the name that people use.
    host: ""
    # console.ingress.tlsSecret holds its certificate. Leave it empty only if TLS ends before the controller.
    tlsSecret: ""
    # console.ingress.annotations go on the Ingress.
    annotations: {}

# port serves the probes, the metrics, the API and the console.
port: 8080
webhooks:
  # webhooks.enabled gives them a port and a Service of their own. ingress.enabled does so too.
  enabled: false
  # webhooks.port is that port.
  port: 8081
  # webhooks.service is that Service.
  service: {type: ClusterIP, annotations: {}}

ingress:
  # ingress.enabled exposes /webhooks, and nothing else.
  enabled: false
  # ingress.className picks the controller.
  className: ""
  # ingress.host is the name that providers call.
  host: ""
  # ingress.tlsSecret holds its certificate. Leave it empty only if TLS ends before the controller.
  tlsSecret: ""
  # ingress.annotations go on the Ingress.
  annotations: {}

# replicaCount is left to KEDA when that is enabled.
replicaCount: 2
# resources are the container's. The process sizes itself to the memory limit.
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 1Gi}
# tmpSizeLimit bounds /tmp, which holds an archive that is inside another, and files piped to tieout import.
tmpSizeLimit: 4Gi
# terminationGracePeriodSeconds covers the batch in hand, which a frozen server can hold for about 20 s.
terminationGracePeriodSeconds: 45
# startupSeconds is how long a start may take, migrations included.
startupSeconds: 600

podDisruptionBudget:
  # podDisruptionBudget.enabled limits evictions.
  enabled: true
  # podDisruptionBudget.maxUnavailable is a number or a percentage.
  maxUnavailable: 1
# topologySpreadConstraints select this release's pods unless they have a labelSelector.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
# nodeSelector is the pods'.
nodeSelector: {}
# tolerations are the pods'.
tolerations: []
# affinity is the pods'.
affinity: {}
# priorityClassName is the pods'.
priorityClassName: ""
# podLabels are added to the pods.
podLabels: {}
# podAnnotations are added to the pods.
podAnnotations: {}
# deploymentAnnotations are added to the Deployment.
deploymentAnnotations: {}
# podSecurityContext meets the restricted level. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
# securityContext is the container's.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
# extraVolumes are for files that the policy names, such as an SFTP key.
extraVolumes: []
# extraVolumeMounts put them in the container.
extraVolumeMounts: []

serviceAccount:
  # serviceAccount.create makes one with no permissions. Its token is not mounted.
  create: true
  # serviceAccount.name is the release's if it is empty and one is created.
  name: ""
  # serviceAccount.annotations may bind a cloud role.
  annotations: {}
# nameOverride replaces tieout in the objects' names.
nameOverride: ""
# fullnameOverride replaces the whole name.
fullnameOverride: ""

networkPolicy:
  # networkPolicy.enabled closes the pods to all but the peers below.
  enabled: false
  # networkPolicy.metricsFrom may reach the probes and metrics. Empty is nobody.
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # networkPolicy.consoleFrom may reach the API and the console, which share that port: your ingress controller and payment service. Empty is nobody.
  consoleFrom: []
  # networkPolicy.webhooksFrom may reach the webhooks' port. Empty is anybody.
  webhooksFrom: []
  # networkPolicy.egress, if it has rules, is all that the pods may call beside DNS.
  egress: []

serviceMonitor:
  # serviceMonitor.enabled has the Prometheus Operator scrape the pods. prometheusRule.enabled does so too, unless this is false.
  enabled: null
  # serviceMonitor.labels are those that your Prometheus selects by.
  labels: {}
  # serviceMonitor.interval is the time between scrapes.
  interval: 15s
prometheusRule:
  # prometheusRule.enabled adds the alerts.
  enabled: false
  # prometheusRule.labels are those that your Prometheus selects by.
  labels: {}
  # prometheusRule.scrapedAs picks out this release's series by cluster, namespace or job. Empty is as its ServiceMonitor labels them.
  scrapedAs: {}
  # prometheusRule.alertLabels are added to every alert, for routing.
  alertLabels: {}
  # prometheusRule.disabled names alerts to leave out.
  disabled: []
  # prometheusRule.runbookUrl is where your on-call reads docs/runbook.md, if not at the project's address.
  runbookUrl: ""
alertmanagerConfig:
  # alertmanagerConfig.enabled routes pages and tickets, and makes one outage one page.
  enabled: false
  # alertmanagerConfig.labels are those that your Alertmanager selects by.
  labels: {}
  # alertmanagerConfig.page is the receiver of pages, as the operator spells one: {pagerdutyConfigs: [...]}.
  page: {}
  # alertmanagerConfig.ticket is the receiver of the rest.
  ticket: {}
dashboards:
  # dashboards.enabled adds a ConfigMap for Grafana's sidecar.
  enabled: false
  # dashboards.labels are those that the sidecar selects by.
  labels: {grafana_dashboard: "1"}
  # dashboards.annotations may name a folder.
  annotations: {}

keda:
  # keda.enabled scales on the lag of both consumer groups.
  enabled: false
  # keda.minReplicas is at least 1, since deadlines fall due on a quiet topic too.
  minReplicas: 2
  # keda.maxReplicas is at most kafka.factsPartitions.
  maxReplicas: 6
  # keda.intakeLag is the number of unread input records that calls for one replica.
  intakeLag: 500000
  # keda.judgeLag is the same for the facts topic, where one record holds up to 128 KiB of facts.
  judgeLag: 2000
  # keda.scaleDownSeconds is how long lag stays low before a replica goes. Each change empties the judges' caches.
  scaleDownSeconds: 600
  # keda.podIdentity is how KEDA gets its role for AWS_MSK_IAM.
  podIdentity: {provider: aws}
  # keda.authenticationRef names your own TriggerAuthentication. KEDA then gets nothing from kafka.tls or kafka.sasl.
  authenticationRef: {}
  # keda.trigger adds to the metadata of both triggers, or replaces some, such as bootstrapServers.
  trigger: {}
