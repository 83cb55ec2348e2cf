{{- range list
  (dict "value" "ingress" "given" .Values.ingress "suffix" "-webhooks" "path" "/webhooks" "service" "-webhooks" "port" "webhooks")
  (dict "value" "console.ingress" "given" .Values.console.ingress "suffix" "-console" "path" "/" "service" "" "port" "http")
}}{{ if .given.enabled }}
{{- $host := required (printf "%s.enabled needs %s.host" .value .value) .given.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "tieout.metadata" (dict "root" $ "suffix" .suffix "annotations" .given.annotations) }}
spec:
  {{- with .given.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .given.tlsSecret }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: {{ .path }}
            pathType: Prefix
            backend:
              service: {name: {{ include "tieout.fullname" $ }}{{ .service }}, port: {name: {{ .port }}}}
{{- end }}{{ end }}
