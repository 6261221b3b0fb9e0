# etcd. Versions up to 3.3 log sentences, and later ones JSON with fields.
version: 1

components:
  # This node's member.
  - name: etcd
    needs: [loopback, disk]
    needs_to_start: [kubelet, runtime, processes, inotify]
  - {name: etcd-quorum, cluster_wide: true}
  # Reads and writes, as etcd's clients make them.
  - {name: etcd-requests, cluster_wide: true, needs: [etcd-quorum, etcd, loopback, capacity]}

problems:
  - name: EtcdMemberDown
    area: etcd
    severity: warning
    remedy: person
    title: An etcd member is down
    component: etcd
    count: 3
    for: 10s
    hold: 6s
    ends_after: 90s
    own_grace: true
    sign_of: etcd
    rules: [member-down, unit-loop]
    causes:
      - {problems: [EtcdStaleMember, EtcdClusterMismatch], same: subject}
      - {problems: [StaticPodCrashLoop], same: pod}
      - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [etcd]}
      - {problems: [PlannedReboot], same: node}
      - {problems: [EtcdMemberCutOff, NodeLinkDown, NodeAddressLost]}
      - {problems: [EtcdClusterMismatch], subject: etcd}
    meaning: >-
      This node's member does not answer, or a peer cannot be reached. Three members survive the loss of one, but not of a
      second. An orderly stop and a lost peer are `info` for five minutes, since that is how a planned reboot looks.
    advice:
      - Do not reboot, drain or edit another control-plane node until this member is back.
      - See what the member's own node says, and whether quorum holds, with `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/cluster`. etcd's log is under `/var/log/pods` there.
    fix:
      - If it runs but its peers cannot reach it, check port 2380 between the nodes, and the peer certificates.
      - A member that is only down rejoins by itself. Replace it only if its log says that its data is damaged or that it was removed, as EtcdDataCorrupt describes.

  - name: EtcdUnreachable
    area: etcd
    severity: warning
    remedy: person
    cluster_wide: true
    title: The API server cannot reach an etcd endpoint
    component: etcd
    count: 2
    for: 15s
    hold: 10s
    ends_after: 2m
    own_grace: true
    grace: [kube-apiserver]
    sign_of: etcd
    seen_by_clients: true
    causes:
      - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], same: subject}
      - {problems: [EtcdMemberDown], any_node: true, excuses: true}
      - {problems: [CertificateNameMismatch, CertificateExpired], of: [kube-apiserver, etcd]}
      - {problems: [CertificateRejected], of: [etcd]}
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
    remedy: person
    cluster_wide: true
    title: This etcd member has no leader
    component: etcd
    count: 3
    for: 8s
    hold: 6s
    ends_after: 90s
    own_grace: true
    sign_of: etcd-quorum
    rules: [no-leader]
    causes:
      - {problems: [EtcdMemberCutOff]}
      - {problems: [EtcdClusterMismatch], subject: etcd}
      - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [etcd]}
      - {problems: [EtcdSlow]}
      - {problems: [NodeLinkDown, NodeAddressLost]}
    meaning: >-
      Elections keep failing, so this member serves neither writes nor consistent reads. Either most members are down, or
      this one is cut off from them.
    advice:
      - >-
        Check the other members with `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/cluster`. If they have a leader, check port 2380 and the peer certificates between this node and them.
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
    remedy: person
    cluster_wide: true
    title: Most etcd members are down
    component: etcd
    count: 3
    for: 8s
    hold: 6s
    ends_after: 90s
    own_grace: true
    breaks: etcd-quorum
    rules: [quorum-lost]
    causes:
      - {problems: [EtcdMemberCutOff]}
      - {problems: [EtcdClusterMismatch], subject: etcd}
      - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [etcd]}
    meaning: >-
      Fewer than a majority of the members are up, so the cluster can store nothing. Running workloads carry on. Quorum
      returns by itself as soon as enough members do.
    advice:
      - Stop every rollout, drain and reboot of control-plane nodes, and leave the surviving member alone.
      - Bring back the member that is easiest to mend. See what ails each with `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/cluster`.
    fix:
      - >-
        Before any recovery, go to the survivor, check that /root has room, and copy the data directory: `sudo sh -c 'd=$(mktemp -d /root/etcd-XXXXXX) && cp -aL /var/lib/etcd $d && mv -nvT $d $d.saved'`. On k3s and RKE2 it is `/var/lib/rancher/*/server/db`.
      - Only if the other members are lost for good, follow your distribution's disaster recovery, from the survivor or a snapshot. A snapshot loses every write made since.

  - name: EtcdMemberCutOff
    area: etcd
    severity: warning
    remedy: person
    title: A control-plane node is cut off from the others
    component: etcd
    hold: 6s
    own_grace: true
    breaks: etcd
    rules: [cut-off]
    causes:
      - {problems: [NodeLinkDown, NodeAddressLost, DefaultRouteLost]}
    meaning: >-
      No packet gets through between this node and the other members' machines. Only the side with most members can store
      anything. From one side, a partition looks the same as machines that are down, so ask on the other side too.
    advice:
      - Reboot, drain and edit no control-plane node, and do not force a new cluster on the smaller side. Its member rejoins by itself.
      - Run `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/cluster` on a node of the other side, to see that it has quorum.
      - Check that the machines are on. Then check the firewalls, routes and switches between them, for port 2380 above all.
    fix:
      - If a balancer still sends clients to the API server of the smaller side, take that one out until its member is back.

  - name: EtcdStaleMember
    area: etcd
    severity: warning
    remedy: person
    cluster_wide: true
    title: etcd still lists a member whose machine is gone
    persistent: true
    component: etcd
    hold: 45s
    meaning: >-
      A control-plane node was deleted or replaced, and its member was not removed. That member still counts towards quorum, so
      one more failure may stop the cluster, and etcd refuses to add a member while one is away.
    advice:
      - Reboot and drain no control-plane node until this is mended.
      - Make sure that the member's machine is gone for good. Then save a snapshot and remove that member alone. The runbook has each command.
    fix:
      - *etcdctl-kubeadm
      - *etcdctl-openshift
      - *etcdctl-rancher
      - &snapshot >-
        Save a snapshot, which needs as much free disk as the database, and copy it off the node: `etcdctl snapshot save /var/lib/etcd/snapshot-$(date +%s%N).db`. On k3s use `sudo k3s etcd-snapshot save`, and on RKE2 `sudo rke2 etcd-snapshot save`.
      - Compare `etcdctl member list -w table` with `kubectl get nodes -o wide`, and see that every other member answers `etcdctl endpoint health --cluster`.
      - Only if the member's machine will not come back, run `etcdctl member remove ID` with the ID in the summary. That cannot be undone.

  - name: EtcdClusterMismatch
    area: etcd
    severity: critical
    remedy: person
    title: An etcd member has another cluster's data
    persistent: true
    component: etcd
    count: 3
    for: 3s
    hold: 6s
    ends_after: 1m
    breaks: etcd
    meaning: >-
      Members that should be one cluster have different cluster IDs, and ignore each other. A snapshot was restored on only some
      of them, a data directory came from elsewhere, or a member started anew on an empty one. An API server that uses the odd
      member serves other objects than the rest, and takes writes that the cluster will never have.
    advice:
      - Delete nothing yet. See which side has the majority with `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/cluster`.
      - Take the odd node's API server out of the balancer, so that no client reads from it or writes to it.
    fix:
      - If a restore is under way on all members, finish it. Each must be restored from the same snapshot.
      - >-
        Otherwise, on the odd node, check that /root has room, and copy the data directory: `sudo sh -c 'd=$(mktemp -d /root/etcd-XXXXXX) && cp -aL /var/lib/etcd $d && mv -nvT $d $d.saved'`. On k3s and RKE2 it is `/var/lib/rancher/*/server/db`.
      - Only if the majority has the data that you want, replace the odd member by your distribution's procedure.

  - name: EtcdRequestTimeout
    area: etcd
    severity: warning
    remedy: person
    cluster_wide: true
    title: Requests to etcd time out
    component: etcd
    count: 3
    ends_after: 2m
    own_grace: true
    sign_of: etcd-requests
    means: [slow]
    causes:
      - {problems: [EtcdMemberDown]}
      - {problems: [EtcdNoLeader, EtcdSlow], any_node: true}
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
    remedy: person
    title: etcd's disk or network is too slow
    component: etcd
    count: 4
    for: 30s
    hold: 30s
    ends_after: 2m
    own_grace: true
    degrades: etcd
    causes:
      - {problems: [FilesystemError, KernelTaskHung, HardwareError]}
      - {problems: [EtcdQuorumLost], any_node: true}
      - {problems: [StaticPodDuplicate], of: [etcd]}
      - {problems: [DiskSlow, NodeMemoryPressure, NodeCPUPressure, NodeLinkDown]}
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
    remedy: person
    cluster_wide: true
    title: etcd's database has reached its quota
    persistent: true
    component: etcd
    ends_after: 3m
    degrades: etcd-requests
    meaning: >-
      At its quota etcd raises the NOSPACE alarm and refuses every write, although the disk may have room. The alarm stays
      until someone disarms it.
    advice:
      - Save a snapshot first. Then compact the history, which cannot be undone, defragment one member at a time, and disarm the alarm. The runbook has each command.
    fix:
      - *etcdctl-kubeadm
      - *etcdctl-openshift
      - *etcdctl-rancher
      - *snapshot
      - Read the revision with `etcdctl endpoint status -w fields | grep Revision`, and run `etcdctl --command-timeout 5m compact --physical REVISION` once. Clients that watch older revisions must list again.
      - On each member's node in turn, the leader last, run `etcdctl --command-timeout 5m defrag`. The member answers nothing meanwhile, which can take minutes, so wait for it before the next.
      - When `etcdctl endpoint status --cluster -w table` shows every member below its quota, run `etcdctl alarm disarm`. That clears a CORRUPT alarm too, so mend that first.
      - Find what filled it, often events or one kind of custom resource. If the data is wanted, raise `--quota-backend-bytes`.

  - name: EtcdDataCorrupt
    area: etcd
    severity: critical
    remedy: person
    title: An etcd member's data is damaged
    persistent: true
    component: etcd
    ends_after: 6m
    breaks: etcd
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

