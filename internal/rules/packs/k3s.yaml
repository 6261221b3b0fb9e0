# k3s, RKE2 and other distributions that run several components in one process.
version: 1

components:
  - name: all-in-one
    contains: [kubelet, runtime, etcd, kube-apiserver, kube-controller-manager, kube-scheduler, network]

signatures:
  - name: all-in-one-starts
    event: started
    writers: [all-in-one]
    literals: ['msg="Starting k3s v', 'msg="Starting k3s agent v', 'msg="Starting rke2 v', 'msg="Starting rke2 agent v']
    component: all-in-one
    examples:
      - 'time="2025-03-04T10:00:01Z" level=info msg="Starting k3s v1.30.2+k3s1 (aa4794b3)"'

  - name: all-in-one-etcd-serves
    event: ready
    writers: [all-in-one]
    literals: [etcd data store connection OK, ETCD server is now running]
    component: etcd
    examples:
      - 'time="2025-03-04T10:00:01Z" level=info msg="ETCD server is now running"'

  - name: all-in-one-apiserver-serves
    event: ready
    writers: [all-in-one]
    literals: [Kube API server is now running, k3s is up and running, rke2 is up and running]
    component: kube-apiserver
    examples:
      - 'time="2025-03-04T10:00:01Z" level=info msg="Kube API server is now running"'

  - name: all-in-one-exits-fatally
    event: crashed
    writers: [all-in-one]
    literals: [' level=fatal ']
    unless: [context canceled]
    when: [log.writer is all-in-one, log.level is fatal]
    component: all-in-one
    examples:
      - 'time="2025-03-04T10:00:01Z" level=fatal msg="starting kubernetes: preparing server: bootstrap data already found and encrypted with different token"'
