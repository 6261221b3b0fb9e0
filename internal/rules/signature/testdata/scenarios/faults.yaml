- name: loopback is down
  want:
    - LoopbackBroken lo
    - APIServerTimeout 127.0.0.1:6443 < LoopbackBroken
    - LeaderElectionLost kube-scheduler < APIServerTimeout
    - EtcdUnreachable 127.0.0.1:2379 < LoopbackBroken
  lines:
    - {by: kube-scheduler, every: 30s, until: 4m, text: 'Get "https://localhost:6443/api/v1/pods": dial tcp [::1]:6443: i/o timeout'}
    - {by: kube-scheduler, at: 12s, text: '"Leaderelection lost"'}
    - {by: kube-apiserver, at: 5s, every: 20s, until: 4m, text: '}. Err: connection error: desc = "transport: Error while dialing dial tcp 127.0.0.1:2379: i/o timeout"'}

- name: the API server's etcd certificate has expired
  want:
    - CertificateExpired 127.0.0.1:2379
    - StaticPodCrashLoop kube-system/kube-apiserver-n1/kube-apiserver < CertificateExpired
    - APIEndpointUnreachable 10.0.0.10:6443 < StaticPodCrashLoop
    - NodeHeartbeatFailing kubelet < APIEndpointUnreachable
  lines:
    - {by: kubelet, every: 7s, until: 6m, text: 'failed to ensure lease exists, will retry in 7s, error: Get "https://10.0.0.10:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n1": dial tcp 10.0.0.10:6443: connect: connection refused'}
    - {by: kubelet, every: 14s, until: 6m, text: 'back-off 5m0s restarting failed container=kube-apiserver pod=kube-apiserver-n1_kube-system(5d41402abc4b2a76b9719d911017c592)'}
    - {by: kube-apiserver, at: 20s, every: 3s, until: 40s, text: 'grpc: addrConn.createTransport failed to connect to {https://127.0.0.1:2379 <nil> 0 <nil>}. Err :connection error: desc = "transport: authentication handshake failed: x509: certificate has expired or is not yet valid"'}

- name: the clock is behind
  want:
    - ClockSkew n1
    - NodeHeartbeatFailing kubelet < ClockSkew
  lines:
    - {by: kubelet, every: 7s, until: 2m, text: '"Unable to register node with API server" err="Post \"https://10.0.0.10:6443/api/v1/nodes\": x509: certificate has expired or is not yet valid: current time 2025-03-04T10:00:01Z is before 2025-03-04T17:55:00Z"'}

- name: the endpoint is not in the certificate
  want:
    - CertificateNameMismatch 10.0.0.50:6443
    - NodeHeartbeatFailing kubelet < CertificateNameMismatch
  lines:
    - {by: systemd, text: 'Started Kubernetes Kubelet.'}
    - {by: kubelet, at: 1s, every: 7s, until: 2m, text: '"Unable to register node with API server" err="Post \"https://10.0.0.50:6443/api/v1/nodes\": x509: certificate is valid for 10.96.0.1, 10.0.0.10, not 10.0.0.50"'}

- name: swap stops the kubelet
  want: [KubeletDown kubelet]
  lines:
    - {by: systemd, every: 10s, until: 1m, text: 'Started kubelet: The Kubernetes Node Agent.'}
    - {by: kubelet, every: 10s, until: 1m, text: '"command failed" err="failed to run Kubelet: running with swap on is not supported"'}
    - {by: systemd, every: 10s, until: 1m, text: 'kubelet.service: Main process exited, code=exited, status=1/FAILURE'}

- name: the kubelet finds no runtime
  want:
    - RuntimeUnresponsive runtime
    - KubeletDown kubelet < RuntimeUnresponsive
  lines:
    - {by: systemd, every: 10s, until: 1m, text: 'Started kubelet: The Kubernetes Node Agent.'}
    - {by: kubelet, every: 10s, until: 1m, text: '"command failed" err="failed to run Kubelet: validate service connection: dial unix /run/containerd/containerd.sock: connect: no such file or directory"'}

- name: the runtime keeps dying
  want: [RuntimeUnresponsive runtime]
  lines:
    - {by: systemd, every: 2m, until: 8m, text: 'docker.service: Main process exited, code=killed, status=11/SEGV'}
    - {by: systemd, at: 5s, every: 2m, until: 9m, text: 'Started Docker Application Container Engine.'}

