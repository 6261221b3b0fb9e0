- name: StaticPodStrayFile
  area: Static pods
  severity: warning
  title: A backup or leftover file lies among the static-pod manifests
  count: 1
  ends_after: 5m
  meaning: >-
    The kubelet reads every file in its manifest directory whose name does not start with a dot, whatever the suffix.
    A `.mcdorig`, `.bak` or `~` copy is a manifest like any other, and if its name sorts last the kubelet runs the copy
    in place of the real file, without logging a word.
  advice:
    - Move the stray out of the manifest directory. That restarts its pod, even if the copy is identical; for etcd, do one node at a time.
  fix:
    - Read the diff first. If the stray is what runs, removing it puts the real file's settings into force.
    - For etcd, confirm that the other members are healthy before each node, and wait for this one to rejoin afterwards.
    - Right after the move, `touch` the real manifest. The pod then returns without waiting for the kubelet's 20 s scan.
    - Find the editor, script or tool that left the file, and have it keep backups elsewhere.

- name: StaticPodDuplicate
  area: Static pods
  severity: warning
  title: Two files define the same static pod
  persistent: true
  causes:
    - {problems: [StaticPodStrayFile], same: pod}
  meaning: >-
    Two manifests have the same namespace and name. At each scan the kubelet runs the one whose name sorts last. An edit
    to the other takes effect, restarts the pod, and is undone within 20 s by a second restart.
  advice:
    - Keep one file and move the other out of the directory. Removing either restarts the pod; for etcd, do one node at a time.
  fix:
    - If both pods are wanted, give one of them another `metadata.name`.

- name: StaticPodInvalid
  area: Static pods
  severity: warning
  title: The kubelet rejects a file in the manifest directory
  persistent: true
  count: 2
  for: 5s
  ends_after: 90s
  causes:
    - {problems: [StaticPodStrayFile], same: subject}
  meaning: >-
    The file is not a valid pod. The kubelet keeps no last good version: if the file used to define a pod, that pod is
    removed at the next scan.
  advice:
    - Correct the file, or move it out of the directory if it is not meant to be a pod.
  fix:
    - Edit a copy outside the directory, check it with `nodediag analyze FILE`, then move it into place.
    - A static pod cannot use Secrets, ConfigMaps, service accounts or volume claims.

- name: StaticPodBadCommand
  area: Static pods
  severity: critical
  title: A static pod's command line is broken
  persistent: true
  ends_after: 6m
  causes:
    - {problems: [StaticPodStrayFile], same: subject}
  meaning: >-
    The manifest is valid and the kubelet accepts it, but the program cannot start as meant: a flag is misspelt, was
    removed in this version or is split from its value, a line continuation is lost, or a stray word ends the flags.
  advice:
    - Correct the line shown, or undo the edit. Do not repeat the edit on other nodes.
  fix:
    - Edit a copy outside the manifest directory, check it with `nodediag analyze FILE`, then move it into place. Leave no backup beside it.
    - The kubelet starts the corrected pod by itself. With the API server down that can take a minute or two.
    - On OpenShift the operator owns the file. Its unedited copy is in the newest revision under `/etc/kubernetes/static-pod-resources`.

- name: StaticPodMissing
  area: Static pods
  severity: critical
  title: A static pod's manifest is gone
  persistent: true
  count: 3
  for: 10s
  ends_after: 2m
  causes:
    - {problems: [StaticPodInvalid], same: subject}
  meaning: >-
    A manifest that was running has left the directory and nothing has replaced it, so the kubelet has stopped the pod.
  advice:
    - Put the manifest back, unless it was parked on purpose, as an etcd restore does.
  fix:
    - Look for it with `sudo find /etc/kubernetes /root /home /tmp -name '*.yaml*' -cmin -120`.
    - With kubeadm, write it again with `kubeadm init phase control-plane` or `kubeadm init phase etcd local` and the cluster's configuration.
    - On OpenShift, copy it from the newest revision under `/etc/kubernetes/static-pod-resources`.

