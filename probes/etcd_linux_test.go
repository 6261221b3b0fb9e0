package probes

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

const etcdPKI = kubeadmPKI + "/etcd"

// etcdCluster is real etcd with TLS on loopback. The first member is the node's.
type etcdCluster struct {
	ca, client *tls.Certificate
	members    []*etcdProcess
	// etcd and apiServer are the node's manifests.
	etcd, apiServer model.StaticPod
}

type etcdProcess struct {
	name, client, peer, metrics string
	log                         lockedBuffer
	command                     *exec.Cmd
	kill                        func()
}

func startEtcd(t *testing.T, n *node, size int, extraFlags ...string) *etcdCluster {
	program := testenv.Tool(t, "etcd")
	c := &etcdCluster{ca: valid(nil)}
	c.client = valid(c.ca)
	n.writePair(etcdPKI+"/ca", c.ca)
	n.writePair(etcdPKI+"/healthcheck-client", c.client)
	n.writePair(kubeadmPKI+"/apiserver-etcd-client", c.client)
	var initial, servers []string
	for i := range size {
		m := &etcdProcess{name: fmt.Sprint("member-", i), client: closedAddress(t), peer: closedAddress(t), metrics: closedAddress(t)}
		c.members = append(c.members, m)
		c.certify(n, m, target{address: m.client}.host())
		n.writePair(etcdPKI+"/peer-"+m.name, valid(c.ca, loopbackAddress, target{address: m.peer}.host()))
		initial, servers = append(initial, m.name+"=https://"+m.peer), append(servers, "https://"+m.client)
	}
	for i, m := range c.members {
		flags := append([]string{
			"name=" + m.name, "data-dir=/data/" + m.name, "unsafe-no-fsync=true",
			"listen-client-urls=https://" + m.client, "advertise-client-urls=https://" + m.client,
			"listen-peer-urls=https://" + m.peer, "initial-advertise-peer-urls=https://" + m.peer,
			"listen-metrics-urls=http://" + m.metrics,
			"client-cert-auth=true", "trusted-ca-file=" + etcdPKI + "/ca.crt", "peer-trusted-ca-file=" + etcdPKI + "/ca.crt",
			"cert-file=" + etcdPKI + "/" + m.name + ".crt", "key-file=" + etcdPKI + "/" + m.name + ".key",
			"peer-cert-file=" + etcdPKI + "/peer-" + m.name + ".crt", "peer-key-file=" + etcdPKI + "/peer-" + m.name + ".key",
		}, extraFlags...)
		if i == 0 {
			// As on kubeadm's first node, the manifest knows of no later member.
			c.etcd = pod(model.Etcd, append(slices.Clone(flags), "initial-cluster="+initial[0])...)
		}
		m.command = exec.CommandContext(t.Context(), program, "--initial-cluster="+strings.Join(initial, ","))
		for _, flag := range flags {
			m.command.Args = append(m.command.Args, "--"+strings.Replace(flag, "=/", "="+n.path("/")+"/", 1))
		}
		m.command.Stderr = &m.log
		ok(t, m.command.Start())
		m.kill = sync.OnceFunc(func() { _, _ = m.command.Process.Kill(), m.command.Wait() })
		t.Cleanup(m.kill)
	}
	c.apiServer = pod(model.APIServer, "etcd-servers="+strings.Join(servers, ","), "etcd-cafile="+etcdPKI+"/ca.crt",
		"etcd-certfile="+kubeadmPKI+"/apiserver-etcd-client.crt", "etcd-keyfile="+kubeadmPKI+"/apiserver-etcd-client.key")
	n.setPods(c.etcd, c.apiServer)
	for _, m := range c.members {
		// It says that it is ready before it loads its key pair, which a test may replace.
		testenv.Eventually(t, m.name+" serving", func() bool { return strings.Contains(m.log.String(), "serving client ") })
	}
	return c
}

// certify gives a member its serving certificate, which etcd reads at each handshake.
func (c *etcdCluster) certify(n *node, m *etcdProcess, names ...string) {
	n.writePair(etcdPKI+"/"+m.name, valid(c.ca, names...))
}

