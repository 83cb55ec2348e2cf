apiVersion: v1
kind: Pod
{{ include "tieout.metadata" (dict "root" . "suffix" "-doctor" "labels" .Values.podLabels "annotations" (merge (dict "helm.sh/hook" "test") .Values.podAnnotations)) }}
spec:
  {{- include "tieout.pod" . | nindent 2 }}
  restartPolicy: Never
  containers:
    - {{ include "tieout.container" . | indent 6 | trim }}
      args: [doctor]
