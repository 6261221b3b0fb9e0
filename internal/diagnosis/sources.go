package diagnosis

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/report"
)

// sourceHealth is a live source's state and its latest time of blindness.
type sourceHealth struct {
	status                report.Source
	failedAt, recoveredAt time.Time
}

// SetSource records whether a source can see. A failing one is a finding, which
// needs to be confirmed by repeating the call, and clears nothing. The findings
// of an absent one end. watches is the component that it depends on, if any.
func (e *Engine) SetSource(now time.Time, status report.Source, watches catalog.Component) {
	now = wall(now)
	status.Detail = clean(status.Detail, maxSummaryBytes)
	health := e.sources[status.Name]
	if health == nil {
		health = &sourceHealth{}
		e.sources[status.Name] = health
	}
	was := health.status.State
	health.status = status
	n := e.node("")
	snap := observe.Snapshot{Stamp: observe.Stamp{Time: now}, Scope: "health of " + status.Name}
	if status.State == report.Failing {
		snap.Symptoms = []observe.Symptom{{
			Problem: catalog.SourceFailing, Subject: status.Name, Component: watches,
			Summary:  fmt.Sprintf("The source %s is failing: %s", status.Name, status.Detail),
			Evidence: []report.Evidence{{Time: now, Source: status.Name, Text: status.Detail}},
		}}
	}
	e.snapshot(n, "", snap)
	if was == status.State {
		return
	}
	e.revision++
	if status.State == report.Failing {
		health.failedAt, health.recoveredAt = now, time.Time{}
	} else if was == report.Failing {
		health.recoveredAt = now
	}
	if status.State == report.Absent {
		for _, ep := range n.current() {
			for _, h := range slices.Clone(ep.Holds) {
				if h.Source == status.Name {
					e.release(ep, h.Scope, now)
				}
			}
		}
	}
}

func (e *Engine) sourceList() []report.Source {
	list := make([]report.Source, 0, len(e.sources))
	for _, name := range slices.Sorted(maps.Keys(e.sources)) {
		list = append(list, e.sources[name].status)
	}
	return list
}
