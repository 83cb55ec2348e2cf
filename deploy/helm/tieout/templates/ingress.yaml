{{- with .Values.ingress }}{{ if .enabled -}}
{{- $host := required "ingress.enabled needs ingress.host" .host -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "tieout.metadata" (dict "root" $ "suffix" "-webhooks" "annotations" .annotations) }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /webhooks
            pathType: Prefix
            backend:
              service: {name: {{ include "tieout.fullname" $ }}-webhooks, port: {name: webhooks}}
{{- end }}{{ end }}
