package engine

import (
	"reflect"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestABadEditExplainsTheWholeChain(t *testing.T) {
	s := live(t)
	s.check("staticpod", 0, 0, proof("StaticPodBadCommand", model.Container{Namespace: "kube-system", Pod: "etcd"}))
	s.check("etcd", 2, 120, memberDown)
	s.check("api", 4, 120, sign("APIServerNotReady"))
	s.log(proof("LeaderElectionLost", schedulerPod), 12)
	s.log(heartbeat, every(10, 13, 120)...)
	s.log(proof("StaticPodCrashLoop", etcdPod), 114)
	s.expect(120, "StaticPodBadCommand >StaticPodCrashLoop >>EtcdMemberDown >>>APIServerNotReady >>>>LeaderElectionLost >>>>NodeHeartbeatFailing")
}

func TestIndependentFaultsStaySeparateRoots(t *testing.T) {
	dropped := timeout
	dropped.OnlyBecause = []model.Explanation{"LoopbackBroken"}
	for want, second := range map[string][2]model.Symptom{
		"StaticPodDuplicate EtcdRequestTimeout": {proof("StaticPodDuplicate", schedulerPod), sign("EtcdRequestTimeout")},
		"APIServerTimeout StaticPodDuplicate":   {proof("StaticPodDuplicate", etcdPod), timeout},
		"APIServerTimeout EtcdSlow":             {proof("EtcdSlow", model.Container{}), dropped},
		"RuntimeUnresponsive ExecProbeHang":     {proof("ExecProbeHang", webPod), sign("RuntimeUnresponsive")},
	} {
		s := live(t)
		s.check("first", 0, 100, second[0])
		for _, now := range every(2, 60, 100) {
			s.works(model.Etcd, now)
			s.check("second", now, now, second[1])
		}
		s.expect(100, want)
	}
}

func TestAVictimWaitsWhileItsCauseIsBeingConfirmed(t *testing.T) {
	confirmed, passing := live(t), live(t)
	for _, s := range []story{confirmed, passing} {
		s.check("api", 0, 2, timeout)
		s.log(proof("LeaderElectionLost", schedulerPod), 3)
		s.expect(3, "")
	}
	confirmed.check("api", 4, 4, timeout)
	confirmed.expect(4, "APIServerTimeout >LeaderElectionLost")
	passing.check("api", 4, 4)
	passing.expect(4, "LeaderElectionLost")
}

func TestALeakFollowsFromItsOwnContainersHang(t *testing.T) {
	s := live(t)
	sidecar := webPod
	sidecar.Name = "sidecar"
	s.log(proof("ExecProbeHang", sidecar), 0)
	s.log(proof("ExecProbeHang", webPod), 10)
	s.log(proof("ExecProcessLeak", webPod), 20)
	if first := s.Report(at(20)).Findings[0]; first.Subject != webPod.String() {
		t.Errorf("the leak is put down to %s", first.Subject)
	}
}

func TestWhatCameLaterIsNoCause(t *testing.T) {
	s := live(t)
	s.check("api", 0, 100, timeout)
	s.check("etcd", 60, 100, memberDown)
	s.expect(100, "APIServerTimeout EtcdMemberDown")
}

func TestARootPagesForTheWorstThingItExplains(t *testing.T) {
	s := live(t)
	s.log(proof("ExecProbeHang", webPod), 0, 100, 200)
	s.log(proof("PLEGUnhealthy", model.Container{}), 200)
	s.expect(200, "ExecProbeHang >PLEGUnhealthy")
	if severity := s.Report(at(200)).Findings[0].Severity; severity != model.Critical {
		t.Errorf("the root is %s", severity)
	}
	s.log(proof("ExecProbeHang", webPod), 300, 400)
	s.expect(400, "ExecProbeHang")
	if severity := s.Report(at(400)).Findings[0].Severity; severity != model.Critical {
		t.Errorf("once its effect has ended the root is %s, which would page anew", severity)
	}
}

func TestVictimsGetTimeToRecoverButNotForEver(t *testing.T) {
	s := live(t)
	s.check("loopback", 0, 100, sign("LoopbackBroken"))
	s.check("api", 90, 100, refused)
	s.check("loopback", 102, 102)
	s.check("api", 102, 150, refused)
	s.expect(150, "LoopbackBroken >APIServerRefused")
	s.check("api", 152, 200, refused)
	s.expect(200, "APIServerRefused")
}

func TestANewFaultRightAfterAHealIsNotTakenForItsAftermath(t *testing.T) {
	s := live(t)
	s.check("loopback", 0, 100, sign("LoopbackBroken"))
	s.check("loopback", 102, 102)
	s.check("api", 106, 116, timeout)
	s.expect(116, "APIServerTimeout")
}

func TestAVictimOfTwoOutagesInARowMovesToTheSecond(t *testing.T) {
	s := live(t)
	s.check("api", 0, 60, timeout)
	s.log(heartbeat, every(10, 10, 60)...)
	s.check("api", 62, 62)
	s.check("api", 90, 110, refused)
	s.expect(110, "APIServerRefused NodeHeartbeatFailing(info)")
	s.log(heartbeat, 110)
	s.expect(110, "APIServerRefused >NodeHeartbeatFailing")
}

func TestAHealDoesNotHandVictimsToAFaultThatWasThereAllAlong(t *testing.T) {
	s := live(t)
	s.check("etcd", 0, 40, sign("EtcdSlow"))
	dropped := timeout
	dropped.OnlyBecause = []model.Explanation{"LoopbackBroken"}
	s.check("api", 40, 100, dropped)
	s.log(heartbeat, every(10, 50, 100)...)
	s.check("api", 102, 102)
	s.log(heartbeat, 110)
	s.expect(112, "EtcdSlow NodeHeartbeatFailing(info)")
	s.log(heartbeat, every(10, 120, 200)...)
	s.expect(200, "EtcdSlow >NodeHeartbeatFailing")
}

func TestAControllerInBackOffDoesNotPageAfterTheOutage(t *testing.T) {
	s := live(t)
	s.check("api", 0, 600, timeout)
	s.log(proof("StaticPodCrashLoop", schedulerPod), every(12, 60, 600)...)
	s.check("api", 602, 602)
	s.log(proof("StaticPodCrashLoop", schedulerPod), every(12, 612, 900)...)
	s.expect(900, "StaticPodCrashLoop(info)")
	s.log(proof("StaticPodCrashLoop", schedulerPod), every(12, 912, 1000)...)
	s.expect(1000, "StaticPodCrashLoop")
}

func TestTheReasonInALoopsLastLogExplainsAllOfIt(t *testing.T) {
	s := saved(t)
	s.log(proof("StaticPodCrashLoop", apiPod), every(60, 0, 600)...)
	bad := proof("StaticPodBadCommand", apiPod)
	bad.Stamp, bad.Evidence = s.stamp(600), []model.Evidence{{Source: "9.log", Line: 1, Text: "unknown flag"}}
	s.Observe(bad)
	s.conclude(600, "StaticPodBadCommand >StaticPodCrashLoop")
}

func TestAnExcusedFindingExplainsNothingWorse(t *testing.T) {
	s := saved(t)
	s.log(memberStops, 0)
	s.log(model.Symptom{Problem: "EtcdUnreachable", Subject: "10.0.0.1:2379"}, every(5, 1, 40)...)
	s.happen(model.Ready, model.Etcd, 45)
	s.log(proof("StaticPodCrashLoop", apiPod), 50)
	s.conclude(60, "StaticPodCrashLoop EtcdMemberDown(info) >EtcdUnreachable(info)")
}

func TestAnOrphanedMirrorMeansMissingOnlyIfTheSavedManifestsAgree(t *testing.T) {
	orphan := model.Symptom{Problem: "StaticPodMissing", Weight: model.Hint, Container: apiPod}
	for component, want := range map[model.Component]string{
		model.Etcd:      "StaticPodMissing >APIServerRefused",
		model.APIServer: "APIServerRefused",
	} {
		s := saved(t)
		s.Observe(model.Manifests{Pods: []model.StaticPod{{Component: component}}})
		s.log(refused, every(5, 0, 60)...)
		s.log(orphan, every(2, 60, 90)...)
		s.conclude(90, want)
	}
}

func TestWhatJustHappenedIsALikelierCauseThanWhatHasLongBeenSo(t *testing.T) {
	s := live(t)
	s.check("staticpod", -86400, -86400, proof("StaticPodDuplicate", apiPod))
	s.check("etcd", 0, 30, memberDown)
	s.check("api", 4, 30, refused)
	s.expect(30, "EtcdMemberDown >APIServerRefused StaticPodDuplicate")
}

func TestAReadOnlyFileSystemDoesNotClearWhenItsErrorsFallSilent(t *testing.T) {
	s := live(t)
	s.log(proof("FilesystemError", model.Container{}), 0)
	s.log(proof("FilesystemReadOnly", model.Container{}), 1)
	s.expect(1200, "FilesystemError >FilesystemReadOnly")
	s.expect(3000, "FilesystemReadOnly")
}

func TestOfTwoEqualCausesTheSameIsChosenOnceOneIsRetired(t *testing.T) {
	s := live(t)
	full := func(path string) model.Symptom { return model.Symptom{Problem: "DiskFull", Subject: path} }
	s.check("disk", 0, 10, full("/a"), full("/b"))
	s.log(proof("PodEviction", model.Container{}), 10)
	s.check("disk", 12, 1200, full("/a"))
	s.check("disk", 1202, 1202)
	want := s.History(at(1202), epoch)
	s.Forget(at(1202))
	if got := s.History(at(1202), epoch); len(s.Engine.node("").past) == 0 || got.Findings[0].Subject != "/a" || !reflect.DeepEqual(got, want) {
		t.Errorf("with %d retired, the root is %s, and was %s", len(s.Engine.node("").past), got.Findings[0].Subject, want.Findings[0].Subject)
	}
}
