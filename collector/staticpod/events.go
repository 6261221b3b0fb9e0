package staticpod

import (
	"path"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func (r *record) event(kind model.EventKind, at time.Time, hostPath string) model.Event {
	return model.Event{
		Stamp: model.Stamp{Time: at}, Kind: kind, Component: r.component(), Subject: hostPath, Container: r.pod(),
		Evidence: model.Evidence{Time: at, Source: hostPath},
	}
}

// shadowedEdits tells of the edits to the pod's files that lose to the winner. The
// kubelet does not keep to them, but they are often what began the trouble.
func (r *record) shadowedEdits(files *directory, winner string, step *changes, isFirst bool) (events []model.Event) {
	if r == nil {
		return nil
	}
	for _, c := range step.files {
		hostPath := path.Join(files.path, c.name)
		if hostPath == winner || !c.after.IsPod() || c.after.Key() != podKey(r.pod()) {
			continue
		}
		before, at := &version{}, step.at
		if c.before.IsPod() {
			before = &version{Path: hostPath, Fingerprint: c.before.Fingerprint, Text: c.before.Text}
		} else if isFirst && r.current().Path == hostPath {
			before, at = r.current(), model.Earlier(files.at(hostPath).since, at)
		}
		if before.Path == "" || before.Fingerprint == c.after.Fingerprint {
			continue
		}
		event := r.event(model.ManifestChanged, at, hostPath)
		event.Evidence.Text, event.Evidence.Kind = diff(before, &version{Path: hostPath, Text: c.after.Text}), model.DiffEvidence
		events = append(events, event)
	}
	return events
}

// restartEvents tells of a file that restarts the pod and leaves its definition as it is.
func (r *record) restartEvents(hostPath string, step *changes, at time.Time) []model.Event {
	event := func(kind model.EventKind, text string) model.Event {
		made := r.event(kind, at, hostPath)
		made.Evidence.Text = text
		return made
	}
	switch name := path.Base(hostPath); {
	case step.added(name):
		return []model.Event{event(model.ManifestAdded, "the new file defines the pod too, which restarts the pod")}
	case step.removed(name):
		// A removal alone says that the pod is gone for good, and gets only a short
		// grace. The change names no file, which keeps it off the timeline.
		return []model.Event{
			event(model.ManifestRemoved, "the kubelet stops the pod, and starts it again from "+r.current().Path),
			r.event(model.ManifestChanged, at, ""),
		}
	}
	return []model.Event{event(model.ManifestChanged, "a file that defines the pod was touched or written anew, which restarts the pod")}
}

// disturbedPods finds the pods that restart though their winning file may be the
// same, and names the file that does it. The kubelet acts on each event by
// itself: it stops a pod when any of its files goes, and runs whichever file was
// touched until its next scan.
func disturbedPods(files *directory, step *changes) map[string]string {
	winners := map[string]string{}
	for name, f := range files.settled {
		if f.document.IsPod() {
			winners[f.document.Key()] = max(winners[f.document.Key()], name)
		}
	}
	disturbed := map[string]string{}
	for _, c := range step.files {
		if c.before.IsPod() && (c.after == nil || c.blinked) {
			disturbed[c.before.Key()] = c.name
		}
		if c.after.IsPod() && winners[c.after.Key()] != c.name {
			disturbed[c.after.Key()] = c.name
		}
	}
	return disturbed
}