- name: a full disk stops etcd
  want:
    - DiskFull file system
    - StaticPodCrashLoop kube-system/etcd-n1/etcd < DiskFull
    - PodEviction kubelet < DiskFull
  lines:
    - {by: etcd, every: 80s, until: 4m, text: '{"level":"fatal","msg":"failed to save Raft hard state and entries","error":"write /var/lib/etcd/member/wal/0.tmp: no space left on device"}'}
    - {by: kubelet, at: 5s, every: 15s, until: 4m, text: 'back-off 1m20s restarting failed container=etcd pod=etcd-n1_kube-system(5d41402abc4b2a76b9719d911017c592)'}
    - {by: kubelet, at: 10s, every: 10s, until: 4m, text: 'eviction manager: must evict pod(s) to reclaim ephemeral-storage'}

- name: a failing disk turns read-only
  want:
    - FilesystemError sda
    - FilesystemError sda1 < FilesystemError
    - FilesystemReadOnly sda1 < FilesystemError
  lines:
    - {by: kernel, until: 3s, text: 'blk_update_request: I/O error, dev sda, sector 2048'}
    - {by: kernel, at: 4s, text: 'Aborting journal on device sda1-8.'}
    - {by: kernel, at: 5s, text: 'EXT4-fs (sda1): Remounting filesystem read-only'}

- name: a slow disk takes k3s down again and again
  want:
    - EtcdSlow etcd
    - LeaderElectionLost all-in-one < EtcdSlow
    - KubeletDown kubelet < LeaderElectionLost
  lines:
    - {by: all-in-one, every: 15s, until: 5m, text: '{"level":"warn","msg":"slow fdatasync","took":"6.2s","expected-duration":"1s"}'}
    - {by: all-in-one, at: 50s, every: 100s, until: 5m, text: '"leaderelection lost"'}
    - {by: systemd, at: 51s, every: 100s, until: 5m, text: 'k3s.service: Main process exited, code=exited, status=1/FAILURE'}

- name: the network agent crash-loops
  want:
    - ContainerCrashLoop kube-flannel/kube-flannel-ds-x7k2p/kube-flannel
    - PodNetworkFailing network < ContainerCrashLoop
  lines:
    - {by: kubelet, every: 15s, until: 3m, text: 'back-off 5m0s restarting failed container=kube-flannel pod=kube-flannel-ds-x7k2p_kube-flannel(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)'}
    - {by: kubelet, every: 12s, until: 3m, text: '"RunPodSandbox from runtime service failed" err="rpc error: code = Unknown desc = failed to setup network for sandbox \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\": open /run/flannel/subnet.env: no such file or directory"'}

- name: a cluster's container starts to crash
  want: [ContainerCrashLoop kube-system/coredns-0/coredns]
  lines:
    - {by: kubelet, every: 4s, until: 9s, text: 'back-off 10s restarting failed container=coredns pod=coredns-0_kube-system(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)'}
    - {by: kubelet, at: 14s, every: 6s, until: 33s, text: 'back-off 20s restarting failed container=coredns pod=coredns-0_kube-system(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)'}

- name: a stuck mount hangs the runtime
  want:
    - KernelTaskHung kernel
    - RuntimeUnresponsive runtime < KernelTaskHung
    - PLEGUnhealthy kubelet < RuntimeUnresponsive
  lines:
    - {by: kubelet, at: 2m, every: 2m, until: 6m, text: 'E0304 10:02:01.000000 912 remote_runtime.go:295] ContainerStatus "3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8" from runtime service failed: rpc error: code = DeadlineExceeded desc = context deadline exceeded'}
    - {by: kernel, at: 3m, every: 2m, until: 5m, text: 'INFO: task dockerd:1204 blocked for more than 120 seconds.'}
    - {by: kubelet, at: 3m, every: 20s, until: 6m, text: 'skipping pod synchronization - PLEG is not healthy: pleg was last seen active 3m0.4s ago; threshold is 3m0s'}

- name: the node runs out of memory
  want:
    - KernelOOMKill kernel
    - PodEviction kubelet
  lines:
    - {by: kernel, text: 'Out of memory: Killed process 4120 (java) total-vm:4812344kB, anon-rss:3040212kB, file-rss:0kB'}
    - {by: kubelet, at: 4s, text: '"Eviction manager: must evict pod(s) to reclaim" resourceName="memory"'}
    - {by: kubelet, at: 6s, text: '"Eviction manager: pod is evicted successfully" pod="shop/cart-0"'}

- name: the kernel kills the API server
  want:
    - KernelOOMKill kube-apiserver
    - APIServerRefused 127.0.0.1:6443 < KernelOOMKill
  lines:
    - {by: kernel, text: 'Out of memory: Killed process 1377 (kube-apiserver) total-vm:4812344kB, anon-rss:3040212kB, file-rss:0kB'}
    - {by: kube-scheduler, at: 1s, every: 3s, until: 40s, text: 'Get "https://127.0.0.1:6443/api/v1/pods": dial tcp 127.0.0.1:6443: connect: connection refused'}

