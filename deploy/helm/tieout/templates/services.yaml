apiVersion: v1
kind: Service
{{ include "tieout.metadata" (dict "root" . "labels" (dict "app.kubernetes.io/component" "metrics")) }}
spec:
  selector: {{- include "tieout.replicaLabels" . | nindent 4 }}
  ports:
    - {name: http, port: {{ int .Values.port }}, targetPort: http}
{{- with include "tieout.webhookPort" . }}
---
apiVersion: v1
kind: Service
{{ include "tieout.metadata" (dict "root" $ "suffix" "-webhooks" "annotations" $.Values.webhooks.service.annotations) }}
spec:
  type: {{ $.Values.webhooks.service.type }}
  selector: {{- include "tieout.replicaLabels" $ | nindent 4 }}
  ports:
    - {name: webhooks, port: {{ . }}, targetPort: webhooks, appProtocol: http}
{{- end }}
