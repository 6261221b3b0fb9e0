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
    - Moving the stray restarts its pod from the real file, even if the two are identical, so check that the real file is the one you want.
    - &restart-cost For the control plane, check that the other nodes are healthy, and do one node at a time. This node's API server can be away for over a minute, and with no other control-plane node so is the cluster's API.
    - Move it out of the directory with `sudo mv --backup=numbered STRAY /root/`.
  fix:
    - Straight afterwards, `sudo touch -c FILE` on the real manifest spares the wait for the kubelet's next scan.
    - Before the next node, wait until this one's etcd member and API server are back.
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
    - Compare the files and choose the one to keep. Moving either restarts the pod.
    - *restart-cost
    - Move the other out of the directory with `sudo mv --backup=numbered FILE /root/`.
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
    - &edit Keep a copy and edit the file with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`. An editor or sed that is run on it directly puts files beside it, which the kubelet reads as manifests.
  fix:
    - If it is not meant to be a pod, and no pod mounts it, move it out with `sudo mv --backup=numbered FILE /root/`.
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
    - &save-logs >-
      The kubelet deletes a pod's logs when its manifest changes, so save a bundle first: `sudo sh -c 'f=$(mktemp nodediag-XXXXXX) && curl -fsS --unix-socket /run/nodediag/debug.sock http://localhost/debug/bundle -o $f && mv -nv $f $f.tar.gz'`.
    - Correct the line shown, or undo the edit, with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`, which keeps a copy outside the directory. Do not repeat the edit on other nodes.
  fix:
    - The kubelet starts the corrected pod by itself. With the API server down that can take a minute or two.
    - On OpenShift the operator owns the file. Compare it with the unedited copy in its revision's directory under `/etc/kubernetes/static-pod-resources`.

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
    - >-
      Ask whether it was parked on purpose, as an etcd restore does. If not, put back the version that last ran: an older one can downgrade etcd or point it at other data.
  fix:
    - The agent's finding names its own copy, if it has one. Look for others with `sudo find /etc/kubernetes /root /home /tmp -name '*.yaml*' -ls`. OpenShift keeps one for each revision under `/etc/kubernetes/static-pod-resources`.
    - >-
      Check the copy's image and flags against another control-plane node's, then put it back: `sudo sh -c 'f=$(mktemp /etc/kubernetes/manifests/.XXXXXX) && cat COPY >$f && ln -T $f /etc/kubernetes/manifests/NAME.yaml && rm $f'`.
    - With kubeadm and no copy, `sudo kubeadm init phase control-plane COMPONENT --config FILE` writes the one for apiserver, controller-manager or scheduler. FILE must be this cluster's configuration, with this node's address.
    - For etcd it is `sudo kubeadm init phase etcd local --config FILE`, but only if `/var/lib/etcd/member` is still there. Without it, that starts a new, empty cluster.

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
    - See what the kubelet says of the pod with `sudo journalctl -u kubelet --since -15min`, and what runs with `sudo crictl pods`.
  fix:
    - Check that no second file defines the pod, and that the new image is present or can be pulled.
    - If the old pod is stuck terminating, `sudo systemctl restart kubelet` makes the kubelet start over. It then replaces that pod and leaves the others running.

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
    - Exit code 137 without an out-of-memory kill usually means that the liveness probe failed.
    - *save-logs
    - *edit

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
