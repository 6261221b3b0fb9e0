package probes

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

type checkFunc func() Outcome

func (f checkFunc) Check(context.Context) Outcome { return f() }

func specOf(check checkFunc) Spec {
	return Spec{Name: "test", Interval: time.Minute, New: func(*Env) Check { return check }}
}

type statusClock struct {
	sinktest.Sink
	times []time.Time
}

func (s *statusClock) Status(model.SourceState, string) { s.times = append(s.times, time.Now()) }

func TestSlowProbeKeepsItsStatusFreshAndItsStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := specOf(func() Outcome {
			time.Sleep(3 * time.Second)
			return Saw(model.Snapshot{Symptoms: []model.Symptom{{Problem: "KubeletDown"}}}, "")
		}).Source(Env{})
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
		defer cancel()
		var sink statusClock
		if err := r.Run(ctx, &sink); err != nil {
			t.Fatal(err)
		}

		snapshots := sinktest.All[model.Snapshot](&sink.Sink)
		if len(snapshots) != 2 || snapshots[1].Time.Sub(began) != 63*time.Second || !snapshots[1].Symptoms[0].Since.Equal(began) {
			t.Errorf("got %+v", snapshots)
		}
		for i := 1; i < len(sink.times); i++ {
			if gap := sink.times[i].Sub(sink.times[i-1]); gap > model.StatusInterval+3*time.Second {
				t.Errorf("no status for %s", gap)
			}
		}
	})
}

func TestAFailingCheckGetsItsWholePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout = 3100 * time.Millisecond
		spec := specOf(func() Outcome {
			time.Sleep(timeout)
			return Saw(model.Snapshot{Symptoms: []model.Symptom{{Problem: "KubeletDown"}}}, "", model.ProbeResult{})
		})
		spec.Retry = time.Second
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		var sink sinktest.Sink
		if err := spec.Source(Env{}).Run(ctx, &sink); err != nil {
			t.Fatal(err)
		}
		snapshots := sinktest.All[model.Snapshot](&sink)
		if len(snapshots) != 2 || snapshots[1].Time.Sub(snapshots[0].Time) != spec.Retry+timeout {
			t.Errorf("got %+v", snapshots)
		}
	})
}

func TestStallIsToldFromJitter(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		name  string
		ticks []time.Duration
		want  bool
	}{
		{"busy node", slices.Repeat([]time.Duration{110 * ms}, 60), false},
		{"one hiccup", append(slices.Repeat([]time.Duration{100 * ms}, 30), 500*ms), false},
		{"tight CPU limit", slices.Repeat([]time.Duration{190 * ms}, 15), true},
		{"frozen for a minute", []time.Duration{time.Minute}, true},
	} {
		var w stallWatch
		for _, tick := range c.ticks {
			w.account(w.last.Add(tick))
		}
		if w.stalled() != c.want {
			t.Errorf("%s: stalled is %t", c.name, !c.want)
		}
	}
}

func TestRunnerTimesAPlainCheckAndReportsItsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sink sinktest.Sink
		results := make(chan model.ProbeResult, 1)
		sink.Start(t, specOf(func() Outcome {
			time.Sleep(time.Second)
			return Outcome{Blind: errors.New("no such file")}
		}).Source(Env{Record: func(r model.ProbeResult) { results <- r }}))
		got := <-results
		if got.Probe != "test" || got.OK || !slices.Equal(got.Stages, []model.ProbeStage{{Name: "check", Seconds: 1}}) {
			t.Errorf("recorded %+v", got)
		}
		synctest.Wait()
		if status := sink.LastStatus(); status.State != model.SourceFailing || status.Detail != "cannot see: no such file" {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestConnectingIsChartedOnlyOnRequest(t *testing.T) {
	for _, charts := range []bool{false, true} {
		var got []model.ProbeStage
		r := runner{spec: Spec{TimesRequests: true, ChartsConnecting: charts}, env: &Env{Record: func(r model.ProbeResult) { got = r.Stages }}}
		r.record(&Outcome{Results: []model.ProbeResult{{Stages: []model.ProbeStage{{Name: "tls"}, {Name: "status"}}}}}, time.Now())
		if got[0].Uncharted == charts || got[1].Uncharted {
			t.Errorf("with ChartsConnecting %t: %+v", charts, got)
		}
	}
}
