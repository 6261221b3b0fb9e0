package agent

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func TestClusterViewShowsAPeersFaultInPublicWords(t *testing.T) {
	t.Parallel()
	faulty := newNode(t, "")
	faulty.addStray()
	peer := faulty.start()
	peer.await("StaticPodStrayFile")
	asker := newNode(t, "")
	asker.Name = "node-b"
	a := asker.start("--cluster.peer=" + peer.MetricsAddress)

	got := nodediag(t, "", "status", "--cluster", "--verbose", "--debug.socket="+a.Socket()).expect(t, 1, "StaticPodStrayFile on node-a")
	if !strings.Contains(got.stdout, "2 of 2 nodes answered") || strings.Contains(got.stdout, "--mode=old") {
		t.Errorf("want both nodes, and nothing from the peer's files:\n%s", got.stdout)
	}
	if own := a.report(); own.Troubled() {
		t.Errorf("the peer's fault has become the asker's: %+v", own.Findings)
	}
}

func TestEvidenceTravelsOnlyWithAClientCertificate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, content string) string {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return filepath.Join(dir, name)
	}
	authority := nodetest.Valid(nil)
	for name, pair := range map[string]*tls.Certificate{"ca": authority, "agent": nodetest.Valid(authority, "127.0.0.1")} {
		write(name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
		write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: nodetest.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})))
	}
	faulty := newNode(t, "")
	faulty.addStray()
	peer := faulty.start("--web.config.file=" + write("web.yaml",
		"tls_server_config: {cert_file: agent.crt, key_file: agent.key, client_ca_file: ca.crt, client_auth_type: VerifyClientCertIfGiven}"))
	peer.await("StaticPodStrayFile")
	asker := newNode(t, "")
	asker.Name = "node-b"
	a := asker.start("--cluster.peer="+peer.MetricsAddress, "--cluster.http-config.file="+write("client.yaml", "{}"))

	for _, step := range []struct {
		config, says string
		hasEvidence  bool
	}{
		{"{}", "it may want TLS", false},
		{"proxy_url: http://127.0.0.1:1", "only tls_config and basic_auth", false},
		{"tls_config: {ca_file: ca.crt}", "StaticPodStrayFile on node-a", false},
		{"tls_config: {ca_file: ca.crt, cert_file: agent.crt, key_file: agent.key}", "StaticPodStrayFile on node-a", true},
	} {
		write("client.yaml", step.config)
		text, err := a.Get("/debug/cluster?verbose=1")
		must(t, err)
		if !strings.Contains(text, step.says) || strings.Contains(text, "--mode=old") != step.hasEvidence || strings.Contains(text, "s3cr3t") {
			t.Errorf("with %s, want %q and evidence %t:\n%s", step.config, step.says, step.hasEvidence, text)
		}
	}
	// Any local user can ask over TCP.
	response, err := http.Get("http://" + a.DebugAddress + "/debug/cluster?format=json")
	must(t, err)
	defer response.Body.Close()
	if body := string(nodetest.Must(io.ReadAll(response.Body))); !strings.Contains(body, "StaticPodStrayFile") || strings.Contains(body, "--mode=old") {
		t.Errorf("over TCP the view is:\n%s", body)
	}
}
