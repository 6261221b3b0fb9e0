# Disks and file systems.
version: 1

components:
  - {name: disk, resource: true}

problems:
  - name: FilesystemError
    area: Kernel and resources
    severity: warning
    remedy: person
    title: A disk or file system reports errors
    persistent: true
    component: kernel
    count: 2
    ends_after: 10m
    breaks: disk
    causes:
      - {problems: [FilesystemUnmounted], same: subject, excuses: true}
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
    remedy: reboot
    title: A file system has turned read-only
    persistent: true
    component: kernel
    count: 2
    ends_after: 60m
    breaks: disk
    causes:
      - {problems: [FilesystemUnmounted], same: subject, excuses: true}
      - {problems: [FilesystemReadOnly], logs_only: true}
      - {problems: [FilesystemError, HardwareError]}
    meaning: >-
      After an error the kernel stopped all writes to protect the data. Everything that stores anything there fails.
    advice:
      - Find it with `findmnt -O ro -t ext4,xfs,btrfs` and the first error in `sudo journalctl -k`. Do not just remount it.
    fix:
      - *repair

  - name: FilesystemUnmounted
    area: Kernel and resources
    severity: info
    remedy: person
    title: A file system failed while it was being unmounted
    component: kernel
    ends_after: 2m
    meaning: >-
      Its disk was detached first, so the last writes failed. Nothing uses the file system any more.
    advice:
      - Nothing, unless the disk should still be attached. Check the file system before it is mounted again.

  - name: DiskFull
    area: Kernel and resources
    severity: critical
    remedy: person
    title: A file system is out of space or inodes
    persistent: true
    component: kernel
    count: 2
    ends_after: 6m
    breaks: disk
    ends_at_boot: false
    causes:
      - {problems: [DiskFull, DiskFilling], logs_only: true}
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

  - name: DiskFilling
    area: Kernel and resources
    severity: warning
    remedy: person
    title: A file system of the node will soon be too full
    component: kernel
    hold: 8s
    meaning: >-
      Its space or its inodes are within two percentage points of where the kubelet evicts pods, or of none. It is also reported
      when it has shrunk in each of five minutes, at a rate that gets there within a quarter of an hour.
    advice:
      - Find the file system with `df -h` and `df -i`, and what grew on it with `sudo du -xh -d 3 MOUNTPOINT | sort -h | tail`.
    fix:
      - The runbook of DiskFull says what can go. Limit logs with the kubelet's `containerLogMaxSize`, and pods with `ephemeral-storage`.

  - name: MountHung
    area: Kernel and resources
    severity: warning
    remedy: person
    title: A mounted file system does not answer
    component: kernel
    hold: 8s
    ends_after: 5m
    degrades: kernel
    causes:
      - {problems: [MountHung], logs_only: true, subject: volumes}
      - {problems: [NodeLinkDown, NodeAddressLost, DefaultRouteLost, DiskSlow]}
    meaning: >-
      Whatever touches the mount waits without end. Pods that use it cannot stop, and the kubelet can hang with them.
    advice:
      - List the remote mounts with `findmnt -t nfs,nfs4,cifs,ceph`, or `grep fuse /proc/mounts`, and bring their server back. `df` and `ls` would hang too.
      - Detach one with `sudo umount -f -l MOUNTPOINT` only if its server is gone for good, since writes that are waiting are lost.
    fix:
      - If processes stay stuck after that, drain and reboot the node.

