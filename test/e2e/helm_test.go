//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// TestUpgradeFromTheFirstRelease replaces that release's DaemonSet in the middle of a fault.
func TestUpgradeFromTheFirstRelease(t *testing.T) {
	skipInShortRun(t)
	old := t.TempDir()
	run(t, in(repository, exec.Command("sh", "-c", `git archive 2f89be4 | tar -x -C "$0" && make -C "$0" build`, old)))
	t.Parallel()
	for tool, command := range map[string]string{
		"kustomize": "kubectl apply -k /root/manifests/base",
		"helm":      "kubectl -n nodediag delete daemonset nodediag\n" + helmInstall + "--take-ownership --force-conflicts",
	} {
		t.Run(tool, func(t *testing.T) { t.Parallel(); upgradeFrom(t, old, command) })
	}
}

func upgradeFrom(t *testing.T, old, command string) {
	const stray = manifestDir + "/web.yaml.bak"
	node := bootControlPlane(t)
	node.lab("image", "nodediag:old", old+"/bin/nodediag")
	must(t, os.CopyFS(node.path("/root/old"), os.DirFS(old+"/manifests")))
	node.shell("sed -i 's/newTag: dev/newTag: old/' /root/old/base/kustomization.yaml; kubectl apply -k /root/old/base")
	agent := node.attach()

	began := node.inject("runtime-freeze")
	agent.awaitChange(began, "RuntimeUnresponsive", leads("RuntimeUnresponsive"))
	node.heal("runtime-freeze")
	agent.awaitEnd("RuntimeUnresponsive")
	writeFile(t, node.path(stray), string(harness.Manifest("web", "web")))
	agent.awaitChange(began, "the stray file", func(r model.Report) bool { return len(findings(r, "StaticPodStrayFile")) > 0 })
	history := func() (r model.Report) {
		body, err := get(agent.client, "http://localhost/debug/timeline?since=1h&format=json")
		must(t, cmp.Or(err, json.Unmarshal([]byte(body), &r)))
		return r
	}
	before := history()
	if len(findings(before, "RuntimeUnresponsive")) != 1 {
		t.Fatalf("the old agent's history has only:\n%s", describeFindings(before))
	}

	node.copyManifests()
	node.shell(command + "\nkubectl -n nodediag rollout status daemonset nodediag --timeout 4m")
	if pid := agent.currentPID(); pid == agent.pid || node.shell("kubectl -n nodediag get pods -o jsonpath='{..image}'") != "localhost/nodediag:dev localhost/nodediag:dev" {
		t.Fatalf("the old agent still runs:\n%s", node.shell("kubectl -n nodediag get pods -o wide"))
	}
	after := history()
	for _, want := range before.Findings {
		if !slices.ContainsFunc(after.Findings, func(got model.Finding) bool {
			return got.ID == want.ID && got.Since.Equal(want.Since) && got.Active() == want.Active()
		}) {
			t.Errorf("%s since %s is not among %+v", want.Problem, want.Since, after.Findings)
		}
	}
	for _, source := range after.Sources {
		if source.State == model.SourceFailing {
			t.Errorf("%+v", source)
		}
	}
}
