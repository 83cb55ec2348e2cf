{{- include "tieout.check" . -}}
{{- $webhookPort := include "tieout.webhookPort" . -}}
{{- $selector := dict "matchLabels" (include "tieout.replicaLabels" . | fromYaml) -}}
apiVersion: apps/v1
kind: Deployment
{{ include "tieout.metadata" (dict "root" . "annotations" .Values.deploymentAnnotations) }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ int .Values.replicaCount }}
  {{- end }}
  selector: {{- toYaml $selector | nindent 4 }}
  {{- /* A pod with a wrong setting never turns ready, so every old one keeps working. */}}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 60 }}
  template:
    metadata:
      labels: {{- merge (dict) $selector.matchLabels .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/policy" (sha256sum .Values.policy)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "tieout.pod" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ hasKey . "labelSelector" | ternary . (merge (dict "labelSelector" $selector "matchLabelKeys" (list "pod-template-hash")) .) | toYaml | indent 10 | trim }}
        {{- end }}
      {{- end }}
      containers:
        - {{ include "tieout.container" . | indent 10 | trim }}
          args: [run]
          ports:
            - {name: http, containerPort: {{ int .Values.port }}}
            {{- with $webhookPort }}
            - {name: webhooks, containerPort: {{ . }}}
            {{- end }}
          {{- /* Nothing answers until Kafka and ClickHouse have been reached, and the tables migrated. */}}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div .Values.startupSeconds 2 }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- if $webhookPort }}
            {{- /* Webhooks need only Kafka, and some come only once: an outage of ClickHouse must not turn them away. */}}
            httpGet: {path: /healthz, port: webhooks}
            {{- else }}
            httpGet: {path: /readyz, port: http}
            {{- end }}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if $webhookPort }}
          {{- /* Load balancers go on sending for a moment after a pod is told to stop. */}}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
