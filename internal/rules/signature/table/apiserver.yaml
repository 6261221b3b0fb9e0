# Failed connections are told apart by the dial reader, from the address and the
# error, whichever program and version wrote the sentence around them.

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
  only_because: [LoopbackBroken, ConntrackFull]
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
  # The API server's calls to add-ons and webhooks look the same.
  unless: [failing or missing response, calling webhook, conversion webhook, penAPI spec, error trying to reach service]
  when: [dial.target is api, dial.failure is known]
  subject: '{dial.address}'
  summary: Connections to the Kubernetes API at {dial.address} {dial.outcome}
  examples:
    - 'E0304 10:00:01.000000     912 kubelet_node_status.go:402] Error updating node status, will retry: error getting node "n1": Get "https://10.0.0.10:6443/api/v1/nodes/n1?timeout=10s": dial tcp 10.0.0.10:6443: connect: no route to host'
    - 'E0304 10:00:01.000000     912 reflector.go:138] Failed to watch *v1.Service: Get "https://api-int.example.com:6443/api/v1/services?limit=500": dial tcp: lookup api-int.example.com on 192.0.2.53:53: no such host'
    - 'E0304 10:00:01.000000     912 controller.go:187] failed to update lease, error: Put "https://k8s.example.com/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n1?timeout=10s": EOF'
    - 'time="2025-03-04T10:00:01Z" level=error msg="failed to get CA certs: Get \"https://127.0.0.1:6444/cacerts\": read tcp 127.0.0.1:50412->127.0.0.1:6444: read: connection reset by peer"'
    - 'E0304 10:00:01.000000     912 reflector.go:205] Failed to list *v1.Pod: Get http://127.0.0.1:8080/api/v1/pods?limit=500: dial tcp 127.0.0.1:8080: connect: connection refused'
    - 'E0304 10:00:01.000000     912 kubelet_node_status.go:402] Error updating node status, will retry: Get "https://lb.example.com:8443/api/v1/nodes/n1?timeout=10s": write tcp 10.0.0.21:53614->10.0.0.10:8443: use of closed network connection'
    - 'time="2025-03-04T10:00:01Z" level=error msg="failed to get CA certs: Get \"https://127.0.0.1:6444/cacerts\": EOF"'
  harmless:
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
