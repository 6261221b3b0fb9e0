package apiserver

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/nodetest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// closedAPIServer refuses anonymous callers, and gives the others the status in code.
type closedAPIServer struct {
	code, anonymous, identified atomic.Int32
}

func serveClosed(n *nodetest.Node, certificate *tls.Certificate, refusal int) *closedAPIServer {
	s := &closedAPIServer{}
	s.code.Store(http.StatusOK)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) == 0 {
			s.anonymous.Add(1)
			w.WriteHeader(refusal)
			return
		}
		s.identified.Add(1)
		http.Error(w, "[-]informer-sync failed", int(s.code.Load()))
	}))
	nodetest.OK(n.T, server.Listener.Close())
	server.Listener = nodetest.Listen(n.T, n.Config.APIServerAddress)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}, ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	n.T.Cleanup(server.Close)
	return s
}

// closedNode has a manifest that names a CA and two certificates from it.
func closedNode(t *testing.T) (n *nodetest.Node, ca, serving *tls.Certificate) {
	n, ca = nodetest.NewNode(t), nodetest.Valid(nil)
	serving = nodetest.Valid(ca)
	n.WritePair("/pki/ca", ca)
	n.WritePair("/pki/serving", serving)
	n.WritePair("/pki/client", nodetest.Valid(ca))
	n.SetPods(nodetest.Pod(model.APIServer, "client-ca-file=/pki/ca.crt", "tls-cert-file=/pki/serving.crt",
		"kubelet-client-certificate=/pki/client.crt", "kubelet-client-key=/pki/client.key"))
	return n, ca, serving
}

func TestHiddenReadinessIsAskedWithAClientCertificate(t *testing.T) {
	t.Parallel()
	for _, refusal := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		n, _, serving := closedNode(t)
		api := serveClosed(n, serving, refusal)
		w := n.Start(Spec)
		w.AwaitWorking(model.APIServer)
		api.code.Store(http.StatusInternalServerError)
		w.AwaitSymptom("APIServerNotReady", "informer-sync")

		api.code.Store(http.StatusForbidden)
		w.AwaitStatus(model.SourceFailing, "gives HTTP 403 to /pki/client.crt")
		if all := w.Snapshots(); len(all[len(all)-1].Symptoms) == 0 {
			t.Error("the finding ended unseen")
		}
		api.code.Store(http.StatusOK)
		w.AwaitWorking(model.APIServer)
	}
}

func TestTheDistributionsClientCertificateIsFound(t *testing.T) {
	t.Parallel()
	for serving, client := range map[string]string{
		host.KubeadmPKI + "/apiserver":                      host.KubeadmPKI + "/apiserver-kubelet-client",
		host.K3sData + "/server/tls/serving-kube-apiserver": host.K3sData + "/server/tls/client-kube-apiserver",
	} {
		n, certificate := nodetest.NewNode(t), nodetest.Valid(nil)
		n.WritePair(serving, certificate)
		n.WritePair(client, nodetest.Valid(nodetest.Valid(nil)))
		serveClosed(n, certificate, http.StatusUnauthorized)
		n.Start(Spec).AwaitWorking(model.APIServer)
	}
}

func TestReadinessThatStaysHiddenFailsTheSource(t *testing.T) {
	t.Parallel()
	for words, arrange := range map[string]func(n *nodetest.Node, ca *tls.Certificate){
		"names no --kubelet-client-certificate": func(n *nodetest.Node, _ *tls.Certificate) { n.SetPods(nodetest.Pod(model.APIServer)) },
		"has expired": func(n *nodetest.Node, ca *tls.Certificate) {
			n.WritePair("/pki/client", nodetest.Issue(ca, -2*nodetest.Day, -nodetest.Day))
		},
		"unknown authority": func(n *nodetest.Node, _ *tls.Certificate) {
			n.WritePair("/pki/client", nodetest.Valid(nodetest.Valid(nil)))
		},
		"is not this node's": func(n *nodetest.Node, _ *tls.Certificate) {
			other := nodetest.Valid(nil)
			n.WritePair("/pki/ca", other)
			n.WritePair("/pki/serving", nodetest.Valid(other))
			n.WritePair("/pki/client", nodetest.Valid(other))
		},
	} {
		n, ca, serving := closedNode(t)
		arrange(n, ca)
		api := serveClosed(n, serving, http.StatusUnauthorized)
		w := n.Start(Spec)
		w.AwaitStatus(model.SourceFailing, words)
		snapshot := w.Await("an answer", func(s model.Snapshot) bool { return len(s.Symptoms) == 0 })
		unready := func(k model.Key) bool { return k.Problem == "APIServerNotReady" }
		if api.identified.Load() > 0 || len(snapshot.Working) > 0 || len(snapshot.Disproves) != 2 || slices.ContainsFunc(snapshot.Disproves, unready) {
			t.Errorf("%s: the certificate was shown %d times, and the probe says %+v", words, api.identified.Load(), snapshot)
		}
	}
}

func TestARejectedCertificateIsNotShownAgainButItsSuccessorIs(t *testing.T) {
	t.Parallel()
	n, ca, serving := closedNode(t)
	api := serveClosed(n, serving, http.StatusUnauthorized)
	api.code.Store(http.StatusUnauthorized)
	w := n.Start(Spec)
	testenv.Eventually(t, "several attempts", func() bool { return api.anonymous.Load() > 8 })
	if w.AwaitStatus(model.SourceFailing, "does not accept /pki/client.crt"); api.identified.Load() != 1 {
		t.Errorf("it was shown %d times", api.identified.Load())
	}
	api.code.Store(http.StatusOK)
	n.WritePair("/pki/client", nodetest.Valid(ca))
	w.AwaitWorking(model.APIServer)
}

func TestAServerOnAnotherNodeGetsNoCertificate(t *testing.T) {
	n, _, serving := closedNode(t)
	recognizes := recognizer(n.ControlPlane().APIServer, n.Config.Root)
	for address, want := range map[string]bool{"127.0.0.1": true, "::1": true, "203.0.113.9": false} {
		if got := recognizes(&net.TCPAddr{IP: net.ParseIP(address), Port: 6443}, []*x509.Certificate{serving.Leaf}); got != want {
			t.Errorf("%s: got %t", address, got)
		}
	}
}
