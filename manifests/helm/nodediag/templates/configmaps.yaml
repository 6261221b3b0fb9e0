{{- with .Values.settings }}
---
apiVersion: v1
kind: ConfigMap
{{ include "nodediag.metadata" (dict "root" $) }}
data:
  {{- toYaml (dict "config.yaml" (include "nodediag.text" .)) | nindent 2 }}
{{- end }}
{{- with .Values.rulePacks }}
---
apiVersion: v1
kind: ConfigMap
{{ include "nodediag.metadata" (dict "root" $ "suffix" "-rules") }}
data:
  {{- range $name, $pack := . }}
  {{- toYaml (dict (print (trimSuffix ".yaml" $name) ".yaml") (include "nodediag.text" $pack)) | nindent 2 }}
  {{- end }}
{{- end }}
