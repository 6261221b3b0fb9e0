# OpenShift's machine config, operators and revision installers.
version: 1

components:
  - name: machine-config
    needs: [etcd-quorum, api, kube-apiserver, loopback, disk]
    needs_to_start: [processes, inotify]
    direct_needs_only: true
  - {name: revision-installer, needs: [pod-network, disk, etcd-quorum]}

problems:
  - name: StaticPodInstallerFailing
    area: Static pods
    severity: warning
    remedy: person
    title: An OpenShift revision installer is failing
    count: 2
    ends_after: 15m
    sign_of: revision-installer
    causes:
      - {problems: [StaticPodCrashLoop, StaticPodBadCommand], same: component, any_node: true}
    meaning: >-
      An operator cannot bring a new revision of its static pod up on a node, which stalls the rollout or upgrade.
      `0 nodes are failing on revision N` is a miscount in early releases: it means that at least one node failed.
    advice:
      - Find the failed installer with `oc get pods -A -l app=installer -o wide` and read its log.
    fix:
      - If the installer finished but the pod is not ready, read the new static pod's log on that node.
      - Installers need the pod network and the API server. Mend those first; the operator retries by itself.

  - name: MachineConfigDegraded
    area: OpenShift
    severity: warning
    remedy: person
    title: The machine-config daemon has marked the node degraded
    component: machine-config
    ends_after: 10m
    sign_of: machine-config
    causes:
      - {problems: [EtcdRequestTimeout, EtcdNoLeader], any_node: true}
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
    remedy: person
    cluster_wide: true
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

