{{- /* The Secrets that are mounted, each at /etc/tieout/VOLUME, with the key that each variable points at. */ -}}
{{- define "tieout.secretFiles" -}}
{{- $kafka := .Values.kafka.tls -}}
{{- $oauth := .Values.kafka.sasl.oauth -}}
{{- $clickhouse := .Values.clickhouse.tls -}}
{{- $registry := .Values.schemaRegistry -}}
{{- $access := .Values.access -}}
{{- $all := dict
  "access-tokens" (list $access.tokens (dict "TIEOUT_ACCESS_TOKENS_FILE" $access.tokens.key))
  "oidc-ca" (list $access.oidc.ca (dict "TIEOUT_OIDC_CA_FILE" $access.oidc.ca.key))
  "kafka-ca" (list $kafka.ca (dict "TIEOUT_KAFKA_TLS_CA_FILE" $kafka.ca.key))
  "kafka-client" (list $kafka.client (dict "TIEOUT_KAFKA_TLS_CERT_FILE" $kafka.client.certKey "TIEOUT_KAFKA_TLS_KEY_FILE" $kafka.client.keyKey))
  "oauth-ca" (list $oauth.ca (dict "TIEOUT_KAFKA_OAUTH_CA_FILE" $oauth.ca.key))
  "oauth-token" (list $oauth.token (dict "TIEOUT_KAFKA_OAUTH_TOKEN_FILE" $oauth.token.key))
  "clickhouse-ca" (list $clickhouse.ca (dict "TIEOUT_CLICKHOUSE_TLS_CA_FILE" $clickhouse.ca.key))
  "clickhouse-client" (list $clickhouse.client (dict "TIEOUT_CLICKHOUSE_TLS_CERT_FILE" $clickhouse.client.certKey "TIEOUT_CLICKHOUSE_TLS_KEY_FILE" $clickhouse.client.keyKey))
  "registry-ca" (list $registry.ca (dict "TIEOUT_SCHEMA_REGISTRY_TLS_CA_FILE" $registry.ca.key))
-}}
{{- $used := dict -}}
{{- range $volume, $entry := $all -}}
  {{- with (first $entry).existingSecret }}{{ $_ := set $used $volume (dict "secret" . "keys" (last $entry)) }}{{ end -}}
{{- end -}}
{{- toJson $used -}}
{{- end -}}

