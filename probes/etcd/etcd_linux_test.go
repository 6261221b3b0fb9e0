package etcd

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/certificates"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/test/harness/nodetest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func having(problem model.ProblemName, words string) func([]model.Finding) bool {
	return func(findings []model.Finding) bool {
		return slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Problem == problem && strings.Contains(f.Summary, words) })
	}
}

func TestEtcdLosesOneMemberThenQuorum(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 3)
	w := n.Start(Spec)
	w.AwaitWorking(model.Etcd)
	w.AwaitStatus(model.SourceOK, "3 of the API server's 3 endpoints answer")
	n.AwaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 3})
	n.Start(certificates.Spec).AwaitStatus(model.SourceOK, "checked")
	if logged := c.Members[0].Log.String(); strings.Contains(logged, "rejected connection on client") {
		t.Errorf("the probes made etcd complain:\n%s", logged)
	}

	c.Members[2].Kill()
	findings := w.AwaitFindings(n, "one member down", func(all []model.Finding) bool {
		return len(all) == 2 && having("EtcdMemberDown", "member-2 is down: it refuses connections; quorum holds")(all) &&
			having("EtcdUnreachable", c.Members[2].Client+" refuses connections")(all)
	})
	for _, finding := range findings {
		if finding.Severity != model.Info {
			t.Errorf("what may be a planned reboot is %s: %s", finding.Severity, finding.Summary)
		}
	}

	c.Members[1].Kill()
	findings = w.AwaitFindings(n, "quorum lost", having("EtcdQuorumLost", "member-1 and member-2 are down at once"))
	if first := findings[0].Problem; first != "EtcdQuorumLost" && first != "EtcdMemberDown" {
		t.Errorf("the report opens with %s", first)
	}
	n.AwaitMember(model.EtcdMember{Name: "member-0", ExpectedMembers: 3})
}

// etcd counts a frozen peer as connected for a long time.
func TestAFrozenPeerIsNoticed(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 3)
	w := n.Start(Spec)
	w.AwaitWorking(model.Etcd)
	nodetest.OK(t, c.Members[2].Command.Process.Signal(syscall.SIGSTOP))
	w.AwaitSymptom("EtcdMemberDown", "member-2 is down: it accepts connections, but the TLS handshake hangs")
}

func TestOneOfTwoMembersHasNoQuorum(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 2)
	w := n.Start(Spec)
	n.AwaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 2})
	c.Members[1].Kill()
	w.AwaitFindings(n, "quorum lost", having("EtcdQuorumLost", "member-1 is down"))
}

func TestALearnerDoesNotCountTowardsQuorum(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 1)
	learner := c.AddLearner(t, n)
	voter := n.Start(Spec)
	n.AwaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 1})
	voter.Stop()

	n.SetPods(learner)
	w := n.Start(Spec)
	if members := w.AwaitWorking(model.Etcd).EtcdMembers; members != 0 || n.PublishedMember() != nil {
		t.Errorf("a learner counts %d members, and publishes %+v", members, n.PublishedMember())
	}
	c.Members[1].Kill()
	w.AwaitSymptom("EtcdMemberDown", "This node's etcd member is down")
	if member := n.PublishedMember(); member != nil {
		t.Errorf("a learner that is down publishes %+v", member)
	}
}

func TestEtcdEndpointCertificates(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 3)
	misnamed, foreign := c.Members[1], c.Members[2]
	c.Certify(n, misnamed, "etcd-0.example.com", "192.0.2.1")
	n.WritePair(nodetest.EtcdPKI+"/"+foreign.Name, nodetest.Valid(nodetest.Valid(nil), host.Endpoint{Address: foreign.Client}.Host()))
	w := n.Start(Spec)
	words := "asked for as " + host.Endpoint{Address: misnamed.Client}.Host() + ", but its certificate is for etcd-0.example.com, 192.0.2.1"
	w.AwaitFindings(n, "a wrong name and a foreign CA", func(all []model.Finding) bool {
		return len(all) == 2 && having("CertificateNameMismatch", words)(all) && having("CertificateRejected", foreign.Client)(all)
	})
	w.Stop()

	n.WritePair(host.KubeadmPKI+"/apiserver-etcd-client", nodetest.Valid(nodetest.Valid(nil)))
	n.Start(Spec).AwaitSymptom("CertificateRejected", c.Members[0].Client+" rejects the API server's TLS handshake")
}

