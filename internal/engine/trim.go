package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// loss counts what a limit has cost, and says when the latest of it happened.
type loss struct {
	count  int
	latest time.Time
}

func (l *loss) add(at time.Time) { l.count, l.latest = l.count+1, model.Later(l.latest, at) }

// trim cuts a list that is over its limit to nine tenths of it. The newest half
// of the limit stays. Of the rest, those that compare least go, the oldest first.
func trim[T any](items []T, limit int, compare func(a, b T) int, drop func(T)) []T {
	order := make([]int, len(items)-limit/2)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return compare(items[a], items[b]) })
	goes := make([]bool, len(items))
	for _, i := range order[:len(items)-limit*9/10] {
		goes[i] = true
	}
	kept := make([]T, 0, limit+1)
	for i, item := range items {
		if goes[i] {
			drop(item)
		} else {
			kept = append(kept, item)
		}
	}
	return kept
}

// trimPast keeps the worst and longest findings, and those of rare problems.
func (n *node) trimPast(limit int) {
	counts := map[model.ProblemName]int{}
	for _, rec := range n.past {
		counts[rec.Problem]++
	}
	isRare := func(rec *record) bool { return counts[rec.Problem] <= limit/10 }
	n.past = trim(n.past, limit, func(a, b *record) int {
		return cmp.Or(
			compareBool(a.Verdict.Severity > model.Info, b.Verdict.Severity > model.Info), compareBool(isRare(a), isRare(b)),
			cmp.Compare(a.Verdict.Severity, b.Verdict.Severity), cmp.Compare(a.Last.Sub(a.Since), b.Last.Sub(b.Since)),
			b.Since.Compare(a.Since), // of equals, the first shows how it began
		)
	}, func(rec *record) { n.droppedPast.add(rec.Verdict.End) })
}

// trimEvents keeps boots, edits and outages before starts and crashes.
func (n *node) trimEvents(limit int) {
	isRare := func(event model.TimelineEvent) bool {
		return event.Kind != model.Started && event.Kind != model.Crashed
	}
	n.events = trim(n.events, limit, func(a, b model.TimelineEvent) int { return compareBool(isRare(a), isRare(b)) },
		func(event model.TimelineEvent) { n.droppedEvents.add(event.Time) })
}

// omissions says what the limits have cost, from since on.
func (e *Engine) omissions(since time.Time) (all []model.Omission) {
	for _, n := range e.sortedNodes() {
		if l := n.droppedPast; l.count > 0 && !l.latest.Before(since) {
			all = append(all, model.Omission{Node: n.name, What: fmt.Sprintf("%s, the mildest and shortest, past the limit of %d",
				model.Count(l.count, "ended finding"), e.limits.past)})
		}
		if l := n.droppedEvents; l.count > 0 && !l.latest.Before(since) {
			all = append(all, model.Omission{Node: n.name, What: fmt.Sprintf("%s, starts and crashes first, past the limit of %d",
				model.Count(l.count, "event"), e.limits.events)})
		}
	}
	return all
}
