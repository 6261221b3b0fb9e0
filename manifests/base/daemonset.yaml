# docs/security.md gives the reason for each permission.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nodediag
  namespace: nodediag
spec:
  # With no readiness probe, this is what stops a rollout whose agent exits at once.
  minReadySeconds: 10
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  template:
    spec:
      serviceAccountName: nodediag
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      hostNetwork: true
      hostPID: true
      # The node's resolver, because the cluster's may be part of the outage.
      dnsPolicy: Default
      enableServiceLinks: false
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
        # No confined type may read the node's logs and keys. Nodes without SELinux ignore this.
        seLinuxOptions:
          type: spc_t
      containers:
        # There is no liveness or readiness probe. An HTTP probe fails when
        # loopback is down and an exec probe when the runtime hangs, and those are
        # outages to report. The agent's own watchdog ends it if it is stuck.
        - name: nodediag
          image: localhost/nodediag
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --path.rootfs=/host
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
          ports:
            - name: metrics
              containerPort: 9743
          resources:
            requests:
              # Several times its idle use, since this is its share of a saturated node.
              cpu: 50m
              memory: 48Mi
            limits:
              cpu: 500m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # Keeps the program in memory while the node runs short of it.
              add: [IPC_LOCK]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: etc
              mountPath: /host/etc
              readOnly: true
            - name: var-log
              mountPath: /host/var/log
              readOnly: true
            # All of /run, so that the agent finds whichever runtime the node has.
            - name: runtime
              mountPath: /host/run
              readOnly: true
              # Containers' root file systems are mounted below it. Without this,
              # the agent would keep them mounted after the host let them go.
              mountPropagation: HostToContainer
            - name: run-log
              mountPath: /host/run/log
              readOnly: true
            - name: usr
              mountPath: /host/usr
              readOnly: true
              mountPropagation: HostToContainer
            - name: kubelet
              mountPath: /host/var/lib/kubelet
              readOnly: true
              mountPropagation: HostToContainer
            # These two cover the directories in which pods' volumes are mounted.
            - name: cover
              mountPath: /host/var/lib/kubelet/pods
              readOnly: true
            - name: cover
              mountPath: /host/var/lib/kubelet/plugins
              readOnly: true
            - name: rancher
              mountPath: /host/var/lib/rancher
              readOnly: true
              mountPropagation: HostToContainer
            - name: cgroups
              mountPath: /host/sys/fs/cgroup
              readOnly: true
            - name: pstore
              mountPath: /host/var/lib/systemd/pstore
              readOnly: true
            - name: state
              mountPath: /var/lib/nodediag
            - name: socket
              mountPath: /run/nodediag
      # Each is the parent of what the agent reads. A mount of a file, a socket or
      # the manifest directory would stay on the old one when the host replaces it.
      volumes:
        - name: etc
          hostPath: {path: /etc, type: Directory}
        # Not /var/log/journal: creating that would switch the host's journal to disk.
        - name: var-log
          hostPath: {path: /var/log, type: Directory}
        - name: run-log
          hostPath: {path: /run/log, type: DirectoryOrCreate}
        - name: runtime
          hostPath: {path: /run, type: Directory}
        - name: usr
          hostPath: {path: /usr, type: Directory}
        - name: kubelet
          hostPath: {path: /var/lib/kubelet, type: Directory}
        - name: cover
          emptyDir: {}
        - name: rancher
          hostPath: {path: /var/lib/rancher, type: DirectoryOrCreate}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: pstore
          hostPath: {path: /var/lib/systemd/pstore, type: DirectoryOrCreate}
        - name: state
          hostPath: {path: /var/lib/nodediag, type: DirectoryOrCreate}
        - name: socket
          hostPath: {path: /run/nodediag, type: DirectoryOrCreate}
