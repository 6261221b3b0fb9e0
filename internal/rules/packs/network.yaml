# Loopback, connection tracking and the pod network.
version: 1

components:
  - {name: loopback}
  # New connections, which each need an entry in the connection-tracking table.
  - {name: connections, resource: true}
  # The network plugin's own pods.
  - name: network
    needs: [api, kube-apiserver, loopback]
    needs_to_start: [disk, processes, inotify]
    direct_needs_only: true
  # What the plugin provides. Pods on the host's network do without it.
  - name: pod-network
    resource: true
    needs: [network, api, kube-apiserver, runtime, disk]
    direct_needs_only: true

problems:
  - name: PodNetworkFailing
    area: Exec and runtime
    severity: warning
    remedy: person
    title: Pods cannot get a network
    component: network
    count: 3
    for: 60s
    hold: 60s
    ends_after: 3m
    own_grace: true
    grace: [kubelet, runtime]
    sign_of: pod-network
    meaning: >-
      The network plugin is not ready, or fails to set up pod sandboxes. New pods stay in ContainerCreating. Pods on the
      host's network, the control plane among them, are not affected.
    advice:
      - Check the network agent's pod on this node, and that its configuration is in `/etc/cni/net.d` (OpenShift keeps it in `/etc/kubernetes/cni/net.d`).
    fix:
      - >-
        If the node has run out of addresses, compare the leases in `/var/lib/cni/networks` with `sudo crictl pods`. Do not clear the directory: running pods' addresses would be given out again.

  - name: LoopbackBroken
    area: API server
    severity: critical
    remedy: person
    title: Loopback does not work, or localhost is not loopback
    component: network
    count: 2
    hold: 2s
    ends_after: 6m
    breaks: loopback
    rules: [several-ports]
    causes:
      - {problems: [NeighbourTableFull, ConntrackFull]}
    meaning: >-
      The `lo` interface is down, its packets are dropped, or `localhost` resolves to another host. Everything that dials
      itself times out, so liveness probes restart a sound etcd and API server. Network plugins have been known to set the
      host's `lo` down while cleaning up after a reboot.
    advice:
      - Run `ip link show lo`. If it lacks UP, run `sudo ip link set lo up`. If it is up, look for a rule that drops it in `sudo nft list ruleset` or `sudo iptables-save`.
      - Before you delete a firewall rule, save them all with `sudo sh -c 'f=$(mktemp /root/firewall-XXXXXX) && nft list ruleset >$f && mv -nv $f $f.txt'`, or the same with `iptables-save`. Delete only the rule that drops; a flush cuts off Services and pods.
      - Check that `getent ahosts localhost` gives only 127.0.0.1 and ::1. If not, correct its lines with `sudo install -m 600 --backup=numbered /etc/hosts /root/ && sudoedit /etc/hosts`.
    fix:
      - Leave etcd and the API server alone. They recover once loopback does, after a back-off of up to five minutes.
      - >-
        The agent's TCP port is cut off too, but its socket answers: `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings`.

  - name: ConntrackFull
    area: Kernel and resources
    severity: critical
    remedy: person
    title: The connection-tracking table is full
    component: network
    ends_after: 3m
    hold: 10s
    degrades: connections
    meaning: >-
      The kernel drops the packets of new connections, on loopback too. Probes, DNS and API calls time out at random.
    advice:
      - >-
        Compare `sudo sysctl net.netfilter.nf_conntrack_count net.netfilter.nf_conntrack_max`. For relief, double the maximum, which costs memory: `sudo sysctl net.netfilter.nf_conntrack_max=$((2 * $(cat /proc/sys/net/netfilter/nf_conntrack_max)))`.
    fix:
      - >-
        Find who opens the connections with `sudo conntrack -L`. Do not flush the table: that breaks open connections to Services.
      - kube-proxy sets the maximum when it starts, so make a lasting change in its `conntrack.maxPerCore`.

