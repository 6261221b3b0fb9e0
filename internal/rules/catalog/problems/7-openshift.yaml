- name: MachineConfigDegraded
  area: OpenShift
  severity: warning
  title: The machine-config daemon has marked the node degraded
  component: machine-config
  ends_after: 10m
  causes:
    - {problems: [EtcdRequestTimeout, EtcdQuorumLost, EtcdNoLeader], any_node: true}
    - {problems: [APIServerTimeout, APIServerRefused, APIEndpointUnreachable, DiskFull, FilesystemReadOnly]}
  meaning: >-
    The daemon could not apply or verify the node's configuration, which stops its pool and any upgrade. When the reason
    is an API or etcd error, the daemon is only a victim.
  advice:
    - Read the reason in the evidence, or in the node's annotation `machineconfiguration.openshift.io/reason`.
  fix:
    - For `content mismatch`, keep a copy with `sudo install -m 600 --backup=numbered FILE /root/`, then restore the file to what the rendered configuration holds.
    - >-
      For a failed drain, find the disruption budget that blocks it with `oc get pdb -A`, and mend the pods that it guards. Do not delete it: etcd's protects the quorum.
    - The daemon retries by itself once the reason is gone, and may then drain and reboot the node.

- name: ClusterOperatorDegraded
  area: OpenShift
  severity: warning
  title: A cluster operator is degraded or unavailable
  component: platform
  ends_after: 15m
  causes:
    - {problems: [StaticPodInstallerFailing, StaticPodCrashLoop, MachineConfigDegraded], same: component, any_node: true}
    - {problems: [EtcdQuorumLost], any_node: true}
  meaning: >-
    The operator's own status, in a saved ClusterOperator object, says that it cannot do its job. Operators report
    symptoms, so look for an earlier finding on a node.
  advice:
    - Read its conditions with `oc describe clusteroperator NAME`. Start with the operator that degraded first.
  fix:
    - Mend etcd, the API server and the network before anything that depends on them.

- name: PlannedReboot
  area: OpenShift
  severity: info
  title: The node is rebooting on purpose
  component: systemd
  ends_after: 10m
  meaning: >-
    The machine-config daemon or an administrator asked for a reboot. The errors that components log while they stop and
    start are expected, and are not reported for up to five minutes.
  advice:
    - Nothing, if the node comes back. Reboot only one control-plane node at a time.
