# The defaults give the same objects as manifests/base. docs/security.md gives the reason
# for each permission, and presets/ has values for each kind of cluster.

# No image is published. Build one with `make image`, push it, and name it here.
image:
  registry: ""
  repository: localhost/nodediag
  # The default is the chart's appVersion.
  tag: ""
  # Such as sha256:0123..., which then takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

global:
  imageRegistry: ""
  imagePullSecrets: []

# Two releases for different nodes need different values of nameOverride.
nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
commonLabels: {}

# The settings file, as in docs/configuration.md. The agents reload it without restarting.
settings: {}
# Rule packs by name, each as text or as YAML: --set-file rulePacks.storage=storage.yaml
rulePacks: {}
# The only programs that a pack's check may run. The image must hold them.
plugins: []

# Conditions and Events on each Node, as in docs/conditions.md.
nodeConditions:
  enabled: false

# Posts root causes straight to these Alertmanagers too.
alertmanager:
  urls: []
  labels: {}

# Where /metrics is served, on every node's own network.
metricsPort: 9743

# These need the Prometheus Operator. kube-prometheus-stack selects both by the label
# `release`, which goes in additionalLabels.
prometheus:
  podMonitor:
    enabled: false
    namespace: ""
    additionalLabels: {}
    interval: 15s
    scrapeTimeout: ""
    scheme: ""
    tlsConfig: {}
    relabelings: []
    metricRelabelings: []
prometheusRule:
  enabled: false
  namespace: ""
  additionalLabels: {}

# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Host directories that depend on the kind of node. An empty path leaves one out.
hostPaths:
  # Holds the runtime's socket. With all of /run, the agent finds any runtime.
  runtime: /run
  # The data of k3s and RKE2.
  rancher: /var/lib/rancher
  # Set it to false if the kubelet's --root-dir is not /var/lib/kubelet.
  coverPodVolumes: true
  # Pods' logs under cri-dockerd, usually /var/lib/docker/containers.
  dockerLogs: ""

rbac:
  create: true
serviceAccount:
  create: true
  name: ""
  annotations: {}
# GKE admits a pod of a system priority class only where a quota names that class.
resourceQuota:
  enabled: true
# OpenShift's SecurityContextConstraints, and the right to use them.
openshift:
  enabled: false

daemonsetAnnotations: {}
podAnnotations: {}
podLabels: {}
# With no readiness probe, this is what stops a rollout whose agent exits at once.
minReadySeconds: 10
updateStrategy:
  rollingUpdate:
    maxUnavailable: 10%
priorityClassName: system-node-critical
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  - operator: Exists

resources:
  requests:
    cpu: 50m
    memory: 48Mi
  limits:
    cpu: 500m
    memory: 128Mi

securityContext:
  runAsUser: 0
  runAsGroup: 0
  seccompProfile:
    type: RuntimeDefault
  seLinuxOptions:
    type: spc_t
containerSecurityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
    # NET_ADMIN also shows the firewall's rules, and SYS_PTRACE who holds inotify.
    add: [IPC_LOCK]

extraArgs: []
# Variables by name, such as GOMEMLIMIT: 160MiB.
env: {}
extraVolumes: []
extraVolumeMounts: []
# Further objects, each as text or as YAML. They are templates.
extraManifests: []
