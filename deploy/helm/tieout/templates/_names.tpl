{{- define "tieout.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $full := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- /* 52 leaves room for the longest suffix, in a name of at most 63. */ -}}
{{- .Values.fullnameOverride | default $full | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "tieout.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "tieout.fullname" .) "default") -}}
{{- end -}}

{{- define "tieout.releaseLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "tieout.replicaLabels" -}}
{{ include "tieout.releaseLabels" . }}
app.kubernetes.io/component: replica
{{- end -}}

{{- /* An object's name and labels: (dict "root" $ "suffix" "-x" "labels" ... "annotations" ...). */ -}}
{{- define "tieout.metadata" -}}
{{- $chart := .root.Chart -}}
{{- $labels := include "tieout.releaseLabels" .root | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/version" $chart.AppVersion -}}
{{- $_ = set $labels "app.kubernetes.io/managed-by" .root.Release.Service -}}
{{- $_ = set $labels "helm.sh/chart" (printf "%s-%s" $chart.Name $chart.Version | replace "+" "_") -}}
metadata:
  name: {{ .name | default (print (include "tieout.fullname" .root) (.suffix | default "")) | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- merge $labels (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end -}}

{{- /* Empty unless webhooks have a port of their own. */ -}}
{{- define "tieout.webhookPort" -}}
{{- if or .Values.webhooks.enabled .Values.ingress.enabled }}{{ int .Values.webhooks.port }}{{ end -}}
{{- end -}}

{{- define "tieout.brokers" -}}
{{- regexSplit "[ ,]+" (join "," .Values.kafka.brokers) -1 | compact | join "," -}}
{{- end -}}

{{- /* The labels that pick out this release's series in Prometheus. */ -}}
{{- define "tieout.scrapedAs" -}}
{{- .Values.prometheusRule.scrapedAs | default (dict "namespace" .Release.Namespace "job" (include "tieout.fullname" .)) | toJson -}}
{{- end -}}
