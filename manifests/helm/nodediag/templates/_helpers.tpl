{{- define "nodediag.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* It is cut to leave room for the suffixes of the objects' names. */}}
{{- define "nodediag.fullname" -}}
{{- $name := include "nodediag.name" . }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $name) (contains $name .Release.Name) }}
{{- default $joined .Values.fullnameOverride | trunc 47 | trimSuffix "-" }}
{{- end }}

{{- define "nodediag.namespace" -}}
{{- default .Release.Namespace .Values.namespaceOverride }}
{{- end }}

{{- define "nodediag.serviceAccount" -}}
{{- default (ternary (include "nodediag.fullname" .) "default" .Values.serviceAccount.create) .Values.serviceAccount.name }}
{{- end }}

{{/* A selector cannot be changed. This is the Kustomize base's, so that Helm can take that over. */}}
{{- define "nodediag.selector" -}}
app.kubernetes.io/name: {{ include "nodediag.name" . | quote }}
{{- end }}

{{/* Takes the context and further labels. */}}
{{- define "nodediag.labels" -}}
{{- $root := first . }}
{{- $own := dict "app.kubernetes.io/instance" $root.Release.Name "app.kubernetes.io/managed-by" $root.Release.Service "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") }}
{{- mergeOverwrite $own $root.Values.commonLabels (last . | default dict) (include "nodediag.selector" $root | fromYaml) | toYaml }}
{{- end }}

{{/* Takes a map with root, and any of name, suffix, namespace, clusterWide, labels and annotations. */}}
{{- define "nodediag.metadata" -}}
metadata:
  name: {{ default (include "nodediag.fullname" .root) .name }}{{ .suffix }}
  {{- if not .clusterWide }}
  namespace: {{ default (include "nodediag.namespace" .root) .namespace | quote }}
  {{- end }}
  labels:
    {{- include "nodediag.labels" (list .root .labels) | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* Takes the same, with kind and rules. It gives a role, and its binding to the agent. */}}
{{- define "nodediag.role" -}}
{{- $metadata := include "nodediag.metadata" (merge (dict "clusterWide" (eq .kind "ClusterRole")) .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
{{ $metadata }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ include "nodediag.fullname" .root }}{{ .suffix }}
subjects:
  - kind: ServiceAccount
    name: {{ include "nodediag.serviceAccount" .root | quote }}
    namespace: {{ include "nodediag.namespace" .root | quote }}
{{- end }}

{{- define "nodediag.image" -}}
{{- $image := .Values.image }}
{{- $name := list (default $image.registry .Values.global.imageRegistry) $image.repository | compact | join "/" }}
{{- if $image.digest }}{{ $name }}@{{ $image.digest }}{{ else }}{{ $name }}:{{ default .Chart.AppVersion $image.tag }}{{ end }}
{{- end }}

{{- define "nodediag.text" -}}
{{- if kindIs "string" . }}{{ . }}{{ else }}{{ toYaml . }}{{ end }}
{{- end }}

{{/* Takes the context, a name in files/ and a word that the file holds. Those files are links, which not every checkout keeps. */}}
{{- define "nodediag.file" -}}
{{- $text := (first .).Files.Get (print "files/" (index . 1)) }}
{{- if not (contains (last .) $text) }}
{{- fail (printf "files/%s is not the file that it should link to: use a checkout with symbolic links, or the chart from a release archive" (index . 1)) }}
{{- end }}
{{- $text }}
{{- end }}
