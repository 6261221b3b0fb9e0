package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// causeMemory is how long an ended finding may still matter as a cause.
const causeMemory = 15 * time.Minute

// Report lists the findings that are active at now.
func (e *Engine) Report(now time.Time) model.Report {
	now = wall(now)
	items, settling := e.assess(now, now.Add(-causeMemory))
	r := e.assemble(items, func(it *item) bool { return !it.Ended })
	r.Node, r.Time, r.Settling, r.Downtime = e.config.Node, now, settling, e.downtime(now)
	r.Maintenance = e.maintenance(now)
	return r
}

// History is Report with the findings that have ended and the events, from since on.
func (e *Engine) History(now, since time.Time) model.Report {
	now = wall(now)
	items, settling := e.assess(now, since.Add(-causeMemory))
	r := e.assemble(items, func(it *item) bool { return !it.Ended || !it.End.Before(since) })
	r.Node, r.Time, r.Settling, r.Events = e.config.Node, now, settling, e.timeline(since)
	r.Downtime, r.Omitted, r.Maintenance = e.downtime(now), e.omissions(since), e.maintenance(now)
	r.Unexplained = e.unexplained()
	for _, saved := range e.saved {
		r.Sources, r.Settling = append(r.Sources, saved.Report.Sources...), append(r.Settling, saved.Report.Settling...)
	}
	return r
}

// Undecided reports whether a check sees a fault that it has yet to confirm.
func (e *Engine) Undecided() bool {
	return slices.ContainsFunc(e.node("").current(), func(rec *record) bool { return len(rec.Checks) > 0 && !rec.Open })
}

// Decide opens the faults that checks have kept seeing for at least held, for a
// single look that cannot wait out a longer hold.
func (e *Engine) Decide(held time.Duration) {
	for _, rec := range e.node("").current() {
		if len(rec.Checks) > 0 && rec.Last.Sub(rec.Checks[0].Since) >= held {
			e.open(rec, rec.Last)
		}
	}
}

// assemble turns the items that are shown into findings, in their order.
func (e *Engine) assemble(items []*item, shown func(*item) bool) model.Report {
	// The latest record has the plain ID, and earlier ones add their time.
	taken := map[string]int{}
	for _, ended := range []bool{false, true} {
		for _, it := range slices.Backward(items) {
			if it.Ended != ended || !shown(it) {
				continue
			}
			it.id = findingID(it.Node, it.key())
			if taken[it.id] > 0 {
				it.id += fmt.Sprintf("-%d", it.total.since.UnixMilli())
			}
			if taken[it.id]++; taken[it.id] > 1 {
				it.id += fmt.Sprintf("-%d", taken[it.id])
			}
		}
	}
	findings := make([]model.Finding, 0, len(items))
	for _, it := range items {
		if it.id != "" {
			f := e.finding(it)
			f.Remedy = e.remedyOf(it, &f, items)
			findings = append(findings, f)
		}
	}
	return model.Report{Version: model.ReportVersion, Findings: arrange(findings), Sources: []model.SourceStatus{}}
}

func (e *Engine) finding(it *item) model.Finding {
	f := model.Finding{
		ID: it.id, Problem: it.Problem, Severity: it.Severity, Node: it.Node, Subject: it.Subject,
		Summary: it.Description.Summary, Since: it.total.since, LastSeen: it.Last, Count: it.total.count, Component: it.Component,
		Namespace: it.Container.Namespace, Pod: it.Container.Pod, Container: it.Container.Name,
		Evidence: it.evidence(), Advice: append([]string{}, it.Description.Advice...),
		Public: model.Wording{Summary: cmp.Or(it.Description.Public.Summary, it.problem.Title), Advice: it.Description.Public.Advice},
	}
	f.Reason, f.Evidence = it.Description.Reason, append(f.Evidence, e.telling(it)...)
	it.explainExit(&f)
	// Specific advice replaces the general, which the runbook still has.
	if len(f.Advice) == 0 {
		f.Advice = append(f.Advice, it.problem.Advice...)
	}
	if len(f.Public.Advice) == 0 {
		f.Public.Advice = it.problem.Advice
	}
	e.warnOfSpread(it, &f)
	if it.Ended {
		f.ResolvedAt, f.EndedBy = new(it.End), model.ByRecovery
		if it.fellSilent() {
			f.ResolvedAt, f.EndedBy = new(it.gone()), e.silenceOf(it)
		}
	}
	f.Unconfirmed, f.Paused = e.isUnconfirmed(it), it.paused && it.awaited == ""
	for cause := it.cause; cause != nil && f.CausedBy == nil; cause = cause.cause {
		if cause.id != "" {
			f.CausedBy = new(cause.id)
		}
	}
	if it.total.episodes > 1 {
		f.EpisodeCount, f.Episodes = it.total.episodes, it.total.latest
	}
	var notes []string
	if len(it.lostPeers) > 0 {
		notes = append(notes, "it cannot reach "+strings.Join(it.lostPeers, " and "))
	}
	if it.seenFrom != nil {
		notes = append(notes, "seen from "+someOf(it.seenFrom))
	}
	if it.spread != nil {
		notes = append(notes, it.spread.note())
	}
	if it.quorumSide != nil {
		notes = append(notes, "etcd's quorum holds, on "+model.List(it.quorumSide))
	}
	if it.total.episodes >= recurringFrom && it.origin == nil {
		notes = append(notes, fmt.Sprintf("it keeps coming back: %d episodes", it.total.episodes))
	}
	// Once the cause is mended its effects must not page in its place. Where
	// the data has ended, nobody will see whether they clear.
	switch cause := it.recoveringFrom(); {
	case cause != nil && !it.Ended && e.endOfData == nil:
		f.Severity = model.Info
		notes = append(notes, fmt.Sprintf("expected to clear: its cause, %s, has ended", cause.Problem))
	case it.awaited != "" && it.fellSilent():
		notes = append(notes, "it is no longer logged, but its effect "+it.awaited+" goes on")
	case it.awaited != "":
		notes = append(notes, "this is mended, and the finding ends with the recovery: waiting for "+it.awaited)
	case it.paused:
		notes = append(notes, "it has stopped for now, and the finding ends if it stays away")
	}
	if it.routine != "" {
		notes = append(notes, it.routine)
	}
	if len(notes) > 0 {
		note := " (" + strings.Join(notes, "; ") + ")"
		f.Summary, f.Public.Summary = f.Summary+note, f.Public.Summary+note
	}
	return f
}

// someOf names a few nodes, and counts the rest.
func someOf(nodes []string) string {
	const named = 4
	nodes = slices.Sorted(slices.Values(nodes))
	if len(nodes) > named+1 {
		nodes = append(nodes[:named], model.Count(len(nodes)-named, "other node"))
	}
	return model.List(nodes)
}

func findingID(node string, key model.Key) string {
	const idBytes = 6
	sum := sha256.Sum256([]byte(node + "\x00" + string(key.Problem) + "\x00" + key.Subject))
	return hex.EncodeToString(sum[:idBytes])
}
