{{- with .Values.dashboards }}{{ if .enabled -}}
apiVersion: v1
kind: ConfigMap
{{ include "tieout.metadata" (dict "root" $ "suffix" "-dashboards" "labels" .labels "annotations" .annotations) }}
data:
  {{- /* The sidecar keeps every chart's dashboards in one folder, by key. */}}
  {{- range $path, $_ := $.Files.Glob "files/dashboards/*.json" }}
  tieout-{{ base $path | trimPrefix "tieout-" }}: {{ $.Files.Get $path | toJson }}
  {{- end }}
{{- end }}{{ end }}
