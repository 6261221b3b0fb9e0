apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: nodediag
  namespace: nodediag
  labels:
    app.kubernetes.io/name: nodediag
spec:
  # The rules expect job="nodediag".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: nodediag
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      relabelings:
        # An agent that is down cannot say which node it is on.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