signatures:
  - name: etcd-member-stops
    problem: EtcdMemberDown
    writers: [etcd]
    literals: [received terminated signal, received interrupt signal, received signal; shutting down]
    require: [shutting down]
    weight: proof
    lasting: true
    only_because: [PlannedReboot, StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodInvalid, StaticPodDuplicate, LoopbackBroken]
    summary: This node's etcd member was told to stop, and serves nothing until it starts again
    examples:
      - '2019-03-04 10:00:01.000000 N | pkg/osutil: received terminated signal, shutting down...'
      - '{"level":"info","ts":"2025-03-04T10:00:01.000Z","caller":"osutil/interrupt_unix.go:64","msg":"received signal; shutting down","signal":"terminated"}'

  - name: etcd-member-removed
    problem: EtcdMemberDown
    writers: [etcd]
    literals: [has been permanently removed from the cluster]
    weight: proof
    lasting: true
    unexpected: true
    summary: This node's etcd member was removed from the cluster, and cannot rejoin with its old data
    examples:
      - '2019-03-04 10:00:01.000000 E | etcdserver: the member has been permanently removed from the cluster'

  - name: etcd-refuses-kubelet-probe
    problem: EtcdMemberDown
    writers: [kubelet]
    literals: [':2381: connect: connection refused']
    when: [container.component is etcd]
    summary: This node's etcd member refuses the kubelet's probe, so it is not running
    examples:
      - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Liveness" pod="kube-system/etcd-n1" containerName="etcd" probeResult="failure" output="Get \"http://127.0.0.1:2381/livez\": dial tcp 127.0.0.1:2381: connect: connection refused"'

  - name: etcd-peer-unreachable
    problem: EtcdMemberDown
    writers: [etcd]
    literals: [prober detected unhealthy status, failed to reach the peer URL, health check for peer, failed to reach the peerURL, cannot get the version of member, the connection to peer]
    # A peer that answers with the wrong certificate is not down.
    unless: ['x509: ', 'tls: ', 'could not connect: <nil>']
    pattern: '(?:check for peer |connection to peer | of member |"remote-(?:peer|member)-id": ?")(?P<peer>[0-9a-f]+)'
    subject: peer {peer}
    summary: 'etcd cannot reach its peer {peer}[ at {dial.address}][: connections {dial.outcome}]'
    examples:
      - '2019-03-04 10:00:01.000000 W | rafthttp: health check for peer 8e9e05c52164694d could not connect: dial tcp 10.0.0.12:2380: connect: connection refused (prober "ROUND_TRIPPER_RAFT_MESSAGE")'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"rafthttp/probing_status.go:68","msg":"prober detected unhealthy status","round-tripper-name":"ROUND_TRIPPER_SNAPSHOT","remote-peer-id":"8e9e05c52164694d","rtt":"0s","error":"dial tcp 10.0.0.12:2380: i/o timeout"}'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/cluster_util.go:288","msg":"failed to reach the peer URL","address":"https://10.0.0.12:2380/version","remote-member-id":"8e9e05c52164694d","error":"Get \"https://10.0.0.12:2380/version\": dial tcp 10.0.0.12:2380: connect: no route to host"}'
      - '2019-03-04 10:00:01.000000 W | etcdserver: failed to reach the peerURL(https://10.0.0.12:2380) of member 8e9e05c52164694d (Get https://10.0.0.12:2380/version: dial tcp 10.0.0.12:2380: connect: connection refused)'
      - '2017-03-04 10:00:01.000000 W | rafthttp: the connection to peer 8e9e05c52164694d is unhealthy'
    harmless:
      - '2019-03-04 10:00:01.000000 W | rafthttp: health check for peer 8e9e05c52164694d could not connect: x509: certificate signed by unknown authority'

  # A member that stops says this of all its peers, so it opens nothing.
  - name: etcd-peer-inactive
    problem: EtcdMemberDown
    writers: [etcd]
    literals: [became inactive]
    pattern: '(?:peer (?P<peer>[0-9a-f]+) became|"peer-id": ?"(?P<peer>[0-9a-f]+))'
    subject: peer {peer}
    weight: hint
    summary: etcd has lost touch with its peer {peer}
    examples:
      - '2019-03-04 10:00:01.000000 I | rafthttp: peer 8e9e05c52164694d became inactive (message send to peer failed)'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"rafthttp/peer_status.go:66","msg":"peer became inactive (message send to peer failed)","peer-id":"8e9e05c52164694d","error":"failed to read 8e9e05c52164694d on stream MsgApp v2 (unexpected EOF)"}'

  - name: etcd-peer-back
    recovery: EtcdMemberDown
    writers: [etcd]
    literals: [became active, removed remote peer, 'rafthttp: removed peer']
    pattern: '(?:peer (?P<peer>[0-9a-f]{8,})|peer-id": ?"(?P<peer>[0-9a-f]+))'
    subject: peer {peer}
    examples:
      - '2019-03-04 10:00:01.000000 I | rafthttp: peer 8e9e05c52164694d became active'
      - '{"level":"info","ts":"2025-03-04T10:00:01.000Z","caller":"rafthttp/peer_status.go:53","msg":"peer became active","peer-id":"8e9e05c52164694d"}'

  # The caller may be the odd one, so a check that finds this member among a majority ends it.
  - name: etcd-called-by-other-cluster
    problem: EtcdClusterMismatch
    writers: [etcd]
    literals: [request cluster ID mismatch]
    pattern: '(?:"local-member-cluster-id": ?"(?P<name>[0-9a-f]+)".*"remote-peer-cluster-id": ?"(?P<peer>[0-9a-f]+)|\(got (?P<peer>[0-9a-f]+) want (?P<name>[0-9a-f]+))'
    summary: This node's etcd member has the data of cluster {name}, but members of cluster {peer} take it for one of theirs
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"rafthttp/http.go:502","msg":"request cluster ID mismatch","local-member-id":"8e9e05c52164694d","local-member-cluster-id":"cdf818194e3a8c32","remote-peer-server-name":"91bc3c398fb3c146","remote-peer-cluster-id":"7c3f2a1b9d0e4f56"}'
      - '2019-03-04 10:00:01.000000 E | rafthttp: request cluster ID mismatch (got 7c3f2a1b9d0e4f56 want cdf818194e3a8c32)'

  - name: etcd-member-serves-again
    recovery: EtcdMemberDown
    writers: [etcd]
    literals: [ready to serve client requests]
    subject: etcd
    examples: &serving
      - '2019-03-04 10:00:01.000000 I | embed: ready to serve client requests'

  # The start of a pod is known from its log's name, with the attempt's number.
  - name: etcd-starts
    event: started
    writers: [etcd]
    literals: [starting an etcd server, 'etcd Version: ']
    when: [log.pod is unknown, log.writer is not all-in-one]
    component: etcd
    examples:
      - '2019-03-04 10:00:01.000000 I | etcdmain: etcd Version: 3.3.10'

  - name: etcd-ready
    event: ready
    writers: [etcd]
    literals: [ready to serve client requests]
    component: etcd
    examples: *serving

  - name: etcd-endpoint-fails
    problem: EtcdUnreachable
    literals:
      - connection refused
      - i/o timeout
      - connection timed out
      - no route to host
      - network is unreachable
      - no such host
      - 'handshake failed: context deadline exceeded'
    when: [dial.target is etcd, dial.failure is known]
    subject: '{dial.address}'
    summary: Connections to etcd at {dial.address} {dial.outcome}
    examples:
      - 'W0304 10:00:01.000000       1 clientconn.go:1120] grpc: addrConn.createTransport failed to connect to {https://10.0.0.11:2379 0  <nil>}. Err :connection error: desc = "transport: Error while dialing dial tcp 10.0.0.11:2379: connect: connection refused". Reconnecting...'
      - 'W0304 10:00:01.000000       1 logging.go:59] [core] grpc: addrConn.createTransport failed to connect to {Addr: "etcd-1.example.com:2379", ServerName: "etcd-1.example.com", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 10.0.0.11:2379: i/o timeout"'
      - '}. Err: connection error: desc = "transport: Error while dialing dial tcp 127.0.0.1:2379: connect: connection refused"'
      - 'F0304 10:00:01.000000       1 storage_decorator.go:57] Unable to create storage backend: config (&{ /registry [https://10.0.0.11:2379 https://10.0.0.12:2379] /etc/kubernetes/pki/etcd.key true 5m0s 1m0s}), err (dial tcp 10.0.0.11:2379: connect: connection refused)'
    harmless:
      - 'W0304 10:00:01.000000       1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", ServerName: "127.0.0.1:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: operation was canceled"'

  - name: etcd-dial-given-up
    problem: EtcdUnreachable
    writers: [kube-apiserver]
    literals: [the connection is closing; please retry]
    when: [dial.target is etcd]
    subject: '{dial.address}'
    summary: The API server keeps giving up on connecting to etcd at {dial.address}
    examples:
      - 'W0304 10:00:01.000000       1 asm_amd64.s:1337] Failed to dial etcd-0.example.com:2379: grpc: the connection is closing; please retry.'
    harmless:
      - 'W0304 10:00:01.000000       1 clientconn.go:953] Failed to dial etcd-0.example.com:2379: context canceled; please retry.'

  - name: apiserver-starts-without-etcd
    problem: EtcdUnreachable
    writers: [kube-apiserver]
    literals: [Unable to create storage backend, error creating storage factory, 'Error: context deadline exceeded', '"command failed" err="context deadline']
    require: [context deadline exceeded]
    pattern: '^Error: context deadline exceeded$|"command failed"|storage (?:backend|factory)'
    summary: The API server exits at its start because no etcd endpoint answers
    examples:
      - 'F0304 10:00:01.000000       1 instance.go:232] Error creating leases: error creating storage factory: context deadline exceeded'
      - 'Error: context deadline exceeded'
    harmless:
      - 'E0304 10:00:01.000000     912 controller.go:116] loading OpenAPI spec for "v1beta1.metrics.k8s.io" failed with: Error: context deadline exceeded'

  - name: etcd-has-no-leader
    problem: EtcdNoLeader
    literals:
      - is starting a new election
      - no leader at term
      - ' lost leader '
      - 'etcdserver: no leader'
      - RAFT NO LEADER
      - /health error; no leader
      - /health false; no leader
      - failed to publish local member
      - 'publish error: etcdserver'
    unless: [lost leader election, lost leader lease, lost leader lock]
    summary: etcd has no leader, so it can neither write nor serve consistent reads
    examples:
      - '2019-03-04 10:00:01.000000 I | raft: 8e9e05c52164694d is starting a new election at term 41'
      - '{"level":"info","ts":"2025-03-04T10:00:01.000Z","logger":"raft","caller":"etcdserver/zap_raft.go:77","msg":"8e9e05c52164694d no leader at term 9; dropping index reading msg"}'
      - 'E0304 10:00:01.000000       1 watcher.go:218] watch chan error: etcdserver: no leader'
    harmless:
      - 'E0304 10:00:01.000000       1 status.go:71] apiserver received an error that is not an metav1.Status: etcdserver: leader changed'

  - name: etcd-elects-leader
    recovery: EtcdNoLeader
    writers: [etcd]
    literals: &elected [' elected leader ', ' changed leader from ']
    require: [raft.node]
    examples: &elections
      - '2019-03-04 10:00:01.000000 I | raft: raft.node: 8e9e05c52164694d elected leader 91bc3c398fb3c146 at term 5'

  # One election is routine. The problem's threshold asks for many, without a winner.
  - name: etcd-finds-no-majority
    problem: EtcdQuorumLost
    writers: [etcd]
    literals: [is starting a new election, since quorum is not active]
    summary: This etcd member keeps calling elections and never hears from a majority
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","logger":"raft","caller":"etcdserver/zap_raft.go:85","msg":"8e9e05c52164694d stepped down to follower since quorum is not active"}'

  - name: etcd-finds-majority
    recovery: EtcdQuorumLost
    writers: [etcd]
    literals: *elected
    require: [raft.node]
    examples: *elections

  - name: etcd-request-times-out
    problem: EtcdRequestTimeout
    literals: ['etcdserver: request timed out']
    pattern: 'etcdserver: request timed out(?:, (?P<why>(?:possibly due to|waiting for) [a-z ]*[a-z]))?'
    summary: Requests to etcd time out[, {why}]
    examples:
      - 'E0304 10:00:01.000000       1 status.go:71] apiserver received an error that is not an metav1.Status: rpctypes.EtcdError{code:0xe, desc:"etcdserver: request timed out, possibly due to previous leader failure"}'
      - 'E0304 10:00:01.000000     912 controller.go:195] "Failed to update lease" err="etcdserver: request timed out"'
    harmless:
      - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Readiness" pod="shop/store-etcd-0" podUID="0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60" containerName="etcd" probeResult="failure" output="unhealthy: etcdserver: request timed out"'

  - name: etcd-read-waits-in-vain
    problem: EtcdRequestTimeout
    writers: [etcd]
    literals: [timed out waiting for read index response, 'error:context deadline exceeded', '"error":"context deadline exceeded"']
    require: [read index response, took too long]
    summary: Reads wait in vain for the etcd leader to confirm them, and time out
    examples:
      - '2019-03-04 10:00:01.000000 W | etcdserver: read-only range request "key:\"/registry/health\" " with result "error:context deadline exceeded" took too long (2.000113s) to execute'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/v3_server.go:852","msg":"timed out waiting for read index response (local node might have slow network)","timeout":"7s"}'

  - name: etcd-client-deadline
    problem: EtcdRequestTimeout
    writers: [kube-apiserver]
    literals: [retrying of unary invoker failed]
    require: [code = DeadlineExceeded]
    # These say that it never connected, which is EtcdUnreachable.
    unless: [connection error, balancer error]
    summary: Requests to etcd get no answer before their deadline
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:62","msg":"retrying of unary invoker failed","target":"etcd-endpoints://0xc0004a2000/127.0.0.1:2379","attempt":0,"error":"rpc error: code = DeadlineExceeded desc = context deadline exceeded"}'
    harmless:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:62","msg":"retrying of unary invoker failed","attempt":0,"error":"rpc error: code = Canceled desc = context canceled"}'

  # Longer than any election timeout in use, so once is an outage.
  - name: etcd-disk-sync-stalls
    problem: EtcdSlow
    writers: [etcd]
    literals: &syncs [slow fdatasync, sync duration of]
    when: [log.took over 5s]
    weight: proof
    summary: &sync etcd's disk took {log.took} to sync its log, which should take milliseconds
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"8.1042s","expected-duration":"1s"}'

  - name: etcd-disk-sync-slow
    problem: EtcdSlow
    writers: [etcd]
    literals: *syncs
    summary: *sync
    examples:
      - '2019-03-04 10:00:01.000000 W | wal: sync duration of 2.718304s, expected less than 1s'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.52210412s","expected-duration":"1s"}'

  - name: etcd-heartbeat-late
    problem: EtcdSlow
    writers: [etcd]
    literals: [failed to send out heartbeat on time]
    pattern: 'heartbeat on time(?: \(exceeded the \S+ timeout for (?P<late>[0-9.a-zµ]+))?'
    summary: The etcd leader sends its heartbeats late[, by {late|field.exceeded-duration}], for lack of disk speed or CPU
    examples:
      - '2019-03-04 10:00:01.000000 W | etcdserver: failed to send out heartbeat on time (exceeded the 100ms timeout for 283.280648ms, to 8e9e05c52164694d)'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/raft.go:416","msg":"leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk","to":"8e9e05c52164694d","heartbeat-interval":"100ms","expected-duration":"200ms","exceeded-duration":"412.11ms"}'

  # etcd warns from 100ms, which a healthy member on a busy node passes many times
  # over. Under a second, it is only context.
  - name: etcd-request-slow
    problem: EtcdSlow
    writers: [etcd]
    literals: &too-long [apply request took too long, 'took too long (', 'took too long [']
    require: &applying [apply request, to execute, apply entries]
    unless: &given-up [context deadline exceeded, context canceled, 'etcdserver: request timed out', 'etcdserver: leader changed']
    when: [log.took over 1s]
    summary: &slow etcd took {log.took} to apply a request, which should take under 100ms
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/util.go:170","msg":"apply request took too long","took":"1.204331s","expected-duration":"100ms","prefix":"read-only range ","request":"key:\"/registry/pods/\" ","response":"range_response_count:9 size:90210"}'
      - '2019-03-04 10:00:01.000000 W | etcdserver: read-only range request "key:\"/registry/pods\" " with result "range_response_count:0 size:7" took too long (1.8401129s) to execute'
      - '2018-03-04 10:00:01.000000 W | etcdserver: apply entries took too long [2.249449626s for 1 entries]'

  - name: etcd-request-a-little-slow
    problem: EtcdSlow
    writers: [etcd]
    literals: *too-long
    require: *applying
    unless: *given-up
    when: [log.took over 200ms]
    subject: minor delays
    severity: info
    summary: *slow
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/util.go:170","msg":"apply request took too long","took":"312.4ms","expected-duration":"100ms","prefix":"","request":"header:<ID:1 >","response":"size:16"}'
    harmless:
      - '2019-03-04 10:00:01.000000 W | etcdserver: request "header:<ID:1 >" with result "size:18" took too long (131.408113ms) to execute'

  - name: etcd-read-confirmed-late
    problem: EtcdSlow
    writers: [etcd]
    literals: [ReadIndex response took too long]
    subject: minor delays
    severity: info
    summary: Reads wait over half a second for the etcd leader to confirm them
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/v3_server.go:897","msg":"waiting for ReadIndex response took too long, retrying","sent-request-id":41,"retry-timeout":"500ms"}'

  - name: etcd-over-quota
    problem: EtcdNoSpace
    literals: [database space exceeded, 'etcdserver: no space', ALARM NOSPACE, alarm NOSPACE raised, '"alarm":"NOSPACE"', 'alarm:NOSPACE', message exceeded backend quota]
    unless: [disarm, deactivat, DEACTIVATE, 'action:GET', ignored excluded alarm]
    weight: proof
    summary: etcd's database has reached its quota, and etcd refuses every write
    examples:
      - '{"level":"warn","ts":"2026-03-04T10:00:00.000000Z","caller":"etcdserver/server.go:2043","msg":"message exceeded backend quota; raising alarm","quota-size-bytes":2147483648}'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/apply.go:737","msg":"alarm raised","alarm":"NOSPACE","from":"8e9e05c52164694d"}'
      - 'E0304 10:00:01.000000       1 leaderelection.go:367] Failed to update lock: etcdserver: mvcc: database space exceeded'
    harmless: &disarmed
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/apply.go:760","msg":"alarm disarmed","alarm":"NOSPACE","from":"8e9e05c52164694d"}'

  # From 3.6 on no line says this. The probe, or else silence, ends the finding.
  - name: etcd-quota-alarm-disarmed
    recovery: EtcdNoSpace
    writers: [etcd]
    literals: [alarm disarmed]
    require: [NOSPACE]
    examples: *disarmed

  - name: etcd-files-damaged
    problem: EtcdDataCorrupt
    writers: [etcd]
    literals:
      - 'walpb: crc mismatch'
      - 'wal: crc mismatch'
      - 'snap: crc mismatch'
      - 'wal: file not found'
      - 'wal: max entry size limit exceeded'
      - and cannot be repaired
      - failed to recover v3 backend from snapshot
      - recovering backend from snapshot error
      - failed to find database snapshot file
      - 'freepages: failed to get all reachable pages'
      - but self identifies as
      - invalid freelist page
      - 'panic: invalid page type'
      - Was the raft log corrupted
      - 'is out of range ['
      - 'member/snap/db (invalid database'
      - '"error":"invalid database"'
      - '"error":"checksum error"'
      - 'of the backend is missing'
      - failed to read WAL, cannot be repaired
      - 'wal: slice bounds out of range'
      - 'wal: snapshot not found'
      - 'wal: snapshot mismatch'
      - ' already freed'
      - 'panic: assertion failed: Page'
    require: [wal, WAL, snap, page, Page, raft, commit, database]
    weight: proof
    summary: 'This node''s etcd member cannot use its data directory: {field.msg|log.error}'
    examples:
      - '2019-03-04 10:00:01.000000 C | etcdserver: read wal error (walpb: crc mismatch) and cannot be repaired'
      - '{"level":"panic","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/server.go:515","msg":"failed to recover v3 backend from snapshot","error":"failed to find database snapshot file (snap: snapshot file doesn''t exist)"}'
      - 'panic: freepages: failed to get all reachable pages (page 911: multiple references)'
      - 'panic: tocommit(5012) is out of range [lastIndex(0)]. Was the raft log corrupted, truncated, or lost?'
      - 'panic: page 1203 already freed'
    harmless:
      - '{"level":"info","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/corrupt.go:172","msg":"initial corruption checking passed; no corruption"}'

  # Every member logs an alarm. "from" is the member that it blames, not its sender.
  - name: etcd-alarm-blames-member
    problem: EtcdDataCorrupt
    literals: [alarm CORRUPT raised, '"alarm":"CORRUPT"']
    unless: &disarming [disarm, deactivat, DEACTIVATE]
    pattern: '(?:"from": ?"|raised by peer )(?P<member>[1-9a-f][0-9a-f]*)'
    weight: proof
    summary: etcd's CORRUPT alarm says that the data of member {member} differs; that may be another node's member
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/apply.go:737","msg":"alarm raised","alarm":"CORRUPT","from":"8e9e05c52164694d"}'
      - '2019-03-04 10:00:01.000000 W | etcdserver: alarm CORRUPT raised by peer 8e9e05c52164694d'
    harmless:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/apply.go:760","msg":"alarm disarmed","alarm":"CORRUPT","from":"8e9e05c52164694d"}'

  - name: etcd-health-blames-member
    problem: EtcdDataCorrupt
    literals: ['alarm:CORRUPT']
    unless: *disarming
    pattern: 'memberID:(?P<member>[1-9]\d*) +alarm:CORRUPT'
    weight: proof
    summary: etcd's CORRUPT alarm says that the data of member {member} (in decimal) differs; that may be another node's member
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdhttp/health.go:202","msg":"serving /health false due to an alarm","alarm":"memberID:10276657743932975437 alarm:CORRUPT "}'

  # These blame nobody: an alarm for member 0 found no majority, and of two hashes
  # that differ either may be wrong. One line opens the finding, but as a sign it
  # does not replace a summary that names the member.
  - name: etcd-members-disagree
    problem: EtcdDataCorrupt
    literals: ['etcdserver: corrupt cluster', ALARM CORRUPT, alarm CORRUPT raised, '"alarm":"CORRUPT"', 'alarm:CORRUPT', found data inconsistency with peers, found different hash values from remote peer, found hash mismatch, hashes must match]
    unless: *disarming
    summary: etcd's members hold different data for the same revision; the log does not say which is damaged
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdserver/apply.go:737","msg":"alarm raised","alarm":"CORRUPT","from":"0"}'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdhttp/health.go:101","msg":"/health error","output":"{\"health\":\"false\",\"reason\":\"ALARM CORRUPT\"}","status-code":503}'

  - name: etcd-unit-given-up
    problem: EtcdMemberDown
    writers: [systemd]
    literals: [tart request repeated too quickly]
    when: [unit.component is etcd]
    weight: proof
    lasting: true
    summary: '{unit.name} failed so often that systemd no longer restarts it'
    examples:
      - 'etcd.service: Start request repeated too quickly.'

  - name: etcd-unit-fails
    problem: EtcdMemberDown
    writers: [systemd]
    literals: ['ain process exited, code=', '.service: Failed with result', '.service entered failed state']
    unless: [status=0/SUCCESS, status=15/TERM, status=143]
    when: [unit.component is etcd]
    summary: This node's etcd member, {unit.name}, keeps failing
    examples:
      - 'etcd.service: main process exited, code=exited, status=1/FAILURE'
