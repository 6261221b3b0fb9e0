- name: exec-probe-times-out
  problem: ExecProbeHang
  writers: [kubelet]
  literals: [command timed out, '" timed out']
  # The words must be the kubelet's or the runtime's, not the command's output.
  require:
    - 'output="command timed out'
    - 'output="command "'
    - '"output":"command timed out'
    - '"output":"command "'
    - '(failure): command timed out'
    - '(failure): command "'
    - 'errored: command timed out'
    - 'command error: command timed out'
  unless: ['ifecycle hook', 'Hook failed']
  quoted: true
  when: [container.full is known]
  about: container
  evidence: command
  summary: The exec probe[ of {container.full}] runs past its time limit and is killed
  examples:
    - 'I0304 10:00:01.000000     912 prober.go:116] Liveness probe for "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60):cart" failed (failure): command timed out'
    - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Readiness" pod="shop/cart-0" podUID=0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60 containerName="cart" probeResult=failure output="command \"/check.sh\" timed out"'
    - '{"ts":1741082401000.1,"caller":"prober/prober.go:107","msg":"Probe failed","v":1,"probeType":"Liveness","pod":{"name":"cart-0","namespace":"shop"},"podUID":"0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60","containerName":"cart","probeResult":"failure","output":"command timed out: \"/check.sh\" timed out after 1s"}'
    - 'E0304 10:00:01.000000     912 remote_runtime.go:351] ExecSync 3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8 ''/check.sh'' from runtime service failed: rpc error: code = Unknown desc = command error: command timed out, stdout: , stderr: , exit code -1'
  harmless:
    - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Readiness" pod="shop/cart-0" podUID="0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60" containerName="cart" probeResult="failure" output="redis: command timed out"'
    - 'I0304 10:00:01.000000     912 prober.go:116] Readiness probe for "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60):cart" failed (failure): '

- name: exec-probe-timeout-event
  problem: ExecProbeHang
  writers: [kubelet]
  literals: ['probe failed: command timed out', 'probe failed: command "', 'probe failed: command \"', 'probe errored: command timed out', 'probe errored: rpc error: code = DeadlineExceeded']
  require: [timed out, DeadlineExceeded]
  quoted: true
  pattern: '(?:Kind:"Pod", Namespace:"(?P<namespace>[^"]+)", Name:"(?P<pod>[^"]+)"|"Event occurred" object="(?P<namespace>[^"/]+)/(?P<pod>[^"]+)")(?:.*?ieldPath[:=]"spec.containers\{(?P<container>[^}]+))?'
  about: container
  evidence: command
  summary: The exec probe[ of {pod}] runs past its time limit
  examples:
    - 'I0304 10:00:01.000000     912 event.go:209] Event(v1.ObjectReference{Kind:"Pod", Namespace:"shop", Name:"cart-0", UID:"0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60", APIVersion:"v1", ResourceVersion:"5120", FieldPath:"spec.containers{cart}"}): type: ''Warning'' reason: ''Unhealthy'' Liveness probe failed: command timed out'
    - 'I0304 10:00:01.000000     912 event.go:307] "Event occurred" object="shop/cart-0" fieldPath="spec.containers{cart}" kind="Pod" type="Warning" reason="Unhealthy" message="Readiness probe failed: command \"/check.sh\" timed out"'

- name: exec-exceeds-its-timeout
  problem: ExecProbeHang
  writers: [kubelet, runtime]
  literals: ['failed to exec in container: timeout']
  quoted: true
  pattern: 'failed to exec in container: timeout (?P<limit>\S+) exceeded'
  when: [container.full is known]
  about: container
  evidence: command
  summary: The exec probe[ of {container.full}] runs past its limit of {limit} and is killed
  examples:
    - 'E0304 10:00:01.000000     912 log.go:32] "ExecSync cmd from runtime service failed" err="rpc error: code = DeadlineExceeded desc = failed to exec in container: timeout 5s exceeded: context deadline exceeded" containerID="3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8" cmd=["/check.sh"]'
    - 'time="2025-03-04T10:00:01Z" level=error msg="ExecSync for \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\" failed" error="rpc error: code = DeadlineExceeded desc = failed to exec in container: timeout 1s exceeded: context deadline exceeded"'

