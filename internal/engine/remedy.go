package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Machines drain and reboot a node for its remedy, so the rules in this file give one
// only where that cannot be a mistake about whose fault it is, or whether it is still there.

const (
	// lastingAfter is how long a fault must have been there.
	lastingAfter = 2 * time.Minute
	// stillLogged is the oldest that its last line may be. The kernel repeats a hung task every two minutes.
	stillLogged = 150 * time.Second
)

// remedyOf returns nothing unless f is a lasting root cause in the agent's own node.
func (e *Engine) remedyOf(it *item, f *model.Finding, all []*item) model.Remedy {
	if e.endOfData != nil || it.origin != nil || !f.Pages() || !it.liesInNode() || !e.lasts(it) {
		return ""
	}
	switch remedy := it.problem.Remedy; {
	case it.judged < it.problem.Severity: // a mild form, such as a pod's volume in place of the node's disk
	case remedy == model.Restart && (it.Logs.Loop || it.Exit != nil && it.Exit.Gravity != model.ExitStatus && it.Exit.Message != ""): // it has been tried
	case remedy != model.Replace && slices.ContainsFunc(all, (*item).isWrongSetting): // the node might not come up again
	default:
		return remedy
	}
	return model.Person
}

func (it *item) liesInNode() bool {
	isWorkload := it.Component == model.Application || it.Component == model.Platform && it.Container.Pod != "" && !it.Container.IsStatic()
	return !isWorkload && !it.problem.ClusterWide && !it.problem.Has(catalog.BlindSource) && !it.isPeer && !isAboutElsewhere(it.Subject)
}

// lasts tells a fault that goes on from one whose finding only waits to end.
func (e *Engine) lasts(it *item) bool {
	if it.awaited != "" || it.paused {
		return false
	}
	isSeen := slices.ContainsFunc(it.Checks, func(c activeCheck) bool { return e.sources[c.Source] != model.SourceFailing })
	if isSeen || it.Logs.Lasting && it.Logs.Proven || it.staysDown() {
		return it.seenUntil.Sub(it.First) >= lastingAfter
	}
	return it.Last.Sub(it.First) >= lastingAfter && it.seenUntil.Sub(it.Last) <= stillLogged
}

func (it *item) isWrongSetting() bool {
	return !it.Ended && it.Severity >= model.Warning && it.problem.Breaks != "" && it.problem.Has(catalog.Spreads)
}
