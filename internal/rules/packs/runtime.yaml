# The container runtime, exec probes and ordinary pods.
version: 1

components:
  - name: runtime
    needs: [disk, processes, kernel, capacity]
    needs_to_start: [inotify]
  - {name: exec, needs: [runtime, processes, kernel, capacity]}
  # Any pod that does not come from a manifest.
  - {name: pod, one_of: [network, platform, machine-config, application], needs_to_start: [disk, processes, inotify]}
  # The cluster's own pods, apart from the control plane and the network plugin.
  - name: platform
    needs: [api, kube-apiserver, loopback, pod-network]
    needs_to_start: [disk, processes, inotify]
    direct_needs_only: true
  - name: application
    needs: [pod-network]
    needs_to_start: [disk, processes, inotify]
    direct_needs_only: true

problems:
  - name: ExecProbeHang
    area: Exec and runtime
    severity: warning
    remedy: restart
    title: An exec probe hangs
    component: application
    count: 2
    for: 5s
    ends_after: 3m
    grace: [runtime]
    sign_of: exec
    means: [slow]
    causes:
      - {problems: [LoopbackBroken], when: [etcd, kube-apiserver]}
    meaning: >-
      A probe's command outlives its timeout. If a child keeps the output pipe open or the runtime is stuck, the kubelet
      hears nothing for two minutes and does not restart the container. Hung probes pile up processes, and can stall the
      runtime and then the node.
    advice:
      - Find what the command waits for. Then give it a time limit of its own below `timeoutSeconds`, or use an HTTP, TCP or gRPC probe. Changing a probe replaces the workload's pods.
    fix:
      - List the processes with `sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/exec`.
      - See where one waits with `sudo cat /proc/PID/wchan`. State D points to a disk or a network mount.
      - In a shell probe, `exec` the last command. containerd kills only the process that it started, not its children.
      - If the probes of many pods hang at once, suspect the runtime or the node's load rather than the pods.

  - name: ExecProcessLeak
    area: Exec and runtime
    severity: warning
    remedy: restart
    title: Processes left by execs are piling up
    component: application
    ends_after: 10m
    causes:
      - {problems: [ExecProbeHang], same: pod}
      - {problems: [ExecProbeHang], when: [runtime]}
      - {problems: [RuntimeUnresponsive]}
    meaning: >-
      Each run of a probe leaves an orphan, a zombie or a runtime helper behind. They use up process IDs and memory until
      the container or the node can start nothing more.
    advice:
      - Mend the probe that leaves them. Restarting the container clears those inside it, but interrupts what it serves.
    fix:
      - Zombies need a first process that reaps. Use an init such as tini, or `shareProcessNamespace`.
      - Leftover conmon, runc or crun processes belong to the runtime. Do not kill them by name, since running containers have their own. Drain the node, then restart the runtime.

  - name: RuntimeUnresponsive
    area: Exec and runtime
    severity: critical
    remedy: restart
    title: The container runtime does not answer
    component: runtime
    count: 3
    for: 15s
    hold: 3s
    ends_after: 3m
    own_grace: true
    sign_of: runtime
    means: [stopped, slow]
    rules: [unit-loop]
    causes:
      - {problems: [ExecProbeHang], pods: 2}
      - {problems: [KernelOOMKill], of: [kernel]}
    meaning: >-
      Calls to containerd, CRI-O or Docker time out, or its socket is gone. Running containers carry on, but nothing can
      be started, stopped or probed. The kubelet says nothing for two minutes, and systemd may still call the unit active.
    advice:
      - Read its state with `systemctl status containerd crio` and `ps -o pid,stat,wchan:20,cmd -C containerd,crio,dockerd`. T is stopped, and `sudo kill -CONT PID` resumes it. D is waiting for a disk, which no restart mends.
      - If it is stuck otherwise, have it dump its stacks with `sudo kill -USR1 PID`, then run `sudo systemctl restart UNIT`. Running containers survive that with containerd and CRI-O, but with Docker only if live-restore is on.
    fix:
      - On k3s and RKE2 the unit is `k3s`, `k3s-agent`, `rke2-server` or `rke2-agent`. Restarting a server's interrupts its control plane, so do one node at a time.
      - Check that it answers with `sudo crictl --timeout 5s version`.
      - If it does not start, `sudo journalctl -u containerd -u crio -n 50` usually names a bad configuration line. On k3s and RKE2 read `/var/lib/rancher/*/agent/containerd/containerd.log`.

  - name: PLEGUnhealthy
    area: Exec and runtime
    severity: critical
    remedy: restart
    title: The kubelet cannot list its containers
    component: kubelet
    count: 6
    for: 45s
    ends_after: 90s
    grace: [runtime]
    sign_of: kubelet
    means: [slow]
    causes:
      - {problems: [ExecProbeHang, ExecProcessLeak]}
      - {problems: [KernelOOMKill], of: [kernel]}
    meaning: >-
      The kubelet's pod lifecycle event generator has not finished listing containers for three minutes. The node turns
      NotReady and no pod is updated. The cause is nearly always a slow runtime or one stuck container.
    advice:
      - Time the runtime with `time sudo crictl ps -a`, and look for a container on which `sudo crictl inspect ID` hangs.
    fix:
      - Check the load, the disk's latency and the number of dead containers.
      - Restart the runtime as for RuntimeUnresponsive. Restarting the kubelet alone rarely helps.
      - If one container still hangs, copy its log from `/var/log/pods`, then stop it with `sudo crictl stop ID`. On a control-plane node, first check that the other etcd members are healthy.

  - name: ContainerCrashLoop
    area: Exec and runtime
    severity: warning
    remedy: person
    application_severity: info
    title: A container keeps exiting
    component: application
    count: 3
    for: 20s
    ends_after: 3m
    grace: [kube-apiserver]
    sign_of: pod
    means: [exiting]
    rules: [container-loop]
    causes:
      - {problems: [ExecProbeHang], same: pod}
    meaning: >-
      A container of an ordinary pod exits or fails its liveness probe again and again. For an application this is its
      owner's concern. For a network or storage agent it affects every pod on the node.
    advice:
      - Read the last attempt under `/var/log/pods` on the node, or with `kubectl logs --previous -n NAMESPACE POD -c CONTAINER`.
    fix:
      - Run `kubectl describe pod -n NAMESPACE POD` to see the exit code and any failed probe.

