package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodediag/nodediag/internal/model"
)

const seeds = 25

var scopes = []string{"a", "b", "c"}

// chaos is a time-ordered run of arbitrary observations. Each seed uses a few
// problems, so that they recur and meet.
func chaos(seed uint64, nodes ...string) []model.Observation {
	random := rand.New(rand.NewPCG(seed, 0))
	problems := rules.Default().Catalog.Problems()
	random.Shuffle(len(problems), func(i, j int) { problems[i], problems[j] = problems[j], problems[i] })
	problems = problems[:8+random.IntN(len(problems)-8)]
	containers := []model.Container{{}, {}, etcdPod, apiPod, schedulerPod, webPod}
	kinds := []model.EventKind{
		model.Boot, model.Shutdown, model.ManifestChanged, model.ManifestAdded, model.ManifestRemoved,
		model.Started, model.Started, model.Crashed, model.Crashed, model.Stopped, model.Ready, model.Ready,
	}
	symptom := func(stamp model.Stamp) model.Symptom {
		return model.Symptom{
			Stamp: stamp, Problem: pick(random, problems).Name, Weight: model.Weight(random.IntN(3)),
			Container: pick(random, containers), Subject: pick(random, []string{"", "", "", "peer aa", "peer bb"}),
			Evidence: []model.Evidence{{Time: stamp.Time, Text: fmt.Sprint(random.IntN(100))}},
		}
	}
	var all []model.Observation
	for now := epoch; len(all) < 400; now = now.Add(time.Duration(random.ExpFloat64() * float64(3*time.Second))) {
		// A lull lets findings end and be retired in the middle of a run.
		if len(all)%100 == 50 {
			now = now.Add(causeMemory + 5*time.Minute)
		}
		stamp := model.Stamp{Time: now, Node: pick(random, nodes)}
		switch roll := random.IntN(20); {
		case roll < 12:
			line := symptom(stamp)
			line.Lasting = line.Problem == "EtcdMemberDown" && line.Subject == "" && random.IntN(2) == 0
			all = append(all, line)
		case roll < 17:
			all = append(all, model.Snapshot{
				Stamp: stamp, Scope: pick(random, scopes), Symptoms: []model.Symptom{symptom(stamp), symptom(stamp)},
				Disproves: []model.Key{{Problem: pick(random, problems).Name}},
				Working:   []model.Component{pick(random, model.Components())},
			})
		case roll < 18:
			all = append(all, model.Recovery{Stamp: stamp, Key: model.Key{Problem: pick(random, problems).Name}})
		default:
			all = append(all, model.Event{
				Stamp: stamp, Kind: pick(random, kinds), Component: pick(random, model.Components()),
				Container: pick(random, containers), Restarts: random.IntN(5),
			})
		}
	}
	return all
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

func lastTime(all []model.Observation) time.Time { return all[len(all)-1].Origin().Time }

func TestFindingsDoNotDependOnBatching(t *testing.T) {
	for seed := range uint64(seeds) {
		all := chaos(seed, "")
		whole, batched := live(t), live(t)
		random := rand.New(rand.NewPCG(seed, 1))
		for _, o := range all {
			whole.Observe(o)
			batched.Observe(o)
			if random.IntN(20) == 0 {
				batched.Report(o.Origin().Time.Add(time.Duration(random.IntN(600)) * time.Second))
				batched.Forget(o.Origin().Time)
			}
		}
		end := lastTime(all)
		if diff := cmp.Diff(whole.History(end, epoch), batched.History(end, epoch)); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestCausesNeverFormACycle(t *testing.T) {
	for seed := range uint64(seeds) {
		all := chaos(seed, "cp-0", "cp-1", "cp-2")
		for _, s := range []story{live(t), saved(t)} {
			for _, o := range all {
				s.Observe(o)
			}
			items, _ := s.assess(lastTime(all), time.Time{})
			for _, it := range items {
				for cause, steps := it.cause, 0; cause != nil; cause, steps = cause.cause, steps+1 {
					if steps == len(items) {
						t.Fatalf("seed %d: the causes of %s %s never end", seed, it.Problem, it.Subject)
					}
				}
			}
		}
	}
}

func TestEveryReportIsAForestWithCausesFirst(t *testing.T) {
	linked := 0
	for seed := range uint64(seeds) {
		all := chaos(seed, "cp-0", "cp-1", "cp-2")
		online, offline := live(t), saved(t)
		var reports []model.Report
		for i, o := range all {
			online.Observe(o)
			offline.Observe(o)
			if i%100 == 99 {
				reports = append(reports, online.Report(o.Origin().Time))
			}
		}
		offline.Observe(model.EndOfData{Stamp: model.Stamp{Time: lastTime(all)}})
		for _, r := range append(reports, offline.History(lastTime(all), time.Time{})) {
			earlier := map[string]bool{}
			for _, f := range r.Findings {
				if earlier[f.ID] || f.CausedBy != nil && !earlier[*f.CausedBy] {
					t.Fatalf("seed %d: %s is repeated, or comes before its cause", seed, f.ID)
				}
				if earlier[f.ID] = true; f.CausedBy != nil {
					linked++
				}
			}
		}
	}
	if linked < seeds {
		t.Errorf("only %d links were tried", linked)
	}
}

func TestEveryFindingEndsOnceItsEvidenceStops(t *testing.T) {
	for seed := range uint64(seeds) {
		s, all := live(t), chaos(seed, "")
		for _, o := range all {
			s.Observe(o)
		}
		end := lastTime(all)
		if len(s.Report(end).Findings) == 0 {
			t.Fatalf("seed %d found nothing that could end", seed)
		}
		for _, scope := range scopes {
			s.Observe(model.Snapshot{Stamp: model.Stamp{Time: end}, Scope: scope})
		}
		// A stopped member logs nothing, so only its return ends its finding.
		s.Observe(model.Recovery{Stamp: model.Stamp{Time: end}, Key: model.Key{Problem: "EtcdMemberDown"}})
		if left := outline(s.Report(end.Add(61 * time.Minute))); left != "" {
			t.Fatalf("seed %d: still active: %s", seed, left)
		}
		s.Forget(end.Add(retention + 2*time.Hour))
		if n := s.Engine.node(""); len(n.current())+len(n.checks)+len(n.past)+len(n.events) != 0 {
			t.Fatalf("seed %d: something is never forgotten", seed)
		}
	}
}

func TestARestoredEngineReportsTheSame(t *testing.T) {
	for seed := range uint64(seeds) {
		before, after, all := live(t), live(t), chaos(seed, "")
		for _, o := range all {
			before.Observe(o)
		}
		stored, err := before.Save()
		if err == nil {
			err = after.Restore(stored)
		}
		if err != nil {
			t.Fatal(err)
		}
		// Unconfirmed faults are not restored, so look once nothing waits for one.
		end := lastTime(all).Add(2 * maxWait)
		if diff := cmp.Diff(before.History(end, epoch), after.History(end, epoch), cmpopts.EquateEmpty(),
			cmpopts.IgnoreFields(model.Report{}, "Downtime")); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestSettingTheClockChangesNoFinding(t *testing.T) {
	for seed := range uint64(seeds) {
		s, all := live(t), chaos(seed, "")
		for _, o := range all {
			s.Observe(o)
		}
		end := lastTime(all)
		want := outline(s.Report(end))
		for _, step := range []time.Duration{time.Hour, -time.Hour, -time.Hour} {
			s.Shift(step)
			if end = end.Add(step); outline(s.Report(end)) != want {
				t.Fatalf("seed %d: after a step of %s:\n got %s\nwant %s", seed, step, outline(s.Report(end)), want)
			}
		}
	}
}

func FuzzRestore(f *testing.F) {
	for seed := range uint64(3) {
		e := New(Config{Catalog: rules.Default().Catalog, Node: "cp-0"})
		for _, o := range chaos(seed, "")[:25] {
			e.Observe(o)
		}
		stored, err := e.Save()
		if err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(stored))
	}
	more := slices.Clip(chaos(9, "")[:40])
	f.Fuzz(func(t *testing.T, stored []byte) {
		s := live(t)
		if s.Restore(stored) != nil {
			return
		}
		for _, o := range more {
			s.Observe(o)
		}
		s.History(lastTime(more), time.Time{})
		s.Forget(lastTime(more).Add(time.Hour))
		if _, err := s.Save(); err != nil {
			t.Errorf("what was restored cannot be saved: %v", err)
		}
	})
}

func BenchmarkReport(b *testing.B) {
	for _, findings := range []int{100, 1000} {
		b.Run(fmt.Sprintf("findings=%d", findings), func(b *testing.B) {
			e := New(Config{Catalog: rules.Default().Catalog, Node: "cp-0", Limits: ArchiveLimits})
			problems := []model.ProblemName{"ExecProbeHang", "ExecProcessLeak", "ContainerCrashLoop", "KernelOOMKill"}
			for i := range findings {
				s := proof(problems[i%len(problems)], model.Container{Namespace: "shop", Pod: fmt.Sprint("web-", i/len(problems))})
				s.Time = epoch
				e.Observe(s)
			}
			for b.Loop() {
				e.Report(epoch)
			}
		})
	}
}
