package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

var notReady = sign("APIServerNotReady")

// flap has a check fail for bad seconds and then pass for good, over and over. It
// returns a character for each attempt: 1 if a finding was open after it.
func (s story) flap(from, to, bad, good int) string {
	var open strings.Builder
	for _, second := range every(2, from, to) {
		if (second-from)%(bad+good) < bad {
			s.check("api", second, second, notReady)
		} else {
			s.check("api", second, second)
		}
		open.WriteByte("01"[min(len(s.Report(at(second)).Findings), 1)])
	}
	return open.String()
}

func TestAFaultThatKeepsComingBackIsOneFindingThatStaysOpen(t *testing.T) {
	for _, c := range []struct{ bad, good, openFrom int }{{8, 3, 16}, {14, 4, 10}, {2, 2, 20}, {14, 20, 44}, {8, 52, 190}, {60, 240, 610}} {
		s := live(t)
		if open := s.flap(0, 3000, c.bad, c.good); strings.Contains(open[c.openFrom/2:], "0") {
			t.Errorf("%+v: open after each attempt: %.400s", c, open)
		}
		findings := s.History(at(3000), time.Time{}).Findings
		if len(findings) != 1 {
			t.Fatalf("%+v: %d findings", c, len(findings))
		}
		f := findings[0]
		if want := 3000/(c.bad+c.good) + 1; f.EpisodeCount != want || !f.Since.Equal(at(0)) || !strings.Contains(f.Summary, "keeps coming back") ||
			len(f.Episodes) != min(want, keptEpisodes+1) {
			t.Errorf("%+v: want %d episodes, got %d since %s: %s", c, want, f.EpisodeCount, f.Since, f.Summary)
		}
	}
}

func TestBlipsStayQuiet(t *testing.T) {
	for _, c := range []struct{ bad, good int }{{8, 3000}, {2, 60}, {8, 120}} {
		if open := live(t).flap(0, 3000, c.bad, c.good); strings.Contains(open, "1") {
			t.Errorf("%+v: open after each attempt: %.400s", c, open)
		}
	}
}

func TestAMendedFaultClearsPromptlyAndEndsWhenItWasMended(t *testing.T) {
	for _, good := range []int{0, 4} {
		s := live(t)
		s.flap(0, 98, 14, good)
		s.check("api", 100, 100)
		if f := s.Report(at(104)).Findings; len(f) != 1 || !strings.Contains(f[0].Summary, "it has stopped for now") {
			t.Errorf("just after the mend: %+v", f)
		}
		s.expect(110, "")
		if f := s.History(at(110), epoch).Findings[0]; !f.ResolvedAt.Equal(at(100)) {
			t.Errorf("it ended at %s", f.ResolvedAt)
		}
	}
}

func TestAFileThatIsGoneIsGoneHoweverOftenItCame(t *testing.T) {
	s := live(t)
	for _, second := range every(100, 0, 400) {
		s.check("staticpod", second, second, proof("StaticPodStrayFile", etcdPod))
		s.check("staticpod", second+10, second+10)
		s.expect(second+10, "")
	}
}

func TestLoggedEpisodesAreOneFindingWithTheirEffects(t *testing.T) {
	s := saved(t)
	for _, start := range every(95, 0, 950) {
		for _, second := range every(5, start, start+70) {
			s.log(sign("EtcdQuorumLost"), second)
			s.log(sign("EtcdNoLeader"), second)
		}
		for _, problem := range []model.ProblemName{"EtcdQuorumLost", "EtcdNoLeader"} {
			s.Observe(model.Recovery{Stamp: s.stamp(start + 89), Key: model.Key{Problem: problem}})
		}
	}
	if f := s.conclude(1040, "EtcdQuorumLost >EtcdNoLeader").Findings[0]; !f.Active() || f.EpisodeCount != 11 || f.Count != 11*15 {
		t.Errorf("got %+v", f)
	}
}

func TestEpisodesWithDifferentCausesStayApart(t *testing.T) {
	s := live(t)
	for i, cause := range []model.ProblemName{"APIServerTimeout", "APIServerRefused", "KubeletDown"} {
		s.check("check", 400*i, 400*i+60, sign(cause))
		s.log(heartbeat, every(10, 400*i+10, 400*i+60)...)
		s.check("check", 400*i+62, 400*i+62)
	}
	const want = "APIServerTimeout >NodeHeartbeatFailing APIServerRefused >NodeHeartbeatFailing KubeletDown >NodeHeartbeatFailing"
	if got := outline(s.History(at(3000), epoch)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAFaultThatIsAwayExplainsNothingNew(t *testing.T) {
	s := live(t)
	s.flap(0, 800, 60, 240)
	s.log(heartbeat, 780, 790, 800)
	s.expect(800, "APIServerNotReady NodeHeartbeatFailing")
}

func TestPlannedRestartsNeverAddUpToAWarning(t *testing.T) {
	s := live(t)
	for _, second := range every(200, 0, 1000) {
		s.log(memberStops, second)
		s.expect(second+1, "EtcdMemberDown(info)")
		s.happen(model.Ready, model.Etcd, second+60)
		s.expect(second+60, "")
	}
}

func TestMembersThatAreDownInTurnKeepQuorum(t *testing.T) {
	s := saved(t)
	for _, second := range every(40, 0, 400) {
		s.check("etcd", second, second+14, memberDown)
		s.check("etcd", second+16, second+16)
		s.on("cp-1").check("etcd", second+20, second+34, memberDown)
		s.on("cp-1").check("etcd", second+36, second+36)
	}
	s.conclude(440, "EtcdMemberDown EtcdMemberDown")
}
