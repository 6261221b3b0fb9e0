# The kubelet logs this only at verbosity 3, and then the name is all there is
# to go by.
- name: kubelet-reads-backup
  problem: StaticPodStrayFile
  writers: [kubelet]
  literals: [Reading config file]
  # A writer's temporary file is gone again in a moment.
  unless: ['.tmp']
  pattern: 'Reading config file[^/]*(?P<path>/[^"]*/[^"/.][^"/]*(?:\.(?:mcdorig|bak|backup|old|orig|save|rpmsave|rpmnew|dpkg-\w+)|~|\.(?:yaml|yml|json)[._-][\w.:-]+))"'
  subject: '{path}'
  weight: proof
  summary: The kubelet reads {path} as a manifest, though its name says that it is a backup
  examples:
    - 'I0304 10:00:01.000000     912 file.go:200] Reading config file "/etc/kubernetes/manifests/etcd-member.yaml.mcdorig"'
    - 'I0304 10:00:01.000000     912 file.go:201] "Reading config file" path="/etc/kubernetes/manifests/etcd.yaml.20250301"'
    - 'I0304 10:00:01.000000     912 file.go:201] "Reading config file" path="/etc/kubernetes/manifests/etcd.yaml.disabled"'
  harmless:
    - 'I0304 10:00:01.000000     912 file.go:200] Reading config file "/etc/kubernetes/manifests/etcd-backup.yaml"'

- name: kubelet-sees-duplicate-pod
  problem: StaticPodDuplicate
  writers: [kubelet]
  literals: [due to duplicate pod name]
  require: [file]
  about: container
  subject: '{container.full}'
  summary: The kubelet ignores a second definition of the pod {container.full}
  examples:
    - 'I0304 10:00:01.000000     912 config.go:383] "Pod failed validation due to duplicate pod name, ignoring" index=1 pod="kube-system/haproxy-n1" source="file"'

