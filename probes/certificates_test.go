package probes

import (
	"crypto/x509"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func TestNoticeFollowsLifetime(t *testing.T) {
	now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		name           string
		lifetime, left time.Duration
		want           model.ProblemName
	}{
		{"a year, with two months left", 365 * day, 60 * day, ""},
		{"a year, with four weeks left", 365 * day, 28 * day, "CertificateExpiring"},
		{"ten years, with half a year left", 3650 * day, 180 * day, ""},
		{"a month, at its latest rotation", 30 * day, 6 * day, ""},
		{"a month, not rotated", 30 * day, 2 * day, "CertificateExpiring"},
		{"twelve hours, at its rotation", 12 * time.Hour, 6 * time.Hour, ""},
		{"expired", 365 * day, -time.Second, "CertificateExpired"},
		{"issued by a clock a little ahead", day, day + 10*time.Second, ""},
		{"not yet valid", day, day + time.Hour, "CertificateExpired"},
	} {
		certificate := &x509.Certificate{NotBefore: now.Add(c.left - c.lifetime), NotAfter: now.Add(c.left)}
		if got, _ := judgeDates(certificate, "It", now); got.Problem != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.Problem, c.want)
		}
	}
}

func TestServedCertificateIsJudgedAndRemembered(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.config.speedup = 1
	expired := issue(nil, -365*day, -day)
	n.writePair("/pki/serving", valid(nil))
	n.writePair("/pki/kubelet-client", issue(nil, -360*day, 5*day))
	n.setPods(pod(model.APIServer, "tls-cert-file=/pki/serving.crt", "kubelet-client-certificate=/pki/kubelet-client.crt"))
	api := serve(t, n.config.APIServerAddress, expired, healthy)
	p := NewCertificates(n.config).(*runner).probe

	for _, state := range []string{"up", "down"} {
		var got []model.Symptom
		if got = p.check(t.Context()).snapshots[0].Symptoms; len(got) != 2 {
			t.Fatalf("%s: got %+v", state, got)
		}
		if served := got[0]; served.Problem != "CertificateExpired" || served.Subject != n.config.APIServerAddress ||
			!served.Since.Equal(expired.Leaf.NotAfter) || !strings.Contains(textOf(served), "/pki/serving.crt already holds a later certificate") {
			t.Errorf("%s: got %+v", state, served)
		}
		if file := got[1]; file.Problem != "CertificateExpiring" || file.Subject != "/pki/kubelet-client.crt" {
			t.Errorf("%s: got %+v", state, file)
		}
		api.Close()
	}
	if logged := api.errors.String(); logged != "" {
		t.Errorf("the server logged: %s", logged)
	}
}

func TestAnUnreadCertificateFailsTheSourceAndEndsNoFinding(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.writePair("/pki/client", issue(nil, -365*day, -day))
	n.setPods(pod(model.APIServer, "kubelet-client-certificate=/pki/client.crt"))
	serve(t, n.config.APIServerAddress, valid(nil), healthy)
	p := NewCertificates(n.config).(*runner).probe
	if seen := p.check(t.Context()); seen.blind != nil {
		t.Fatal(seen.blind)
	}
	for _, lose := range []func(){func() { n.write("/pki/client.crt", "") }, func() { ok(t, os.Remove(n.path("/pki/client.crt"))) }} {
		lose()
		if seen := p.check(t.Context()); seen.blind == nil || len(seen.snapshots[0].Symptoms) != 1 {
			t.Errorf("got %+v", seen)
		}
	}
}

func TestARestartIsAdvisedOnlyForACertificateThatFitsItsKey(t *testing.T) {
	n := newNode(t)
	n.writePair("/pki/new", valid(nil))
	n.writePair("/pki/old", valid(nil))
	p := &certificateProbe{config: n.config.withDefaults()}
	for key, want := range map[string]string{"/pki/new.key": "one node at a time", "/pki/old.key": "would not start again"} {
		server := servedCertificate{component: model.APIServer, file: "/pki/new.crt", key: key}
		if advice := p.renewedOnDisk(&server, issue(nil, -2*day, -day).Leaf); len(advice) != 1 || !strings.Contains(advice[0], want) {
			t.Errorf("with %s: %q", key, advice)
		}
	}
}
