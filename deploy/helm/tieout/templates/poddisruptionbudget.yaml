{{- if .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "tieout.metadata" (dict "root" .) }}
spec:
  selector:
    matchLabels: {{- include "tieout.replicaLabels" . | nindent 6 }}
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  {{- /* While Kafka or ClickHouse is down no replica is ready, and that must not block a drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
