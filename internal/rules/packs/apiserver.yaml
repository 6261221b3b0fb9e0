# The API server, and the controllers that hold leases in it. The dial reader tells
# failed connections apart by address and error, whichever program wrote the line.
version: 1

components:
  - name: kube-apiserver
    needs: [loopback, connections, etcd-quorum, etcd, etcd-requests, capacity]
    needs_to_start: [kubelet, runtime, disk, processes, inotify]
  # The cluster's API, at whichever address this node dials.
  - {name: api, needs: [loopback, kube-apiserver, api-balancer, uplink]}
  - {name: api-balancer, needs_to_start: [kubelet, runtime, disk, processes, inotify]}
  - name: kube-controller-manager
    needs: [api, kube-apiserver, loopback]
    needs_to_start: [kubelet, runtime, disk, processes, inotify]
  - name: kube-scheduler
    needs: [api, kube-apiserver, loopback]
    needs_to_start: [kubelet, runtime, disk, processes, inotify]
  - {name: leader-election, needs: [api, kube-apiserver, loopback, etcd-quorum, etcd-requests, uplink, capacity]}

problems:
  - name: APIServerTimeout
    area: API server
    severity: critical
    remedy: person
    title: The local API server does not answer in time
    component: kube-apiserver
    count: 3
    for: 8s
    hold: 4s
    ends_after: 2m
    own_grace: true
    sign_of: kube-apiserver
    means: [failing, slow]
    seen_by_clients: true
    meaning: >-
      Connections to port 6443 on loopback time out. A dead server is refused at once, so a timeout means that packets
      are dropped, loopback is down, or the server is frozen, overloaded or waiting for etcd.
    advice:
      - If connecting times out, suspect loopback or a firewall rule. Check `ip link show lo` and `sudo nft list ruleset` or `sudo iptables-save`.
      - If it connects and then hangs, check the process with `ps -o pid,stat,pcpu,rss -C kube-apiserver`, then etcd.
    fix:
      - See the accept queue with `ss -ltn 'sport = :6443'`. A growing Recv-Q means that the server accepts nothing.
      - State T is a stopped process, and `sudo kill -CONT PID` resumes it. The kubelet replaces a hung server after about two minutes.
      - Before you delete a firewall rule, save them all with `sudo sh -c 'f=$(mktemp /root/firewall-XXXXXX) && nft list ruleset >$f && mv -nv $f $f.txt'`, or the same with `iptables-save`. Delete only the rule that drops; a flush cuts off Services and pods.
      - Ignore the restarts of the controller manager and the scheduler. They recover when the server does.

  - name: APIServerRefused
    area: API server
    severity: critical
    remedy: person
    title: Nothing listens on the local API server's port
    component: kube-apiserver
    count: 3
    for: 20s
    hold: 10s
    ends_after: 2m
    own_grace: true
    grace: [kubelet]
    sign_of: kube-apiserver
    means: [stopped]
    seen_by_clients: true
    causes:
      - {problems: [StaticPodCannotStart, StaticPodCrashLoop], of: [api-balancer], logs_only: true}
    meaning: >-
      Port 6443 on loopback refuses connections, so the API server on this control-plane node is not running. It also
      exits by itself when it cannot reach etcd as it starts.
    advice:
      - See whether it runs with `sudo crictl ps -a --name kube-apiserver`.
    fix:
      - If there is no container, check that its manifest is in place and that the kubelet and the runtime are up.
      - If its log ends with errors about port 2379, mend etcd first.

  - name: APIServerNotReady
    area: API server
    severity: critical
    remedy: person
    title: The local API server fails its own health checks
    component: kube-apiserver
    count: 3
    for: 15s
    hold: 10s
    ends_after: 2m
    own_grace: true
    sign_of: kube-apiserver
    means: [failing, slow]
    seen_by_clients: true
    causes:
      - {problems: [CertificateNameMismatch], of: [kube-apiserver, etcd]}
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
    remedy: person
    cluster_wide: true
    title: The cluster's API endpoint cannot be reached from this node
    component: kube-apiserver
    count: 3
    for: 20s
    ends_after: 2m
    own_grace: true
    grace: [kubelet]
    sign_of: api
    causes:
      - {problems: [ConntrackFull, NeighbourTableFull, DefaultRouteLost, NameServersFailing]}
      - {problems: [EtcdSlow, EtcdRequestTimeout]}
      # A node that is wedged this badly no longer gets its own requests through.
      - {problems: [PLEGUnhealthy]}
      - {problems: [NodeMemoryPressure, NodeCPUPressure]}
      - {problems: [KernelTaskHung], subject: CPU}
      - {problems: [APIAccessDenied], of: [api-balancer]}
    rules: [api-endpoint]
    meaning: >-
      This node's components cannot reach the API at an address other than port 6443 on loopback: a load balancer, a
      control-plane node's address, a local proxy or the `kubernetes` Service. On a worker that port is a balancer too.
    advice:
      - Try the address from this node with `curl -k -m 5 https://ADDRESS/readyz`, and from another. If all fail, go to the control-plane nodes.
    fix:
      - Refused means that nothing listens there or the balancer has no healthy backend. A timeout means routing or a firewall. `no such host` means DNS.
      - If the address is not the cluster's any more, correct the server in the kubeconfig with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`, and restart what reads it.

  - name: APIAccessDenied
    area: API server
    severity: warning
    remedy: person
    cluster_wide: true
    title: The API server refuses the identity of one of the node's components
    count: 3
    for: 15s
    ends_after: 90s
    own_grace: true
    grace: [kube-apiserver]
    causes:
      - {problems: [CertificateExpired, CertificateRejected], same: component}
      - {problems: [NodeNameMismatch], when: [kubelet]}
      - {problems: [ClockSkew]}
    meaning: >-
      The API server is up and answers 401 or 403. With 401 it does not accept the certificate or token. With 403 it
      knows who asks, and that identity lacks the rights.
    advice:
      - Leave the API server alone. Correct the credentials in that component's kubeconfig, or the rights of its identity.
    fix:
      - A kubelet must be `system:node:NAME`, in the group `system:nodes`, where NAME is its node's name.
      - On EKS, the node's IAM role needs an access entry or a line in the `aws-auth` ConfigMap.
      - Test an identity with `kubectl auth can-i --list --as USER`.

  - name: AdmissionWebhookFailing
    area: API server
    severity: critical
    remedy: person
    cluster_wide: true
    title: An admission webhook makes the API server refuse the cluster's own writes
    component: kube-apiserver
    count: 3
    for: 15s
    ends_after: 90s
    grace: [kube-apiserver]
    causes:
      - {problems: [PodNetworkFailing]}
    meaning: >-
      The API server is up, but asks a webhook about each write, and the webhook fails or says no. Leases are not renewed,
      so nodes turn unreachable and controllers exit.
    advice:
      - Find its configuration with `kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations`, and bring its service back.
      - If the service is gone for good, save that configuration and then remove it. Its policy is then no longer enforced.
    fix:
      - Keep leases, nodes and `kube-system` out of the webhook's rules, so that its outage is not the cluster's.

  - name: StoredDataUnreadable
    area: API server
    severity: critical
    remedy: person
    cluster_wide: true
    title: The API server cannot decrypt what is stored in etcd
    persistent: true
    component: kube-apiserver
    count: 3
    for: 10s
    ends_after: 2m
    breaks: kube-apiserver
    meaning: >-
      Objects were encrypted with a key or provider that this API server's encryption configuration lacks, or its KMS
      does not answer. Nothing is lost while the old key exists.
    advice:
      - Delete nothing. Put the old key back in the file that `--encryption-provider-config` names, after the new one, on every control-plane node.
    fix:
      - Drop a key only after every object has been written again with another.

  - name: LeaderElectionLost
    area: API server
    severity: warning
    remedy: person
    cluster_wide: true
    title: A controller lost its leader lease and exited
    ends_after: 2m
    own_grace: true
    grace: [kube-apiserver]
    sign_of: leader-election
    means: [failing, slow]
    causes:
      - {problems: [APIAccessDenied], same: component}
      - {problems: [AdmissionWebhookFailing]}
      - {problems: [EtcdNoLeader, EtcdRequestTimeout], any_node: true}
      - {problems: [CertificateExpired], same: component}
    meaning: >-
      The controller manager, the scheduler or an operator could not renew its lease in time and exited by design. These
      are the first restarts in most outages, and hardly ever the cause.
    advice:
      - Look at the API server and etcd at that time, not at the controller.
    fix:
      - If it recurs with no outage, check etcd's disk latency and whether the node is short of CPU.

