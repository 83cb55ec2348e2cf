{{- $monitor := .Values.serviceMonitor -}}
{{- /* Rules with nothing to read would page that Tieout is absent. */ -}}
{{- if or $monitor.enabled (and .Values.prometheusRule.enabled (not (kindIs "bool" $monitor.enabled))) -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "tieout.metadata" (dict "root" . "labels" ($monitor.labels | default .Values.prometheusRule.labels)) }}
spec:
  selector:
    matchLabels:
      {{- include "tieout.releaseLabels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - {port: http, path: /metrics, interval: {{ $monitor.interval }}}
{{- end }}
