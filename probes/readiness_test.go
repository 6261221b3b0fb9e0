package probes

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// closedAPIServer refuses anonymous callers, and gives the others the status in code.
type closedAPIServer struct {
	code, anonymous, identified atomic.Int32
}

func serveClosed(n *node, certificate *tls.Certificate, refusal int) *closedAPIServer {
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
	ok(n.t, server.Listener.Close())
	server.Listener = listen(n.t, n.config.APIServerAddress)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}, ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	n.t.Cleanup(server.Close)
	return s
}

// closedNode has a manifest that names a CA and two certificates from it.
func closedNode(t *testing.T) (n *node, ca, serving *tls.Certificate) {
	n, ca = newNode(t), valid(nil)
	serving = valid(ca)
	n.writePair("/pki/ca", ca)
	n.writePair("/pki/serving", serving)
	n.writePair("/pki/client", valid(ca))
	n.setPods(pod(model.APIServer, "client-ca-file=/pki/ca.crt", "tls-cert-file=/pki/serving.crt",
		"kubelet-client-certificate=/pki/client.crt", "kubelet-client-key=/pki/client.key"))
	return n, ca, serving
}

func TestHiddenReadinessIsAskedWithAClientCertificate(t *testing.T) {
	t.Parallel()
	for _, refusal := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		n, _, serving := closedNode(t)
		api := serveClosed(n, serving, refusal)
		w := n.start(NewAPIServer)
		w.awaitWorking(model.APIServer)
		api.code.Store(http.StatusInternalServerError)
		w.awaitSymptom("APIServerNotReady", "informer-sync")

		api.code.Store(http.StatusForbidden)
		w.awaitStatus(model.SourceFailing, "gives HTTP 403 to /pki/client.crt")
		if all := w.snapshots(); len(all[len(all)-1].Symptoms) == 0 {
			t.Error("the finding ended unseen")
		}
		api.code.Store(http.StatusOK)
		w.awaitWorking(model.APIServer)
	}
}

func TestTheDistributionsClientCertificateIsFound(t *testing.T) {
	t.Parallel()
	for serving, client := range map[string]string{
		kubeadmPKI + "/apiserver":                      kubeadmPKI + "/apiserver-kubelet-client",
		k3sData + "/server/tls/serving-kube-apiserver": k3sData + "/server/tls/client-kube-apiserver",
	} {
		n, certificate := newNode(t), valid(nil)
		n.writePair(serving, certificate)
		n.writePair(client, valid(valid(nil)))
		serveClosed(n, certificate, http.StatusUnauthorized)
		n.start(NewAPIServer).awaitWorking(model.APIServer)
	}
}

func TestReadinessThatStaysHiddenFailsTheSource(t *testing.T) {
	t.Parallel()
	for words, arrange := range map[string]func(n *node, ca *tls.Certificate){
		"names no --kubelet-client-certificate": func(n *node, _ *tls.Certificate) { n.setPods(pod(model.APIServer)) },
		"has expired":                           func(n *node, ca *tls.Certificate) { n.writePair("/pki/client", issue(ca, -2*day, -day)) },
		"unknown authority":                     func(n *node, _ *tls.Certificate) { n.writePair("/pki/client", valid(valid(nil))) },
		"is not this node's": func(n *node, _ *tls.Certificate) {
			other := valid(nil)
			n.writePair("/pki/ca", other)
			n.writePair("/pki/serving", valid(other))
			n.writePair("/pki/client", valid(other))
		},
	} {
		n, ca, serving := closedNode(t)
		arrange(n, ca)
		api := serveClosed(n, serving, http.StatusUnauthorized)
		w := n.start(NewAPIServer)
		w.awaitStatus(model.SourceFailing, words)
		snapshot := w.await("an answer", func(s model.Snapshot) bool { return len(s.Symptoms) == 0 })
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
	w := n.start(NewAPIServer)
	testenv.Eventually(t, "several attempts", func() bool { return api.anonymous.Load() > 8 })
	if w.awaitStatus(model.SourceFailing, "does not accept /pki/client.crt"); api.identified.Load() != 1 {
		t.Errorf("it was shown %d times", api.identified.Load())
	}
	api.code.Store(http.StatusOK)
	n.writePair("/pki/client", valid(ca))
	w.awaitWorking(model.APIServer)
}

func TestAServerOnAnotherNodeGetsNoCertificate(t *testing.T) {
	n, _, serving := closedNode(t)
	recognizes := n.survey().apiServer.recognizer(n.config.Root)
	for address, want := range map[string]bool{"127.0.0.1": true, "::1": true, "203.0.113.9": false} {
		if got := recognizes(&net.TCPAddr{IP: net.ParseIP(address), Port: 6443}, []*x509.Certificate{serving.Leaf}); got != want {
			t.Errorf("%s: got %t", address, got)
		}
	}
}