signatures:
  # A hard mount says this once, and nothing more until its server is back.
  - name: nfs-server-does-not-answer
    problem: MountHung
    writers: [kernel]
    literals: ['not responding, still trying']
    pattern: 'nfs: server (?P<address>\S+) not'
    subject: '{address}'
    lasting: true
    summary: The NFS server {address} does not answer, so whatever uses its mounts waits
    examples:
      - 'nfs: server 203.0.113.40 not responding, still trying'

  - name: remote-file-system-times-out
    problem: MountHung
    writers: [kernel]
    literals: ['not responding, timed out', 'has not responded in']
    pattern: 'nfs: server (?P<address>\S+) not|CIFS'
    subject: '[{address}]'
    summary: A file server[, {address},] does not answer, so requests to its mounts time out
    examples:
      - 'nfs: server files.example not responding, timed out'
      - 'CIFS: VFS: \\files.example has not responded in 180 seconds. Reconnecting...'

  - name: nfs-server-answers-again
    recovery: MountHung
    writers: [kernel]
    literals: ['nfs: server ']
    pattern: 'server (?P<address>\S+) OK$'
    subject: '{address}'
    examples:
      - 'nfs: server 203.0.113.40 OK'

  - name: filesystem-fails-at-unmount
    problem: FilesystemUnmounted
    writers: [kernel]
    literals: ['ext4_put_super:']
    pattern: '\(device (?P<device>[\w-]+)\)'
    subject: '{device}'
    weight: proof
    summary: The file system on {device} could not be written while it was being unmounted
    examples:
      - 'EXT4-fs error (device sdd): ext4_put_super:1196: comm umount: Couldn''t clean up the journal'

  - name: filesystem-mounted-anew
    recovery: FilesystemReadOnly
    writers: [kernel]
    literals: &mounts ['): mounted filesystem', '): unmounting filesystem', '): re-mounted', '): Unmounting Filesystem', '): Ending clean mount', '): Ending recovery']
    unless: [' ro. ', ' ro with', 're-mounted. ']
    pattern: &mounted '(?:EXT4-fs|XFS) \((?P<device>[\w-]+)\)'
    subject: '{device}'
    examples:
      - 'EXT4-fs (sdb): mounted filesystem 0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60 r/w with ordered data mode. Quota mode: none.'
    harmless:
      - 'EXT4-fs (sdb): re-mounted 0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60 ro. Quota mode: none.'

  - name: failed-filesystem-mounted-anew
    recovery: FilesystemError
    writers: [kernel]
    literals: *mounts
    unless: [re-mounted]
    pattern: *mounted
    subject: '{device}'
    examples:
      - 'XFS (sdb): Unmounting Filesystem 0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60'

  # These devices are pods' volumes. Of any other, the kernel's log does not say whose it is.
  - name: volume-remounted-read-only
    problem: FilesystemReadOnly
    writers: [kernel]
    literals: [emounting filesystem read-only]
    pattern: '\((?:device )?(?P<device>(?:rbd|nbd|drbd)\d+)\)'
    subject: '{device}'
    weight: proof
    severity: warning
    lasting: true
    summary: The kernel has made the network volume {device} read-only after an error; the node's own disks are not affected
    examples:
      - 'EXT4-fs (rbd0): Remounting filesystem read-only'

  - name: filesystem-remounted-read-only
    problem: FilesystemReadOnly
    writers: [kernel]
    literals: [emounting filesystem read-only, forced readonly, Filesystem has been set read-only]
    pattern: '(?:\((?:device )?(?P<device>[\w-]+)[^)]*\): )?(?:[Rr]emounting|forced|Filesystem has)'
    subject: '[{device}]'
    weight: proof
    lasting: true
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
    unless: [User initiated shutdown, xfs_fs_goingdown]
    pattern: 'XFS \((?P<device>[\w-]+)\)'
    subject: '{device}'
    weight: proof
    lasting: true
    summary: XFS has shut down the file system on {device}, so every access to it fails
    examples:
      - 'XFS (dm-0): Log I/O Error Detected. Shutting down filesystem'
    harmless:
      - 'XFS (sdb): Metadata I/O Error (0x4) detected at xfs_fs_goingdown+0x4b/0x180 [xfs] (fs/xfs/xfs_fsops.c:492).  Shutting down filesystem.'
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

  - name: disk-full-stops-program
    problem: DiskFull
    writers: &node [kubelet, runtime, systemd, kernel, etcd, kube-apiserver, kube-controller-manager, kube-scheduler, machine-config]
    literals: [o space left on device]
    unless: &no-disk
      - inotify
      - fsnotify
      - directory watch
      - to watch
      - watcher
      - add watch
      - a watch
      - cgroup
      - keyring
      - session key
      - bpf
      - BPF
      - /proc/sys/
      - /dev/shm
      - failed to mount
      - kubernetes.io~csi
    pattern: &written '(?: (?P<path>/[^ :"]+): )?[Nn]o space left on device'
    when: [log.level is fatal]
    subject: file system
    weight: proof
    summary: &full A file system is full[, so that {path} cannot be written]
    examples:
      - '2019-03-04 10:00:01.000000 C | etcdserver: open /var/lib/etcd/member/wal/0.tmp: no space left on device'

  - name: disk-full
    problem: DiskFull
    writers: *node
    literals: [o space left on device]
    unless: *no-disk
    pattern: *written
    subject: file system
    summary: *full
    examples:
      - 'E0304 10:00:01.000000     912 pod_workers.go:965] "Error syncing pod, skipping" err="mkdir /var/log/pods/shop_cart-0_0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60: no space left on device" pod="shop/cart-0"'
      - 'Failed to open system journal: No space left on device'
    harmless:
      - 'E0304 10:00:01.000000     912 pod_workers.go:190] Error syncing pod: mkdir /sys/fs/cgroup/memory/kubepods/burstable/pod1: no space left on device'
      - 'I0304 10:00:01.000000     912 prober.go:116] Readiness probe for "cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60):cart" failed (failure): cannot write /data/lock: No space left on device'

  # Whatever else the line holds, such as an image named "watcher", this is a disk.
  - name: disk-refuses-write
    problem: DiskFull
    writers: *node
    literals: [no space left on device]
    unless: [kubernetes.io~]
    pattern: '(?:write|mkdir|open) (?P<path>/(?:var|run|tmp|etc|opt)/[^ :"]+): no space left on device'
    subject: file system
    summary: *full
    examples:
      - 'E0304 10:00:01.000000     912 log.go:32] "PullImage from image service failed" err="failed to extract layer: write /var/lib/containerd/snapshots/91/fs/usr/lib/libbpf.so: no space left on device" image="example.com/watcher:1"'

  # The runtime's own files for an exec lie on the node, unlike the command's.
  - name: disk-full-stops-exec
    problem: DiskFull
    writers: [kubelet, runtime]
    literals: [no space left on device]
    require: [OCI runtime exec failed, failed to exec in container]
    quoted: true
    pattern: ' (?P<path>/(?:run/|var/run/|var/lib/|tmp/runc-)[^ :"]*): no space left on device'
    subject: file system
    evidence: command
    summary: *full
    examples:
      - 'E0304 10:00:01.000000     912 log.go:32] "ExecSync cmd from runtime service failed" err="failed to exec in container: OCI runtime exec failed: write /tmp/runc-process4120: no space left on device: unknown" containerID="3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8" cmd=["/check.sh"]'

  - name: image-disk-full
    problem: DiskFull
    writers: [kubelet]
    literals: &usage [Disk usage on image filesystem, free disk space on the node]
    pattern: '(?:is at | usage=|"usage":|filesystem \()(?P<percent>9[89]|100)\b'
    subject: file system
    weight: proof
    summary: &percent The file system that holds the images is {percent}% full
    examples:
      - 'E0304 10:00:01.000000     912 kubelet.go:1607] "Image garbage collection failed multiple times in a row" err="Insufficient free disk space on the node''s image filesystem (99% of 40.0 GiB used)."'

  - name: image-disk-nearly-full
    problem: DiskFull
    writers: [kubelet]
    literals: *usage
    pattern: '(?:is at | usage=|"usage":|filesystem \()(?P<percent>9[5-7])\b'
    subject: file system
    summary: *percent
    examples:
      - 'I0304 10:00:01.000000     912 image_gc_manager.go:310] "Disk usage on image filesystem is over the high threshold, trying to free bytes down to the low threshold" usage=96 highThreshold=85 amountToFree=8589934592 lowThreshold=80'
    harmless:
      - 'I0304 10:00:01.000000     912 image_gc_manager.go:300] [imageGCManager]: Disk usage on image filesystem is at 86% which is over the high threshold (85%).'

  # A node can run for months above the threshold, which is 85% by default.
  - name: image-cleanup-falls-short
    problem: DiskFull
    writers: [kubelet]
    literals: [garbage collect required amount of images, free disk space on the node]
    subject: images
    weight: proof
    severity: info
    summary: The file system that holds the images is filling up, and the kubelet finds too few images to delete
    examples:
      - 'E0304 10:00:01.000000     912 kubelet.go:1246] Image garbage collection failed multiple times in a row: failed to garbage collect required amount of images. Wanted to free 2147483648 bytes, but freed 0 bytes'
    harmless:
      - 'E0304 10:00:01.000000     912 kubelet.go:1431] "Image garbage collection failed once. Stats initialization may not have completed yet" err="invalid capacity 0 on image filesystem"'

  - name: disk-pressure-evicts
    problem: DiskFull
    writers: [kubelet]
    literals: [must evict pod(s) to reclaim]
    require: [ephemeral-storage, nodefs, imagefs, inodes]
    subject: file system
    weight: proof
    severity: warning
    summary: A file system of the node has so little space left that the kubelet evicts pods
    examples:
      - 'eviction manager: must evict pod(s) to reclaim ephemeral-storage'
    harmless:
      - 'eviction manager: must evict pod(s) to reclaim memory'

  - name: node-directory-read-only
    problem: FilesystemReadOnly
    writers: *node
    literals: [ead-only file system]
    # Much is read-only on purpose: /usr, a container's root, a pod's volumes.
    unless: [rootfs, /merged/, /volumes/, /volume-subpaths/, /kubelet/plugins/, OCI runtime, mountpoint]
    pattern: ' (?P<path>/var/(?:log|lib/(?:kubelet|containerd|containers|docker|etcd|rancher))[^ :"]*): [Rr]ead-only file system'
    subject: file system
    summary: The file system under {path} has become read-only
    examples:
      - 'E0304 10:00:01.000000     912 kubelet.go:1890] "Unable to make pod data directories" err="mkdir /var/lib/kubelet/pods/0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60: read-only file system" pod="shop/cart-0"'
    harmless:
      - 'chmod /var/lib/kubelet/plugins/kubernetes.io/csi/rbd.csi.ceph.com/ab12/globalmount/0001: read-only file system'
      - 'E0304 10:00:01.000000     912 plugins.go:611] "Error initializing dynamic plugin prober" err="mkdir /usr/libexec/kubernetes: read-only file system"'

  - name: journal-read-only
    problem: FilesystemReadOnly
    writers: [systemd]
    literals: [Read-only file system]
    require: [Failed to write entry, Failed to rotate /var/log, Failed to create new system journal]
    subject: file system
    summary: The file system under /var/log/journal has become read-only
    examples:
      - 'Failed to write entry (22 items, 612 bytes), ignoring: Read-only file system'

  - name: node-directory-unreadable
    problem: FilesystemError
    writers: *node
    literals: [input/output error, structure needs cleaning]
    # A pod's volume is not the node's disk.
    unless: [/volumes/, /volume-subpaths/, /kubelet/plugins/, /merged/, rootfs]
    pattern: ' (?P<path>/var/(?:log|lib/(?:kubelet|containerd|containers|docker|etcd|rancher))[^ :"]*): (?P<why>input/output error|structure needs cleaning)'
    subject: file system
    summary: 'The file system under {path} fails: {why}'
    examples:
      - 'E0304 10:00:01.000000     912 kubelet.go:1890] "Unable to make pod data directories" err="mkdir /var/lib/kubelet/pods/0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60: input/output error" pod="shop/cart-0"'
    harmless:
      - 'E0304 10:00:01.000000     912 kubelet_volumes.go:261] stat /var/lib/kubelet/pods/0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/volumes/kubernetes.io~nfs/data: input/output error'
