package engine

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// controlPlane has the checks of etcd and the API server run every two seconds.
func (s story) controlPlane(from, to int, etcdWorks, apiWorks bool, after func(second int)) {
	for _, second := range every(2, from, to) {
		if etcdWorks {
			s.works(model.Etcd, second)
		} else {
			s.check("etcd", second, second, memberDown)
		}
		if apiWorks {
			s.works(model.APIServer, second)
		} else {
			s.check("kube-apiserver", second, second, notReady)
		}
		after(second)
	}
}

func TestMendingAStrayEndsItsFindingOnlyOnceTheAPIServerIsBack(t *testing.T) {
	s := live(t)
	isTheRoot := func(second int) {
		f := s.Report(at(second)).Findings
		if len(f) == 0 || f[0].Problem != "StaticPodStrayFile" || slices.ContainsFunc(f[1:], func(f model.Finding) bool { return f.IsRoot() && f.Severity > model.Info }) {
			t.Fatalf("at %d s: %s", second, outline(s.Report(at(second))))
		}
	}
	s.check("staticpod", 0, 0, proof("StaticPodStrayFile", etcdPod))
	s.controlPlane(0, 100, true, true, isTheRoot)
	s.check("staticpod", 101, 101)
	s.happen(model.ManifestChanged, model.Etcd, 101)
	s.controlPlane(102, 104, true, true, isTheRoot)
	s.controlPlane(106, 150, false, false, isTheRoot)
	if down := s.Report(at(150)).Downtime; len(down) != 2 || !down[1].DownSince.Equal(at(106)) {
		t.Errorf("downtime: %+v", down)
	}
	s.controlPlane(152, 174, true, false, isTheRoot)
	s.controlPlane(176, 176, true, true, func(second int) { s.expect(second, "") })

	history := s.History(at(176), epoch)
	if root := history.Findings[0]; !root.ResolvedAt.Equal(at(176)) || root.EndedBy != model.ByRecovery {
		t.Errorf("the root: %+v", root)
	}
	if last := history.Events[len(history.Events)-1]; last.Summary != "kube-apiserver is back after 1m10s" || history.Downtime[1].TotalSeconds != 70 {
		t.Errorf("the last event is %+v, and the downtime %+v", last, history.Downtime)
	}
}

func TestOneFailedAttemptIsNoDowntime(t *testing.T) {
	s := live(t)
	for second, works := range []bool{true, false, true} {
		s.controlPlane(2*second, 2*second, true, works, func(int) {})
	}
	if history := s.History(at(4), epoch); len(history.Events) > 0 || history.Downtime[1].TotalSeconds != 0 {
		t.Errorf("got %+v", history)
	}
}

func TestARootThatFellSilentIsOpenWhileItsEffectsGoOn(t *testing.T) {
	s := saved(t)
	s.log(proof("KernelOOMKill", etcdPod), 0)
	s.log(proof("StaticPodCrashLoop", etcdPod), every(60, 10, 3600)...)
	if root := s.conclude(3600, "KernelOOMKill >StaticPodCrashLoop").Findings[0]; !root.Active() {
		t.Errorf("got %+v", root)
	}
	if root := s.conclude(9000, "KernelOOMKill >StaticPodCrashLoop").Findings[0]; root.EndedBy != model.BySilence || !root.ResolvedAt.Equal(at(3550)) {
		t.Errorf("got %+v", root)
	}
}

func TestAnEffectThatOutlivesItsMendedCauseIsARoot(t *testing.T) {
	for until, want := range map[int]string{60: "APIServerNotReady >NodeHeartbeatFailing", 600: "NodeHeartbeatFailing APIServerNotReady"} {
		s := saved(t)
		s.log(notReady, every(10, 0, 50)...)
		s.Observe(model.Recovery{Stamp: s.stamp(55), Key: model.Key{Problem: "APIServerNotReady"}})
		s.log(heartbeat, every(10, 10, until)...)
		if first := s.conclude(until+5, want).Findings; slices.ContainsFunc(first, func(f model.Finding) bool { return f.Active() }) != (until == 600) {
			t.Errorf("with lines until %d s: %+v", until, first)
		}
	}
}

func TestWhatIsOpenAndTheNodesOwnComesFirst(t *testing.T) {
	s := saved(t)
	s.log(proof("ConntrackFull", model.Container{}), 0)
	s.log(proof("ExecProbeHang", webPod), 1000)
	s.log(proof("ContainerCrashLoop", model.Container{Namespace: "shop", Pod: "cart"}), 1000)
	s.log(proof("ClockSkew", model.Container{}), 1010)
	s.conclude(1010, "ClockSkew ExecProbeHang ConntrackFull ContainerCrashLoop(info)")
}

func TestErrorsWithinARoutinePeriodAreHistory(t *testing.T) {
	s := saved(t)
	s.Observe(model.Routine{Stamp: s.stamp(0), Until: at(600), AllNodes: true, Reason: "during the installation"})
	s.log(refused, every(10, 10, 570)...)
	s.log(sign("ClockSkew"), every(10, 500, 610)...)
	if f := s.conclude(610, "ClockSkew APIServerRefused(info)").Findings[1]; f.Active() || !strings.HasSuffix(f.Summary, "(during the installation)") {
		t.Errorf("got %+v", f)
	}
}

func TestPastTheLimitTheWorstStayAndTheReportSaysSo(t *testing.T) {
	const hour = 3600
	s := live(t)
	s.log(proof("PLEGUnhealthy", model.Container{}), every(60, 0, hour)...)
	s.log(proof("ClockSkew", model.Container{}), every(2*hour, 2*hour, 4*hour)...)
	s.log(proof("PLEGUnhealthy", model.Container{}), every(hour, 5*hour, 1000*hour)...)
	r := s.History(at(1000*hour), time.Time{})
	for _, since := range []int{0, 2 * hour, 1000 * hour} {
		if !slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Since.Equal(at(since)) }) {
			t.Errorf("the finding since %d s is lost", since)
		}
	}
	if len(r.Omitted) != 1 || !strings.Contains(r.Omitted[0].What, "ended findings") || len(s.History(at(1000*hour), at(999*hour)).Omitted) > 0 {
		t.Errorf("omitted: %+v", r.Omitted)
	}
}

func TestALoopbackPortOnAWorkerIsTheClustersEndpoint(t *testing.T) {
	for state, want := range map[model.SourceState]model.ProblemName{model.SourceAbsent: "APIEndpointUnreachable", model.SourceOK: "APIServerRefused"} {
		s := saved(t)
		s.SetSource(at(0), model.SourceStatus{Name: "apiserver", State: state}, model.APIServer)
		s.log(model.Symptom{Problem: "APIServerRefused", Subject: "127.0.0.1:6443"}, every(10, 10, 100)...)
		s.conclude(100, string(want))
	}
}

func TestOnlyAnRKE2StartExcusesAMissingManifest(t *testing.T) {
	for unexpected, want := range map[bool]string{false: "", true: "StaticPodMissing"} {
		s := saved(t)
		s.Observe(model.Event{Stamp: s.stamp(0), Kind: model.Started, Component: model.AllInOne})
		s.log(model.Symptom{Problem: "StaticPodMissing", Weight: model.Proof, Component: model.APIServer, Unexpected: unexpected}, 5, 30)
		s.conclude(30, want)
	}
}
