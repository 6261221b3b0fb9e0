version: 1

components:
  - {name: san, resource: true}

problems:
  - name: StoragePathsDown
    severity: critical
    title: A multipath device has no path left
    breaks: san

signatures:
  - name: multipath-no-paths
    problem: StoragePathsDown
    literals: ["remaining active paths: 0"]
    pattern: '(?P<device>\w+): remaining active paths'
    subject: "{device}"
    examples:
      - "mpatha: remaining active paths: 0"
