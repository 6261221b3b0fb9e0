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