signatures:
  - name: machine-config-degraded
    problem: MachineConfigDegraded
    writers: [machine-config]
    literals: [Marking Degraded due to, Marking degraded due to, Marking Unreconcilable due to]
    pattern: 'Marking (?P<state>\w+) due to: "?(?P<why>.*?)"?$'
    weight: proof
    summary: 'The machine-config daemon marks the node {state}: {why}'
    examples:
      - 'E0304 10:00:01.000000    2391 writer.go:226] Marking Degraded due to: "unexpected on-disk state validating against rendered-worker-1a2b: content mismatch for file \"/etc/chrony.conf\""'

  - name: machine-config-drain-fails
    problem: MachineConfigDegraded
    writers: [machine-config]
    literals: ['failed to drain node']
    summary: The machine-config daemon cannot drain the node, so its update does not go on
    examples:
      - 'E0304 10:00:01.000000    2391 daemon.go:1200] failed to drain node: n1 after 1 hour. Please see machine-config-controller logs for more information'
    harmless:
      - 'I0304 10:00:01.000000    2391 update.go:92] error when evicting pod "cart-0" (will retry after 5s): Cannot evict pod as it would violate the pod''s disruption budget.'

  # A budget holds up most drains for some minutes.
  - name: disruption-budget-blocks-drain
    problem: MachineConfigDegraded
    writers: [machine-config]
    literals: [disruption budget]
    pattern: 'evicting pods?[ /]"(?P<name>[^"]+)"(?: -n "(?P<space>[^"]+)")?'
    for: 8m
    summary: The node cannot be drained, because evicting the pod [{space}/]{name} would violate its disruption budget
    examples:
      - 'error when evicting pods/"db-0" -n "shop" (will retry after 5s): Cannot evict pod as it would violate the pod''s disruption budget.'

  - name: machine-config-controller-sees-degraded-node
    problem: MachineConfigDegraded
    writers: [platform]
    literals: ['Degraded Machine: ', 'machineconfiguration.openshift.io/state = Degraded']
    pattern: '(?:Degraded Machine: |: node )(?P<node>[\w.-]+)(?: and Degraded Reason: (?P<why>.+))?'
    subject: node {node}
    weight: proof
    summary: 'The machine-config daemon of {node} has marked it degraded[: {why}]'
    examples:
      - 'I0304 10:00:01.000000       1 status.go:126] Degraded Machine: n2 and Degraded Reason: unexpected on-disk state validating against rendered-worker-1a2b'
      - 'I0304 10:00:01.000000       1 node_controller.go:446] Pool worker: node n2: changed annotation machineconfiguration.openshift.io/state = Degraded'

  - name: machine-config-pool-names-degraded-node
    problem: MachineConfigDegraded
    writers: [platform]
    literals: [' is reporting: ']
    unless: [from True to False, message changed from]
    quoted: true
    pattern: 'Node (?P<node>[\w.-]+) is reporting: "(?P<why>[^"]*[^" ])'
    subject: node {node}
    weight: proof
    summary: 'The machine-config daemon of {node} has marked it degraded: {why}'
    examples:
      - 'E0304 10:00:01.000000     912 sync.go:644] pool master has not progressed: "1 nodes are reporting degraded status on sync": "Node n2 is reporting: \"unexpected on-disk state\""'

  - name: machine-config-applied
    recovery: MachineConfigDegraded
    writers: [machine-config]
    literals: [In desired config, In desired state, Completing pending config, Completing update to target]
    examples:
      - 'I0304 10:00:01.000000    2391 daemon.go:1527] In desired config rendered-worker-1a2b'

  - name: machine-config-reboots
    problem: PlannedReboot
    writers: [machine-config, systemd]
    literals: &reboot ['initiating reboot: ', 'machine-config-daemon: Node will reboot']
    pattern: '(?:initiating reboot|machine-config-daemon): (?:Node will reboot into config (?P<config>[\w-]+))?'
    weight: proof
    summary: The machine-config daemon reboots the node[ into {config}]
    examples: &reboots
      - 'I0304 10:00:01.000000    2391 update.go:848] initiating reboot: Node will reboot into config rendered-master-1a2b'
      - 'Started machine-config-daemon: Node will reboot into config rendered-master-1a2b.'

  - name: machine-config-shuts-down
    event: shutdown
    writers: [machine-config, systemd]
    literals: *reboot
    examples: *reboots

  # Operators report in events and status patches, which these signatures read as
  # quoted. Of "message changed from OLD to NEW", only NEW counts.
  - name: installer-failure-miscounted
    problem: StaticPodInstallerFailing
    writers: [platform]
    literals: [' 0 nodes are failing on revision']
    unless: &over [from True to False, message changed from]
    quoted: true
    pattern: '(?:(?:clusteroperator/|Status for operator |luster operator )(?P<operator>[a-z-]+).*?)? 0 nodes are failing on revision (?P<revision>\d+)'
    subject: '[{operator}]'
    weight: proof
    summary: 'The installer of[ {operator}] revision {revision} fails on at least one node; the "0 nodes" in the message is a counting bug'
    examples:
      - 'I0304 10:00:01.000000       1 status_controller.go:150] clusteroperator/kube-apiserver diff {"status":{"conditions":[{"message":"NodeInstallerFailing: 0 nodes are failing on revision 6:\nNodeInstallerFailing: static pod has been installed, but is not ready","status":"True","type":"Failing"}]}}'

  - name: installer-fails
    problem: StaticPodInstallerFailing
    writers: [platform]
    literals: [nodes are failing on revision, node is failing on revision]
    unless: *over
    quoted: true
    pattern: '(?:(?:clusteroperator/|Status for operator |luster operator )(?P<operator>[a-z-]+).*?)?(?P<nodes>\d+) nodes? (?:are|is) failing on revision (?P<revision>\d+)'
    subject: '[{operator}]'
    weight: proof
    summary: &failing The installer of[ {operator}] revision {revision} fails on {nodes} of the nodes
    examples:
      - 'level=error msg=Cluster operator kube-scheduler Degraded is True with NodeInstaller_InstallerPodFailed: NodeInstallerDegraded: 1 nodes are failing on revision 2:'
    harmless:
      - 'I0304 10:00:01.000000       1 status_controller.go:213] clusteroperator/etcd diff {"status":{"conditions":[{"message":"NodeInstallerProgressing: 2 nodes are at revision 6; 1 nodes are at revision 7"}]}}'

  - name: installer-starts-failing
    problem: StaticPodInstallerFailing
    writers: [platform]
    literals: [nodes are failing on revision, node is failing on revision]
    quoted: true
    pattern: 'Status for (?:clusteroperator/|operator )(?P<operator>[a-z-]+).*message changed from ".*" to ".*?(?P<nodes>[1-9]\d*) nodes? (?:are|is) failing on revision (?P<revision>\d+)'
    subject: '{operator}'
    weight: proof
    summary: *failing
    examples:
      - 'I0304 10:00:01.000000       1 event.go:282] Event(v1.ObjectReference{Kind:"Deployment"}): type: ''Normal'' reason: ''OperatorStatusChanged'' Status for clusteroperator/etcd changed: Degraded message changed from "All is well" to "NodeInstallerDegraded: 1 nodes are failing on revision 9:"'
    harmless:
      - 'I0304 10:00:01.000000       1 event.go:282] Event(v1.ObjectReference{Kind:"Deployment"}): type: ''Normal'' reason: ''OperatorStatusChanged'' Status for clusteroperator/etcd changed: Degraded message changed from "NodeInstallerDegraded: 1 nodes are failing on revision 9:" to "All is well"'

  - name: installer-pod-fails
    problem: StaticPodInstallerFailing
    writers: [platform]
    literals: ['''StaticPodInstallerFailed''', '''InstallerPodFailed''', '] failed to copy: ']
    quoted: true
    pattern: '(?:Installing revision (?P<revision>\d+)|InstallerPodFailed|failed to copy)'
    summary: 'An installer pod fails to put[ revision {revision} of] a static pod in place: {log.cause}'
    examples:
      - 'F0304 10:00:01.000000       1 cmd.go:106] failed to copy: timed out waiting for the condition'

  - name: installed-pod-never-shows
    problem: StaticPodMissing
    writers: [platform]
    literals: ['static pod lifecycle failure']
    unless: *over
    quoted: true
    pattern: 'static pod: "(?P<name>[^"]+)" in namespace: "(?P<space>[^"]+)" for revision: (?P<revision>\d+) on node: "(?P<node>[^"]+)"'
    subject: '{space}/{name}-{node}'
    weight: proof
    summary: Revision {revision} of {name} was installed on {node}, but its pod has not shown up
    examples:
      - 'E0304 10:00:01.000000       1 base_controller.go:272] MissingStaticPodController reconciliation failed: static pod lifecycle failure - static pod: "etcd" in namespace: "openshift-etcd" for revision: 7 on node: "n1" didn''t show up, waited: 3m0s'

  - name: operator-degrades
    problem: ClusterOperatorDegraded
    writers: [platform]
    literals: [Degraded changed from False to True, Failing changed from False to True, Degraded is True with]
    quoted: true
    pattern: '(?:clusteroperator/|Status for operator |luster operator )(?P<operator>[a-z-]+).*?(?:to True \("(?P<why>.*?)(?:"\)(?:,[A-Z]|"|$)|$)|is True with (?P<why>[^"]*[^" ])?)'
    subject: '{operator}'
    weight: proof
    summary: 'The cluster operator {operator} reports itself degraded[: {why}]'
    examples:
      - 'Status for clusteroperator/kube-scheduler changed: Degraded changed from False to True ("StaticPodsDegraded: pods \"openshift-kube-scheduler-cp-2\" not found")'
      - 'I0304 10:00:01.000000       1 event.go:282] Event(v1.ObjectReference{Kind:"Deployment"}): type: ''Normal'' reason: ''OperatorStatusChanged'' Status for clusteroperator/etcd changed: Degraded changed from False to True ("EtcdMembersDegraded: 2 of 3 members are available, n2 is unhealthy")'

  - name: operator-recovers
    recovery: ClusterOperatorDegraded
    writers: [platform]
    literals: &recovered [Degraded changed from True to False, Failing changed from True to False]
    quoted: true
    pattern: &operator 'Status for (?:clusteroperator/|operator )(?P<operator>[a-z-]+)'
    subject: '{operator}'
    examples: &recoveries
      - 'I0304 10:00:01.000000       1 event.go:282] Event(v1.ObjectReference{Kind:"Deployment"}): type: ''Normal'' reason: ''OperatorStatusChanged'' Status for clusteroperator/etcd changed: Degraded changed from True to False ("All is well")'

  - name: installer-recovers
    recovery: StaticPodInstallerFailing
    writers: [platform]
    literals: *recovered
    unless: [failing on revision]
    quoted: true
    pattern: *operator
    subject: '{operator}'
    examples: *recoveries
