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
	index map[bucket][]*item
}

// newLinker sorts the items by their onset, and indexes them as causes. Ties go
// by name, so that the links do not depend on which episodes have been retired.
func newLinker(items []*item) linker {
	slices.SortStableFunc(items, func(a, b *item) int {
		if order := a.onset().Compare(b.onset()); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Problem, b.Problem), cmp.Compare(a.Subject, b.Subject))
	})
	l := linker{index: map[bucket][]*item{}}
	for _, it := range items {
		for _, node := range []string{"", it.Node} {
			for _, sameness := range []catalog.Sameness{"", catalog.SamePod, catalog.SameComponent, catalog.SameSubject} {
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

// link gives each item the cause that the catalogue declares and that subject
// and time support.
func (e *Engine) link(items []*item) {
	l := newLinker(items)
	// What is excused must be info before anything can take it for a cause.
	for _, effect := range items {
		if slices.ContainsFunc(effect.problem.Causes, func(rule catalog.Cause) bool { return rule.Excuses }) {
			if cause := l.causeOf(effect, atOnset(effect)); cause != nil && cause.Severity == model.Info {
				effect.Severity = model.Info
			}
		}
	}
	// The latest go first, so that of two that could explain each other the
	// earlier ends up as the cause.
	for _, effect := range slices.Backward(items) {
		// What has just happened is a likelier cause than what has long been so.
		if effect.cause = l.causeOf(effect, justBefore(effect)); effect.cause == nil {
			effect.cause = l.causeOf(effect, atOnset(effect))
		}
		if !effect.Ended && !e.config.Offline {
			effect.cause = l.presentCause(effect, effect.cause)
		}
		if effect.cause == nil && effect.Problem == staticPodCrashLoop && e.config.Offline {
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
	for i := range effect.problem.Causes {
		rule := &effect.problem.Causes[i]
		if !allows(rule.When, effect.Component) || rule.LogsOnly && effect.WasHeld {
			continue
		}
		for _, problem := range rule.Problems {
			if !effect.Account.admits(problem) {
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
func (l *linker) candidates(effect *item, rule *catalog.Cause, problem model.ProblemName, among timing) []*item {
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
		if among.fits(cause) && (allows(rule.Of, cause.Component) || couldBeAny(cause.Component)) &&
			(rule.Subject == "" || rule.Subject == cause.Subject) && !cause.followsFrom(effect) && !isBystander(cause, effect) {
			found = append(found, cause)
		}
	}
	return found
}

// isBystander rules out links between this node's etcd and a peer elsewhere: a
// local fault does not stop a peer, and a lost peer does not stop the local member.
func isBystander(cause, effect *item) bool {
	if isPeer(effect.episode) {
		return cause.pod == string(model.Etcd) && cause.Container.Pod != "" || cause.Problem == plannedReboot ||
			cause.Problem == loopbackBroken || cause.Component == model.Kernel
	}
	isElsewhere := isPeer(cause.episode) || cause.Node != effect.Node
	return isElsewhere && effect.Problem == etcdUnreachable && isLoopbackAddress(effect.Subject)
}

func explainsInTime(cause, effect *item) bool {
	if cause.Timeless || effect.Timeless {
		return !cause.Ended || !effect.Timeless
	}
	if cause.WasHeld && cause.Since.After(effect.First.Add(checkedCauseSlack)) || cause.Since.After(effect.until()) {
		return false
	}
	if !cause.Ended {
		return true
	}
	// What a check first sees after the cause has gone is a new fault.
	if effect.WasHeld {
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

func allows(components []model.Component, component model.Component) bool {
	return len(components) == 0 || slices.Contains(components, component)
}

// couldBeAny reports whether a finding comes from a log that does not say whose it is.
func couldBeAny(component model.Component) bool {
	return component == "" || component == model.AllInOne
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
