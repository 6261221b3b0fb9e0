package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/catalog"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

func TestLogLinesMustBeManyAndLastAndThenEndInSilence(t *testing.T) {
	s := live(t)
	s.log(timeout, 0, 0, 0, 1, 2)
	s.expect(10, "")
	s.log(timeout, 30)
	s.expect(30, "APIServerTimeout")
	if f := s.Report(at(30)).Findings[0]; !f.Since.Equal(at(0)) || f.Count != 6 || f.Node != "cp-0" {
		t.Errorf("since %s, count %d, node %s", f.Since, f.Count, f.Node)
	}
	s.expect(3610, "")
}

func TestHintsNeitherOpenNorJoinUpSigns(t *testing.T) {
	s := live(t)
	hint := model.Symptom{Problem: "APIServerTimeout", Weight: model.Hint}
	for _, second := range every(10, 0, 7200) {
		if s.log(hint, second); second%1800 == 0 {
			s.log(timeout, second)
		}
	}
	s.expect(7200, "")
}

func TestACheckConfirmsItselfOnlyByLookingAgain(t *testing.T) {
	s := live(t)
	s.check("api", 0, 0, timeout)
	s.expect(60, "")
	if !s.Undecided() {
		t.Error("a fault seen once is not decided")
	}
	s.check("api", 60, 60, timeout)
	s.expect(3600, "APIServerTimeout")
	s.check("api", 3600, 3600)
	s.expect(3630, "")
}

func TestAWorkingProbeOutweighsTheLog(t *testing.T) {
	s := live(t)
	s.log(timeout, every(10, 0, 60)...)
	s.expect(60, "APIServerTimeout")
	for _, second := range every(2, 62, 200) {
		s.works(model.APIServer, second, "APIServerTimeout")
		s.log(model.Symptom{Problem: "APIServerTimeout", Weight: model.Proof}, second+1)
		s.expect(second+1, "")
	}
}

func TestABlindSourceClearsNothing(t *testing.T) {
	s := live(t)
	s.log(proof("ConntrackFull", model.Container{}), 0)
	for _, second := range []int{10, 20} {
		s.SetSource(at(second), model.SourceStatus{Name: "journal", State: model.SourceFailing, Detail: "denied"}, "")
	}
	s.expect(3600, "ConntrackFull SourceFailing")
	for i, state := range []model.SourceState{model.SourceOK, model.SourceFailing, model.SourceOK} {
		s.SetSource(at(3600+i), model.SourceStatus{Name: "journal", State: state}, "")
	}
	s.expect(3620, "ConntrackFull")
	s.expect(7200, "")
}

func TestAnAbsentSourcesFindingsEnd(t *testing.T) {
	s := live(t)
	s.check("etcd", 0, 20, memberDown)
	s.log(memberStops, 20)
	s.expect(20, "EtcdMemberDown")
	s.SetSource(at(22), model.SourceStatus{Name: "etcd", State: model.SourceAbsent}, model.Etcd)
	s.expect(32, "")
}

func TestAFloodOfSubjectsIsBoundedAndHidesNoOtherProblem(t *testing.T) {
	s := live(t)
	for i := range 10_000 {
		s.log(model.Symptom{Problem: "KernelOOMKill", Weight: model.Proof, Subject: fmt.Sprint("process-", i)}, i/1000)
	}
	s.check("staticpod", 10, 10, proof("StaticPodBadCommand", etcdPod))
	findings := s.Report(at(10)).Findings
	total := 0
	for _, f := range findings[1:] {
		total += f.Count
	}
	if findings[0].Problem != "StaticPodBadCommand" || len(findings) != AgentLimits.subjects+2 || total != 10_000 {
		t.Errorf("first is %s; %d findings count %d lines", findings[0].Problem, len(findings), total)
	}
}

func TestAContainerIsNamedThroughItsSandbox(t *testing.T) {
	s := live(t)
	sandbox, id := strings.Repeat("5", 64), strings.Repeat("c", 64)
	s.Observe(model.Identity{Container: model.Container{ID: sandbox, Namespace: "shop", Pod: "web-1"}})
	s.Observe(model.Identity{Container: model.Container{ID: id, Name: "web"}, Sandbox: sandbox})
	s.log(proof("ExecProbeHang", model.Container{ID: "containerd://" + id}), 0)
	if got := s.Report(at(0)).Findings[0].Subject; got != "shop/web-1/web" {
		t.Errorf("subject is %q", got)
	}
}

