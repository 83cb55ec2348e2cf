{{- if .Values.prometheusRule.enabled -}}
{{- $values := .Values.prometheusRule -}}
{{- /* Each selector is narrowed to this release. Otherwise it would alert on the others, and they would hide its absence. */ -}}
{{- $metric := `\b(tieout_\w+|process_\w+|ALERTS)` -}}
{{- $matchers := list -}}
{{- range $name, $value := include "tieout.scrapedAs" . | fromJson }}{{ $matchers = append $matchers (printf "%s=%q" $name $value) }}{{ end -}}
{{- $ours := join ", " $matchers | replace "$" "$$" -}}
{{- $groups := list -}}
{{- $alerts := list -}}
{{- range $group := (.Files.Get "files/alerts.yaml" | fromYaml).groups | required "files/alerts.yaml has no rules" -}}
  {{- $kept := list -}}
  {{- range $rule := $group.rules -}}
    {{- $expr := regexReplaceAll (print $metric `\{\s*`) $rule.expr (printf "${1}{%s, " $ours) -}}
    {{- $_ := set $rule "expr" (regexReplaceAll (print $metric `([^{\w]|$)`) $expr (printf "${1}{%s}${2}" $ours)) -}}
    {{- if $rule.alert -}}
      {{- $alerts = append $alerts $rule.alert -}}
      {{- $_ := set $rule "labels" (merge (dict) $rule.labels $values.alertLabels) -}}
      {{- with $values.runbookUrl }}{{ $_ = set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}{{ end -}}
    {{- end -}}
    {{- if not (has $rule.alert $values.disabled) }}{{ $kept = append $kept $rule }}{{ end -}}
  {{- end -}}
  {{- with $kept }}{{ $groups = append $groups (set $group "rules" .) }}{{ end -}}
{{- end -}}
{{- range $values.disabled -}}
  {{- if not (has . $alerts) }}{{ fail (printf "prometheusRule.disabled names %s, which is none of: %s" . (join ", " $alerts)) }}{{ end -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "tieout.metadata" (dict "root" . "labels" $values.labels) }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
