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
  summary: 'The kubelet exits at its start: {log.error}'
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

- name: kubelet-exits-fatally
  event: crashed
  writers: [kubelet]
  literals:
    - 'unknown flag: '
    - 'panic: runtime error'
    - 'panic: close of '
    - 'panic: send on closed'
    - 'fatal error: '
    - address already in use
    - no such file or directory
    - permission denied
    - no space left on device
    - too many open files
    - context deadline exceeded
    - connection refused
    - invalid configuration
  # At any other level these are the words of a program that the kubelet ran.
  when: [log.writer is kubelet, log.level is fatal]
  component: kubelet
  examples:
    - 'F0304 10:00:01.000000     912 server.go:156] unknown flag: --allow-privileged'
  harmless:
    - 'E0304 10:00:01.000000     912 kuberuntime_manager.go:815] container start failed: runc did not terminate successfully: fatal error: runtime: out of memory'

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

- name: runtime-ready
  event: ready
  writers: [kubelet]
  literals: ['Container runtime initialized', 'initialized, version: ']
  require: [Container runtime]
  component: runtime
  examples:
    - 'I0304 10:00:01.000000     912 kuberuntime_manager.go:291] "Container runtime initialized" containerRuntime="containerd" version="1.7.27" apiVersion="v1"'
    - 'I0304 10:00:01.000000     912 kuberuntime_manager.go:186] Container runtime docker initialized, version: 18.06.1-ce, apiVersion: 1.38.0'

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

# Some kubelets say this of a container at its own limit too. The kernel knows.
- name: kubelet-sees-oom-kill
  problem: KernelOOMKill
  writers: [kubelet]
  literals: [System OOM encountered, Got sys oom event]
  quoted: true
  pattern: 'System OOM encountered(?:, victim process: (?P<process>[^,]+))?|Got sys oom event'
  subject: seen by the kubelet
  weight: proof
  severity: info
  summary: The kubelet reports a kill for lack of memory[, of {process}]; the kernel's log says whether the node ran out
  examples:
    - 'I0304 10:00:01.000000     912 event.go:307] "Event occurred" object="n1" kind="Node" type="Warning" reason="SystemOOM" message="System OOM encountered, victim process: java, pid: 4120"'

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
  literals: [Failed to admit pod]
  pattern: '\[(?P<conditions>[A-Za-z ]*Pressure)\]'
  summary: The kubelet turns new pods away because the node has {conditions}
  examples:
    - 'W0304 10:00:01.000000     912 eviction_manager.go:159] Failed to admit pod cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60) - node has conditions: [DiskPressure]'

# A pod that outgrows its own storage limit is evicted in the same words.
- name: pod-evicted
  problem: PodEviction
  writers: [kubelet]
  literals: [is evicted successfully]
  weight: hint
  summary: The kubelet evicted the pod {container.full}
  examples:
    - 'I0304 10:00:01.000000     912 eviction_manager.go:616] "Eviction manager: pod is evicted successfully" pod="shop/cart-0"'
