# Grants less where every node runs CRI-O: its directory in place of all of /run,
# and nothing of k3s or RKE2.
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
                  - mountPath: /host/var/lib/rancher
                    $patch: delete
                  - name: runtime
                    mountPath: /host/run/crio
                    readOnly: true
                    mountPropagation: HostToContainer
            volumes:
              - name: runtime
                hostPath: {path: /run/crio, type: Directory}
              - name: rancher
                $patch: delete
