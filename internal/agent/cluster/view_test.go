package cluster

import (
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	info, warning, critical = model.Info, model.Warning, model.Critical
	manifest                = "/etc/kubernetes/manifests/etcd.yaml"
)

func TestHealthyCluster(t *testing.T) {
	inWorld(t, func(w *world) { w.expect("", "OK  no problem found on 3 nodes", "3 of 3 nodes answered") })
}

func TestOneMemberDownIsBlamedOnItsOwnNode(t *testing.T) {
	inWorld(t, func(w *world) {
		w.finds(ofEtcd("EtcdMemberDown", warning, "peer b2", 390, 0))
		w.tells("b", false, ofEtcd("EtcdMemberDown", warning, "etcd", 400, 0))
		w.tells("c", true, ofEtcd("EtcdMemberDown", warning, "peer b2", 395, 0))
		w.expect("EtcdMemberDown on b", "quorum holds, on a and c", "seen from a and c", "Go to b")
	})
}

func TestWithoutEtcdsListTheMemberIsFoundByElimination(t *testing.T) {
	inWorld(t, func(w *world) {
		w.viewer.Directory.Members, w.viewer.Peers = func() []model.EtcdPeer { return nil }, []string{"b:9743", "c:9743"}
		w.finds(ofEtcd("EtcdMemberDown", warning, "peer b2", 390, 0))
		w.tells("b", false, ofEtcd("EtcdMemberDown", warning, "etcd", 400, 0))
		w.expect("EtcdMemberDown on b", "seen from a")
	})
}

func TestLossOfQuorumIsOneTree(t *testing.T) {
	inWorld(t, func(w *world) {
		w.isLed = false
		w.finds(ofEtcd("EtcdQuorumLost", critical, "etcd", 20, 0), ofEtcd("EtcdMemberDown", info, "peer b2", 55, 0), ofEtcd("EtcdMemberDown", info, "peer c3", 20, 0))
		w.tells("b", false, ofEtcd("EtcdMemberDown", warning, "etcd", 60, 0))
		w.tells("c", false, ofEtcd("EtcdMemberDown", warning, "etcd", 25, 0))
		w.expect("EtcdQuorumLost on cluster", "since 1999-12-31 23:59:35 UTC: b and c are down")

		// The survivor's word is enough.
		w.handlers["b"], w.handlers["c"] = nil, nil
		w.expect("EtcdQuorumLost on cluster", "b and c are down", "refuses connections")
	})
}

func TestAMemberWithItsOwnCauseStaysARoot(t *testing.T) {
	inWorld(t, func(w *world) {
		w.isLed = false
		w.tells("b", false, ofEtcd("StaticPodBadCommand", critical, manifest, 60, 0), ofEtcd("EtcdMemberDown", warning, "etcd", 55, 1))
		w.tells("c", false, ofEtcd("EtcdMemberDown", warning, "etcd", 25, 0))
		w.expect("StaticPodBadCommand on b, EtcdQuorumLost on cluster")
	})
}

func TestPartition(t *testing.T) {
	inWorld(t, func(w *world) {
		delete(w.handlers, "c")
		w.finds(ofEtcd("EtcdMemberDown", info, "peer c3", 30, 0))
		w.expect("EtcdMemberCutOff on c", "c is cut off from a and b", "quorum holds, on a and b", "connections to it time out")

		// A node that was drained is expected to go.
		w.viewer.Directory.known.Nodes = []model.ClusterNode{{Name: "c", ControlPlane: true, Cordoned: true}}
		w.expect("", "INCOMPLETE", "not Ready and cordoned")

		// On the smaller side, the others are not blamed.
		delete(w.handlers, "b")
		w.isLed = false
		w.finds(ofEtcd("EtcdMemberCutOff", critical, "etcd", 30, 0), ofEtcd("EtcdMemberDown", info, "peer b2", 30, 1), ofEtcd("EtcdMemberDown", info, "peer c3", 30, 1))
		w.expect("EtcdMemberCutOff on a")
	})
}

func TestAFirewallOnTheAgentsPortIsNoPartition(t *testing.T) {
	inWorld(t, func(w *world) {
		delete(w.handlers, "c")
		w.expect("", "INCOMPLETE  no problem found, but not every node could be asked", "Unseen  c: connections to it time out")
	})
}

func TestABadEditIsFollowedFromNodeToNode(t *testing.T) {
	inWorld(t, func(w *world) {
		edited := func(seconds time.Duration) []model.PeerFinding {
			return []model.PeerFinding{ofEtcd("StaticPodBadCommand", critical, manifest, seconds, 0), ofEtcd("EtcdMemberDown", warning, "etcd", seconds-5, 1)}
		}
		w.tells("c", false, edited(600)...)
		w.expect("StaticPodBadCommand on c", "this fault is on c, and not on a and b", "1. If a change brought this, stop whatever is applying it, and do not make it on a or b.")
		w.tells("b", false, edited(30)...)
		w.isLed = false
		w.expect("StaticPodBadCommand on c", "this fault is on c and b, and not on a", "-> EtcdQuorumLost")
	})
}

func TestUnrelatedFaultsStayApart(t *testing.T) {
	inWorld(t, func(w *world) {
		full := model.PeerFinding{Problem: "DiskFull", Severity: critical, Subject: "/", Since: time.Now().Add(-time.Minute)}
		w.tells("b", true, full)
		full.Since = time.Now()
		w.tells("c", true, full)
		w.expect("DiskFull on b, DiskFull on c")
	})
}

func TestAPeersClockIsCorrected(t *testing.T) {
	inWorld(t, func(w *world) {
		w.answers("b", model.PeerReport{Node: "b", Time: time.Now().Add(time.Hour), Findings: []model.PeerFinding{ofEtcd("EtcdSlow", warning, "etcd", -3540, 0)}})
		if r := w.expect("EtcdSlow on b"); r.Time.Sub(r.Findings[0].Since) != time.Minute {
			t.Errorf("at %s it began at %s, want a minute before", r.Time, r.Findings[0].Since)
		}
	})
}