- name: etcd runs as a unit and its log is damaged
  want:
    - EtcdDataCorrupt etcd
    - EtcdMemberDown etcd < EtcdDataCorrupt
  lines:
    - {by: etcd, every: 10s, until: 1m, text: 'read wal error (walpb: crc mismatch) and cannot be repaired'}
    - {by: systemd, every: 10s, until: 1m, text: 'etcd.service: main process exited, code=exited, status=1/FAILURE'}

- name: the kubelet never gets its first list of containers
  want: [PLEGUnhealthy kubelet]
  lines:
    - {by: kubelet, text: '"Kubelet version" kubeletVersion="v1.30.2"'}
    - {by: kubelet, at: 1s, every: 5s, until: 3m, text: '"Skipping pod synchronization" err="PLEG is not healthy: pleg has yet to be successful"'}

- name: etcd starts and its peers never come
  want:
    - EtcdQuorumLost etcd
    - EtcdNoLeader etcd < EtcdQuorumLost
  lines:
    - {by: etcd, text: '{"level":"info","msg":"starting an etcd server"}'}
    - {by: etcd, at: 1s, every: 2s, until: 70s, text: '8e9e05c52164694d is starting a new election at term 9'}

- name: the API server starts and etcd never comes
  want: [EtcdUnreachable 127.0.0.1:2379]
  lines:
    - {by: kube-apiserver, text: 'external host was not specified, using 10.0.0.10'}
    - {by: kube-apiserver, at: 1s, every: 3s, until: 19s, text: '}. Err: connection error: desc = "transport: Error while dialing dial tcp 127.0.0.1:2379: connect: connection refused"'}
    - {by: kube-apiserver, at: 20s, text: 'Error: context deadline exceeded'}

- name: the API server has no IPv6 loopback
  want:
    - LoopbackBroken lo
    - StaticPodCrashLoop kube-apiserver < LoopbackBroken
  lines:
    - {by: kube-apiserver, every: 40s, until: 80s, text: 'F0304 10:00:01.000000     912 controller.go:148] Unable to perform initial IP allocation check: Get https://localhost:6443/api/v1/services: dial tcp [::1]:6443: connect: cannot assign requested address'}

- name: the image disk fills and pods are evicted
  want:
    - DiskFull file system
    - PodEviction kubelet < DiskFull
  lines:
    - {by: kubelet, every: 5m1s, until: 5m1s, text: 'Disk usage on image filesystem is at 96% which is over the high threshold (85%).'}
    - {by: kubelet, at: 5s, every: 10s, until: 5m, text: 'eviction manager: must evict pod(s) to reclaim ephemeral-storage'}

- name: a full disk holds an image that sounds like inotify
  want: [DiskFull file system]
  lines:
    - {by: kubelet, every: 15s, until: 30s, text: 'Failed to pull image "example.com/watcher:1": write /var/lib/containerd/ingest/data: no space left on device'}

- name: the node runs out of memory and PLEG stalls
  want:
    - KernelOOMKill kernel
    - PLEGUnhealthy kubelet < KernelOOMKill
  lines:
    - {by: kernel, every: 100s, until: 100s, text: 'Out of memory: Killed process 4120 (java) total-vm:4812344kB'}
    - {by: kubelet, at: 190s, text: 'PLEG is not healthy: pleg was last seen active 3m5s ago; threshold is 3m0s'}

- name: one lease is lost to local timeouts
  want:
    - APIServerTimeout 127.0.0.1:6443
    - LeaderElectionLost kube-scheduler < APIServerTimeout
  lines:
    - {by: kube-scheduler, every: 5s, until: 10s, text: 'error retrieving resource lock kube-system/kube-scheduler: Get "https://127.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler?timeout=5s": context deadline exceeded'}
    - {by: kube-scheduler, at: 11s, text: '"Leaderelection lost"'}

- name: an operator's expired certificate does not stop the kubelet
  want:
    - CertificateExpired 203.0.113.9:443
    - KubeletDown kubelet
  lines:
    - {by: platform, every: 30s, until: 2m, text: 'Get "https://203.0.113.9/report": x509: certificate has expired or is not yet valid'}
    - {by: kubelet, at: 1m, every: 10s, until: 2m, text: 'failed to run Kubelet: running with swap on is not supported'}

- name: a kubelet that is killed for memory three times
  lines:
    - {at: 0s, until: 2m, every: 1m, by: systemd, text: 'kubelet.service: Main process exited, code=killed, status=9/KILL'}
    - {at: 0s, until: 2m, every: 1m, by: systemd, text: "kubelet.service: Failed with result 'oom-kill'."}
  want: [KernelOOMKill kubelet, KubeletDown kubelet < KernelOOMKill]
