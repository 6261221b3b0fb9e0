# The kubelet.
version: 1

components:
  - name: kubelet
    needs: [runtime, disk, processes, kernel, capacity]
    needs_to_start: [inotify]
  # The node's lease and status in the API.
  - name: node-lease
    needs: [api, kube-apiserver, loopback, kubelet, etcd-quorum, etcd-requests, connections, kernel, uplink, capacity]

problems:
  - name: KubeletDown
    area: Kubelet
    severity: critical
    remedy: restart
    title: The kubelet is stopped, frozen or restarting in a loop
    component: kubelet
    count: 3
    for: 10s
    hold: 15s
    ends_after: 2m
    own_grace: true
    sign_of: kubelet
    means: [stopped]
    rules: [unit-loop, spreads]
    causes:
      - {problems: [CgroupDriverMismatch]}
      - {problems: [LeaderElectionLost], of: [all-in-one]}
      - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [kubelet]}
      - {problems: [NodeMemoryPressure, NodeCPUPressure]}
    meaning: >-
      Running containers carry on, but none is restarted, probed or updated, static pods included. In under a minute the
      node is marked unreachable, and five minutes later its pods are evicted.
    advice:
      - Run `systemctl status kubelet`. If it is stopped, ask who stopped it before you start it again.
    fix:
      - On k3s and RKE2 the unit is `k3s`, `k3s-agent`, `rke2-server` or `rke2-agent`. Restarting a server's interrupts its control plane.
      - If it is frozen, or stopped and nobody is upgrading or restoring the node, run `sudo systemctl restart kubelet`. Running containers stay up, but edits to static pods take effect.
      - If it exits at each start, the finding gives its own reason, and what has changed since it last worked.

  - name: NodeHeartbeatFailing
    area: Kubelet
    severity: warning
    remedy: person
    cluster_wide: true
    title: The kubelet cannot renew its lease or post the node's status
    component: kubelet
    count: 3
    for: 15s
    ends_after: 90s
    own_grace: true
    grace: [kube-apiserver]
    sign_of: node-lease
    means: [failing, slow]
    causes:
      - {problems: [APIAccessDenied], same: component}
      - {problems: [AdmissionWebhookFailing, NodeNameMismatch]}
      - {problems: [CertificateExpired, CertificateNameMismatch, CertificateRejected], of: [kubelet, kube-apiserver, etcd]}
      - {problems: [ClockSkew]}
      - {problems: [EtcdNoLeader, EtcdRequestTimeout], any_node: true}
      - {problems: [ExecProbeHang], pods: 2}
      - {problems: [KernelOOMKill], of: [kernel]}
    meaning: >-
      After 40 to 50 s without a heartbeat the node is tainted `unreachable`, and five minutes later its pods are evicted.
      If every node reports this, the fault is in the control plane.
    advice:
      - Try the server named in the kubelet's kubeconfig from this node with `curl -k -m 5 https://SERVER/readyz`.
    fix:
      - A timeout points to the network, a load balancer or a slow etcd. `Unauthorized` points to the kubelet's client certificate.
      - If the kubelet logs nothing at all, check the node's CPU, memory and disk pressure.

  - name: PodEviction
    area: Kubelet
    severity: warning
    remedy: person
    title: The kubelet is evicting pods to free a resource
    component: kubelet
    count: 3
    ends_after: 6m
    causes:
      - {problems: [DiskFull, PIDExhausted]}
      - {problems: [DiskFilling, NodeMemoryPressure]}
    meaning: >-
      Memory, disk space, inodes or process IDs fell below the kubelet's eviction threshold, so it kills pods and admits no new ones.
    advice:
      - The evidence names the resource. Check it with `free -m`, `df -h` or `df -i`.
    fix:
      - For disk space, find what grew with `sudo du -xh -d 3 /var | sort -h | tail`, often logs or emptyDir volumes. The kubelet already deletes unused images; DiskFull has the further steps.
      - Give the pods that grew requests and limits, and reserve enough for the system.

