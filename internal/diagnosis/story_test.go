package diagnosis

import (
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/report"
)

var epoch = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

// story tells an engine what happens on a node, in seconds from the epoch.
type story struct {
	*Engine
	t    *testing.T
	node string
}

func live(t *testing.T) story {
	return story{Engine: New(Config{Catalog: catalog.Builtin(), Node: "cp-0"}), t: t}
}

func saved(t *testing.T) story {
	return story{Engine: New(Config{Catalog: catalog.Builtin(), Node: "cp-0", Offline: true}), t: t}
}

func (s story) on(node string) story {
	s.node = node
	return s
}

func (s story) stamp(second int) observe.Stamp { return observe.Stamp{Time: at(second), Node: s.node} }

func (s story) log(symptom observe.Symptom, seconds ...int) {
	for _, second := range seconds {
		symptom.Stamp = s.stamp(second)
		symptom.Evidence = []report.Evidence{{Time: at(second), Source: "test", Text: "line at " + at(second).Format(time.TimeOnly)}}
		s.ObserveFrom("journal", symptom)
	}
}

// check sends the same snapshot every two seconds.
func (s story) check(scope string, from, to int, symptoms ...observe.Symptom) {
	for second := from; second <= to; second += 2 {
		s.ObserveFrom(scope, observe.Snapshot{Stamp: s.stamp(second), Scope: scope, Symptoms: symptoms})
	}
}

func (s story) works(component catalog.Component, second int, disproves ...catalog.Name) {
	snapshot := observe.Snapshot{Stamp: s.stamp(second), Scope: string(component), Working: []catalog.Component{component}}
	for _, problem := range disproves {
		snapshot.Disproves = append(snapshot.Disproves, observe.Key{Problem: problem})
	}
	s.ObserveFrom(string(component), snapshot)
}

func (s story) happen(kind report.EventKind, component catalog.Component, second int) {
	s.Observe(observe.Event{Stamp: s.stamp(second), Kind: kind, Component: component})
}

func (s story) start(container observe.Container, restarts, second int) {
	s.Observe(observe.Event{Stamp: s.stamp(second), Kind: report.Started, Container: container, Restarts: restarts})
}

func (s story) expect(second int, want string) {
	s.t.Helper()
	if got := outline(s.Report(at(second))); got != want {
		s.t.Errorf("at %d s:\n got %s\nwant %s", second, got, want)
	}
}

func (s story) conclude(second int, want string) report.Report {
	s.t.Helper()
	r := s.Conclude(map[string]time.Time{"cp-0": at(second)})
	if got := outline(r); got != want {
		s.t.Errorf("logs ending at %d s:\n got %s\nwant %s", second, got, want)
	}
	return r
}

// outline writes findings in their order, each with a > for every cause above
// it, and with "(info)" if it is that.
func outline(r report.Report) string {
	depth := map[string]int{}
	words := make([]string, len(r.Findings))
	for i, f := range r.Findings {
		if f.CausedBy != nil {
			depth[f.ID] = depth[*f.CausedBy] + 1
		}
		words[i] = strings.Repeat(">", depth[f.ID]) + string(f.Problem)
		if f.Severity == catalog.Info {
			words[i] += "(info)"
		}
	}
	return strings.Join(words, " ")
}

func every(step, from, to int) (seconds []int) {
	for second := from; second <= to; second += step {
		seconds = append(seconds, second)
	}
	return seconds
}

func staticPod(name string) observe.Container {
	return observe.Container{Namespace: "kube-system", Pod: name + "-cp-0", Name: name, UID: strings.Repeat("a", 32)}
}

func sign(problem catalog.Name) observe.Symptom { return observe.Symptom{Problem: problem} }

func proof(problem catalog.Name, container observe.Container) observe.Symptom {
	return observe.Symptom{Problem: problem, Weight: observe.Proof, Container: container}
}

var (
	etcdPod, apiPod, schedulerPod = staticPod("etcd"), staticPod("kube-apiserver"), staticPod("kube-scheduler")
	webPod                        = observe.Container{Namespace: "shop", Pod: "web-1", Name: "web"}

	timeout, refused = sign(catalog.APIServerTimeout), sign(catalog.APIServerRefused)
	heartbeat        = sign(catalog.NodeHeartbeatFailing)
	memberDown       = sign(catalog.EtcdMemberDown)
	memberStops      = observe.Symptom{Problem: catalog.EtcdMemberDown, Weight: observe.Proof, Lasting: true}
)
