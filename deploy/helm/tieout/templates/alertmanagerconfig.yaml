{{- /* Alertmanager's matchers, such as name =~ "value", in the operator's form. */ -}}
{{- define "tieout.matchers" -}}
{{- $matchers := list -}}
{{- range . -}}
  {{- $parts := splitn " " 3 . -}}
  {{- $matchers = append $matchers (dict "name" $parts._0 "matchType" $parts._1 "value" (trimAll "\"" $parts._2)) -}}
{{- end -}}
{{- toJson $matchers -}}
{{- end -}}

{{- with .Values.alertmanagerConfig }}{{ if .enabled -}}
{{- if not (and .page .ticket) }}{{ fail "alertmanagerConfig.enabled needs the receivers alertmanagerConfig.page and .ticket" }}{{ end -}}
{{- $scrapedAs := include "tieout.scrapedAs" $ | fromJson -}}
{{- if not $scrapedAs.namespace }}{{ fail "alertmanagerConfig.enabled needs a namespace in prometheusRule.scrapedAs, since the operator routes by it" }}{{ end -}}
{{- $config := $.Files.Get "files/alertmanager.yaml" | fromYaml -}}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
{{ include "tieout.metadata" (dict "root" $ "labels" .labels) }}
spec:
  receivers: {{- list (merge (dict "name" "tieout-page") .page) (merge (dict "name" "tieout-ticket") .ticket) | toYaml | nindent 4 }}
  route:
    receiver: {{ $config.route.receiver }}
    matchers:
      - {name: alertname, matchType: "=~", value: Tieout.+}
      {{- range $name, $value := $scrapedAs }}
      - {name: {{ $name }}, matchType: "=", value: {{ quote $value }}}
      {{- end }}
    routes:
      {{- range $config.route.routes }}
      - matchers: {{ include "tieout.matchers" .matchers }}
        {{- range $key, $value := omit . "matchers" }}
        {{ camelcase $key | untitle }}: {{ toJson $value }}
        {{- end }}
      {{- end }}
  inhibitRules:
    {{- range $config.inhibit_rules }}
    - sourceMatch: {{ include "tieout.matchers" .source_matchers }}
      targetMatch: {{ include "tieout.matchers" .target_matchers }}
      equal: {{ toJson .equal }}
    {{- end }}
{{- end }}{{ end }}
