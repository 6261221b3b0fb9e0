package engine

import (
	"slices"
	"sort"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

const (
	// graceLead allows for a component logging its stop before we hear the reason.
	graceLead = 2 * time.Second
	// graceLinger lets errors that were under way at the first success die down.
	graceLinger = 15 * time.Second
	// crashReach is how recent a symptom must be for a crash to release it.
	crashReach = 30 * time.Second
	// Data that ends within a grace period cannot show its outcome. What is
	// still failing at its end is reported once it has lasted this long.
	unsettledLimit = 45 * time.Second
)

// covering lists the windows that had started when the record opened.
func (n *node) covering(rec *record, problem *catalog.Problem) []*window {
	if rec.Open {
		return n.windowsAt(rec.OpenedAt, rec, problem)
	}
	return n.windowsAt(rec.Last, rec, problem)
}

// windowsAt lists, for each component that the problem names, the latest window
// that had started by t.
func (n *node) windowsAt(t time.Time, rec *record, problem *catalog.Problem) []*window {
	components := problem.Grace
	if problem.OwnGrace {
		components = append(slices.Clip(components), rec.Component)
	}
	var found []*window
	for _, component := range components {
		windows := n.windows[component]
		after := sort.Search(len(windows), func(i int) bool { return windows[i].Start.After(t.Add(graceLead)) })
		if after > 0 {
			found = append(found, windows[after-1])
		}
	}
	return found
}

// limit is the time up to which the window excuses the record's symptoms.
func (w *window) limit(rec *record) time.Time {
	// A check that first fails after the success has found something new.
	if w.Succeeded && (!rec.SeenByCheck || !rec.First.After(w.End)) {
		return w.End.Add(graceLinger)
	}
	return w.End
}

// excuses reports whether the record, last seen at last, lies within the window.
func (w *window) excuses(rec *record, last time.Time) bool {
	if w.Crashed {
		return last.Add(crashReach).Before(w.End)
	}
	return !last.After(w.limit(rec))
}

// graceWindowFor returns a window that makes the record expected, if there is one.
func (e *Engine) graceWindowFor(n *node, rec *record, problem *catalog.Problem, now time.Time) *window {
	if rec.Description.Unexpected {
		return nil
	}
	last := rec.Last
	if rec.Logs.Lasting {
		if end, ended := e.end(rec, now); ended {
			last = end
		} else {
			last = model.Later(last, now)
		}
	}
	for _, w := range n.covering(rec, problem) {
		unsettled := e.endOfData != nil && w.openAt(now) && w.Occasion != shuttingDown && !rec.Logs.Lasting &&
			last.Sub(rec.First) >= unsettledLimit && now.Sub(last) <= crashReach
		// Each turn of a loop is a start, and none of them excuses it.
		ownStart := rec.Logs.Loop && w.Component == rec.Component && w.Occasion == starting
		if w.excuses(rec, last) && !unsettled && !ownStart {
			return w
		}
	}
	return nil
}

// outlivesGrace reports whether a symptom at t is a new fault, rather than more
// of what was expected while a component came up. Otherwise a fault soon after
// a boot would seem to date from the boot.
func (e *Engine) outlivesGrace(n *node, rec *record, t time.Time, byCheck bool) bool {
	problem, known := e.config.Catalog.Lookup(rec.Problem)
	if !known || len(rec.Checks) > 0 || rec.Logs.Lasting || rec.Logs.Loop {
		return false
	}
	outlives := false
	for _, w := range n.covering(rec, problem) {
		switch {
		case !w.excuses(rec, rec.Last):
		case w.Succeeded && (t.After(w.limit(rec)) || byCheck && t.After(w.End)):
			outlives = true
		case !w.Succeeded && !w.Crashed && t.After(w.End) && t.Sub(rec.Last) > crashReach:
			outlives = true
		case !t.After(w.limit(rec)):
			return false
		}
	}
	return outlives
}
