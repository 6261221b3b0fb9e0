{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "nodediag.metadata" (dict "root" . "name" (include "nodediag.serviceAccount" .) "annotations" .Values.serviceAccount.annotations) }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $core := list "" }}
{{- $read := dict "apiGroups" $core "resources" (list "pods" "nodes") "verbs" (list "list" "watch") }}
{{- include "nodediag.role" (dict "root" . "kind" "ClusterRole" "rules" (list $read)) }}
{{- if .Values.nodeConditions.enabled }}
{{- $get := dict "apiGroups" $core "resources" (list "nodes") "verbs" (list "get") }}
{{- $patch := dict "apiGroups" $core "resources" (list "nodes/status") "verbs" (list "patch") }}
{{- include "nodediag.role" (dict "root" . "kind" "ClusterRole" "suffix" "-node-conditions" "rules" (list $get $patch)) }}
{{- $events := dict "apiGroups" $core "resources" (list "events") "verbs" (list "create") }}
{{- include "nodediag.role" (dict "root" . "kind" "Role" "suffix" "-node-events" "namespace" "default" "rules" (list $events)) }}
{{- end }}
{{- if .Values.openshift.enabled }}
{{- $use := dict "apiGroups" (list "security.openshift.io") "resources" (list "securitycontextconstraints") "resourceNames" (list (include "nodediag.fullname" .)) "verbs" (list "use") }}
{{- include "nodediag.role" (dict "root" . "kind" "Role" "suffix" "-scc" "rules" (list $use)) }}
{{- end }}
{{- end }}
