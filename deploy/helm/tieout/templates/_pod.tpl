{{- /* What the replicas share with the pod of helm test. */ -}}
{{- define "tieout.pod" -}}
serviceAccountName: {{ include "tieout.serviceAccountName" . | quote }}
automountServiceAccountToken: false
{{- /* A Service called tieout would otherwise add variables that start with TIEOUT_. */}}
enableServiceLinks: false
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with $value }}
{{ dict $key . | toYaml }}
{{- end }}
{{- end }}
volumes:
  - name: tmp
    emptyDir: {sizeLimit: {{ .Values.tmpSizeLimit | quote }}}
  {{- if .Values.policy }}
  - name: policy
    configMap: {name: {{ include "tieout.fullname" . }}-policy}
  {{- end }}
  {{- range $volume, $mounted := include "tieout.secretFiles" . | fromJson }}
  - name: {{ $volume }}
    secret:
      secretName: {{ $mounted.secret | quote }}
      items:
        {{- range values $mounted.keys | uniq | sortAlpha }}
        - {key: {{ quote . }}, path: {{ quote . }}}
        {{- end }}
  {{- end }}
  {{- with .Values.kafka.sasl.oauth.token.serviceAccountAudience }}
  - name: oauth-token
    projected:
      sources:
        - serviceAccountToken: {audience: {{ quote . }}, expirationSeconds: 3600, path: token}
  {{- end }}
  {{- with .Values.extraVolumes }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}

{{- define "tieout.container" -}}
name: tieout
{{- with .Values.image }}
image: {{ print .repository (empty .digest | ternary (print ":" (.tag | default $.Chart.AppVersion)) (print "@" .digest)) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
resources: {{- toYaml .Values.resources | nindent 2 }}
{{- /* A wrong setting ends the program with one line, which kubectl describe then shows. */}}
terminationMessagePolicy: FallbackToLogsOnError
env: {{- include "tieout.env" . | nindent 2 }}
{{- with .Values.envFrom }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
{{- $volumes := include "tieout.secretFiles" . | fromJson | keys | sortAlpha }}
{{- if .Values.policy }}{{ $volumes = append $volumes "policy" }}{{ end }}
{{- if .Values.kafka.sasl.oauth.token.serviceAccountAudience }}{{ $volumes = append $volumes "oauth-token" }}{{ end }}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- /* Whole folders, since a file mounted by subPath is never renewed. */}}
  {{- range $volumes }}
  - {name: {{ . }}, mountPath: /etc/tieout/{{ . }}, readOnly: true}
  {{- end }}
  {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}
