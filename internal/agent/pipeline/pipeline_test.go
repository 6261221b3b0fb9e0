package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/agent/history"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/sleep"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type sourceFunc func(context.Context, model.Sink) error

func (f sourceFunc) Run(ctx context.Context, sink model.Sink) error { return f(ctx, sink) }

func spec(name string, run sourceFunc) Spec {
	return Spec{Name: name, New: func() model.Source { return run }}
}

// steady reports ok, after each round, until it is stopped.
func steady(round func(model.Sink)) sourceFunc {
	return func(ctx context.Context, sink model.Sink) error {
		for {
			round(sink)
			sink.Status(model.SourceOK, "")
			if !sleep.For(ctx, time.Second) {
				return nil
			}
		}
	}
}

func idle(model.Sink) {}

func seesStray(sink model.Sink) {
	sink.Emit(model.Snapshot{Stamp: model.Stamp{Time: time.Now()}, Scope: "files", Symptoms: []model.Symptom{
		{Problem: "StaticPodStrayFile", Subject: "/m/etcd.yaml.bak", Weight: model.Proof},
	}})
}

func settings(t *testing.T, content string) *rules.Settings {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	parsed, err := rules.Load(rules.Paths{Settings: path}, []string{"files"})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// rig is a running pipeline. Tests run in a bubble, so sleeping takes no time.
type rig struct {
	*Pipeline
	t    *testing.T
	log  *test.Hook
	stop func()
}

func start(t *testing.T, c Config, specs ...Spec) rig {
	logger, hook := test.NewNullLogger()
	c.Node, c.Logger, c.Settings = "cp-0", logger, settings(t, "")
	c.Sources = func(*rules.Settings) []Spec { return specs }
	r := rig{Pipeline: New(c), t: t, log: hook}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	t.Cleanup(r.stop)
	return r
}

// after lets time pass and checks the findings, as PROBLEM:SUBJECT.
func (r rig) after(d time.Duration, want string) model.Report {
	r.t.Helper()
	time.Sleep(d)
	current := r.Report()
	var got []string
	for _, f := range current.Findings {
		got = append(got, fmt.Sprintf("%s:%s", f.Problem, filepath.Base(f.Subject)))
	}
	if strings.Join(got, " ") != want {
		r.t.Errorf("findings are %q, want %q; sources: %v", got, want, current.Sources)
	}
	return current
}

func (r rig) logged(message string) (count int) {
	for _, entry := range r.log.AllEntries() {
		if entry.Message == message {
			count++
		}
	}
	return count
}

const stray = "StaticPodStrayFile:etcd.yaml.bak"

func TestABrokenSourceFailsAloneSaysWhyAndRecovers(t *testing.T) {
	for want, breakDown := range map[string]func(release chan struct{}) error{
		"it panicked: boom": func(chan struct{}) error { panic("boom") },
		"permission denied": func(chan struct{}) error { return os.ErrPermission },
		"stuck for 45s":     func(release chan struct{}) error { <-release; return nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			var mended atomic.Bool
			var runs atomic.Int32
			r := start(t, Config{}, spec("files", steady(seesStray)), spec("broken", func(ctx context.Context, sink model.Sink) error {
				if runs.Add(1); mended.Load() {
					return steady(idle)(ctx, sink)
				}
				return breakDown(release)
			}))
			failing := r.after(time.Hour, stray+" SourceFailing:broken").Sources[1]
			if failing.State != model.SourceFailing || !strings.Contains(failing.Detail, want) {
				t.Errorf("the source is %+v, want %q", failing, want)
			}
			if strings.HasPrefix(want, "stuck") && runs.Load() != maxAbandoned+1 {
				t.Errorf("%d goroutines were left stuck", runs.Load())
			}
			mended.Store(true)
			close(release)
			r.after(time.Minute, stray)
		})
	}
}

func TestARunThatWasLeftBehindIsNotHeard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		r := start(t, Config{}, spec("files", func(ctx context.Context, sink model.Sink) error {
			if runs.Add(1) > 1 {
				return steady(idle)(ctx, sink)
			}
			time.Sleep(time.Minute)
			seesStray(sink)
			sink.Commit("stale")
			return nil
		}))
		r.after(2*time.Minute, "")
		if position := r.positions["files"]; position != "" {
			t.Errorf("the position is %q", position)
		}
	})
}

func TestBacklogsAreMergedByTimeBeforeTheyAreJudged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ago := func(seconds time.Duration) model.Stamp {
			return model.Stamp{Time: time.Now().Add(-seconds * time.Second)}
		}
		once := func(delay time.Duration, observations ...model.Observation) sourceFunc {
			return func(ctx context.Context, sink model.Sink) error {
				time.Sleep(delay)
				for _, o := range observations {
					sink.Emit(o)
				}
				return steady(idle)(ctx, sink)
			}
		}
		r := start(t, Config{},
			spec("probe", once(0, model.Snapshot{Stamp: ago(0), Working: []model.Component{model.APIServer}})),
			spec("journal", once(time.Second, model.Event{Stamp: ago(60), Kind: model.Boot},
				model.Symptom{Stamp: ago(30), Problem: "APIServerNotReady", Weight: model.Proof})))
		if settling := r.after(0, "").Settling; len(settling) != 0 {
			t.Errorf("the probe's success did not end the boot's grace: %+v", settling)
		}
	})
}

