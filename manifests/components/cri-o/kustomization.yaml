# For nodes that run CRI-O instead of containerd.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |-
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: nodediag
        namespace: nodediag
      spec:
        template:
          spec:
            containers:
              - name: nodediag
                volumeMounts:
                  - mountPath: /host/run/containerd
                    $patch: delete
                  - name: runtime
                    mountPath: /host/run/crio
                    readOnly: true
            volumes:
              - name: runtime
                hostPath: {path: /run/crio, type: Directory}
