# For nodes that run cri-dockerd, where each pod's log is a link to a file of
# Docker's. If Docker's data-root is elsewhere, change both paths to match.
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
                  - name: docker-logs
                    mountPath: /host/var/lib/docker/containers
                    readOnly: true
                    # Each sandbox's /dev/shm is mounted below it.
                    mountPropagation: HostToContainer
            volumes:
              - name: docker-logs
                hostPath: {path: /var/lib/docker/containers, type: Directory}
