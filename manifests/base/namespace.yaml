apiVersion: v1
kind: Namespace
metadata:
  name: nodediag
  labels:
    # No lower level admits host paths or host namespaces.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