// awaitFindings waits until diagnosis, given every snapshot so far, has active
// findings that satisfy done. It stretches time back to the probe's real pace.
func (w *watched) awaitFindings(n *node, what string, done func([]model.Finding) bool) (findings []model.Finding) {
	w.t.Helper()
	problems, judged := catalog.Builtin(), 0
	testenv.Eventually(w.t, what, func() bool {
		snapshots := w.snapshots()
		if len(snapshots) == judged {
			return false
		}
		judged = len(snapshots)
		start := snapshots[0].Time
		stretch := func(at time.Time) time.Time { return start.Add(at.Sub(start) * n.config.speedup) }
		engine := engine.New(engine.Config{Catalog: problems, Node: "node"})
		for _, snapshot := range snapshots {
			snapshot.Time, snapshot.Symptoms = stretch(snapshot.Time), slices.Clone(snapshot.Symptoms)
			for i := range snapshot.Symptoms {
				snapshot.Symptoms[i].Time, snapshot.Symptoms[i].Since = snapshot.Time, stretch(snapshot.Symptoms[i].Since)
			}
			engine.Observe(snapshot)
		}
		all := engine.Conclude(map[string]time.Time{"node": stretch(snapshots[judged-1].Time)}).Findings
		findings = slices.DeleteFunc(all, func(f model.Finding) bool { return !f.Active() })
		return done(findings)
	})
	return findings
}

func having(problem model.ProblemName, words string) func([]model.Finding) bool {
	return func(findings []model.Finding) bool {
		return slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Problem == problem && strings.Contains(f.Summary, words) })
	}
}

func (n *node) awaitMember(want model.EtcdMember) {
	n.t.Helper()
	testenv.Eventually(n.t, fmt.Sprintf("member %+v", want), func() (same bool) {
		n.locked(func() { same = n.member != nil && *n.member == want })
		return same
	})
}

func TestEtcdLosesOneMemberThenQuorum(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	c := startEtcd(t, n, 3)
	w := n.start(NewEtcd)
	w.awaitWorking(model.Etcd)
	w.awaitStatus(model.SourceOK, "3 of the API server's 3 endpoints answer")
	n.awaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 3})
	n.start(NewCertificates).awaitStatus(model.SourceOK, "checked")
	if logged := c.members[0].log.String(); strings.Contains(logged, "rejected connection on client") {
		t.Errorf("the probes made etcd complain:\n%s", logged)
	}

	c.members[2].kill()
	findings := w.awaitFindings(n, "one member down", func(all []model.Finding) bool {
		return len(all) == 2 && having("EtcdMemberDown", "member-2 is down, or cut off from this node; quorum is kept")(all) &&
			having("EtcdUnreachable", c.members[2].client+" refuses connections")(all)
	})
	for _, finding := range findings {
		if finding.Severity != model.Info {
			t.Errorf("what may be a planned reboot is %s: %s", finding.Severity, finding.Summary)
		}
	}

	c.members[1].kill()
	findings = w.awaitFindings(n, "quorum lost", having("EtcdQuorumLost", "1 of 3 members"))
	if first := findings[0].Problem; first != "EtcdQuorumLost" && first != "EtcdMemberDown" {
		t.Errorf("the report opens with %s", first)
	}
	n.awaitMember(model.EtcdMember{Name: "member-0", ExpectedMembers: 3})
}

func TestEtcdEndpointCertificates(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	c := startEtcd(t, n, 3)
	misnamed, foreign := c.members[1], c.members[2]
	c.certify(n, misnamed, "etcd-0.example.com", "192.0.2.1")
	n.writePair(etcdPKI+"/"+foreign.name, valid(valid(nil), target{address: foreign.client}.host()))
	w := n.start(NewEtcd)
	words := "asked for as " + target{address: misnamed.client}.host() + ", but its certificate is for etcd-0.example.com, 192.0.2.1"
	w.awaitFindings(n, "a wrong name and a foreign CA", func(all []model.Finding) bool {
		return len(all) == 2 && having("CertificateNameMismatch", words)(all) && having("CertificateRejected", foreign.client)(all)
	})
	w.stop()

	n.writePair(kubeadmPKI+"/apiserver-etcd-client", valid(valid(nil)))
	n.start(NewEtcd).awaitSymptom("CertificateRejected", c.members[0].client+" rejects the API server's TLS handshake")
}

