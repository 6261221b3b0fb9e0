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

# A container that outgrows its own limit says nothing about the node.
- name: oom-kill-at-limit
  problem: KernelOOMKill
  writers: [kernel]
  literals: ['Memory cgroup out of memory: Kill']
  pattern: &victim 'process \d+ \((?P<process>[^)]+)\)'
  subject: container limits
  weight: proof
  severity: info
  summary: The kernel killed {process} at its own cgroup's memory limit; the node itself was not out of memory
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
  pattern: ',task=(?P<program>[^,]+),pid='
  weight: proof
  summary: The node ran out of memory, and the kernel killed {program}
  examples:
    - 'oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),cpuset=/,mems_allowed=0,global_oom,task_memcg=/system.slice/backup.service,task=tar,pid=4120,uid=0'

# Before 5.0 this follows either of the lines above, and does not say which.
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

- name: filesystem-remounted-read-only
  problem: FilesystemReadOnly
  writers: [kernel]
  literals: [emounting filesystem read-only, forced readonly, Filesystem has been set read-only]
  pattern: '(?:\((?:device )?(?P<device>[\w-]+)[^)]*\): )?(?:[Rr]emounting|forced|Filesystem has)'
  subject: '[{device}]'
  weight: proof
  summary: The kernel has made the file system[ on {device}] read-only after an error
  examples:
    - 'EXT4-fs (vda1): Remounting filesystem read-only'
    - 'BTRFS info (device dm-2: state EA): forced readonly'
  harmless:
    - 'EXT4-fs (vda1): re-mounted. Opts: errors=remount-ro'
    - 'VFS: Mounted root (ext4 filesystem) readonly on device 252:1.'

- name: filesystem-shut-down
  problem: FilesystemError
  writers: [kernel]
  literals: [Shutting down filesystem, Filesystem has been shut down, 'filesystem has been shut down']
  # Storage drivers shut a volume down on purpose before they detach it.
  unless: [User initiated shutdown]
  pattern: 'XFS \((?P<device>[\w-]+)\)'
  subject: '{device}'
  weight: proof
  summary: XFS has shut down the file system on {device}, so every access to it fails
  examples:
    - 'XFS (dm-0): Log I/O Error Detected. Shutting down filesystem'
  harmless:
    - 'XFS (dm-0): Unmounting Filesystem'

- name: filesystem-damaged
  problem: FilesystemError
  writers: [kernel]
  literals: [EXT4-fs error, EXT3-fs error, Aborting journal on device, Metadata corruption detected, Metadata CRC error, Corruption detected. Unmount, metadata I/O error, BTRFS error (device, BTRFS critical (device]
  pattern: '(?:\((?:device )?|on device )(?P<device>(?:dm-\d+|[a-z]\w*))'
  subject: '{device}'
  weight: proof
  summary: The kernel found damage or failed writes in the file system on {device}
  examples:
    - 'EXT4-fs error (device vda1): ext4_find_entry:1455: inode #2: comm kubelet: reading directory lblock 0'
    - 'Aborting journal on device vda1-8.'
    - 'XFS (sdb1): Metadata corruption detected at xfs_inode_buf_verify+0x15b/0x180 [xfs]'

- name: filesystem-warns
  problem: FilesystemError
  writers: [kernel]
  literals: [EXT4-fs warning]
  unless: [maximal mount count, checktime reached, resiz, mounting unchecked fs]
  pattern: '\(device (?P<device>[\w-]+)\)'
  subject: '{device}'
  summary: ext4 keeps warning about the file system on {device}
  examples:
    - 'EXT4-fs warning (device vda1): ext4_end_bio:344: I/O error 10 writing to inode 1312 starting block 8810)'

- name: block-device-io-fails
  problem: FilesystemError
  writers: [kernel]
  literals: [Buffer I/O error, 'I/O error, dev ']
  # Empty drives and unconnected devices fail whenever something scans them.
  unless: [dev fd0, dev sr0, device fd0, device sr0, dev loop, dev nbd]
  pattern: ' dev(?:ice)? (?P<device>[\w-]+)'
  subject: '{device}'
  summary: Reads or writes on the device {device} fail
  examples:
    - 'Buffer I/O error on dev dm-3, logical block 0, lost async page write'
    - 'blk_update_request: I/O error, dev sda, sector 2048'
  harmless:
    - 'blk_update_request: I/O error, dev fd0, sector 0'

- name: conntrack-full
  problem: ConntrackFull
  writers: [kernel]
  literals: ['conntrack: table full']
  summary: The connection-tracking table is full, and the kernel drops the packets of new connections
  examples:
    - 'nf_conntrack: nf_conntrack: table full, dropping packet'
  harmless:
    - 'nf_conntrack version 0.5.0 (65536 buckets, 262144 max)'