# The kubelet says this only after its third try.
- name: exec-probe-never-returns
  problem: ExecProbeHang
  writers: [kubelet]
  literals: &deadlines [code = DeadlineExceeded, 'operation timeout: context deadline exceeded', desc = context deadline exceeded, desc = deadline exceeded]
  require: ['" errored: rpc error', '"Probe errored"']
  when: [container.full is known]
  about: container
  weight: proof
  summary: &never The runtime neither ends the exec probe[ of {container.full}] nor answers, until the kubelet gives up
  examples:
    - 'W0304 10:00:01.000000     912 prober.go:111] Liveness probe for "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60):cart" errored: rpc error: code = DeadlineExceeded desc = context deadline exceeded'
    - 'E0304 10:00:01.000000     912 prober.go:113] "Probe errored" err="rpc error: code = Unknown desc = deadline exceeded (\"DeadlineExceeded\"): context deadline exceeded" probeType="Readiness" pod="shop/cart-0" containerName="cart"'

- name: exec-never-returns
  problem: ExecProbeHang
  writers: [kubelet, runtime]
  literals: *deadlines
  require: [ExecSync]
  quoted: true
  when: [container.full is known]
  about: container
  evidence: command
  summary: *never
  examples:
    - 'E0304 10:00:01.000000     912 remote_runtime.go:351] ExecSync 3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8 ''/check.sh'' from runtime service failed: rpc error: code = DeadlineExceeded desc = context deadline exceeded'
    - 'E0304 10:00:01.000000     912 remote_runtime.go:351] ExecSync 3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8 ''/check.sh'' from runtime service failed: rpc error: code = Unknown desc = operation timeout: context deadline exceeded'
  harmless:
    - 'E0304 10:00:01.000000     912 log.go:32] "ExecSync cmd from runtime service failed" err="rpc error: code = NotFound desc = container is not created or running" containerID="3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8" cmd=["/check.sh"]'
    - 'I0304 10:00:01.000000     912 prober.go:107] "Probe failed" probeType="Readiness" pod="shop/cart-0" podUID="0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60" containerName="cart" probeResult="failure" output="health rpc failed: rpc error: code = DeadlineExceeded desc = context deadline exceeded"'

- name: exec-leaves-processes
  problem: ExecProcessLeak
  writers: [kubelet, runtime]
  literals: [io is still held by other processes]
  quoted: true
  about: container
  evidence: command
  summary: The exec probe[ of {container.full}] ends but leaves processes behind that hold its output open
  examples:
    - 'time="2025-03-04T10:00:01Z" level=error msg="ExecSync for \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\" failed" error="failed to exec in container: failed to drain exec process \"probe-1\" io in 1s because io is still held by other processes"'

- name: runtime-call-times-out
  problem: RuntimeUnresponsive
  writers: [kubelet]
  literals: *deadlines
  # Those wait for a registry or a network plugin, not for the runtime.
  unless: &plugins [setup network, set up pod, destroy network, network sandbox, teardown pod]
  when: [grpc.call is known, grpc.call is not PullImage Exec Attach PortForward]
  summary: The container runtime does not answer the kubelet's {grpc.call} call before its deadline
  examples:
    - 'E0304 10:00:01.000000     912 log.go:32] "ListPodSandbox with filter from runtime service failed" err="rpc error: code = DeadlineExceeded desc = context deadline exceeded" filter="<nil>"'
    - 'E0304 10:00:01.000000     912 remote_runtime.go:128] StopPodSandbox "3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8" from runtime service failed: rpc error: code = Unknown desc = operation timeout: context deadline exceeded'
    - '{"ts":1741082401000.1,"caller":"internal/log.go:32","msg":"RunPodSandbox from runtime service failed","err":"rpc error: code = DeadlineExceeded desc = context deadline exceeded"}'
    - 'E0304 10:00:01.000000     912 remote_runtime.go:163] ListPodSandbox with filter "nil" from runtime service failed: rpc error: code = 4 desc = context deadline exceeded'
  harmless:
    - 'E0304 10:00:01.000000     912 log.go:32] "PullImage from image service failed" err="rpc error: code = DeadlineExceeded desc = failed to pull and unpack image" image="example.com/cart:1"'
    - 'E0304 10:00:01.000000     912 log.go:32] "ExecSync cmd from runtime service failed" err="rpc error: code = DeadlineExceeded desc = context deadline exceeded" containerID="3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8"'
    - 'E0304 10:00:01.000000     912 kubelet_volumes.go:261] MountVolume.SetUp failed for volume "data" : rpc error: code = DeadlineExceeded desc = context deadline exceeded'

