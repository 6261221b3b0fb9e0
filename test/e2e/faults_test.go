//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// scenario is a fault of the lab and what the agent must make of it.
type scenario struct {
	fault  string
	root   model.ProblemName
	within time.Duration
	// says is part of the root's summary, where one problem has several explanations.
	says string
	also expectation
	// lasts is long enough for the fault's last effect to appear.
	lasts time.Duration
	inCI  bool
	// recalled is what a bundle taken after the fix must still show.
	recalled []recollection
}

// expectation is a number of findings that the report must come to hold.
type expectation struct {
	problem model.ProblemName
	count   int
	within  time.Duration
}

var scenarios = []scenario{
	{
		fault: "mcdorig", root: "StaticPodStrayFile", within: 3 * time.Second, lasts: 120 * time.Second, inCI: true,
		also: expectation{"StaticPodDuplicate", 1, 3 * time.Second},
		recalled: []recollection{
			{"evidence/*/manifests/etcd.yaml.mcdorig", "kind: Pod"},
			{"evidence/*/pods/kube-system_etcd-*/etcd/*.log", "ready to serve client requests"},
			{"bundle.json", "kube-apiserver is back after"},
		},
	},
	{fault: "etcd-split-flag", root: "StaticPodBadCommand", within: 3 * time.Second, lasts: 150 * time.Second},
	{fault: "etcd-typo", root: "StaticPodBadCommand", within: 3 * time.Second, lasts: 150 * time.Second},
	{
		fault: "apiserver-stop", root: "StaticPodMissing", within: 30 * time.Second, lasts: 90 * time.Second,
		also: expectation{"APIServerRefused", 1, 30 * time.Second},
	},
	{
		fault: "apiserver-drop", root: "APIServerTimeout", within: 15 * time.Second, says: "drop", lasts: 90 * time.Second, inCI: true,
		recalled: []recollection{
			{"evidence/*/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log", "Serving securely"},
			{"evidence/*/omitted.txt", "NET_ADMIN"},
			{"bundle.json", "kube-apiserver is back after"},
		},
	},
	// The liveness probe would heal this one after 85 seconds.
	{fault: "apiserver-freeze", root: "APIServerTimeout", within: 15 * time.Second, says: "handshake", lasts: 70 * time.Second},
	{fault: "loopback-down", root: "LoopbackBroken", within: 15 * time.Second, lasts: 210 * time.Second},
	{fault: "lo-link-down", root: "LoopbackBroken", within: 15 * time.Second, lasts: 90 * time.Second},
	{
		fault: "exec-hang", root: "ExecProbeHang", within: 30 * time.Second, lasts: 150 * time.Second, inCI: true,
		also:     expectation{"ExecProbeHang", 3, 60 * time.Second},
		recalled: []recollection{{"evidence/*/processes.json", `"pid"`}, {"evidence/*/journal.log", "ExecSync"}},
	},
	{fault: "runtime-freeze", root: "RuntimeUnresponsive", within: 10 * time.Second, lasts: 200 * time.Second},
	{fault: "kubelet-stop", root: "KubeletDown", within: 30 * time.Second, lasts: 90 * time.Second},
	{fault: "kubelet-freeze", root: "KubeletDown", within: 30 * time.Second, lasts: 90 * time.Second},
}

func TestFault(t *testing.T) {
	t.Parallel()
	for _, scenario := range scenarios {
		t.Run(scenario.fault, func(t *testing.T) {
			if !scenario.inCI {
				skipInShortRun(t)
			}
			t.Parallel()
			scenario.run(t)
		})
	}
}

