package engine

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

const (
	// A cause may be noticed after its effect. A check notices within seconds,
	// but the kubelet logs a dial timeout a minute after the first lost lease,
	// and a crash loop nearly two minutes after the edit.
	checkedCauseSlack = 15 * time.Second
	loggedCauseSlack  = 2 * time.Minute
	// effectLag is how long after its cause has ended an effect may still be logged.
	effectLag = 30 * time.Second
	// maxCandidates keeps linking linear when one problem has many findings.
	maxCandidates = 64
)

// bucket indexes the possible causes. An empty node or sameness means any.
type bucket struct {
	problem  model.ProblemName
	node     string
	sameness catalog.Sameness
	shared   string
}

type linker struct {
	catalog *catalog.Catalog
	index   map[bucket][]*item
}

// newLinker sorts the items by their onset, and indexes them as causes. Ties go
// by name, so that the links do not depend on which records have been retired.
func (e *Engine) newLinker(items []*item) linker {
	slices.SortStableFunc(items, func(a, b *item) int {
		if order := a.onset().Compare(b.onset()); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Problem, b.Problem), cmp.Compare(a.Subject, b.Subject))
	})
	l := linker{catalog: e.config.Catalog, index: map[bucket][]*item{}}
	for _, it := range items {
		for _, node := range []string{"", it.Node} {
			for _, sameness := range []catalog.Sameness{"", catalog.SamePod, catalog.SameComponent, catalog.SameSubject, catalog.SameNode} {
				if shared := it.shares(sameness); shared != "" || sameness == "" {
					b := bucket{it.Problem, node, sameness, shared}
					l.index[b] = append(l.index[b], it)
				}
			}
			if it.Node == "" {
				break
			}
		}
	}
	return l
}

func (it *item) shares(sameness catalog.Sameness) string {
	switch sameness {
	case catalog.SamePod:
		return it.pod
	case catalog.SameComponent:
		return string(it.Component)
	case catalog.SameSubject:
		return it.Subject
	case catalog.SameNode:
		if !it.isPeer {
			return "node " + it.Node
		}
	}
	return ""
}

// onset puts what has no time before everything else.
func (it *item) onset() time.Time {
	if it.Timeless {
		return time.Time{}
	}
	return it.Since
}

// link gives each item the nearest cause that the catalogue allows and that
// subject and time support.
func (e *Engine) link(items []*item) {
	l := e.newLinker(items)
	// What is excused must be info before anything can take it for a cause.
	// An agent's own judgement stands, whatever another says.
	for _, effect := range items {
		if effect.origin == nil && slices.ContainsFunc(effect.problem.Causes, func(rule catalog.Cause) bool { return rule.Excuses }) {
			if cause := l.causeOf(effect, atOnset(effect)); cause != nil && cause.Severity == model.Info {
				effect.Severity = model.Info
			}
		}
	}
	// The latest go first, so that of two that could explain each other the
	// earlier ends up as the cause.
	for _, effect := range slices.Backward(items) {
		if effect.cause != nil {
			continue // an agent has said so
		}
		// What has just happened is a likelier cause than what has long been so.
		if effect.cause = l.causeOf(effect, justBefore(effect)); effect.cause == nil {
			effect.cause = l.causeOf(effect, atOnset(effect))
		}
		if !effect.Ended {
			effect.cause = l.presentCause(effect, effect.cause)
		}
		if effect.cause == nil && effect.problem.Has(catalog.StaticPodLoop) {
			effect.cause = l.causeOf(effect, inPrunedLogs(effect))
		}
	}
}

// timing says which findings lie right in time to be a cause.
type timing struct {
	latestOnset time.Time
	fits        func(cause *item) bool
}

// atOnset selects what can have started the effect. Its Since may be reckoned
// back from a line, while a cause's is often just its first line, so First counts.
func atOnset(effect *item) timing {
	return timing{effect.First.Add(loggedCauseSlack), func(cause *item) bool { return explainsInTime(cause, effect) }}
}

func justBefore(effect *item) timing {
	const recently = 30 * time.Minute
	return timing{atOnset(effect).latestOnset, func(cause *item) bool {
		return (cause.Timeless || effect.Since.Sub(cause.Since) < recently) && explainsInTime(cause, effect)
	}}
}

// inPrunedLogs selects what a looping container's last attempts logged. The
// kubelet deletes the earlier logs, so the reason seems younger than the loop.
func inPrunedLogs(loop *item) timing {
	const startOfLog = 500 // lines
	return timing{loop.until(), func(cause *item) bool {
		if len(cause.Logs.Evidence) == 0 || len(loop.Logs.Evidence) == 0 || cause.until().Before(loop.Last) {
			return false
		}
		first := cause.Logs.Evidence[0]
		return first.Line > 0 && first.Line <= startOfLog && first.Source != loop.Logs.Evidence[0].Source
	}}
}

