# Gives the agent a settings file, which it reloads when the ConfigMap changes.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: nodediag
    namespace: nodediag
    files:
      - config.yaml
    options:
      # A new name would restart every agent at each change.
      disableNameSuffixHash: true
patches:
  - target: {kind: DaemonSet, name: nodediag}
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --config.file=/etc/nodediag/config.yaml
      # The whole directory, because the kubelet never updates a subPath mount.
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: config, mountPath: /etc/nodediag, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: config, configMap: {name: nodediag}}
