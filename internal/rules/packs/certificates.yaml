# Certificates, and the clock that they are checked against. A registry's or a
# webhook's certificate is no fault of the node, so each signature leaves those out.
version: 1

components:
  # Whichever control-plane component, or else whichever pod, a finding is about.
  - {name: control-plane, one_of: [etcd, kube-apiserver, kube-controller-manager, kube-scheduler]}

problems:
  - name: CertificateNameMismatch
    area: Certificates and time
    severity: critical
    remedy: person
    title: A certificate is not valid for the name that was asked for
    count: 2
    ends_after: 3m
    meaning: >-
      The server's certificate does not list the name or address by which the client checks it. An API server with this
      fault towards some etcd members works until the one matching member stops, and then cannot fail over.
    advice:
      - Compare the name asked for with the names offered. Dial a name that is listed, or keep a copy of the certificate and its key and reissue it with the missing one. Do not turn verification off.
    fix:
      - List a certificate's names with `sudo openssl x509 -noout -ext subjectAltName -in FILE`.
      - If every etcd member is checked against the first member's name, the API server's etcd client is too old. Upgrade it, or put all members' names into each certificate.

  - name: CertificateExpired
    area: Certificates and time
    severity: critical
    remedy: person
    title: A certificate has expired or is not yet valid
    persistent: true
    count: 2
    for: 3s
    ends_after: 3m
    breaks: control-plane
    causes:
      - {problems: [ClockSkew]}
      - {problems: [CertificateExpired], of: [kubelet, kube-controller-manager, kube-scheduler], when: [kube-apiserver], logs_only: true}
      - {problems: [ClockStepped]}
    meaning: >-
      TLS connections that use this certificate fail. kubeadm's certificates last a year and are renewed by upgrades. The
      kubelet's can run out while a node is switched off.
    advice:
      - Check the clock with `timedatectl`. If it is right, keep a copy of the certificate and its key, renew it, and restart what uses it, one node at a time. The runbook has the commands.
    fix:
      - &renew With kubeadm, see what is due with `sudo kubeadm certs check-expiration`, keep a copy with `sudo sh -c 'd=$(mktemp -d /root/kubernetes-XXXXXX) && cp -a /etc/kubernetes $d && mv -nvT $d $d.saved'`, then run `sudo kubeadm certs renew all`. That renews neither a CA nor the kubelet's certificate.
      - &reload >-
        Then, only while the kubelet runs, restart each control-plane container with `sudo crictl stop ID`. Do one node at a time: its API server is away for a minute or more.
      - &rancher On k3s and RKE2, restarting the unit renews all but the CAs, and interrupts that node's control plane. A CA needs the distribution's rotate-ca procedure.
      - >-
        For the kubelet's client certificate, give it a new bootstrap kubeconfig. Do not reset the node: on the control plane, kubeadm's reset deletes etcd's data.
      - On OpenShift, list the pending requests with `oc get csr`, and approve only those that your own nodes made.

  - name: CertificateExpiring
    area: Certificates and time
    severity: warning
    remedy: person
    title: A certificate expires soon
    ends_after: 60m
    meaning: >-
      A certificate that the control plane serves is near the end of its life and has not been rotated.
    advice:
      - Renew it before the date shown, one node at a time, and keep a copy of the old one and its key. The runbook has the commands.
    fix:
      - If the file is already new, the server still holds the old one and needs only a restart.
      - *renew
      - *reload
      - *rancher
      - Where an operator rotates certificates, as on OpenShift, find out why it has not.

  - name: CertificateRejected
    area: Certificates and time
    severity: warning
    remedy: person
    title: A certificate is being rejected
    count: 2
    for: 20s
    ends_after: 3m
    causes:
      - {problems: [CertificateExpired, CertificateNameMismatch], of: [kubelet, kube-apiserver, kube-controller-manager, kube-scheduler, etcd, all-in-one], any_node: true}
      - {problems: [ClockSkew]}
      - {problems: [CertificateRejected], same: pod}
    meaning: >-
      One side of a TLS connection refuses the other's certificate: it has another authority or the wrong key usage. With
      `remote error: tls: bad certificate` it is the other side that refused, and only its log has the reason.
    advice:
      - Read the log of the side that refuses, then check the certificate with `sudo openssl verify -CAfile CA FILE`.
    fix:
      - etcd uses its certificates as a client too. Check for both usages with `sudo openssl x509 -noout -ext extendedKeyUsage -in FILE`.
      - After an authority is replaced, restart what still holds the old one, one control-plane node at a time.

  - name: ClockSkew
    area: Certificates and time
    severity: warning
    remedy: person
    cluster_wide: true
    title: This node's clock differs from another's
    count: 2
    ends_after: 3m
    causes:
      - {problems: [ClockStepped, ClockUnsynchronized]}
    meaning: >-
      Clocks that differ make new certificates and tokens seem not yet valid, and make logs hard to compare.
    advice:
      - Run `timedatectl` and `chronyc tracking` on both nodes, and mend the time service of the one that is off.
    fix:
      - etcd also reports drift when a peer is merely slow. If the clocks agree, check the load and the network.

  - name: ClockStepped
    area: Certificates and time
    severity: warning
    remedy: person
    title: The node's clock has jumped
    component: kernel
    ends_after: 5m
    meaning: >-
      The clock was set by five seconds or more, and this is reported for five minutes. A jump can make leases, tokens and
      certificates seem to have run out. The first correction after a boot does not count.
    advice:
      - Compare `date -u` with another node's, and see who keeps the time with `timedatectl` or `chronyc tracking`.
    fix:
      - Let only one thing set the clock. A hypervisor's tools and a time daemon can undo each other's work.

  - name: ClockUnsynchronized
    area: Certificates and time
    severity: warning
    remedy: person
    cluster_wide: true
    title: The node's clock is no longer synchronised
    component: kernel
    hold: 20m
    ends_after: 60m
    causes:
      - {problems: [ClockStepped, NodeLinkDown, NodeAddressLost, DefaultRouteLost, NameServersFailing]}
    meaning: >-
      A time daemon kept the clock, and has not for 20 minutes, which is longer than its longest pause between polls. The clock drifts from now on.
    advice:
      - See whether the daemon runs and reaches its servers with `timedatectl timesync-status` or `chronyc sources`.
    fix:
      - Let UDP port 123 through to the time servers.

