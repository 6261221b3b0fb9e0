- name: APIServerTimeout
  area: API server
  severity: critical
  title: The local API server does not answer in time
  component: kube-apiserver
  count: 3
  for: 8s
  hold: 4s
  ends_after: 2m
  own_grace: true
  causes:
    - {problems: [LoopbackBroken, ConntrackFull]}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodDuplicate], of: [kube-apiserver]}
    - {problems: [EtcdQuorumLost], any_node: true}
    - {problems: [EtcdNoLeader, EtcdUnreachable, EtcdRequestTimeout, EtcdSlow]}
    - {problems: [EtcdMemberDown], subject: etcd}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing], of: [etcd]}
    - {problems: [StaticPodDuplicate], of: [etcd], logs_only: true}
  meaning: >-
    Connections to port 6443 on loopback time out. A dead server is refused at once, so a timeout means that packets
    are dropped, loopback is down, or the server is frozen, overloaded or waiting for etcd.
  advice:
    - If connecting times out, suspect loopback or a firewall rule. Check `ip link show lo` and `sudo nft list ruleset` or `sudo iptables-save`.
    - If it connects and then hangs, check the process with `ps -o pid,stat,pcpu,rss -C kube-apiserver`, then etcd.
  fix:
    - See the accept queue with `ss -ltn 'sport = :6443'`. A growing Recv-Q means that the server accepts nothing.
    - State T is a stopped process, and `sudo kill -CONT PID` resumes it. The kubelet replaces a hung server after about two minutes.
    - &save-rules Before you delete a firewall rule, save them all with `sudo sh -c 'f=$(mktemp /root/firewall-XXXXXX) && nft list ruleset >$f && mv -nv $f $f.txt'`, or the same with `iptables-save`. Delete only the rule that drops; a flush cuts off Services and pods.
    - Ignore the restarts of the controller manager and the scheduler. They recover when the server does.

- name: APIServerRefused
  area: API server
  severity: critical
  title: Nothing listens on the local API server's port
  component: kube-apiserver
  count: 3
  for: 20s
  hold: 10s
  ends_after: 2m
  own_grace: true
  grace: [kubelet]
  causes:
    - {problems: [StaticPodMissing, StaticPodCrashLoop, StaticPodBadCommand, StaticPodInvalid, StaticPodDuplicate, KernelOOMKill], of: [kube-apiserver]}
    - {problems: [EtcdQuorumLost], any_node: true}
    - {problems: [EtcdUnreachable, EtcdNoLeader]}
    - {problems: [EtcdMemberDown], subject: etcd}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodInvalid], of: [etcd]}
    - {problems: [StaticPodDuplicate], of: [etcd], logs_only: true}
    - {problems: [LoopbackBroken]}
    - {problems: [CertificateExpired], of: [kube-apiserver, etcd, kubelet, all-in-one]}
    - {problems: [KubeletDown, RuntimeUnresponsive, DiskFull]}
  meaning: >-
    Port 6443 on loopback refuses connections, so the API server on this control-plane node is not running. It also
    exits by itself when it cannot reach etcd as it starts.
  advice:
    - See whether it runs with `sudo crictl ps -a --name kube-apiserver`, and read the end of its last log under `/var/log/pods`.
  fix:
    - If there is no container, check that its manifest is in place and that the kubelet and the runtime are up.
    - If its log ends with errors about port 2379, mend etcd first.

- name: APIServerNotReady
  area: API server
  severity: critical
  title: The local API server fails its own health checks
  component: kube-apiserver
  count: 3
  for: 15s
  hold: 10s
  ends_after: 2m
  own_grace: true
  causes:
    - {problems: [EtcdQuorumLost], any_node: true}
    - {problems: [EtcdUnreachable, EtcdNoLeader, EtcdNoSpace, EtcdRequestTimeout, EtcdSlow]}
    - {problems: [EtcdMemberDown], subject: etcd}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodInvalid, StaticPodDuplicate], of: [etcd, kube-apiserver]}
    - {problems: [LoopbackBroken]}
    - {problems: [CertificateNameMismatch, CertificateExpired], of: [kube-apiserver, etcd, all-in-one]}
  meaning: >-
    The server answers, but `/readyz` or `/livez` fails. Load balancers take it out of service, and if `/livez` fails
    the kubelet restarts it.
  advice:
    - List the failing checks with `curl -k -m 10 'https://127.0.0.1:6443/readyz?verbose'`. If `etcd` is among them, mend etcd first.
  fix:
    - The reason for a failed check is only in the server's own log, under `/var/log/pods`.
    - The check `shutdown` fails while the server terminates, and `poststarthook` checks fail until it has started.

