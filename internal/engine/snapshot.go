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

// scope is the latest word of one check.
type scope struct {
	at, validUntil time.Time
	working        []model.Component
	holding        []*episode
}

// disproof is the time in which a check's success outweighs log lines.
type disproof struct{ from, until time.Time }

func (e *Engine) snapshot(n *node, source string, snap model.Snapshot) {
	at := wall(snap.Time)
	n.etcdMembers = cmp.Or(snap.EtcdMembers, n.etcdMembers)
	var holding []*episode
	for _, s := range snap.Symptoms {
		s.Time = at
		problem, counts := e.complete(n, &s)
		if !counts {
			continue
		}
		delete(n.disproofs, model.Key{Problem: s.Problem})
		delete(n.disproofs, model.Key{Problem: s.Problem, Subject: s.Subject})
		ep := e.ongoing(n, &s, true)
		if ep == nil {
			ep = e.begin(n, &s)
		}
		e.addHold(ep, problem, hold{Scope: snap.Scope, Source: source, Since: at}, &s)
		if isOutage(problem, ep) {
			n.checkedAt[s.Component] = at
			e.disturb(n, s.Component, at)
		}
		holding = append(holding, ep)
	}
	if previous := n.scopes[snap.Scope]; previous != nil && len(previous.holding) > 0 {
		still := make(map[*episode]bool, len(holding))
		for _, ep := range holding {
			still[ep] = true
		}
		for _, ep := range previous.holding {
			if !still[ep] {
				e.release(ep, snap.Scope, at)
			}
		}
	}
	validity := cmp.Or(snap.ValidFor, usualValidity)
	n.scopes[snap.Scope] = &scope{at: at, validUntil: at.Add(validity), working: snap.Working, holding: holding}
	if len(holding) == 0 && len(snap.Working) == 0 {
		delete(n.scopes, snap.Scope)
	}
	for _, key := range snap.Disproves {
		// Lines reach us a little after they were written.
		n.disproofs[key] = disproof{at.Add(-usualValidity), at.Add(validity)}
		for _, ep := range n.selected(key) {
			// A unit answers between its crashes. A container's loop is disproved
			// only when its pod is gone.
			if !ep.Logs.Loop || e.problemOf(ep).Has(catalog.ContainerLoop) || at.Sub(ep.Logs.Last) > loopCalm {
				e.dismissLogs(ep, at)
			}
		}
	}
	for _, component := range snap.Working {
		e.working(n, component, at)
	}
}

// isOutage reports whether the episode means that this node's etcd or API server
// is itself out of service, as it is between two instances.
func isOutage(problem *catalog.Problem, ep *episode) bool {
	return problem.SignOf == model.APIServer || problem.Has(catalog.MemberDown) && !isPeer(problem, ep.Subject)
}

func (e *Engine) addHold(ep *episode, problem *catalog.Problem, h hold, s *model.Symptom) {
	i := slices.IndexFunc(ep.Holds, func(old hold) bool { return old.Scope == h.Scope })
	if i < 0 {
		i, ep.Holds = len(ep.Holds), append(ep.Holds, h)
		ep.Count++
		e.revision++
	}
	ep.WasHeld = true
	ep.absorb(s)
	ep.describe(s, rankHeld)
	ep.Seen = cleanEvidence(s.Evidence)
	// The hold is measured between two snapshots, never against a clock, so a
	// check that has stopped reporting cannot confirm itself.
	if s.Weight == model.Proof || s.Weight == model.Sign && (s.Time.Sub(ep.Holds[i].Since) >= problem.Hold || ep.addsUp(problem.Hold, s.Time)) {
		e.open(ep, s.Time)
	}
}

// release says that a check no longer sees the fault. Logs that prove it by
// themselves keep the episode going.
func (e *Engine) release(ep *episode, scope string, at time.Time) {
	ep.Holds = slices.DeleteFunc(ep.Holds, func(h hold) bool { return h.Scope == scope })
	if len(ep.Holds) > 0 || !ep.EndedAt.IsZero() {
		return
	}
	if _, silent := e.silence(ep, at); silent || !ep.Logs.Proven {
		ep.EndedAt = model.Later(at, ep.Last)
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
	for _, sc := range n.scopes {
		if !at.After(sc.validUntil) && sc.at.Sub(at) <= usualValidity {
			components = append(components, sc.working...)
		}
	}
	slices.Sort(components)
	return components
}

// working takes a check's word that the component is fine.
func (e *Engine) working(n *node, component model.Component, at time.Time) {
	n.checkedAt[component] = at
	e.succeed(n, component, at)
	if component.IsControlPlane() {
		e.dismissPodFaults(n, string(component), at, loopCalm)
	}
}
