# The node's own way out, and what carries its pods' packets.
version: 1

components:
  - {name: uplink, resource: true}

problems:
  - name: NodeLinkDown
    area: Host network
    severity: critical
    remedy: person
    title: The node's network link is down or flapping
    component: network
    count: 3
    hold: 4s
    ends_after: 3m
    breaks: uplink
    causes:
      - {problems: [HardwareError]}
    meaning: >-
      The interface that carries the node's address is off, has no carrier, is gone, or has lost its link three times in two minutes.
    advice:
      - Look at it from the console with `ip -s link` and `sudo journalctl -k`. Then check the cable, the switch port or the virtual machine's adapter.
    fix:
      - If it keeps flapping, drain the node while it is reachable.

  - name: NodeAddressLost
    area: Host network
    severity: critical
    remedy: person
    title: The node has lost its address
    component: network
    count: 2
    for: 15s
    hold: 4s
    ends_after: 2m
    breaks: uplink
    causes:
      - {problems: [NodeLinkDown]}
    meaning: >-
      The address that the cluster knows the node by is on none of its interfaces, often because a DHCP lease ran out.
    advice:
      - Compare `ip address` with the network's configuration, and have the network service apply that again. Give the node the same address, since certificates and etcd's member list may hold it.
    fix:
      - Reserve the address at the DHCP server, or make it static.

  - name: DefaultRouteLost
    area: Host network
    severity: warning
    remedy: person
    title: The node has lost its default route
    component: network
    hold: 8s
    degrades: uplink
    causes:
      - {problems: [NodeLinkDown, NodeAddressLost]}
    meaning: >-
      The node had a default route and has none now, so it reaches only the networks that it has other routes to.
    advice:
      - Compare `ip route` with the network's configuration, and have the network service apply that again.
    fix:
      - &on-purpose If the change is meant to stay, delete `network.json` in the agent's state directory and restart the agent.

  - name: NameServersFailing
    area: Host network
    severity: warning
    remedy: person
    cluster_wide: true
    title: The node's name servers do not answer
    component: network
    count: 3
    for: 30s
    hold: 8s
    ends_after: 3m
    causes:
      - {problems: [NodeLinkDown, NodeAddressLost, DefaultRouteLost, LoopbackBroken, ConntrackFull, NeighbourTableFull]}
    meaning: >-
      The node cannot resolve names, so it cannot pull images or reach an API server that it knows by name. These are the node's own
      servers, and not the cluster's DNS.
    advice:
      - Check the servers in `/etc/resolv.conf`, or with systemd-resolved those in `resolvectl status`. If there are none, restart the network service that should supply them.
    fix:
      - *on-purpose

  - name: ForwardingOff
    area: Host network
    severity: critical
    remedy: person
    title: Forwarding or bridge filtering is switched off
    component: network
    hold: 8s
    ends_after: 6m
    grace: [kubelet]
    breaks: pod-network
    meaning: >-
      Without forwarding, pods reach nothing beyond the node. Without br_netfilter, replies between pods on one bridge bypass the rules
      for Services. A file in `/etc/sysctl.d` or a reboot often undoes what an installer set.
    advice:
      - Set it again with `sudo modprobe br_netfilter && sudo sysctl net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1`.
    fix:
      - Keep that across reboots in `/etc/modules-load.d` and `/etc/sysctl.d`.
      - *on-purpose

  - name: KubeProxyFailing
    area: Host network
    severity: warning
    remedy: restart
    title: kube-proxy does not keep the rules for Services up to date
    component: network
    count: 3
    for: 45s
    hold: 20s
    ends_after: 2m
    grace: [kubelet, runtime]
    causes:
      - {problems: [LoopbackBroken, NodeMemoryPressure, NodeCPUPressure, RuntimeUnresponsive, PodOperationFailing]}
    meaning: >-
      The rules that are in place keep working, but traffic still goes to pods that have gone and does not reach new ones.
    advice:
      - Restart kube-proxy on this node, by deleting its pod or restarting its unit. The rules stay in place meanwhile.
    fix:
      - If it fails again, its log names the rule or the kernel module that it could not use.

signatures:
  # One such line may be about a port that is not in use.
  - name: link-is-lost
    problem: NodeLinkDown
    writers: [kernel]
    literals: [Link is Down, 'ink is down', ': Link down', ': link down']
    pattern: '\b(?P<device>(?:eth|en[opsx])\w+):? (?:NIC )?(?:Copper )?[Ll]ink (?:is )?[Dd]own'
    subject: '{device}'
    severity: warning
    summary: The interface {device} keeps losing its link
    examples:
      - 'ixgbe 0000:3b:00.0 ens1f0: NIC Link is Down'
      - 'mlx5_core 0000:3b:00.0 enp59s0f0: Link down'
    harmless:
      - 'ata2: SATA link down (SStatus 0 SControl 300)'

  - name: node-address-is-on-no-interface
    problem: NodeAddressLost
    writers: [kubelet]
    literals: [not found in the host's network interfaces]
    pattern: 'IP: "(?P<address>[0-9a-f.:]+)"'
    subject: '{address}'
    summary: The node's address {address} is on none of its interfaces
    examples:
      - '"Failed to set some node status fields" err="failed to validate nodeIP: node IP: \"192.0.2.7\" not found in the host''s network interfaces" node="w1"'

  - name: name-server-does-not-answer
    problem: NameServersFailing
    writers: [kubelet, runtime]
    literals: [':53: read udp ', ':53: dial udp ', ':53: write udp ', ':53: server misbehaving', emporary failure in name resolution]
    unless: [lookup localhost, Probe, probe]
    pattern: 'lookup \S+ on (?P<address>\S+:53)|name resolution'
    subject: /etc/resolv.conf
    summary: The node cannot resolve names, because its name server[ {address}] gives no answer
    examples:
      - 'dial tcp: lookup registry.example on [::1]:53: read udp [::1]:40100->[::1]:53: read: connection refused'
    harmless:
      - 'dial tcp: lookup registry.example on 192.0.2.53:53: no such host'

  - name: bridge-filter-is-missing
    problem: ForwardingOff
    writers: [network, platform, kubelet]
    literals: ['bridge-nf-call-iptables: no such file', 'bridge-nf-call-iptables does not exist']
    subject: net.bridge.bridge-nf-call-iptables
    unless: [can't set, arning]
    weight: proof
    summary: The module br_netfilter is not loaded, and the network plugin needs it
    examples:
      - 'E0304 11:05:07.506935       1 main.go:268] Failed to check br_netfilter: stat /proc/sys/net/bridge/bridge-nf-call-iptables: no such file or directory'

  - name: kube-proxy-cannot-write-rules
    problem: KubeProxyFailing
    writers: [platform]
    literals: [Failed to execute iptables-restore, nftables sync failed]
    subject: kube-proxy
    summary: kube-proxy cannot write the rules for Services
    reason: log.error
    examples:
      - 'E0304 10:00:01.000000       1 proxier.go:1511] "Failed to execute iptables-restore" err="exit status 2: unknown option --xor-mark"'
