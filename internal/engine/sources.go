package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// apiServerCheck is the source that is absent on a node without an API server.
const apiServerCheck = "apiserver"

// SetSource records whether a source can see. A failing one is a finding, which
// needs to be confirmed by repeating the call, and clears nothing. The findings
// of an absent one end. watches is the component that it depends on, if any.
func (e *Engine) SetSource(now time.Time, status model.SourceStatus, watches model.Component) {
	now = wall(now)
	n, was := e.node(""), e.sources[status.Name]
	snap := model.Snapshot{Stamp: model.Stamp{Time: now}, Scope: "health of " + status.Name}
	var severity model.Severity
	if status.Harmless {
		severity = model.Info
	}
	for _, problem := range e.config.Catalog.WithRule(catalog.BlindSource) {
		if status.State == model.SourceFailing {
			snap.Symptoms = append(snap.Symptoms, model.Symptom{
				Problem: problem.Name, Subject: status.Name, Component: watches, Severity: severity,
				Summary:  fmt.Sprintf("The source %s is failing: %s", status.Name, status.Detail),
				Evidence: []model.Evidence{{Time: now, Source: status.Name, Text: status.Detail}},
			})
		}
	}
	e.snapshot(n, "", snap)
	if status.State == model.SourceFailing || was == model.SourceFailing {
		e.markBlind(n, status.Name, now)
	}
	e.sources[status.Name] = status.State
	if status.Name == apiServerCheck {
		n.lacksAPIServer = status.State == model.SourceAbsent
	}
	if was == status.State {
		return
	}
	e.revision++
	if status.State == model.SourceAbsent {
		e.endFindingsOf(n, status.Name, watches, now)
	}
}

// markBlind stops the silence of the source's findings from counting until now.
func (e *Engine) markBlind(n *node, source string, now time.Time) {
	for _, subjects := range n.records {
		for _, rec := range subjects {
			if _, ended := e.end(rec, now); rec.Logs.Source == source && !ended {
				rec.Logs.BlindUntil = now
			}
		}
	}
}

// endFindingsOf ends what only an absent source could have ended: what its checks saw, and
// the stop of a component that is no longer on this node.
func (e *Engine) endFindingsOf(n *node, source string, watches model.Component, now time.Time) {
	for _, rec := range n.current() {
		if rec.Logs.Lasting && rec.Component == watches {
			e.endLogged(rec, now)
		}
		for _, h := range slices.Clone(rec.Checks) {
			if h.Source == source {
				e.release(rec, h.Scope, now)
			}
		}
	}
}
