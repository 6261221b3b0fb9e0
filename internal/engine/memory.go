package engine

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// memory is the stored form of the local node. The history's format version
// covers it, with the tags of record, window and lifecycle.
type memory struct {
	Node     string                      `json:"node"`
	Episodes []*record                   `json:"episodes"`
	Past     []*record                   `json:"past"`
	Windows  []*window                   `json:"windows"`
	Events   []model.TimelineEvent       `json:"events"`
	Life     lifecycle                   `json:"life"`
	Outages  map[model.Component]*outage `json:"outages,omitempty"`
	Object   *model.NodeObject           `json:"object,omitempty"`
}

// Save encodes what the engine knows of the local node.
func (e *Engine) Save() (json.RawMessage, error) {
	n := e.node("")
	m := memory{Node: n.name, Episodes: n.current(), Past: n.past, Events: n.events, Life: n.life, Outages: n.outages, Object: n.object}
	for _, component := range slices.Sorted(maps.Keys(n.windows)) {
		m.Windows = append(m.Windows, n.windows[component]...)
	}
	return json.Marshal(m)
}

// Restore loads what Save wrote into a new engine. On an error it loads nothing.
func (e *Engine) Restore(saved json.RawMessage) error {
	var m memory
	if err := json.Unmarshal(saved, &m); err != nil {
		return err
	}
	unjudged := func(rec *record) bool { return rec == nil || rec.Verdict == nil }
	if slices.Contains(m.Episodes, nil) || slices.ContainsFunc(m.Past, unjudged) || slices.Contains(m.Windows, nil) {
		return errors.New("a record is incomplete")
	}
	n := e.node("")
	n.life, n.past, n.events, n.object = m.Life, m.Past, m.Events, m.Object
	for component, o := range m.Outages {
		if o != nil {
			n.outages[component] = o
		}
	}
	// The node may have been renamed, and is still the same machine.
	for _, rec := range slices.Concat(m.Episodes, m.Past) {
		rec.Node = n.name
	}
	for i := range n.events {
		n.events[i].Node = n.name
	}
	for _, w := range m.Windows {
		n.windows[w.Component] = append(n.windows[w.Component], w)
	}
	for _, rec := range m.Episodes {
		// An unconfirmed fault starts over: nobody watched it in between.
		if !rec.Open && len(rec.Checks) > 0 {
			continue
		}
		n.put(rec)
		if rec.Exit != nil { // so that the program's next start is seen to follow it
			n.programOf(rec.Component, rec.Container, rec.Subject).exit = rec.Exit
		}
		for _, h := range rec.Checks {
			if n.checks[h.Scope] == nil {
				n.checks[h.Scope] = &checkResult{}
			}
			n.checks[h.Scope].failing = append(n.checks[h.Scope].failing, rec)
		}
	}
	return nil
}
