//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// These tests run alone, since three masters beside a virtual machine would starve etcd.

func TestClusterLosesQuorum(t *testing.T) {
	bootMasters(t).scenario("frozen-members", 1, func(m *masters) {
		m.nodes[1].inject("etcd-freeze")
		m.expect(m.agents, 40*time.Second, blame{"EtcdMemberDown", "lab-node-2", `quorum holds, on lab-node and lab-node-3`})

		second := m.nodes[2].inject("etcd-freeze")
		found := m.agents[0].awaitChange(second, "EtcdQuorumLost", leads("EtcdQuorumLost"))
		checkWithin(m.t, "EtcdQuorumLost on the survivor", found.at.Sub(second), 20*time.Second)
		lost := blame{"EtcdQuorumLost", "cluster", `no quorum since .*lab-node-2 and lab-node-3 are down`}
		await(m.t, "the loss in the view", func() bool {
			return slices.ContainsFunc(m.view(m.agents[0]).Findings, func(f model.Finding) bool { return f.IsRoot() && lost.matches(f) })
		})
		checkWithin(m.t, "EtcdQuorumLost in the view", time.Since(second), 20*time.Second)
		m.monitoring.awaitFiring("NodediagEtcdQuorumLost")
		m.expect(m.agents, 10*time.Second, lost)

		m.nodes[2].heal("etcd-freeze")
		m.nodes[1].heal("etcd-freeze")
		m.agents[0].awaitEnd("EtcdQuorumLost")
	})
}

func TestClusterFaultOfOneMaster(t *testing.T) {
	skipInShortRun(t)
	m := bootMasters(t)
	for _, s := range []struct {
		fault string
		on    int
		blame blame
	}{
		{"mcdorig", 1, blame{"StaticPodStrayFile", "lab-node-2", `etcd\.yaml\.mcdorig`}},
		{"lo-link-down", 2, blame{"LoopbackBroken", "lab-node-3", `down`}},
		{"partition", 1, blame{"EtcdMemberCutOff", "lab-node-2", `cut off from lab-node and lab-node-3.*(quorum holds, on lab-node and lab-node-3|other side has 2)`}},
		{"foreign-data", 2, blame{"EtcdClusterMismatch", "lab-node-3", `has the data of cluster`}},
	} {
		m.scenario(s.fault, 1, func(m *masters) {
			m.nodes[s.on].inject(s.fault)
			m.expectToPage(time.Minute, s.blame)
			m.nodes[s.on].heal(s.fault)
		})
	}
}

func TestClusterBadEdits(t *testing.T) {
	skipInShortRun(t)
	m := bootMasters(t)
	m.scenario("rolled-out", 1, func(m *masters) {
		m.nodes[1].inject("etcd-typo")
		m.expectToPage(time.Minute, blame{"StaticPodBadCommand", "lab-node-2", `is on lab-node-2, and not on lab-node and lab-node-3.*stop whatever`})
		m.nodes[2].inject("etcd-typo")
		m.agents[0].awaitChange(m.began, "EtcdQuorumLost", leads("EtcdQuorumLost"))
		m.expectToPage(time.Minute, blame{"StaticPodBadCommand", "lab-node-2", `is on lab-node-2 and lab-node-3, and not on lab-node\b.*do not make it on lab-node\.`})
		m.nodes[2].heal("etcd-typo")
		m.nodes[1].heal("etcd-typo")
	})
	m.scenario("split-flag-and-wrong-names", 1, func(m *masters) {
		for _, n := range m.nodes {
			n.inject("etcd-names")
			await(m.t, "the new API server", func() bool {
				return n.tryShell("pgrep -f ^kube-apiserver.*etcd-2 && curl -fsk https://localhost:6443/readyz") != ""
			})
		}
		m.nodes[0].inject("etcd-split-flag")
		m.expectToPage(time.Minute,
			blame{"StaticPodBadCommand", "lab-node", `etcd\.yaml line \d+`},
			blame{"CertificateNameMismatch", "cluster", `asked for as etcd-2, but its certificate is for lab-node-2`},
			blame{"CertificateNameMismatch", "cluster", `asked for as etcd-3, but its certificate is for lab-node-3`})
	})
}

func TestClusterUpkeep(t *testing.T) {
	skipInShortRun(t)
	m := bootMasters(t)
	m.scenario("leader-change", 0, func(m *masters) { m.routine(m.moveLeader) })
	m.scenario("renewal-and-rolling-restart", 0, func(m *masters) {
		m.routine(func() {
			for _, n := range m.nodes {
				n.shell("kubeadm certs renew all --config /etc/kubeadm.yaml >/dev/null 2>&1")
				n.restartControlPlane()
			}
		})
	})
	m.scenario("master-added", 0, func(m *masters) { m.routine(func() { m.agents = append(m.agents, m.join().attach()) }) })
	m.scenario("master-replaced", 1, func(m *masters) {
		m.nodes[2].lab("down")
		m.nodes[0].shell("kubectl delete node lab-node-3")
		m.agents = append(m.agents[:2:2], m.agents[3])
		m.expectToPage(2*time.Minute, blame{"EtcdStaleMember", "lab-node-3", `still lists the member lab-node-3 .*no Node has`})
		m.nodes[0].lab("etcd", "cluster/member/remove", m.nodes[0].member("lab-node-3", "{ID}"))
	})
	m.scenario("master-removed", 0, func(m *masters) {
		m.routine(func() { m.nodes[3].lab("leave") })
	})
}

// member applies a jq filter to the etcd member of that name.
func (n *node) member(name, filter string) string {
	n.t.Helper()
	return n.shell("echo '" + n.lab("etcd", "cluster/member/list") + `' | jq -c '.members[] | select(.name == "` + name + `") | ` + filter + "'")
}

func (m *masters) moveLeader() {
	for i, n := range m.nodes {
		if strings.Contains(n.lab("etcd", "maintenance/status"), `"leader":`+n.member(n.name, ".ID")) {
			n.lab("etcd", "maintenance/transfer-leadership", n.member(m.nodes[(i+1)%len(m.nodes)].name, "{targetID: .ID}"))
			return
		}
	}
	m.t.Fatal("no member leads")
}

// restartControlPlane replaces the four static pods, as an upgrade does.
func (n *node) restartControlPlane() {
	n.t.Helper()
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		find := "pgrep -f '^" + name + " '"
		before := n.shell(find)
		n.shell("cd /etc/kubernetes; sed 's/^  labels:$/&\\n    restarted: \"yes\"/' manifests/" + name + ".yaml >edited; mv edited manifests/" + name + ".yaml")
		await(n.t, "a new "+name, func() bool {
			now := n.tryShell(find)
			return now != "" && !strings.Contains(now, before) && n.tryShell("curl -fsk https://localhost:6443/readyz") != ""
		})
	}
}
