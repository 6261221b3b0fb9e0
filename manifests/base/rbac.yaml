apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodediag
  namespace: nodediag
---
# Pod specs tell a hung exec probe from someone's `kubectl exec`. The Node's labels
# say whether it is under maintenance.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodediag
rules:
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodediag
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodediag
subjects:
  - kind: ServiceAccount
    name: nodediag
    namespace: nodediag
