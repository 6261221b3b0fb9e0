package nodetest

import (
	"crypto/tls"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/dial"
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
	c := &EtcdCluster{CA: Valid(nil)}
	c.Client = Valid(c.CA)
	n.WritePair(EtcdPKI+"/ca", c.CA)
	n.WritePair(EtcdPKI+"/healthcheck-client", c.Client)
	n.WritePair(host.KubeadmPKI+"/apiserver-etcd-client", c.Client)
	var servers []string
	for range size {
		servers = append(servers, "https://"+c.add(t, n).Client)
	}
	for _, m := range c.Members {
		c.start(t, n, m, extraFlags...)
	}
	// As on kubeadm's first node, the manifest knows of no later member.
	first := c.Members[0]
	c.Etcd = Pod(model.Etcd, append(first.flags(extraFlags...), "initial-cluster="+first.Name+"=https://"+first.peer)...)
	c.APIServer = Pod(model.APIServer, "etcd-servers="+strings.Join(servers, ","), "etcd-cafile="+EtcdPKI+"/ca.crt",
		"etcd-certfile="+host.KubeadmPKI+"/apiserver-etcd-client.crt", "etcd-keyfile="+host.KubeadmPKI+"/apiserver-etcd-client.key")
	n.SetPods(c.Etcd, c.APIServer)
	for _, m := range c.Members {
		m.awaitServing(t)
	}
	return c
}

// AddLearner starts a member without a vote, and returns its manifest.
func (c *EtcdCluster) AddLearner(t *testing.T, n *Node) model.StaticPod {
	m := c.add(t, n)
	leader := dial.Conn{Endpoint: host.Endpoint{Address: c.Members[0].Client, Secure: true, GRPC: true}, Identity: c.Client}
	defer leader.Close()
	request := &etcdserverpb.MemberAddRequest{PeerURLs: []string{"https://" + m.peer}, IsLearner: true}
	OK(t, leader.Call(t.Context(), &dial.Trace{}, "add", etcdserverpb.Cluster_MemberAdd_FullMethodName, time.Minute, request, &etcdserverpb.MemberAddResponse{}))
	c.start(t, n, m, "initial-cluster-state=existing")
	m.awaitServing(t)
	return Pod(model.Etcd, m.flags()...)
}

func (c *EtcdCluster) add(t *testing.T, n *Node) *EtcdProcess {
	m := &EtcdProcess{Name: fmt.Sprint("member-", len(c.Members)), Client: ClosedAddress(t), peer: ClosedAddress(t), metrics: ClosedAddress(t)}
	c.Members = append(c.Members, m)
	c.Certify(n, m, host.Endpoint{Address: m.Client}.Host())
	n.WritePair(EtcdPKI+"/peer-"+m.Name, Valid(c.CA, host.LoopbackAddress, host.Endpoint{Address: m.peer}.Host()))
	return m
}

func (m *EtcdProcess) flags(extra ...string) []string {
	return append([]string{
		"name=" + m.Name, "data-dir=/data/" + m.Name, "unsafe-no-fsync=true",
		"listen-client-urls=https://" + m.Client, "advertise-client-urls=https://" + m.Client,
		"listen-peer-urls=https://" + m.peer, "initial-advertise-peer-urls=https://" + m.peer,
		"listen-metrics-urls=http://" + m.metrics,
		"client-cert-auth=true", "trusted-ca-file=" + EtcdPKI + "/ca.crt", "peer-trusted-ca-file=" + EtcdPKI + "/ca.crt",
		"cert-file=" + EtcdPKI + "/" + m.Name + ".crt", "key-file=" + EtcdPKI + "/" + m.Name + ".key",
		"peer-cert-file=" + EtcdPKI + "/peer-" + m.Name + ".crt", "peer-key-file=" + EtcdPKI + "/peer-" + m.Name + ".key",
	}, extra...)
}

func (c *EtcdCluster) start(t *testing.T, n *Node, m *EtcdProcess, extraFlags ...string) {
	var initial []string
	for _, member := range c.Members {
		initial = append(initial, member.Name+"=https://"+member.peer)
	}
	m.Command = exec.CommandContext(t.Context(), testenv.Tool(t, "etcd"), "--initial-cluster="+strings.Join(initial, ","))
	for _, flag := range m.flags(extraFlags...) {
		m.Command.Args = append(m.Command.Args, "--"+strings.Replace(flag, "=/", "="+n.Path("/")+"/", 1))
	}
	m.Command.Stderr = &m.Log
	OK(t, m.Command.Start())
	m.Kill = sync.OnceFunc(func() { _, _ = m.Command.Process.Kill(), m.Command.Wait() })
	t.Cleanup(m.Kill)
}

// awaitServing waits past "ready", which etcd says before it loads a key pair that a test may replace.
func (m *EtcdProcess) awaitServing(t *testing.T) {
	testenv.Eventually(t, m.Name+" serving", func() bool { return strings.Contains(m.Log.String(), "serving client ") })
}

// PublishedMember is the state that the check last published, or nil.
func (n *Node) PublishedMember() (member *model.EtcdMember) {
	n.locked(func() { member = n.member })
	return member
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