- name: StaticPodStale
  area: Static pods
  severity: warning
  title: An edit of a static pod is not running
  persistent: true
  causes:
    - {problems: [StaticPodDuplicate, StaticPodInvalid], same: pod}
    - {problems: [KubeletDown, RuntimeUnresponsive, PLEGUnhealthy]}
  meaning: >-
    The manifest changed minutes ago, but no pod has started from it. The old settings are still in force, or nothing runs.
  advice:
    - See what the kubelet says of the pod with `journalctl -u kubelet --since -15min`, and what runs with `sudo crictl pods`.
  fix:
    - Check that no second file defines the pod, and that the new image is present or can be pulled.
    - If the old pod is stuck terminating, `sudo systemctl restart kubelet` makes the kubelet start over. Running containers stay up.

- name: StaticPodCrashLoop
  area: Static pods
  severity: critical
  title: A static pod's container keeps exiting
  count: 3
  for: 20s
  ends_after: 3m
  own_grace: true
  grace: [kube-apiserver]
  causes:
    - {problems: [StaticPodBadCommand, StaticPodDuplicate, KernelOOMKill, ExecProbeHang], same: pod}
    - {problems: [LoopbackBroken], when: [etcd, kube-apiserver]}
    - {problems: [EtcdDataCorrupt, DiskFull, FilesystemReadOnly, FilesystemError], when: [etcd]}
    - {problems: [CertificateExpired], of: [etcd, kube-apiserver, kube-controller-manager, kube-scheduler], when: [etcd, kube-apiserver, kube-controller-manager, kube-scheduler]}
    - {problems: [EtcdUnreachable, EtcdQuorumLost, EtcdNoLeader, EtcdNoSpace, EtcdRequestTimeout], when: [kube-apiserver]}
    - {problems: [CertificateNameMismatch], of: [etcd, kube-apiserver, kube-controller-manager, kube-scheduler], when: [kube-apiserver]}
    - {problems: [CertificateRejected], of: [kube-apiserver, etcd], when: [kube-apiserver]}
    - {problems: [EtcdMemberDown], subject: etcd, when: [kube-apiserver]}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodDuplicate], of: [etcd], when: [kube-apiserver]}
    - {problems: [LeaderElectionLost], same: component, when: [kube-controller-manager, kube-scheduler]}
    - problems: [APIServerTimeout, APIServerRefused, APIServerNotReady, APIEndpointUnreachable, LoopbackBroken]
      when: [kube-controller-manager, kube-scheduler]
    - {problems: [StaticPodCrashLoop], of: [kube-apiserver, etcd], when: [kube-controller-manager, kube-scheduler]}
    - {problems: [InotifyExhausted, PIDExhausted, DiskFull, FilesystemReadOnly]}
  meaning: >-
    The container exits or fails its liveness probe again and again, and the kubelet waits up to five minutes between
    starts. The controller manager and the scheduler exit whenever they lose the API server, so they are usually victims.
  advice:
    - Read the start and the end of the container's last log under `/var/log/pods`. That works without the API server.
  fix:
    - List the attempts with `sudo crictl ps -a` and read one with `sudo crictl logs ID`.
    - Save the logs before you change the manifest, since the kubelet then deletes them. `nodediag bundle` does that.
    - Exit code 137 without an out-of-memory kill means that the liveness probe failed.

- name: StaticPodInstallerFailing
  area: Static pods
  severity: warning
  title: An OpenShift revision installer is failing
  count: 2
  ends_after: 15m
  causes:
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand], same: component, any_node: true}
    - {problems: [PodNetworkFailing, DiskFull, FilesystemReadOnly]}
    - {problems: [EtcdQuorumLost], any_node: true}
  meaning: >-
    An operator cannot bring a new revision of its static pod up on a node, which stalls the rollout or upgrade.
    `0 nodes are failing on revision N` is a miscount in early releases: it means that at least one node failed.
  advice:
    - Find the failed installer with `oc get pods -A -l app=installer -o wide` and read its log.
  fix:
    - If the installer finished but the pod is not ready, read the new static pod's log on that node.
    - Installers need the pod network and the API server. Mend those first; the operator retries by itself.
