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

- name: node-directory-read-only
  problem: FilesystemReadOnly
  writers: *node
  literals: [ead-only file system]
  # Much is read-only on purpose: /usr, a container's root, a pod's volumes.
  unless: [rootfs, /merged/, /volumes/, /volume-subpaths/, OCI runtime, mountpoint]
  pattern: ' (?P<path>/var/(?:log|lib/(?:kubelet|containerd|containers|docker|etcd|rancher))[^ :"]*): [Rr]ead-only file system'
  subject: file system
  summary: The file system under {path} has become read-only
  examples:
    - 'E0304 10:00:01.000000     912 kubelet.go:1890] "Unable to make pod data directories" err="mkdir /var/lib/kubelet/pods/0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60: read-only file system" pod="shop/cart-0"'
  harmless:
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
  writers: *node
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
