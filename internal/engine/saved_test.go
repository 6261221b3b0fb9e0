package engine

import (
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// bundle is what the agent of another story has found by this second.
func (s story) bundle(agent story, node string, second int) {
	r := agent.History(at(second), time.Time{})
	for i := range r.Findings {
		r.Findings[i].Node = node
	}
	s.Observe(model.SavedReport{Stamp: model.Stamp{Time: at(second), Node: node}, Report: r})
}

func TestABundleAndALogGiveEachOccurrenceOnce(t *testing.T) {
	const hour = 3600
	kill := proof("KernelOOMKill", model.Container{})
	agent, s := live(t), saved(t)
	agent.log(kill, 0)
	s.log(kill, 0, 4*hour)
	s.bundle(agent, "cp-0", hour)
	s.bundle(agent, "cp-0", 2*hour)
	findings := s.conclude(5*hour, "KernelOOMKill KernelOOMKill").Findings
	if !findings[0].Since.Equal(at(0)) || !findings[1].Since.Equal(at(4*hour)) || findings[0].ID == findings[1].ID {
		t.Errorf("got %+v", findings)
	}
}

func TestLogsSayWhatBecameOfAFindingAfterItsBundle(t *testing.T) {
	agent, s := live(t), saved(t)
	agent.check("api", 0, 60, timeout)
	s.log(timeout, every(10, 10, 200)...)
	s.bundle(agent, "cp-0", 60)
	if f := s.conclude(1000, "APIServerTimeout").Findings[0]; f.Active() || !f.Since.Equal(at(0)) || !f.LastSeen.Equal(at(200)) {
		t.Errorf("got %+v", f)
	}
}

func TestTheSilenceAfterAMembersLastLineIsNoAbsence(t *testing.T) {
	first, second := live(t), live(t)
	first.log(memberDown, 0, 10, 20)
	second.log(memberDown, 60, 70, 80)
	s := saved(t)
	s.bundle(first, "m0", 900)
	s.bundle(second, "m1", 900)
	s.bundle(live(t), "worker", 900)
	s.conclude(900, "EtcdMemberDown EtcdMemberDown")
}

func TestFindingsOfSeveralBundlesAreLinked(t *testing.T) {
	member, worker, s := live(t), live(t), saved(t)
	member.check("etcd", 0, 100, memberDown)
	worker.log(heartbeat, every(10, 10, 100)...)
	s.bundle(member, "m0", 100)
	s.bundle(member, "m1", 100)
	s.bundle(worker, "worker", 100)
	s.conclude(100, "EtcdQuorumLost >NodeHeartbeatFailing EtcdMemberDown EtcdMemberDown")
}

func TestWhatAnAgentKeptApartStaysApart(t *testing.T) {
	dropped := timeout
	dropped.OnlyBecause = []model.Explanation{"loopback"}
	agent, s := live(t), saved(t)
	agent.check("etcd", 0, 100, memberDown)
	agent.check("api", 20, 100, dropped)
	agent.log(heartbeat, every(10, 30, 100)...)
	s.bundle(agent, "cp-0", 100)
	s.conclude(100, "APIServerTimeout >NodeHeartbeatFailing EtcdMemberDown")
}

func TestAnEditedBundleLosesNoFinding(t *testing.T) {
	finding := func(id, cause string) model.Finding {
		return model.Finding{ID: id, Problem: model.ProblemName(id), Subject: id, CausedBy: &cause, Severity: model.Warning}
	}
	s := saved(t)
	s.Observe(model.SavedReport{Report: model.Report{Findings: []model.Finding{finding("A", "B"), finding("B", "A"), finding("C", "C"), finding("D", "gone")}}})
	s.conclude(0, "A >B C D")
}
