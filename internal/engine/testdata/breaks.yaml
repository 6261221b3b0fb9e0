problems:
  - {name: EncryptionPluginDown, severity: critical, title: The KMS plugin does not answer, breaks: kube-apiserver}
