package diagnosis

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
)

const (
	// A cause may be noticed after its effect. A check notices within seconds,
	// but the kubelet logs a dial timeout a minute after the first lost lease,
	// and a crash loop nearly two minutes after the edit.
	checkedCauseSlack = 15 * time.Second
	loggedCauseSlack  = 2 * time.Minute
	// effectLag is how long after its cause has ended an effect may still be logged.
	effectLag = 30 * time.Second
	// recoveryTime is how long effects get to clear after their cause has.
	recoveryTime = 90 * time.Second
	// maxWait is the longest that a finding waits for its cause to be confirmed.
	maxWait = 15 * time.Second
	// maxCandidates keeps linking linear when one problem has many findings.
	maxCandidates = 64
)

// bucket indexes the possible causes. An empty node or sameness means any.
type bucket struct {
	problem  catalog.Name
	node     string
	sameness catalog.Sameness
	shared   string
}

type linker struct {
	index map[bucket][]*item
}

// newLinker sorts the items by their onset, and indexes them as causes.
func newLinker(items []*item) linker {
	slices.SortStableFunc(items, func(a, b *item) int { return a.onset().Compare(b.onset()) })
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
	// The latest go first, so that of two that could explain each other the
	// earlier ends up as the cause.
	for _, effect := range slices.Backward(items) {
		effect.cause = l.causeOf(effect, anyCause)
		if effect.cause != nil && effect.cause.Ended && !effect.Ended && !e.config.Offline {
			effect.cause = cmp.Or(l.causeOf(effect, activeCause), l.causeOf(effect, successor), effect.cause)
		}
		if effect.cause != nil && effect.cause.Severity == catalog.Info {
			effect.Severity = catalog.Info
		}
	}
}

// withoutWaiting leaves out a new root for the few seconds in which a check is
// confirming what would explain it. Victims log first, and would page first.
func withoutWaiting(items, suspects []*item) []*item {
	if len(suspects) == 0 {
		return items
	}
	l := newLinker(suspects)
	waits := map[*item]bool{}
	for _, it := range items {
		if it.cause == nil && !it.Ended && it.horizon.Sub(it.OpenedAt) <= maxWait {
			// One that was suspected only later does not take back a root.
			suspect := l.causeOf(it, activeCause)
			waits[it] = suspect != nil && !suspect.First.After(it.OpenedAt)
		}
	}
	return slices.DeleteFunc(items, func(it *item) bool {
		for it.cause != nil {
			it = it.cause
		}
		return waits[it]
	})
}

// search says which findings may be taken for a cause.
type search int

const (
	anyCause search = iota
	activeCause
	// successor is an active one that began later, and keeps up an effect whose
	// first cause has ended.
	successor
)

func (l *linker) causeOf(effect *item, among search) *item {
	var excusing *item
	for i := range effect.problem.Causes {
		rule := &effect.problem.Causes[i]
		if !allows(rule.When, effect.Component) || rule.LogsOnly && effect.WasHeld {
			continue
		}
		for _, problem := range rule.Problems {
			if only := effect.Account.OnlyBecause; only != nil && !slices.Contains(only, problem) {
				continue
			}
			candidates := l.candidates(effect, rule, problem, among)
			if len(candidates) == 0 || countPods(candidates) < rule.Pods {
				continue
			}
			best := slices.MinFunc(candidates, func(a, b *item) int {
				return cmp.Or(
					compareBool(a.Severity == catalog.Info, b.Severity == catalog.Info),
					compareBool(a.Node != effect.Node, b.Node != effect.Node),
					a.onset().Compare(b.onset()),
				)
			})
			if best.Severity > catalog.Info || effect.Severity == catalog.Info {
				return best
			}
			if rule.Excuses && excusing == nil {
				excusing = best
			}
		}
	}
	return excusing
}

// candidates lists the findings of one problem that could explain the effect.
func (l *linker) candidates(effect *item, rule *catalog.Cause, problem catalog.Name, among search) []*item {
	b := bucket{problem, effect.Node, rule.Same, effect.shares(rule.Same)}
	if rule.AnyNode {
		b.node = ""
	}
	all := l.index[b]
	if !effect.Timeless && among != successor {
		// Since may be reckoned back from a line, while the cause's is only its first line.
		latest := effect.First.Add(loggedCauseSlack)
		all = all[:sort.Search(len(all), func(i int) bool { return all[i].onset().After(latest) })]
	}
	var found []*item
	for _, cause := range all[max(0, len(all)-maxCandidates):] {
		inTime := explainsInTime(cause, effect) || among == successor && cause.Since.Before(effect.Last)
		if inTime && (among == anyCause || !cause.Ended) && allows(rule.Of, cause.Component) &&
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
		return cause.pod == string(catalog.Etcd) && cause.Container.Pod != "" || cause.Problem == catalog.PlannedReboot ||
			cause.Problem == catalog.LoopbackBroken || cause.Component == catalog.Kernel
	}
	isElsewhere := isPeer(cause.episode) || cause.Node != effect.Node
	return isElsewhere && effect.Problem == catalog.EtcdUnreachable && isLoopbackAddress(effect.Subject)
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

// recoveringFrom returns the ended cause whose aftermath this active finding is.
func (it *item) recoveringFrom() *item {
	for cause := it.cause; cause != nil; cause = cause.cause {
		if !cause.Ended {
			continue
		}
		// Silence ends a finding long after its last line.
		gone := cause.Last
		if !cause.EndedAt.IsZero() {
			gone = cause.EndedAt
		}
		if it.Last.Sub(gone) <= recoveryTime && !it.standsAlone() {
			return cause
		}
	}
	return nil
}

// standsAlone reports whether the fault is in a file, which no waiting mends.
func (it *item) standsAlone() bool {
	return it.Problem == catalog.StaticPodDuplicate || it.Problem == catalog.StaticPodInvalid ||
		it.Problem == catalog.StaticPodBadCommand || it.Problem == catalog.StaticPodMissing
}

func allows(components []catalog.Component, component catalog.Component) bool {
	return len(components) == 0 || slices.Contains(components, component)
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
