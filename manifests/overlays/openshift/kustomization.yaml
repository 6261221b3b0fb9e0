apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - scc.yaml
components:
  - ../../components/cri-o
  - ../../components/prometheus-operator
patches:
  # The namespace has no openshift.io/cluster-monitoring label: the platform's
  # Prometheus is for Red Hat's components, and user-workload monitoring skips
  # namespaces that have it.
  - patch: |-
      apiVersion: v1
      kind: Namespace
      metadata:
        name: nodediag
        labels:
          security.openshift.io/scc.podSecurityLabelSync: "false"
        annotations:
          # Overrides the cluster's default selector, which may leave out the control plane.
          openshift.io/node-selector: ""
  - patch: |-
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: nodediag
        namespace: nodediag
      spec:
        template:
          metadata:
            annotations:
              openshift.io/required-scc: nodediag
  # The rules read only the agents' series, so the Prometheus that scrapes them
  # can evaluate them, without depending on Thanos during an outage.
  - patch: |-
      apiVersion: monitoring.coreos.com/v1
      kind: PrometheusRule
      metadata:
        name: nodediag
        namespace: nodediag
        labels:
          openshift.io/prometheus-rule-evaluation-scope: leaf-prometheus