func TestEtcdOverQuota(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 3, "quota-backend-bytes=1048576")
	writer := dial.Conn{Endpoint: host.Endpoint{Address: c.Members[0].Client, Secure: true, GRPC: true}, Identity: c.Client}
	defer writer.Close()
	put := &etcdserverpb.PutRequest{Key: []byte("key"), Value: make([]byte, 200<<10)}
	testenv.Eventually(t, "a refused write", func() bool {
		err := writer.Call(t.Context(), &dial.Trace{}, "put", etcdserverpb.KV_Put_FullMethodName, time.Minute, put, &etcdserverpb.PutResponse{})
		return err != nil && strings.Contains(err.Error(), "database space exceeded")
	})
	w := n.Start(Spec)
	w.AwaitFindings(n, "the quota alone", func(all []model.Finding) bool {
		return len(all) == 1 && having("EtcdNoSpace", "exceeded its quota")(all)
	})
	n.AwaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 3})
}

func TestOwnEtcdMember(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 1)
	own := c.Members[0]

	// A closed metrics port is not a member that is down.
	moved := c.Etcd
	moved.Flags = append(slices.Clone(moved.Flags), nodetest.Pod(model.Etcd, "listen-metrics-urls=http://"+nodetest.ClosedAddress(t)).Flags...)
	n.SetPods(moved)
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceFailing, "does not show its health")
	w.AwaitWorking(model.Etcd)

	n.SetPods(c.Etcd)
	nodetest.OK(t, own.Command.Process.Signal(syscall.SIGSTOP))
	w.AwaitSymptom("EtcdMemberDown", "the TLS handshake hangs")
	nodetest.OK(t, own.Command.Process.Signal(syscall.SIGCONT))
	w.AwaitWorking(model.Etcd)

	alarm := &etcdserverpb.AlarmRequest{Action: etcdserverpb.AlarmRequest_ACTIVATE, MemberID: 1, Alarm: etcdserverpb.AlarmType_CORRUPT}
	admin := dial.Conn{Endpoint: host.Endpoint{Address: own.Client, Secure: true, GRPC: true}, Identity: c.Client}
	defer admin.Close()
	nodetest.OK(t, admin.Call(t.Context(), &dial.Trace{}, "alarm", etcdserverpb.Maintenance_Alarm_FullMethodName, time.Minute, alarm, &etcdserverpb.AlarmResponse{}))
	w.AwaitSymptom("EtcdDataCorrupt", "the data of member 1 differs")

	n.SetPods()
	own.Kill()
	w.AwaitFindings(n, "the member down without its manifest", having("EtcdMemberDown", "refuses connections"))
	n.AwaitMember(model.EtcdMember{Name: "member-0", ExpectedMembers: 1})
}

func TestEtcdWithoutReadableKeys(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 1)
	blindfolded := c.Etcd
	blindfolded.Mounts = []model.Mount{{Container: "etcd", HostPath: "/not-mounted", MountPath: nodetest.EtcdPKI}}
	n.SetPods(blindfolded)
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceOK, "by its metrics port alone")
	w.AwaitWorking(model.Etcd)

	blindfolded.Flags = slices.DeleteFunc(slices.Clone(blindfolded.Flags), func(f model.Flag) bool { return f.Name == "listen-metrics-urls" })
	n.SetPods(blindfolded)
	w.AwaitStatus(model.SourceFailing, "no client certificate for etcd")
	if logged := c.Members[0].Log.String(); strings.Contains(logged, "rejected connection") {
		t.Errorf("the probe made etcd complain:\n%s", logged)
	}
}

func TestEtcdWithUnreadableConfiguration(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	c := nodetest.StartEtcd(t, n, 1)
	hidden := nodetest.Pod(model.Etcd, "config-file=/hidden/config")
	n.SetPods(hidden, c.APIServer)
	w := n.Start(Spec)
	w.AwaitWorking(model.Etcd)
	n.AwaitMember(model.EtcdMember{Name: "member-0", Healthy: true, ExpectedMembers: 1})

	// Without an endpoint on loopback nothing says where the member is.
	p := check{env: n.Env()}
	node := &host.ControlPlane{APIServer: n.ControlPlane().APIServer, Unseen: syscall.EACCES}
	defer p.Close()
	if seen := p.checkParts(t.Context(), node); !errors.Is(seen.Blind, syscall.EACCES) {
		t.Errorf("an endpoint hides the unseen member: %+v", seen)
	}
}
