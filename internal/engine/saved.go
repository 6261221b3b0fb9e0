package engine

import (
	"cmp"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// adopt takes in an agent's report. Its findings join those from logs whenever a
// report is made.
func (e *Engine) adopt(n *node, saved *model.SavedReport) {
	e.saved = append(e.saved, saved)
	slices.SortStableFunc(e.saved, func(a, b *model.SavedReport) int { return b.Time.Compare(a.Time) })
	n.runsEtcd = n.runsEtcd || saved.RunsEtcd
	for _, other := range slices.Backward(e.saved) { // a node's newest report has the last word
		if other.Node == saved.Node {
			n.etcdMembers = cmp.Or(other.EtcdMembers, n.etcdMembers)
		}
	}
	type sameEvent struct {
		at      int64
		summary string
	}
	known := map[sameEvent]bool{}
	for _, event := range n.events {
		known[sameEvent{event.Time.UnixNano(), event.Summary}] = true
	}
	for _, event := range saved.Report.Events {
		if event.Node = n.name; !known[sameEvent{event.Time.UnixNano(), event.Summary}] {
			n.events = append(n.events, event)
		}
	}
}

// occurrences holds the findings of each problem and subject on each node.
type occurrences map[nodeKey][]*item

type nodeKey struct {
	node string
	model.Key
}

// add returns the item that stands for it: an earlier one from another origin
// that tells of the same fault, or else itself.
func (o occurrences) add(it *item) *item {
	key := nodeKey{it.Node, it.key()}
	for _, kept := range o[key] {
		if kept.origin != it.origin && kept.overlaps(it) {
			kept.extend(it)
			return kept
		}
	}
	if it.origin != nil {
		o[key] = append(o[key], it)
	}
	return it
}

func (it *item) overlaps(other *item) bool {
	if it.Timeless || other.Timeless {
		return !it.Ended && !other.Ended
	}
	return !it.Since.After(other.until()) && !other.Since.After(it.until())
}

// extend takes from logs that go on after a report what became of its finding.
func (it *item) extend(later *item) {
	if later.Last.After(it.seenUntil) {
		it.Last, it.seenUntil, it.Ended, it.End = later.Last, later.seenUntil, later.Ended, later.End
		it.EndedAt = later.EndedAt
	}
}

// withSaved adds the findings of the adopted reports, with the causes that their
// agents gave them. Where several tell of one fault, the newest report counts.
func (e *Engine) withSaved(ofLogs []*item) []*item {
	if len(e.saved) == 0 {
		return ofLogs
	}
	var all []*item
	known := occurrences{}
	for _, saved := range e.saved {
		byID := map[string]*item{}
		for i := range saved.Report.Findings {
			f := &saved.Report.Findings[i]
			it := e.savedItem(saved, f)
			if e.ignored.hide(e.node(it.Node), it.key(), it.Last) {
				continue
			}
			if byID[f.ID] = known.add(it); byID[f.ID] != it {
				continue
			}
			// A cause is listed before its effects, so no cycle can be adopted.
			if all = append(all, it); f.CausedBy != nil && *f.CausedBy != f.ID {
				it.cause = byID[*f.CausedBy]
			}
		}
	}
	for _, it := range ofLogs {
		if known.add(it) == it {
			all = append(all, it)
		}
	}
	return all
}

func (e *Engine) savedItem(saved *model.SavedReport, f *model.Finding) *item {
	n := e.node(cmp.Or(f.Node, saved.Node))
	rec := &record{
		Node: n.name, Problem: f.Problem, Subject: f.Subject, Component: f.Component,
		Container: model.Container{Namespace: f.Namespace, Pod: f.Pod, Name: f.Container},
		Since:     f.Since, First: f.Since, Last: f.LastSeen, Open: true, OpenedAt: f.Since, Count: f.Count, Timeless: f.Since.IsZero(),
		Description: description{Summary: f.Summary, Advice: f.Advice, Public: f.Public}, Seen: f.Evidence,
	}
	problem, v := e.problemOf(rec), verdict{Severity: f.Severity}
	if !f.Active() {
		v.Ended, v.End = true, *f.ResolvedAt
	}
	// A report without ended_by dates an end by silence one timeout after the last line.
	if f.EndedBy == model.BySilence || f.EndedBy == model.Unproven || v.Ended && f.EndedBy == "" && v.End.Sub(f.LastSeen) == problem.EndsAfter {
		v.End = f.LastSeen.Add(problem.EndsAfter)
	} else {
		rec.EndedAt, rec.Logs.Lasting = v.End, true
	}
	it := n.item(rec, problem, v, saved.Time)
	it.origin, it.total = saved, totals{f.Since, f.Count, f.EpisodeCount, f.Episodes}
	return it
}
