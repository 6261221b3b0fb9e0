version: 1

thresholds:
  APIServerRefused: {hold: 30s}
  KernelOOMKill: {count: 3, ends_after: 10m}

sources:
  exec: false

ignore:
  - problem: ContainerCrashLoop
    subject: ci-runners/*
  - problem: CertificateExpiring

units: [multipathd.service]
log_files: [/var/log/storage-agent.log]
pod_logs: [storage/csi-node-*]

problems:
  - name: StoragePathsDown
    severity: critical
    title: A multipath device has no path left
    count: 2
    for: 10s
    ends_after: 5m
    causes:
      - problems: [HardwareError]
    meaning: Every path to a SAN volume has failed, so its pods hang on their next read.
    advice:
      - Run `sudo multipath -ll` and call the storage team.

signatures:
  - name: multipath-no-paths
    problem: StoragePathsDown
    literals: ["remaining active paths: 0"]
    pattern: '(?P<device>\w+): remaining active paths'
    subject: "{device}"
    summary: "{device} has no active path"
    examples:
      - "mpatha: remaining active paths: 0"
    harmless:
      - "mpatha: remaining active paths: 1"
