- name: a leader change with a few requests caught in it
  lines:
    - {by: etcd, text: 'raft.node: 8e9e05c52164694d lost leader 91bc3c398fb3c146 at term 5'}
    - {by: etcd, until: 2s, text: '8e9e05c52164694d is starting a new election at term 5'}
    - {by: etcd, at: 3s, text: 'raft.node: 8e9e05c52164694d elected leader 8e9e05c52164694d at term 6'}
    - {by: kube-apiserver, at: 3s, until: 4s, text: 'apiserver received an error that is not an metav1.Status: etcdserver: leader changed'}
    - {by: kube-apiserver, at: 7s, text: 'apiserver received an error that is not an metav1.Status: etcdserver: request timed out'}

- name: a peer restarts
  lines:
    - {by: etcd, text: 'peer 8e9e05c52164694d became inactive (message send to peer failed)'}
    - {by: etcd, every: 5s, until: 50s, text: 'health check for peer 8e9e05c52164694d could not connect: dial tcp 10.0.0.12:2380: connect: connection refused'}
    - {by: kube-apiserver, every: 8s, until: 48s, text: 'grpc: addrConn.createTransport failed to connect to {10.0.0.12:2379 0 <nil>}. Err :connection error: desc = "transport: Error while dialing dial tcp 10.0.0.12:2379: connect: connection refused"'}
    - {by: etcd, at: 52s, text: 'peer 8e9e05c52164694d became active'}

- name: etcd is a little slow all day
  lines:
    - {by: etcd, every: 20s, until: 20m, text: '{"level":"warn","msg":"apply request took too long","took":"131.2ms","expected-duration":"100ms"}'}
    - {by: etcd, every: 5m, until: 20m, text: '{"level":"warn","msg":"apply request took too long","took":"420.7ms","expected-duration":"100ms"}'}

- name: the API server rolls out
  lines:
    - {by: kubelet, text: '"SyncLoop REMOVE" source="file" pods=["kube-system/kube-apiserver-n1"]'}
    - {by: kubelet, text: '"SyncLoop ADD" source="file" pods=["kube-system/kube-apiserver-n1"]'}
    - {by: kubelet, at: 2s, every: 7s, until: 70s, text: '"Failed to ensure lease exists, will retry" err="Get \"https://127.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n1\": dial tcp 127.0.0.1:6443: connect: connection refused"'}
    - {by: kube-scheduler, at: 15s, text: '"Leaderelection lost"'}
    - {by: kubelet, at: 72s, every: 2s, until: 80s, text: '"Probe failed" probeType="Startup" pod="kube-system/kube-apiserver-n1" containerName="kube-apiserver" output="HTTP probe failed with statuscode: 500"'}
    - {by: kubelet, at: 82s, text: '"SyncLoop (probe)" probe="readiness" status="ready" pod="kube-system/kube-apiserver-n1"'}

- name: the runtime is restarted by hand
  lines:
    - {by: systemd, text: 'Stopping containerd container runtime...'}
    - {by: kubelet, at: 1s, until: 6s, text: '"GenericPLEG: Unable to retrieve pods" err="dial unix /run/containerd/containerd.sock: connect: no such file or directory"'}
    - {by: systemd, at: 6s, text: 'Started containerd container runtime.'}

- name: a container outgrows its own limits
  lines:
    - {by: kernel, text: 'Memory cgroup out of memory: Kill process 4120 (java) score 1830 or sacrifice child'}
    - {by: kernel, text: 'Killed process 4120 (java) total-vm:4812344kB, anon-rss:3040212kB, file-rss:0kB'}
    - {by: kubelet, at: 2s, every: 3s, until: 9s, text: 'back-off 10s restarting failed container=cart pod=cart-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)'}
    - {by: kernel, at: 1m, text: 'cgroup: fork rejected by pids controller in /kubepods/burstable/pod0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60/3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8'}

- name: single kernel complaints
  lines:
    - {by: kernel, text: 'unregister_netdevice: waiting for lo to become free. Usage count = 1'}
    - {by: kernel, at: 1m, text: 'mce: [Hardware Error]: Machine check events logged'}
    - {by: kernel, at: 2m, until: 2m5s, text: 'blk_update_request: I/O error, dev fd0, sector 0'}

- name: a manifest is seen before it is written
  lines:
    - {by: kubelet, until: 1s, text: 'Unable to process watch event: can''t process config file "/etc/kubernetes/manifests/lb.yaml": /etc/kubernetes/manifests/lb.yaml: couldn''t parse as pod(Object ''Kind'' is missing in ''null''), please check config file'}

- name: one exec probe times out once
  lines:
    - {by: runtime, text: 'level=error msg="ExecSync for \"3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8\" failed" error="rpc error: code = DeadlineExceeded desc = failed to exec in container: timeout 1s exceeded: context deadline exceeded"'}
    - {by: kubelet, until: 2s, text: '"ExecSync cmd from runtime service failed" err="rpc error: code = DeadlineExceeded desc = failed to exec in container: timeout 1s exceeded: context deadline exceeded" containerID="3c7a91f04be2d8565a0c1e7f92b4d6a83c7a91f04be2d8565a0c1e7f92b4d6a8" cmd=[/check.sh]'}

- name: a scanner visits
  lines:
    - {by: kube-apiserver, every: 10s, until: 5m, text: 'http: TLS handshake error from 10.0.0.77:51220: remote error: tls: unknown certificate'}

