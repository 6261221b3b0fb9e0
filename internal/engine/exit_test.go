package engine

import (
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func (s story) says(t int, component model.Component, gravity model.Gravity, message string) {
	s.Observe(model.ErrorLine{Stamp: s.stamp(t), Component: component, Gravity: gravity, Message: message, Evidence: model.Evidence{Time: at(t), Text: message}})
}

func (s story) unit(t int, kind model.EventKind, component model.Component) {
	s.Observe(model.Event{Stamp: s.stamp(t), Kind: kind, Component: component, Subject: string(component) + ".service"})
}

func summaries(r model.Report) string {
	var all []string
	for _, f := range r.Findings {
		all = append(all, f.Summary)
	}
	return strings.Join(all, "; ")
}

func TestAFailedStartGivesItsReasonAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		before  func(s story)
		gravity model.Gravity
		message string
		want    string
	}{
		"a fatal line":            {nil, model.Fatal, "bad value", "The kubelet exits: bad value"},
		"a last error":            {nil, model.Logged, "bad value", "The kubelet exits: bad value"},
		"a vague error":           {func(s story) { s.says(1000, model.Kubelet, model.Logged, "no plugin") }, model.Fatal, "exit status 3", "The kubelet exits: exit status 3, after: no plugin"},
		"the first of two fatals": {func(s story) { s.says(1000, model.Kubelet, model.Fatal, "panic: nil map") }, model.Fatal, "bad value", "The kubelet exits: panic: nil map"},
		"a wait for another":      {nil, model.Fatal, "dial: connection refused", ""},
		"a mere signal":           {nil, model.ExitStatus, "killed by the signal KILL", ""},
		"just after a boot":       {func(s story) { s.Observe(model.Event{Stamp: s.stamp(999), Kind: model.Boot}) }, model.Fatal, "bad value", ""},
	} {
		s := saved(t)
		s.unit(998, model.Started, model.Kubelet)
		if c.before != nil {
			c.before(s)
		}
		s.says(1001, model.Kubelet, c.gravity, c.message)
		s.unit(1001, model.Crashed, model.Kubelet)
		if got := summaries(s.Report(at(1002))); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAnExitStandsUntilAGoodStart(t *testing.T) {
	for restarts, want := range map[bool]string{false: "KubeletDown", true: ""} {
		s := saved(t)
		s.says(10, model.Kubelet, model.Fatal, "bad value")
		if s.unit(10, model.Crashed, model.Kubelet); restarts {
			s.unit(20, model.Started, model.Kubelet)
		}
		s.conclude(7200, want)
	}
}

func TestAnOldReasonDoesNotExplainANewFault(t *testing.T) {
	s := saved(t)
	s.says(10, model.Kubelet, model.Fatal, "bad value")
	s.unit(20, model.Started, model.Kubelet)
	s.log(model.Symptom{Problem: "KubeletDown", Summary: "Nothing listens"}, every(10, 1000, 1030)...)
	if got := summaries(s.conclude(1030, "KubeletDown")); got != "Nothing listens" {
		t.Errorf("got %q", got)
	}
}

func TestOnePodIsEnoughForAnErrorThatCannotBeItsOwn(t *testing.T) {
	for last, want := range map[int]string{10: "", 60: "PodOperationFailing"} {
		s := saved(t)
		s.log(model.Symptom{
			Problem: "PodOperationFailing", Subject: "sandbox", Weight: model.Proof, Container: model.Container{Namespace: "shop", Pod: "web-0"}, Reason: "no sandbox image",
		}, every(10, 10, last)...)
		s.conclude(60, want)
	}
}

func TestOnlyUnrelatedPodsThatFailAlikeAreTheNodesFault(t *testing.T) {
	pod := func(namespace, name string) model.Container { return model.Container{Namespace: namespace, Pod: name} }
	for name, c := range map[string]struct {
		other        model.Container
		reason, want string
	}{
		"two applications":     {pod("db", "pg-0"), "no runc for pg-0", "PodOperationFailing"},
		"one application":      {pod("shop", "cart-0"), "no runc for cart-0", ""},
		"two errors":           {pod("db", "pg-0"), "forbidden sysctl", ""},
		"and a static pod too": {pod("kube-system", "etcd-cp-0"), "forbidden sysctl", "StaticPodCannotStart"},
	} {
		t.Run(name, func(t *testing.T) {
			s := saved(t)
			for _, when := range every(10, 10, 60) {
				s.log(model.Symptom{Problem: "PodOperationFailing", Subject: "sandbox", Container: pod("shop", "web-0"), Reason: "no runc for web-0"}, when)
				s.log(model.Symptom{Problem: "PodOperationFailing", Subject: "sandbox", Container: c.other, Reason: c.reason}, when)
			}
			s.conclude(60, c.want)
		})
	}
}
