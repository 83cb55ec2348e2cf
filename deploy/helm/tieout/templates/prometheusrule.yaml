{{- if .Values.prometheusRule.enabled -}}
{{- $values := .Values.prometheusRule -}}
{{- $groups := list -}}
{{- $alerts := list -}}
{{- range $group := (.Files.Get "files/alerts.yaml" | fromYaml).groups | required "files/alerts.yaml has no rules" -}}
  {{- $kept := list -}}
  {{- range $rule := $group.rules -}}
    {{- if $rule.alert -}}
      {{- $alerts = append $alerts $rule.alert -}}
      {{- $labels := merge (dict) $rule.labels $values.alertLabels -}}
      {{- /* With nothing ever scraped there is no namespace, and the operator's routes would drop the alert. */ -}}
      {{- if contains "absent" $rule.expr -}}
        {{- $_ := set $labels "namespace" (printf "{{ or $labels.namespace %q }}" $.Release.Namespace) -}}
      {{- end -}}
      {{- $_ := set $rule "labels" $labels -}}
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