func TestEtcdOverQuota(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	c := startEtcd(t, n, 3, "quota-backend-bytes=1048576")
	writer := link{target: target{address: c.members[0].client, secure: true, grpc: true}, identity: c.client}
	defer writer.close()
	put := append(encodeField(1, []byte("key")), encodeField(2, make([]byte, 200<<10))...)
	testenv.Eventually(t, "a refused write", func() bool {
		_, err := writer.call(t.Context(), &trace{config: &Config{}}, "put", "/etcdserverpb.KV/Put", put, time.Minute)
		return err != nil && strings.Contains(err.Error(), "database space exceeded")
	})
	w := n.start(NewEtcd)
	w.awaitFindings(n, "the quota alone", func(all []model.Finding) bool {
		return len(all) == 1 && having("EtcdNoSpace", "exceeded its quota")(all)
	})
	n.awaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 3})
}

func TestOwnEtcdMember(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	c := startEtcd(t, n, 1)
	own := c.members[0]

	// A closed metrics port is not a member that is down.
	moved := c.etcd
	moved.Flags = append(slices.Clone(moved.Flags), pod(model.Etcd, "listen-metrics-urls=http://"+closedAddress(t)).Flags...)
	n.setPods(moved)
	w := n.start(NewEtcd)
	w.awaitStatus(model.SourceFailing, "does not show its health")
	w.awaitWorking(model.Etcd)

	n.setPods(c.etcd)
	ok(t, own.command.Process.Signal(syscall.SIGSTOP))
	w.awaitSymptom("EtcdMemberDown", "the TLS handshake hangs")
	ok(t, own.command.Process.Signal(syscall.SIGCONT))
	w.awaitWorking(model.Etcd)

	const alarmAction, alarmMember, alarmType, activate, corrupt = 1 << 3, 2 << 3, 3 << 3, 1, 2
	admin := link{target: target{address: own.client, secure: true, grpc: true}, identity: c.client}
	defer admin.close()
	must(admin.call(t.Context(), &trace{config: &Config{}}, "alarm", "/etcdserverpb.Maintenance/Alarm",
		[]byte{alarmAction, activate, alarmMember, 1, alarmType, corrupt}, time.Minute))
	w.awaitSymptom("EtcdDataCorrupt", "the data of member 1 differs")

	n.setPods()
	own.kill()
	w.awaitFindings(n, "the member down without its manifest", having("EtcdMemberDown", "refuses connections"))
	n.awaitMember(model.EtcdMember{Name: "member-0", ExpectedMembers: 1})
}

func TestEtcdWithoutReadableKeys(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	c := startEtcd(t, n, 1)
	blindfolded := c.etcd
	blindfolded.Mounts = []model.Mount{{Container: "etcd", HostPath: "/not-mounted", MountPath: etcdPKI}}
	n.setPods(blindfolded)
	w := n.start(NewEtcd)
	w.awaitStatus(model.SourceOK, "by its metrics port alone")
	w.awaitWorking(model.Etcd)

	blindfolded.Flags = slices.DeleteFunc(slices.Clone(blindfolded.Flags), func(f model.Flag) bool { return f.Name == "listen-metrics-urls" })
	n.setPods(blindfolded)
	w.awaitStatus(model.SourceFailing, "no client certificate for etcd")
	if logged := c.members[0].log.String(); strings.Contains(logged, "rejected connection") {
		t.Errorf("the probe made etcd complain:\n%s", logged)
	}
}

func TestEtcdWithUnreadableConfiguration(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	c := startEtcd(t, n, 1)
	hidden := pod(model.Etcd, "config-file=/hidden/config")
	n.setPods(hidden, c.apiServer)
	w := n.start(NewEtcd)
	w.awaitWorking(model.Etcd)
	n.awaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 1})

	// Without an endpoint on loopback nothing says where the member is.
	p := etcdProbe{survey: survey{config: n.config.withDefaults()}, layout: &layout{unseen: syscall.EACCES}}
	p.survey.layout, p.survey.at, p.survey.pods = p.layout, time.Now(), n.config.StaticPods()
	p.endpoints.configure(p.survey.config, n.survey().apiServer)
	defer p.close()
	if seen := p.check(t.Context()); !errors.Is(seen.blind, syscall.EACCES) {
		t.Errorf("an endpoint hides the unseen member: %+v", seen)
	}
}
