package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func peer(id string) model.Symptom {
	return model.Symptom{Problem: "EtcdMemberDown", Subject: model.EtcdPeerPrefix + id}
}

func TestOverlappingPlannedStopsLoseQuorum(t *testing.T) {
	down := func(s story, from, to int) {
		s.log(memberStops, from)
		s.happen(model.Ready, model.Etcd, to)
	}
	s := saved(t)
	down(s, 0, 200)
	down(s.on("cp-1"), 210, 400)
	s.conclude(1000, "EtcdMemberDown(info) EtcdMemberDown(info)")
	down(s.on("cp-2"), 370, 500)
	loss := s.conclude(1000, "EtcdQuorumLost EtcdMemberDown(info) EtcdMemberDown(info) EtcdMemberDown(info)").Findings[0]
	if !loss.Since.Equal(at(370)) || !loss.ResolvedAt.Equal(at(400)) || !strings.Contains(loss.Summary, "cp-1 and cp-2") {
		t.Errorf("finding: %+v", loss)
	}
	for _, node := range []string{"cp-3", "cp-4"} {
		s.on(node).happen(model.Ready, model.Etcd, 600)
	}
	s.conclude(1000, "EtcdMemberDown(info) EtcdMemberDown(info) EtcdMemberDown(info)")
}

func TestASurvivorWithoutPeersOrLeaderHasNoQuorum(t *testing.T) {
	s := saved(t)
	for _, second := range every(5, 0, 60) {
		s.log(peer("aa"), second)
		s.log(sign("EtcdNoLeader"), second)
	}
	s.conclude(60, "EtcdNoLeader EtcdMemberDown(info)")
	s.log(peer("bb"), every(5, 30, 60)...)
	s.conclude(60, "EtcdQuorumLost >EtcdNoLeader EtcdMemberDown(info) EtcdMemberDown(info)")
}

func TestALostPeerIsAWarningOnceNoRebootWouldTakeSoLong(t *testing.T) {
	s := live(t)
	endpoint := model.Symptom{Problem: "EtcdUnreachable", Subject: "10.0.0.2:2379"}
	s.check("etcd", 0, 200, peer("aa"), endpoint)
	s.expect(200, "EtcdMemberDown(info) >EtcdUnreachable(info)")
	s.check("etcd", 202, 1000, peer("aa"), endpoint)
	s.expect(1000, "EtcdMemberDown >EtcdUnreachable")
}

func TestQuorumIsReckonedFromTheClustersRealSize(t *testing.T) {
	const five = "a=https://a:2380,a=https://a2:2380,b=https://b:2380,c=https://c:2380,d=https://d:2380,e=https://e:2380"
	flagged := func(members string) model.StaticPod {
		return model.StaticPod{Flags: []model.Flag{{Name: "initial-cluster", Value: members}}}
	}
	for name, c := range map[string]struct {
		manifest model.StaticPod
		probed   int
		// fatal is the number of lost peers that costs the quorum.
		fatal int
	}{
		"unknown":                     {fatal: 2},
		"five by the probe":           {probed: 5, fatal: 3},
		"five by a flag":              {manifest: flagged(five), fatal: 3},
		"five by the environment":     {manifest: model.StaticPod{Env: []model.Variable{{Name: "ETCD_INITIAL_CLUSTER", Value: five}}}, fatal: 3},
		"grown from its first member": {manifest: flagged("a=https://a:2380"), probed: 5, fatal: 3},
		"shrunk to three":             {manifest: flagged(five), probed: 3, fatal: 2},
	} {
		s := live(t)
		c.manifest.Component = model.Etcd
		s.Observe(model.Manifests{Pods: []model.StaticPod{c.manifest}})
		s.Observe(model.Snapshot{Stamp: s.stamp(0), Scope: "etcd", EtcdMembers: c.probed})
		seen := []model.Symptom{sign("EtcdNoLeader")}
		for i, id := range []string{"aa", "bb", "cc"}[:c.fatal] {
			seen = append(seen, peer(id))
			s.check("etcd", 20*i+2, 20*i+20, seen...)
			r := s.Report(at(20*i + 20))
			lost := slices.ContainsFunc(r.Findings, func(f model.Finding) bool {
				return f.Problem == "EtcdQuorumLost" && !strings.HasPrefix(f.Summary, "If ")
			})
			if lost != (i+1 == c.fatal) {
				t.Errorf("%s, with %d peers lost: %s", name, i+1, outline(r))
			}
		}
	}
}

func TestTwoSavedNodesOfFiveAreNoMajority(t *testing.T) {
	s := saved(t)
	s.log(memberStops, 0)
	s.on("cp-1").log(memberStops, 10)
	s.conclude(60, "EtcdQuorumLost EtcdMemberDown(info) EtcdMemberDown(info)")
	s.Observe(model.Manifests{Pods: []model.StaticPod{{
		Component: model.Etcd, Flags: []model.Flag{{Name: "initial-cluster", Value: "a=,b=,c=,d=,e="}},
	}}})
	// The manifest may be out of date.
	if doubted := s.Report(at(60)).Findings[0]; doubted.Problem != "EtcdQuorumLost" || doubted.Severity != model.Warning ||
		!strings.HasPrefix(doubted.Summary, "If the cluster has 3 members, and not the 5") {
		t.Errorf("got %+v", doubted)
	}
	s.Observe(model.Snapshot{Stamp: s.stamp(10), Scope: "etcd", EtcdMembers: 5})
	s.conclude(60, "EtcdMemberDown(info) EtcdMemberDown(info)")
}
