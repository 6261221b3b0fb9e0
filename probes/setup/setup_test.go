package setup

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

func kubeletIdentity(n *hosttree.Node, name string, end time.Time) {
	certificate, _ := n.Credentials(name, end)
	n.Write("/etc/kubernetes/kubelet.conf", "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n"+
		"clusters: [{name: c, cluster: {server: 'https://a'}}]\nusers: [{name: u, user: {client-certificate-data: "+
		base64.StdEncoding.EncodeToString([]byte(certificate))+"}}]\n")
}

func TestInvariants(t *testing.T) {
	const pki, swaps = "/etc/kubernetes/pki/", "Filename Type Size Used Priority\n/dev/sda3 partition 4 0 -2\n"
	later, yesterday := time.Now().AddDate(0, 6, 0), time.Now().AddDate(0, 0, -1)
	pair := func(n *hosttree.Node) {
		certificate, key := n.Credentials("api", later)
		n.Write(pki+"a.crt", certificate)
		n.Write(pki+"a.key", key)
		n.AddPod(model.APIServer, "tls-cert-file="+pki+"a.crt", "tls-private-key-file="+pki+"a.key")
	}
	trusting := func(n *hosttree.Node, server string, isRight bool) {
		certificate, _ := n.Credentials("api", later)
		n.Write(pki+"a.crt", certificate)
		if !isRight {
			certificate, _ = n.Credentials("api", later)
		}
		n.Write(pki+"ca.crt", certificate)
		n.AddPod(model.APIServer, "tls-cert-file="+pki+"a.crt", "client-ca-file="+pki+"ca.crt", "secure-port=6443")
		n.Write("/etc/kubernetes/kubelet.conf", "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n"+
			"clusters: [{name: c, cluster: {server: '"+server+"', certificate-authority: pki/ca.crt}}]\nusers: [{name: u, user: {client-certificate: client.crt}}]\n")
	}
	for _, c := range []struct {
		name   string
		change func(*hosttree.Node)
		// want is a part of the only summary, or empty for none.
		want string
	}{
		{"a healthy node", func(n *hosttree.Node) { pair(n); kubeletIdentity(n, "system:node:cp-1", later) }, ""},
		{"a tab in the kubelet's file", func(n *hosttree.Node) { n.Write(hosttree.KubeletConfig, "kind: KubeletConfiguration\n\ta: b\n") }, "cannot be parsed at line 2"},
		{"a repeated key", func(n *hosttree.Node) {
			n.Write(hosttree.KubeletConfig, "kind: KubeletConfiguration\nkind: KubeletConfiguration\n")
		}, ""},
		{"the kubelet's file is gone", func(n *hosttree.Node) { n.Remove(hosttree.KubeletConfig) }, "config.yaml is missing"},
		{"swap", func(n *hosttree.Node) { n.Write("/proc/swaps", swaps) }, "Swap is on (/dev/sda3)"},
		{"swap that is allowed", func(n *hosttree.Node) {
			n.Write("/proc/swaps", swaps)
			n.Write(hosttree.KubeletConfig, "kind: KubeletConfiguration\nfailSwapOn: false\n")
		}, ""},
		{"a bracket is missing", func(n *hosttree.Node) { n.Write(hosttree.ContainerdConfig, "version = 2\n[plugins\n") }, "config.toml cannot be parsed at line 2"},
		{"CRI is off", func(n *hosttree.Node) { n.Write(hosttree.ContainerdConfig, `disabled_plugins = ["cri"]`) }, "disabled_plugins"},
		{"another socket", func(n *hosttree.Node) {
			n.Write(hosttree.ContainerdConfig, "version = 2\n[grpc]\naddress = \"/run/c.sock\"")
		}, "socket at /run/c.sock"},
		{"runc is gone", func(n *hosttree.Node) { n.Remove("/usr/sbin/runc") }, "runc is missing"},
		{"the runtime lies elsewhere", func(n *hosttree.Node) { n.Remove("/usr") }, ""},
		{"no CNI", func(n *hosttree.Node) { n.Remove("/etc/cni/net.d/10-pods.conflist") }, "holds no CNI configuration"},
		{"a new host name", func(n *hosttree.Node) { kubeletIdentity(n, "system:node:old", later) }, "name cp-1, but the kubelet's certificate is for the node old"},
		{"an expired kubeconfig", func(n *hosttree.Node) { kubeletIdentity(n, "system:node:cp-1", yesterday) }, "kubelet.conf expired"},
		{"another key", func(n *hosttree.Node) {
			pair(n)
			_, key := n.Credentials("api", later)
			n.Write(pki+"a.key", key)
		}, "a.key does not match the certificate /etc/kubernetes/pki/a.crt"},
		{"a file is gone", func(n *hosttree.Node) { pair(n); n.Remove(pki + "a.crt") }, "a.crt, which does not exist on the host (--tls-cert-file, kube-apiserver.yaml line 10)"},
		{"a file is not mounted", func(n *hosttree.Node) {
			n.Write("/etc/audit.yaml", "")
			n.AddPod(model.APIServer, "audit-policy-file=/etc/audit.yaml")
		}, "no volume mounts it"},
		{"a file of the image", func(n *hosttree.Node) { n.AddPod(model.APIServer, "oidc-ca-file=/certs/ca.pem") }, ""},
		{"an authority runs out", func(n *hosttree.Node) {
			certificate, _ := n.Credentials("ca", time.Now().AddDate(0, 0, 9))
			n.Write(pki+"ca.crt", certificate)
			n.AddPod(model.APIServer, "client-ca-file="+pki+"ca.crt")
		}, "authority in /etc/kubernetes/pki/ca.crt expires"},
		{"another cluster's authority", func(n *hosttree.Node) { trusting(n, "https://localhost:6443", false) }, "kubelet.conf did not sign the API server's certificate"},
		{"the right authority", func(n *hosttree.Node) { trusting(n, "https://localhost:6443", true) }, ""},
		{"the authority of a balancer", func(n *hosttree.Node) { trusting(n, "https://localhost:8443", false) }, ""},
		{"another cluster's client", func(n *hosttree.Node) {
			trusting(n, "https://localhost:6443", true)
			client, _ := n.Credentials("system:node:cp-1", later)
			n.Write("/etc/kubernetes/client.crt", client)
		}, "client.crt was not signed by the CA that the API server trusts"},
		{"an old address", func(n *hosttree.Node) { n.AddPod(model.Etcd, "listen-peer-urls=https://203.0.113.9:2380") }, "203.0.113.9, which is on none"},
		{"an address behind NAT", func(n *hosttree.Node) { n.AddPod(model.APIServer, "advertise-address=203.0.113.9") }, ""},
		{"a wrong port", func(n *hosttree.Node) {
			n.AddPod(model.Etcd, "listen-client-urls=https://127.0.0.1:2379")
			n.AddPod(model.APIServer, "etcd-servers=https://127.0.0.1:1")
		}, "dials etcd at 127.0.0.1:1, but etcd listens on 127.0.0.1:2379"},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := hosttree.New(t)
			kubeletIdentity(n, "system:node:cp-1", later)
			check := Spec.New(&probes.Env{Host: n.View()})
			// The first look is remembered, and the change must not be hidden by that.
			if first := check.Check(t.Context()); len(first.Snapshots[0].Symptoms) > 0 {
				t.Fatalf("before the change: %+v", first)
			}
			n.Now = n.Now.Add(time.Second)
			c.change(n)
			var got []string
			for _, symptom := range check.Check(t.Context()).Snapshots[0].Symptoms {
				got = append(got, safetext.Public(symptom.Summary))
			}
			if len(got) > 1 || (len(got) == 0) != (c.want == "") || !strings.Contains(strings.Join(got, ""), c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
