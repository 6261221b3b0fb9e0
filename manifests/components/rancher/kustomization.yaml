# For k3s and RKE2, which keep containerd's socket, the manifests and the
# kubelet's log in places of their own.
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
                    mountPath: /host/run/k3s
                    readOnly: true
                    mountPropagation: HostToContainer
                  - name: rancher
                    mountPath: /host/var/lib/rancher
                    readOnly: true
                    mountPropagation: HostToContainer
            volumes:
              - name: runtime
                hostPath: {path: /run/k3s, type: Directory}
              - name: rancher
                hostPath: {path: /var/lib/rancher, type: Directory}
