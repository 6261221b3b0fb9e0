- name: EtcdMemberDown
  area: etcd
  severity: warning
  title: An etcd member is down
  component: etcd
  count: 3
  for: 10s
  hold: 6s
  ends_after: 90s
  own_grace: true
  causes:
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodInvalid, StaticPodDuplicate, KernelOOMKill], of: [etcd]}
    - {problems: [EtcdDataCorrupt, LoopbackBroken, DiskFull, FilesystemReadOnly]}
    - {problems: [CertificateExpired], of: [etcd, all-in-one]}
    - {problems: [CertificateNameMismatch, CertificateRejected], of: [etcd]}
    - {problems: [PlannedReboot]}
  meaning: >-
    This node's member does not answer, or a peer cannot be reached. Three members survive the loss of one, but not of a
    second. An orderly stop and a lost peer are `info` for five minutes, since that is how a planned reboot looks.
  advice:
    - Do not reboot, drain or edit another control-plane node until this member is back.
    - On the member's node, run `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings` and read etcd's log under `/var/log/pods`.
  fix:
    - If it runs but its peers cannot reach it, check port 2380 between the nodes, and the peer certificates.
    - A member that is only down rejoins by itself. Replace it only if its log says that its data is damaged or that it was removed, as EtcdDataCorrupt describes.

- name: EtcdUnreachable
  area: etcd
  severity: warning
  title: The API server cannot reach an etcd endpoint
  component: etcd
  count: 2
  for: 15s
  hold: 10s
  ends_after: 2m
  own_grace: true
  grace: [kube-apiserver]
  causes:
    - {problems: [CertificateNameMismatch, CertificateExpired, CertificateRejected], same: subject}
    - {problems: [LoopbackBroken]}
    - {problems: [EtcdMemberDown], any_node: true, excuses: true}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodInvalid, StaticPodDuplicate], of: [etcd], any_node: true}
    - {problems: [EtcdDataCorrupt]}
    - {problems: [CertificateNameMismatch, CertificateExpired], of: [kube-apiserver, etcd, all-in-one]}
  meaning: >-
    An address in the API server's `--etcd-servers` refuses connections, times out or fails the TLS handshake. With no
    endpoint left, the API server fails its checks and then exits.
  advice:
    - Check the member behind that address, then the path to it with `curl -k -m 5 https://ADDRESS/health`. Being asked for a certificate proves that it listens.
  fix:
    - Compare `--etcd-servers` in the API server's manifest with `--listen-client-urls` in etcd's.

- name: EtcdNoLeader
  area: etcd
  severity: critical
  title: This etcd member has no leader
  component: etcd
  count: 3
  for: 8s
  hold: 6s
  ends_after: 90s
  own_grace: true
  causes:
    - {problems: [EtcdQuorumLost], any_node: true}
    - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [etcd, all-in-one]}
    - {problems: [EtcdSlow]}
  meaning: >-
    Elections keep failing, so this member serves neither writes nor consistent reads. Either most members are down, or
    this one is cut off from them.
  advice:
    - >-
      Check the other members: on their nodes, run `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings`. If they have a leader, check port 2380 and the peer certificates between this node and them.
  fix:
    - Do not use `--force-new-cluster` while the other members may still come back.
    - &etcdctl-kubeadm >-
      Define etcdctl for this node's member. With kubeadm: `etcdctl() { sudo crictl exec $(sudo crictl ps -q --name '^etcd$' --label io.kubernetes.pod.namespace=kube-system) etcdctl --cacert /etc/kubernetes/pki/etcd/ca.crt --cert /etc/kubernetes/pki/etcd/peer.crt --key /etc/kubernetes/pki/etcd/peer.key "$@"; }`.
    - &etcdctl-openshift >-
      On OpenShift instead: `etcdctl() { sudo crictl exec $(sudo crictl ps -q --name '^etcdctl$' --label io.kubernetes.pod.namespace=openshift-etcd) env -u ETCDCTL_ENDPOINTS etcdctl --endpoints https://localhost:2379 "$@"; }`.
    - &etcdctl-rancher >-
      On k3s and RKE2 instead, once etcdctl is installed: `etcdctl() { sudo sh -c 'cd /var/lib/rancher/*/server/tls/etcd && etcdctl --cacert server-ca.crt --cert server-client.crt --key server-client.key "$@"' - "$@"; }`.
    - Compare the members with `etcdctl endpoint status --cluster -w table`.

- name: EtcdQuorumLost
  area: etcd
  severity: critical
  title: Most etcd members are down
  component: etcd
  count: 3
  for: 8s
  hold: 6s
  ends_after: 90s
  own_grace: true
  causes:
    - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [etcd, all-in-one]}
  meaning: >-
    Fewer than a majority of the members are up, so the cluster can store nothing. Running workloads carry on. Quorum
    returns by itself as soon as enough members do.
  advice:
    - Stop every rollout, drain and reboot of control-plane nodes, and leave the surviving member alone.
    - Bring back the member that is easiest to mend. On its node, run `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings`.
  fix:
    - >-
      Before any recovery, go to the survivor, check that /root has room, and copy the data directory: `sudo sh -c 'd=$(mktemp -d /root/etcd-XXXXXX) && cp -aL /var/lib/etcd $d && mv -nvT $d $d.saved'`. On k3s and RKE2 it is `/var/lib/rancher/*/server/db`.
    - Only if the other members are lost for good, follow your distribution's disaster recovery, from the survivor or a snapshot. A snapshot loses every write made since.

