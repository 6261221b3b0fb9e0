package engine

import "github.com/nodediag/nodediag/internal/model"

// lowerRoutine makes history of the findings that lie wholly within a routine period.
func (e *Engine) lowerRoutine(items []*item) {
	for _, it := range items {
		for _, period := range e.routines {
			if it.Timeless || it.origin != nil || !period.AllNodes && period.Node != it.Node || it.Since.Before(period.Time) || it.Last.After(period.Until) {
				continue
			}
			it.Severity, it.judged, it.routine = model.Info, model.Info, period.Reason
			if !it.Ended {
				it.Ended, it.End, it.paused = true, it.Last, false
			}
		}
	}
}
