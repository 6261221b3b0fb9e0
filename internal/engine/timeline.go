package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// actor names what an event is about.
func actor(ev model.Event) string {
	if ev.Component == model.AllInOne {
		return cmp.Or(ev.Subject, "the Kubernetes service")
	}
	return cmp.Or(ev.Container.String(), ev.Subject, string(ev.Component))
}

// addEvent puts an event on the timeline, once however many sources tell of it.
func (e *Engine) addEvent(n *node, ev model.Event, summary string) {
	const sameEvent, lookBack = 8 * time.Second, 32
	mark := model.TimelineEvent{
		Time: ev.Time, Node: n.name, Kind: ev.Kind, Component: ev.Component,
		Subject: cleanSubject(cmp.Or(ev.Subject, ev.Container.String())), Summary: clean(summary, maxSummaryBytes),
	}
	if ev.Evidence.Text != "" {
		mark.Evidence = &cleanEvidence([]model.Evidence{ev.Evidence})[0]
	}
	for _, old := range n.events[max(0, len(n.events)-lookBack):] {
		if old.Kind != mark.Kind || old.Component != mark.Component {
			continue
		}
		// A unit's start is told by systemd and by the program, under two names.
		isUnit := ev.Container == (model.Container{}) && (ev.Kind == model.Started || ev.Kind == model.Stopped || ev.Kind == model.Crashed)
		apart := old.Time.Sub(mark.Time).Abs()
		if isUnit && apart < sameEvent || old.Summary == mark.Summary && (apart == 0 || ev.Kind != model.ManifestChanged && ev.Kind != model.ConfigChanged && apart < sameEvent) {
			return
		}
	}
	e.appendEvent(n, mark)
}

// Unwatched puts a time in which the agent did not look on the timeline. A zero
// from means that it has no earlier record.
func (e *Engine) Unwatched(from, until time.Time, why string) {
	n := e.node("")
	mark := model.TimelineEvent{Time: wall(from), Until: wall(until), Node: n.name, Kind: model.Unwatched, Component: model.Agent}
	mark.Summary = fmt.Sprintf("the agent was not watching for %s: %s", until.Sub(from).Round(time.Second), why)
	if from.IsZero() {
		mark.Time, mark.Summary = mark.Until, "the agent was not watching before this: "+why
	}
	e.appendEvent(n, mark)
}

func (e *Engine) appendEvent(n *node, mark model.TimelineEvent) {
	n.events = append(n.events, mark)
	e.revision++
	if len(n.events) > e.limits.events {
		n.trimEvents(e.limits.events)
	}
}

func (e *Engine) timeline(since time.Time) []model.TimelineEvent {
	var events []model.TimelineEvent
	for _, n := range e.sortedNodes() {
		events = append(events, n.events...)
	}
	events = slices.DeleteFunc(events, func(ev model.TimelineEvent) bool { return model.Later(ev.Time, ev.Until).Before(since) })
	slices.SortStableFunc(events, func(a, b model.TimelineEvent) int { return a.Time.Compare(b.Time) })
	return events
}