func TestAContainerIsNamedByTheLineThatFollowsAtOnce(t *testing.T) {
	s := saved(t)
	s.log(proof("ExecProbeHang", webPod), 0)
	byID, byName := proof("ExecProbeHang", model.Container{ID: strings.Repeat("c", 64)}), proof("ExecProbeHang", webPod)
	s.log(byID, 120, 240)
	byName.Time = at(240).Add(100 * time.Microsecond)
	s.Observe(byName)
	s.log(byID, 360)
	if f := s.conclude(360, "ExecProbeHang").Findings[0]; f.Subject != "shop/web-1/web" || f.Count != 5 || !f.Since.Equal(at(0)) {
		t.Errorf("finding: %+v", f)
	}
}

func TestEvidenceIsRedactedAndKeepsTheEndOfALongLine(t *testing.T) {
	s := live(t)
	symptom := proof("DiskFull", model.Container{})
	symptom.Stamp = s.stamp(0)
	symptom.Evidence = []model.Evidence{{Text: "--password=hunter2 " + strings.Repeat("é", 50_000) + ": no space left"}}
	s.Observe(symptom)
	text := s.Report(at(0)).Findings[0].Evidence[0].Text
	if strings.Contains(text, "hunter2") || !strings.HasSuffix(text, ": no space left") || len(text) > maxEvidenceBytes {
		t.Errorf("evidence of %d bytes: %.60s", len(text), text)
	}
}

func TestARefusedFlagIsFoundInTheManifestUntilThatIsMended(t *testing.T) {
	s := live(t)
	pod := model.StaticPod{
		Path: "/m/etcd.yaml", Namespace: "kube-system", Name: "etcd", Component: model.Etcd,
		Flags: []model.Flag{{Container: "etcd", Name: "ulrs", Line: 21}}, Edit: "-  --urls\n+  --ulrs\n", EditedAt: at(0),
	}
	s.Observe(model.Manifests{Pods: []model.StaticPod{pod}})
	bad := proof("StaticPodBadCommand", etcdPod)
	bad.Flag = "ulrs"
	s.log(bad, 40)
	f := s.Report(at(40)).Findings[0]
	if f.Subject != pod.Path || !strings.Contains(f.Summary, "line 21") || !f.Since.Equal(at(0)) || f.Evidence[len(f.Evidence)-1].Text != pod.Edit {
		t.Errorf("finding: %+v", f)
	}
	if s.RunsWell(pod, at(40)) {
		t.Error("the pod is said to run well")
	}
	pod.Flags[0].Name, pod.Edit, pod.EditedAt = "urls", "-  --ulrs\n+  --urls\n", at(100)
	s.Observe(model.Manifests{Pods: []model.StaticPod{pod}})
	s.happen(model.ManifestChanged, model.Etcd, 100)
	s.log(bad, 105)
	s.expect(105, "")
}

func TestIgnoringACauseFreesItsEffects(t *testing.T) {
	s := live(t)
	s.log(proof("ExecProbeHang", webPod), 0)
	s.log(proof("ExecProcessLeak", webPod), 5)
	s.expect(5, "ExecProbeHang >ExecProcessLeak")
	s.Reconfigure(rules.Default().Catalog, []model.Ignore{{Key: model.Key{Problem: "ExecProbeHang", Subject: "shop/*"}}, {Key: model.Key{Subject: "shop"}}})
	s.expect(5, "ExecProcessLeak")
}

func TestIDsAreStableAndUniqueAcrossEpisodes(t *testing.T) {
	s := live(t)
	var ids []string
	for _, from := range []int{0, 1000, 2000} {
		s.check("api", from, from+20, timeout)
		ids = append(ids, s.Report(at(from + 20)).Findings[0].ID)
		s.check("api", from+22, from+22)
	}
	if ids[0] != ids[1] || ids[1] != ids[2] {
		t.Errorf("the active finding's ID changes: %v", ids)
	}
	seen := map[string]bool{}
	for _, f := range s.History(at(3000), time.Time{}).Findings {
		seen[f.ID] = true
	}
	if len(seen) != 3 || !seen[ids[0]] {
		t.Errorf("IDs in the history: %v", seen)
	}
}

func TestTwoLoopbackPortsTimingOutMeanLoopback(t *testing.T) {
	s := saved(t)
	port := func(number string) model.Symptom {
		return model.Symptom{Problem: "LoopbackBroken", Weight: model.Hint, Subject: "port " + number}
	}
	for _, second := range every(10, 0, 60) {
		s.log(timeout, second)
		s.log(port("6443"), second)
	}
	s.conclude(60, "APIServerTimeout")
	s.log(port("2379"), 61, 70)
	s.conclude(70, "LoopbackBroken >APIServerTimeout")
}

