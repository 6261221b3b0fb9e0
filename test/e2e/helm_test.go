//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
)

const (
	helmInstall = "helm upgrade --install nodediag /root/manifests/helm/nodediag -n nodediag --wait --timeout 4m "
	// The pod has the host's /usr, and busybox needs no libraries.
	plugin = "/host/usr/bin/busybox"

	logMonitor = `{"plugin": "journald", "pluginConfig": {"source": "raidd"},
		"conditions": [{"type": "RaidBroken", "reason": "RaidIsWell", "message": "the array is whole"}],
		"rules": [{"type": "permanent", "condition": "RaidBroken", "reason": "ArrayLost", "pattern": "array \\w+ is lost"},
			{"type": "temporary", "reason": "DiskRetried", "pattern": "retried on .*"}]}`
	pluginMonitor = `{"plugin": "custom", "pluginConfig": {"invoke_interval": "2s"},
		"conditions": [{"type": "NTPProblem", "reason": "NTPIsUp"}],
		"rules": [{"type": "permanent", "condition": "NTPProblem", "reason": "NTPIsDown", "path": "` + plugin + `",
			"args": ["sh", "-c", "read status </host/etc/ntp-status; echo checked; exit $status"]}]}`
)

// TestHelmReplacesNodeProblemDetector installs, upgrades and removes the chart as the manual says to.
func TestHelmReplacesNodeProblemDetector(t *testing.T) {
	t.Parallel()
	node := bootControlPlane(t)
	node.copyManifests()
	node.shell("kubectl apply -f /root/manifests/base/namespace.yaml\n" + helmInstall + "-f /root/manifests/helm/nodediag/presets/kubeadm.yaml")
	agent := node.attach()
	agent.checkNoTrouble()

	writeFile(t, node.path("/root/raid.json"), logMonitor)
	writeFile(t, node.path("/root/ntp.json"), pluginMonitor)
	writeFile(t, node.path("/etc/ntp-status"), "0\n")
	writeFile(t, node.path("/root/npd.yaml"), runAgent(t, "rules", "import", node.path("/root/raid.json"), node.path("/root/ntp.json")))
	node.shell(helmInstall + "--reuse-values --set-file rulePacks.npd=/root/npd.yaml --set nodeConditions.enabled=true --set plugins={" + plugin + "}")
	node.awaitCondition("RaidBroken", "False RaidIsWell")
	for _, step := range [][2]string{{"0", "False NTPIsUp"}, {"1", "True NTPIsDown"}, {"2", "Unknown"}, {"0", "False NTPIsUp"}} {
		node.shell("echo " + step[0] + " >/etc/ntp-status.new; mv /etc/ntp-status.new /etc/ntp-status")
		node.awaitCondition("NTPProblem", step[1])
	}
	node.shell("systemd-run -q -p SyslogIdentifier=raidd sh -c 'echo retried on sdb; echo array md0 is lost; sleep 5'")
	node.awaitCondition("RaidBroken", "True ArrayLost")
	await(t, "the Event DiskRetried", func() bool {
		return node.tryShell("kubectl get events -o name --field-selector reason=DiskRetried,type=Warning") != ""
	})

	node.shell("helm uninstall nodediag -n nodediag --wait")
	await(t, "the agent's end", func() bool { return agent.currentPID() == "" })
	_, removal, _ := strings.Cut(readFile(t, filepath.Join(repository, "docs/fleet.md")), "```sh\nfor node")
	removal, _, _ = strings.Cut("for node"+removal, "```")
	node.shell(strings.Replace(removal, "Nodediag*", "Nodediag*|RaidBroken|NTPProblem", 1))
	left := node.shell("kubectl get node lab-node -o jsonpath='{.status.conditions[*].type}'; kubectl get clusterroles,roles,quota -A -o name | grep nodediag || true")
	if left != "MemoryPressure DiskPressure PIDPressure Ready" {
		t.Errorf("left behind: %s", left)
	}
}

func runAgent(t *testing.T, args ...string) string {
	t.Helper()
	binary, err := agentBinary()
	must(t, err)
	return run(t, exec.Command(binary, args...)) + "\n"
}

// TestUpgradeFromTheFirstRelease has Helm take over that release's DaemonSet, in the middle of a fault.
func TestUpgradeFromTheFirstRelease(t *testing.T) {
	skipInShortRun(t)
	const release, stray = "2f89be4", manifestDir + "/web.yaml.bak"
	old := t.TempDir()
	run(t, in(repository, exec.Command("sh", "-c", `git archive "$0" | tar -x -C "$1" && make -C "$1" build`, release, old)))
	t.Parallel()
	node := bootControlPlane(t)
	node.lab("image", "nodediag:old", old+"/bin/nodediag")
	must(t, os.CopyFS(node.path("/root/old"), os.DirFS(old+"/manifests")))
	node.shell("sed -i 's/newTag: dev/newTag: old/' /root/old/base/kustomization.yaml; kubectl apply -k /root/old/base")
	agent := node.attach()

	began := node.inject("kubelet-stop")
	ended := agent.awaitChange(began, "KubeletDown", leads("KubeletDown")).Findings[0]
	node.heal("kubelet-stop")
	agent.awaitEnd("KubeletDown")
	writeFile(t, node.path(stray), string(harness.Manifest("web", "web")))
	open := agent.awaitChange(began, "the stray file", func(r model.Report) bool { return len(findings(r, "StaticPodStrayFile")) > 0 })
	before := findings(open.Report, "StaticPodStrayFile")[0]

	node.copyManifests()
	node.shell(helmInstall + "--take-ownership --force-conflicts")
	if pid := agent.currentPID(); pid == agent.pid || node.shell("kubectl -n nodediag get pods -o jsonpath='{..image}'") != "localhost/nodediag:dev localhost/nodediag:dev" {
		t.Fatalf("the old agent still runs:\n%s", node.shell("kubectl -n nodediag get pods -o wide"))
	}
	body, err := get(agent.client, "http://localhost/debug/timeline?since=1h&format=json")
	var history model.Report
	must(t, cmp.Or(err, json.Unmarshal([]byte(body), &history)))
	for _, want := range []model.Finding{ended, before} {
		if got := findings(history, want.Problem); len(got) != 1 || !got[0].Since.Equal(want.Since) || got[0].Active() != (want.ID == before.ID) {
			t.Errorf("%s since %s is now %+v", want.Problem, want.Since, got)
		}
	}
	for _, source := range history.Sources {
		if source.State == model.SourceFailing {
			t.Errorf("%+v", source)
		}
	}
}
