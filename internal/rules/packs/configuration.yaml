# Settings and files that must agree, whether or not anything has failed yet.
version: 1

problems:
  - name: KubeletMisconfigured
    area: Kubelet
    severity: warning
    remedy: person
    title: The kubelet will not start with the node as it is
    component: kubelet
    hold: 4s
    breaks: kubelet
    rules: [spreads]
    meaning: >-
      Its configuration cannot be read, or the node does not fit it. A kubelet that is running carries on, and fails at its next start.
    advice:
      - &mend Mend it before anything restarts. Keep a copy and edit the file with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`.
    fix:
      - For swap, either set `failSwapOn` to false, or turn swap off and take it out of `/etc/fstab`. Turning it off needs enough free memory.

  - name: RuntimeMisconfigured
    area: Exec and runtime
    severity: warning
    remedy: person
    title: The container runtime cannot work as it is set up
    component: runtime
    hold: 4s
    ends_after: 3m
    breaks: runtime
    rules: [spreads]
    meaning: >-
      Its configuration cannot be parsed, switches CRI off or names another socket than the kubelet's, or its OCI runtime
      is gone. Running containers carry on.
    advice:
      - *mend
    fix:
      - If a program is missing, install its package again.

  - name: CgroupDriverMismatch
    area: Exec and runtime
    severity: warning
    remedy: person
    title: The kubelet and the runtime use different cgroup drivers
    component: runtime
    hold: 4s
    ends_after: 6m
    rules: [disagreement, spreads]
    meaning: >-
      Sandboxes then cannot be created, or are torn down again and again, so that static pods restart with no error of their own.
    advice:
      - Set both to systemd, with `cgroupDriver` for the kubelet and `SystemdCgroup` or `cgroup_manager` for the runtime. Keep a copy of each file first.
      - Restarting the two then replaces every pod on the node, so drain it first if you can, and do one control-plane node at a time.

  - name: CNIConfigMissing
    area: Exec and runtime
    severity: warning
    remedy: person
    title: The runtime has no CNI configuration
    component: network
    hold: 40s
    own_grace: true
    grace: [kubelet]
    breaks: pod-network
    causes:
      - {problems: [ContainerCrashLoop], of: [network]}
      - {problems: [PodOperationFailing, APIEndpointUnreachable, APIServerRefused]}
    meaning: >-
      Without a file in its CNI directory the runtime starts only pods on the host's network, and the node is NotReady.
    advice:
      - Put the file back. Most network plugins write it again when their pod on this node restarts.

  - name: StaticPodMisconfigured
    area: Static pods
    severity: warning
    remedy: person
    title: A control-plane pod's settings do not fit the node
    hold: 4s
    breaks: static-pod
    rules: [spreads]
    causes:
      - {problems: [NodeAddressLost]}
    meaning: >-
      A flag names a file that is missing or not mounted, a key that is not its certificate's, an address that the node
      lacks, or a port on which etcd does not listen. A container that is running may carry on, and fails at its next start.
    advice:
      - *mend
    fix:
      - A file must lie under one of the pod's `volumeMounts`, even if it exists on the host.
      - If a key or an address has changed, put the old one back. Otherwise the certificates must be issued again.

  - name: NodeNameMismatch
    area: Kubelet
    severity: warning
    remedy: person
    title: The node's name is not the one in the kubelet's certificate
    component: kubelet
    hold: 4s
    meaning: >-
      The kubelet takes its node's name from the host name when it starts, and the API server lets it act only for the
      node that its certificate names.
    advice:
      - Give the host its old name back, or give the kubelet that name with `--hostname-override`.
    fix:
      - To rename a node for good, drain it and join it again. On the control plane, follow the procedure for replacing an etcd member.

signatures:
  - name: runtime-plugin-is-not-loaded
    problem: RuntimeMisconfigured
    writers: [runtime]
    literals: [failed to load plugin]
    require: [io.containerd.grpc.v1.cri, io.containerd.cri.v1]
    subject: CRI plugin
    weight: proof
    lasting: true
    summary: containerd runs without its CRI plugin, which did not load
    reason: field.error
    examples:
      - 'time="2026-03-04T10:00:00Z" level=warning msg="failed to load plugin io.containerd.grpc.v1.cri" error="invalid plugin config: no corresponding runtime configured"'
    harmless:
      - 'time="2026-03-04T10:00:00Z" level=warning msg="failed to load plugin io.containerd.snapshotter.v1.devmapper" error="devmapper not configured"'

  - name: runtime-loads-plugins-anew
    recovery: RuntimeMisconfigured
    writers: [runtime]
    literals: ['msg="starting containerd"']
    subject: CRI plugin
    examples:
      - 'time="2026-03-04T10:00:00Z" level=info msg="starting containerd" version=1.7.0'

  - name: kubelet-names-cgroup-driver
    problem: CgroupDriverMismatch
    writers: [kubelet]
    literals: [Creating Container Manager object]
    pattern: 'CgroupDriver"?:"?(?P<name>systemd|cgroupfs)'
    component: kubelet
    subject: &driver cgroup driver
    weight: hint
    summary: The kubelet uses the cgroup driver {name}
    reason: name
    examples:
      - '"Creating Container Manager object based on Node Config" nodeConfig={CgroupsPerQOS:true CgroupRoot:/ CgroupDriver:systemd KubeletRootDir:/var/lib/kubelet}'

  # The first SystemdCgroup in the line is runc's. A later one is no longer used.
  - name: containerd-names-cgroup-driver
    problem: CgroupDriverMismatch
    writers: [runtime]
    literals: [Start cri plugin with config]
    pattern: 'SystemdCgroup:(?P<state>true|false)'
    component: runtime
    subject: *driver
    weight: hint
    summary: The runtime has SystemdCgroup = {state}
    reason: cgroup.driver
    examples:
      - 'level=info msg="Start cri plugin with config {Runtimes:map[runc:{Options:map[SystemdCgroup:false]}] SystemdCgroup:false}"'
