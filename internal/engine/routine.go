package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// lowerRoutine makes history of the findings that lie wholly within a routine period.
func (e *Engine) lowerRoutine(items []*item) {
	periods := map[string][]model.Routine{}
	for _, it := range items {
		if it.Timeless || it.origin != nil || it.SeenByCheck || !it.Open || it.Severity == model.Info {
			continue
		}
		if _, known := periods[it.Node]; !known {
			periods[it.Node] = e.routinesOf(it.Node)
		}
		if i := slices.IndexFunc(periods[it.Node], it.liesWithin); i >= 0 {
			it.Severity, it.judged, it.routine = model.Info, model.Info, periods[it.Node][i].Reason
			if !it.Ended {
				it.Ended, it.End, it.paused = true, it.Last, false
			}
		}
	}
}

// liesWithin is false for what the period has left behind: a state that still holds,
// or damage.
func (it *item) liesWithin(period model.Routine) bool {
	switch {
	case it.Since.Before(period.Time), it.Description.Unexpected:
		return false
	case it.problem.Persistent && it.fellSilent():
		return false
	case it.Ended:
		return !it.gone().After(period.Until.Add(period.Aftermath))
	}
	return !it.Logs.Lasting && !it.Last.After(period.Until) && it.seenUntil.Sub(it.Last) > effectLag
}

// routinesOf adds the node's boots and orderly stops to the periods that were observed.
func (e *Engine) routinesOf(name string) []model.Routine {
	const firstMoments, longestStop = time.Minute, 3 * time.Minute
	periods := slices.DeleteFunc(slices.Clone(e.routines), func(r model.Routine) bool { return !r.AllNodes && r.Node != name })
	var runtimeStopped time.Time
	for _, event := range e.nodeOrBlank(name).events {
		switch {
		case event.Kind == model.Boot:
			periods = append(periods, model.Routine{
				Stamp: model.Stamp{Time: event.Time}, Until: event.Time.Add(firstMoments), Reason: "while the node booted",
			})
		case event.Component == model.Runtime && event.Kind == model.Stopped:
			runtimeStopped = event.Time
		case event.Component == model.Runtime:
			runtimeStopped = time.Time{}
		case event.Kind == model.Stopped && event.Time.Sub(runtimeStopped) < longestStop &&
			(event.Component == model.Kubelet || event.Component == model.AllInOne):
			// The kubelet has outlived its runtime for a moment.
			periods = append(periods, model.Routine{
				Stamp: model.Stamp{Time: runtimeStopped.Add(-graceLead)}, Until: event.Time, Aftermath: graceLinger, Reason: "during an orderly stop",
			})
		}
	}
	return periods
}
