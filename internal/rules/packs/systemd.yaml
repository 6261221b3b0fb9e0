# Boots, shutdowns, and the starts and stops of units.
version: 1

components:
  - {name: systemd}

problems:
  - name: PlannedReboot
    area: OpenShift
    severity: info
    remedy: person
    title: The node is rebooting on purpose
    component: systemd
    ends_after: 10m
    ends_at_boot: true
    meaning: >-
      The machine-config daemon or an administrator asked for a reboot. The errors that components log while they stop and
      start are expected, and are not reported for up to five minutes.
    advice:
      - Nothing, if the node comes back. Reboot only one control-plane node at a time.

  - name: ServiceFailing
    area: Kubelet
    severity: warning
    remedy: restart
    title: One of the node's other services fails
    component: platform
    ends_after: 10m
    rules: [unit-loop]
    causes:
      - {problems: [DiskFull, FilesystemReadOnly, PIDExhausted]}
    meaning: >-
      bootkube, kube-proxy, the time service or a unit that the settings name has exited with an error.
    advice:
      - See its state with `systemctl status UNIT`.

signatures:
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
      # Every orderly shutdown passes final.target, also one that logind did not announce.
      - Reached target final.target
      - Reached target Final Step
      - Reached target Late Shutdown Services
    examples:
      - 'System is rebooting.'
      - 'Reached target final.target - Late Shutdown Services.'
      - 'Reached target Final Step.'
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
      - Started Bootstrap a Kubernetes
      - Started bootkube
      - Started snap.microk8s.daemon-
      - Started Service for snap application microk8s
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
      - Stopping snap.microk8s.daemon-
      - Stopping Service for snap application microk8s
    when: [log.level is unknown]
    about: unit
    examples:
      - 'Stopping Kubernetes Kubelet...'

  - name: unit-crashes
    event: crashed
    writers: [systemd]
    literals: ['ain process exited, code=', '.service: Failed with result', '.service entered failed state']
    unless: [status=0/SUCCESS, status=15/TERM, status=143]
    about: unit
    examples:
      - 'kubelet.service: Main process exited, code=exited, status=255/EXCEPTION'
      - 'Unit docker.service entered failed state.'
      - 'k3s.service: Failed with result ''protocol''.'
    harmless:
      - 'backup.service: Main process exited, code=exited, status=1/FAILURE'
      - 'kubelet.service: Main process exited, code=killed, status=15/TERM'

  # Of other services, systemd's line about the start gives no name to search for.
  - name: service-is-restarted
    event: started
    writers: [systemd]
    literals: [Scheduled restart job, 'holdoff time over']
    unless: [bootkube]
    when: [unit.component is platform]
    about: unit
    examples:
      - 'chronyd.service: Scheduled restart job, restart counter is at 1.'

  - name: unit-never-runs
    event: crashed
    writers: [systemd, kubelet, runtime, etcd, platform]
    literals: [Failed at step, Failed to locate executable, Failed to load environment files, 'Failed to execute /']
    require: ['.service: ']
    about: unit
    examples:
      - 'kubelet.service: Failed at step EXEC spawning /usr/bin/kubelet: No such file or directory'