signatures:
  - name: localhost-does-not-resolve
    problem: LoopbackBroken
    literals: [lookup localhost]
    require: [no such host, server misbehaving, ':53: ', failure in name resolution, Name or service not known]
    unless: &hung-up [operation was canceled]
    subject: localhost
    weight: proof
    summary: The name localhost is not in /etc/hosts, so it goes to DNS and does not resolve
    examples:
      - 'F0304 10:00:01.000000       1 hooks.go:188] PostStartHook "bootstrap-controller" failed: Get https://localhost:6443/api/v1/services: dial tcp: lookup localhost on 192.0.2.53:53: no such host'
    harmless:
      - 'W0304 10:00:01.000000       1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect to {Addr: "localhost:2379", ServerName: "localhost:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp: lookup localhost: operation was canceled"'
      - 'W0304 10:00:01.000000     912 logging.go:55] grpc: addrConn.createTransport failed to connect to {Addr: "localhost:2379"}. Err: dial tcp: lookup localhost on 192.0.2.53:53: dial udp 192.0.2.53:53: operation was canceled'

  - name: localhost-resolves-elsewhere
    problem: LoopbackBroken
    literals: ['://localhost:', '{localhost:', 'Addr: "localhost:']
    unless: *hung-up
    when: [dial.route is astray]
    subject: localhost
    weight: proof
    summary: The name localhost resolves to {dial.ip}, which is not a loopback address
    examples:
      - 'E0304 10:00:01.000000       1 reflector.go:134] Failed to list *v1.Secret: Get https://localhost:6443/api/v1/secrets: dial tcp 203.0.113.7:6443: i/o timeout'
    harmless:
      - 'E0304 10:00:01.000000       1 reflector.go:134] Failed to list *v1.Secret: Get https://localhost:6443/api/v1/secrets: dial tcp [::1]:6443: connect: connection refused'
      - 'E0304 10:00:01.000000       1 reflector.go:134] Failed to list *v1.Secret: Get https://localhost:6443/api/v1/secrets: proxyconnect tcp: dial tcp 203.0.113.7:3128: i/o timeout'

  - name: loopback-has-no-route
    problem: LoopbackBroken
    literals: [network is unreachable, no route to host]
    # Without IPv6, ::1 is unreachable and clients go on to 127.0.0.1.
    when: [dial.route is loopback, dial.failure is unroutable, 'dial.ip is not [::1]']
    subject: lo
    summary: The kernel has no route to {dial.ip}, so the loopback interface is down or has lost its address
    examples:
      - 'E0304 10:00:01.000000     912 controller.go:145] "Failed to ensure lease exists, will retry" err="Get \"https://127.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n1?timeout=10s\": dial tcp 127.0.0.1:6443: connect: network is unreachable"'
    harmless:
      - 'E0304 10:00:01.000000       1 reflector.go:134] Get https://localhost:6443/api/v1/nodes: dial tcp [::1]:6443: connect: network is unreachable'

  # A client that was given the address, not the name, has no other to try.
  - name: ipv6-loopback-missing
    problem: LoopbackBroken
    literals: &no-ipv6 [network is unreachable, no route to host, cannot assign requested address, address family not supported]
    require: ['://[::1]:']
    when: ['dial.ip is [::1]', dial.failure is unroutable unaddressed]
    subject: lo
    summary: A client is set to use ::1, but the loopback interface has no IPv6 address
    examples:
      - 'E0304 10:00:01.000000     912 reflector.go:138] Failed to list *v1.Secret: Get "https://[::1]:6443/api/v1/secrets": dial tcp [::1]:6443: connect: network is unreachable'
    harmless:
      - 'E0304 10:00:01.000000     912 reflector.go:138] Failed to list *v1.Secret: Get "https://localhost:6443/api/v1/secrets": dial tcp [::1]:6443: connect: cannot assign requested address'

  # The API server calls itself only once it listens, so 127.0.0.1 would have answered.
  - name: apiserver-cannot-reach-itself
    problem: LoopbackBroken
    writers: [kube-apiserver]
    literals: *no-ipv6
    require: [Unable to perform initial, PostStartHook, unable to initialize]
    when: [dial.target is local-api, dial.failure is unroutable unaddressed]
    subject: lo
    weight: proof
    summary: The API server cannot reach itself at {dial.ip}, because the loopback interface lacks that address or is down
    examples:
      - 'F0304 10:00:01.000000     912 controller.go:148] Unable to perform initial IP allocation check: Get https://localhost:6443/api/v1/services: dial tcp [::1]:6443: connect: cannot assign requested address'

  - name: loopback-connect-has-no-address
    problem: LoopbackBroken
    literals: [cannot assign requested address]
    when: [dial.route is loopback, dial.failure is unaddressed, 'dial.ip is not [::1]']
    subject: lo
    summary: Connections to {dial.ip} find no local address, so loopback has lost its address or run out of ports
    examples:
      - 'E0304 10:00:01.000000     912 reflector.go:138] Failed to list *v1.Node: Get "https://127.0.0.1:6443/api/v1/nodes": dial tcp 127.0.0.1:6443: connect: cannot assign requested address'

  - name: loopback-has-no-address
    problem: LoopbackBroken
    literals: ['bind: cannot assign requested address']
    require: ['listen tcp 127.0.0.1:']
    subject: lo
    summary: Programs cannot listen on 127.0.0.1, so the loopback interface is down or has lost its address
    examples:
      - 'E0304 10:00:01.000000     912 server.go:789] "Failed to start healthz server" err="listen tcp 127.0.0.1:10248: bind: cannot assign requested address"'
    harmless:
      - 'E0304 10:00:01.000000     912 server.go:789] "Failed to start healthz server" err="listen tcp [::1]:10248: bind: cannot assign requested address"'

  # One port timing out may be that server's fault. Diagnosis opens the finding
  # when two do so together.
  - name: loopback-connect-times-out
    problem: LoopbackBroken
    literals: [i/o timeout, connection timed out]
    when: [dial.route is loopback, dial.failure is dropped]
    subject: port {dial.port}
    weight: hint
    summary: Connections to loopback port {dial.port} time out instead of being accepted or refused
    examples:
      - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Liveness" pod="kube-system/kube-scheduler-n1" podUID="5d41402abc4b2a76b9719d911017c592" containerName="kube-scheduler" probeResult="failure" output="Get \"https://127.0.0.1:10259/healthz\": dial tcp 127.0.0.1:10259: i/o timeout"'
    harmless:
      - 'E0304 10:00:01.000000       1 leaderelection.go:330] Get "https://127.0.0.1:6443/api/v1/namespaces/kube-system/endpoints/kube-scheduler": read tcp 127.0.0.1:40122->127.0.0.1:6443: i/o timeout'
      - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Readiness" pod="shop/cart-0" podUID="0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60" containerName="cart" probeResult="failure" output="dial tcp 127.0.0.1:9000: i/o timeout"'

  - name: conntrack-full
    problem: ConntrackFull
    writers: [kernel]
    literals: ['conntrack: table full']
    summary: The connection-tracking table is full, and the kernel drops the packets of new connections
    examples:
      - 'nf_conntrack: nf_conntrack: table full, dropping packet'
    harmless:
      - 'nf_conntrack version 0.5.0 (65536 buckets, 262144 max)'

  - name: pod-network-setup-fails
    problem: PodNetworkFailing
    writers: [kubelet, runtime]
    literals:
      - failed to setup network for sandbox
      - failed to create pod network sandbox
      - cni failed to set up pod
      - kubenet failed to set up pod
      - Error adding network
      - Error adding pod to network
      - rror while adding to cni network
      - no IP addresses available in range
    # A pod that is deleted while it starts leaves these behind.
    unless: &gone [context canceled, pod deleted before, failed to Statfs, cannot find network namespace]
    summary: 'The network plugin cannot connect new pods: {log.cause}'
    examples:
      - 'E0304 10:00:01.000000     912 log.go:32] "RunPodSandbox from runtime service failed" err="rpc error: code = Unknown desc = failed to setup network for sandbox \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\": plugin type=\"bridge\" failed (add): failed to allocate for range 0: no IP addresses available in range set: 10.4.0.1-10.4.0.254"'
      - 'E0304 10:00:01.000000     912 remote_runtime.go:105] RunPodSandbox from runtime service failed: rpc error: code = Unknown desc = NetworkPlugin cni failed to set up pod "cart-0_shop" network: open /run/flannel/subnet.env: no such file or directory'
      - '        rpc error: code = Unknown desc = failed to setup network for sandbox "3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8": plugin type="multus" failed (add): Get "https://[10.96.0.1]:443/api/v1/namespaces/shop/pods/cart-0": dial tcp 10.96.0.1:443: i/o timeout'

  - name: pod-network-teardown-fails
    problem: PodNetworkFailing
    writers: [kubelet, runtime]
    literals: [failed to destroy network for, failed to teardown pod]
    unless: *gone
    summary: 'The network plugin cannot disconnect pods, so they stay Terminating: {log.cause}'
    examples:
      - 'E0304 10:00:01.000000     912 log.go:32] "StopPodSandbox from runtime service failed" err="rpc error: code = Unknown desc = failed to destroy network for sandbox \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\": plugin type=\"calico\" failed (delete): connection is unauthorized: Unauthorized"'

  - name: pod-network-not-ready
    problem: PodNetworkFailing
    writers: [kubelet]
    literals: [NetworkPluginNotReady]
    summary: The runtime has no network plugin configured, so the node is NotReady and starts only host-network pods
    examples:
      - 'E0304 10:00:01.000000     912 kubelet.go:2855] "Container runtime network not ready" networkReady="NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized"'

  - name: pod-network-ready
    event: ready
    writers: [kubelet]
    literals: [as it just became ready, Recording NodeReady event, 'event="NodeReady"']
    component: network
    examples:
      - 'I0304 10:00:01.000000     912 kubelet_node_status.go:439] "Fast updating node status as it just became ready"'
