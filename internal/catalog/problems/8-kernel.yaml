- name: KernelOOMKill
  area: Kernel and resources
  severity: warning
  title: The kernel killed a process for lack of memory
  component: kernel
  ends_after: 5m
  meaning: >-
    The node, or a cgroup with a limit, ran out of memory. If it was the node, the victim need not be the process that
    used the memory.
  advice:
    - Read the kernel's account with `journalctl -k --grep 'oom|Out of memory'`, and list today's largest processes with `ps -eo rss,pid,comm --sort=-rss`.
  fix:
    - For a cgroup, raise the container's limit or mend its leak. For the node, set limits on pods and reserve memory for the system.

- name: KernelTaskHung
  area: Kernel and resources
  severity: warning
  title: A task or a CPU is stuck in the kernel
  component: kernel
  count: 3
  for: 15s
  ends_after: 5m
  causes:
    - {problems: [FilesystemError, HardwareError, KernelOops]}
  meaning: >-
    A process has waited without interruption for minutes, usually for a disk or a network file system, or a CPU has
    stopped scheduling. Such a process cannot be killed.
  advice:
    - Read the call trace in `journalctl -k`, and list waiting processes (state D) with `ps -eo stat,pid,wchan:30,comm`.
  fix:
    - Check the storage that the trace points to. On a virtual machine, check the host's load.
    - If it does not clear, drain and reboot the node.

- name: KernelOops
  area: Kernel and resources
  severity: critical
  title: The kernel hit a bug
  persistent: true
  component: kernel
  ends_after: 30m
  causes:
    - {problems: [HardwareError]}
  meaning: >-
    The kernel faulted and may have carried on with locks held or memory damaged. The node cannot be trusted until it reboots.
  advice:
    - Save the trace with `journalctl -k`, then drain and reboot the node.
  fix:
    - The first trace names the module or function. Look for a kernel or driver update that mends it.

- name: HardwareError
  area: Kernel and resources
  severity: warning
  title: The hardware reports errors
  component: kernel
  count: 3
  ends_after: 30m
  meaning: >-
    Memory, a CPU or a bus reported an error. Corrected errors do no harm but can foretell failure. Uncorrected ones
    damage data or stop the machine.
  advice:
    - Read the details in `journalctl -k` and the management controller's log. Drain the node if errors are uncorrected or rising.
  fix:
    - Replace the part that is named, or move a virtual machine to another host.

- name: FilesystemError
  area: Kernel and resources
  severity: warning
  title: A disk or file system reports errors
  persistent: true
  component: kernel
  count: 2
  ends_after: 10m
  causes:
    # A device's errors explain those of the file systems on it.
    - {problems: [HardwareError, FilesystemError]}
  meaning: >-
    Reads or writes failed, or the file system found itself damaged. It may turn read-only or shut down next.
  advice:
    - Find what is on the device with `lsblk`, and check it with `sudo smartctl -a DEVICE` or at the storage provider.
  fix:
    - Drain the node, and check the file system while it is unmounted.

- name: FilesystemReadOnly
  area: Kernel and resources
  severity: critical
  title: A file system has turned read-only
  persistent: true
  component: kernel
  count: 2
  ends_after: 60m
  causes:
    - {problems: [FilesystemReadOnly, FilesystemError, HardwareError]}
  meaning: >-
    After an error the kernel stopped all writes to protect the data. Everything that stores anything there fails.
  advice:
    - Find it with `findmnt -O ro -t ext4,xfs,btrfs` and the first error in `journalctl -k`. Do not just remount it.
  fix:
    - Drain the node, mend the storage, check the file system while it is unmounted, and reboot.

- name: DiskFull
  area: Kernel and resources
  severity: critical
  title: A file system is out of space or inodes
  persistent: true
  component: kernel
  count: 2
  ends_after: 6m
  meaning: >-
    Writes fail with `no space left on device`, or the kubelet cannot free enough. etcd, the runtime and the logs all stop on a full disk.
  advice:
    - Find it with `df -h` and `df -i`. Free space with `sudo crictl rmi --prune` and `sudo journalctl --vacuum-size=500M`.
  fix:
    - Find what grew with `sudo du -xh -d 3 /var`. Delete nothing from etcd's or the runtime's data directory by hand.

- name: ConntrackFull
  area: Kernel and resources
  severity: critical
  title: The connection-tracking table is full
  component: network
  ends_after: 3m
  meaning: >-
    The kernel drops the packets of new connections, on loopback too. Probes, DNS and API calls time out at random.
  advice:
    - Compare `sysctl net.netfilter.nf_conntrack_count net.netfilter.nf_conntrack_max`, and raise the maximum for relief.
  fix:
    - Find who opens the connections with `sudo conntrack -L`.
    - kube-proxy sets the maximum when it starts, so make a lasting change in its `conntrack.maxPerCore`.

- name: InotifyExhausted
  area: Kernel and resources
  severity: warning
  title: The node is out of inotify watches or instances
  component: kernel
  count: 2
  ends_after: 3m
  meaning: >-
    The limits are per user, so the kubelet shares them with every container that runs as root. The errors mislead:
    `no space left on device` means watches, and `too many open files` means instances.
  advice:
    - Raise the limits with `sudo sysctl fs.inotify.max_user_watches=1048576 fs.inotify.max_user_instances=8192`, and keep them in `/etc/sysctl.d`.
  fix:
    - Find the processes that hold them with `sudo find /proc/*/fd -lname anon_inode:inotify`.

- name: PIDExhausted
  area: Kernel and resources
  severity: critical
  title: The node cannot start more processes or threads
  component: kernel
  count: 2
  ends_after: 3m
  causes:
    - {problems: [ExecProcessLeak]}
  meaning: >-
    Forks fail because the node or a system service has reached its limit of tasks. No container or exec probe can start.
  advice:
    - Find who holds them with `ps -eo nlwp,pid,ppid,stat,comm --sort=-nlwp`, and restart that container.
  fix:
    - Compare with `sysctl kernel.pid_max kernel.threads-max` and the unit's `TasksMax`.
    - Set the kubelet's `podPidsLimit`, so that one pod cannot take them all.
