# Lets the agent see which pod holds the inotify instances and watches. The kernel shows
# that only to a process that could also read and change any other's memory.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet, name: nodediag}
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/securityContext/capabilities/add/-
        value: SYS_PTRACE
  - target: {kind: SecurityContextConstraints}
    patch: |-
      - op: add
        path: /allowedCapabilities/-
        value: SYS_PTRACE
