# Grants less where every node runs k3s or RKE2: their directory in place of all of /run.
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
                  - mountPath: /host/run
                    $patch: delete
                  - name: runtime
                    mountPath: /host/run/k3s
                    readOnly: true
                    mountPropagation: HostToContainer
            volumes:
              - name: runtime
                hostPath: {path: /run/k3s, type: Directory}