- name: runtime-socket-dead
  problem: RuntimeUnresponsive
  writers: [kubelet]
  literals: ['containerd.sock: connect: ', 'crio.sock: connect: ', 'dockershim.sock: connect: ', 'cri-dockerd.sock: connect: ', 'docker.sock: connect: ', 'containerd.sock: timeout']
  # At its start the kubelet's cAdvisor tries every runtime there is.
  unless: &discovery [container factory, api service, Unable to connect to Docker]
  pattern: 'dial unix (?P<socket>\S+): (?:connect: )?(?P<why>[a-z ]*[a-z])'
  summary: 'The kubelet cannot connect to the container runtime at {socket}: {why}'
  examples:
    - 'E0304 10:00:01.000000     912 generic.go:205] "GenericPLEG: Unable to retrieve pods" err="rpc error: code = Unavailable desc = connection error: desc = \"transport: Error while dialing dial unix /run/containerd/containerd.sock: connect: connection refused\""'
  harmless:
    - 'I0304 10:00:01.000000     912 factory.go:221] Registration of the crio container factory failed: Get "http://%2Fvar%2Frun%2Fcrio%2Fcrio.sock/info": dial unix /var/run/crio/crio.sock: connect: no such file or directory'

- name: runtime-has-no-cri
  problem: RuntimeUnresponsive
  writers: [kubelet]
  literals: [unknown service runtime.v1]
  summary: The runtime's socket answers, but does not serve the CRI version that the kubelet needs, as when containerd's cri plugin is disabled
  examples:
    - 'E0304 10:00:01.000000     912 run.go:74] "command failed" err="failed to run Kubelet: validate service connection: rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService"'
  harmless:
    - 'E0304 10:00:01.000000     912 log.go:32] "RuntimeConfig from runtime service failed" err="rpc error: code = Unimplemented desc = unknown method RuntimeConfig for service runtime.v1.RuntimeService"'

- name: docker-daemon-gone
  problem: RuntimeUnresponsive
  writers: [kubelet, runtime]
  literals: [Cannot connect to the Docker daemon]
  unless: *discovery
  summary: The kubelet cannot connect to the Docker daemon
  examples:
    - 'E0304 10:00:01.000000     912 remote_runtime.go:169] ListPodSandbox with filter nil from runtime service failed: rpc error: code = Unknown desc = Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?'

- name: runtime-work-fails
  problem: RuntimeUnresponsive
  writers: [kubelet]
  literals: [code = DeadlineExceeded, code = Unavailable, 'operation timeout: context deadline exceeded', desc = context deadline exceeded, code = 14 desc, error during connect]
  require:
    - from runtime service failed
    - Unable to retrieve pods
    - runtime sanity check failed
    - getKubeletContainers failed
    - Failed to list pod sandboxes
    - ListPodSandbox failed
    - ListContainers failed
    - CreatePodSandbox
    - KillPodSandbox
    - KillContainer
    - CreateContainerError
    - RunContainerError
    - Failed to create sandbox for pod
    - Failed to stop sandbox
    - Container garbage collection failed
    - 'PLEG: Ignoring events'
    - failed to get docker version
  unless: *plugins
  summary: 'The kubelet''s calls to the container runtime fail: {log.cause}'
  examples:
    - 'E0304 10:00:01.000000     912 kubelet.go:2997] "Container runtime sanity check failed" err="rpc error: code = DeadlineExceeded desc = context deadline exceeded"'

- name: containerd-misses-deadline
  problem: RuntimeUnresponsive
  writers: [runtime]
  literals: [code = DeadlineExceeded]
  unless: *plugins
  pattern: 'msg="(?P<call>(?:Run|Stop|Remove)PodSandbox|(?:Create|Start|Stop|Remove)Container) '
  summary: containerd does not finish the kubelet's {call} call before its deadline
  examples:
    - 'time="2025-03-04T10:00:01Z" level=error msg="StopContainer for \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\" failed" error="rpc error: code = DeadlineExceeded desc = an error occurs during waiting for container to be killed: context deadline exceeded"'

