{{- /* Values that are each well formed, and cannot work together. */ -}}
{{- define "tieout.check" -}}
{{- $sasl := .Values.kafka.sasl -}}
{{- $token := $sasl.oauth.token -}}
{{- $variables := include "tieout.variables" . | fromJson -}}
{{- $hasTokenFile := hasKey $variables "TIEOUT_KAFKA_OAUTH_TOKEN_FILE" -}}

{{- if and (or $sasl.existingSecret $sasl.user) (not $sasl.mechanism) -}}
  {{- fail "kafka.sasl has credentials: set kafka.sasl.mechanism" -}}
{{- else if and (or $sasl.oauth.tokenUrl $hasTokenFile) (ne $sasl.mechanism "OAUTHBEARER") -}}
  {{- fail "kafka.sasl.oauth is given: set kafka.sasl.mechanism to OAUTHBEARER" -}}
{{- else if and (eq $sasl.mechanism "OAUTHBEARER") (ne 1 (len (compact (list $sasl.oauth.tokenUrl $token.existingSecret $token.serviceAccountAudience)))) -}}
  {{- fail "OAUTHBEARER needs exactly one of kafka.sasl.oauth.tokenUrl, .token.existingSecret and .token.serviceAccountAudience" -}}
{{- else if and $sasl.mechanism (ne $sasl.mechanism "AWS_MSK_IAM") (not $hasTokenFile) (not $sasl.existingSecret) -}}
  {{- fail (printf "%s needs kafka.sasl.existingSecret" $sasl.mechanism) -}}
{{- else if and (has $sasl.mechanism (list "PLAIN" "OAUTHBEARER" "AWS_MSK_IAM")) (not (include "tieout.kafkaTLS" .)) (not (hasKey $variables "TIEOUT_KAFKA_TLS")) -}}
  {{- fail (printf "%s would send the credentials unencrypted: set kafka.tls.enabled to true, or to false if that is meant" $sasl.mechanism) -}}
{{- else if eq (include "tieout.webhookPort" .) (toJson .Values.port) -}}
  {{- fail "webhooks.port must differ from port, or the metrics would be exposed with the webhooks" -}}
{{- else if and (not .Values.keda.enabled) (gt (int .Values.replicaCount) (int .Values.kafka.factsPartitions)) -}}
  {{- fail "replicaCount is above kafka.factsPartitions, so some replicas would judge nothing" -}}
{{- end -}}

{{- $oidc := .Values.access.oidc -}}
{{- $console := .Values.console.ingress -}}
{{- if and $oidc.issuer (not (or $oidc.readers $oidc.checkers $oidc.resolvers)) -}}
  {{- fail "nobody would have a role: set access.oidc.readers, .checkers or .resolvers" -}}
{{- else if ne (empty $oidc.issuer) (empty (or $oidc.clientId $oidc.audience)) -}}
  {{- fail "access.oidc.issuer goes with access.oidc.clientId for people, or .audience for programs" -}}
{{- else if and $oidc.clientId (not (and $oidc.existingSecret (include "tieout.consoleURL" .))) -}}
  {{- fail "access.oidc.clientId needs access.oidc.existingSecret, and console.url or console.ingress" -}}
{{- else if and $console.enabled (not (include "tieout.hasAccess" .)) -}}
  {{- fail "console.ingress.enabled needs access.tokens.existingSecret or access.oidc.issuer, since the console is off without them" -}}
{{- else if and $console.enabled $console.host (ne (urlParse (include "tieout.consoleURL" .)).hostname $console.host) -}}
  {{- fail "console.url must name console.ingress.host, or the metrics would be exposed with the console" -}}
{{- else if and $console.enabled .Values.networkPolicy.enabled (not .Values.networkPolicy.consoleFrom) -}}
  {{- fail "nothing could reach the console: name your ingress controller in networkPolicy.consoleFrom" -}}
{{- end -}}
{{- end -}}

{{- /* Empty unless Kafka is reached over TLS. */ -}}
{{- define "tieout.kafkaTLS" -}}
{{- with .Values.kafka.tls }}{{ if or .enabled .ca.existingSecret .client.existingSecret .serverName }}true{{ end }}{{ end -}}
{{- end -}}
