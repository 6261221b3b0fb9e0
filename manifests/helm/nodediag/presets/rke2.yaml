# Every node runs RKE2 with its own containerd, whose socket is where k3s has it.
# The CIS profile also needs the namespace from manifests/base/namespace.yaml.
hostPaths:
  runtime: /run/k3s
