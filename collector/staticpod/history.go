package staticpod

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	maxVersions = 5
	// maxHistoryText caps the texts of all versions together.
	maxHistoryText = 2 << 20
)

// history is what is remembered of the static pods. It is stored as JSON.
type history struct {
	Version int `json:"version"`
	// Pods is keyed by NAMESPACE/NAME.
	Pods map[string]*record `json:"pods"`
	// Membership is a file that shows that the node belongs to a cluster.
	Membership string `json:"membership,omitempty"`

	// restored says that an earlier run had looked at the directory.
	restored bool
	dirty    bool
}

func newHistory() *history {
	return &history{Version: historyVersion, Pods: map[string]*record{}, dirty: true}
}

// record is the history of one pod.
type record struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Component is what the current version runs, which the name may not tell.
	Component model.Component `json:"component,omitempty"`
	// Versions has at least one element, and ends with the current one.
	Versions []version `json:"versions"`
	// Good is the last version that ran well.
	Good *version `json:"good,omitempty"`
	// RemovedAt is set while no file defines the pod.
	RemovedAt time.Time `json:"removed_at,omitzero"`
	Rollout   rollout   `json:"rollout"`

	trial trial
	// isUnfit says that the current version's file has a fault of its own.
	isUnfit bool
}

// version is one definition that the kubelet was given.
type version struct {
	Time        time.Time `json:"time"`
	Path        string    `json:"path"`
	Fingerprint string    `json:"fingerprint"`
	// Text is empty if it had to make room.
	Text string `json:"text,omitempty"`
	// Digest is that of the text, and names its copy.
	Digest string `json:"digest,omitempty"`
	// Failed marks a version that is faulty, or was seen not to start or stay up.
	Failed bool `json:"failed,omitempty"`
	// Proven marks a good version whose containers were seen to stay up. The first
	// release asked only that there was no finding.
	Proven bool `json:"proven,omitempty"`
}

// identity changes when the kubelet replaces the pod, whose UID covers the path too.
// It is valid UTF-8, so that it is the same after being stored.
func (v *version) identity() string { return v.Fingerprint + " " + string([]rune(v.Path)) }

func (r *record) current() *version { return &r.Versions[len(r.Versions)-1] }

func (r *record) pod() model.Container {
	return model.Container{Namespace: r.Namespace, Pod: r.Name}
}

func (r *record) component() model.Component {
	return cmp.Or(r.Component, manifest.ComponentOf(r.pod()))
}

// best is the version to compare a broken file with.
func (r *record) best() *version { return cmp.Or(r.Good, r.current()) }

// edit shows the way to the current version from the last that ran well, or else
// from the one before.
func (r *record) edit() string {
	switch current := r.current(); {
	case r.Good != nil && r.Good.Fingerprint != current.Fingerprint:
		return diff(r.Good, current)
	case len(r.Versions) > 1:
		return diff(&r.Versions[len(r.Versions)-2], current)
	}
	return ""
}

func diff(from, to *version) string {
	if from.Text == "" || to.Text == "" {
		return ""
	}
	return manifest.Diff(from.Path+" (before)", to.Path, from.Text, to.Text)
}

func podKey(pod model.Container) string { return pod.Namespace + "/" + pod.Pod }

func (h *history) keys() []string { return slices.Sorted(maps.Keys(h.Pods)) }

// update records the pods that now run, and returns an event for each that the
// kubelet will start, replace or stop. At the first look only an earlier run's
// records can show a change, and the files' times say when it was made.
func (h *history) update(files *directory, pods []model.StaticPod, step *changes, isFirst bool) (events []model.Event) {
	disturbed := disturbedPods(files, step)
	running := make(map[string]bool, len(pods))
	for i := range pods {
		f := files.at(pods[i].Path)
		key, at := f.document.Key(), step.at
		if isFirst {
			at = model.Earlier(h.editTime(files, f), at)
		}
		running[key] = true
		edits := h.Pods[key].shadowedEdits(files, pods[i].Path, step, isFirst)
		event, changed := h.record(f, pods[i].Path, at, isFirst && !h.restored)
		name, isDisturbed := disturbed[key]
		switch {
		case changed:
			if !isFirst && step.added(path.Base(event.Subject)) || isFirst && len(edits) > 0 {
				event.Kind = model.ManifestAdded // a new file, though its pod may be an old one
			}
			events = append(events, event)
		case isDisturbed && !isFirst && len(edits) == 0:
			events = append(events, h.Pods[key].restartEvents(path.Join(files.path, name), step, at)...)
		}
		events = append(events, edits...)
	}
	for _, key := range h.keys() {
		r := h.Pods[key]
		f := files.at(r.current().Path)
		if running[key] || !r.RemovedAt.IsZero() || f.isUnexamined() {
			continue
		}
		r.RemovedAt, r.trial, h.dirty = step.at, trial{}, true
		if isFirst && files.exists {
			r.RemovedAt = model.Earlier(files.modified, step.at)
		}
		events = append(events, r.event(model.ManifestRemoved, r.RemovedAt, r.current().Path))
	}
	h.trim()
	return events
}

