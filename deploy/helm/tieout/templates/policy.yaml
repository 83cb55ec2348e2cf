{{- with .Values.policy -}}
apiVersion: v1
kind: ConfigMap
{{ include "tieout.metadata" (dict "root" $ "suffix" "-policy") }}
data: {{- dict "policy.yaml" . | toYaml | nindent 2 }}
{{- end }}
