{{- if and .Values.resourceQuota.enabled (hasPrefix "system-" (.Values.priorityClassName | default "")) }}
apiVersion: v1
kind: ResourceQuota
{{ include "nodediag.metadata" (dict "root" .) }}
spec:
  hard:
    pods: 100k
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [{{ .Values.priorityClassName }}]
{{- end }}
