package kubetest

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/test/harness/daemontest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// Cluster is a real kube-apiserver and etcd on loopback.
type Cluster struct {
	t                  *testing.T
	dir, address, etcd string
	apiserver          *daemontest.Daemon
}

// Start runs the programs found on PATH until the test ends. Besides the
// administrator there is a user "agent", who is allowed nothing.
func Start(t *testing.T) *Cluster {
	t.Helper()
	testenv.Tool(t, "kube-apiserver")
	testenv.Tool(t, "kubectl")
	c := &Cluster{t: t, dir: t.TempDir(), address: daemontest.FreeAddress(t), etcd: "http://" + daemontest.FreeAddress(t)}
	peer := "http://" + daemontest.FreeAddress(t)
	daemontest.Start(t, testenv.Tool(t, "etcd"), "--data-dir="+c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+c.etcd, "--advertise-client-urls="+c.etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	c.write("signing.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	adminToken, agentToken := rand.Text(), rand.Text()
	c.write("tokens.csv", adminToken+",admin,1,system:masters\n"+agentToken+",agent,2\n")
	for user, token := range map[string]string{"admin": adminToken, "agent": agentToken} {
		c.write(user+".conf", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c",
			"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}], "users": [{"name": "u", "user": {"token": %q}}],
			"clusters": [{"name": "c", "cluster": {"server": "https://%s", "certificate-authority": "apiserver.crt"}}]}`, token, c.address))
	}
	c.StartAPIServer()
	return c
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) write(name, content string) {
	if err := os.WriteFile(c.path(name), []byte(content), 0o600); err != nil {
		c.t.Fatal(err)
	}
}

// StartAPIServer returns once the server is ready.
func (c *Cluster) StartAPIServer() {
	c.t.Helper()
	host, port, _ := strings.Cut(c.address, ":")
	c.apiserver = daemontest.Start(c.t, "kube-apiserver", "--etcd-servers="+c.etcd, "--cert-dir="+c.dir,
		"--bind-address="+host, "--secure-port="+port, "--advertise-address="+host, "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/24", "--authorization-mode=RBAC", "--token-auth-file="+c.path("tokens.csv"),
		"--service-account-issuer=https://"+c.address, "--service-account-key-file="+c.path("signing.key"),
		"--service-account-signing-key-file="+c.path("signing.key"), "--disable-admission-plugins=ServiceAccount")
	c.apiserver.Await(func() bool {
		client, err := kube.New(c.path("admin.conf"))
		if err != nil {
			return false
		}
		defer client.CloseIdleConnections()
		// kubectl is slow to start, so it is asked only once the server answers.
		_, err = kube.Get[struct{}](context.Background(), client, "/api/v1/namespaces/default/services/kubernetes")
		return err == nil && c.kubectl("get", "--raw=/readyz").Run() == nil
	})
}

// KillAPIServer begins an outage.
func (c *Cluster) KillAPIServer() { c.apiserver.Kill() }

// Agent returns a client for the user "agent".
func (c *Cluster) Agent() *kube.Client {
	c.t.Helper()
	client, err := kube.New(c.path("agent.conf"))
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(client.CloseIdleConnections)
	return client
}

func (c *Cluster) kubectl(arguments ...string) *exec.Cmd {
	return exec.Command("kubectl", append([]string{"--kubeconfig=" + c.path("admin.conf"), "--cache-dir=" + c.path("cache")}, arguments...)...)
}

// Kubectl runs kubectl as the administrator, and returns what it prints.
func (c *Cluster) Kubectl(input string, arguments ...string) string {
	c.t.Helper()
	cmd := c.kubectl(arguments...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("kubectl %v: %v: %s", arguments, err, output)
	}
	return string(output)
}
