package nodetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// AwaitFindings waits until diagnosis, given every snapshot so far, has active
// findings that satisfy done. It stretches time back to the probe's real pace.
func (w *Running) AwaitFindings(n *Node, what string, done func([]model.Finding) bool) (findings []model.Finding) {
	w.t.Helper()
	problems, judged := rules.Default().Catalog, 0
	testenv.Eventually(w.t, what, func() bool {
		snapshots := w.Snapshots()
		if len(snapshots) == judged {
			return false
		}
		judged = len(snapshots)
		start := snapshots[0].Time
		stretch := func(at time.Time) time.Time { return start.Add(at.Sub(start) * n.Speedup) }
		engine := engine.New(engine.Config{Catalog: problems, Node: "node"})
		for _, snapshot := range snapshots {
			snapshot.Time, snapshot.Symptoms = stretch(snapshot.Time), slices.Clone(snapshot.Symptoms)
			for i := range snapshot.Symptoms {
				snapshot.Symptoms[i].Time, snapshot.Symptoms[i].Since = snapshot.Time, stretch(snapshot.Symptoms[i].Since)
			}
			engine.Observe(snapshot)
		}
		engine.Observe(model.EndOfData{})
		all := engine.History(stretch(snapshots[judged-1].Time), time.Time{}).Findings
		findings = slices.DeleteFunc(all, func(f model.Finding) bool { return !f.Active() })
		return done(findings)
	})
	return findings
}

// Running is a running probe.
type Running struct {
	t    testing.TB
	sink *sinktest.Sink
	Stop func()
}

// Start runs a check until the test ends.
func (n *Node) Start(spec probes.Spec) *Running {
	w := &Running{t: n.T, sink: &sinktest.Sink{}}
	w.Stop = w.sink.Start(n.T, spec.Source(*n.Env()))
	n.T.Cleanup(func() {
		if all := w.Snapshots(); n.T.Failed() {
			n.T.Logf("status: %+v\nlast snapshots: %+v", w.sink.LastStatus(), all[max(len(all)-2, 0):])
		}
	})
	return w
}

// Snapshots returns all that the check has sent.
func (w *Running) Snapshots() []model.Snapshot { return sinktest.All[model.Snapshot](w.sink) }

// Await waits for a snapshot, from now on, that satisfies match.
func (w *Running) Await(what string, match func(model.Snapshot) bool) (found model.Snapshot) {
	w.t.Helper()
	from := max(len(w.Snapshots())-1, 0)
	testenv.Eventually(w.t, what, func() bool {
		fresh := w.Snapshots()[from:]
		i := slices.IndexFunc(fresh, match)
		if i >= 0 {
			found = fresh[i]
		}
		return i >= 0
	})
	return found
}

// AwaitSymptom waits for a symptom whose text has the words.
func (w *Running) AwaitSymptom(problem model.ProblemName, words string) (found model.Symptom) {
	w.t.Helper()
	w.Await(fmt.Sprintf("%s saying %q", problem, words), func(s model.Snapshot) bool {
		return slices.ContainsFunc(s.Symptoms, func(symptom model.Symptom) bool {
			found = symptom
			return symptom.Problem == problem && strings.Contains(TextOf(symptom), words)
		})
	})
	return found
}

// AwaitWorking waits for the component to be seen working, with no symptom.
func (w *Running) AwaitWorking(component model.Component) model.Snapshot {
	w.t.Helper()
	return w.Await(string(component)+" working", func(s model.Snapshot) bool {
		return len(s.Symptoms) == 0 && slices.Contains(s.Working, component)
	})
}

// AwaitStatus waits for a status whose detail has the words.
func (w *Running) AwaitStatus(state model.SourceState, words string) {
	w.t.Helper()
	testenv.Eventually(w.t, fmt.Sprintf("status %s saying %q", state, words), func() bool {
		status := w.sink.LastStatus()
		return status.State == state && strings.Contains(safetext.Full(status.Detail), words)
	})
}

// NeverBlamed fails if any snapshot from the given one on has a symptom.
func (w *Running) NeverBlamed(from int) {
	w.t.Helper()
	for _, snapshot := range w.Snapshots()[from:] {
		if len(snapshot.Symptoms) > 0 {
			w.t.Errorf("wrongly blamed: %+v", snapshot.Symptoms)
		}
	}
}

// TextOf joins a symptom's summary, advice and evidence.
func TextOf(symptom model.Symptom) string {
	texts := append([]string{symptom.Summary}, symptom.Advice...)
	for _, piece := range symptom.Evidence {
		texts = append(texts, piece.Text)
	}
	return strings.Join(texts, "\n")
}
