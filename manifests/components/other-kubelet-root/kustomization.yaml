# For a kubelet whose --root-dir is not /var/lib/kubelet. Pods' volumes then lie
# elsewhere, and there is nothing to cover.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - patch: |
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
                  - mountPath: /host/var/lib/kubelet/pods
                    $patch: delete
                  - mountPath: /host/var/lib/kubelet/plugins
                    $patch: delete
            volumes:
              - name: cover
                $patch: delete