signatures:
  - name: local-apiserver-refuses
    problem: APIServerRefused
    literals: [connection refused]
    when: [dial.target is local-api, dial.failure is refused]
    subject: &local 127.0.0.1:6443
    summary: Connections to the API server on 127.0.0.1:6443 are refused, so nothing listens there
    examples:
      - 'E0304 10:00:01.000000     912 reflector.go:205] Failed to list *v1.Pod: Get https://localhost:6443/api/v1/pods?limit=500: dial tcp [::1]:6443: getsockopt: connection refused'
      - '{"ts":1741082401000.1,"caller":"kubelet/kubelet_node_status.go:96","msg":"Unable to register node with API server","node":{"name":"n1"},"err":"Post \"https://127.0.0.1:6443/api/v1/nodes\": dial tcp 127.0.0.1:6443: connect: connection refused"}'
      - 'E0304 10:00:01.000000     912 event.go:276] Unable to write event: ''&v1.Event{Reason:"Unhealthy", Message:"dial tcp 10.4.0.9:80: i/o timeout"}'': ''Post "https://127.0.0.1:6443/api/v1/namespaces/shop/events": dial tcp 127.0.0.1:6443: connect: connection refused''(may retry after sleeping)'
    harmless:
      - 'E0304 10:00:01.000000     912 reflector.go:205] Failed to list *v1.Pod: Get https://127.0.0.1:16443/api/v1/pods: dial tcp 127.0.0.1:16443: connect: connection refused'
      - 'I0304 10:00:01.000000       1 event.go:282] Event(v1.ObjectReference{Kind:"Deployment", Name:"kube-scheduler-operator"}): type: ''Normal'' reason: ''OperatorStatusChanged'' StaticPodsDegraded: Get https://localhost:6443/api/v1/pods: dial tcp [::1]:6443: connect: connection refused'

  - name: local-apiserver-refuses-kubectl
    problem: APIServerRefused
    literals: ['server 127.0.0.1:6443 was refused', 'server localhost:6443 was refused']
    subject: *local
    summary: Connections to the API server on 127.0.0.1:6443 are refused, so nothing listens there
    examples:
      - 'The connection to the server localhost:6443 was refused - did you specify the right host or port?'

  # The kernel accepts connections for a server however slow it is, so nothing
  # that the server waits for can explain these.
  - name: local-apiserver-drops-connections
    problem: APIServerTimeout
    literals: [i/o timeout, connection timed out]
    when: [dial.target is local-api, dial.failure is dropped]
    subject: *local
    only_because: [loopback, connections]
    summary: Connections to 127.0.0.1:6443 time out before they connect, which points to a broken loopback, a firewall rule or a full accept queue
    examples:
      - 'E0304 10:00:01.000000       1 reflector.go:126] Failed to list *v1.Node: Get https://localhost:6443/api/v1/nodes?limit=500: dial tcp 127.0.0.1:6443: i/o timeout'

  - name: local-apiserver-times-out
    problem: APIServerTimeout
    literals:
      - i/o timeout
      - connection timed out
      - TLS handshake timeout
      - Client.Timeout
      - context deadline exceeded
      - timeout awaiting response headers
      - client connection lost
    when: [dial.target is local-api, dial.failure is stalled unanswered lost]
    subject: *local
    summary: Connections to the API server on 127.0.0.1:6443 {dial.outcome}
    examples:
      - 'E0304 10:00:01.000000     912 kubelet_node_status.go:107] "Unable to register node with API server" err="Post \"https://localhost:6443/api/v1/nodes\": net/http: TLS handshake timeout" node="n1"'
      - 'E0304 10:00:01.000000       1 leaderelection.go:332] error retrieving resource lock kube-system/kube-scheduler: Get "https://[::1]:6443/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler?timeout=5s": context deadline exceeded'
    harmless:
      - 'E0304 10:00:01.000000       1 leaderelection.go:332] error retrieving resource lock kube-system/kube-scheduler: Get "https://127.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler?timeout=5s": context canceled'
      - 'E0304 10:00:01.000000       1 leaderelection.go:448] error retrieving resource lock kube-system/kube-scheduler: client rate limiter Wait returned an error: context deadline exceeded'

  # Only a request that reached a server can be waiting for a slow etcd.
  - name: api-endpoint-answers-late
    problem: APIEndpointUnreachable
    literals: [Client.Timeout, context deadline exceeded, timeout awaiting response headers]
    # The API server's calls to add-ons and webhooks look the same.
    unless: &add-ons [failing or missing response, calling webhook, conversion webhook, penAPI spec, error trying to reach service]
    when: [dial.target is api, dial.failure is unanswered, dial.route is loopback]
    subject: '{dial.address}'
    summary: Connections to the Kubernetes API at {dial.address} {dial.outcome}
    examples:
      - 'error retrieving resource lock kube-system/kube-scheduler: Get "https://127.0.0.1:7445/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler?timeout=5s": context deadline exceeded'

  # A balancer with no server in reach accepts a connection and closes it.
  - name: local-balancer-hangs-up
    problem: APIEndpointUnreachable
    writers: [kubelet]
    literals: [ailed to update lease, ailed to update node lease, 'lease exists, will retry', Error updating node status, Unable to register node]
    when: [dial.target is local-api, dial.failure is reset]
    subject: *local
    only_because: &no-delay [loopback, kube-apiserver, api-balancer, etcd, etcd-quorum, etcd-requests, ConntrackFull, PLEGUnhealthy,
      uplink, DefaultRouteLost, NeighbourTableFull, NodeMemoryPressure, NodeCPUPressure, KernelTaskHung, APIAccessDenied]
    summary: Connections to the Kubernetes API at 127.0.0.1:6443 {dial.outcome}, as by a balancer that reaches no server
    examples:
      - '"Failed to ensure lease exists, will retry" err="Get \"https://127.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/w1?timeout=10s\": EOF" interval="7s"'

  - name: api-endpoint-is-not-resolved
    problem: APIEndpointUnreachable
    literals: [':53: read udp ', ':53: dial udp ', ':53: write udp ', server misbehaving]
    unless: *add-ons
    when: [dial.target is api, dial.failure is unresolved]
    subject: '{dial.address}'
    only_because: [NameServersFailing, uplink, DefaultRouteLost, ConntrackFull, NeighbourTableFull]
    summary: Connections to the Kubernetes API at {dial.address} {dial.outcome}
    examples:
      - '"Error updating node status, will retry" err="Get \"https://api.example:6443/api/v1/nodes/w1?timeout=10s\": dial tcp: lookup api.example on [::1]:53: read udp [::1]:55616->[::1]:53: read: connection refused"'

  - name: api-endpoint-fails
    problem: APIEndpointUnreachable
    literals:
      - connection refused
      - i/o timeout
      - connection timed out
      - no route to host
      - network is unreachable
      - no such host
      - server misbehaving
      - TLS handshake timeout
      - Client.Timeout
      - context deadline exceeded
      - timeout awaiting response headers
      - client connection lost
      - connection reset by peer
      - use of closed network connection
      # "EOF" is too short for a literal, so these name the requests that end in it.
      - ailed to list *v1
      - ailed to update lease
      - ailed to update node lease
      - lease exists, will retry
      - Error updating node status
      - Unable to register node
      - rror retrieving resource lock
      - ailed to get CA certs
    unless: *add-ons
    when: [dial.target is api, dial.failure is known]
    subject: '{dial.address}'
    only_because: *no-delay
    summary: Connections to the Kubernetes API at {dial.address} {dial.outcome}
    examples:
      - 'couldn''t get current server API group list: Get "https://localhost:8443/api?timeout=32s": dial tcp [::1]:8443: connect: connection refused'
      - 'E0304 10:00:01.000000     912 kubelet_node_status.go:402] Error updating node status, will retry: error getting node "n1": Get "https://10.0.0.10:6443/api/v1/nodes/n1?timeout=10s": dial tcp 10.0.0.10:6443: connect: no route to host'
      - 'E0304 10:00:01.000000     912 reflector.go:138] Failed to watch *v1.Service: Get "https://api-int.example.com:6443/api/v1/services?limit=500": dial tcp: lookup api-int.example.com on 192.0.2.53:53: no such host'
      - 'E0304 10:00:01.000000     912 controller.go:187] failed to update lease, error: Put "https://k8s.example.com/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n1?timeout=10s": EOF'
      - 'time="2025-03-04T10:00:01Z" level=error msg="failed to get CA certs: Get \"https://127.0.0.1:6444/cacerts\": read tcp 127.0.0.1:50412->127.0.0.1:6444: read: connection reset by peer"'
      - 'E0304 10:00:01.000000     912 reflector.go:205] Failed to list *v1.Pod: Get http://127.0.0.1:8080/api/v1/pods?limit=500: dial tcp 127.0.0.1:8080: connect: connection refused'
      - 'E0304 10:00:01.000000     912 kubelet_node_status.go:402] Error updating node status, will retry: Get "https://lb.example.com:8443/api/v1/nodes/n1?timeout=10s": write tcp 10.0.0.21:53614->10.0.0.10:8443: use of closed network connection'
      - 'time="2025-03-04T10:00:01Z" level=error msg="failed to get CA certs: Get \"https://127.0.0.1:6444/cacerts\": EOF"'
    harmless:
      - 'couldn''t get current server API group list: Get "http://localhost:8080/api?timeout=32s": dial tcp [::1]:8080: connect: connection refused'
      - 'E0304 10:00:01.000000       1 available_controller.go:460] v1beta1.metrics.k8s.io failed with: Get "https://10.96.4.2:443/apis/metrics.k8s.io/v1beta1": dial tcp 10.96.4.2:443: connect: connection refused'
      - 'level=error component=notifier msg="Error sending alert" err="Post \"https://10.4.0.9:9095/api/v1/alerts\": context deadline exceeded"'
      - 'E0304 10:00:01.000000     912 remote_image.go:180] "PullImage from image service failed" err="Head \"https://registry.example.com/v2/cart/manifests/1\": dial tcp 203.0.113.9:443: i/o timeout"'
      - 'E0304 10:00:01.000000     912 conn.go:254] Error on socket receive: read tcp 127.0.0.1:14905->127.0.0.1:9946: use of closed network connection'
      - 'E0304 10:00:01.000000     912 cacher.go:420] unexpected ListAndWatch error: conversion webhook for example.com/v1, Kind=Cart failed: Post "https://hook.shop.svc:6443/convert": dial tcp 10.96.0.7:6443: connect: connection refused'
      - 'I0304 10:00:01.000000     912 patch_prober.go:29] interesting pod/cart-0 container/cart namespace/shop: Readiness probe status=failure output="Get \"https://10.4.0.8:6443/healthz\": dial tcp 10.4.0.8:6443: connect: connection refused" start-of-body='

  - name: api-endpoint-refuses-kubectl
    problem: APIEndpointUnreachable
    literals: [':6443 was refused']
    unless: ['server 127.0.0.1:', 'server localhost:', 'server [::1]:']
    pattern: 'connection to the server (?P<address>\S+) was refused'
    subject: '{address}'
    summary: Connections to the Kubernetes API at {address} are refused
    examples:
      - 'The connection to the server 10.0.0.10:6443 was refused - did you specify the right host or port?'

  - name: apiserver-probe-reports-failed-checks
    problem: APIServerNotReady
    writers: [kubelet]
    literals: [readyz check failed, livez check failed, healthz check failed, 'statuscode: 500', '[-]etcd failed']
    # It fails this check on purpose while it drains before a restart.
    unless: ['[-]shutdown failed']
    when: [container.component is kube-apiserver]
    subject: *local
    summary: 'The API server answers the kubelet''s probe, but reports itself unhealthy[; failing checks: {health.failed}]'
    examples:
      - 'I0304 10:00:01.000000     912 prober.go:116] Liveness probe for "kube-apiserver-n1_kube-system(5d41402abc4b2a76b9719d911017c592):kube-apiserver" failed (failure): HTTP probe failed with statuscode: 500'
      - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Readiness" pod="kube-system/kube-apiserver-n1" podUID="5d41402abc4b2a76b9719d911017c592" containerName="kube-apiserver" probeResult="failure" output="[+]ping ok\n[-]etcd failed: reason withheld\n[-]informer-sync failed: reason withheld\nreadyz check failed\n"'
    harmless:
      - 'I0304 10:00:01.000000     912 prober.go:116] Liveness probe for "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60):cart" failed (failure): HTTP probe failed with statuscode: 500'

  - name: apiserver-logs-failed-checks
    problem: APIServerNotReady
    writers: [kube-apiserver, kube-controller-manager]
    literals: ['[-]etcd failed', '[-]etcd-readiness failed', 'check failed: readyz', 'check failed: livez', 'check failed: healthz', 'z check failed: ', 'z check etcd failed']
    unless: [shutdown check failed, 'check failed: shutdown', '[-]shutdown failed', 'leaderElection']
    pattern: '(?:\] (?:health|ready|live)z check (?:failed: (?P<checks>\S+)|(?P<checks>etcd) failed)|\] (?P<checks>\S+) check failed: |\[-\])'
    subject: *local
    summary: 'The API server reports itself unhealthy; failing checks: {checks|health.failed}'
    examples:
      - 'I0304 10:00:01.000000       1 healthz.go:261] etcd,etcd-readiness check failed: readyz'
      - '[-]etcd failed: error getting data from etcd: context deadline exceeded'
      - 'I0304 10:00:01.000000     912 healthz.go:243] healthz check failed: etcd'
    harmless:
      - 'I0304 10:00:01.000000       1 healthz.go:261] shutdown check failed: readyz'

  - name: apiserver-ready-again
    recovery: APIServerNotReady
    writers: [kubelet]
    literals: ['status="ready" pod="kube-system/kube-apiserver', 'status="ready" pod="openshift-kube-apiserver/kube-apiserver']
    when: [container.component is kube-apiserver]
    examples:
      - 'I0304 10:00:01.000000     912 kubelet.go:2533] "SyncLoop (probe)" probe="readiness" status="ready" pod="kube-system/kube-apiserver-n1"'

  # For a pod, the name of its log and the kubelet's probes tell these better.
  - name: apiserver-starts
    event: started
    writers: [kube-apiserver]
    literals: [external host was not specified]
    when: &bare [log.pod is unknown, log.writer is not all-in-one]
    component: kube-apiserver
    examples:
      - 'I0304 10:00:01.000000       1 options.go:228] external host was not specified, using 10.0.0.10'

  - name: apiserver-has-started
    event: ready
    writers: [kube-apiserver]
    literals: [all system priority classes are created successfully]
    when: *bare
    component: kube-apiserver
    examples:
      - 'I0304 10:00:01.000000       1 storage_scheduling.go:111] all system priority classes are created successfully or already exist.'

  - name: kubelet-asks-for-another-name
    problem: APIAccessDenied
    writers: [kubelet]
    literals: &own-writes [ailed to update lease, ailed to update node lease, 'lease exists, will retry', Error updating node status, Unable to register node]
    pattern: 'nodes? "(?P<asked>[\w.-]+)" is forbidden: node "(?P<name>[\w.-]+)" (?:cannot|is not allowed to) modify'
    component: kubelet
    summary: The kubelet calls its node {asked}, but its certificate is for the node {name}, so the API server refuses it
    examples:
      - 'Unable to register node "edge-7" with API server: nodes "edge-7" is forbidden: node "cp-1" cannot modify node "edge-7"'

  - name: kubelet-lacks-rights
    problem: APIAccessDenied
    writers: [kubelet]
    literals: *own-writes
    pattern: &forbidden 'is forbidden: User "(?P<user>[^"]+)" cannot (?P<call>\w+) (?:resource ")?(?P<resource>[\w/]+)'
    component: kubelet
    summary: 'The API server is up, but the kubelet''s identity, {user}, lacks the rights to {call} {resource}'
    examples:
      - 'Unable to register node "w1" with API server: nodes is forbidden: User "node-client" cannot create resource "nodes" in API group "" at the cluster scope'

  - name: kubelet-is-not-known
    problem: APIAccessDenied
    writers: [kubelet]
    literals: *own-writes
    require: &unknown [Unauthorized, asked for the client to provide credentials]
    component: kubelet
    summary: The API server is up, but does not accept the kubelet's credentials (401 Unauthorized)
    examples:
      - '"Unable to register node with API server" err="Unauthorized" node="w1"'

  # An API server that has just started refuses these for some seconds.
  - name: controller-lacks-rights
    problem: APIAccessDenied
    writers: &lease-holders [kube-controller-manager, kube-scheduler, api-balancer]
    literals: &locks [rror retrieving resource lock, ailed to update lock, rror retrieving lease lock]
    pattern: '(?:"(?P<name>[\w.-]+)" )?is forbidden: User "(?P<user>[^"]+)" cannot (?P<call>\w+) (?:resource ")?(?P<resource>[\w/]+)'
    about: writer
    for: 45s
    summary: 'The API server is up, but the identity[ of {log.pod|log.writer}], {user}, lacks the rights to {call} {resource}[ such as {name}]'
    examples:
      - 'error retrieving resource lock kube-system/kube-scheduler: leases.coordination.k8s.io "kube-scheduler" is forbidden: User "system:kube-scheduler" cannot get resource "leases" in API group "coordination.k8s.io"'

  # The scheduler fills its caches before it asks for its lease. Controllers have accounts of their own.
  - name: controller-may-not-list
    problem: APIAccessDenied
    writers: [kube-controller-manager, kube-scheduler]
    literals: ['" cannot list resource "', '" cannot list resource \"']
    unless: ['system:serviceaccount:', extension-apiserver-authentication]
    pattern: *forbidden
    about: writer
    for: 45s
    summary: 'The API server is up, but the identity[ of {log.pod|log.writer}], {user}, lacks the rights to {call} {resource}'
    examples:
      - '"Failed to watch" err="failed to list *v1.Node: nodes is forbidden: User \"system:node:cp-1\" cannot list resource \"nodes\" in API group \"\" at the cluster scope" logger="UnhandledError"'

  - name: controller-is-not-known
    problem: APIAccessDenied
    writers: *lease-holders
    literals: *locks
    require: *unknown
    about: writer
    for: 45s
    summary: The API server is up, but does not accept the credentials[ of {log.pod|log.writer}] (401 Unauthorized)
    examples:
      - 'error retrieving resource lock kube-system/kube-scheduler: Unauthorized'

  # That an application's own writes are refused is not the node's trouble.
  - name: webhook-blocks-lease
    problem: AdmissionWebhookFailing
    writers: [kubelet, kube-controller-manager, kube-scheduler]
    literals: [failed calling webhook, failed calling admission webhook, '" denied the request']
    require: [update lease, update node lease, lease exists, updating node status, register node, update lock, initially creating leader election]
    pattern: 'webhook "(?P<webhook>[\w.-]+)"'
    subject: '{webhook}'
    summary: 'The API server is up, but the admission webhook {webhook} blocks leases and node updates: {log.cause}'
    examples:
      - '"Failed to update lease" err="Internal error occurred: failed calling webhook \"check.example.com\": failed to call webhook: service \"policy\" not found"'
    harmless:
      - 'Error creating: Internal error occurred: failed calling webhook "check.example.com": context deadline exceeded'

  - name: stored-object-not-decrypted
    problem: StoredDataUnreadable
    writers: [kube-apiserver]
    literals: [unable to transform key, failed to transform key, failed to decrypt data]
    pattern: '(?:transform key "/[\w.]+/(?P<resource>[\w.]+)/|failed to decrypt)'
    summary: 'The API server cannot decrypt stored objects[ of the kind {resource}] with its encryption configuration: {log.cause}'
    examples:
      - 'failed to list *core.Secret: unable to transform key "/registry/secrets/shop/db-login": no matching prefix found'

  - name: leader-lease-lost
    problem: LeaderElectionLost
    writers: [kube-controller-manager, kube-scheduler]
    literals: [eaderelection lost, eader election lost, '] lost master']
    about: writer
    weight: proof
    summary: The leader lease[ of {log.writer}] was not renewed in time, so the program exits and another copy can take over
    examples:
      - 'F0304 10:00:01.000000       1 controllermanager.go:279] leaderelection lost'
      - 'E0304 10:00:01.000000       1 server.go:319] "Leaderelection lost"'
      - 'E0304 10:00:01.000000       1 server.go:252] lost master'

  - name: leader-lease-not-renewed
    problem: LeaderElectionLost
    writers: [kube-controller-manager, kube-scheduler]
    literals: [failed to renew lease, Failed to renew lease]
    unless: [context canceled]
    about: writer
    summary: The leader lease[ of {log.writer}] was not renewed in time, so the program exits and another copy can take over
    examples:
      - 'I0304 10:00:01.000000       1 leaderelection.go:297] failed to renew lease kube-system/kube-scheduler: context deadline exceeded'
    harmless:
      - 'I0304 10:00:01.000000       1 leaderelection.go:297] failed to renew lease kube-system/kube-scheduler: context canceled'
