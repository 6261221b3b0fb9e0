package agent

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// writeOwn writes one of the agent's own files in one step, and returns its path.
func (n node) writeOwn(name, content string) string {
	n.t.Helper()
	path := filepath.Join(n.Dir, name)
	must(n.t, os.WriteFile(path+".new", []byte(content), 0o600))
	must(n.t, os.Rename(path+".new", path))
	return path
}

// writeKubeconfig points a user at a new API server that has no pods.
func (n node) writeKubeconfig(user string) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("watch") {
			fmt.Fprint(w, `{"metadata": {"resourceVersion": "1"}, "items": []}`)
		}
	}))
	n.t.Cleanup(server.Close)
	return n.writeOwn("kubeconfig", `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
users: [{name: u, user: `+user+`}]
clusters: [{name: c, cluster: {insecure-skip-tls-verify: true, server: "`+server.URL+`"}}]`)
}

func TestTheAgentStartsWithoutItsKubeconfigAndLoadsItLater(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	a := n.start("--node-conditions", "--kubeconfig", filepath.Join(n.Dir, "kubeconfig"))
	a.awaitSource("pods", model.SourceFailing, "no such file")
	n.writeKubeconfig("{tokenFile: bearer}")
	a.awaitSource("pods", model.SourceFailing, "bearer")
	n.writeOwn("bearer", "secret")
	a.awaitSource("pods", model.SourceOK, "watching 0 pods")
}

func TestAHungCredentialPluginFailsTheSourceAndHoldsUpNoStop(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	hold := n.writeOwn("hold", "")
	plugin := n.writeOwn("plugin", "exec 2>&-; while [ -e "+hold+` ]; do sleep 0.2; done
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "t"}}'`)
	kubeconfig := n.writeKubeconfig("{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [" + plugin + "]}}")
	other := newNode(t, "")
	a, stopped := n.start("--kubeconfig", kubeconfig), other.start("--kubeconfig", kubeconfig)
	for _, each := range []agent{a, stopped} {
		each.awaitSource("pods", model.SourceFailing, "the credential plugin has not answered")
	}
	if state := stopped.Stop(syscall.SIGTERM); !state.Success() {
		t.Errorf("it ended with %s", state)
	}
	must(t, os.Remove(hold))
	a.awaitSource("pods", model.SourceOK, "watching 0 pods")
}

func TestRejectedSettingsDoNotStopTheNextStart(t *testing.T) {
	t.Parallel()
	const reloaded, bad = "nodediag_config_last_reload_successful", "ignor: []\n"
	n := newNode(t, "")
	n.configure(bad)
	if _, err := n.Start("--config.file", n.configFile()); err == nil || !strings.Contains(err.Error(), "unknown key") {
		t.Fatalf("a first start with bad settings: %v", err)
	}
	n.configure("")
	a := n.start()
	n.configure("problems: [{name: Remembered, severity: warning, title: T}]\n")
	testenv.Eventually(t, "the reload", func() bool { return strings.Contains(a.Log(), "Configuration reloaded") })
	n.configure(bad)
	a.awaitSource("settings", model.SourceFailing, "runs on the last good settings")

	for _, mishap := range []func(){func() {}, func() { must(t, os.Remove(n.configFile())) }} {
		a.Stop(syscall.SIGKILL)
		mishap()
		nodediag(t, "", "run", "--config.check", "--state.dir", n.StateDir(), "--config.file", n.configFile()).expect(t, 2, n.configFile())
		a = n.start()
		a.awaitSource("settings", model.SourceFailing, "runs on the last good settings")
		a.metric(`nodediag_findings_active{problem="Remembered"}`)
		if a.metric(reloaded) != 0 || !strings.Contains(a.Log(), "starting with the last good settings") {
			t.Errorf("the metric or the log does not say so:\n%s", a.Log())
		}
	}

	a.Stop(syscall.SIGKILL)
	must(t, os.WriteFile(filepath.Join(n.StateDir(), "settings.json"), []byte("{"), 0o600))
	a = n.start()
	a.awaitSource("settings", model.SourceFailing, "runs on the defaults")
	if f := a.await("SourceFailing"); f.Severity != model.Info {
		t.Errorf("rejected settings would page twice: %+v", f)
	}
	n.configure("")
	if a.awaitSource("settings", model.SourceOK, ""); a.metric(reloaded) != 1 {
		t.Error("the good file does not show")
	}
}

func TestAnOutputWhoseFileIsUnusableWaitsForIt(t *testing.T) {
	t.Parallel()
	var posts atomic.Int32
	alertmanager := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	t.Cleanup(alertmanager.Close)
	n := newNode(t, "")
	n.start().Stop(syscall.SIGTERM)
	n.addStray()
	a := n.start("--web.config.file", n.writeOwn("web.yaml", "tls_server_config: {cert_file: gone.crt, key_file: gone.key}"),
		"--alertmanager.url", alertmanager.URL, "--alertmanager.http-config.file", filepath.Join(n.Dir, "http.yaml"))
	a.awaitSource("metrics", model.SourceFailing, "gone.crt")
	a.awaitSource("alertmanager", model.SourceFailing, "no alert is posted")
	a.await("StaticPodStrayFile")
	if err := fetch(a.MetricsAddress + "/metrics"); err == nil || posts.Load() > 0 {
		t.Errorf("without their settings, a scrape gave %v and %d alerts were posted", err, posts.Load())
	}

	n.writeOwn("web.yaml", "")
	n.writeOwn("http.yaml", "{}")
	a.awaitSource("metrics", model.SourceOK, "")
	must(t, fetch(a.MetricsAddress+"/metrics"))
	testenv.Eventually(t, "an alert", func() bool { return posts.Load() > 0 })
}

func TestASecondAgentOnTheSameStateRefuses(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	a := n.start()
	second := []string{"run", "--path.rootfs", n.Root, "--state.dir", n.StateDir() + "/.", "--debug.socket=", "--debug.listen-address=", "--web.listen-address="}
	nodediag(t, "", second...).expect(t, 2, "another agent is already running on "+n.StateDir())
	nodediag(t, "", append(second, "--config.check")...).expect(t, 0, "valid")
	a.Stop(syscall.SIGKILL)
	n.start().awaitSource("history", model.SourceOK, "")
}
