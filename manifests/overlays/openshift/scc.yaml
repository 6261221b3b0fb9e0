apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata:
  name: nodediag
priority: 0
allowPrivilegedContainer: false
allowPrivilegeEscalation: false
allowHostDirVolumePlugin: true
allowHostNetwork: true
allowHostPID: true
allowHostPorts: true
allowHostIPC: false
allowedCapabilities: [IPC_LOCK]
defaultAddCapabilities: []
requiredDropCapabilities: [ALL]
readOnlyRootFilesystem: true
runAsUser: {type: RunAsAny}
seLinuxContext: {type: RunAsAny}
fsGroup: {type: RunAsAny}
supplementalGroups: {type: RunAsAny}
seccompProfiles: [runtime/default]
volumes: [configMap, emptyDir, hostPath, projected, secret]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodediag-scc
  namespace: nodediag
rules:
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [nodediag]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodediag-scc
  namespace: nodediag
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodediag-scc
subjects:
  - kind: ServiceAccount
    name: nodediag
    namespace: nodediag