func (l *linker) causeOf(effect *item, among timing) *item {
	var excusing *item
	for i := range effect.problem.Links {
		rule := &effect.problem.Links[i]
		if !effect.fits(rule) {
			continue
		}
		for _, problem := range rule.Problems {
			if !effect.Description.admits(problem, rule.About) {
				continue
			}
			candidates := l.candidates(effect, rule, problem, among)
			if len(candidates) == 0 || countPods(candidates) < rule.Pods {
				continue
			}
			best := slices.MinFunc(candidates, func(a, b *item) int {
				return cmp.Or(
					compareBool(a.Severity == model.Info, b.Severity == model.Info),
					compareBool(a.Node != effect.Node, b.Node != effect.Node),
					compareBool(a.Subject != effect.Subject, b.Subject != effect.Subject),
					a.onset().Compare(b.onset()),
				)
			})
			if best.Severity > model.Info || effect.Severity == model.Info {
				return best
			}
			outlasts := best.Ended && effect.Last.After(best.End.Add(effectLag))
			if rule.Excuses && excusing == nil && !outlasts {
				excusing = best
			}
		}
	}
	return excusing
}

// candidates lists the findings of one problem that could explain the effect.
func (l *linker) candidates(effect *item, rule *catalog.Link, problem model.ProblemName, among timing) []*item {
	b := bucket{problem, effect.Node, rule.Same, effect.shares(rule.Same)}
	if rule.AnyNode {
		b.node = ""
	}
	all := l.index[b]
	if !effect.Timeless {
		all = all[:sort.Search(len(all), func(i int) bool { return all[i].onset().After(among.latestOnset) })]
	}
	var found []*item
	for _, cause := range all[max(0, len(all)-maxCandidates):] {
		if among.fits(cause) && l.canExplain(cause, effect, rule) && !cause.followsFrom(effect) {
			found = append(found, cause)
		}
	}
	return found
}

// fits reports whether the link applies to this effect, whatever the cause.
func (it *item) fits(link *catalog.Link) bool {
	switch {
	case len(link.When) > 0 && !slices.Contains(link.When, it.Component), slices.Contains(link.WhenNot, it.Component):
		return false
	case link.LogsOnly && it.SeenByCheck:
		return false
	case link.IsDerived() && it.isPeer:
		return false // what this node needs says nothing of another
	}
	return !slices.ContainsFunc(link.Unless, func(c model.Component) bool { return slices.Contains(it.Working, c) })
}

// canExplain reports whether the two findings are about the instances that the link joins.
func (l *linker) canExplain(cause, effect *item, link *catalog.Link) bool {
	isElsewhere := cause.isPeer || cause.Node != effect.Node
	switch {
	case link.Subject != "" && link.Subject != cause.Subject:
		return false
	case isElsewhere && link.ByAddress && isLoopbackAddress(effect.Subject), cause.isPeer && link.IsDerived() && !link.AnyNode:
		return false
	case cause.origin != nil && cause.origin == effect.origin:
		return false // the agent, which saw more, did not link them
	}
	return len(link.Of) == 0 || slices.ContainsFunc(link.Of, func(c model.Component) bool { return l.mayConcern(cause, c) })
}

// mayConcern reports whether the finding is about the component, or comes from a
// log that could be the component's.
func (l *linker) mayConcern(it *item, component model.Component) bool {
	return it.Component == component || it.Component == "" && !it.SeenByCheck || slices.Contains(l.catalog.Parts(it.Component), component)
}

func explainsInTime(cause, effect *item) bool {
	if cause.Timeless || effect.Timeless {
		return !cause.Ended || !effect.Timeless
	}
	if cause.SeenByCheck && cause.Since.After(effect.First.Add(checkedCauseSlack)) || cause.Since.After(effect.until()) {
		return false
	}
	if cause.wasAway(effect.First) {
		return false
	}
	if !cause.Ended {
		return true
	}
	// What a check first sees after the cause has gone is a new fault.
	if effect.SeenByCheck {
		return !effect.First.After(cause.End)
	}
	return !effect.Since.After(cause.End.Add(effectLag))
}

// followsFrom reports whether other is it or one of its causes.
func (it *item) followsFrom(other *item) bool {
	for ; it != nil; it = it.cause {
		if it == other {
			return true
		}
	}
	return false
}

func countPods(items []*item) int {
	pods := make([]string, len(items))
	for i, it := range items {
		pods[i] = it.pod
	}
	slices.Sort(pods)
	return len(slices.Compact(pods))
}

// compareBool puts false first.
func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
