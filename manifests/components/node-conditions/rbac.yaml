apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodediag-node-conditions
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodediag-node-conditions
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodediag-node-conditions
subjects:
  - kind: ServiceAccount
    name: nodediag
    namespace: nodediag
---
# Events about a node belong in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodediag-node-events
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodediag-node-events
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodediag-node-events
subjects:
  - kind: ServiceAccount
    name: nodediag
    namespace: nodediag
