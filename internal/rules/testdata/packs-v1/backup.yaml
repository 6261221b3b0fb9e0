version: 1

components:
  - {name: backup, needs: [san], needs_to_start: [kubelet]}

problems:
  - name: BackupStalled
    severity: warning
    title: The nightly backup makes no progress
    sign_of: backup
    means: [stopped, slow]
