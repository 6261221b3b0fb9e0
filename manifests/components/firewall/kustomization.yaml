# Lets the agent read the firewall's rules, so that it can name the one that drops
# packets. The kernel has no capability for reading alone: this one would also let
# the agent change the node's network.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet, name: nodediag}
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/securityContext/capabilities/add/-
        value: NET_ADMIN
  - target: {kind: SecurityContextConstraints}
    patch: |-
      - op: add
        path: /allowedCapabilities/-
        value: NET_ADMIN
