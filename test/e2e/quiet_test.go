//go:build e2e

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestHealthy(t *testing.T) {
	t.Parallel()
	quiet := 5 * time.Minute
	if isBrief() {
		quiet = time.Minute
	}
	node := bootControlPlane(t)
	agent := node.deploy()
	monitoring := node.monitor()
	time.Sleep(quiet)

	agent.checkNoTrouble()
	monitoring.checkOnly()
	agent.checkNeverRestarted()
	// The node has no plain log files, no earlier boot and no checks of a user's. Any other absence is a missing mount.
	for _, source := range agent.report().Sources {
		if source.State != model.SourceOK && !slices.Contains([]string{"logfile", "reboot", "checks"}, source.Name) {
			t.Errorf("source %s is %s: %s", source.Name, source.State, source.Detail)
		}
	}

	series, err := monitoring.query(`{job="nodediag",__name__!="nodediag_findings_active"}`)
	must(t, err)
	t.Logf("%d series; %s", len(series), node.shell("grep -E 'VmRSS|VmHWM' /proc/"+agent.pid+"/status | xargs"))
	if len(series) >= 250 {
		t.Errorf("a healthy node has %d series besides one for each problem, want fewer than 250", len(series))
	}
	scrape, err := get(monitoring.client, "http://"+metricsAddress+"/metrics")
	must(t, err)
	lint := exec.Command(testenv.Tool(t, "promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(scrape)
	run(t, lint)
}

// TestMaintenance does what operators do on purpose. None of it is a fault.
func TestMaintenance(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	node := bootControlPlane(t)
	agent := node.deploy()
	monitoring := node.monitor()

	for _, step := range []struct{ name, script, done string }{
		{"kubelet restart", "systemctl restart kubelet", "curl -fsS http://127.0.0.1:10248/healthz"},
		{"runtime restart", "systemctl restart " + node.runtime(), "systemctl is-active " + node.runtime()},
		{
			"valid edit of the API server's manifest",
			`cd /etc/kubernetes
			sed 's/^    - kube-apiserver$/&\n    - --event-ttl=2h/' manifests/kube-apiserver.yaml >edited
			mv edited manifests/kube-apiserver.yaml`,
			"pgrep -f '^kube-apiserver --event-ttl=2h' && kubectl get --raw /readyz",
		},
	} {
		t.Logf("%s at %s", step.name, time.Now().Format(time.TimeOnly))
		node.shell(step.script)
		await(t, "the end of the "+step.name, func() bool { return node.tryShell(step.done) != "" })
		time.Sleep(time.Minute) // for effects that come late
		agent.awaitQuiet()
		agent.checkNoTrouble()
	}
	monitoring.checkOnly()
	agent.checkNeverRestarted()

	// The agent must be talking to the runtime's new socket.
	began := node.inject("runtime-freeze")
	agent.awaitChange(began, "RuntimeUnresponsive", leads("RuntimeUnresponsive"))
}

func TestWorker(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	controlPlane := bootControlPlane(t)
	worker := controlPlane.bootWorker()
	worker.importAgent()
	controlPlane.shell("kubectl taint node " + worker.name + " dedicated=test:NoExecute")
	controlPlane.apply()
	agent := worker.attach()
	time.Sleep(time.Minute)

	agent.checkNoTrouble()
	current := agent.report()
	if current.Node != worker.name {
		t.Errorf("the agent calls its node %q", current.Node)
	}
	states := map[string]model.SourceState{}
	for _, source := range current.Sources {
		states[source.Name] = source.State
	}
	if states["journal"] != model.SourceOK || states["apiserver"] != model.SourceAbsent || states["etcd"] != model.SourceAbsent {
		t.Errorf("want the volatile journal read, and no API server or etcd: %+v", current.Sources)
	}
	for _, path := range []string{"/var/log/journal", manifestDir} {
		if _, err := os.Stat(worker.path(path)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("deploying the agent created %s (error: %v)", path, err)
		}
	}

	began := worker.inject("kubelet-stop")
	agent.awaitChange(began, "KubeletDown", leads("KubeletDown"))
}
