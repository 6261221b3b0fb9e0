# kubeadm, Kubespray and their like, with any runtime.
hostPaths:
  rancher: ""
