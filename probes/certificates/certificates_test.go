package certificates

import (
	"crypto/x509"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func TestNoticeFollowsLifetime(t *testing.T) {
	now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		name           string
		lifetime, left time.Duration
		want           model.ProblemName
	}{
		{"a year, with two months left", 365 * nodetest.Day, 60 * nodetest.Day, ""},
		{"a year, with four weeks left", 365 * nodetest.Day, 28 * nodetest.Day, "CertificateExpiring"},
		{"ten years, with half a year left", 3650 * nodetest.Day, 180 * nodetest.Day, ""},
		{"a month, at its latest rotation", 30 * nodetest.Day, 6 * nodetest.Day, ""},
		{"a month, not rotated", 30 * nodetest.Day, 2 * nodetest.Day, "CertificateExpiring"},
		{"twelve hours, at its rotation", 12 * time.Hour, 6 * time.Hour, ""},
		{"expired", 365 * nodetest.Day, -time.Second, "CertificateExpired"},
		{"issued by a clock a little ahead", nodetest.Day, nodetest.Day + 10*time.Second, ""},
		{"not yet valid", nodetest.Day, nodetest.Day + time.Hour, "CertificateExpired"},
	} {
		certificate := &x509.Certificate{NotBefore: now.Add(c.left - c.lifetime), NotAfter: now.Add(c.left)}
		if got, _ := JudgeDates(certificate, "It", now); got.Problem != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.Problem, c.want)
		}
	}
}

func TestServedCertificateIsJudgedAndRemembered(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Speedup = 1
	expired := nodetest.Issue(nil, -365*nodetest.Day, -nodetest.Day)
	n.WritePair("/pki/serving", nodetest.Valid(nil))
	n.WritePair("/pki/kubelet-client", nodetest.Issue(nil, -360*nodetest.Day, 5*nodetest.Day))
	n.SetPods(nodetest.Pod(model.APIServer, "tls-cert-file=/pki/serving.crt", "kubelet-client-certificate=/pki/kubelet-client.crt"))
	api := nodetest.Serve(t, n.Config.APIServerAddress, expired, nodetest.Healthy)
	p := Spec.New(n.Env())

	for _, state := range []string{"up", "down"} {
		var got []model.Symptom
		if got = p.Check(t.Context()).Snapshots[0].Symptoms; len(got) != 2 {
			t.Fatalf("%s: got %+v", state, got)
		}
		if served := got[0]; served.Problem != "CertificateExpired" || served.Subject != n.Config.APIServerAddress ||
			!served.Since.Equal(expired.Leaf.NotAfter) || !strings.Contains(nodetest.TextOf(served), "/pki/serving.crt already holds a later certificate") {
			t.Errorf("%s: got %+v", state, served)
		}
		if file := got[1]; file.Problem != "CertificateExpiring" || file.Subject != "/pki/kubelet-client.crt" {
			t.Errorf("%s: got %+v", state, file)
		}
		api.Close()
	}
	if logged := api.Errors.String(); logged != "" {
		t.Errorf("the server logged: %s", logged)
	}
}

func TestAnUnreadCertificateFailsTheSourceAndEndsNoFinding(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.WritePair("/pki/client", nodetest.Issue(nil, -365*nodetest.Day, -nodetest.Day))
	n.SetPods(nodetest.Pod(model.APIServer, "kubelet-client-certificate=/pki/client.crt"))
	nodetest.Serve(t, n.Config.APIServerAddress, nodetest.Valid(nil), nodetest.Healthy)
	p := Spec.New(n.Env())
	if seen := p.Check(t.Context()); seen.Blind != nil {
		t.Fatal(seen.Blind)
	}
	for _, lose := range []func(){func() { n.Write("/pki/client.crt", "") }, func() { nodetest.OK(t, os.Remove(n.Path("/pki/client.crt"))) }} {
		lose()
		if seen := p.Check(t.Context()); seen.Blind == nil || len(seen.Snapshots[0].Symptoms) != 1 {
			t.Errorf("got %+v", seen)
		}
	}
}

func TestARestartIsAdvisedOnlyForACertificateThatFitsItsKey(t *testing.T) {
	n := nodetest.NewNode(t)
	n.WritePair("/pki/new", nodetest.Valid(nil))
	n.WritePair("/pki/old", nodetest.Valid(nil))
	p := &check{env: n.Env()}
	for key, want := range map[string]string{"/pki/new.key": "one node at a time", "/pki/old.key": "would not start again"} {
		server := servedCertificate{component: model.APIServer, file: "/pki/new.crt", key: key}
		if advice := p.renewedOnDisk(&server, nodetest.Issue(nil, -2*nodetest.Day, -nodetest.Day).Leaf); len(advice) != 1 || !strings.Contains(advice[0], want) {
			t.Errorf("with %s: %q", key, advice)
		}
	}
}
