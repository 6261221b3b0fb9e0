//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func TestAgentKilledDuringOutage(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	node := bootControlPlane(t)
	agent := node.deploy()
	monitoring := node.monitor()
	const name = "Nodediag" + string("StaticPodMissing")

	began := node.inject("apiserver-stop")
	before := agent.awaitChange(began, "StaticPodMissing", leads("StaticPodMissing")).Findings[0]
	monitoring.awaitFiring(name)

	// The kubelet must bring the container back without an API server.
	node.shell("kill -KILL " + agent.pid)
	killed := time.Now()
	await(t, "the new agent's verdict", func() bool {
		current := agent.report()
		return current.Time.After(killed) && leads("StaticPodMissing")(current)
	})
	t.Logf("reporting again after %.0f s", time.Since(killed).Seconds())
	if after := agent.report().Findings[0]; after.ID != before.ID || !after.Since.Equal(before.Since) {
		t.Errorf("the finding was %s since %s, and is now %s since %s", before.ID, before.Since, after.ID, after.Since)
	}
	time.Sleep(time.Minute) // for an effect wrongly taken for a root to page

	node.heal("apiserver-stop")
	agent.awaitEnd("StaticPodMissing")
	monitoring.awaitResolved()
	monitoring.checkOnly(name)
}

func TestManifestDirectoryRecreated(t *testing.T) {
	skipInShortRun(t)
	t.Parallel()
	node := bootControlPlane(t)
	agent := node.deploy()

	deleted := time.Now()
	node.shell("cp -a " + manifestDir + " /root/saved && rm -r " + manifestDir)
	agent.awaitChange(deleted, "StaticPodMissing", leads("StaticPodMissing"))
	node.shell("cp -a /root/saved " + manifestDir)
	agent.awaitEnd("StaticPodMissing")
	await(t, "the API server's return", func() bool { return node.tryShell("kubectl get --raw /readyz") != "" })

	const stray = manifestDir + "/kube-scheduler.yaml.bak"
	copied := time.Now()
	node.shell("cp /root/saved/kube-scheduler.yaml " + stray)
	found := agent.awaitChange(copied, "the stray file in the new directory", func(r model.Report) bool {
		strays := findings(r, "StaticPodStrayFile")
		return len(strays) == 1 && strays[0].Subject == stray
	})
	checkWithin(t, "StaticPodStrayFile", found.at.Sub(copied), 3*time.Second)
	node.shell("rm " + stray)
	agent.awaitEnd("StaticPodStrayFile")
	agent.checkNeverRestarted()
}
