{{- $paths := .Values.hostPaths -}}
apiVersion: apps/v1
kind: DaemonSet
{{ include "nodediag.metadata" (dict "root" . "annotations" .Values.daemonsetAnnotations) }}
spec:
  minReadySeconds: {{ .Values.minReadySeconds }}
  updateStrategy:
    {{- if eq (.Values.updateStrategy.type | default "") "OnDelete" }}
    type: OnDelete
    {{- else }}
    {{- toYaml .Values.updateStrategy | nindent 4 }}
    {{- end }}
  selector:
    matchLabels:
      {{- include "nodediag.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "nodediag.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- $scc := ternary (dict "openshift.io/required-scc" (include "nodediag.fullname" .)) dict .Values.openshift.enabled }}
      {{- with merge dict .Values.podAnnotations $scc }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "nodediag.serviceAccount" . | quote }}
      {{- with concat .Values.imagePullSecrets (.Values.global.imagePullSecrets | default list) }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ if kindIs "string" . }}{{ quote . }}{{ else }}{{ quote .name }}{{ end }}
        {{- end }}
      {{- end }}
      {{- range $key := list "priorityClassName" "nodeSelector" "affinity" "tolerations" "securityContext" }}
      {{- with get $.Values $key }}
      {{- toYaml (dict $key .) | nindent 6 }}
      {{- end }}
      {{- end }}
      hostNetwork: true
      hostPID: true
      dnsPolicy: Default
      enableServiceLinks: false
      containers:
        - name: nodediag
          image: {{ include "nodediag.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --path.rootfs=/host
            {{- if ne (int .Values.metricsPort) 9743 }}
            - --web.listen-address=:{{ .Values.metricsPort }}
            {{- end }}
            {{- if .Values.settings }}
            - --config.file=/etc/nodediag/config.yaml
            {{- end }}
            {{- if .Values.rulePacks }}
            - --rules.dir=/etc/nodediag-rules
            {{- end }}
            {{- if .Values.nodeConditions.enabled }}
            - --node-conditions
            {{- end }}
            {{- range .Values.plugins }}
            - {{ printf "--plugin=%s" . | quote }}
            {{- end }}
            {{- range .Values.alertmanager.urls }}
            - {{ printf "--alertmanager.url=%s" . | quote }}
            {{- end }}
            {{- range $name, $value := .Values.alertmanager.labels }}
            - {{ printf "--alertmanager.label=%s=%s" $name $value | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
            {{- range $name, $value := .Values.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.metricsPort }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.containerSecurityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: etc, mountPath: /host/etc, readOnly: true}
            - {name: var-log, mountPath: /host/var/log, readOnly: true}
            {{- with $paths.runtime }}
            - {name: runtime, mountPath: {{ print "/host" . | quote }}, readOnly: true, mountPropagation: HostToContainer}
            {{- end }}
            - {name: run-log, mountPath: /host/run/log, readOnly: true}
            - {name: usr, mountPath: /host/usr, readOnly: true, mountPropagation: HostToContainer}
            - {name: kubelet, mountPath: /host/var/lib/kubelet, readOnly: true, mountPropagation: HostToContainer}
            {{- if $paths.coverPodVolumes }}
            - {name: cover, mountPath: /host/var/lib/kubelet/pods, readOnly: true}
            - {name: cover, mountPath: /host/var/lib/kubelet/plugins, readOnly: true}
            {{- end }}
            {{- if $paths.rancher }}
            - {name: rancher, mountPath: /host/var/lib/rancher, readOnly: true, mountPropagation: HostToContainer}
            {{- end }}
            - {name: cgroups, mountPath: /host/sys/fs/cgroup, readOnly: true}
            - {name: pstore, mountPath: /host/var/lib/systemd/pstore, readOnly: true}
            - {name: state, mountPath: /var/lib/nodediag}
            - {name: socket, mountPath: /run/nodediag}
            {{- with $paths.dockerLogs }}
            - {name: docker-logs, mountPath: {{ print "/host" . | quote }}, readOnly: true, mountPropagation: HostToContainer}
            {{- end }}
            {{- if .Values.settings }}
            - {name: config, mountPath: /etc/nodediag, readOnly: true}
            {{- end }}
            {{- if .Values.rulePacks }}
            - {name: rules, mountPath: /etc/nodediag-rules, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: etc, hostPath: {path: /etc, type: Directory}}
        - {name: var-log, hostPath: {path: /var/log, type: Directory}}
        - {name: run-log, hostPath: {path: /run/log, type: DirectoryOrCreate}}
        {{- with $paths.runtime }}
        - {name: runtime, hostPath: {path: {{ quote . }}, type: Directory}}
        {{- end }}
        - {name: usr, hostPath: {path: /usr, type: Directory}}
        - {name: kubelet, hostPath: {path: /var/lib/kubelet, type: Directory}}
        {{- if $paths.coverPodVolumes }}
        - {name: cover, emptyDir: {}}
        {{- end }}
        {{- with $paths.rancher }}
        - {name: rancher, hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}}
        {{- end }}
        - {name: cgroups, hostPath: {path: /sys/fs/cgroup, type: Directory}}
        - {name: pstore, hostPath: {path: /var/lib/systemd/pstore, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /var/lib/nodediag, type: DirectoryOrCreate}}
        - {name: socket, hostPath: {path: /run/nodediag, type: DirectoryOrCreate}}
        {{- with $paths.dockerLogs }}
        - {name: docker-logs, hostPath: {path: {{ quote . }}, type: Directory}}
        {{- end }}
        {{- if .Values.settings }}
        - {name: config, configMap: {name: {{ include "nodediag.fullname" . }}}}
        {{- end }}
        {{- if .Values.rulePacks }}
        - {name: rules, configMap: {name: {{ include "nodediag.fullname" . }}-rules}}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