signatures:
  - name: kubelet-cannot-start
    problem: KubeletDown
    writers: [kubelet]
    literals: &fatal
      - ailed to run Kubelet
      - ailed to run kubelet
      - Failed to start cAdvisor
      - Failed to start ContainerManager
      - ailed to load Kubelet config file
      - ailed to load kubelet config file
      - ailed to parse kubelet flag
      - ailed to validate kubelet flags
      - ailed to validate kubelet configuration
      - ailed to construct kubelet dependencies
      - 'kubelet exited: '
      - 'Kubelet exited: '
    summary: The kubelet exits at its start
    reason: log.message
    examples: &exits
      - 'F0304 10:00:01.000000     912 server.go:274] failed to run Kubelet: running with swap on is not supported, please disable swap!'
      - 'E0304 10:00:01.000000     912 run.go:74] "command failed" err="failed to load kubelet config file, path: /var/lib/kubelet/config.yaml, error: open /var/lib/kubelet/config.yaml: no such file or directory"'

  - name: kubelet-health-port-refuses
    problem: KubeletDown
    literals: [':10248: connect: connection refused', ':10248: getsockopt: connection refused']
    summary: Nothing listens on the kubelet's health port, 10248
    examples:
      - '[kubelet-check] The HTTP call failed with error: Get "http://localhost:10248/healthz": dial tcp 127.0.0.1:10248: connect: connection refused.'

  - name: kubelet-exits
    event: crashed
    writers: [kubelet]
    literals: *fatal
    component: kubelet
    examples: *exits

  - name: kubelet-gives-up
    event: crashed
    writers: [kubelet]
    literals: ['"command failed" err=', '"msg":"command failed"', Failed to listen and serve]
    when: [log.writer is kubelet]
    component: kubelet
    examples:
      - 'E0304 10:00:01.000000     912 server.go:166] "Failed to listen and serve" err="listen tcp 0.0.0.0:10250: bind: address already in use"'

  - name: kubelet-starts
    event: started
    writers: [kubelet]
    literals: ['"Kubelet version"', Starting kubelet main sync loop]
    component: kubelet
    examples:
      - 'I0304 10:00:01.000000     912 server.go:529] "Kubelet version" kubeletVersion="v1.34.3"'

  - name: old-kubelet-starts
    event: started
    writers: [kubelet]
    literals: ['] Version: v1.']
    # The rest of the control plane greets in the same words.
    when: [log.writer is kubelet]
    component: kubelet
    examples:
      - 'I0304 10:00:01.000000     912 server.go:408] Version: v1.11.3'

  - name: kubelet-ready
    event: ready
    writers: [kubelet]
    literals: &registered [Successfully registered node]
    component: kubelet
    examples: &registrations
      - 'I0304 10:00:01.000000     912 kubelet_node_status.go:78] "Successfully registered node" node="n1"'

  - name: apiserver-serves-kubelet
    event: ready
    writers: [kubelet]
    literals: *registered
    component: kube-apiserver
    examples: *registrations

  - name: node-lease-not-renewed
    problem: NodeHeartbeatFailing
    writers: [kubelet]
    literals: [ailed to update lease, ailed to update node lease, ailed to ensure lease exists, ailed to ensure node lease exists]
    # The API server keeps a lease of its own with the same code.
    unless: [leaderelection.go, kube-system/leases/, '"apiserver-', '"kube-apiserver-', the object has been modified, fallback to ensure lease, context canceled]
    summary: 'The kubelet cannot renew the node''s lease: {log.cause}'
    examples:
      - 'E0304 10:00:01.000000     912 controller.go:145] "Failed to ensure lease exists, will retry" err="Get \"https://10.0.0.10:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n1?timeout=10s\": dial tcp 10.0.0.10:6443: i/o timeout" interval="7s"'
      - 'E0304 10:00:01.000000     912 controller.go:135] failed to ensure node lease exists, will retry in 7s, error: Unauthorized'
    harmless:
      - 'E0304 10:00:01.000000     912 controller.go:195] "Failed to update lease" err="Operation cannot be fulfilled on leases.coordination.k8s.io \"n1\": the object has been modified; please apply your changes to the latest version and try again"'

  - name: node-status-not-posted
    problem: NodeHeartbeatFailing
    writers: [kubelet]
    literals: [Error updating node status, Unable to update node status]
    unless: [the object has been modified, context canceled]
    summary: 'The kubelet cannot post the node''s status: {log.cause}'
    examples:
      - 'E0304 10:00:01.000000     912 kubelet_node_status.go:429] Unable to update node status: update node status exceeds retry count'

  - name: node-not-registered
    problem: NodeHeartbeatFailing
    writers: [kubelet]
    literals: [Unable to register node]
    summary: 'The kubelet cannot register the node: {log.cause}'
    examples:
      - 'E0304 10:00:01.000000     912 kubelet_node_status.go:92] "Unable to register node with API server" err="Unauthorized" node="n1"'

  - name: kubelet-has-no-credentials
    problem: NodeHeartbeatFailing
    writers: [kubelet]
    literals: ['system:anonymous']
    require: [ailed to list *v1.Node]
    when: [log.writer is kubelet]
    summary: The API server takes the kubelet for an anonymous user, as when its certificate request waits for approval
    examples:
      - 'E0304 10:00:01.000000     912 reflector.go:136] Failed to list *v1.Node: nodes "n1" is forbidden: User "system:anonymous" cannot list resource "nodes"'

  - name: node-registered
    recovery: NodeHeartbeatFailing
    writers: [kubelet]
    literals: *registered
    examples: *registrations

  # Another node's planned reboot looks the same from here.
  - name: controller-misses-node
    problem: NodeHeartbeatFailing
    writers: [kube-controller-manager]
    literals: [is unresponsive as of, Node is unresponsive]
    pattern: 'Node (?:(?P<node>[\w.-]+) )?is unresponsive'
    subject: node {node|field.node}
    weight: proof
    severity: info
    summary: The controller manager has had no heartbeat from {node|field.node}, and marks it unreachable
    examples:
      - 'I0304 10:00:01.000000     912 node_lifecycle_controller.go:914] Node n2 is unresponsive as of 2025-03-04 10:00:01 +0000 UTC. Adding it to the Taint queue.'

  - name: kubelet-must-evict
    problem: PodEviction
    writers: [kubelet]
    literals: [must evict pod(s) to reclaim]
    pattern: &resource 'to reclaim(?: (?P<resource>[\w.-]+))?'
    weight: proof
    summary: The node is short of {resource|field.resourceName}, and the kubelet evicts pods to free it
    examples:
      - 'I0304 10:00:01.000000     912 eviction_manager.go:340] eviction manager: must evict pod(s) to reclaim memory'
      - 'I0304 10:00:01.000000     912 eviction_manager.go:377] "Eviction manager: must evict pod(s) to reclaim" resourceName="ephemeral-storage"'
    harmless:
      - 'E0304 10:00:01.000000     912 eviction_manager.go:292] "Eviction manager: failed to get summary stats" err="failed to get node info: node \"n1\" not found"'

  - name: kubelet-reclaims
    problem: PodEviction
    writers: [kubelet]
    literals: ['manager: attempting to reclaim']
    pattern: *resource
    summary: The node is short of {resource|field.resourceName}, and the kubelet evicts pods unless it can free enough
    examples:
      - 'W0304 10:00:01.000000     912 eviction_manager.go:329] eviction manager: attempting to reclaim ephemeral-storage'

  - name: kubelet-refuses-pods
    problem: PodEviction
    writers: [kubelet]
    literals: [Failed to admit pod, Pod admission denied]
    pattern: '\[(?P<conditions>[A-Za-z ]*Pressure)\]'
    summary: The kubelet turns new pods away because the node has {conditions}
    examples:
      - '"Pod admission denied" podUID="0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60" pod="shop/cart-0" reason="Evicted" message="The node had condition: [DiskPressure]. "'
      - 'W0304 10:00:01.000000     912 eviction_manager.go:159] Failed to admit pod cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60) - node has conditions: [DiskPressure]'
    harmless:
      - '"Pod admission denied" pod="shop/cart-0" reason="NodeShutdown" message="Pod was rejected as the node is shutting down."'

  - name: static-pod-evicted
    problem: StaticPodCannotStart
    writers: [kubelet]
    literals: [is evicted successfully]
    when: [container.kind is static]
    about: container
    weight: proof
    summary: The kubelet evicted the static pod {container.full}
    examples:
      - 'eviction manager: pod etcd-cp-1_kube-system(0123456789abcdef0123456789abcdef) is evicted successfully'

  # A pod that outgrows its own storage limit is evicted in the same words.
  - name: pod-evicted
    problem: PodEviction
    writers: [kubelet]
    literals: [is evicted successfully]
    weight: hint
    summary: The kubelet evicted the pod {container.full}
    examples:
      - 'I0304 10:00:01.000000     912 eviction_manager.go:616] "Eviction manager: pod is evicted successfully" pod="shop/cart-0"'

  - name: kubelet-unit-given-up
    problem: KubeletDown
    writers: [systemd]
    literals: [tart request repeated too quickly]
    when: [unit.component is kubelet all-in-one]
    weight: proof
    lasting: true
    summary: '{unit.name} failed so often that systemd no longer restarts it'
    examples:
      - 'kubelet.service: Start request repeated too quickly.'
      - 'start request repeated too quickly for kubelet.service'
