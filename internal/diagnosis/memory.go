package diagnosis

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/report"
)

// retention is how long the live agent remembers what has ended.
const retention = 14 * 24 * time.Hour

// memory is the stored form of the local node. The history's format version
// covers it, with the tags of episode, window and lifecycle.
type memory struct {
	Node     string         `json:"node"`
	Episodes []*episode     `json:"episodes"`
	Past     []*episode     `json:"past"`
	Windows  []*window      `json:"windows"`
	Events   []report.Event `json:"events"`
	Life     lifecycle      `json:"life"`
}

// Save encodes what the engine knows of the local node.
func (e *Engine) Save() (json.RawMessage, error) {
	n := e.node("")
	m := memory{Node: n.name, Episodes: n.current(), Past: e.past, Events: e.events, Life: n.life}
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
	n.life, e.past, e.events = m.Life, m.Past, m.Events
	// The node may have been renamed, and is still the same machine.
	for _, ep := range slices.Concat(m.Episodes, m.Past) {
		ep.Node = n.name
	}
	for i := range e.events {
		e.events[i].Node = n.name
	}
	for _, w := range m.Windows {
		n.windows[w.Component] = append(n.windows[w.Component], w)
	}
	for _, ep := range m.Episodes {
		// An unconfirmed fault starts over: nobody watched it in between.
		if !ep.Open && len(ep.Holds) > 0 {
			continue
		}
		if n.episodes[ep.Problem] == nil {
			n.episodes[ep.Problem] = map[string]*episode{}
		}
		n.episodes[ep.Problem][ep.Subject] = ep
		for _, h := range ep.Holds {
			if n.scopes[h.Scope] == nil {
				n.scopes[h.Scope] = &scope{}
			}
			n.scopes[h.Scope].holding = append(n.scopes[h.Scope].holding, ep)
		}
	}
	return nil
}

// retire moves an episode out of the current ones: into the past if it was a
// finding, and otherwise away.
func (e *Engine) retire(n *node, ep *episode, now time.Time) {
	delete(n.episodes[ep.Problem], ep.Subject)
	v, _ := e.judge(n, ep, now)
	if v.Severity == 0 {
		return
	}
	if !v.Ended {
		v.Ended, v.End = true, ep.Last
	}
	ep.Verdict = &v
	e.past = append(e.past, ep)
	if len(e.past) > e.limits.past {
		counts := map[catalog.Name]int{}
		for _, old := range e.past {
			counts[old.Problem]++
		}
		e.past = shed(e.past, e.limits.past, func(old *episode) bool { return counts[old.Problem] > e.limits.past/10 })
	}
}

// Forget tidies up after a live agent. Call it every minute or so.
func (e *Engine) Forget(now time.Time) {
	// No check is this slow, so its source has dropped it or no longer exists.
	const staleScope = 30 * time.Minute
	now = wall(now)
	n := e.node("")
	for _, ep := range n.current() {
		for _, h := range slices.Clone(ep.Holds) {
			if now.Sub(ep.Last) > staleScope && e.sources[h.Source] != report.Failing {
				e.release(ep, h.Scope, ep.Last)
			}
		}
		// Log lines still on their way may continue what has only just ended.
		if end, ended := e.end(ep, now); ended && now.Sub(end) > causeMemory {
			e.retire(n, ep, now)
		}
	}
	maps.DeleteFunc(n.scopes, func(_ string, sc *scope) bool { return len(sc.holding) == 0 && now.Sub(sc.at) > staleScope })
	oldest := now.Add(-retention)
	e.past = slices.DeleteFunc(e.past, func(ep *episode) bool { return ep.Verdict.End.Before(oldest) })
	e.events = slices.DeleteFunc(e.events, func(ev report.Event) bool { return ev.Time.Before(oldest) })
}

// Shift moves what is under way by step, after the node's clock has been set by
// that much. Otherwise findings would end an hour early, or stay an hour too long.
func (e *Engine) Shift(step time.Duration) {
	shift := func(times ...*time.Time) {
		for _, t := range times {
			if !t.IsZero() {
				*t = t.Add(step)
			}
		}
	}
	n := e.node("")
	for _, ep := range n.current() {
		shift(&ep.Since, &ep.First, &ep.Last, &ep.OpenedAt, &ep.EndedAt, &ep.Logs.FirstSign, &ep.Logs.Last, &ep.Logs.BlindUntil)
		for i := range ep.Holds {
			shift(&ep.Holds[i].Since)
		}
		for i := range ep.Logs.Evidence {
			shift(&ep.Logs.Evidence[i].Time)
		}
	}
	for _, ep := range e.past {
		shift(&ep.Since, &ep.First, &ep.Last, &ep.OpenedAt, &ep.EndedAt, &ep.Verdict.End)
	}
	for i := range e.events {
		shift(&e.events[i].Time)
	}
	for _, windows := range n.windows {
		for _, w := range windows {
			shift(&w.Start, &w.End)
		}
	}
	for _, sc := range n.scopes {
		shift(&sc.at)
	}
	clear(n.checkedAt)
	for _, l := range n.loops.values() {
		for _, times := range []attempts{l.starts, l.crashes} {
			for i := range times {
				shift(&times[i])
			}
		}
	}
	for _, run := range n.ports.values() {
		shift(&run.first, &run.last)
	}
	shift(&n.life.BootAt, &n.life.ShutdownAt, &n.life.FirstSeen, &n.life.LastSeen)
	e.revision++
}
