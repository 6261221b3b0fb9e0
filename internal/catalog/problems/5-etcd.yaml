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
    - On the member's node, run `sudo nodediag status` and read etcd's log under `/var/log/pods`.
  fix:
    - If it runs but its peers cannot reach it, check port 2380 between the nodes, and the peer certificates.
    - If its data is lost, remove it with `etcdctl member remove` and add it again as a new member.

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
    - Check the other members. If they have a leader, check port 2380 and the peer certificates between this node and them.
  fix:
    - Compare the members with `etcdctl endpoint status --cluster -w table`.
    - Do not use `--force-new-cluster` while the other members may still come back.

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
    - Bring back the member that is easiest to mend. Run `sudo nodediag status` on its node.
  fix:
    - Copy the survivor's data directory before any recovery.
    - Only if the other members are lost for good, follow your distribution's disaster recovery, from the survivor or a snapshot.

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
    - Analyse all control-plane nodes together with `nodediag analyze`, to see whether two members were down at once.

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
    - Find what else uses etcd's disk with `iostat -x 1` and `pidstat -d 1`, and check for CPU starvation.
  fix:
    - Give etcd a fast disk of its own. On a cloud volume, check for spent burst credits.
    - If the database is large, defragment the members one at a time, the leader last.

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
    - Run `etcdctl compact REVISION`, then `etcdctl defrag` on one member at a time, then `etcdctl alarm disarm`.
  fix:
    - The current revision and the sizes are in `etcdctl endpoint status -w json`. Take a snapshot first.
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
    The member cannot read its database, snapshot or write-ahead log, or its data differs from its peers'. This often
    follows a power loss. Restarting does not mend it.
  advice:
    - Copy the data directory before you change anything.
    - If the other members have quorum, remove this member, empty its data directory and add it again. Otherwise restore a snapshot.
  fix:
    - Check the disk, and that its write cache honours flushes.
    - After a CORRUPT alarm, replace the member that differs, then run `etcdctl alarm disarm`.
