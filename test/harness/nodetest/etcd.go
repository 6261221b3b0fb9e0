package nodetest

import (
	"crypto/tls"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// EtcdPKI is where kubeadm keeps the certificates of etcd.
const EtcdPKI = host.KubeadmPKI + "/etcd"

// EtcdCluster is real etcd with TLS on loopback. The first member is the node's.
type EtcdCluster struct {
	CA, Client *tls.Certificate
	Members    []*EtcdProcess
	// Etcd and apiServer are the node's manifests.
	Etcd, APIServer model.StaticPod
}

// EtcdProcess is one member.
type EtcdProcess struct {
	Name, Client, peer, metrics string
	Log                         lockedBuffer
	Command                     *exec.Cmd
	Kill                        func()
}

// StartEtcd starts a cluster, and gives the node its manifests.
func StartEtcd(t *testing.T, n *Node, size int, extraFlags ...string) *EtcdCluster {
	program := testenv.Tool(t, "etcd")
	c := &EtcdCluster{CA: Valid(nil)}
	c.Client = Valid(c.CA)
	n.WritePair(EtcdPKI+"/ca", c.CA)
	n.WritePair(EtcdPKI+"/healthcheck-client", c.Client)
	n.WritePair(host.KubeadmPKI+"/apiserver-etcd-client", c.Client)
	var initial, servers []string
	for i := range size {
		m := &EtcdProcess{Name: fmt.Sprint("member-", i), Client: ClosedAddress(t), peer: ClosedAddress(t), metrics: ClosedAddress(t)}
		c.Members = append(c.Members, m)
		c.Certify(n, m, host.Endpoint{Address: m.Client}.Host())
		n.WritePair(EtcdPKI+"/peer-"+m.Name, Valid(c.CA, host.LoopbackAddress, host.Endpoint{Address: m.peer}.Host()))
		initial, servers = append(initial, m.Name+"=https://"+m.peer), append(servers, "https://"+m.Client)
	}
	for i, m := range c.Members {
		flags := append([]string{
			"name=" + m.Name, "data-dir=/data/" + m.Name, "unsafe-no-fsync=true",
			"listen-client-urls=https://" + m.Client, "advertise-client-urls=https://" + m.Client,
			"listen-peer-urls=https://" + m.peer, "initial-advertise-peer-urls=https://" + m.peer,
			"listen-metrics-urls=http://" + m.metrics,
			"client-cert-auth=true", "trusted-ca-file=" + EtcdPKI + "/ca.crt", "peer-trusted-ca-file=" + EtcdPKI + "/ca.crt",
			"cert-file=" + EtcdPKI + "/" + m.Name + ".crt", "key-file=" + EtcdPKI + "/" + m.Name + ".key",
			"peer-cert-file=" + EtcdPKI + "/peer-" + m.Name + ".crt", "peer-key-file=" + EtcdPKI + "/peer-" + m.Name + ".key",
		}, extraFlags...)
		if i == 0 {
			// As on kubeadm's first node, the manifest knows of no later member.
			c.Etcd = Pod(model.Etcd, append(slices.Clone(flags), "initial-cluster="+initial[0])...)
		}
		m.Command = exec.CommandContext(t.Context(), program, "--initial-cluster="+strings.Join(initial, ","))
		for _, flag := range flags {
			m.Command.Args = append(m.Command.Args, "--"+strings.Replace(flag, "=/", "="+n.Path("/")+"/", 1))
		}
		m.Command.Stderr = &m.Log
		OK(t, m.Command.Start())
		m.Kill = sync.OnceFunc(func() { _, _ = m.Command.Process.Kill(), m.Command.Wait() })
		t.Cleanup(m.Kill)
	}
	c.APIServer = Pod(model.APIServer, "etcd-servers="+strings.Join(servers, ","), "etcd-cafile="+EtcdPKI+"/ca.crt",
		"etcd-certfile="+host.KubeadmPKI+"/apiserver-etcd-client.crt", "etcd-keyfile="+host.KubeadmPKI+"/apiserver-etcd-client.key")
	n.SetPods(c.Etcd, c.APIServer)
	for _, m := range c.Members {
		// It says that it is ready before it loads its key pair, which a test may replace.
		testenv.Eventually(t, m.Name+" serving", func() bool { return strings.Contains(m.Log.String(), "serving client ") })
	}
	return c
}

// Certify gives a member its serving certificate, which etcd reads at each handshake.
func (c *EtcdCluster) Certify(n *Node, m *EtcdProcess, names ...string) {
	n.WritePair(EtcdPKI+"/"+m.Name, Valid(c.CA, names...))
}

// AwaitMember waits for the check to publish the member's state.
func (n *Node) AwaitMember(want model.EtcdMember) {
	n.T.Helper()
	testenv.Eventually(n.T, fmt.Sprintf("member %+v", want), func() (same bool) {
		n.locked(func() { same = n.member != nil && *n.member == want })
		return same
	})
}
