package engine

import (
	"time"
)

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
	for _, ep := range n.past {
		shift(&ep.Since, &ep.First, &ep.Last, &ep.OpenedAt, &ep.EndedAt, &ep.Verdict.End)
	}
	for i := range n.events {
		shift(&n.events[i].Time)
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