- name: someone tries an old kubeconfig once
  lines:
    - {by: kube-apiserver, until: 1s, text: '"Unable to authenticate the request" err="x509: certificate has expired or is not yet valid"'}

- name: a new node waits for its network plugin
  lines:
    - {by: systemd, text: 'Started kubelet: The Kubernetes Node Agent.'}
    - {by: kubelet, at: 2s, text: '"Successfully registered node" node="n1"'}
    - {by: kubelet, at: 2s, every: 5s, until: 95s, text: '"Container runtime network not ready" networkReady="NetworkReady=false reason:NetworkPluginNotReady"'}
    - {by: kubelet, at: 100s, text: '"Fast updating node status as it just became ready"'}

- name: k3s starts slowly
  lines:
    - {by: all-in-one, text: 'level=info msg="Starting k3s v1.30.2+k3s1 (aa4794b3)"'}
    - {by: all-in-one, at: 1s, every: 5s, until: 30s, text: '{"level":"warn","msg":"retrying of unary invoker failed","error":"dial tcp 127.0.0.1:2379: connect: connection refused"}'}
    - {by: all-in-one, at: 10s, every: 5s, until: 40s, text: 'Get "https://127.0.0.1:6443/api/v1/nodes": dial tcp 127.0.0.1:6443: connect: connection refused'}
    - {by: all-in-one, at: 31s, text: '{"level":"info","msg":"ready to serve client requests"}'}
    - {by: all-in-one, at: 45s, text: '"Successfully registered node" node="n1"'}

- name: an old kubelet starts
  lines:
    - {by: kubelet, text: 'skipping pod synchronization - [container runtime is down PLEG is not healthy: pleg was last seen active 2562047h47m16.854775807s ago; threshold is 3m0s]'}
    - {by: kubelet, every: 4s, until: 20s, text: 'skipping pod synchronization - [container runtime is down]'}

- name: the kubelet is restarted three times in a row
  lines:
    - {by: kubelet, every: 40s, until: 80s, text: '"Kubelet version" kubeletVersion="v1.30.2"'}
    - {by: kubelet, at: 1s, every: 40s, until: 81s, text: '"Skipping pod synchronization" err="PLEG is not healthy: pleg has yet to be successful"'}
    - {by: kubelet, at: 2s, every: 40s, until: 82s, text: '"Skipping pod synchronization" err="PLEG is not healthy: pleg has yet to be successful"'}
    - {by: kubelet, at: 3s, every: 40s, until: 83s, text: '"Successfully registered node" node="n1"'}

- name: the API server starts before etcd
  lines:
    - {by: kube-apiserver, text: 'external host was not specified, using 10.0.0.10'}
    - {by: kube-apiserver, at: 1s, every: 3s, until: 18s, text: '}. Err: connection error: desc = "transport: Error while dialing dial tcp 127.0.0.1:2379: connect: connection refused"'}
    - {by: kube-apiserver, at: 20s, every: 2s, until: 36s, text: 'I0304 10:00:21.000000 1 healthz.go:261] poststarthook/rbac/bootstrap-roles check failed: readyz'}
    - {by: kube-apiserver, at: 35s, text: 'all system priority classes are created successfully or already exist.'}

- name: etcd waits for its peers to start
  lines:
    - {by: etcd, text: '{"level":"info","msg":"starting an etcd server"}'}
    - {by: etcd, at: 1s, every: 2s, until: 25s, text: '8e9e05c52164694d is starting a new election at term 1'}
    - {by: etcd, at: 26s, text: 'raft.node: 8e9e05c52164694d elected leader 8e9e05c52164694d at term 2'}
    - {by: etcd, at: 27s, text: '{"level":"info","msg":"ready to serve client requests"}'}

- name: etcd is busy for a while
  lines:
    - {by: etcd, every: 3s, until: 2m, text: '{"level":"warn","msg":"apply request took too long","took":"720.7ms","expected-duration":"100ms"}'}
    - {by: etcd, at: 1m, until: 1m20s, text: '{"level":"warn","msg":"apply request took too long","took":"1.4s","expected-duration":"100ms"}'}

- name: a manifest is written in place three times
  lines:
    - {by: kubelet, every: 20s, until: 40s, text: '"Unable to process watch event" err="can''t process config file \"/etc/kubernetes/manifests/lb.yaml\": couldn''t parse as pod(Object ''Kind'' is missing in ''null''), please check config file"'}

- name: RKE2 takes a minute to start
  lines:
    - {by: all-in-one, text: 'level=info msg="Starting rke2 v1.30.2+rke2r1 (1a2b3c4d)"'}
    - {by: all-in-one, at: 3s, every: 5s, until: 60s, text: 'Get "https://127.0.0.1:6443/readyz": dial tcp 127.0.0.1:6443: connect: connection refused'}
    - {by: all-in-one, at: 66s, text: 'level=info msg="Kube API server is now running"'}

- name: runc crashes under a healthy kubelet and runtime
  lines:
    - {by: kubelet, every: 20s, until: 2m, text: 'E0304 10:00:01.000000     912 kuberuntime_manager.go:815] container start failed: fatal error: runtime: out of memory'}
    - {by: runtime, every: 20s, until: 2m, text: 'time="2025-03-04T10:00:01Z" level=error msg="StartContainer failed" error="runc: level=fatal msg=\"no such process\""'}

- name: etcd's disk hiccups twice
  lines:
    - {by: etcd, every: 50s, until: 50s, text: '{"level":"warn","msg":"slow fdatasync","took":"1.4s","expected-duration":"1s"}'}