- name: APIEndpointUnreachable
  area: API server
  severity: critical
  title: The cluster's API endpoint cannot be reached from this node
  component: kube-apiserver
  count: 3
  for: 20s
  ends_after: 2m
  own_grace: true
  grace: [kubelet]
  causes:
    - {problems: [LoopbackBroken, ConntrackFull, APIServerRefused, APIServerTimeout, APIServerNotReady]}
    - {problems: [StaticPodMissing, StaticPodCrashLoop, StaticPodBadCommand, StaticPodInvalid, StaticPodDuplicate, KernelOOMKill], of: [kube-apiserver]}
    - {problems: [EtcdQuorumLost], any_node: true}
    - {problems: [EtcdUnreachable, EtcdNoLeader]}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodInvalid], of: [etcd]}
    - {problems: [StaticPodDuplicate], of: [etcd], logs_only: true}
    # A node that is wedged this badly no longer gets its own requests through.
    - {problems: [PLEGUnhealthy]}
  meaning: >-
    This node's components cannot reach the API at an address other than port 6443 on loopback: a load balancer, a
    control-plane node's address, a local proxy or the `kubernetes` Service.
  advice:
    - Try the address from this node with `curl -k -m 5 https://ADDRESS/readyz`, and from another. If all fail, go to the control-plane nodes.
  fix:
    - Refused means that nothing listens there or the balancer has no healthy backend. A timeout means routing or a firewall. `no such host` means DNS.
    - If the address is not the cluster's any more, correct the server in the kubeconfig with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`, and restart what reads it.

- name: LoopbackBroken
  area: API server
  severity: critical
  title: Loopback does not work, or localhost is not loopback
  component: network
  count: 2
  hold: 2s
  ends_after: 6m
  meaning: >-
    The `lo` interface is down, its packets are dropped, or `localhost` resolves to another host. Everything that dials
    itself times out, so liveness probes restart a sound etcd and API server. Network plugins have been known to set the
    host's `lo` down while cleaning up after a reboot.
  advice:
    - Run `ip link show lo`. If it lacks UP, run `sudo ip link set lo up`. If it is up, look for a rule that drops it in `sudo nft list ruleset` or `sudo iptables-save`.
    - *save-rules
    - Check that `getent ahosts localhost` gives only 127.0.0.1 and ::1. If not, correct its lines with `sudo install -m 600 --backup=numbered /etc/hosts /root/ && sudoedit /etc/hosts`.
  fix:
    - Leave etcd and the API server alone. They recover once loopback does, after a back-off of up to five minutes.
    - >-
      The agent's TCP port is cut off too, but its socket answers: `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings`.

- name: LeaderElectionLost
  area: API server
  severity: warning
  title: A controller lost its leader lease and exited
  ends_after: 2m
  own_grace: true
  grace: [kube-apiserver]
  causes:
    - {problems: [APIServerTimeout, APIServerRefused, APIServerNotReady, APIEndpointUnreachable, LoopbackBroken]}
    - {problems: [EtcdQuorumLost, EtcdNoLeader, EtcdNoSpace, EtcdRequestTimeout], any_node: true}
    - {problems: [EtcdUnreachable, EtcdSlow]}
    - {problems: [CertificateExpired], of: [kube-controller-manager, kube-scheduler, kube-apiserver, etcd, all-in-one]}
    - {problems: [EtcdMemberDown], subject: etcd}
    - {problems: [StaticPodCrashLoop, StaticPodBadCommand, StaticPodMissing, StaticPodInvalid, StaticPodDuplicate], of: [kube-apiserver, etcd]}
  meaning: >-
    The controller manager, the scheduler or an operator could not renew its lease in time and exited by design. These
    are the first restarts in most outages, and hardly ever the cause.
  advice:
    - Look at the API server and etcd at that time, not at the controller.
  fix:
    - If it recurs with no outage, check etcd's disk latency and whether the node is short of CPU.