// editTime dates a change that was made while the agent was down. The file's
// modification time is too old if a copy was put back, and both its times are if
// it has merely outlived a rival.
func (h *history) editTime(files *directory, f *file) time.Time {
	known := h.Pods[f.document.Key()]
	for _, at := range []time.Time{f.stat.info.ModTime(), f.since} {
		if known == nil || at.After(known.current().Time) && at.After(known.RemovedAt) {
			return at
		}
	}
	return files.modified
}

// record notes that the kubelet runs the file, and reports whether that is news.
// A baseline is what was there before the agent ever looked.
func (h *history) record(f *file, hostPath string, at time.Time, isBaseline bool) (model.Event, bool) {
	document := f.document
	next := version{Time: at, Path: hostPath, Fingerprint: document.Fingerprint, Text: document.Text, Digest: f.digest}
	r := h.Pods[document.Key()]
	if r == nil {
		r = &record{Namespace: document.Namespace, Name: document.Name, Component: document.Component(), Versions: []version{next}}
		h.Pods[document.Key()], h.dirty = r, true
		if isBaseline {
			r.Rollout.Running = next.identity()
		}
		return r.event(model.ManifestAdded, at, hostPath), !isBaseline
	}
	r.Component = document.Component()
	previous, wasRemoved := *r.current(), !r.RemovedAt.IsZero()
	if previous.identity() == next.identity() && !wasRemoved {
		h.dirty = h.dirty || previous.Digest != next.Digest || previous.Path != next.Path
		r.current().Path, r.current().Text, r.current().Digest = next.Path, next.Text, next.Digest
		return model.Event{}, false
	}
	if previous.identity() == next.identity() {
		r.Versions = r.Versions[:len(r.Versions)-1]
	}
	r.Versions = append(r.Versions[max(len(r.Versions)+1-maxVersions, 0):], next)
	r.RemovedAt, r.trial, r.Rollout.Stale, h.dirty = time.Time{}, trial{}, false, true

	event := r.event(model.ManifestChanged, at, hostPath)
	if wasRemoved {
		event.Kind = model.ManifestAdded
	}
	if text := diff(&previous, &next); text != "" {
		event.Evidence.Text, event.Evidence.Kind = text, model.DiffEvidence
	} else if previous.Path != hostPath {
		event.Evidence.Text = "the kubelet now runs the pod from this file, and no longer from " + previous.Path
	}
	return event, true
}

// annotate tells the files what their history is.
func (h *history) annotate(dir string, files []manifest.File) {
	byPath := make(map[string]*record, len(h.Pods))
	for _, key := range h.keys() {
		byPath[h.Pods[key].current().Path] = h.Pods[key]
	}
	for i := range files {
		f, hostPath := &files[i], path.Join(dir, files[i].Name)
		switch r := byPath[hostPath]; {
		case f.Document.IsPod():
			if r = h.Pods[f.Document.Key()]; r != nil && r.current().Path == hostPath {
				if f.Edit = r.edit(); f.Edit != "" {
					f.EditedAt = r.current().Time
				}
			}
		case r != nil && f.Document != nil:
			f.Former, f.FormerComponent, f.EditedAt = r.pod(), r.component(), f.Since
			f.Edit = diff(r.best(), &version{Path: hostPath, Text: f.Document.Text})
		}
	}
}

// trim keeps the history within its caps. Removed pods and old versions go
// first, and the control plane's texts last.
func (h *history) trim() {
	keys := h.keys()
	for _, spareControlPlane := range []bool{true, false} {
		for _, key := range keys {
			r := h.Pods[key]
			if r == nil || r.RemovedAt.IsZero() || manifest.ComponentOf(r.pod()).IsControlPlane() {
				continue
			}
			if len(h.Pods) > maxFiles && (!spareControlPlane || !r.component().IsControlPlane()) {
				delete(h.Pods, key)
			}
		}
	}
	var vital, useful, old []*version
	for _, key := range h.keys() {
		r, rank := h.Pods[key], &useful
		if r.component().IsControlPlane() {
			rank = &vital
		}
		if *rank = append(*rank, r.current()); r.Good != nil {
			*rank = append(*rank, r.Good)
		}
		for i := len(r.Versions) - 2; i >= 0; i-- {
			old = append(old, &r.Versions[i])
		}
	}
	room := maxHistoryText
	for _, v := range slices.Concat(vital, useful, old) {
		if len(v.Text) > room {
			v.Text = ""
		}
		room -= len(v.Text)
	}
}

// keepRemovals takes over the removed pods that only other has seen run, of which
// a look at the directory would show nothing.
func (h *history) keepRemovals(other *history) {
	for key, r := range other.Pods {
		if h.Pods[key] == nil && !r.RemovedAt.IsZero() && r.current().Fingerprint != "" {
			h.Pods[key] = r
		}
	}
}

// fileNames returns the names of the pods' files.
func (h *history) fileNames() map[string]bool {
	names := make(map[string]bool, len(h.Pods))
	for _, r := range h.Pods {
		names[path.Base(r.current().Path)] = true
	}
	return names
}

// forget drops a pod's record. Its copies stay.
func (h *history) forget(key string) {
	delete(h.Pods, key)
	h.dirty = true
}
