{{- with .Values.prometheus.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "nodediag.metadata" (dict "root" $ "namespace" .namespace "labels" .additionalLabels) }}
spec:
  jobLabel: app.kubernetes.io/name
  {{- if .namespace }}
  namespaceSelector:
    matchNames: [{{ include "nodediag.namespace" $ | quote }}]
  {{- end }}
  selector:
    matchLabels:
      {{- include "nodediag.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      {{- range $key, $value := pick . "interval" "scrapeTimeout" "scheme" "tlsConfig" "metricRelabelings" }}
      {{- with $value }}
      {{- toYaml (dict $key .) | nindent 6 }}
      {{- end }}
      {{- end }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
        {{- if $.Values.nameOverride }}
        {{- /* The rules expect this job. */}}
        - {action: replace, replacement: nodediag, targetLabel: job}
        {{- end }}
        {{- with .relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
{{- with .Values.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "nodediag.metadata" (dict "root" $ "namespace" .namespace "labels" .additionalLabels) }}
spec:
  {{- include "nodediag.file" (list $ "rules.yaml" "groups:") | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "nodediag.metadata" (dict "root" $ "suffix" "-dashboard" "namespace" .namespace "labels" .labels "annotations" .annotations) }}
data:
  {{- toYaml (dict "nodediag.json" (include "nodediag.file" (list $ "dashboard.json" "panels"))) | nindent 2 }}
{{- end }}
{{- end }}
