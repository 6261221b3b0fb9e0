package engine

import (
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/model"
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
	s := story{Engine: New(Config{Catalog: rules.Default().Catalog, Node: "cp-0"}), t: t}
	s.Observe(model.Manifests{Watched: true})
	return s
}

func saved(t *testing.T) story {
	return story{Engine: New(Config{Catalog: rules.Default().Catalog, Node: "cp-0", Limits: ArchiveLimits}), t: t}
}

func (s story) on(node string) story {
	s.node = node
	return s
}

func (s story) stamp(second int) model.Stamp { return model.Stamp{Time: at(second), Node: s.node} }

func (s story) log(symptom model.Symptom, seconds ...int) {
	for _, second := range seconds {
		symptom.Stamp = s.stamp(second)
		symptom.Evidence = []model.Evidence{{Time: at(second), Source: "test", Text: "line at " + at(second).Format(time.TimeOnly)}}
		s.ObserveFrom("journal", symptom)
	}
}

// check sends the same snapshot every two seconds.
func (s story) check(scope string, from, to int, symptoms ...model.Symptom) {
	for second := from; second <= to; second += 2 {
		s.ObserveFrom(scope, model.Snapshot{Stamp: s.stamp(second), Scope: scope, Symptoms: symptoms})
	}
}

func (s story) works(component model.Component, second int, disproves ...model.ProblemName) {
	snapshot := model.Snapshot{Stamp: s.stamp(second), Scope: string(component), Working: []model.Component{component}}
	for _, problem := range disproves {
		snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: problem})
	}
	s.ObserveFrom(string(component), snapshot)
}

func (s story) happen(kind model.EventKind, component model.Component, second int) {
	s.Observe(model.Event{Stamp: s.stamp(second), Kind: kind, Component: component})
}

func (s story) start(container model.Container, restarts, second int) {
	s.Observe(model.Event{Stamp: s.stamp(second), Kind: model.Started, Container: container, Restarts: restarts})
}

func (s story) expect(second int, want string) {
	s.t.Helper()
	if got := outline(s.Report(at(second))); got != want {
		s.t.Errorf("at %d s:\n got %s\nwant %s", second, got, want)
	}
}

func (s story) conclude(second int, want string) model.Report {
	s.t.Helper()
	s.Observe(model.EndOfData{Stamp: s.stamp(second)})
	r := s.History(at(second), time.Time{})
	if got := outline(r); got != want {
		s.t.Errorf("logs ending at %d s:\n got %s\nwant %s", second, got, want)
	}
	return r
}

// outline writes findings in their order, each with a > for every cause above
// it, and with "(info)" if it is that.
func outline(r model.Report) string {
	depth := map[string]int{}
	words := make([]string, len(r.Findings))
	for i, f := range r.Findings {
		if f.CausedBy != nil {
			depth[f.ID] = depth[*f.CausedBy] + 1
		}
		words[i] = strings.Repeat(">", depth[f.ID]) + string(f.Problem)
		if f.Severity == model.Info {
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

func staticPod(name string) model.Container {
	return model.Container{Namespace: "kube-system", Pod: name + "-cp-0", Name: name, UID: strings.Repeat("a", 32)}
}

func sign(problem model.ProblemName) model.Symptom { return model.Symptom{Problem: problem} }

func proof(problem model.ProblemName, container model.Container) model.Symptom {
	return model.Symptom{Problem: problem, Weight: model.Proof, Container: container}
}

var (
	etcdPod, apiPod, schedulerPod = staticPod("etcd"), staticPod("kube-apiserver"), staticPod("kube-scheduler")
	webPod                        = model.Container{Namespace: "shop", Pod: "web-1", Name: "web"}

	timeout, refused = sign("APIServerTimeout"), sign("APIServerRefused")
	heartbeat        = sign("NodeHeartbeatFailing")
	memberDown       = sign("EtcdMemberDown")
	memberStops      = model.Symptom{Problem: "EtcdMemberDown", Weight: model.Proof, Lasting: true}
)
