# GKE admits a system-node-critical pod only where a quota names that class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: nodediag
  namespace: nodediag
spec:
  hard:
    pods: 100k
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [system-node-critical]
