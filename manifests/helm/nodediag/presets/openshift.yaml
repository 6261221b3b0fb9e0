# OpenShift 4, with monitoring for user-defined projects. docs/platforms.md says how to make the namespace.
openshift:
  enabled: true
hostPaths:
  runtime: /run/crio
  rancher: ""
prometheus:
  podMonitor:
    enabled: true
prometheusRule:
  enabled: true
  additionalLabels:
    # The alerts then do not depend on Thanos during an outage.
    openshift.io/prometheus-rule-evaluation-scope: leaf-prometheus
