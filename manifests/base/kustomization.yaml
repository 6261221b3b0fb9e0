apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - quota.yaml
  - rbac.yaml
  - daemonset.yaml
labels:
  - pairs:
      app.kubernetes.io/name: nodediag
    includeSelectors: true
# No image is published. Build one with `make image`, push it, and name it here.
images:
  - name: localhost/nodediag
    newName: localhost/nodediag
    newTag: dev
