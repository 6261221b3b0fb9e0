package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// item is a record as it stands in one report, with its verdict and its cause.
type item struct {
	*record
	verdict
	problem *catalog.Problem
	// judged is its severity before its causes and effects have changed that.
	judged model.Severity
	total  totals
	// seenUntil is the time up to which its node has been seen.
	seenUntil time.Time
	// graceEnd is the end of the latest window that had begun by its last symptom.
	graceEnd time.Time
	pod      string
	// isPeer marks a finding about another node's etcd member.
	isPeer bool
	// origin is the agent's report that it comes from, if it does.
	origin *model.SavedReport
	// awaited is what keeps it open now that its own fault has gone, and recoveredAt
	// when the last such thing was back.
	awaited     string
	recoveredAt time.Time
	// routine says what was going on, if that makes it history.
	routine string
	// lostPeers are the members whose absence a loss of quorum was logged with.
	lostPeers []string
	// absent are the findings from which a loss of quorum was worked out.
	absent []*item
	// seenFrom names the nodes that saw it, if it is about another. quorumSide names
	// those that keep quorum without the member that it takes out.
	seenFrom, quorumSide []string
	// home is the node of the etcd member that others saw fail.
	home   *model.Peer
	spread *spread
	cause  *item
	id     string
}

func (n *node) item(rec *record, problem *catalog.Problem, v verdict, now time.Time) *item {
	it := &item{record: rec, verdict: v, problem: problem, judged: v.Severity, seenUntil: now, pod: n.podKey(rec.Container, rec.Component)}
	if it.isPeer = isPeer(problem, rec.Subject); it.isPeer {
		it.pod = ""
	}
	if !v.Ended {
		for _, w := range n.windowsAt(rec.Last, rec, problem) {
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
	return model.Later(it.seenUntil, it.Last)
}

// verdictAt says how a record stands at now. It has no severity if it is no
// finding, and then the window says whether that is for grace.
func (e *Engine) verdictAt(n *node, rec *record, now time.Time) (verdict, *window) {
	if rec.Verdict != nil {
		return *rec.Verdict, nil
	}
	problem, known := e.config.Catalog.Lookup(rec.Problem)
	if !known || !rec.Open && !e.exitStands(n, rec, now) {
		return verdict{}, nil
	}
	v := verdict{Severity: rec.severity(problem)}
	if !rec.Open {
		return v, nil
	}
	if end, ended := e.end(rec, now); ended {
		v.Ended, v.End = true, end
	}
	w := e.graceWindowFor(n, rec, problem, now)
	switch {
	// A member that is down by design still counts towards quorum.
	case problem.Has(catalog.MemberDown) && (w != nil || e.looksPlanned(rec, v, now)):
		v.Severity = model.Info
	case w != nil:
		v.Severity = 0
		return v, w
	}
	return rec.pausedAt(now, problem, v), nil
}

// assess judges every record that had not ended before since, and links them.
func (e *Engine) assess(now, since time.Time) ([]*item, []model.Grace) {
	items, unconfirmed, settling := e.judgeAll(now, since)
	items = e.mergeSightings(e.withSaved(withoutRepeatedExits(items)))
	items = append(items, e.withoutDisprovedLosses(e.quorumLosses(items, now))...)
	namePeers(items)
	e.lowerRoutine(items)
	e.link(items)
	e.joinNodes(items)
	// Once the data has ended, nothing will be confirmed.
	if e.endOfData == nil {
		items = e.withoutWaiting(items, unconfirmed)
	}
	items = fold(items)
	e.awaitRecovery(items)
	keepEscalated(items)
	return items, settling
}

// judgeAll sorts the records into findings, faults that a check is about to
// confirm, and what grace holds back.
func (e *Engine) judgeAll(at, since time.Time) (items, unconfirmed []*item, settling []model.Grace) {
	holding := map[*window][]model.ProblemName{}
	consider := func(n *node, rec *record) {
		now := e.seenUntil(n, at)
		v, w := e.verdictAt(n, rec, now)
		problem, known := e.config.Catalog.Lookup(rec.Problem)
		switch {
		case !known || v.Ended && v.End.Before(since) || e.ignored.hide(n, rec.key(), rec.Last):
		case v.Severity > 0:
			items = append(items, n.item(rec, problem, v, now))
		case !rec.Open && len(rec.Checks) > 0 && problem.Hold <= maxWait:
			pending := verdict{Severity: rec.severity(problem)}
			unconfirmed = append(unconfirmed, n.item(rec, problem, pending, now))
		case w != nil && !v.Ended && !slices.Contains(holding[w], rec.Problem):
			holding[w] = append(holding[w], rec.Problem)
		}
	}
	for _, n := range e.sortedNodes() {
		for _, rec := range slices.Concat(n.past, n.current()) {
			consider(n, rec)
		}
		for _, component := range slices.Sorted(maps.Keys(n.windows)) {
			if w := n.openWindow(component, e.seenUntil(n, at)); w != nil && (len(holding[w]) > 0 || w.awaitsNewInstance(e.seenUntil(n, at))) {
				settling = append(settling, model.Grace{
					Node: n.name, Component: component, Reason: w.Occasion.reason(), Since: w.Start, Until: w.End, Holding: holding[w],
				})
			}
		}
	}
	return items, unconfirmed, settling
}
