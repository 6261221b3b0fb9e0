# A lack of memory, CPU or disk time, and the kernel's tables that all pods share.
version: 1

components:
  # What every program needs a share of. A shortage explains only slowness.
  - {name: capacity, resource: true}

problems:
  - name: NodeMemoryPressure
    area: Kernel and resources
    severity: warning
    remedy: person
    title: A lack of memory stalls the node's own services
    component: kernel
    hold: 10s
    degrades: capacity
    meaning: >-
      Less than 15% of the memory is available, and the kubelet, the runtime or a control-plane pod waits for memory a tenth of the
      time, or longer for its own pages. The kernel keeps dropping the programs' own pages and reading them again, which keeps the disk
      or the CPUs busy, and can last long before it kills anything.
    advice:
      - If the largest user has grown beyond its usual size, delete that pod or stop that unit. See the others with `systemd-cgtop -m -n 1`.
    fix:
      - Give the pod a memory limit, and reserve memory for the node with the kubelet's `kubeReserved` and `systemReserved`.

  - name: NodeCPUPressure
    area: Kernel and resources
    severity: warning
    remedy: person
    title: A lack of CPU time stalls the node's own services
    component: kernel
    hold: 10s
    grace: [kubelet, runtime]
    degrades: capacity
    meaning: >-
      The CPUs are over 85% busy, and the kubelet, the runtime or a control-plane pod waits for one 70% of the time. Busy CPUs
      alone are no fault.
    advice:
      - If the largest user has run away, delete that pod or stop that unit. See the others with `systemd-cgtop -c -n 2`.
    fix:
      - Give the pod a CPU limit, and raise the `CPUWeight` of the kubelet's and the runtime's slice. Neither holds back a real-time task.
      - Time that the hypervisor takes is a matter for the virtual machine's host.

  - name: DiskSlow
    area: Kernel and resources
    severity: warning
    remedy: person
    title: A disk of the node is saturated or does not answer
    component: kernel
    hold: 25s
    degrades: capacity
    causes:
      - {problems: [NodeMemoryPressure, HardwareError]}
    meaning: >-
      A disk that holds the kubelet's, the runtime's or etcd's files is busy 85% of the time, and either a request takes a second or
      one of the node's services waits for it 60% of the time.
    advice:
      - If one pod or unit does most of the work, stop it or move it. Otherwise check the disk's own limits and health at its provider.
    fix:
      - Give etcd a disk of its own, and keep pods' heavy writes off the node's.

  - name: OpenFilesExhausted
    area: Kernel and resources
    severity: critical
    remedy: person
    title: The node, or one of its services, is running out of open files
    component: kernel
    count: 2
    hold: 10s
    ends_after: 3m
    breaks: processes
    meaning: >-
      At the limit nothing can open a file, a pipe or a socket, so containers do not start and connections fail. The check reports from 90% of it.
    advice:
      - >-
        For relief, double the node's limit: `sudo sysctl fs.file-max=$((2 * $(cat /proc/sys/fs/file-max)))`. Then restart the largest holder if it leaks.
    fix:
      - Count each process's files with `sudo find /proc/[0-9]*/fd -mindepth 1 | cut -d/ -f3 | uniq -c | sort -n | tail`.

  - name: NeighbourTableFull
    area: Host network
    severity: warning
    remedy: person
    title: The neighbour (ARP) table is full
    component: network
    count: 2
    ends_after: 3m
    degrades: connections
    meaning: >-
      The node and all its pods share one table. While it is full, a connection to an address that is not in it fails with
      `invalid argument` or `no buffer space available`.
    advice:
      - >-
        Raise its limits: `sudo sysctl net.ipv4.neigh.default.gc_thresh2=8192 net.ipv4.neigh.default.gc_thresh3=16384`, or for `ndisc_cache` the same under `net.ipv6`.
    fix:
      - Keep the new limits across reboots in a file of its own in `/etc/sysctl.d`.

  - name: UnexpectedReboot
    area: Kernel and resources
    severity: warning
    remedy: person
    title: The node went down without a shutdown
    component: kernel
    ends_after: 10m
    ends_at_boot: false
    causes:
      - {problems: [KernelOops, HardwareError]}
    meaning: >-
      The last boot ended in a panic, by a watchdog, or with no trace. The node runs again, and this is reported for 30 minutes so that
      someone learns of it.
    advice:
      - Read the end of the last boot with `sudo journalctl -b -1 -n 100`, and the machine's console or event log at its provider.
    fix:
      - A panic's text is kept only by pstore or kdump. Set one of them up if the next crash should leave a trace.

signatures:
  - name: file-table-full
    problem: OpenFilesExhausted
    writers: [kernel]
    literals: ['VFS: file-max limit']
    pattern: 'limit (?P<limit>\d+) reached'
    weight: proof
    summary: The node has reached the {limit} open files that fs.file-max allows
    examples:
      - 'VFS: file-max limit 65536 reached'

  - name: no-file-can-be-opened
    problem: OpenFilesExhausted
    literals: [oo many open files in system]
    summary: The node has as many open files as fs.file-max allows
    examples:
      - 'failed to start shim: pipe2: too many open files in system: unknown'

  - name: service-at-its-file-limit
    problem: OpenFilesExhausted
    writers: [kubelet, runtime, etcd, kube-apiserver]
    literals: ['accept4: too many open files', 'socket: too many open files', 'pipe2: too many open files']
    unless: [in system]
    subject: '{log.writer}'
    summary: '{log.writer} has reached its own limit on open files'
    examples:
      - 'E0304 10:00:01.000000     912 server.go:3212] http: Accept error: accept tcp [::]:10250: accept4: too many open files; retrying in 1s'

  - name: neighbour-table-overflows
    problem: NeighbourTableFull
    writers: [kernel]
    literals: [neighbor table overflow, eighbour table overflow]
    pattern: '(?:(?P<name>arp_cache|ndisc_cache): )?[Nn]eighbou?r table'
    subject: '[{name}]'
    summary: The neighbour table[, {name},] has reached the limit gc_thresh3, so new addresses cannot be reached
    examples:
      - 'neighbour: arp_cache: neighbor table overflow!'
      - 'ipv4: Neighbour table overflow.'

  # journald says this after a crash of its own too.
  - name: journal-was-not-closed
    problem: UnexpectedReboot
    writers: [systemd]
    literals: [corrupted or uncleanly shut down]
    require: [/var/log/journal]
    subject: journal
    weight: proof
    severity: info
    summary: The journal was not closed, so the node, or journald alone, went down without a shutdown
    examples:
      - 'File /var/log/journal/0b9e7c1a52d44f6e8a3b7c1d2e9f4a60/system.journal corrupted or uncleanly shut down, renaming and replacing.'
