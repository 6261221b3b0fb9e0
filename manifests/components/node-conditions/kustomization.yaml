# Shows findings in `kubectl describe node`, as conditions and Events.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {kind: DaemonSet, name: nodediag}
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --node-conditions
