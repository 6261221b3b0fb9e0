- name: kernel-boots
  event: boot
  writers: [kernel]
  literals: ['Linux version ']
  pattern: '^(?:\[[ \d.]+\] )?Linux version \d'
  examples:
    - 'Linux version 6.1.0-18-amd64 (builder@example.com) #1 SMP PREEMPT_DYNAMIC'

# systemd's own greeting will not do: it repeats that when it is upgraded.
- name: systemd-boots
  event: boot
  writers: [systemd]
  literals: [Reached target sysinit.target, Reached target System Initialization]
  examples:
    - 'Reached target sysinit.target - System Initialization.'

- name: system-shuts-down
  event: shutdown
  writers: [systemd]
  literals:
    - System is rebooting
    - System is powering down
    - System is halting
    - The system will reboot now
    - The system will power off now
    - Stopped target Multi-User System
    - Stopped target multi-user.target
  examples:
    - 'System is rebooting.'
  harmless:
    # A user's own systemd says this at each logout.
    - 'Reached target Shutdown.'

- name: kubelet-hears-of-shutdown
  event: shutdown
  writers: [kubelet]
  literals: [Shutdown manager processing shutdown event]
  examples:
    - 'I0304 10:00:01.000000     912 nodeshutdown_manager_linux.go:319] "Shutdown manager processing shutdown event"'

- name: reboot-requested
  problem: PlannedReboot
  writers: [systemd]
  literals: [System is rebooting, The system will reboot now, Reached target Reboot, Reached target System Reboot, Reached target reboot.target]
  weight: proof
  summary: The node was told to reboot, and shuts down in good order
  examples:
    - 'System is rebooting.'

- name: unit-starts
  event: started
  writers: [systemd]
  literals:
    - Started kubelet
    - Started Kubelet
    - Started Kubernetes
    - Started OpenShift Node
    - Started origin-node
    - Started atomic-openshift-node
    - Started containerd
    - Started crio.service
    - Started Container Runtime Interface
    - Started Open Container Initiative
    - Started CRI-O daemon
    - Started docker.service
    - Started Docker Application
    - Started k3s
    - Started Lightweight Kubernetes
    - Started rke2-
    - Started Rancher Kubernetes
    - Started etcd
    - Started Etcd
    - Started kube-
  # The kubelet logs "Started kubelet" too.
  when: [log.level is unknown]
  about: unit
  examples:
    - 'Started kubelet: The Kubernetes Node Agent.'
    - 'Started containerd.service - containerd container runtime.'
    - 'Started Lightweight Kubernetes.'
  harmless:
    - 'Started Kubernetes transient mount for /var/lib/kubelet/pods/0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/volumes/kubernetes.io~secret/token.'
    - 'Started kubelet-auto-node-size.service - Dynamically sets the system reserved for the kubelet.'

- name: unit-stops
  event: stopped
  writers: [systemd]
  # "Stopped" will not do: systemd also says it between a crash and the restart.
  literals:
    - Stopping kubelet
    - Stopping Kubelet
    - Stopping Kubernetes
    - Stopping OpenShift Node
    - Stopping containerd
    - Stopping crio.service
    - Stopping Container Runtime Interface
    - Stopping Open Container Initiative
    - Stopping CRI-O daemon
    - Stopping docker.service
    - Stopping Docker Application
    - Stopping k3s
    - Stopping Lightweight Kubernetes
    - Stopping rke2-
    - Stopping Rancher Kubernetes
    - Stopping etcd
    - Stopping Etcd
    - Stopping kube-
  when: [log.level is unknown]
  about: unit
  examples:
    - 'Stopping Kubernetes Kubelet...'

- name: unit-crashes
  event: crashed
  writers: [systemd]
  literals: &failures ['ain process exited, code=', '.service: Failed with result', '.service entered failed state']
  unless: &orderly [status=0/SUCCESS, status=15/TERM, status=143]
  about: unit
  examples:
    - 'kubelet.service: Main process exited, code=exited, status=255/EXCEPTION'
    - 'Unit docker.service entered failed state.'
    - 'k3s.service: Failed with result ''protocol''.'
  harmless:
    - 'backup.service: Main process exited, code=exited, status=1/FAILURE'
    - 'kubelet.service: Main process exited, code=killed, status=15/TERM'

- name: kubelet-unit-given-up
  problem: KubeletDown
  writers: [systemd]
  literals: &given-up [tart request repeated too quickly]
  when: [unit.component is kubelet all-in-one]
  weight: proof
  summary: '{unit.name} failed so often that systemd no longer restarts it'
  examples:
    - 'kubelet.service: Start request repeated too quickly.'
    - 'start request repeated too quickly for kubelet.service'

- name: runtime-unit-given-up
  problem: RuntimeUnresponsive
  writers: [systemd]
  literals: *given-up
  when: [unit.component is runtime]
  weight: proof
  summary: '{unit.name} failed so often that systemd no longer restarts it'
  examples:
    - 'docker.service: Start request repeated too quickly.'

- name: etcd-unit-given-up
  problem: EtcdMemberDown
  writers: [systemd]
  literals: *given-up
  when: [unit.component is etcd]
  weight: proof
  summary: '{unit.name} failed so often that systemd no longer restarts it'
  examples:
    - 'etcd.service: Start request repeated too quickly.'

- name: runtime-unit-fails
  problem: RuntimeUnresponsive
  writers: [systemd]
  literals: *failures
  unless: *orderly
  when: [unit.component is runtime]
  summary: The container runtime's unit, {unit.name}, keeps failing
  examples:
    - 'containerd.service: Main process exited, code=killed, status=9/KILL'

- name: etcd-unit-fails
  problem: EtcdMemberDown
  writers: [systemd]
  literals: *failures
  unless: *orderly
  when: [unit.component is etcd]
  summary: This node's etcd member, {unit.name}, keeps failing
  examples:
    - 'etcd.service: main process exited, code=exited, status=1/FAILURE'

- name: all-in-one-starts
  event: started
  writers: [all-in-one]
  literals: ['msg="Starting k3s v', 'msg="Starting k3s agent v', 'msg="Starting rke2 v', 'msg="Starting rke2 agent v']
  component: all-in-one
  examples:
    - 'time="2025-03-04T10:00:01Z" level=info msg="Starting k3s v1.30.2+k3s1 (aa4794b3)"'

- name: all-in-one-etcd-serves
  event: ready
  writers: [all-in-one]
  literals: [etcd data store connection OK, ETCD server is now running]
  component: etcd
  examples:
    - 'time="2025-03-04T10:00:01Z" level=info msg="ETCD server is now running"'

- name: all-in-one-apiserver-serves
  event: ready
  writers: [all-in-one]
  literals: [Kube API server is now running, k3s is up and running, rke2 is up and running]
  component: kube-apiserver
  examples:
    - 'time="2025-03-04T10:00:01Z" level=info msg="Kube API server is now running"'

- name: all-in-one-exits-fatally
  event: crashed
  writers: [all-in-one]
  literals: [' level=fatal ']
  unless: [context canceled]
  when: [log.writer is all-in-one, log.level is fatal]
  component: all-in-one
  examples:
    - 'time="2025-03-04T10:00:01Z" level=fatal msg="starting kubernetes: preparing server: bootstrap data already found and encrypted with different token"'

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
