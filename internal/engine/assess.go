package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// item is an episode as it stands in one report.
type item struct {
	*episode
	verdict
	problem *catalog.Problem
	// judged is its severity before its causes and effects have changed that.
	judged model.Severity
	total  totals
	// horizon is the time up to which its node has been seen.
	horizon time.Time
	// graceEnd is the end of the latest window that had begun by its last symptom.
	graceEnd time.Time
	pod      string
	// isPeer marks a finding about another node's etcd member.
	isPeer bool
	// origin is the agent's report that it comes from, if it does.
	origin *model.SavedReport
	cause  *item
	id     string
}

func (n *node) item(ep *episode, problem *catalog.Problem, v verdict, now time.Time) *item {
	it := &item{episode: ep, verdict: v, problem: problem, judged: v.Severity, horizon: now, pod: n.podKey(ep.Container, ep.Component)}
	if it.isPeer = isPeer(problem, ep.Subject); it.isPeer {
		it.pod = ""
	}
	if !v.Ended {
		for _, w := range n.windowsAt(ep.Last, ep, problem) {
			if !w.Crashed {
				it.graceEnd = model.Later(it.graceEnd, w.End)
			}
		}
	}
	return it
}

// until is the end of the time in which the fault was there.
func (it *item) until() time.Time {
	if it.Ended {
		return it.End
	}
	return model.Later(it.horizon, it.Last)
}

// judge says how an episode stands at now. It has no severity if it is no
// finding, and then the window says whether that is for grace.
func (e *Engine) judge(n *node, ep *episode, now time.Time) (verdict, *window) {
	if ep.Verdict != nil {
		return *ep.Verdict, nil
	}
	problem, known := e.config.Catalog.Lookup(ep.Problem)
	if !known || !ep.Open {
		return verdict{}, nil
	}
	v := verdict{Severity: cmp.Or(ep.Account.Severity, problem.Severity)}
	if end, ended := e.end(ep, now); ended {
		v.Ended, v.End = true, end
	}
	w := e.excuse(n, ep, problem, now)
	switch {
	// A member that is down by design still counts towards quorum.
	case problem.Has(catalog.MemberDown) && (w != nil || e.looksPlanned(ep, v, now)):
		v.Severity = model.Info
	case w != nil:
		v.Severity = 0
		return v, w
	}
	return ep.pausedAt(now, problem, v), nil
}

// assess judges every episode that had not ended before since, and links them.
func (e *Engine) assess(now, since time.Time) ([]*item, []model.Grace) {
	items, suspects, settling := e.judgeAll(now, since)
	items = e.withSaved(items)
	items = append(items, e.quorumLosses(items, now)...)
	e.link(items)
	// Once the data has ended, nothing will be confirmed.
	if e.endOfData == nil {
		items = e.withoutWaiting(items, suspects)
	}
	items = fold(items)
	keepEscalated(items)
	return items, settling
}

// judgeAll sorts the episodes into findings, faults that a check is about to
// confirm, and what grace holds back.
func (e *Engine) judgeAll(at, since time.Time) (items, suspects []*item, settling []model.Grace) {
	holding := map[*window][]model.ProblemName{}
	consider := func(n *node, ep *episode) {
		now := e.seenUntil(n, at)
		v, w := e.judge(n, ep, now)
		problem, known := e.config.Catalog.Lookup(ep.Problem)
		switch {
		case !known || v.Ended && v.End.Before(since) || e.ignored(ep.key()):
		case v.Severity > 0:
			items = append(items, n.item(ep, problem, v, now))
		case !ep.Open && len(ep.Holds) > 0 && problem.Hold <= maxWait:
			suspect := verdict{Severity: cmp.Or(ep.Account.Severity, problem.Severity)}
			suspects = append(suspects, n.item(ep, problem, suspect, now))
		case w != nil && !v.Ended && !slices.Contains(holding[w], ep.Problem):
			holding[w] = append(holding[w], ep.Problem)
		}
	}
	for _, n := range e.sortedNodes() {
		for _, ep := range slices.Concat(n.past, n.current()) {
			consider(n, ep)
		}
		for _, component := range slices.Sorted(maps.Keys(n.windows)) {
			if w := n.openWindow(component, e.seenUntil(n, at)); w != nil && (len(holding[w]) > 0 || w.Occasion == rollingOut) {
				settling = append(settling, model.Grace{
					Node: n.name, Component: component, Reason: w.Occasion.reason(), Since: w.Start, Until: w.End, Holding: holding[w],
				})
			}
		}
	}
	return items, suspects, settling
}