# A write in place empties the file first, and the kubelet reads it at once. If
# it stays empty, the next scan says so in other words.
- name: kubelet-reads-manifest-mid-write
  problem: StaticPodInvalid
  writers: [kubelet]
  literals: [Unable to process watch event]
  require: ['is missing in ''null''', 'is missing in ''''']
  pattern: 't process config file "(?P<path>[^"]+)"'
  subject: '{path}'
  weight: hint
  summary: The kubelet finds {path} empty
  examples:
    - 'E0304 10:00:01.000000     912 file.go:108] "Unable to process watch event" err="can''t process config file \"/etc/kubernetes/manifests/lb.yaml\": couldn''t parse as pod(Object ''Kind'' is missing in ''null''), please check config file"'

- name: kubelet-rejects-manifest
  problem: StaticPodInvalid
  writers: [kubelet]
  literals: [t process manifest file, t process config file]
  # The kubelet often sees a file before its writer has filled it, or after an
  # editor has removed it again. Old kubelets also complain of an editor's swap
  # file, which they never run.
  unless: [no such file or directory, manifests/., '.swp"', '.swx"']
  pattern: 't process (?:manifest|config) file(?: "(?P<path>[^"]+)")?(?:.*?(?:parse as pod\((?P<why>.*)\), please check|(?P<why>invalid pod: [^(]*[^( "])))?'
  subject: '{path|field.path}'
  summary: 'The kubelet rejects {path|field.path}: {why|log.cause}'
  examples:
    - 'E0304 10:00:01.000000     912 file.go:187] Can''t process manifest file "/etc/kubernetes/manifests/lb.yaml": /etc/kubernetes/manifests/lb.yaml: couldn''t parse as pod(yaml: line 14: did not find expected key), please check config file'
    - 'E0304 10:00:01.000000     912 file.go:187] "Could not process manifest file" err="/etc/kubernetes/manifests/lb.yaml: couldn''t parse as pod(Object ''Kind'' is missing in ''null''), please check config file" path="/etc/kubernetes/manifests/lb.yaml"'
    - 'E0304 10:00:01.000000     912 file.go:108] "Unable to process watch event" err="can''t process config file \"/etc/kubernetes/manifests/lb.yaml\": invalid pod: [spec.containers[0].image: Required value]"'
  harmless:
    - 'E0304 10:00:01.000000     912 file.go:108] "Unable to process watch event" err="can''t process config file \"/etc/kubernetes/manifests/4913\": open /etc/kubernetes/manifests/4913: no such file or directory"'
    - 'E0304 10:00:01.000000     912 file_linux.go:107] can''t process config file "/etc/kubernetes/manifests/.lb.yaml.swp": couldn''t parse as pod(yaml: control characters are not allowed), please check config file'

# Any edit does this too. Diagnosis counts it where the saved manifests lack the pod.
- name: kubelet-deletes-mirror-pod
  problem: StaticPodMissing
  writers: [kubelet]
  literals: [eleting a mirror pod, eleting orphaned mirror pod, error when deleting mirror pod]
  pattern: 'mirror pod(?:(?: |.* podName=)"(?P<pod>[a-z0-9.-]+)_(?P<namespace>[a-z0-9-]+)")?'
  about: container
  weight: hint
  summary: The kubelet no longer has a manifest for the pod {pod|container.pod}, and deletes its mirror in the API
  examples:
    - 'E0304 10:00:01.000000     912 mirror_client.go:88] Failed deleting a mirror pod "kube-apiserver-n1_kube-system": Unauthorized'
    - 'I0304 10:00:01.000000     912 mirror_client.go:130] "Deleting a mirror pod" pod="kube-system/kube-apiserver-n1" podUID=null'
    - 'E0304 10:00:01.000000     912 kubelet_pods.go:1130] "Encountered error when deleting mirror pod" err="Unauthorized" podName="kube-apiserver-n1_kube-system"'

- name: container-refuses-flag
  problem: StaticPodBadCommand
  writers: &control-plane [kube-apiserver, etcd, kube-controller-manager, kube-scheduler]
  literals: ['unknown flag: ', 'flag provided but not defined: ']
  unless: &not-a-pod [kubelet flag, kubelet config, run Kubelet, kubectl]
  pattern: '(?:unknown flag|not defined): -+(?P<flag>[\w.-]*\w)'
  when: &in-a-pod [log.writer is not all-in-one]
  about: writer
  weight: proof
  summary: The program[ {log.writer}] exits at its start because it does not know the flag --{flag}
  examples:
    - 'Error: unknown flag: --insecure-port'
    - 'flag provided but not defined: -listen-metrics-ulrs'
  harmless:
    - 'E0304 10:00:01.000000     912 run.go:74] "command failed" err="failed to parse kubelet flag: unknown flag: --network-plugin"'
    - 'Flag --insecure-port has been deprecated, This flag has no effect now and will be removed in v1.24.'

- name: container-refuses-flag-value
  problem: StaticPodBadCommand
  writers: *control-plane
  literals: ['invalid argument "', 'invalid argument \"', 'invalid value "', 'invalid boolean value "', 'flag needs an argument: ']
  unless: *not-a-pod
  # The value is left out of the summary: it may be a secret.
  pattern: '(?:" for "(?:-\w, )?--|" for (?:flag )?-|needs an argument: -+)(?P<flag>[\w.-]*\w)'
  when: *in-a-pod
  about: writer
  weight: proof
  evidence: command
  summary: The program[ {log.writer}] exits at its start because it does not accept the value of the flag --{flag}
  examples:
    - 'Error: invalid argument "Sidecars=true" for "--feature-gates" flag: unrecognized feature gate: Sidecars'
    - 'invalid value "8GB" for flag -quota-backend-bytes: parse error'

- name: container-refuses-setting
  problem: StaticPodBadCommand
  writers: *control-plane
  literals: [admission-plugins plugin, unrecognized feature gate, 'is not a valid mode']
  unless: *not-a-pod
  pattern: '(?P<flag>(?:en|dis)able-admission-plugins|authorization-mode)|feature gate'
  # OpenShift's components only warn of a feature gate that they do not know.
  when: [log.writer is not all-in-one, log.level is not warning info]
  about: writer
  weight: proof
  summary: 'The program[ {log.writer}] exits at its start on a setting that it does not know: {log.cause}'
  examples:
    - 'Error: enable-admission-plugins plugin "PodSecurityPolicy" is unknown'
  harmless:
    - 'W0304 10:00:01.000000     912 feature_gate.go:223] unrecognized feature gate: Sidecars'

- name: container-refuses-word
  problem: StaticPodBadCommand
  writers: *control-plane
  literals: [is not a valid flag, does not take any arguments, 'bad flag syntax: ', unknown shorthand flag, 'Error: unknown command "']
  unless: *not-a-pod
  when: *in-a-pod
  about: writer
  weight: proof
  evidence: command
  summary: The program[ {log.writer}] exits at its start on a word that is no flag, as when a space splits a flag from its value
  examples:
    - '2019-03-04 10:00:01.000000 E | etcdmain: error verifying flags, ''=https://0.0.0.0:9978'' is not a valid flag. See ''etcd --help''.'
    - 'Error: "kube-apiserver" does not take any arguments, got ["30"]'

- name: container-finds-flags-unsound
  problem: StaticPodBadCommand
  writers: *control-plane
  literals: [must be specified, is a required flag, are required flags, only zero is allowed, error verifying flags, failed to verify flags, are mutually exclusive]
  unless: *not-a-pod
  pattern: '^[Ee]rror: |"command failed"|verify(?:ing)? flags'
  when: *in-a-pod
  about: writer
  weight: proof
  evidence: command
  summary: The program[ {log.writer}] exits at its start because a flag is missing or does not fit the others
  examples:
    - 'Error: [service-account-issuer is a required flag, --service-account-signing-key-file and --service-account-issuer are required flags]'
    - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"etcdmain/etcd.go:75","msg":"failed to verify flags","error":"expected IP in URL for binding (https://n1:2380)"}'
  harmless:
    - 'E0304 10:00:01.000000     912 replica_set.go:536] sync "shop/cart" failed with Pod "cart-0" is invalid: spec.containers[0].image must be specified'

- name: script-runs-flag-as-command
  problem: StaticPodBadCommand
  writers: *control-plane
  literals: [': command not found', ': not found', ': No such file or directory']
  require: [': --']
  pattern: 'sh: (?:line )?(?:\d+: )?--(?P<flag>[\w.-]*\w)'
  when: *in-a-pod
  about: writer
  weight: proof
  evidence: command
  summary: The start script[ of {log.writer}] runs the flag --{flag} as a command, so the line before has lost its backslash
  examples:
    - '/bin/sh: line 14: --listen-peer-urls=https://0.0.0.0:2380: No such file or directory'

- name: static-pod-program-missing
  problem: StaticPodBadCommand
  writers: [kubelet]
  literals: [executable file not found in]
  require: [StartContainer]
  pattern: 'exec: "(?P<word>[^" ]+)'
  when: [container.kind is static]
  about: container
  weight: proof
  summary: The command of {container.full} begins with {word}, which is not in the image
  examples:
    - 'E0304 10:00:01.000000     912 pod_workers.go:1301] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"kube-scheduler\" with RunContainerError: \"unable to start container process: exec: \\\"kube-schedulr\\\": executable file not found in $PATH: unknown\"" pod="kube-system/kube-scheduler-n1" podUID="5d41402abc4b2a76b9719d911017c592"'

# The kubelet's delay doubles with each crash from 10s, so it tells how many
# there were: 10s may be a single one, so it has to pass the
# problem's threshold, while 40s is at least three.
- name: static-pod-backs-off-long
  problem: StaticPodCrashLoop
  writers: [kubelet]
  literals: &back-off [restarting failed container=]
  pattern: &delay 'ack-off (?P<delay>\w+)'
  when: [container.kind is static, delay over 30s]
  about: container
  weight: proof
  summary: &looping The container {container.name} keeps exiting, and the kubelet now waits {delay} between starts
  examples:
    - 'E0304 10:00:01.000000     912 pod_workers.go:190] Error syncing pod 5d41402abc4b2a76b9719d911017c592 ("etcd-n1_kube-system(5d41402abc4b2a76b9719d911017c592)"), skipping: failed to "StartContainer" for "etcd" with CrashLoopBackOff: "Back-off 5m0s restarting failed container=etcd pod=etcd-n1_kube-system(5d41402abc4b2a76b9719d911017c592)"'
  harmless:
    - 'E0304 10:00:01.000000     912 pod_workers.go:190] Error syncing pod, skipping: CrashLoopBackOff: "back-off 10s restarting failed container=etcd pod=etcd-n1_kube-system(5d41402abc4b2a76b9719d911017c592)"'
    - 'E0304 10:00:01.000000     912 pod_workers.go:190] Error syncing pod, skipping: CrashLoopBackOff: "back-off 5m0s restarting failed container=etcd pod=etcd-0_shop(0b9e7c1a-52d4-4f6e-8a3b-7c1d2e9f4a60)"'

- name: static-pod-backs-off
  problem: StaticPodCrashLoop
  writers: [kubelet]
  literals: *back-off
  pattern: *delay
  when: [container.kind is static]
  about: container
  summary: *looping
  examples:
    - 'I0304 10:00:01.000000     912 kuberuntime_manager.go:841] back-off 10s restarting failed container=haproxy pod=haproxy-n1_lb(5d41402abc4b2a76b9719d911017c592)'

- name: manifest-added
  event: manifest-added
  writers: [kubelet]
  literals: ['SyncLoop (ADD, "file")', '"SyncLoop ADD" source="file"', '"source":"file"']
  require: [ADD]
  about: pods
  examples:
    - 'I0304 10:00:01.000000     912 kubelet.go:1908] SyncLoop (ADD, "file"): "etcd-n1_kube-system(5d41402abc4b2a76b9719d911017c592), kube-scheduler-n1_kube-system(5d41402abc4b2a76b9719d911017c592)"'
    - 'I0304 10:00:01.000000     912 kubelet.go:2421] "SyncLoop ADD" source="file" pods=["kube-system/etcd-n1","kube-system/kube-scheduler-n1"]'
    - 'I0304 10:00:01.000000     912 kubelet.go:2096] "SyncLoop ADD" source="file" pods=[kube-system/etcd-n1 kube-system/kube-scheduler-n1]'
    - '{"ts":1741082401000.1,"caller":"kubelet/kubelet.go:2421","msg":"SyncLoop ADD","v":2,"source":"file","pods":[{"name":"etcd-n1","namespace":"kube-system"},{"name":"kube-scheduler-n1","namespace":"kube-system"}]}'
  harmless:
    - 'I0304 10:00:01.000000     912 kubelet.go:2421] "SyncLoop ADD" source="file" pods=[]'
    - 'I0304 10:00:01.000000     912 kubelet.go:2421] "SyncLoop ADD" source="api" pods=["kube-system/etcd-n1"]'

- name: manifest-removed
  event: manifest-removed
  writers: [kubelet]
  literals: ['SyncLoop (REMOVE, "file")', '"SyncLoop REMOVE" source="file"', '"source":"file"']
  require: [REMOVE]
  about: pods
  examples:
    - 'I0304 10:00:01.000000     912 kubelet.go:2431] "SyncLoop REMOVE" source="file" pods=["kube-system/kube-apiserver-n1"]'

- name: control-plane-pod-ready
  event: ready
  writers: [kubelet]
  literals: ['status="ready" pod="kube-system/', 'status="ready" pod="openshift-kube-', 'status="ready" pod="openshift-etcd/']
  when: [container.component is etcd kube-apiserver kube-controller-manager kube-scheduler]
  about: container
  examples:
    - 'I0304 10:00:01.000000     912 kubelet.go:2533] "SyncLoop (probe)" probe="readiness" status="ready" pod="openshift-etcd/etcd-n1"'
  harmless:
    - 'I0304 10:00:01.000000     912 kubelet.go:2533] "SyncLoop (probe)" probe="readiness" status="ready" pod="openshift-etcd/etcd-guard-n1"'

- name: control-plane-leads
  event: ready
  writers: [kube-controller-manager, kube-scheduler]
  literals: [uccessfully acquired lease]
  when: [log.writer is not all-in-one]
  about: writer
  examples:
    - 'I0304 10:00:01.000000       1 leaderelection.go:271] successfully acquired lease kube-system/kube-scheduler'

# These repeat the flag's value, which may be a secret.
- name: control-plane-exits-on-argument
  event: crashed
  writers: *control-plane
  literals: [error verifying flags, failed to verify flags, does not take any arguments, 'Error: invalid argument']
  when: [log.writer is not all-in-one]
  about: writer
  evidence: command
  examples:
    - 'Error: "kube-apiserver" does not take any arguments, got ["30"]'

- name: control-plane-exits-fatally
  event: crashed
  writers: *control-plane
  # klog marks a fatal line with one letter, too little for a literal. These are
  # the errors that such lines end in.
  literals:
    - '"level":"fatal"'
    - '"level":"panic"'
    - ' C | etcdmain'
    - ' C | etcdserver'
    - 'panic: runtime error'
    - 'panic: freepages'
    - 'panic: assertion failed'
    - 'fatal error: '
    - context deadline exceeded
    - timed out waiting for the condition
    - connection refused
    - no route to host
    - i/o timeout
    - address already in use
    - no such file or directory
    - permission denied
    - no space left on device
    - 'unknown flag: '
    - 'Error: failed to'
    - 'Error: unable to'
    - 'Error: error '
    - 'error: invalid '
    - eaderelection lost
    - 'panic: failed to'
    - 'panic: tocommit'
    - 'panic: invalid '
    - ' C | raft: '
    - ' C | mvcc: '
    - 'PostStartHook "'
    - Unable to perform initial
    - Unable to create storage backend
    - error starting controllers
    - error building controller context
    - invalid configuration
    - 'x509: certificate'
    - 'tls: private key'
    - 'tls: failed to'
    - cannot assign requested address
    - network is unreachable
    - no such host
    - read-only file system
    - too many open files
    - is forbidden
    - must be specified
    - required flag
  when: [log.level is fatal, log.writer is not all-in-one]
  about: writer
  examples:
    - 'F0304 10:00:01.000000       1 instance.go:232] Error creating leases: error creating storage factory: context deadline exceeded'
    - 'panic: context deadline exceeded'
    - 'Error: failed to create listener: failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use'
  harmless:
    - 'E0304 10:00:01.000000       1 runtime.go:79] Observed a panic: runtime error: invalid memory address or nil pointer dereference'
    - 'E0304 10:00:01.000000       1 status.go:71] apiserver received an error that is not an metav1.Status: context deadline exceeded'

- name: control-plane-gives-up
  event: crashed
  writers: *control-plane
  literals: ['"command failed" err=', '"msg":"command failed"', 'eaderelection lost', '] lost master', 'flag provided but not defined: ']
  when: [log.writer is not all-in-one]
  about: writer
  examples:
    - 'E0304 10:00:01.000000       1 run.go:74] "command failed" err="context deadline exceeded"'
