package engine

import (
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestABootIsQuietAndALaterFaultDoesNotDateFromIt(t *testing.T) {
	s := live(t)
	s.happen(model.Boot, "", 0)
	s.log(refused, every(5, 5, 60)...)
	s.check("kube-apiserver", 60, 90, refused)
	s.expect(90, "")
	if settling := s.Report(at(90)).Settling; len(settling) != 1 || settling[0].Holding[0] != "APIServerRefused" {
		t.Errorf("the report does not say what it holds back: %+v", settling)
	}
	s.works(model.APIServer, 92)
	s.happen(model.Ready, model.Kubelet, 92)
	s.check("kube-apiserver", 96, 110, refused)
	s.expect(110, "APIServerRefused")
	if since := s.Report(at(110)).Findings[0].Since; !since.Equal(at(96)) {
		t.Errorf("since is %s", since)
	}
}

func TestGraceLastsFiveMinutesAtMost(t *testing.T) {
	s := live(t)
	for _, edit := range every(100, 0, 200) {
		s.happen(model.ManifestChanged, model.APIServer, edit)
		s.check("api", edit+2, edit+98, refused)
	}
	s.expect(298, "")
	s.check("api", 300, 302, refused)
	s.expect(302, "APIServerRefused")
}

func TestTheOldInstanceAnsweringDoesNotEndARollout(t *testing.T) {
	s := live(t)
	s.happen(model.ManifestChanged, model.APIServer, 0)
	s.works(model.APIServer, 2)
	s.check("kube-apiserver", 4, 70, sign("APIServerNotReady"))
	s.check("kube-apiserver", 72, 130, refused)
	s.log(proof("LeaderElectionLost", schedulerPod), 131)
	s.start(apiPod, 0, 131)
	s.expect(131, "")
	s.works(model.APIServer, 140)
	s.log(heartbeat, every(10, 80, 150)...)
	s.expect(150, "")
	if past := s.History(at(150), at(0)).Findings; len(past) != 0 {
		t.Errorf("the history has %+v", past)
	}
}

func TestASchedulerThatStandsByIsNotSettlingForLong(t *testing.T) {
	s := live(t)
	s.happen(model.ManifestChanged, model.Scheduler, 0)
	s.start(schedulerPod, 0, 5)
	if soon, later := s.Report(at(30)).Settling, s.Report(at(61)).Settling; len(soon) != 1 || len(later) != 0 {
		t.Errorf("settling after 30 s: %+v; after 61 s: %+v", soon, later)
	}
}

func TestAnEtcdRolloutHoldsTheAPIServerUntilEtcdCrashes(t *testing.T) {
	s := live(t)
	s.happen(model.ManifestChanged, model.Etcd, 0)
	s.works(model.APIServer, 1)
	s.check("etcd", 2, 40, memberDown)
	s.check("kube-apiserver", 4, 40, sign("APIServerNotReady"))
	s.start(etcdPod, 0, 40)
	s.expect(40, "EtcdMemberDown(info)")
	s.start(etcdPod, 1, 42)
	s.expect(42, "EtcdMemberDown >APIServerNotReady")
}

func TestARefusedCommandLineEndsTheRolloutsGrace(t *testing.T) {
	s := live(t)
	s.happen(model.ManifestChanged, model.Etcd, 0)
	s.check("etcd", 2, 40, memberDown)
	s.start(etcdPod, 0, 40)
	s.log(proof("StaticPodBadCommand", etcdPod), 41)
	s.expect(41, "StaticPodBadCommand >EtcdMemberDown")
}

func TestARolloutDoesNotExcuseWhatItCannotHaveCaused(t *testing.T) {
	stillUp := live(t)
	stillUp.happen(model.ManifestChanged, model.Etcd, 0)
	stillUp.check("api", 2, 20, timeout)
	stillUp.expect(20, "APIServerTimeout")

	dropped, s := timeout, live(t)
	dropped.OnlyBecause = []model.Explanation{"LoopbackBroken"}
	dropped.Unexpected = true
	s.happen(model.ManifestChanged, model.APIServer, 0)
	s.check("api", 2, 20, dropped)
	s.expect(20, "APIServerTimeout")
}

func TestGraceIsPerComponent(t *testing.T) {
	s := live(t)
	s.happen(model.ManifestChanged, model.Scheduler, 0)
	s.check("api", 2, 20, timeout)
	s.expect(20, "APIServerTimeout")
}

func TestAFaultFromBeforeTheGraceIsNotExcused(t *testing.T) {
	s := live(t)
	s.check("api", 0, 30, refused)
	s.happen(model.ManifestChanged, model.APIServer, 31)
	s.check("api", 32, 40, refused)
	s.expect(40, "APIServerRefused")
}

func TestARemovedManifestGetsOnlyAnInstallersMoment(t *testing.T) {
	gone, rewritten := live(t), live(t)
	for _, s := range []story{gone, rewritten} {
		s.happen(model.ManifestRemoved, model.APIServer, 0)
	}
	rewritten.happen(model.ManifestAdded, model.APIServer, 2)
	rewritten.works(model.APIServer, 3)
	for _, s := range []story{gone, rewritten} {
		s.check("api", 4, 20, refused)
	}
	gone.expect(20, "APIServerRefused")
	rewritten.expect(20, "")
}

func TestAKubeletThatKeepsCrashingEarnsNoNewGrace(t *testing.T) {
	s := live(t)
	for _, second := range []int{0, 12, 24} {
		s.expect(second, "")
		s.happen(model.Started, model.Kubelet, second)
		s.works(model.Kubelet, second+1, "KubeletDown")
		s.happen(model.Crashed, model.Kubelet, second+2)
	}
	s.works(model.Kubelet, 37, "KubeletDown")
	s.expect(37, "KubeletDown")
	s.works(model.Kubelet, 100, "KubeletDown")
	s.expect(100, "")
}

func TestASlowPlannedRebootIsInfoAndTheTimelineSaysItWasPlanned(t *testing.T) {
	s := saved(t)
	s.happen(model.Shutdown, "", 0)
	s.log(memberStops, 1)
	s.log(refused, every(5, 2, 40)...)
	s.happen(model.Boot, "", 600)
	s.happen(model.Ready, model.Etcd, 660)
	s.happen(model.Boot, "", 5000)
	events := s.conclude(6000, "EtcdMemberDown(info)").Events
	if len(events) != 3 || events[1].Summary != "booted after a planned shutdown" || events[2].Summary != "booted; no orderly shutdown was seen" {
		t.Errorf("events: %+v", events)
	}
}

func TestLogsThatEndWhileStillFailingAreNotCalledHealthy(t *testing.T) {
	s := saved(t)
	s.happen(model.Started, model.Kubelet, 0)
	s.log(refused, every(5, 0, 30)...)
	s.conclude(30, "")
	s.log(refused, every(5, 35, 120)...)
	s.conclude(120, "APIServerRefused")
	s.conclude(250, "")
}

func TestThreeQuickRestartsAreALoop(t *testing.T) {
	s := live(t)
	for restarts, second := range []int{0, 3600, 7200, 10800, 10810} {
		s.start(webPod, restarts, second)
		s.start(webPod, restarts, second)
		s.expect(second, "")
	}
	s.start(webPod, 5, 10830)
	s.expect(10830, "ContainerCrashLoop(info)")
}

func TestRegisteringThroughABalancerSaysNothingOfTheLocalAPIServer(t *testing.T) {
	for refusedOnLoopback, want := range map[bool]string{false: "", true: "APIServerRefused"} {
		s := live(t)
		s.Observe(model.Manifests{Pods: []model.StaticPod{{Component: model.APIServer}}})
		s.happen(model.Boot, "", 0)
		if refusedOnLoopback {
			s.log(refused, 5)
		}
		s.happen(model.Ready, model.Kubelet, 10)
		s.ObserveFrom("journal", model.Event{Stamp: s.stamp(10), Kind: model.Ready, Component: model.APIServer, Evidence: model.Evidence{Source: "test"}})
		s.check("api", 40, 90, refused)
		s.expect(90, want)
	}
}

func TestOnlyTheProbeEndsTheGraceOfAServerThatItWatches(t *testing.T) {
	s := live(t)
	s.happen(model.ManifestChanged, model.APIServer, 0)
	s.SetSource(at(1), model.SourceStatus{Name: "pods", State: model.SourceFailing}, model.APIServer)
	s.works(model.APIServer, 2)
	s.check("api", 4, 60, sign("APIServerNotReady"))
	s.happen(model.Ready, model.APIServer, 61)
	s.check("api", 62, 120, sign("APIServerNotReady"))
	s.expect(120, "")
}

func TestADaysMaintenanceIsStillOnePlannedReboot(t *testing.T) {
	const day = 86400
	s := live(t)
	s.happen(model.Shutdown, "", 0)
	s.check("api", 2, 20, refused)
	s.happen(model.Boot, "", day)
	s.check("api", day+10, day+60, refused)
	s.expect(day+60, "")
}

func TestValidEditsInARowAreNoCrashLoopOfTheControllers(t *testing.T) {
	s := live(t)
	for i, edit := range []int{0, 150, 300, 450} {
		s.happen(model.ManifestChanged, model.APIServer, edit)
		s.start(apiPod, 0, edit+30)
		s.check("kube-apiserver", edit+2, edit+38, refused)
		s.works(model.APIServer, edit+40)
		s.start(schedulerPod, i+1, edit+70)
		s.expect(edit+70, "")
	}
}

func TestAUnitThatRestartsEveryFewMinutesIsReported(t *testing.T) {
	s := live(t)
	for _, second := range every(200, 0, 1000) {
		s.expect(second, "")
		s.happen(model.Started, model.Runtime, second)
		s.works(model.Runtime, second+1, "RuntimeUnresponsive")
	}
	s.expect(1001, "RuntimeUnresponsive")
}

func TestTwoLogsThatTellOfTheSameRestartsAreNoLoop(t *testing.T) {
	s := live(t)
	for second, restarts := range []int{1, 2, 1, 2} {
		s.start(webPod, restarts, 12*second)
	}
	s.expect(40, "")
	if events := s.History(at(40), epoch).Events; len(events) != 2 {
		t.Errorf("events: %+v", events)
	}
}