- name: EtcdRequestTimeout
  area: etcd
  severity: warning
  title: Requests to etcd time out
  component: etcd
  count: 3
  ends_after: 2m
  own_grace: true
  causes:
    - {problems: [EtcdQuorumLost, EtcdNoLeader], any_node: true}
    - {problems: [EtcdSlow, EtcdUnreachable, EtcdMemberDown, LoopbackBroken]}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodDuplicate], of: [etcd]}
    - {problems: [EtcdSlow], any_node: true}
    - {problems: [StaticPodDuplicate], of: [etcd], any_node: true}
  meaning: >-
    Clients get `etcdserver: request timed out` or `leader changed`. etcd is electing a leader, has lost quorum or is
    waiting for its disk. Whatever logged the error is a victim.
  advice:
    - Check each member at that time for restarts, elections and slow writes.
  fix:
    - To see whether two members were down at once, compare `sudo curl --unix-socket /run/nodediag/debug.sock 'http://localhost/debug/timeline?since=1h'` on the control-plane nodes.

- name: EtcdSlow
  area: etcd
  severity: warning
  title: etcd's disk or network is too slow
  component: etcd
  count: 4
  for: 30s
  hold: 30s
  ends_after: 2m
  own_grace: true
  causes:
    - {problems: [FilesystemError, KernelTaskHung, HardwareError]}
    - {problems: [EtcdQuorumLost], any_node: true}
    - {problems: [StaticPodDuplicate], of: [etcd]}
  meaning: >-
    Writes to etcd's log take too long to reach the disk, or the leader sends its heartbeats late. That leads to
    elections, timeouts and lost leases. One slow request on a busy node is normal and is not reported.
  advice:
    - Find what else uses etcd's disk with `iostat -x 1 5` and `sudo pidstat -d 1 5`, and check for CPU starvation.
  fix:
    - Give etcd a fast disk of its own. On a cloud volume, check for spent burst credits.
    - >-
      Do not defragment while it is slow: that blocks the member and loads its disk further. If the database is large, do it later, as EtcdNoSpace describes.

- name: EtcdNoSpace
  area: etcd
  severity: critical
  title: etcd's database has reached its quota
  persistent: true
  component: etcd
  ends_after: 3m
  meaning: >-
    At its quota etcd raises the NOSPACE alarm and refuses every write, although the disk may have room. The alarm stays
    until someone disarms it.
  advice:
    - Save a snapshot first. Then compact the history, which cannot be undone, defragment one member at a time, and disarm the alarm. The runbook has each command.
  fix:
    - *etcdctl-kubeadm
    - *etcdctl-openshift
    - *etcdctl-rancher
    - &snapshot >-
      Save a snapshot, which needs as much free disk as the database, and copy it off the node: `etcdctl snapshot save /var/lib/etcd/snapshot-$(date +%s%N).db`. On k3s use `sudo k3s etcd-snapshot save`, and on RKE2 `sudo rke2 etcd-snapshot save`.
    - Read the revision with `etcdctl endpoint status -w fields | grep Revision`, and run `etcdctl --command-timeout 5m compact --physical REVISION` once. Clients that watch older revisions must list again.
    - On each member's node in turn, the leader last, run `etcdctl --command-timeout 5m defrag`. The member answers nothing meanwhile, which can take minutes, so wait for it before the next.
    - When `etcdctl endpoint status --cluster -w table` shows every member below its quota, run `etcdctl alarm disarm`. That clears a CORRUPT alarm too, so mend that first.
    - Find what filled it, often events or one kind of custom resource. If the data is wanted, raise `--quota-backend-bytes`.

- name: EtcdDataCorrupt
  area: etcd
  severity: critical
  title: An etcd member's data is damaged
  persistent: true
  component: etcd
  ends_after: 6m
  causes:
    - {problems: [FilesystemError, DiskFull, HardwareError]}
  meaning: >-
    A member cannot read its database, snapshot or write-ahead log, or its data differs from its peers'. This often
    follows a power loss. Restarting does not mend it.
  advice:
    - >-
      Delete nothing yet. Every member repeats a CORRUPT alarm, so suspect the one that the summary or the alarm names, not the one that logs it. Even the alarm can blame a sound member.
    - >-
      Save the data, prove which member is damaged, and replace only that one. The runbook has each command.
  fix:
    - >-
      On each member's node, check that /root has room, and copy the data directory: `sudo sh -c 'd=$(mktemp -d /root/etcd-XXXXXX) && cp -aL /var/lib/etcd $d && mv -nvT $d $d.saved'`. On k3s and RKE2 it is `/var/lib/rancher/*/server/db`.
    - *etcdctl-kubeadm
    - *etcdctl-openshift
    - *etcdctl-rancher
    - A member that exits because it cannot read its own files is damaged. Otherwise see whom the alarm names with `etcdctl alarm list`, and who that is with `etcdctl member list -w fields`. Both give IDs in decimal, and 0 names nobody.
    - Read the revision with `etcdctl endpoint status -w fields | grep Revision`, and compare `etcdctl endpoint hashkv --cluster --rev REVISION -w json`. With equal compact revisions, the damaged member is the one whose hash differs from the majority's.
    - >-
      Only if a sound majority is running, go on from one of its nodes. Save a snapshot there and copy it off the node: `etcdctl snapshot save /var/lib/etcd/snapshot-$(date +%s%N).db`. On k3s use `sudo k3s etcd-snapshot save`, and on RKE2 `sudo rke2 etcd-snapshot save`.
    - Replace the damaged member alone, by your distribution's procedure, and move its data directory aside rather than deleting it. When the hashes agree, run `etcdctl alarm disarm`.
    - With no sound majority, remove no member. Restore an earlier snapshot by your distribution's disaster recovery, which loses every write made since.
    - Check the disk, and that its write cache honours flushes.
