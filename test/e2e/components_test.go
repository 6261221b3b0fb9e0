//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func TestNodeConditions(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	node := bootControlPlane(t)
	agent := node.deploy("node-conditions")
	awaitCondition := node.awaitCondition
	awaitCondition("NodediagKubeletProblem", "False")

	// While the API server is up, a condition follows a fault that lasts.
	stopped := node.inject("kubelet-stop")
	awaitCondition("NodediagKubeletProblem", "False NoLastingRootCause")
	awaitCondition("NodediagNeedsRestart", "True KubeletDown")
	if lasted := time.Since(stopped); lasted < 2*time.Minute || node.condition("NodediagKubeletProblem") != "True KubeletDown" {
		t.Errorf("after %s the node has:\n%s", lasted, node.shell("kubectl describe node"))
	}
	node.heal("kubelet-stop")
	awaitCondition("NodediagNeedsRestart", "False")
	awaitCondition("NodediagKubeletProblem", "False")
	agent.awaitQuiet()

	// What happens while it is down is delivered afterwards, with its true time.
	began := node.inject("apiserver-stop")
	finding := agent.awaitChange(began, "StaticPodMissing", leads("StaticPodMissing")).Findings[0]
	time.Sleep(time.Minute)
	node.heal("apiserver-stop")
	var events struct {
		Items []struct{ FirstTimestamp time.Time }
	}
	for _, reason := range []string{"StaticPodMissingEnded", "StaticPodMissing"} {
		await(t, "the Event "+reason, func() bool {
			listed := node.tryShell("kubectl get events -o json --field-selector reason=" + reason)
			return json.Unmarshal([]byte(listed), &events) == nil && len(events.Items) > 0
		})
	}
	if len(events.Items) != 1 || !events.Items[0].FirstTimestamp.Equal(finding.Since.Truncate(time.Second)) {
		t.Errorf("want one Event dated %s, got %v", finding.Since, events.Items)
	}
	awaitCondition("NodediagStaticPodProblem", "False")
	awaitCondition("Ready", "True")
	if text := node.shell("kubectl describe node lab-node"); !strings.Contains(text, "StaticPodMissing") {
		t.Errorf("kubectl describe node does not show the outage:\n%s", text)
	}
	agent.checkNeverRestarted()
}

const ownProblem = `
log_files: [/var/log/backup.log]
problems:
  - name: BackupFailing
    severity: critical
    title: The nightly backup fails
    ends_after: 1m
    meaning: The backup script could not write its archive.
    advice: [Read /var/log/backup.log.]
signatures:
  - name: backup-failed
    problem: BackupFailing
    literals: [backup failed for]
    pattern: 'backup failed for (?P<volume>\S+)'
    subject: '{volume}'
    summary: The backup of {volume} failed
    weight: proof
    examples:
      - backup failed for /srv
`

func TestOwnProblemFromConfigMap(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	node := bootControlPlane(t)
	agent := node.deploy("config")
	monitoring := node.monitor()
	configure := func(settings string) {
		t.Helper()
		writeFile(t, node.path("/root/manifests/components/config/config.yaml"), settings)
		node.shell("kubectl apply -k /root/site")
	}

	node.shell("touch /var/log/backup.log")
	configure(ownProblem)
	monitoring.awaitSeries(`nodediag_findings_active{problem="BackupFailing"}`)
	configure("no_such_key: true\n")
	monitoring.awaitSeries("nodediag_config_last_reload_successful == 0")

	// The settings from before the bad ones still hold.
	node.shell("echo backup failed for /srv >>/var/log/backup.log")
	alert := monitoring.awaitFiring("NodediagCustomProblem")
	if alert.Labels["problem"] != "BackupFailing" || alert.Labels["subject"] != "/srv" || alert.Labels["severity"] != "critical" {
		t.Errorf("the alert is not about the backup of /srv: %v", alert.Labels)
	}
	checkAlertLeadsToReport(node, alert)
	checkRunbook(node, alert)
	monitoring.awaitResolved()
	monitoring.checkOnly("NodediagCustomProblem")
	agent.checkNeverRestarted()
}

// TestBothRoutes holds the shipped Alertmanager routing to one page for a cause.
func TestBothRoutes(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	node := bootControlPlane(t)
	node.apply()
	node.shell(`kubectl -n nodediag patch daemonset nodediag --type json -p '[{"op": "add",
			"path": "/spec/template/spec/containers/0/args/-", "value": "--alertmanager.url=http://` + alertmanagerAddress + `"}]'
		kubectl -n nodediag rollout status daemonset nodediag --timeout 4m`)
	monitoring := node.monitor()
	node.attach()

	began := node.inject("kubelet-stop")
	monitoring.awaitFiring("NodediagKubeletDown")
	time.Sleep(time.Until(began.Add(3 * time.Minute))) // past the direct route's group_wait
	node.heal("kubelet-stop")
	monitoring.awaitResolved()
	for _, alert := range monitoring.alerts() {
		if alert.Labels["route"] != "" {
			t.Errorf("paged directly although Prometheus could scrape: %+v", alert)
		}
	}

	node.shell("nft 'add table inet unscraped; add chain inet unscraped input { type filter hook input priority 0; tcp dport 9743 drop; }'")
	monitoring.checkToldOnce()
	node.inject("loopback-down")
	alert := monitoring.awaitFiring("NodediagLoopbackBroken")
	if alert.Labels["route"] != "direct" {
		t.Errorf("the alert did not come from the agent: %v", alert.Labels)
	}
	checkAlertLeadsToReport(node, alert)
	if want := "http://" + metricsAddress + "/problems/LoopbackBroken"; alert.Annotations["runbook_url"] != want {
		t.Errorf("the alert links to %s, not %s", alert.Annotations["runbook_url"], want)
	}

	// The fault is mended while the agent restarts.
	node.shell("kill -STOP $(pgrep -x nodediag)")
	node.heal("loopback-down")
	node.shell("kill -KILL $(pgrep -x nodediag)")
	monitoring.awaitResolved()
	monitoring.checkToldOnce()
}

func TestMaintenanceAndTheFirewallRule(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	node := bootControlPlane(t)
	agent := node.deploy("firewall")
	monitoring := node.monitor()
	node.shell("kubectl label node lab-node " + model.MaintenanceLabel + "=true")
	monitoring.awaitSeries("nodediag_maintenance == 1")

	began := node.inject("apiserver-drop")
	agent.awaitChange(began, "APIServerTimeout", leads("APIServerTimeout"))
	time.Sleep(time.Minute) // for an alert to arrive
	text := node.shell("curl -fsS --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings?verbose=1")
	if !strings.Contains(text, "under maintenance") || !strings.Contains(text, "firewall: table") {
		t.Errorf("the report lacks the maintenance or the rule:\n%s", text)
	}
	node.heal("apiserver-drop")
	agent.awaitEnd("APIServerTimeout")
	monitoring.checkOnly()
	checkBundleRecalls(node, []recollection{{"evidence/*/firewall.txt", "dport 6443"}})
}
