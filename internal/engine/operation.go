package engine

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// failures are those of one operation with one error, in whichever pods.
type failures struct {
	first, last time.Time
	// pods maps each pod's key to its workload.
	pods map[string]string
}

// operationFailed takes a failure of the kubelet to do something for a pod. The symptom's
// subject is the operation. It reports whether that is the node's fault, and not the pod's.
func (e *Engine) operationFailed(n *node, source string, s *model.Symptom) bool {
	const together, enoughWorkloads, maxPods = 3 * time.Minute, 2, 64
	if !n.joinFailure(s) {
		return false
	}
	// A hint is an error that is likely the pod's own, and proof one that cannot be.
	if s.Container.IsStatic() && s.Subject != execOperation && s.Subject != stopOperation {
		e.staticPodFailed(n, source, *s)
	}
	if s.Weight == model.Hint {
		return false
	}
	at, key := wall(s.Time), s.Subject+"\x00"+errorShape(s.Reason, s.Container)
	run, known := n.failures.get(key)
	if !known || at.Sub(run.last) > together {
		run = &failures{first: at, pods: map[string]string{}}
	}
	if run.last = at; len(run.pods) < maxPods {
		run.pods[n.podKey(s.Container, s.Container.Component())] = workloadOf(s.Container)
	}
	n.failures.put(key, run)
	workloads := slices.Compact(slices.Sorted(maps.Values(run.pods)))
	switch {
	case len(workloads) >= enoughWorkloads:
		s.Summary += " for several unrelated pods"
	case s.Weight == model.Proof && !s.Container.IsStatic():
		s.Summary += " for any pod"
	default:
		return false
	}
	s.Weight = model.Sign
	s.Since, s.Container, s.Component, s.Severity, s.Lasting = run.first, model.Container{}, model.Runtime, 0, false
	return true
}

// The operations that a running pod needs.
const execOperation, stopOperation = "exec", "stop"

// joinFailure puts together an error and its pod, which klog may write on separate lines.
func (n *node) joinFailure(s *model.Symptom) (isWhole bool) {
	if s.Container.Pod == "" {
		n.podlessFailure = *s
		return false
	}
	if half := n.podlessFailure; s.Reason == "" && half.Subject == s.Subject && s.Time.Sub(half.Time).Abs() <= time.Second {
		s.Reason, s.Evidence, n.podlessFailure = half.Reason, half.Evidence, model.Symptom{}
	}
	return s.Reason != ""
}

func (e *Engine) staticPodFailed(n *node, source string, s model.Symptom) {
	s.Subject, s.Component, s.Weight = "", s.Container.Component(), model.Sign
	if s.Severity = 0; !s.Component.IsControlPlane() {
		s.Severity = model.Warning
	}
	s.Container.Name, s.Container.ID = "", ""
	s.Summary += " for the static pod " + s.Container.String()
	for _, problem := range e.config.Catalog.WithRule(catalog.StaticPodOperation) {
		s.Problem = problem.Name
		e.logged(n, source, s)
	}
}

// errorShape is the end of an error, where its cause stands, without the pod's names.
func errorShape(reason string, c model.Container) string {
	const telling = 120
	for _, name := range []string{c.Pod, c.UID} {
		if name != "" {
			reason = strings.ReplaceAll(reason, name, "")
		}
	}
	return model.Shape(reason[max(len(reason)-telling, 0):])
}

// workloadOf is the same for the pods of one application: its namespace, or in the
// cluster's own namespaces the start of the pod's name.
func workloadOf(c model.Container) string {
	if component := c.Component(); component.IsControlPlane() {
		return string(component)
	}
	if c.Component() == model.Application && c.Namespace != "default" {
		return c.Namespace
	}
	return c.Namespace + "/" + generatedSuffix.ReplaceAllString(c.Pod, "")
}

var generatedSuffix = regexp.MustCompile(`(?:-[0-9a-z]{8,10})?-(?:[0-9a-z]{5}|\d+)$`)

// podStarted ends the failures that kept this pod from starting.
func (e *Engine) podStarted(n *node, ev model.Event) {
	pod := n.podKey(ev.Container, ev.Component)
	for _, rec := range e.withRule(n, catalog.StaticPodOperation) {
		if n.podKey(rec.Container, rec.Component) == pod {
			e.endLogged(rec, ev.Time)
		}
	}
	for _, rec := range e.withRule(n, catalog.FailedOperation) {
		hadFailed := slices.ContainsFunc(n.failures.values(), func(run *failures) bool { return run.pods[pod] != "" })
		if hadFailed && rec.Subject != execOperation && rec.Subject != stopOperation {
			e.endLogged(rec, ev.Time)
		}
	}
}
