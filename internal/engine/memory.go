package engine

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// memory is the stored form of the local node. The history's format version
// covers it, with the tags of episode, window and lifecycle.
type memory struct {
	Node     string                `json:"node"`
	Episodes []*episode            `json:"episodes"`
	Past     []*episode            `json:"past"`
	Windows  []*window             `json:"windows"`
	Events   []model.TimelineEvent `json:"events"`
	Life     lifecycle             `json:"life"`
}

// Save encodes what the engine knows of the local node.
func (e *Engine) Save() (json.RawMessage, error) {
	n := e.node("")
	m := memory{Node: n.name, Episodes: n.current(), Past: n.past, Events: n.events, Life: n.life}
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
	unjudged := func(ep *episode) bool { return ep == nil || ep.Verdict == nil }
	if slices.Contains(m.Episodes, nil) || slices.ContainsFunc(m.Past, unjudged) || slices.Contains(m.Windows, nil) {
		return errors.New("a record is incomplete")
	}
	n := e.node("")
	n.life, n.past, n.events = m.Life, m.Past, m.Events
	// The node may have been renamed, and is still the same machine.
	for _, ep := range slices.Concat(m.Episodes, m.Past) {
		ep.Node = n.name
	}
	for i := range n.events {
		n.events[i].Node = n.name
	}
	for _, w := range m.Windows {
		n.windows[w.Component] = append(n.windows[w.Component], w)
	}
	for _, ep := range m.Episodes {
		// An unconfirmed fault starts over: nobody watched it in between.
		if !ep.Open && len(ep.Holds) > 0 {
			continue
		}
		n.put(ep)
		for _, h := range ep.Holds {
			if n.scopes[h.Scope] == nil {
				n.scopes[h.Scope] = &scope{}
			}
			n.scopes[h.Scope].holding = append(n.scopes[h.Scope].holding, ep)
		}
	}
	return nil
}
