{{- with .Values.networkPolicy }}{{ if .enabled -}}
{{- $ingress := list -}}
{{- with concat (.metricsFrom | default list) (.consoleFrom | default list) -}}
  {{- $ingress = append $ingress (dict "ports" (list (dict "port" (int $.Values.port))) "from" .) -}}
{{- end -}}
{{- if include "tieout.webhookPort" $ -}}
  {{- $rule := dict "ports" (list (dict "port" (int $.Values.webhooks.port))) -}}
  {{- with .webhooksFrom }}{{ $_ := set $rule "from" . }}{{ end -}}
  {{- $ingress = append $ingress $rule -}}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "tieout.metadata" (dict "root" $) }}
spec:
  podSelector:
    matchLabels: {{- include "tieout.releaseLabels" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress: {{- toYaml $ingress | nindent 4 }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}{{ end }}
