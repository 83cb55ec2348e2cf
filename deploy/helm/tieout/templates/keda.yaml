{{- if .Values.keda.enabled -}}
{{- $keda := .Values.keda -}}
{{- $kafka := .Values.kafka -}}
{{- $mechanism := $kafka.sasl.mechanism -}}
{{- $variables := include "tieout.variables" . | fromJson -}}
{{- if or (gt (int $keda.minReplicas) (int $keda.maxReplicas)) (gt (int $keda.maxReplicas) (int $kafka.factsPartitions)) -}}
  {{- fail "keda.maxReplicas must be from keda.minReplicas to kafka.factsPartitions" -}}
{{- end -}}
{{- range list "TIEOUT_KAFKA_OAUTH_TOKEN_FILE" "TIEOUT_KAFKA_OAUTH_AUDIENCE" "TIEOUT_KAFKA_OAUTH_CA_FILE" "TIEOUT_KAFKA_TLS_SERVER_NAME" -}}
  {{- if and (hasKey $variables .) (not $keda.authenticationRef) -}}
    {{- fail (printf "KEDA has nothing like %s: give it a listener and credentials of its own in keda.trigger and keda.authenticationRef" .) -}}
  {{- end -}}
{{- end -}}

{{- /* KEDA refuses a setting that is both in the trigger and in its authentication, so only credentials go there. */ -}}
{{- $trigger := dict
  "bootstrapServers" (include "tieout.brokers" .)
  "version" "2.1.0"
  "offsetResetPolicy" "earliest"
  "excludePersistentLag" "true"
-}}
{{- $secrets := list -}}
{{- $env := list -}}
{{- $ownSignIn := not $keda.authenticationRef -}}
{{- if $ownSignIn -}}
  {{- if include "tieout.kafkaTLS" . }}{{ $_ := set $trigger "tls" "enable" }}{{ end -}}
  {{- $spellings := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" "OAUTHBEARER" "oauthbearer" "AWS_MSK_IAM" "oauthbearer" -}}
  {{- with get $spellings $mechanism }}{{ $_ := set $trigger "sasl" . }}{{ end -}}
  {{- if eq $mechanism "AWS_MSK_IAM" -}}
    {{- $_ := set $trigger "saslTokenProvider" "aws_msk_iam" -}}
    {{- $_ = set $trigger "awsRegion" (required "KEDA needs kafka.sasl.aws.region" $kafka.sasl.aws.region) -}}
  {{- end -}}
  {{- range $parameter, $name := dict "username" "TIEOUT_KAFKA_SASL_USER" "password" "TIEOUT_KAFKA_SASL_PASSWORD"
    "oauthTokenEndpointUri" "TIEOUT_KAFKA_OAUTH_TOKEN_URL" "scopes" "TIEOUT_KAFKA_OAUTH_SCOPES" "oauthExtensions" "TIEOUT_KAFKA_OAUTH_EXTENSIONS" -}}
    {{- $value := get $variables $name -}}
    {{- if kindIs "map" $value -}}
      {{- $secrets = append $secrets (merge (dict "parameter" $parameter) $value.valueFrom.secretKeyRef) -}}
    {{- else if $value -}}
      {{- $env = append $env (dict "parameter" $parameter "name" $name "containerName" "tieout") -}}
    {{- end -}}
  {{- end -}}
  {{- with $kafka.tls.ca }}{{ if .existingSecret -}}
    {{- $secrets = append $secrets (dict "parameter" "ca" "name" .existingSecret "key" .key) -}}
  {{- end }}{{ end -}}
  {{- with $kafka.tls.client }}{{ if .existingSecret -}}
    {{- $secrets = concat $secrets (list (dict "parameter" "cert" "name" .existingSecret "key" .certKey) (dict "parameter" "key" "name" .existingSecret "key" .keyKey)) -}}
  {{- end }}{{ end -}}
{{- end -}}

{{- $authentication := $keda.authenticationRef -}}
{{- if and $ownSignIn (or $secrets $mechanism) -}}
{{- $authentication = dict "name" (include "tieout.fullname" .) -}}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
{{ include "tieout.metadata" (dict "root" .) }}
spec:
  {{- with $secrets }}
  secretTargetRef: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $env }}
  env: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if eq $mechanism "AWS_MSK_IAM" }}
  podIdentity: {{- toYaml $keda.podIdentity | nindent 4 }}
  {{- end }}
---
{{ end -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
{{ include "tieout.metadata" (dict "root" .) }}
spec:
  scaleTargetRef: {name: {{ include "tieout.fullname" . | quote }}}
  minReplicaCount: {{ int $keda.minReplicas }}
  maxReplicaCount: {{ int $keda.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: {{ int $keda.scaleDownSeconds }}}
  {{- /* Neither names a topic, so KEDA counts all that the group reads, those from the policy too. */}}
  triggers:
    {{- range $group, $lag := dict "intake" $keda.intakeLag "judge" $keda.judgeLag }}
    - type: kafka
      name: {{ $group }}
      metadata: {{- merge (dict "consumerGroup" (printf "%s-%s" $kafka.group $group) "lagThreshold" (int $lag | toString)) $keda.trigger $trigger | toYaml | nindent 8 }}
      {{- with $authentication }}
      authenticationRef: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
