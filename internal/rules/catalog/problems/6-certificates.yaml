- name: CertificateNameMismatch
  area: Certificates and time
  severity: critical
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
  title: A certificate has expired or is not yet valid
  persistent: true
  count: 2
  for: 3s
  ends_after: 3m
  causes:
    - {problems: [ClockSkew]}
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
  title: This node's clock differs from another's
  count: 2
  ends_after: 3m
  meaning: >-
    Clocks that differ make new certificates and tokens seem not yet valid, and make logs hard to compare.
  advice:
    - Run `timedatectl` and `chronyc tracking` on both nodes, and mend the time service of the one that is off.
  fix:
    - etcd also reports drift when a peer is merely slow. If the clocks agree, check the load and the network.
