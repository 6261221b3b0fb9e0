- name: ExecProbeHang
  area: Exec and runtime
  severity: warning
  title: An exec probe hangs
  component: application
  count: 2
  for: 5s
  ends_after: 3m
  grace: [runtime]
  causes:
    - {problems: [RuntimeUnresponsive, PIDExhausted, KernelTaskHung]}
    - {problems: [LoopbackBroken], when: [etcd, kube-apiserver]}
  meaning: >-
    A probe's command outlives its timeout. If a child keeps the output pipe open or the runtime is stuck, the kubelet
    hears nothing for two minutes and does not restart the container. Hung probes pile up processes, and can stall the
    runtime and then the node.
  advice:
    - Find what the command waits for. Then give it a time limit of its own below `timeoutSeconds`, or use an HTTP, TCP or gRPC probe. Changing a probe replaces the workload's pods.
  fix:
    - List the processes with `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/exec`.
    - See where one waits with `sudo cat /proc/PID/wchan`. State D points to a disk or a network mount.
    - In a shell probe, `exec` the last command. containerd kills only the process that it started, not its children.
    - If the probes of many pods hang at once, suspect the runtime or the node's load rather than the pods.

- name: ExecProcessLeak
  area: Exec and runtime
  severity: warning
  title: Processes left by execs are piling up
  component: application
  ends_after: 10m
  causes:
    - {problems: [ExecProbeHang], same: pod}
    - {problems: [ExecProbeHang], when: [runtime]}
    - {problems: [RuntimeUnresponsive]}
  meaning: >-
    Each run of a probe leaves an orphan, a zombie or a runtime helper behind. They use up process IDs and memory until
    the container or the node can start nothing more.
  advice:
    - Mend the probe that leaves them. Restarting the container clears those inside it, but interrupts what it serves.
  fix:
    - Zombies need a first process that reaps. Use an init such as tini, or `shareProcessNamespace`.
    - Leftover conmon, runc or crun processes belong to the runtime. Do not kill them by name, since running containers have their own. Drain the node, then restart the runtime.

- name: RuntimeUnresponsive
  area: Exec and runtime
  severity: critical
  title: The container runtime does not answer
  component: runtime
  count: 3
  for: 15s
  hold: 3s
  ends_after: 3m
  own_grace: true
  causes:
    - {problems: [DiskFull, FilesystemReadOnly, FilesystemError, KernelTaskHung, PIDExhausted, InotifyExhausted]}
    - {problems: [KernelOOMKill], same: component}
    - {problems: [ExecProbeHang], pods: 2}
    - {problems: [KernelOOMKill, KernelOops], of: [kernel]}
  meaning: >-
    Calls to containerd, CRI-O or Docker time out, or its socket is gone. Running containers carry on, but nothing can
    be started, stopped or probed. The kubelet says nothing for two minutes, and systemd may still call the unit active.
  advice:
    - Read its state with `systemctl status containerd crio` and `ps -o pid,stat,wchan:20,cmd -C containerd,crio,dockerd`. T is stopped, and `sudo kill -CONT PID` resumes it. D is waiting for a disk, which no restart mends.
    - If it is stuck otherwise, have it dump its stacks with `sudo kill -USR1 PID`, then run `sudo systemctl restart UNIT`. Running containers survive that with containerd and CRI-O, but with Docker only if live-restore is on.
    - On k3s and RKE2 the unit is `k3s`, `k3s-agent`, `rke2-server` or `rke2-agent`. Restarting a server's interrupts its control plane, so do one node at a time.
  fix:
    - Check that it answers with `sudo crictl --timeout 5s version`.
    - If it does not start, `sudo journalctl -u containerd -u crio -n 50` usually names a bad configuration line. On k3s and RKE2 read `/var/lib/rancher/*/agent/containerd/containerd.log`.

- name: PLEGUnhealthy
  area: Exec and runtime
  severity: critical
  title: The kubelet cannot list its containers
  component: kubelet
  count: 6
  for: 45s
  ends_after: 90s
  grace: [runtime]
  causes:
    - {problems: [RuntimeUnresponsive, ExecProbeHang, ExecProcessLeak, KernelTaskHung, PIDExhausted, FilesystemError]}
    - {problems: [FilesystemReadOnly, DiskFull, KernelOOMKill, KernelOops], of: [kernel]}
  meaning: >-
    The kubelet's pod lifecycle event generator has not finished listing containers for three minutes. The node turns
    NotReady and no pod is updated. The cause is nearly always a slow runtime or one stuck container.
  advice:
    - Time the runtime with `time sudo crictl ps -a`, and look for a container on which `sudo crictl inspect ID` hangs.
  fix:
    - Check the load, the disk's latency and the number of dead containers.
    - Restart the runtime as for RuntimeUnresponsive. Restarting the kubelet alone rarely helps.
    - If one container still hangs, copy its log from `/var/log/pods`, then stop it with `sudo crictl stop ID`. On a control-plane node, first check that the other etcd members are healthy.

- name: ContainerCrashLoop
  area: Exec and runtime
  severity: warning
  title: A container keeps exiting
  component: application
  count: 3
  for: 20s
  ends_after: 3m
  grace: [kube-apiserver]
  causes:
    - {problems: [ExecProbeHang, KernelOOMKill], same: pod}
    - {problems: [PIDExhausted, InotifyExhausted, DiskFull, FilesystemReadOnly]}
    - problems: [LoopbackBroken, APIServerTimeout, APIServerRefused, APIServerNotReady, APIEndpointUnreachable]
      when: [network, platform, machine-config]
    - {problems: [PodNetworkFailing], when: [platform, application]}
  meaning: >-
    A container of an ordinary pod exits or fails its liveness probe again and again. For an application this is its
    owner's concern. For a network or storage agent it affects every pod on the node.
  advice:
    - Read the last attempt under `/var/log/pods` on the node, or with `kubectl logs --previous -n NAMESPACE POD -c CONTAINER`.
  fix:
    - Run `kubectl describe pod -n NAMESPACE POD` to see the exit code and any failed probe.

- name: PodNetworkFailing
  area: Exec and runtime
  severity: warning
  title: Pods cannot get a network
  component: network
  count: 3
  for: 60s
  hold: 60s
  ends_after: 3m
  own_grace: true
  grace: [kubelet, runtime]
  causes:
    - {problems: [ContainerCrashLoop], of: [network]}
    - {problems: [APIEndpointUnreachable, APIServerTimeout, APIServerRefused, RuntimeUnresponsive, DiskFull]}
  meaning: >-
    The network plugin is not ready, or fails to set up pod sandboxes. New pods stay in ContainerCreating. Pods on the
    host's network, the control plane among them, are not affected.
  advice:
    - Check the network agent's pod on this node, and that its configuration is in `/etc/cni/net.d` (OpenShift keeps it in `/etc/kubernetes/cni/net.d`).
  fix:
    - >-
      If the node has run out of addresses, compare the leases in `/var/lib/cni/networks` with `sudo crictl pods`. Do not clear the directory: running pods' addresses would be given out again.
