# The kernel, the hardware, and limits on processes and watches.
version: 1

components:
  - {name: kernel, resource: true}
  - {name: processes, resource: true}
  - {name: inotify, resource: true}
  # Whichever of the node's own programs, or else whichever pod, a finding is about.
  - name: program
    one_of: [runtime, kubelet, etcd, kube-apiserver, kube-controller-manager, kube-scheduler]

problems:
  - name: KernelOOMKill
    area: Kernel and resources
    severity: warning
    remedy: person
    title: The kernel killed a process for lack of memory
    component: kernel
    ends_after: 5m
    breaks: program
    rules: [several-lines]
    causes:
      - {problems: [NodeMemoryPressure]}
    meaning: >-
      The node, or a cgroup with a limit, ran out of memory. If it was the node, the victim need not be the process that
      used the memory.
    advice:
      - Read the kernel's account with `sudo journalctl -k --grep 'oom|Out of memory'`, and list the largest processes with `ps -eo rss,pid,comm --sort=-rss | head`.
    fix:
      - For a cgroup, raise the container's limit or mend its leak. For the node, set limits on pods and reserve memory for the system.

  - name: KernelTaskHung
    area: Kernel and resources
    severity: warning
    remedy: reboot
    title: A task or a CPU is stuck in the kernel
    component: kernel
    count: 3
    for: 15s
    ends_after: 5m
    degrades: kernel
    causes:
      - {problems: [FilesystemError, HardwareError, KernelOops, MountHung, DiskSlow]}
    meaning: >-
      A process has waited without interruption for minutes, usually for a disk or a network file system, or a CPU has
      stopped scheduling. Such a process cannot be killed.
    advice:
      - Read the call trace in `sudo journalctl -k`, and list waiting processes with `ps -eo stat,pid,wchan:30,comm | grep ^D`.
    fix:
      - Check the storage that the trace points to. On a virtual machine, check the host's load.
      - &save-trace >-
        Save the trace, which a reboot may lose: `sudo sh -c 'f=$(mktemp /root/kernel-XXXXXX) && journalctl -k >$f && mv -nv $f $f.txt'`.
      - If it does not clear, drain and reboot the node. On a control-plane node, first check that the other etcd members are healthy.

  - name: KernelOops
    area: Kernel and resources
    severity: critical
    remedy: reboot
    title: The kernel hit a bug
    persistent: true
    component: kernel
    ends_after: 30m
    degrades: kernel
    causes:
      - {problems: [HardwareError]}
    meaning: >-
      The kernel faulted and may have carried on with locks held or memory damaged. The node cannot be trusted until it reboots.
    advice:
      - *save-trace
      - Then drain and reboot the node. On a control-plane node, first check that the other etcd members are healthy.
    fix:
      - The first trace names the module or function. Look for a kernel or driver update that mends it.

  - name: HardwareError
    area: Kernel and resources
    severity: warning
    remedy: replace
    title: The hardware reports errors
    component: kernel
    count: 3
    ends_after: 30m
    meaning: >-
      Memory, a CPU or a bus reported an error. Corrected errors do no harm but can foretell failure. Uncorrected ones
      damage data or stop the machine.
    advice:
      - Read the details in `sudo journalctl -k` and the management controller's log. Drain the node if errors are uncorrected or rising.
    fix:
      - Replace the part that is named, or move a virtual machine to another host. On a control-plane node, first check that the other etcd members are healthy.

  - name: InotifyExhausted
    area: Kernel and resources
    severity: warning
    remedy: person
    title: The node is out of inotify watches or instances
    component: kernel
    count: 2
    hold: 4s
    ends_after: 3m
    breaks: inotify
    meaning: >-
      The limits are per user, so the kubelet shares them with every container that runs as root. The errors mislead:
      `no space left on device` means watches, and `too many open files` means instances.
    advice:
      - >-
        Double the limit that ran out: `sudo sysctl fs.inotify.max_user_watches=$((2 * $(cat /proc/sys/fs/inotify/max_user_watches)))` or `sudo sysctl fs.inotify.max_user_instances=$((2 * $(cat /proc/sys/fs/inotify/max_user_instances)))`.
    fix:
      - Find the processes that hold them with `sudo find /proc/*/fd -lname anon_inode:inotify`.
      - Keep the new limit across reboots in a file of its own in `/etc/sysctl.d`.

  - name: PIDExhausted
    area: Kernel and resources
    severity: critical
    remedy: person
    title: The node cannot start more processes or threads
    component: kernel
    count: 2
    hold: 10s
    ends_after: 3m
    breaks: processes
    causes:
      - {problems: [ExecProcessLeak]}
    meaning: >-
      Forks fail because the node or a system service has reached its limit of tasks. No container or exec probe can start.
      The check warns from 90% of the limit.
    advice:
      - Find who has the most threads with `ps -eo nlwp,pid,comm --sort=-nlwp | head`, and the most children with `ps -eo ppid= | sort | uniq -c | sort -n | tail`.
      - Restart that container only if its count is far above its usual one. On a control-plane node, first check that the other etcd members are healthy.
    fix:
      - Compare with `sudo sysctl kernel.pid_max kernel.threads-max` and the unit's `TasksMax`.
      - Set the kubelet's `podPidsLimit`, so that one pod cannot take them all.