- name: runtime-gives-up-on-container
  problem: RuntimeUnresponsive
  writers: [runtime]
  literals: ['failed to stop container: context deadline exceeded', 'the deadline was exceeded: context deadline exceeded']
  summary: The container runtime runs out of time while it creates or stops containers
  examples:
    - 'time="2025-03-04T10:00:01Z" level=error msg="failed to handle container TaskExit event" error="failed to stop container: context deadline exceeded: unknown"'
    - 'time="2025-03-04 10:00:01.000000000Z" level=info msg="CreateCtr: context was either canceled or the deadline was exceeded: context deadline exceeded"'
  harmless:
    - 'time="2025-03-04 10:00:01.000000000Z" level=info msg="CreateCtr: context was either canceled or the deadline was exceeded: context canceled"'

- name: runtime-not-ready
  problem: RuntimeUnresponsive
  writers: [kubelet]
  literals: [RuntimeReady=false]
  pattern: 'RuntimeReady=false reason:(?P<reason>\w*)'
  summary: 'The container runtime reports that it is not ready[: {reason}]'
  examples:
    - 'E0304 10:00:01.000000     912 kubelet.go:2170] Container runtime not ready: RuntimeReady=false reason:DockerDaemonNotReady message:docker: failed to get docker version'

- name: crio-overloaded
  problem: RuntimeUnresponsive
  writers: [kubelet, runtime]
  literals: [requests that are timing out in CRI-O]
  summary: CRI-O creates pods and containers so slowly that the kubelet times out and asks again
  examples:
    - 'E0304 10:00:01.000000     912 remote_runtime.go:116] "RunPodSandbox from runtime service failed" err="rpc error: code = Unknown desc = Kubelet may be retrying requests that are timing out in CRI-O due to system load: context deadline exceeded: error reserving pod name"'

- name: runtime-is-down
  problem: RuntimeUnresponsive
  writers: [kubelet]
  literals: [container runtime is down]
  # Kubelets that print their reasons as a bare list also say this at every start.
  unless: ['- [container runtime is down]', is down PLEG]
  summary: &down The kubelet has had no good status from the container runtime for 30 seconds, and has stopped syncing pods
  examples:
    - 'E0304 10:00:01.000000     912 kubelet.go:2055] "Skipping pod synchronization" err="container runtime is down"'
  harmless:
    - 'E0304 10:00:01.000000     912 kubelet.go:2055] "Skipping pod synchronization" err="container runtime status check may not have completed yet"'
    - 'I0304 10:00:01.000000     912 kubelet.go:1846] skipping pod synchronization - [container runtime is down]'

- name: runtime-is-down-and-pleg-stale
  problem: RuntimeUnresponsive
  writers: [kubelet]
  literals: [container runtime is down PLEG]
  pattern: 'pleg was last seen active (?P<age>\S+) ago'
  when: [age under 100000h]
  summary: *down
  examples:
    - 'I0304 10:00:01.000000     912 kubelet.go:1846] skipping pod synchronization - [container runtime is down PLEG is not healthy: pleg was last seen active 4m2.2s ago; threshold is 3m0s]'

- name: pleg-stale
  problem: PLEGUnhealthy
  writers: [kubelet]
  literals: [pleg was last seen active]
  pattern: 'pleg was last seen active (?P<age>\S+) ago'
  # Before its first pass, an old kubelet counts from the year 1.
  when: [age under 100000h]
  weight: proof
  lasted: '{age}'
  summary: The kubelet has not finished listing its containers for {age}, so the node is NotReady
  examples:
    - 'E0304 10:00:01.000000     912 kubelet.go:1846] skipping pod synchronization - PLEG is not healthy: pleg was last seen active 3m2.217613581s ago; threshold is 3m0s'
  harmless:
    - 'I0304 10:00:01.000000     912 kubelet.go:1846] skipping pod synchronization - [container runtime is down PLEG is not healthy: pleg was last seen active 2562047h47m16.854775807s ago; threshold is 3m0s]'

# Normal for a moment at each start, so it has to pass the threshold.
- name: pleg-never-ran
  problem: PLEGUnhealthy
  writers: [kubelet]
  literals: [pleg has yet to be successful, last seen active 2562047h]
  summary: The kubelet has not once finished listing its containers since it started
  examples:
    - 'E0304 10:00:01.000000     912 kubelet.go:2055] "Skipping pod synchronization" err="PLEG is not healthy: pleg has yet to be successful"'

