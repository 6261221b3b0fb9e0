# What the kubelet does for pods. A failure is known by its operation, whatever the
# error says. Diagnosis reports one for a static pod, or when unrelated pods fail alike.
version: 1

problems:
  - name: PodOperationFailing
    area: Exec and runtime
    severity: warning
    remedy: person
    title: The node fails in the same way for unrelated pods
    component: runtime
    count: 2
    for: 10s
    ends_after: 3m
    grace: [runtime, kubelet]
    rules: [failed-operation]
    causes:
      - {problems: [RuntimeMisconfigured, CgroupDriverMismatch, RuntimeUnresponsive, DiskFull, FilesystemReadOnly, PIDExhausted, InotifyExhausted]}
      - {problems: [OpenFilesExhausted, NameServersFailing, NodeLinkDown, NodeAddressLost, DefaultRouteLost, MountHung]}
    meaning: >-
      Pulling images, creating sandboxes, starting or stopping containers, or running commands in them fails with one
      error for pods that have nothing to do with each other. The fault is therefore the node's, and the error is its reason.
    advice:
      - Mend what the error names. The pods are not at fault, and the kubelet tries again by itself.
    fix:
      - If it cannot be mended soon, keep new pods away with `kubectl cordon NODE`.

  - name: StaticPodCannotStart
    area: Static pods
    severity: critical
    remedy: person
    title: The kubelet cannot start a static pod
    count: 2
    for: 3s
    ends_after: 3m
    breaks: static-pod
    rules: [static-pod-operation, spreads]
    causes:
      - {problems: [PodOperationFailing, RuntimeMisconfigured, CgroupDriverMismatch, PodEviction]}
      - {problems: [DiskFull, FilesystemReadOnly, PIDExhausted, InotifyExhausted]}
      - {problems: [OpenFilesExhausted, NameServersFailing]}
    meaning: >-
      The manifest is valid, but its program never runs: the pod is not admitted, or its image, a volume, its sandbox or
      a container cannot be set up.
    advice:
      - >-
        If the error names something in the manifest, correct that with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`. Otherwise mend it on the node. Do not repeat the change on other nodes.
    fix:
      - List the images that the node has with `sudo crictl images`.
      - The kubelet tries again by itself, except for a pod that it did not admit.

  - name: StaticPodNotRunning
    area: Static pods
    severity: warning
    remedy: person
    title: A static pod has no running container
    hold: 90s
    own_grace: true
    grace: [kubelet, runtime]
    sign_of: static-pod
    means: [stopped]
    causes:
      - {problems: [StaticPodCrashLoop, StaticPodStale], same: pod}
    meaning: >-
      The manifest is in place, but the runtime lists no running container of the pod, and no log has said why.
    advice:
      - See what is left of the pod with `sudo crictl pods` and `sudo crictl ps -a`.
    fix:
      - If the kubelet makes no attempt, `sudo systemctl restart kubelet` makes it start over. Running containers stay up.

signatures:
  # These errors are likely the pod's own, so they count only for a static pod.
  - name: image-is-not-there
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [ErrImageNeverPull, InvalidImageName, ErrImagePull, ImagePullBackOff]
    require: [NeverPull, InvalidImageName, BackOff, not found, NotFound, manifest unknown, denied, nauthorized, '403 Forbidden', authenticat, no match for platform]
    unless: &cancelled [context canceled]
    pattern: &why 'failed to "\w+" for "[^"]*" with \w+: "(?P<why>.*?)"+(?: pod="|,"pod"|\]|$)'
    about: container
    subject: image
    weight: hint
    summary: &image The kubelet cannot get an image
    reason: why
    examples:
      - '"Error syncing pod, skipping" err="failed to \"StartContainer\" for \"etcd\" with ErrImageNeverPull: \"Container image \\\"etcd:3.99\\\" is not present with pull policy of Never\"" pod="kube-system/etcd-cp-1" podUID="0123456789abcdef0123456789abcdef"'

  - name: container-spec-is-unsound
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [with CreateContainerConfigError, with RunContainerError, with CreateContainerError, with PostStartHookError]
    require: [ConfigError, HookError, 'exec: "', error mounting, no command specified, executable file, unable to find user, is reserved for, memory limit too low]
    unless: *cancelled
    pattern: *why
    about: container
    subject: start
    weight: hint
    summary: &start The kubelet cannot start a container
    reason: why
    examples:
      - '"Error syncing pod, skipping" err="failed to \"StartContainer\" for \"web\" with CreateContainerConfigError: \"secret \\\"db\\\" not found\"" pod="shop/web-0"'

  - name: volume-is-not-mounted
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [MountVolume.SetUp failed]
    pattern: 'MountVolume.SetUp failed for volume "(?P<name>[^"]+)".*? pod "(?P<pod>[^"]+)" \(UID: "(?P<uid>[0-9a-f]{32})"\) ?: (?P<why>.*)'
    subject: mount
    weight: hint
    summary: The kubelet cannot mount the volume {name}
    reason: why
    examples:
      - 'Error: MountVolume.SetUp failed for volume "audit" (UniqueName: "kubernetes.io/host-path/0123-audit") pod "kube-apiserver-cp-1" (UID: "0123456789abcdef0123456789abcdef") : hostPath type check failed: /etc/kubernetes/audit.yaml is not a file'

  # The kubelet does not ask again.
  - name: static-pod-is-not-admitted
    problem: StaticPodCannotStart
    writers: [kubelet]
    literals: [Failed to admit pod, Pod admission denied, Predicate failed on Pod]
    unless: [NodeShutdown, shutting down]
    when: [container.kind is static, container.component is etcd kube-apiserver kube-controller-manager kube-scheduler]
    about: container
    weight: proof
    lasting: true
    summary: The kubelet does not admit the static pod {container.full}
    reason: field.message|log.error
    examples:
      - '"Failed to admit pod, unexpected error while attempting to recover from admission failure" pod="kube-system/kube-apiserver-cp-1" err="preemption: no set of running pods found to reclaim resources: [(res: memory, q: 207618048), ]"'

  - name: image-pull-fails
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [with ErrImagePull, with ImageInspectError, with RegistryUnavailable]
    unless: *cancelled
    pattern: *why
    about: container
    subject: image
    for: 1m
    summary: *image
    reason: why
    examples:
      - '"Error syncing pod, skipping" err="failed to \"StartContainer\" for \"web\" with ErrImagePull: \"dial tcp: lookup registry.example: no such host\"" pod="shop/web-0"'

  # No pod chooses the sandbox's image or these files, so one pod's failure is proof of the node's.
  - name: sandbox-lacks-what-the-node-provides
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [with CreatePodSandboxError]
    require: [sandbox image, pause image, pull image, 'source docker://', 'open /etc/', 'stat /etc/', 'open /run/systemd/', 'stat /run/systemd/', 'exec /usr/', 'in $PATH']
    unless: [context canceled, setup network, set up pod, network sandbox, .sock, seccomp, no runtime for]
    pattern: &inner 'with \w+: "(?:\w[\w ]* for pod "[^"]*"(?: failed)?: )?(?P<why>.*?)"+(?: pod="|,"pod"|\]|$)'
    about: container
    subject: sandbox
    weight: proof
    for: 20s
    summary: The kubelet cannot create a sandbox
    reason: why
    examples:
      - '"Error syncing pod, skipping" err="failed to \"CreatePodSandbox\" for \"web-0_shop(0b9e)\" with CreatePodSandboxError: \"Failed to create sandbox for pod \\\"web-0_shop(0b9e)\\\": open /run/systemd/resolve/resolv.conf: no such file or directory\"" pod="shop/web-0"'
      - '"Error syncing pod, skipping" err="failed to \"CreatePodSandbox\" for \"web-0_shop(0b9e)\" with CreatePodSandboxError: \"Failed to create sandbox for pod \\\"web-0_shop(0b9e)\\\": rpc error: code = Unknown desc = failed to pull image \\\"localhost/pause:3.10.2\\\": failed to resolve image: connection refused\"" pod="shop/web-0"'

  # The network plugin's failures and the runtime's silence are problems of their own.
  - name: sandbox-fails
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [with CreatePodSandboxError]
    unless: [context canceled, setup network, set up pod, network sandbox, .sock, reserve sandbox name, name is reserved, 'desc = context deadline exceeded']
    pattern: *inner
    about: container
    subject: sandbox
    summary: The kubelet cannot create a sandbox
    reason: why
    examples:
      - '"Error syncing pod, skipping" err="failed to \"CreatePodSandbox\" for \"web-0_shop(0b9e)\" with CreatePodSandboxError: \"Failed to create sandbox for pod \\\"web-0_shop(0b9e)\\\": failed to create shim task: unable to apply cgroup configuration\"" pod="shop/web-0"'

  - name: container-start-fails
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [with RunContainerError, with CreateContainerError]
    unless: &runtime-silent [context canceled, .sock, context deadline exceeded]
    pattern: *why
    about: container
    subject: start
    summary: *start
    reason: why
    examples:
      - '"Error syncing pod, skipping" err="failed to \"StartContainer\" for \"web\" with RunContainerError: \"failed to create containerd task: apparmor failed to apply profile\"" pod="shop/web-0"'

  - name: pod-sync-fails
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [failed to ensure that the pod, 'unable to make pod data dir', 'failed to create pod log dir']
    require: [Error syncing pod]
    about: container
    subject: set-up
    summary: The kubelet cannot set up a cgroup or a directory
    reason: log.error
    examples:
      - '"Error syncing pod, skipping" err="failed to ensure that the pod: 0b9e cgroups exist and are correctly applied: no space left on device" pod="shop/web-0"'

  - name: stop-fails
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [with KillContainerError, with KillPodSandboxError]
    unless: [context canceled, .sock, context deadline exceeded, destroy network, teardown pod, NotFound]
    pattern: *inner
    about: container
    subject: stop
    for: 1m
    summary: The kubelet cannot stop containers
    reason: why
    examples:
      - '"Error syncing pod, skipping" err="failed to \"KillContainer\" for \"web\" with KillContainerError: \"failed to kill container: unable to signal init: permission denied\"" pod="shop/web-0"'

  - name: exec-fails
    problem: PodOperationFailing
    writers: [kubelet]
    literals: ['"Probe errored" err="rpc error', 'errored: rpc error', '	rpc error: code = Unknown desc = ', '#011rpc error: code = Unknown desc = ', '   rpc error: code = Unknown desc = ']
    # A container that is stopping, or lacks the command, says nothing of the node.
    unless: [DeadlineExceeded, Unavailable, NotFound, Canceled, timed out, deadline, 'exec: "', CONTAINER_EXITED, stopped, stopping, not running, not created, no running task, not found, setns]
    pattern: 'desc = (?P<why>.*?)(?:" probeType=|$)'
    about: container
    subject: exec
    summary: &exec The runtime cannot run the commands of exec probes
    reason: why
    examples:
      - '"Probe errored" err="rpc error: code = Unknown desc = failed to exec in container: open /dev/ptmx: operation not permitted" probeType="Readiness" pod="shop/web-0" containerName="web"'
    harmless:
      - '"Probe errored" err="rpc error: code = Unknown desc = failed to exec in container: container is in CONTAINER_EXITED state" probeType="Readiness" pod="shop/web-0"'

  - name: exec-failure-names-its-pod
    problem: PodOperationFailing
    writers: [kubelet]
    literals: [' > probeType=']
    about: container
    subject: exec
    summary: *exec
    examples:
      - ' > probeType="Readiness" pod="cache/redis-0" podUID=6cf91430-fb63-40f0-9227-13a4509fae88 containerName="redis"'
