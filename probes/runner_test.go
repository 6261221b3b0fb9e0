package probes

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

type probeFunc func() outcome

func (f probeFunc) check(context.Context) outcome { return f() }
func (probeFunc) close()                          {}

type statusClock struct {
	sinktest.Sink
	times []time.Time
}

func (s *statusClock) Status(model.SourceState, string) { s.times = append(s.times, time.Now()) }

func TestSlowProbeKeepsItsStatusFreshAndItsStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := &runner{config: Config{}.withDefaults(), name: "slow", interval: time.Minute, probe: probeFunc(func() outcome {
			time.Sleep(3 * time.Second)
			return saw(downSnapshot("is slow"), "")
		})}
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
		defer cancel()
		var sink statusClock
		ok(t, r.Run(ctx, &sink))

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

func TestPanicReachesTheSourcesOwnGoroutine(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "broken") {
			t.Errorf("recovered %s", got)
		}
	}()
	together(3, func(i int) {
		if i == 2 {
			panic("broken")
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

func TestLocalhostMustBeLoopback(t *testing.T) {
	for _, c := range []struct {
		hosts, resolved string
		broken          bool
	}{
		{"127.0.0.1 localhost.localdomain localhost\n", "192.0.2.9", false},
		{"::1\tLOCALHOST # six\n", "192.0.2.9", false},
		{"192.0.2.7 node localhost\n", "127.0.0.1", true},
		{"#127.0.0.1 localhost\n127.0.0.1 localhost4\n", "192.0.2.9", true},
		{"192.0.2.7 localhost\n::1 localhost\n", "127.0.0.1", true},
		{"::1 localhost\n192.0.2.7 localhost\n127.0.0.1 localhost\n", "127.0.0.1", true},
		{"127.0.0.1 localhost\n192.0.2.7 node localhost\n", "192.0.2.9", false},
		{"", "127.0.0.1", false},
		{"", "", false},
	} {
		n := newNode(t)
		n.write("/etc/hosts", c.hosts)
		p := &loopbackProbe{config: n.config.withDefaults(), resolve: func(context.Context) ([]netip.Addr, error) {
			address, err := netip.ParseAddr(c.resolved)
			if err != nil {
				return nil, err
			}
			return []netip.Addr{address}, nil
		}}
		got := p.check(t.Context()).snapshots[0].Symptoms
		if slices.ContainsFunc(got, func(s model.Symptom) bool { return s.Problem == "LoopbackBroken" && s.Subject == "localhost" }) != c.broken {
			t.Errorf("hosts %q, resolver %q: got %+v", c.hosts, c.resolved, got)
		}
	}
}