# Or the first moments of a kubelet that keeps restarting would add up.
- name: pleg-starts-afresh
  recovery: PLEGUnhealthy
  writers: [kubelet]
  literals: ['"Kubelet version"', '] Version: v1.', Starting kubelet main sync loop]
  examples:
    - 'I0304 10:00:01.000000     912 server.go:408] Version: v1.12.3'

- name: container-backs-off-long
  problem: ContainerCrashLoop
  writers: [kubelet]
  literals: &back-off [restarting failed container=]
  pattern: &delay 'ack-off (?P<delay>\w+)'
  when: [container.kind is regular, delay over 30s]
  about: container
  weight: proof
  summary: &looping The container {container.name} keeps exiting, and the kubelet now waits {delay} between starts
  examples:
    - 'E0304 10:00:01.000000     912 pod_workers.go:1301] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"cart\" with CrashLoopBackOff: \"back-off 2m40s restarting failed container=cart pod=cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)\"" pod="shop/cart-0" podUID="0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60"'
  harmless:
    - 'E0304 10:00:01.000000     912 pod_workers.go:1301] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"cart\" with ImagePullBackOff: \"Back-off pulling image\"" pod="shop/cart-0" podUID="0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60"'

- name: container-backs-off
  problem: ContainerCrashLoop
  writers: [kubelet]
  literals: *back-off
  pattern: *delay
  when: [container.kind is regular]
  about: container
  summary: *looping
  examples:
    - 'I0304 10:00:01.000000     912 kuberuntime_manager.go:841] back-off 10s restarting failed container=cart pod=cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)'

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

- name: containerd-names-sandbox
  identity: true
  writers: [runtime]
  literals: [returns sandbox id]
  when: [container.pod is known]
  about: container
  examples:
    - 'time="2025-03-04T10:00:01Z" level=info msg="RunPodSandbox for &PodSandboxMetadata{Name:cart-0,Uid:0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60,Namespace:shop,Attempt:0,} returns sandbox id \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\""'
    - 'time="2026-03-04T10:00:01Z" level=info msg="RunPodSandbox for name:\"cart-0\"  uid:\"0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60\"  namespace:\"shop\" returns sandbox id \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\""'

- name: containerd-names-container
  identity: true
  writers: [runtime]
  literals: [returns container id]
  pattern: &created 'within sandbox "(?P<sandbox>\w+)" for (?:&ContainerMetadata\{Name:|name:")(?P<container>[\w.-]+)(?:,Attempt:|" +attempt:|")(?P<attempt>\d*).*? returns container id "(?P<id>\w+)'
  examples: &creations
    - 'time="2025-03-04T10:00:01Z" level=info msg="CreateContainer within sandbox \"e81f5b2c7d09a4366f1b8c2d5e7a9043e81f5b2c7d09a4366f1b8c2d5e7a9043\" for &ContainerMetadata{Name:cart,Attempt:3,} returns container id \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\""'
    - 'time="2026-03-04T10:00:01Z" level=info msg="CreateContainer within sandbox \"e81f5b2c7d09a4366f1b8c2d5e7a9043e81f5b2c7d09a4366f1b8c2d5e7a9043\" for name:\"cart\"  attempt:3 returns container id \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\""'

- name: containerd-starts-container
  event: started
  writers: [runtime]
  literals: [returns container id]
  pattern: *created
  examples: *creations

- name: crio-names-container
  identity: true
  writers: [runtime]
  literals: ['msg="Created container ']
  pattern: 'Created container (?P<id>\w+): (?P<namespace>[\w.-]+)/(?P<pod>[\w.-]+)/(?P<container>[\w.-]+)'
  examples:
    - 'time="2025-03-04 10:00:01.000000000Z" level=info msg="Created container 3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8: shop/cart-0/cart" id=0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60 name=/runtime.v1.RuntimeService/CreateContainer'

- name: pleg-names-container
  identity: true
  writers: [kubelet]
  literals: ['"ContainerStarted"', 'Type:ContainerStarted']
  when: [container.pod is known]
  about: container
  examples:
    - 'I0304 10:00:01.000000     912 kubelet.go:1953] SyncLoop (PLEG): "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)", event: &pleg.PodLifecycleEvent{ID:"0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60", Type:"ContainerStarted", Data:"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8"}'
    - 'I0304 10:00:01.000000     912 kubelet.go:2465] "SyncLoop (PLEG): event for pod" pod="shop/cart-0" event={"ID":"0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60","Type":"ContainerStarted","Data":"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8"}'
