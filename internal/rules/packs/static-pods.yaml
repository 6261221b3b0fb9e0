# Static pods and their manifests.
version: 1

components:
  - name: static-pod
    one_of: [etcd, kube-apiserver, kube-controller-manager, kube-scheduler, api-balancer]
    needs_to_start: [kubelet, runtime, disk, processes, inotify]
  # The kubelet's replacing of a pod whose manifest has changed.
  - {name: pod-updates, needs: [kubelet, runtime]}

problems:
  - name: StaticPodStrayFile
    area: Static pods
    severity: warning
    remedy: person
    title: A backup or leftover file lies among the static-pod manifests
    count: 1
    ends_after: 5m
    rules: [spreads]
    meaning: >-
      The kubelet reads every file in its manifest directory whose name does not start with a dot, whatever the suffix.
      A `.mcdorig`, `.bak` or `~` copy is a manifest like any other, and if its name sorts last the kubelet runs the copy
      in place of the real file, without logging a word.
    advice:
      - Moving the stray restarts its pod from the real file, even if the two are identical, so check that the real file is the one you want.
      - &restart-cost For the control plane, check that the other nodes are healthy, and do one node at a time. This node's API server can be away for over a minute, and with no other control-plane node so is the cluster's API.
      - Move it out of the directory with `sudo mv --backup=numbered STRAY /root/`.
    fix:
      - Straight afterwards, `sudo touch -c FILE` on the real manifest spares the wait for the kubelet's next scan.
      - Before the next node, wait until this one's etcd member and API server are back.
      - Find the editor, script or tool that left the file, and have it keep backups elsewhere.

  - name: StaticPodDuplicate
    area: Static pods
    severity: warning
    remedy: person
    title: Two files define the same static pod
    persistent: true
    breaks: static-pod
    rules: [spreads]
    causes:
      - {problems: [StaticPodStrayFile], same: pod}
    meaning: >-
      Two manifests have the same namespace and name. At each scan the kubelet runs the one whose name sorts last. An edit
      to the other takes effect, restarts the pod, and is undone within 20 s by a second restart.
    advice:
      - Compare the files and choose the one to keep. Moving either restarts the pod.
      - *restart-cost
      - Move the other out of the directory with `sudo mv --backup=numbered FILE /root/`.
    fix:
      - If both pods are wanted, give one of them another `metadata.name`.

  - name: StaticPodInvalid
    area: Static pods
    severity: warning
    remedy: person
    title: The kubelet rejects a file in the manifest directory
    persistent: true
    count: 2
    for: 5s
    ends_after: 90s
    breaks: static-pod
    rules: [spreads]
    causes:
      - {problems: [StaticPodStrayFile], same: subject}
    meaning: >-
      The file is not a valid pod. The kubelet keeps no last good version: if the file used to define a pod, that pod is
      removed at the next scan.
    advice:
      - &edit Keep a copy and edit the file with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`. An editor or sed that is run on it directly puts files beside it, which the kubelet reads as manifests.
    fix:
      - If it is not meant to be a pod, and no pod mounts it, move it out with `sudo mv --backup=numbered FILE /root/`.
      - A static pod cannot use Secrets, ConfigMaps, service accounts or volume claims.

  - name: StaticPodBadCommand
    area: Static pods
    severity: critical
    remedy: person
    title: A static pod's command line is broken
    persistent: true
    ends_after: 6m
    breaks: static-pod
    rules: [refused-command, spreads]
    causes:
      - {problems: [StaticPodStrayFile], same: subject}
    meaning: >-
      The manifest is valid and the kubelet accepts it, but the program cannot start as meant: a flag is misspelt, was
      removed in this version or is split from its value, a line continuation is lost, or a stray word ends the flags.
    advice:
      - &save-logs >-
        The kubelet deletes a pod's logs when its manifest changes, so save a bundle first: `sudo sh -c 'f=$(mktemp nodediag-XXXXXX) && curl -fsS --unix-socket /run/nodediag/debug.sock http://localhost/debug/bundle -o $f && mv -nv $f $f.tar.gz'`.
      - Correct the line shown, or undo the edit, with `sudo install -m 600 --backup=numbered FILE /root/ && sudoedit FILE`, which keeps a copy outside the directory. Do not repeat the edit on other nodes.
    fix:
      - The kubelet starts the corrected pod by itself. With the API server down that can take a minute or two.
      - On OpenShift the operator owns the file. Compare it with the unedited copy in its revision's directory under `/etc/kubernetes/static-pod-resources`.

  - name: StaticPodMissing
    area: Static pods
    severity: critical
    remedy: person
    title: A static pod's manifest is gone
    persistent: true
    count: 3
    for: 10s
    ends_after: 2m
    breaks: static-pod
    rules: [missing-manifest, spreads]
    causes:
      - {problems: [StaticPodInvalid], same: subject}
    # At each start RKE2 removes manifests, and writes them back once etcd is ready.
    grace: [all-in-one]
    meaning: >-
      A manifest that was running has left the directory and nothing has replaced it, so the kubelet has stopped the pod.
    advice:
      - >-
        Ask whether it was parked on purpose, as an etcd restore does. If not, put back the version that last ran: an older one can downgrade etcd or point it at other data.
    fix:
      - The agent's finding names its own copy, if it has one. Look for others with `sudo find /etc/kubernetes /root /home /tmp -name '*.yaml*' -ls`. OpenShift keeps one for each revision under `/etc/kubernetes/static-pod-resources`.
      - >-
        Check the copy's image and flags against another control-plane node's, then put it back: `sudo sh -c 'f=$(mktemp /etc/kubernetes/manifests/.XXXXXX) && cat COPY >$f && ln -T $f /etc/kubernetes/manifests/NAME.yaml && rm $f'`.
      - With kubeadm and no copy, `sudo kubeadm init phase control-plane COMPONENT --config FILE` writes the one for apiserver, controller-manager or scheduler. FILE must be this cluster's configuration, with this node's address.
      - For etcd it is `sudo kubeadm init phase etcd local --config FILE`, but only if `/var/lib/etcd/member` is still there. Without it, that starts a new, empty cluster.

  - name: StaticPodStale
    area: Static pods
    severity: warning
    remedy: restart
    title: An edit of a static pod is not running
    persistent: true
    sign_of: pod-updates
    means: [slow]
    causes:
      - {problems: [StaticPodDuplicate, StaticPodInvalid], same: pod}
    meaning: >-
      The manifest changed minutes ago, but no pod has started from it. The old settings are still in force, or nothing runs.
    advice:
      - See what the kubelet says of the pod with `sudo journalctl -u kubelet --since -15min`, and what runs with `sudo crictl pods`.
    fix:
      - Check that no second file defines the pod, and that the new image is present or can be pulled.
      - If the old pod is stuck terminating, `sudo systemctl restart kubelet` makes the kubelet start over. It then replaces that pod and leaves the others running.

  - name: StaticPodCrashLoop
    area: Static pods
    severity: critical
    remedy: person
    title: A static pod's container keeps exiting
    count: 3
    for: 20s
    ends_after: 3m
    own_grace: true
    grace: [kube-apiserver]
    sign_of: static-pod
    means: [exiting, slow]
    rules: [static-pod-loop, spreads]
    causes:
      - {problems: [ExecProbeHang], same: pod}
      - {problems: [LeaderElectionLost], same: component, when: [kube-controller-manager, kube-scheduler]}
      - {problems: [CgroupDriverMismatch, NodeNameMismatch]}
      - {problems: [CertificateNameMismatch, CertificateRejected], of: [kube-apiserver, etcd], when: [kube-apiserver]}
    meaning: >-
      The container exits or fails its liveness probe again and again, and the kubelet waits up to five minutes between
      starts. The controller manager and the scheduler exit whenever they lose the API server, so they are usually victims.
    advice:
      - It gave no reason, so it may have been killed. See its exit code and reason with `sudo crictl ps -a` and `sudo crictl inspect ID`.
    fix:
      - The logs of its last attempts are under `/var/log/pods`, and need no API server.
      - Exit code 137 without an out-of-memory kill usually means that the liveness probe failed.
      - *save-logs
      - *edit

signatures:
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

  - name: control-plane-gives-up
    event: crashed
    writers: *control-plane
    literals: ['"command failed" err=', '"msg":"command failed"', 'eaderelection lost', '] lost master', 'flag provided but not defined: ']
    when: [log.writer is not all-in-one]
    about: writer
    examples:
      - 'E0304 10:00:01.000000       1 run.go:74] "command failed" err="context deadline exceeded"'