func (s scenario) run(t *testing.T) {
	node := bootControlPlane(t)
	agent := node.deploy()
	monitoring := node.monitor()
	agent.checkNoTrouble()
	// Under CRI-O a timeout is not logged and leaves no process, so it takes three runs to show.
	if s.fault == "exec-hang" && node.runtime() == "crio" {
		s.within, s.recalled = 45*time.Second, s.recalled[:1]
	}

	began := node.inject(s.fault)
	t.Logf("injected at %s", began.Format("15:04:05.0"))
	found := agent.awaitChange(began, string(s.root)+" as the first finding", leads(s.root))
	checkWithin(t, string(s.root), found.at.Sub(began), s.within)
	if summary := found.Findings[0].Summary; !strings.Contains(summary, s.says) {
		t.Errorf("the summary %q does not say %q", summary, s.says)
	}
	if want := s.also; want.count > 0 {
		seen := agent.awaitChange(began, string(want.problem), func(r model.Report) bool {
			return len(findings(r, want.problem)) >= want.count
		})
		checkWithin(t, "every "+string(want.problem), seen.at.Sub(began), want.within)
	}

	name := "Nodediag" + string(s.root)
	alert := monitoring.awaitFiring(name)
	recordDetection(s, found.at.Sub(began), alert.arrived.Sub(began))
	checkAlertLeadsToReport(node, alert)
	if description := alert.Annotations["description"]; strings.Contains(description, ": "+alert.Annotations["summary"]) {
		t.Errorf("the alert repeats its title, and gives no cause: %s", description)
	}
	monitoring.checkDashboard()
	if !isBrief() {
		time.Sleep(time.Until(began.Add(s.lasts)))
	}
	s.checkSoleRoot(t, agent.changesSince(began), found.at)

	t.Logf("healing at %s", time.Now().Format("15:04:05.0"))
	node.heal(s.fault)
	agent.awaitEnd(s.root)
	if s.fault == "mcdorig" {
		node.shell("kubectl get --raw /readyz") // Resolved means recovered.
	}
	if !isBrief() {
		agent.awaitQuiet()
	}
	monitoring.awaitResolved()
	monitoring.checkOnly(name)
	agent.checkNeverRestarted()
	checkRunbook(node, alert)
	if len(s.recalled) > 0 {
		monitoring.checkToldOnce()
		checkBundleRecalls(node, append(s.recalled, recollection{"bundle.json", `"kind": "unwatched"`}))
	}
}

// recollection is a text in some member of a bundle that matches a shell pattern.
type recollection struct{ members, text string }

func checkBundleRecalls(n *node, all []recollection) {
	n.t.Helper()
	n.shell("curl -fsS --unix-socket /run/nodediag/debug.sock http://localhost/debug/bundle | tar -xzC /root")
	for _, want := range all {
		if !strings.Contains(n.tryShell("cat /root/nodediag-bundle/"+want.members), want.text) {
			n.t.Errorf("no %s in the bundle has %q:\n%s", want.members, want.text, n.shell("find /root/nodediag-bundle -type f"))
		}
	}
}

func checkRunbook(n *node, alert alert) {
	n.t.Helper()
	if page := n.shell("curl -fsS " + alert.Annotations["runbook_url"]); !strings.Contains(page, alert.Labels["problem"]) {
		n.t.Errorf("the alert's runbook is about something else:\n%s", page)
	}
}

func checkWithin(t *testing.T, what string, took, limit time.Duration) {
	t.Helper()
	t.Logf("%s after %.1f s", what, took.Seconds())
	if took > limit {
		t.Errorf("%s took longer than %s", what, limit)
	}
}

// checkSoleRoot holds that the root stayed first once found, and that no other
// problem was a root at any time during the fault.
func (s scenario) checkSoleRoot(t *testing.T, changes []change, found time.Time) {
	t.Helper()
	for _, c := range changes {
		wrong := c.at.After(found) && !leads(s.root)(c.Report)
		for _, finding := range c.Findings {
			wrong = wrong || finding.IsRoot() && finding.Severity >= model.Warning && finding.Problem != s.root
		}
		if wrong {
			t.Errorf("at %s the only root cause was not %s:%s", c.at.Format("15:04:05.0"), s.root, outline(c.Report))
			return
		}
	}
}

// checkAlertLeadsToReport does what the engineer does: it goes to the node that
// the alert names and runs the alert's command, in the middle of the outage.
func checkAlertLeadsToReport(n *node, alert alert) {
	n.t.Helper()
	severity := alert.Labels["severity"]
	if alert.Labels["node"] != n.name || severity != "warning" && severity != "critical" ||
		alert.Annotations["summary"] == "" || !strings.Contains(alert.Annotations["description"], n.name) {
		n.t.Errorf("the alert lacks its node, severity, summary or description: %+v", alert)
	}
	if text := n.shell(alert.Annotations["command"]); !strings.Contains(text, alert.Labels["problem"]) {
		n.t.Errorf("the alert's command does not show %s:\n%s", alert.Labels["problem"], text)
	}
}
