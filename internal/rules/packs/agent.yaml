# The agent itself.
version: 1

components:
  - {name: nodediag, needs: [disk]}

problems:
  - name: SourceFailing
    area: Agent
    severity: warning
    remedy: person
    title: The agent cannot see part of the node
    component: nodediag
    hold: 5s
    own_grace: true
    sign_of: nodediag
    rules: [blind-source]
    causes:
      - {problems: [StaticPodBadCommand, StaticPodInvalid, StaticPodMissing, CertificateExpired, EtcdMemberDown], same: component, when: [etcd]}
      - {problems: [APIServerTimeout, APIServerRefused, APIServerNotReady], same: component}
      - {problems: [APIEndpointUnreachable], when: [kube-apiserver]}
      - {problems: [LoopbackBroken], when: [etcd, kube-apiserver, kubelet]}
      - {problems: [NodeMemoryPressure, NodeCPUPressure, MountHung, NodeLinkDown, NodeAddressLost, InotifyExhausted, OpenFilesExhausted]}
    meaning: >-
      One of the agent's sources cannot read or probe what it should. Faults there go unseen, and findings that came from
      it stay open until it can look again.
    advice:
      - The summary gives the reason. Until it is mended, check that part of the node by hand.
    fix:
      - For `permission denied`, run the agent as root with the shipped mounts, and on OpenShift with the shipped SELinux type.
      - For a journal format that it does not know, upgrade nodediag, or build it with the tag `sdjournal` and pass `--journal.reader=libsystemd`.
      - >-
        For `history`, check that the state directory's file system is writable and has room. Delete nothing in the directory: it may hold the only copy of a manifest.
      - If a history was set aside, check the node by hand, then move that file out of the state directory.
      - For `settings`, `metrics`, `alertmanager` or `pods`, mend the file that the summary names. The agent loads it without a restart.
