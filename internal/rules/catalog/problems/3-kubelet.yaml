- name: KubeletDown
  area: Kubelet
  severity: critical
  title: The kubelet is stopped, frozen or restarting in a loop
  component: kubelet
  count: 3
  for: 10s
  hold: 15s
  ends_after: 2m
  own_grace: true
  causes:
    - {problems: [InotifyExhausted]}
    - {problems: [CertificateExpired], of: [kubelet, all-in-one]}
    - {problems: [DiskFull, FilesystemReadOnly, FilesystemError, PIDExhausted, RuntimeUnresponsive]}
    - {problems: [KernelOOMKill], same: component}
    - {problems: [LeaderElectionLost], of: [all-in-one]}
    - {problems: [CertificateRejected, CertificateNameMismatch], of: [kubelet, all-in-one]}
  meaning: >-
    Running containers carry on, but none is restarted, probed or updated, static pods included. In under a minute the
    node is marked unreachable, and five minutes later its pods are evicted.
  advice:
    - Run `systemctl status kubelet` and `sudo journalctl -u kubelet -n 50`. The last line before each exit gives the reason.
    - On k3s and RKE2 the unit is `k3s`, `k3s-agent`, `rke2-server` or `rke2-agent`. Restarting a server's interrupts its control plane.
  fix:
    - If it is frozen, or stopped and nobody is upgrading or restoring the node, run `sudo systemctl restart kubelet`. Running containers stay up, but edits to static pods take effect.
    - If it exits at each start, look for a bad flag or configuration file, swap, a cgroup driver mismatch or an expired certificate.

- name: NodeHeartbeatFailing
  area: Kubelet
  severity: warning
  title: The kubelet cannot renew its lease or post the node's status
  component: kubelet
  count: 3
  for: 15s
  ends_after: 90s
  own_grace: true
  grace: [kube-apiserver]
  causes:
    - {problems: [APIServerTimeout, APIServerRefused, APIServerNotReady, APIEndpointUnreachable, LoopbackBroken]}
    - {problems: [KubeletDown]}
    - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [kubelet, kube-apiserver, etcd, all-in-one]}
    - {problems: [ClockSkew]}
    - {problems: [EtcdQuorumLost, EtcdNoLeader, EtcdNoSpace, EtcdRequestTimeout], any_node: true}
    - {problems: [EtcdUnreachable, EtcdSlow]}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodDuplicate], of: [kube-apiserver, etcd]}
    - {problems: [PLEGUnhealthy, RuntimeUnresponsive, ConntrackFull]}
    - {problems: [ExecProbeHang], pods: 2}
    - {problems: [KernelOOMKill, KernelTaskHung], of: [kernel]}
  meaning: >-
    After 40 to 50 s without a heartbeat the node is tainted `unreachable`, and five minutes later its pods are evicted.
    If every node reports this, the fault is in the control plane.
  advice:
    - Try the server named in the kubelet's kubeconfig from this node with `curl -k -m 5 https://SERVER/readyz`.
  fix:
    - A timeout points to the network, a load balancer or a slow etcd. `Unauthorized` points to the kubelet's client certificate.
    - If the kubelet logs nothing at all, check the node's CPU, memory and disk pressure.

- name: PodEviction
  area: Kubelet
  severity: warning
  title: The kubelet is evicting pods to free a resource
  component: kubelet
  count: 3
  ends_after: 6m
  causes:
    - {problems: [DiskFull, PIDExhausted]}
  meaning: >-
    Memory, disk space, inodes or process IDs fell below the kubelet's eviction threshold, so it kills pods and admits no new ones.
  advice:
    - The evidence names the resource. Check it with `free -m`, `df -h` or `df -i`.
  fix:
    - For disk space, find what grew with `sudo du -xh -d 3 /var | sort -h | tail`, often logs or emptyDir volumes. The kubelet already deletes unused images; DiskFull has the further steps.
    - Give the pods that grew requests and limits, and reserve enough for the system.
