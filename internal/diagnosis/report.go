package diagnosis

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/moment"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/report"
)

// causeMemory is how long an ended finding may still matter as a cause.
const causeMemory = 15 * time.Minute

// item is an episode as it stands in one report.
type item struct {
	*episode
	verdict
	problem *catalog.Problem
	// horizon is the time up to which its node has been seen.
	horizon time.Time
	// graceEnd is the end of the latest window that had begun by its last symptom.
	graceEnd time.Time
	pod      string
	cause    *item
	id       string
}

func (n *node) item(ep *episode, problem *catalog.Problem, v verdict, now time.Time) *item {
	it := &item{episode: ep, verdict: v, problem: problem, horizon: now, pod: n.podKey(ep.Container, ep.Component)}
	if !v.Ended {
		for _, w := range n.windowsAt(ep.Last, ep, problem) {
			if !w.Crashed {
				it.graceEnd = moment.Later(it.graceEnd, w.End)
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
	return moment.Later(it.horizon, it.Last)
}

// Report lists the findings that are active at now.
func (e *Engine) Report(now time.Time) report.Report {
	now = wall(now)
	items, settling := e.assess(func(*node) time.Time { return now }, now.Add(-causeMemory))
	r := e.assemble(items, func(it *item) bool { return !it.Ended })
	r.Node, r.Time, r.Settling = e.config.Node, now, settling
	return r
}

// History is Report with the findings that have ended and the events, from since on.
func (e *Engine) History(now, since time.Time) report.Report {
	now = wall(now)
	items, settling := e.assess(func(*node) time.Time { return now }, since.Add(-causeMemory))
	r := e.assemble(items, func(it *item) bool { return !it.Ended || !it.End.Before(since) })
	r.Node, r.Time, r.Settling, r.Events = e.config.Node, now, settling, e.timeline(since)
	return r
}

// Conclude reports on saved logs. ends gives the time at which each node's logs
// end: what was failing then is still active, as far as anyone knows.
func (e *Engine) Conclude(ends map[string]time.Time) report.Report {
	var latest time.Time
	for _, end := range ends {
		latest = moment.Later(latest, wall(end))
	}
	items, settling := e.assess(func(n *node) time.Time {
		if end, known := ends[n.name]; known {
			return wall(end)
		}
		return latest
	}, time.Time{})
	r := e.assemble(items, func(*item) bool { return true })
	r.Time, r.Settling, r.Events = latest, settling, e.timeline(time.Time{})
	return r
}

// Undecided reports whether a check sees a fault that it has yet to confirm.
func (e *Engine) Undecided() bool {
	return slices.ContainsFunc(e.node("").current(), func(ep *episode) bool { return len(ep.Holds) > 0 && !ep.Open })
}

// Decide opens the faults that checks have kept seeing for at least held, for a
// single look that cannot wait out a longer hold.
func (e *Engine) Decide(held time.Duration) {
	for _, ep := range e.node("").current() {
		if len(ep.Holds) > 0 && ep.Last.Sub(ep.Holds[0].Since) >= held {
			e.open(ep, ep.Last)
		}
	}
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
	case ep.Problem == catalog.EtcdMemberDown && (w != nil || e.looksPlanned(ep, v, now)):
		v.Severity = catalog.Info
	case w != nil:
		v.Severity = 0
		return v, w
	}
	return v, nil
}

// assess judges every episode that had not ended before since, and links them.
func (e *Engine) assess(horizon func(*node) time.Time, since time.Time) ([]*item, []report.Grace) {
	items, suspects, settling := e.judgeAll(horizon, since)
	e.link(items)
	if !e.config.Offline {
		items = withoutWaiting(items, suspects)
		keepEscalated(items)
	}
	return items, settling
}

// judgeAll sorts the episodes into findings, faults that a check is about to
// confirm, and what grace holds back.
func (e *Engine) judgeAll(horizon func(*node) time.Time, since time.Time) (items, suspects []*item, settling []report.Grace) {
	holding := map[*window][]catalog.Name{}
	consider := func(n *node, ep *episode) {
		now := horizon(n)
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
	for _, ep := range e.past {
		consider(e.node(ep.Node), ep)
	}
	for _, n := range e.sortedNodes() {
		for _, ep := range n.current() {
			consider(n, ep)
		}
		for _, component := range slices.Sorted(maps.Keys(n.windows)) {
			if w := n.openWindow(component, horizon(n)); w != nil && (len(holding[w]) > 0 || w.Occasion == rollingOut) {
				settling = append(settling, report.Grace{
					Node: n.name, Component: component, Reason: w.Occasion.reason(), Since: w.Start, Until: w.End, Holding: holding[w],
				})
			}
		}
	}
	if !e.ignored(observe.Key{Problem: catalog.EtcdQuorumLost, Subject: string(catalog.Etcd)}) {
		items = append(items, e.quorumLosses(items)...)
	}
	return items, suspects, settling
}

// assemble turns the items that are shown into findings, in their order.
func (e *Engine) assemble(items []*item, shown func(*item) bool) report.Report {
	// The latest episode has the plain ID, and earlier ones add their time.
	taken := map[string]int{}
	for _, ended := range []bool{false, true} {
		for _, it := range slices.Backward(items) {
			if it.Ended != ended || !shown(it) {
				continue
			}
			it.id = findingID(it.Node, it.key())
			if taken[it.id] > 0 {
				it.id += fmt.Sprintf("-%d", it.Since.UnixMilli())
			}
			if taken[it.id]++; taken[it.id] > 1 {
				it.id += fmt.Sprintf("-%d", taken[it.id])
			}
		}
	}
	findings := make([]report.Finding, 0, len(items))
	for _, it := range items {
		if it.id != "" {
			findings = append(findings, e.finding(it))
		}
	}
	return report.Report{Version: report.Version, Findings: arrange(findings), Sources: []report.Source{}}
}

func (e *Engine) finding(it *item) report.Finding {
	f := report.Finding{
		ID: it.id, Problem: it.Problem, Severity: it.Severity, Node: it.Node, Subject: it.Subject,
		Summary: it.Account.Summary, Since: it.Since, LastSeen: it.Last, Count: it.Count, Component: it.Component,
		Evidence: it.evidence(), Advice: append([]string{}, it.Account.Advice...),
	}
	// Specific advice replaces the general, which the runbook still has.
	if len(f.Advice) == 0 {
		f.Advice = append(f.Advice, it.problem.Advice...)
	}
	if it.Ended {
		f.ResolvedAt = new(it.End)
	}
	for cause := it.cause; cause != nil && f.CausedBy == nil; cause = cause.cause {
		if cause.id != "" {
			f.CausedBy = new(cause.id)
		}
	}
	// Once the cause is mended its victims must not page in its place.
	if cause := it.recoveringFrom(); cause != nil && !it.Ended && !e.config.Offline {
		f.Severity = catalog.Info
		f.Summary += fmt.Sprintf(" (expected to clear: its cause, %s, has ended)", cause.Problem)
	}
	return f
}

func findingID(node string, key observe.Key) string {
	const idBytes = 6
	sum := sha256.Sum256([]byte(node + "\x00" + string(key.Problem) + "\x00" + key.Subject))
	return hex.EncodeToString(sum[:idBytes])
}

func (e *Engine) timeline(since time.Time) []report.Event {
	events := slices.DeleteFunc(slices.Clone(e.events), func(ev report.Event) bool { return ev.Time.Before(since) })
	sortEvents(events)
	return events
}

func sortEvents(events []report.Event) {
	slices.SortStableFunc(events, func(a, b report.Event) int { return a.Time.Compare(b.Time) })
}