func TestNeitherIgnoredNorSingleSignsAddUpToAFindingForOthers(t *testing.T) {
	s := live(t)
	s.Reconfigure(rules.Default().Catalog, []model.Ignore{{Key: model.Key{Subject: "ci/*"}}})
	for i := range 200 {
		s.log(proof("ContainerCrashLoop", model.Container{Namespace: "ci", Pod: fmt.Sprint("runner-", i)}), i/4)
		s.log(model.Symptom{Problem: "APIEndpointUnreachable", Subject: fmt.Sprint("host-", i)}, i/4)
	}
	s.expect(50, "")
}

func TestASubjectIsRedacted(t *testing.T) {
	s := live(t)
	s.log(model.Symptom{Problem: "DiskFull", Weight: model.Proof, Subject: "https://bob:hunter2@db/x"}, 0)
	if subject := s.Report(at(0)).Findings[0].Subject; strings.Contains(subject, "hunter2") {
		t.Error(subject)
	}
}

func TestASingleLookDecidesWhatItKeptSeeing(t *testing.T) {
	s := live(t)
	s.check("runtime", 0, 24, sign("PodNetworkFailing"))
	s.check("api", 24, 24, timeout)
	s.Decide(10 * time.Second)
	s.expect(24, "PodNetworkFailing")
}

func TestThePublicReportQuotesNothing(t *testing.T) {
	s := live(t)
	s.log(model.Symptom{
		Problem: "NodeHeartbeatFailing", Weight: model.Proof,
		Summary: "The lease fails: " + safetext.Quote("user alice is refused"), Advice: []string{"Ask " + safetext.Quote("alice") + "."},
	}, 0)
	r := s.Report(at(1))
	full, public := r.Findings[0], r.Public().Findings[0]
	if full.Summary != "The lease fails: user alice is refused" || full.Advice[0] != "Ask alice." || !strings.HasPrefix(full.Evidence[0].Text, "line at") {
		t.Errorf("root gets %+v", full)
	}
	if public.Summary != "The lease fails: [withheld]" || public.Advice[0] != "Ask [withheld]." || public.Evidence[0].Text != safetext.Withheld {
		t.Errorf("anyone gets %+v", public)
	}
}

func TestAHistoryThatMarksNoQuotesIsPublicOnlyByItsTitles(t *testing.T) {
	s := live(t)
	err := s.Restore([]byte(`{"episodes": [{"problem": "DiskFull", "subject": "disk", "open": true, "account": {"summary": "alice", "advice": ["alice"]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	problem, _ := rules.Default().Catalog.Lookup("DiskFull")
	if f := s.Report(at(1)).Public().Findings[0]; f.Summary != problem.Title || !slices.Equal(f.Advice, problem.Advice) {
		t.Errorf("anyone gets %+v", f)
	}
}

func TestEveryProblemAtOnceIsBoundedAndNoneIsHidden(t *testing.T) {
	s := live(t)
	// A failed operation counts only with its pod.
	problems := slices.DeleteFunc(rules.Default().Catalog.Problems(), func(p *catalog.Problem) bool { return p.Has(catalog.FailedOperation) })
	for _, problem := range problems {
		for i := range 100 {
			s.Observe(model.Symptom{
				Stamp: s.stamp(0), Problem: problem.Name, Subject: strconv.Itoa(i), Weight: model.Proof,
				Evidence: []model.Evidence{{Text: strings.Repeat("\x01", 5000)}},
			})
		}
	}
	found := map[model.ProblemName]bool{}
	findings := s.Report(at(1)).Findings
	for _, f := range findings {
		found[f.Problem] = true
	}
	if most := AgentLimits.records + 5*len(problems); len(findings) > most || len(found) != len(problems) {
		t.Errorf("got %d findings of %d problems, want at most %d of all %d", len(findings), len(found), most, len(problems))
	}
	if state, err := s.Save(); err != nil || len(state) > 2*maxEvidenceBytes*len(findings) {
		t.Errorf("%d findings take %d bytes to store: %v", len(findings), len(state), err)
	}
}

func TestASuccessOutweighsTheLogForAsLongAsItSays(t *testing.T) {
	for second, want := range map[int]string{11: "", 13: "RuntimeUnresponsive"} {
		s := live(t)
		s.Observe(model.Snapshot{Stamp: s.stamp(0), Scope: "runtime", Disproves: []model.Key{{Problem: "RuntimeUnresponsive"}}, ValidFor: 12 * time.Second})
		s.check("runtime", 2, 8)
		s.log(proof("RuntimeUnresponsive", model.Container{}), second)
		s.expect(second, want)
	}
}