func TestAFindingSurvivesARestartAndIsAnnouncedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Config{Store: history.NewStore(t.TempDir())}
		var positions []string
		source := spec("files", func(ctx context.Context, sink model.Sink) error {
			positions = append(positions, sink.Position())
			sink.Commit("line 7")
			return steady(seesStray)(ctx, sink)
		})
		first := start(t, c, source)
		before := first.after(time.Minute, stray).Findings[0]
		first.stop()
		time.Sleep(time.Hour)
		second := start(t, c, source)
		after := second.after(2*time.Minute, stray).Findings[0]
		second.Apply(settings(t, "sources: {files: false}"))
		second.after(time.Minute, "")
		if !after.Since.Equal(before.Since) || after.ID != before.ID || fmt.Sprint(positions) != "[ line 7]" {
			t.Errorf("before: %+v\nafter: %+v\npositions: %q", before, after, positions)
		}
		if a, b, c := first.logged("Finding opened"), second.logged("Finding opened"), second.logged("Finding ended"); a != 1 || b != 0 || c != 1 {
			t.Errorf("opened %d times and %d times, and ended %d times", a, b, c)
		}
		second.Apply(settings(t, ""))
		second.after(time.Minute, stray)
	})
}

func TestTheTimelineShowsWhenTheAgentWasNotWatching(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Config{Store: history.NewStore(t.TempDir())}
		first := start(t, c, spec("files", steady(idle)))
		first.after(time.Hour, "")
		first.stop()
		time.Sleep(3 * time.Minute)
		second := start(t, c, spec("files", steady(idle)))
		second.after(time.Minute, "")
		second.locked(func(time.Time) { second.tickedAt = second.tickedAt.Add(-time.Minute) })
		second.after(2*time.Second, "")
		var got []string
		for _, event := range second.History(24 * time.Hour).Events {
			got = append(got, fmt.Sprintf("%s %s", event.Kind, event.Until.Sub(event.Time).Truncate(time.Minute)))
		}
		if want := "[unwatched 0s unwatched 3m0s unwatched 1m0s]"; fmt.Sprint(got) != want {
			t.Errorf("the timeline is %v, want %s", got, want)
		}
		// A period that begins within the gap has to show it.
		if events := second.History(2 * time.Minute).Events; len(events) != 2 {
			t.Errorf("the last two minutes have %+v", events)
		}
	})
}

func TestAnUnwritableStateDirectoryCostsOnlyTheHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocker := filepath.Join(t.TempDir(), "state")
		if err := os.WriteFile(blocker, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		r := start(t, Config{Store: history.NewStore(blocker)}, spec("files", steady(seesStray)))
		if summary := r.after(time.Minute, stray+" SourceFailing:history").Findings[1].Summary; !strings.Contains(summary, "not a directory") {
			t.Errorf("the summary does not name the cause: %s", summary)
		}
		if err := os.Remove(blocker); err != nil {
			t.Fatal(err)
		}
		r.after(time.Minute, stray)
	})
}

func TestAFindingKeepsItsAgeWhenTheClockSteps(t *testing.T) {
	for _, step := range []time.Duration{time.Hour, -time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			var offset atomic.Int64
			wall := func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }
			r := start(t, Config{wallClock: wall}, spec("journal", func(ctx context.Context, sink model.Sink) error {
				sink.Emit(model.Symptom{Stamp: model.Stamp{Time: wall()}, Problem: "ConntrackFull", Subject: "table"})
				return steady(idle)(ctx, sink)
			}))
			r.after(time.Minute, "ConntrackFull:table")
			offset.Store(int64(step))
			stepped := r.after(time.Minute, "ConntrackFull:table")
			if age := stepped.Time.Sub(stepped.Findings[0].Since); age != 2*time.Minute {
				t.Errorf("after a step of %s the finding is %s old", step, age)
			}
			r.after(5*time.Minute, "")
		})
	}
}

func TestALineFromTheFutureDoesNotLinger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, Config{}, spec("journal", func(ctx context.Context, sink model.Sink) error {
			sink.Emit(model.Symptom{Stamp: model.Stamp{Time: time.Now().Add(time.Hour)}, Problem: "ConntrackFull", Subject: "table"})
			return steady(idle)(ctx, sink)
		}))
		r.after(time.Minute, "ConntrackFull:table")
		r.after(5*time.Minute, "")
	})
}

func TestTheWatchdogGivesUpOnlyWhenThePipelineStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var block atomic.Bool
		release := make(chan struct{})
		r := start(t, Config{Publish: func(*model.Report) {
			if block.Load() {
				<-release
			}
		}}, spec("files", steady(idle)))
		time.AfterFunc(time.Hour, func() { block.Store(true) })
		began := time.Now()
		var turning bool
		err := r.Watchdog(t.Context(), func(now bool) { turning = now })
		if late := time.Since(began) - time.Hour; !errors.Is(err, ErrStuck) || turning || late < time.Minute || late > 70*time.Second {
			t.Errorf("%v after %s, turning: %t", err, late, turning)
		}
		close(release)
	})
}

func TestALineThatMatchesNothingAllocatesNothing(t *testing.T) {
	logger, _ := test.NewNullLogger()
	p := New(Config{Settings: settings(t, ""), Logger: logger})
	var sink model.Sink = newSink(t.Context(), &supervisor{pipeline: p})
	line := &model.Line{Writer: model.Kubelet, Text: []byte(`I0301 10:00:00.000000  1 reconciler.go:1] "Volume detached" volume="tmp"`)}
	if allocations := testing.AllocsPerRun(100, func() { sink.Line(line) }); allocations != 0 {
		t.Errorf("%g allocations", allocations)
	}
}
