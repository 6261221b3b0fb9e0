package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

const (
	// usualValidity is for a snapshot that states none.
	usualValidity = 6 * time.Second
	// A loop is over once its component has gone this long without a restart.
	loopCalm = time.Minute
)

// checkResult is the latest snapshot of one check.
type checkResult struct {
	at, validUntil time.Time
	working        []model.Component
	failing        []*record
}

// disproof is the time in which a check's success outweighs log lines.
type disproof struct{ from, until time.Time }

func (e *Engine) snapshot(n *node, source string, snap model.Snapshot) {
	at := wall(snap.Time)
	n.etcdMembers = cmp.Or(snap.EtcdMembers, n.etcdMembers)
	var (
		failing []*record
		down    []model.Component
	)
	for _, s := range snap.Symptoms {
		s.Time = at
		problem, counts := e.complete(n, &s)
		if !counts {
			continue
		}
		delete(n.disproofs, model.Key{Problem: s.Problem})
		delete(n.disproofs, model.Key{Problem: s.Problem, Subject: s.Subject})
		rec := e.ongoing(n, &s, true)
		if rec == nil {
			rec = e.begin(n, &s)
		}
		e.addCheck(rec, problem, activeCheck{Scope: snap.Scope, Source: source, Since: at}, &s)
		if isOutage(problem, rec) {
			n.checkedAt[s.Component], down = at, append(down, s.Component)
			e.markOldInstanceGone(n, s.Component, at)
		}
		failing = append(failing, rec)
	}
	e.trackOutages(n, snap.Scope, at, down)
	if previous := n.checks[snap.Scope]; previous != nil && len(previous.failing) > 0 {
		still := make(map[*record]bool, len(failing))
		for _, rec := range failing {
			still[rec] = true
		}
		for _, rec := range previous.failing {
			if !still[rec] {
				e.release(rec, snap.Scope, at)
			}
		}
	}
	validity := cmp.Or(snap.ValidFor, usualValidity)
	n.checks[snap.Scope] = &checkResult{at: at, validUntil: at.Add(validity), working: snap.Working, failing: failing}
	if len(failing) == 0 && len(snap.Working) == 0 {
		delete(n.checks, snap.Scope)
	}
	for _, key := range snap.Disproves {
		// Lines reach us a little after they were written.
		n.disproofs[key] = disproof{at.Add(-usualValidity), at.Add(validity)}
		for _, rec := range n.selected(key) {
			// A unit answers between its crashes. A container's loop is disproved
			// only when its pod is gone.
			if !rec.Logs.Loop || e.problemOf(rec).Has(catalog.ContainerLoop) || at.Sub(rec.Logs.Last) > loopCalm {
				e.endLogged(rec, at)
			}
		}
	}
	for _, component := range snap.Working {
		e.working(n, component, at)
	}
}

// isOutage reports whether the record means that this node's etcd or API server
// is itself out of service, as it is between two instances.
func isOutage(problem *catalog.Problem, rec *record) bool {
	return problem.SignOf == model.APIServer || problem.Has(catalog.MemberDown) && !isPeer(problem, rec.Subject)
}

func (e *Engine) addCheck(rec *record, problem *catalog.Problem, h activeCheck, s *model.Symptom) {
	i := slices.IndexFunc(rec.Checks, func(old activeCheck) bool { return old.Scope == h.Scope })
	if i < 0 {
		i, rec.Checks = len(rec.Checks), append(rec.Checks, h)
		rec.Count++
		e.revision++
	}
	rec.SeenByCheck = true
	rec.noteTimes(s)
	e.attachExit(e.node(rec.Node), rec)
	rec.describe(s, rankCheck)
	rec.Seen = cleanEvidence(s.Evidence)
	// The hold is measured between two snapshots, never against a clock, so a
	// check that has stopped reporting cannot confirm itself.
	if s.Weight == model.Proof || s.Weight == model.Sign && (s.Time.Sub(rec.Checks[i].Since) >= problem.Hold || rec.addsUp(problem.Hold, s.Time)) {
		e.open(rec, s.Time)
	}
}

// release says that a check no longer sees the fault. Logs that prove it by
// themselves keep the record going.
func (e *Engine) release(rec *record, scope string, at time.Time) {
	rec.Checks = slices.DeleteFunc(rec.Checks, func(h activeCheck) bool { return h.Scope == scope })
	if len(rec.Checks) > 0 || !rec.EndedAt.IsZero() {
		return
	}
	if _, silent := e.silence(rec, at); silent || !rec.Logs.Proven {
		rec.EndedAt = model.Later(at, rec.Last)
	}
	e.revision++
}

// disproved reports whether a check has just shown the opposite of a log line.
func (n *node) disproved(s *model.Symptom) bool {
	for _, subject := range [...]string{"", s.Subject} {
		if d, known := n.disproofs[model.Key{Problem: s.Problem, Subject: subject}]; known && !s.Time.Before(d.from) && !s.Time.After(d.until) {
			return true
		}
	}
	return false
}

// seenWorking lists the components that the latest checks before this time found working.
func (n *node) seenWorking(at time.Time) []model.Component {
	var components []model.Component
	for _, sc := range n.checks {
		if !at.After(sc.validUntil) && sc.at.Sub(at) <= usualValidity {
			components = append(components, sc.working...)
		}
	}
	slices.Sort(components)
	return components
}

// working handles a check that has found the component fine.
func (e *Engine) working(n *node, component model.Component, at time.Time) {
	n.checkedAt[component] = at
	e.endGraceBySuccess(n, component, at)
	if component.IsControlPlane() {
		e.endPodFaults(n, string(component), at, loopCalm)
	}
}