signatures:
  # The first correction after a boot looks the same.
  - name: time-daemon-steps-clock
    problem: ClockStepped
    writers: [platform]
    literals: [System clock was stepped by]
    pattern: 'stepped by (?P<seconds>-?(?:[5-9]|\d{2,}))\.\d+ seconds'
    subject: clock
    weight: proof
    severity: info
    summary: The time daemon set the node's clock by {seconds} seconds
    examples:
      - 'System clock was stepped by -7201.402311 seconds'
    harmless:
      - 'System clock was stepped by 0.000104 seconds'

  - name: clock-behind-certificate
    problem: ClockSkew
    literals: [is not yet valid]
    unless: &foreign [calling webhook, conversion webhook, PullImage, ErrImagePull, pull image, pulling image, pinging container registry, pinging docker registry, /v2/, failing or missing response, error trying to reach service]
    pattern: 'is not yet valid: current time (?P<now>\S+) is before (?P<start>[0-9TZ:+-]+)'
    summary: This node's clock says {now}, but a certificate in use starts only at {start}
    examples: &too-early
      - 'E0304 10:00:01.000000     912 reflector.go:138] Failed to watch *v1.Node: Get "https://10.0.0.10:6443/api/v1/nodes": x509: certificate has expired or is not yet valid: current time 2025-03-04T10:00:01Z is before 2025-03-04T17:55:00Z'

  # The fault is the clock's. This says which connections it breaks.
  - name: certificate-not-yet-valid
    problem: CertificateExpired
    literals: [is not yet valid]
    require: [' is before ']
    unless: *foreign
    about: writer
    subject: '[{dial.address}]'
    severity: info
    summary: TLS connections[ to {dial.address}] fail on a certificate that is not valid yet; it has not expired
    examples: *too-early

  - name: token-not-yet-valid
    problem: ClockSkew
    writers: [kube-apiserver]
    literals: [token is not valid yet, token not valid yet, used before issued, token is issued in the future]
    summary: The API server is shown tokens that were issued in its future
    examples:
      - 'E0304 10:00:01.000000       1 authentication.go:73] "Unable to authenticate the request" err="[invalid bearer token, service account token is not valid yet]"'

  - name: etcd-peer-clock-differs
    problem: ClockSkew
    writers: [etcd]
    literals: [prober found high clock drift, the clock difference against peer]
    pattern: '(?:against peer (?P<peer>\w+) is too high \[(?P<drift>\S+)|high clock drift)'
    summary: This node's clock and that of etcd peer {peer|field.remote-peer-id} are {drift|field.clock-drift} apart
    examples:
      - '2019-03-04 10:00:01.000000 W | rafthttp: the clock difference against peer 8e9e05c52164694d is too high [7.41290133s > 1s]'
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"rafthttp/probing_status.go:82","msg":"prober found high clock drift","round-tripper-name":"ROUND_TRIPPER_SNAPSHOT","remote-peer-id":"8e9e05c52164694d","clock-drift":"42.10451s","rtt":"1.2ms"}'

  # chrony says this as it mends the clock, so it only explains a jump in the logs.
  - name: clock-was-far-off
    problem: ClockSkew
    writers: [platform]
    literals: [System clock wrong by]
    pattern: 'wrong by -?(?P<seconds>\d{3,})\.\d+ seconds'
    subject: time service
    weight: proof
    severity: info
    summary: The time service found this node's clock {seconds} seconds off
    examples:
      - 'System clock wrong by -28799.412210 seconds, adjustment started'
    harmless:
      - 'System clock wrong by 1.204113 seconds, adjustment started'

  - name: kubelet-client-certificate-expired
    problem: CertificateExpired
    writers: [kubelet]
    literals: [existing bootstrap client certificate, Current certificate is expired, currently active client certificate has expired]
    require: [expired]
    pattern: 'expired(?:: (?P<end>\d{4}-\d\d-\d\d \S+ \S+ [A-Z]+))?'
    component: kubelet
    weight: proof
    summary: The kubelet's client certificate has expired[, at {end}]
    examples:
      - 'E0304 10:00:01.000000     912 bootstrap.go:265] part of the existing bootstrap client certificate in /etc/kubernetes/kubelet.conf is expired: 2025-02-27 09:12:40 +0000 UTC'
      - 'E0304 10:00:01.000000     912 transport.go:112] "No valid client certificate is found" err="the currently active client certificate has expired"'

  # This may be the control plane's own client, or one person's old kubeconfig.
  - name: client-certificate-expired
    problem: CertificateExpired
    writers: [kube-apiserver, kubelet]
    literals: [certificate has expired or is not yet valid]
    require: [Unable to authenticate the request]
    pattern: 'is not yet valid(?:: current time \S+ is after (?P<end>[0-9TZ:+-]+))?'
    about: writer
    subject: clients
    severity: warning
    summary: A client is turned away because its certificate has expired[, at {end}]
    examples:
      - 'E0304 10:00:01.000000       1 authentication.go:63] "Unable to authenticate the request" err="[x509: certificate has expired or is not yet valid: current time 2025-03-04T10:00:01Z is after 2025-03-01T08:00:00Z, verifying certificate SN=41 failed]"'

  # gRPC may print the address on an earlier line. The API server uses it over TLS only for etcd.
  - name: etcd-certificate-expired
    problem: CertificateExpired
    writers: [kube-apiserver]
    literals: [certificate has expired or is not yet valid]
    pattern: 'transport: authentication handshake failed.* is after (?P<end>[0-9TZ:+-]+)'
    when: [dial.address is unknown]
    about: writer
    summary: The API server's connections to etcd fail on an expired certificate, which ended at {end}
    examples:
      - '}. Err: connection error: desc = "transport: authentication handshake failed: x509: certificate has expired or is not yet valid: current time 2024-01-09T06:34:40Z is after 2023-12-28T03:11:09Z"'

  - name: certificate-expired
    problem: CertificateExpired
    literals: [certificate has expired or is not yet valid, 'tls: expired certificate']
    unless: *foreign
    pattern: 'expired(?: or is not yet valid: current time \S+ is after (?P<end>[0-9TZ:+-]+))?'
    about: writer
    subject: '[{dial.address}]'
    summary: TLS connections[ to {dial.address}] fail on an expired certificate[, which ended at {end}]
    examples:
      - '}. Err: connection error: desc = "transport: authentication handshake failed: x509: certificate has expired or is not yet valid: current time 2025-03-04T10:00:01Z is after 2025-03-01T08:00:00Z"'
      - 'E0304 10:00:01.000000     912 reflector.go:125] Failed to list *v1.Node: Get https://10.0.0.10:6443/api/v1/nodes?limit=500: x509: certificate has expired or is not yet valid'
    harmless:
      - 'E0304 10:00:01.000000     912 remote_image.go:180] "PullImage from image service failed" err="Head \"https://registry.example.com/v2/cart/manifests/1\": x509: certificate has expired or is not yet valid"'
      - 'W0304 10:00:01.000000       1 dispatcher.go:182] Failed calling webhook, failing open policy.example.com: failed calling webhook "policy.example.com": x509: certificate has expired or is not yet valid'

  # The words are those for any certificate, but no restart renews a CA.
  - name: k3s-authority-expires-soon
    problem: CertificateExpiring
    writers: [all-in-one]
    literals: [will expire within]
    require: [CACertificateExpirationWarning, certificate-authority/]
    quoted: true
    pattern: 'will expire within (?P<period>\d+ days)(?: at (?P<end>[0-9TZ:+-]+))?'
    subject: certificate authority
    weight: proof
    summary: The cluster's certificate authority expires within {period}[, at {end}]; it must be rotated, as no restart renews it
    examples:
      - 'I0304 10:00:01.000000     912 event.go:389] "Event occurred" object="n1" kind="Node" type="Warning" reason="CACertificateExpirationWarning" message="certificate-authority/server-ca.crt: certificate CN=k3s-server-ca@1451606400 will expire within 365 days at 2025-12-29T00:00:00Z"'

  - name: k3s-certificates-expire-soon
    problem: CertificateExpiring
    writers: [all-in-one]
    literals: [will expire within]
    require: [certificate]
    quoted: true
    pattern: 'will expire within (?P<period>\d+ days)(?: at (?P<end>[0-9TZ:+-]+))?'
    weight: proof
    summary: This node's certificates expire within {period}[, at {end}]; a restart of k3s or RKE2 renews them
    examples:
      - 'time="2025-03-04T10:00:01Z" level=warning msg="kubelet/client-kubelet.crt: certificate CN=system:node:n1,O=system:nodes will expire within 90 days at 2025-04-20T08:00:00Z"'

  # etcd's client names only its first endpoint, but the name asked for tells which one failed.
  - name: etcd-certificate-has-other-names
    problem: CertificateNameMismatch
    literals: ['certificate is valid for']
    require: ['etcd-endpoints://']
    pattern: 'etcd-endpoints://[^"]*:(?P<port>\d+)".*certificate is valid for (?P<offered>.*?), not (?P<asked>[\w.-]*\w)\\?"'
    about: writer
    subject: '{asked}:{port}'
    summary: The client asks for the name {asked}, but etcd's certificate there is for {offered}
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","logger":"etcd-client","msg":"retrying of unary invoker failed","target":"etcd-endpoints://0xc0004a2000/etcd-1:2379","error":"rpc error: code = DeadlineExceeded desc = latest balancer error: last connection error: connection error: desc = \"transport: authentication handshake failed: tls: failed to verify certificate: x509: certificate is valid for n3, localhost, not etcd-3\""}'

  - name: certificate-has-other-names
    problem: CertificateNameMismatch
    literals: ['certificate is valid for']
    unless: *foreign
    pattern: 'certificate is valid for (?P<offered>.*?), not (?P<asked>[\w.:-]*\w)'
    about: writer
    subject: '[{dial.address}]'
    summary: The client asks for the name {asked}, but the certificate[ at {dial.address}] is for {offered}
    examples:
      - 'W0304 10:00:01.000000       1 clientconn.go:1304] grpc: addrConn.createTransport failed to connect to {etcd-1.example.com:2379 0  <nil>}. Err :connection error: desc = "transport: authentication handshake failed: x509: certificate is valid for localhost, etcd-1.example.com, not etcd-0.example.com". Reconnecting...'
      - 'E0304 10:00:01.000000     912 kubelet_node_status.go:96] "Unable to register node with API server" err="Post \"https://10.0.0.50:6443/api/v1/nodes\": tls: failed to verify certificate: x509: certificate is valid for 10.96.0.1, 10.0.0.10, not 10.0.0.50" node="n1"'

  - name: certificate-lacks-name
    problem: CertificateNameMismatch
    literals: [contain any IP SANs, is not valid for any names, does not match any of DNSNames, relies on legacy Common Name]
    unless: *foreign
    pattern: '(?:validate certificate for |wanted to match |tls: ")(?P<asked>[\w.:-]*\w)|legacy Common Name'
    about: writer
    subject: '[{dial.address}]'
    summary: The certificate[ at {dial.address}] does not list the name that is asked for[, {asked}]
    examples:
      - 'E0304 10:00:01.000000       1 status.go:71] Get "https://10.0.0.21:10250/containerLogs/shop/cart-0/cart": x509: cannot validate certificate for 10.0.0.21 because it doesn''t contain any IP SANs'
      - '2019-03-04 10:00:01.000000 I | embed: rejected connection from "10.0.0.12:40112" (error "tls: \"10.0.0.12\" does not match any of DNSNames [\"n2\" \"localhost\"]", ServerName "")'

  - name: certificate-has-wrong-usage
    problem: CertificateRejected
    literals: [specifies an incompatible key usage]
    unless: *foreign
    about: writer
    subject: '[{dial.address}]'
    weight: proof
    summary: 'A certificate is refused for its key usage: one issued only for servers is used by a client, or the reverse'
    examples:
      - '2019-03-04 10:00:01.000000 I | embed: rejected connection from "127.0.0.1:57552" (error "tls: failed to verify client''s certificate: x509: certificate specifies an incompatible key usage", ServerName "")'

  # Anyone who opens the port in a browser or a scanner causes this.
  - name: visitors-refuse-certificate
    problem: CertificateRejected
    literals: &refusals ['remote error: tls: bad certificate', 'remote error: tls: unknown certificate', 'remote error: tls: certificate required']
    require: ['TLS handshake error from', rejected connection on client endpoint]
    about: writer
    subject: incoming connections
    severity: info
    summary: Clients break off the TLS handshake because they do not accept this server's certificate
    examples:
      - 'I0304 10:00:01.000000       1 log.go:245] http: TLS handshake error from 10.0.0.77:51220: remote error: tls: bad certificate'
    harmless:
      - 'I0304 10:00:01.000000       1 log.go:245] http: TLS handshake error from 10.0.0.77:51220: EOF'

  # A load balancer's or a monitor's check may do this for ever, to no harm.
  - name: visitors-bring-no-certificate
    problem: CertificateRejected
    writers: [etcd]
    literals: [t provide a certificate]
    about: writer
    subject: incoming connections
    severity: info
    summary: etcd turns away clients that bring no certificate
    examples:
      - '2019-03-04 10:00:01.000000 I | embed: rejected connection from "10.0.0.77:51220" (error "tls: client didn''t provide a certificate", ServerName "")'

  - name: peer-refuses-certificate
    problem: CertificateRejected
    literals: *refusals
    unless: *foreign
    about: writer
    subject: '[{dial.address}]'
    summary: The other side[, {dial.address},] breaks off the TLS handshake over this side's certificate; its log has the reason
    examples:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"embed/config_logging.go:169","msg":"rejected connection","remote-addr":"10.0.0.12:46021","server-name":"","error":"remote error: tls: bad certificate"}'
    harmless:
      - '{"level":"warn","ts":"2025-03-04T10:00:01.000Z","caller":"embed/config_logging.go:169","msg":"rejected connection","remote-addr":"127.0.0.1:46021","server-name":"","error":"EOF"}'

  - name: certificate-from-unknown-authority
    problem: CertificateRejected
    literals: [signed by unknown authority]
    unless: *foreign
    about: writer
    subject: '[{dial.address}]'
    summary: A certificate[ at {dial.address}] is refused because no trusted authority signed it
    examples:
      - 'E0304 10:00:01.000000     912 reflector.go:138] Failed to watch *v1.Node: Get "https://api-int.example.com:6443/api/v1/nodes?limit=500": x509: certificate signed by unknown authority'
    harmless:
      - 'E0304 10:00:01.000000     912 pod_workers.go:965] "Error syncing pod, skipping" err="failed to \"StartContainer\" for \"cart\" with ErrImagePull: x509: certificate signed by unknown authority" pod="shop/cart-0"'
