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
    - Read the kernel's account with `sudo journalctl -k --grep 'oom|Out of memory'`, and list the largest processes with `ps -eo rss,pid,comm --sort=-rss | head`.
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
    - Read the call trace in `sudo journalctl -k`, and list waiting processes with `ps -eo stat,pid,wchan:30,comm | grep ^D`.
  fix:
    - Check the storage that the trace points to. On a virtual machine, check the host's load.
    - &save-trace >-
      Save the trace, which a reboot may lose: `sudo sh -c 'f=$(mktemp /root/kernel-XXXXXX) && journalctl -k >$f && mv -nv $f $f.txt'`.
    - If it does not clear, drain and reboot the node. On a control-plane node, first check that the other etcd members are healthy.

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
    - *save-trace
    - Then drain and reboot the node. On a control-plane node, first check that the other etcd members are healthy.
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
    - Read the details in `sudo journalctl -k` and the management controller's log. Drain the node if errors are uncorrected or rising.
  fix:
    - Replace the part that is named, or move a virtual machine to another host. On a control-plane node, first check that the other etcd members are healthy.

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
    - &repair Copy what you need off it, since a repair can discard files. Then drain the node, mend the storage, and check the file system while it is unmounted. On a control-plane node, first check that the other etcd members are healthy.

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
    - Find it with `findmnt -O ro -t ext4,xfs,btrfs` and the first error in `sudo journalctl -k`. Do not just remount it.
  fix:
    - *repair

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
    - Find the file system with `df -h` and `df -i`, and what grew on it with `sudo du -xh -d 3 MOUNTPOINT | sort -h | tail`.
    - Delete nothing by hand from etcd's or the runtime's data directory, or from `/var/lib/kubelet`, where pods' volumes are mounted. The runbook says what can go.
  fix:
    - >-
      Freeing space destroys evidence. Change to a directory that has room, such as `/dev/shm`, save a bundle and copy it off the node: `sudo sh -c 'f=$(mktemp nodediag-XXXXXX) && curl -fsS --unix-socket /run/nodediag/debug.sock http://localhost/debug/bundle -o $f && mv -nv $f $f.tar.gz'`.
    - If the journal is what grew, `sudo journalctl --vacuum-size=500M` deletes its oldest files for good. The bundle holds only the end of its last hour.
    - If images are what grew, `sudo crictl rmi --prune` deletes every image that no container uses, with older crictl the pause image too. Use it only if the node can pull them all again.
    - Otherwise grow the file system, or move the files that grew to another.

- name: ConntrackFull
  area: Kernel and resources
  severity: critical
  title: The connection-tracking table is full
  component: network
  ends_after: 3m
  meaning: >-
    The kernel drops the packets of new connections, on loopback too. Probes, DNS and API calls time out at random.
  advice:
    - >-
      Compare `sudo sysctl net.netfilter.nf_conntrack_count net.netfilter.nf_conntrack_max`. For relief, double the maximum, which costs memory: `sudo sysctl net.netfilter.nf_conntrack_max=$((2 * $(cat /proc/sys/net/netfilter/nf_conntrack_max)))`.
  fix:
    - >-
      Find who opens the connections with `sudo conntrack -L`. Do not flush the table: that breaks open connections to Services.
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
    - >-
      Double the limit that ran out: `sudo sysctl fs.inotify.max_user_watches=$((2 * $(cat /proc/sys/fs/inotify/max_user_watches)))` or `sudo sysctl fs.inotify.max_user_instances=$((2 * $(cat /proc/sys/fs/inotify/max_user_instances)))`.
  fix:
    - Find the processes that hold them with `sudo find /proc/*/fd -lname anon_inode:inotify`.
    - Keep the new limit across reboots in a file of its own in `/etc/sysctl.d`.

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
    - Find who has the most threads with `ps -eo nlwp,pid,comm --sort=-nlwp | head`, and the most children with `ps -eo ppid= | sort | uniq -c | sort -n | tail`.
    - Restart that container only if its count is far above its usual one. On a control-plane node, first check that the other etcd members are healthy.
  fix:
    - Compare with `sudo sysctl kernel.pid_max kernel.threads-max` and the unit's `TasksMax`.
    - Set the kubelet's `podPidsLimit`, so that one pod cannot take them all.