signatures:
  - name: runtime-ready
    event: ready
    writers: [kubelet]
    literals: ['Container runtime initialized', 'initialized, version: ']
    require: [Container runtime]
    component: runtime
    examples:
      - 'I0304 10:00:01.000000     912 kuberuntime_manager.go:291] "Container runtime initialized" containerRuntime="containerd" version="1.7.27" apiVersion="v1"'
      - 'I0304 10:00:01.000000     912 kuberuntime_manager.go:186] Container runtime docker initialized, version: 18.06.1-ce, apiVersion: 1.38.0'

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
    unless: &plugins [setup network, set up pod, destroy network, network sandbox, teardown pod, sandbox image, pull image, pulling image, pinging container registry]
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
      - 'I0304 10:00:01.000000     912 kubelet.go:1953] SyncLoop (PLEG): "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)", event:.PodLifecycleEvent{ID:"0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60", Type:"ContainerStarted", Data:"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8"}'
      - 'I0304 10:00:01.000000     912 kubelet.go:2465] "SyncLoop (PLEG): event for pod" pod="shop/cart-0" event={"ID":"0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60","Type":"ContainerStarted","Data":"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8"}'

  - name: runtime-unit-given-up
    problem: RuntimeUnresponsive
    writers: [systemd]
    literals: [tart request repeated too quickly]
    when: [unit.component is runtime]
    weight: proof
    lasting: true
    summary: '{unit.name} failed so often that systemd no longer restarts it'
    examples:
      - 'docker.service: Start request repeated too quickly.'

  - name: runtime-unit-fails
    problem: RuntimeUnresponsive
    writers: [systemd]
    literals: ['ain process exited, code=', '.service: Failed with result', '.service entered failed state']
    unless: [status=0/SUCCESS, status=15/TERM, status=143]
    when: [unit.component is runtime]
    summary: The container runtime's unit, {unit.name}, keeps failing
    examples:
      - 'containerd.service: Main process exited, code=killed, status=9/KILL'

  - name: runtime-starts
    event: started
    writers: [runtime]
    literals: ['msg="starting containerd"', 'Starting CRI-O, version']
    component: runtime
    examples:
      - 'time="2025-03-04T10:00:01Z" level=info msg="starting containerd" revision=1a2b3c version=1.7.27'

  - name: runtime-exits-fatally
    event: crashed
    writers: [runtime]
    literals: [' level=fatal ', 'failed to start daemon', 'Error starting daemon']
    # A line at a lower level only repeats what runc or a shim said.
    when: [log.writer is runtime, log.level is fatal unknown]
    component: runtime
    examples:
      - 'time="2025-03-04 10:00:01.000000000Z" level=fatal msg="Validating runtime config: invalid cgroup manager"'
    harmless:
      - 'time="2025-03-04T10:00:01Z" level=error msg="StartContainer failed" error="runc did not terminate successfully: time=\"2025-03-04T10:00:01Z\" level=fatal msg=\"no such process\""'

  - name: runtime-serves
    event: ready
    writers: [runtime]
    literals: [containerd successfully booted, Daemon has completed initialization]
    component: runtime
    examples:
      - 'time="2025-03-04T10:00:01Z" level=info msg="containerd successfully booted in 0.081s"'
