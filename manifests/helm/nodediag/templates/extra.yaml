{{- range .Values.extraManifests }}
---
{{ tpl (include "nodediag.text" .) $ }}
{{- end }}
