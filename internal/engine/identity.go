package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// shortID is the part of an ID that every log agrees on.
func shortID(id string) string {
	const length = 12
	if _, bare, hasScheme := strings.Cut(id, "://"); hasScheme {
		id = bare
	}
	return id[:min(len(id), length)]
}

func (n *node) identify(id model.Identity) {
	if id.Container.ID == "" {
		return
	}
	old, _ := n.containers.get(shortID(id.Container.ID))
	id.Container, id.Sandbox = fill(id.Container, old.Container), cmp.Or(shortID(id.Sandbox), old.Sandbox)
	// Several lines name each container, and the later ones seldom add anything.
	if id.Container == old.Container && id.Sandbox == old.Sandbox {
		id.Container, id.Sandbox = old.Container, old.Sandbox
	} else {
		id.Container, id.Sandbox = id.Container.Clone(), strings.Clone(id.Sandbox)
	}
	n.containers.put(shortID(id.Container.ID), id)
}

// named adds the names that are known for the container's ID.
func (n *node) named(c model.Container) model.Container {
	if c.ID == "" {
		return c
	}
	id, _ := n.containers.get(shortID(c.ID))
	sandbox, _ := n.containers.get(id.Sandbox)
	sandbox.Container.Name = ""
	return fill(fill(c, id.Container), sandbox.Container)
}

// pairStart joins two accounts of one start. The runtime logs the container's ID and
// name but not its pod, and the container's log shows the pod. Either may come first.
func (n *node) pairStart(ev *model.Event) {
	const kept, apart = 32, 8 * time.Second
	if ev.Container.Name == "" {
		return
	}
	var partners []int
	for i, other := range n.starts {
		if other.Container.Name == ev.Container.Name && other.Restarts == ev.Restarts && other.Time.Sub(ev.Time).Abs() < apart &&
			(other.Container.Pod == "") != (ev.Container.Pod == "") {
			partners = append(partners, i)
		}
	}
	if len(partners) == 0 {
		start := model.Event{Stamp: ev.Stamp, Container: ev.Container, Restarts: ev.Restarts}
		n.starts = append(slices.Delete(n.starts, 0, max(0, len(n.starts)+1-kept)), start)
		return
	}
	// Replicas that restart together cannot be told apart, but each still starts only once.
	other := n.starts[partners[0]]
	n.starts = slices.Delete(n.starts, partners[0], partners[0]+1)
	if ev.Container.Pod != "" {
		n.events = slices.DeleteFunc(n.events, func(mark model.TimelineEvent) bool {
			return mark.Kind == model.Started && mark.Subject == other.Container.String()
		})
	}
	ev.Container = fill(ev.Container, other.Container)
	if named := ev.Container; len(partners) == 1 {
		named.ID = cmp.Or(named.ID, other.Container.ID)
		n.identify(model.Identity{Container: named})
	}
}

// nameUnnamed joins two lines about one failure. The kubelet logs a failed call
// with the container's ID, and an instant later the failed probe with its name.
func (e *Engine) nameUnnamed(n *node, s *model.Symptom) {
	const instant = 2 * time.Millisecond
	rec := n.unnamed
	if rec == nil || rec.Problem != s.Problem || s.Container.Name == "" || s.Container.ID != "" || n.records[rec.Problem][rec.Subject] != rec {
		return
	}
	// Times in whole seconds cannot tell that from chance.
	if s.Time.Sub(rec.Last).Abs() > instant || s.Time.Nanosecond() == 0 || len(rec.Checks) > 0 {
		return
	}
	n.unnamed = nil
	named := fill(rec.Container, s.Container)
	n.identify(model.Identity{Container: named})
	delete(n.records[rec.Problem], rec.Subject)
	if known := n.records[s.Problem][s.Subject]; known != nil {
		if end, ended := e.end(known, rec.First); !ended || end.After(rec.First) {
			known.merge(rec)
			return
		}
		e.retire(n, known, s.Time)
	}
	rec.Subject, rec.Container, rec.Component = strings.Clone(s.Subject), named.Clone(), s.Component
	n.put(rec)
}

func fill(c, from model.Container) model.Container {
	c.Namespace, c.Pod = cmp.Or(c.Namespace, from.Namespace), cmp.Or(c.Pod, from.Pod)
	c.Name, c.UID = cmp.Or(c.Name, from.Name), cmp.Or(c.UID, from.UID)
	return c
}
