package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// retention is how long the live agent remembers what has ended.
const retention = 14 * 24 * time.Hour

// retire moves a record out of the current ones: into the past if it was a
// finding, and otherwise away. It returns how it stood.
func (e *Engine) retire(n *node, rec *record, now time.Time) verdict {
	delete(n.records[rec.Problem], rec.Subject)
	v, _ := e.verdictAt(n, rec, now)
	if v.Severity == 0 || !rec.Open {
		return verdict{}
	}
	if !v.Ended {
		v = verdict{Severity: v.Severity, Ended: true, End: rec.gone()}
	}
	rec.Verdict = &v
	n.past = append(n.past, rec)
	if len(n.past) > e.limits.past {
		n.trimPast(e.limits.past)
	}
	return v
}

// Forget tidies up after a live agent. Call it every minute or so.
func (e *Engine) Forget(now time.Time) {
	// No check is this slow, so its source has dropped it or no longer exists.
	const staleScope = 30 * time.Minute
	now = wall(now)
	n := e.node("")
	for _, rec := range n.current() {
		for _, h := range slices.Clone(rec.Checks) {
			if now.Sub(rec.Last) > staleScope && e.sources[h.Source] != model.SourceFailing {
				e.release(rec, h.Scope, rec.Last)
			}
		}
		// Log lines still on their way may continue what has only just ended.
		if end, ended := e.end(rec, now); ended && now.Sub(end) > causeMemory {
			e.retire(n, rec, now)
		}
	}
	maps.DeleteFunc(n.checks, func(_ string, sc *checkResult) bool { return len(sc.failing) == 0 && now.Sub(sc.at) > staleScope })
	maps.DeleteFunc(n.disproofs, func(_ model.Key, d disproof) bool { return now.Sub(d.until) > staleScope })
	oldest := now.Add(-retention)
	n.past = slices.DeleteFunc(n.past, func(rec *record) bool { return rec.Verdict.End.Before(oldest) })
	n.events = slices.DeleteFunc(n.events, func(ev model.TimelineEvent) bool { return model.Later(ev.Time, ev.Until).Before(oldest) })
}