signatures:
  - name: oom-kill-of-service
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['Memory cgroup out of memory: Kill']
    # Before 5.0 no line says whose API server it is, so it is taken for the node's.
    pattern: 'process \d+ \((?P<program>kubelet|containerd|crio|dockerd)\)|Kill process \d+ \((?P<program>kube-apiserver)\)'
    weight: proof
    summary: &at-limit The kernel killed {program} at the memory limit of its cgroup
    examples:
      - 'Memory cgroup out of memory: Killed process 912 (kubelet) total-vm:2812344kB, anon-rss:540212kB, file-rss:0kB'
      - 'Memory cgroup out of memory: Kill process 1377 (kube-apiserver) score 1988 or sacrifice child'

  # Only a static pod has a UID without separators, which tells the cluster's etcd
  # from an application's.
  - name: oom-kill-in-static-pod
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['oom-kill:constraint=CONSTRAINT_MEMCG']
    pattern: 'task_memcg=[^,]*pod[0-9a-f]{32}[./][^,]*,task=(?P<program>etcd|kube-apiserver|kube-scheduler),'
    weight: proof
    summary: *at-limit
    examples:
      - 'oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),task_memcg=/kubepods/burstable/pod5d41402abc4b2a76b9719d911017c592/3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8,task=etcd,pid=4120,uid=0'
    harmless:
      - 'oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),task_memcg=/kubepods/burstable/pod0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8,task=etcd,pid=4120,uid=0'

  # The limit of all pods together is the node's allocatable memory.
  - name: oom-kill-at-allocatable
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['oom_memcg=/kubepods.slice,', 'oom_memcg=/kubepods,']
    pattern: 'task_memcg=(?:[^,]*pod(?P<uid>[0-9a-f_-]{32,36})[^,]*?(?P<id>[0-9a-f]{64}))?[^,]*,task=(?P<process>[^,]+),pid='
    weight: proof
    summary: The pods together used all the memory that the node has for them, and the kernel killed {process}
    examples:
      - 'oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=/,mems_allowed=0,oom_memcg=/kubepods.slice,task_memcg=/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0b9e7c1a_52d4.slice,task=java,pid=4100,uid=0'
    harmless:
      - 'oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=/,mems_allowed=0,oom_memcg=/kubepods.slice/kubepods-pod0b9e7c1a_52d4.slice,task_memcg=/kubepods.slice/kubepods-pod0b9e7c1a_52d4.slice,task=java,pid=4100,uid=0'

  - name: oom-report-gives-limit
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['memory: usage ']
    pattern: 'usage \d+kB, limit (?P<limit>\d+)kB, failcnt'
    weight: preface
    summary: the limit is {limit} KiB
    examples:
      - 'memory: usage 65536kB, limit 65536kB, failcnt 38'

  - name: oom-report-gives-container
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['oom-kill:constraint=CONSTRAINT_MEMCG', killed as a result of limit of]
    pattern: '(?:task_memcg=|Task in )[^, ]*pod(?P<uid>[0-9a-f_-]{32,36})[^, ]*?(?P<id>[0-9a-f]{64})'
    weight: preface
    summary: A container was killed
    examples:
      - 'oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),task_memcg=/kubepods/burstable/pod0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8,task=java,pid=4120,uid=0'

  # A container that outgrows its own limit says nothing about the node.
  - name: oom-kill-at-limit
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['Memory cgroup out of memory: Kill']
    pattern: &victim 'process \d+ \((?P<process>[^)]+)\)'
    subject: container limits
    weight: proof
    severity: info
    summary: The kernel killed {process} at a cgroup's memory limit, and the node itself had enough
    examples:
      - 'Memory cgroup out of memory: Killed process 4120 (java) total-vm:4812344kB, anon-rss:1040212kB, file-rss:0kB, shmem-rss:0kB, UID:1000'

  - name: oom-kill
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['Out of memory: Kill', 'Out of memory (oom_kill_allocating_task)']
    pattern: 'process \d+ \((?P<program>[^)]+)\)'
    weight: proof
    summary: The node ran out of memory, and the kernel killed {program}
    examples:
      - 'Out of memory: Killed process 1377 (kube-apiserver) total-vm:4812344kB, anon-rss:3040212kB, file-rss:0kB'
      - 'Out of memory: Killed process 4120 (java) total-vm:4812344kB, anon-rss:3040212kB, file-rss:0kB, shmem-rss:0kB'
      - 'Out of memory: Kill process 4120 (java) score 1830 or sacrifice child'

  - name: oom-kill-on-whole-node
    problem: KernelOOMKill
    writers: [kernel]
    literals: [',global_oom,']
    pattern: 'task_memcg=(?:[^,]*pod(?P<uid>[0-9a-f_-]{32,36})[^,]*?(?P<id>[0-9a-f]{64}))?[^,]*,task=(?P<program>[^,]+),pid='
    weight: proof
    summary: The node ran out of memory, and the kernel killed {program}
    examples:
      - 'oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),cpuset=/,mems_allowed=0,global_oom,task_memcg=/system.slice/backup.service,task=tar,pid=4120,uid=0'

  # Before 5.0 this follows either of the lines above, and does not say which.
  # Only the kernel's log says whether the node ran out, or the unit hit its own limit.
  - name: unit-killed-for-memory
    problem: KernelOOMKill
    writers: [systemd]
    literals: [".service: Failed with result 'oom-kill'"]
    when: [unit.component is known]
    about: unit
    weight: proof
    summary: '{unit.name} was killed for lack of memory'
    examples:
      - "kubelet.service: Failed with result 'oom-kill'."
    harmless:
      - "backup.service: Failed with result 'oom-kill'."

  - name: oom-victim
    problem: KernelOOMKill
    writers: [kernel]
    literals: ['Killed process ']
    require: ['total-vm:']
    pattern: *victim
    weight: hint
    summary: The kernel killed {process} for lack of memory
    examples:
      - 'Killed process 4120 (java) total-vm:4812344kB, anon-rss:3040212kB, file-rss:0kB'

  - name: task-hung
    problem: KernelTaskHung
    writers: [kernel]
    literals: [blocked for more than, blocked in I/O wait for more than]
    pattern: 'task (?P<task>.+):\d+ blocked (?:in I/O wait )?for more than (?P<seconds>\d+) seconds'
    weight: proof
    lasted: '{seconds}s'
    summary: The task {task} has been stuck in the kernel for more than {seconds} seconds, usually on a disk or a network file system
    examples:
      - 'INFO: task runc:[2:INIT]:51872 blocked for more than 122 seconds.'
    harmless:
      - '"echo 0 > /proc/sys/kernel/hung_task_timeout_secs" disables this message.'

  - name: cpu-locked-up
    problem: KernelTaskHung
    writers: [kernel]
    literals: ['soft lockup - CPU', detected hard LOCKUP, self-detected stall on CPU, detected stalls on CPUs, detected stall on CPU, 'BUG: workqueue lockup']
    pattern: '(?:stuck for (?P<time>\d+s)(?:! \[(?P<task>.+):\d+\])?|LOCKUP|stall)'
    subject: CPU
    weight: proof
    summary: A CPU was stuck in the kernel[ for {time}][, running {task}]
    examples:
      - 'watchdog: BUG: soft lockup - CPU#3 stuck for 23s! [kworker/3:1:2210]'
      - 'rcu: INFO: rcu_sched self-detected stall on CPU'
    harmless:
      - 'NMI watchdog: Enabled. Permanently consumes one hw-PMU counter.'

  - name: network-device-held
    problem: KernelTaskHung
    writers: [kernel]
    literals: ['unregister_netdevice: waiting for']
    pattern: 'waiting for (?P<device>\S+) to become free'
    summary: The kernel keeps waiting to remove the network device {device}, which holds up the start and stop of pods
    examples:
      - 'unregister_netdevice: waiting for eth0 to become free. Usage count = 1'

  - name: kernel-oops
    problem: KernelOops
    writers: [kernel]
    literals:
      - 'BUG: unable to handle'
      - 'BUG: kernel NULL pointer'
      - Unable to handle kernel
      - 'kernel BUG at'
      - 'Kernel panic - not syncing'
      - 'BUG: Bad page state'
      - 'BUG: scheduling while atomic'
    pattern: '(?:BUG: )?(?P<what>(?:[Uu]nable to handle|kernel NULL|kernel BUG|Kernel panic|Bad page|scheduling while).*?)(?:,? (?:at|for)? ?(?:virtual )?address.*| at +[0-9a-f(].{5,17})?$'
    weight: proof
    lasting: true
    summary: 'The kernel hit a bug of its own: {what}'
    examples:
      - 'BUG: unable to handle kernel NULL pointer dereference at 0000000000000018'
      - 'BUG: kernel NULL pointer dereference, address: 0000000000000008'
      - 'kernel BUG at fs/inode.c:1560!'
    harmless:
      - 'Command line: BOOT_IMAGE=/vmlinuz root=/dev/vda1 ro panic=-1 oops=panic'
      - 'WARNING: CPU: 2 PID: 311 at net/core/dev.c:3240 skb_warn_bad_offload+0xc3/0xd0'

  - name: kernel-trap
    problem: KernelOops
    writers: [kernel]
    literals: ['Oops: 0000 [', 'Oops: 0002 [', 'Oops: 0003 [', 'Oops: 0009 [', 'Oops: 0010 [', 'Oops: 0011 [', 'double fault: 0000', 'stack segment: 0000', 'divide error: 0000', 'invalid opcode: 0000', general protection fault, 'Internal error: Oops']
    # The kernel numbers its own faults, and not those of programs.
    require: [' [#']
    pattern: '(?P<what>general protection fault|divide error|invalid opcode|double fault|stack segment|Oops)'
    weight: proof
    lasting: true
    summary: 'The kernel hit a bug of its own: {what}'
    examples:
      - 'divide error: 0000 [#1] SMP'
      - 'Oops: 0002 [#1] SMP'
      - 'general protection fault, probably for non-canonical address 0xdead000000000122: 0000 [#2] SMP NOPTI'
    harmless:
      - 'traps: cart[4120] general protection fault ip:7f3a sp:7ffd error:0 in libc.so.6[7f3a+178000]'
      - 'cart[4120]: segfault at 0 ip 000055d0 sp 00007ffc error 4 in cart[55d0+1000]'

  - name: hardware-error-uncorrected
    problem: HardwareError
    writers: [kernel]
    literals:
      - 'event severity: fatal'
      - 'event severity: recoverable'
      - Machine Check Exception
      - Uncorrected hardware memory error
      - ' UE memory '
      - 'Memory failure: 0x'
      - severity=Uncorrect
      - 'Error]: Uncorrected'
      - 'Error]: System Fatal error'
    weight: proof
    summary: The processor, memory or a PCI device reports an error that it could not correct
    examples:
      - '{1}[Hardware Error]: event severity: fatal'
      - 'EDAC MC0: 1 UE memory read error on CPU_SrcID#0_Ha#0_Chan#1_DIMM#0'

  # The third bit of a bank's status says that the error was not corrected.
  - name: machine-check-uncorrected
    problem: HardwareError
    writers: [kernel]
    literals: [': Machine Check: ']
    pattern: 'Bank \d+: [abef][0-9a-f]{15}'
    weight: proof
    summary: The processor reports an error that it could not correct
    examples:
      - 'mce: [Hardware Error]: CPU 2: Machine Check: 0 Bank 5: be00000000800400'
    harmless:
      - 'mce: [Hardware Error]: CPU 2: Machine Check: 0 Bank 7: 8c00004000010090'

  - name: hardware-error-corrected
    problem: HardwareError
    writers: [kernel]
    literals: [' CE memory ', 'CE memory read error', 'event severity: corrected', Machine check events logged, ': Machine Check: ', 'Error]: Corrected error']
    summary: The processor or memory keeps reporting errors that it has so far corrected
    examples:
      - 'EDAC MC0: 1 CE memory read error on CPU_SrcID#0_Ha#0_Chan#1_DIMM#0 (channel:1 slot:0 page:0x1f2a3 offset:0x40)'
      - 'mce: [Hardware Error]: Machine check events logged'
    harmless:
      - 'mce: CPU supports 32 MCE banks'
      - 'EDAC MC: Ver: 3.0.0'

  - name: disk-fails
    problem: HardwareError
    writers: [kernel]
    literals: [critical medium error, Unrecovered read error, controller is down; will reset, Removing after probe failure, 'Disk failure on ']
    unless: &removable [dev fd0, dev sr0, '[sr0]']
    pattern: '(?:dev (?P<device>[\w-]+)|\[(?P<device>sd\w+)\]|(?P<device>nvme\d+)|failure on (?P<device>[\w-]+)|Unrecovered)'
    weight: proof
    summary: The disk[ {device}] is failing
    examples:
      - 'blk_update_request: critical medium error, dev sdb, sector 91022 op 0x0:(READ) flags 0x0'

  - name: device-is-reset
    problem: HardwareError
    writers: [kernel]
    literals: ['timeout, reset controller', 'timeout, disable controller', 'Sense Key : Hardware Error', 'Sense Key : Medium Error', 'error: { UNC }', Detected Hardware Unit Hang, 'NETDEV WATCHDOG: ']
    unless: *removable
    summary: 'A disk or a network card keeps failing or hanging: {log.error}'
    examples:
      - 'nvme nvme1: I/O 832 QID 1 timeout, reset controller'
      - 'e1000e 0000:00:1f.6 eno1: Detected Hardware Unit Hang:'
    harmless:
      - 'sr 1:0:0:0: [sr0] tag#0 Sense Key : Medium Error [current]'

  - name: gpu-lost
    problem: HardwareError
    writers: [kernel]
    literals: [has fallen off the bus]
    weight: proof
    summary: A GPU no longer answers on the PCI bus
    examples:
      - 'NVRM: Xid (PCI:0000:3b:00): 79, pid=4120, GPU has fallen off the bus.'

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

  # The kernel says "no space left on device" for many tables that are no disk.
  - name: inotify-watches-run-out
    problem: InotifyExhausted
    literals: [o space left on device, inotify watch limit reached]
    require: [inotify, fsnotify, directory watch, to watch, watcher, add watch, a watch]
    unless: [' write /', '"write /', ' mkdir /', '"mkdir /', ' open /', '"open /']
    weight: proof
    summary: Programs cannot watch more files, because fs.inotify.max_user_watches is used up; no disk is full
    examples:
      - 'F0304 10:00:01.000000     912 kubelet.go:1344] Failed to start cAdvisor inotify_add_watch /sys/fs/cgroup/memory/kubepods: no space left on device'
      - 'Failed to add /run/systemd/ask-password to directory watch: No space left on device'
    harmless:
      - 'W0304 10:00:01.000000     912 watcher.go:93] Error while processing event: inotify_add_watch /sys/fs/cgroup/devices/kubepods.slice: no such file or directory'

  - name: inotify-instances-run-out
    problem: InotifyExhausted
    literals: [oo many open files]
    require: [inotify, fsnotify, directory watch, watcher, Watcher]
    weight: proof
    summary: Programs cannot start watching files, because fs.inotify.max_user_instances is used up
    examples:
      - 'E0304 10:00:01.000000     912 file_linux.go:61] "Unable to read config path" err="unable to create inotify: too many open files" path="/etc/kubernetes/manifests"'
    harmless:
      - 'E0304 10:00:01.000000     912 server.go:3212] http: Accept error: accept tcp [::]:10250: accept4: too many open files; retrying in 1s'

  - name: pod-at-its-pid-limit
    problem: PIDExhausted
    writers: [kernel]
    literals: [fork rejected by pids controller]
    pattern: 'controller in \S*(?:pod[0-9a-f]{8}|/docker[/-]|/user\.slice/|libpod)'
    subject: container limits
    weight: proof
    severity: info
    summary: A pod or a session has reached its own limit on processes; the node itself has not
    examples:
      - 'cgroup: fork rejected by pids controller in /kubepods/burstable/pod0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8'

  - name: service-at-its-pid-limit
    problem: PIDExhausted
    writers: [kernel]
    literals: [fork rejected by pids controller]
    pattern: 'controller in (?P<cgroup>\S+)'
    weight: proof
    summary: Nothing in {cgroup} can start a process or a thread, because it has reached its limit
    examples:
      - 'cgroup: fork rejected by pids controller in /system.slice/containerd.service'

  - name: fork-fails
    problem: PIDExhausted
    writers: [kubelet, runtime, systemd, kernel, etcd, kube-apiserver, kube-controller-manager, kube-scheduler, machine-config]
    literals: [esource temporarily unavailable, 'already; errno=11']
    require: [fork, pthread_create, new OS thread, clone, spawn]
    summary: The node's own services cannot start processes or threads, because a limit on them is reached
    examples:
      - 'E0304 10:00:01.000000     912 mount_linux.go:232] Mount failed: fork/exec /usr/bin/mount: resource temporarily unavailable'
      - 'runtime: failed to create new OS thread (have 31 already; errno=11)'
    harmless:
      - 'E0304 10:00:01.000000     912 kubelet_network_linux.go:100] iptables: Resource temporarily unavailable.'
      - 'I0304 10:00:01.000000     912 prober.go:116] Liveness probe for "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60):cart" failed (failure): sh: fork: Resource temporarily unavailable'

  - name: kubelet-short-of-pids
    problem: PIDExhausted
    writers: [kubelet]
    literals: [to reclaim pids, 'resourceName="pids"', '"resourceName":"pids"']
    require: [to reclaim]
    summary: The node has so few process IDs left that the kubelet evicts pods
    examples:
      - 'I0304 10:00:01.000000     912 eviction_manager.go:377] "Eviction manager: must evict pod(s) to reclaim" resourceName="pids"'