{{- /* The variables that the chart sets, by name. Each is text, or {valueFrom: ...}. */ -}}
{{- define "tieout.variables" -}}
{{- $kafka := .Values.kafka -}}
{{- $oauth := $kafka.sasl.oauth -}}
{{- $oidc := .Values.access.oidc -}}
{{- $webhookPort := include "tieout.webhookPort" . -}}
{{- $extensions := list -}}
{{- range $name, $value := $oauth.extensions }}{{ $extensions = append $extensions (printf "%s=%s" $name $value) }}{{ end -}}
{{- $variables := dict
  "TIEOUT_CONFIG" (and .Values.policy "/etc/tieout/policy/policy.yaml")
  "TIEOUT_HTTP_ADDR" (printf ":%d" (int .Values.port))
  "TIEOUT_WEBHOOK_ADDR" (and $webhookPort (print ":" $webhookPort))
  "TIEOUT_LOG_LEVEL" .Values.log.level
  "TIEOUT_LOG_FORMAT" .Values.log.format
  "TIEOUT_PUBLIC_URL" (include "tieout.consoleURL" .)
  "TIEOUT_OIDC_ISSUER" $oidc.issuer
  "TIEOUT_OIDC_CLIENT_ID" $oidc.clientId
  "TIEOUT_OIDC_SCOPES" (join "," $oidc.scopes)
  "TIEOUT_OIDC_AUDIENCE" $oidc.audience
  "TIEOUT_OIDC_NAME_CLAIM" $oidc.nameClaim
  "TIEOUT_OIDC_ROLES_CLAIM" $oidc.rolesClaim
  "TIEOUT_OIDC_READERS" (join "," $oidc.readers)
  "TIEOUT_OIDC_CHECKERS" (join "," $oidc.checkers)
  "TIEOUT_OIDC_RESOLVERS" (join "," $oidc.resolvers)
  "TIEOUT_KAFKA_BROKERS" (include "tieout.brokers" .)
  "TIEOUT_ATTEMPTS_TOPIC" $kafka.attemptsTopic
  "TIEOUT_FEED_TOPIC" $kafka.feedTopic
  "TIEOUT_DECISIONS_TOPIC" $kafka.decisionsTopic
  "TIEOUT_FINDINGS_TOPIC" $kafka.findingsTopic
  "TIEOUT_GROUP" $kafka.group
  "TIEOUT_FACTS_PARTITIONS" (toJson $kafka.factsPartitions)
  "TIEOUT_KAFKA_TLS" (and (kindIs "bool" $kafka.tls.enabled) (toJson $kafka.tls.enabled))
  "TIEOUT_KAFKA_TLS_SERVER_NAME" $kafka.tls.serverName
  "TIEOUT_KAFKA_SASL_MECHANISM" $kafka.sasl.mechanism
  "TIEOUT_KAFKA_SASL_USER" $kafka.sasl.user
  "TIEOUT_KAFKA_OAUTH_TOKEN_URL" $oauth.tokenUrl
  "TIEOUT_KAFKA_OAUTH_SCOPES" (join "," $oauth.scopes)
  "TIEOUT_KAFKA_OAUTH_AUDIENCE" $oauth.audience
  "TIEOUT_KAFKA_OAUTH_EXTENSIONS" (join "," $extensions)
  "TIEOUT_KAFKA_OAUTH_TOKEN_FILE" (and $oauth.token.serviceAccountAudience "/etc/tieout/oauth-token/token")
  "TIEOUT_KAFKA_AWS_INSTANCE_ROLE" (and $kafka.sasl.aws.instanceRole "true")
  "AWS_REGION" $kafka.sasl.aws.region
  "TIEOUT_SCHEMA_REGISTRY_URL" .Values.schemaRegistry.url
  "TIEOUT_SCHEMA_REGISTRY_USER" .Values.schemaRegistry.user
-}}
{{- $registry := .Values.schemaRegistry -}}
{{- $inSecrets := dict
  "TIEOUT_CLICKHOUSE_DSN" (list .Values.clickhouse.existingSecret .Values.clickhouse.dsnKey)
  "TIEOUT_OIDC_CLIENT_SECRET" (list $oidc.existingSecret $oidc.secretKey)
  "TIEOUT_KAFKA_SASL_USER" (list $kafka.sasl.existingSecret $kafka.sasl.userKey)
  "TIEOUT_KAFKA_SASL_PASSWORD" (list $kafka.sasl.existingSecret $kafka.sasl.passwordKey)
  "TIEOUT_SCHEMA_REGISTRY_USER" (list $registry.existingSecret $registry.userKey)
  "TIEOUT_SCHEMA_REGISTRY_PASSWORD" (list $registry.existingSecret $registry.passwordKey)
-}}
{{- range $name, $where := $inSecrets -}}
  {{- if and (first $where) (not (get $variables $name)) -}}
    {{- $_ := set $variables $name (dict "valueFrom" (dict "secretKeyRef" (dict "name" (first $where) "key" (last $where)))) -}}
  {{- end -}}
{{- end -}}
{{- range $volume, $mounted := include "tieout.secretFiles" . | fromJson -}}
  {{- range $name, $key := $mounted.keys }}{{ $_ := set $variables $name (printf "/etc/tieout/%s/%s" $volume $key) }}{{ end -}}
{{- end -}}
{{- /* With no limit, Kubernetes would give the whole node's memory. */ -}}
{{- if dig "limits" "memory" "" (.Values.resources | default dict) -}}
  {{- $_ := set $variables "GOMEMLIMIT" (dict "valueFrom" (dict "resourceFieldRef" (dict "resource" "limits.memory" "divisor" "1"))) -}}
{{- end -}}
{{- range $name, $value := $variables }}{{ if not $value }}{{ $_ := unset $variables $name }}{{ end }}{{ end -}}
{{- toJson $variables -}}
{{- end -}}

{{- define "tieout.consoleURL" -}}
{{- with .Values.console }}{{ .url | default (.ingress.enabled | ternary (print "https://" .ingress.host) "") | trimSuffix "/" }}{{ end -}}
{{- end -}}

{{- /* Empty while the API and the console are off. */ -}}
{{- define "tieout.hasAccess" -}}
{{- if or .Values.access.tokens.existingSecret .Values.access.oidc.issuer .Values.env.TIEOUT_ACCESS_TOKENS }}true{{ end -}}
{{- end -}}

{{- define "tieout.env" -}}
{{- $variables := include "tieout.variables" . | fromJson -}}
{{- range $name, $value := .Values.env -}}
  {{- if and (hasKey $variables $name) (ne $name "GOMEMLIMIT") -}}
    {{- fail (printf "env.%s is set by the chart: use its own value, which docs/settings.md names" $name) -}}
  {{- end -}}
  {{- $_ := set $variables $name $value -}}
{{- end -}}
{{- $env := list -}}
{{- range $name, $value := $variables -}}
  {{- if kindIs "map" $value -}}
    {{- $env = append $env (dict "name" $name "valueFrom" $value.valueFrom) -}}
  {{- else if not (kindIs "invalid" $value) -}}
    {{- $env = append $env (dict "name" $name "value" (kindIs "string" $value | ternary $value (toJson $value))) -}}
  {{- end -}}
{{- end -}}
{{- toYaml $env -}}
{{- end -}}
