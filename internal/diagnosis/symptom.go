package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/moment"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/redact"
)

const (
	// A check's disproof outweighs log lines for this long, which spans the time
	// to its next attempt and the journal's delay.
	disproofLasts = 6 * time.Second
	// A loop is over once its component has gone this long without a restart.
	loopCalm = time.Minute
)

// scope is the latest word of one check.
type scope struct {
	at        time.Time
	disproves []observe.Key
	holding   []*episode
}

// complete fills in what a symptom leaves to diagnosis, and says whether it counts.
func (e *Engine) complete(n *node, s *observe.Symptom) (*catalog.Problem, bool) {
	problem, known := e.config.Catalog.Lookup(s.Problem)
	if !known {
		return nil, false
	}
	s.Time, s.Since = wall(s.Time), wall(s.Since)
	s.Container = n.named(s.Container)
	s.Component = cmp.Or(s.Component, s.Container.Component(), problem.Component)
	s.Subject = cleanSubject(cmp.Or(s.Subject, s.Container.String(), string(s.Component), n.name))
	s.Summary = cmp.Or(s.Summary, problem.Title)
	if problem.Strict && s.Weight == observe.Proof {
		s.Weight = observe.Sign
	}
	return problem, !e.ignored(observe.Key{Problem: s.Problem, Subject: s.Subject})
}

// logged takes a symptom that is a moment, and returns its episode if it counted.
func (e *Engine) logged(n *node, source string, s observe.Symptom) *episode {
	if isPortTimeout(&s) {
		e.portTimedOut(n, source, s)
		return nil
	}
	// A check's subject is a name, but a signature's may be any part of a line.
	s.Subject, s.Container = redact.Text(s.Subject), n.named(s.Container)
	// The live agent watches the directory itself.
	if isOrphanedMirror(&s) && (!e.config.Offline || !n.manifestGone(&s)) || !n.locate(&s) {
		return nil
	}
	problem, known := e.complete(n, &s)
	if !known {
		return nil
	}
	e.nameUnnamed(n, &s)
	ep := e.ongoing(n, &s, false)
	if ep == nil {
		if s.Weight == observe.Hint || n.disproved(&s) || s.Subject == otherSubjects && !n.mayOverflow(&s) {
			return nil
		}
		ep = e.begin(n, &s)
	}
	e.addLine(ep, problem, source, &s, [...]rank{observe.Hint: rankHint, observe.Sign: rankSign, observe.Proof: rankProof}[s.Weight])
	// A container that refuses its command line has crashed, whatever else it logs.
	if s.Problem == catalog.StaticPodBadCommand && s.Component.IsControlPlane() && !n.isOldPod(s.Component, s.Time) {
		e.fail(n, s.Component, s.Time)
	}
	if s.Container.Pod == "" && s.Container.ID != "" {
		n.unnamed = ep
	}
	return ep
}

func (e *Engine) addLine(ep *episode, problem *catalog.Problem, source string, s *observe.Symptom, by rank) {
	if wanted := ep.Logs.wantsEvidence(s.Time); wanted || by > ep.Account.Rank {
		ep.describe(s, by)
		ep.Logs.keep(s.Evidence)
	}
	ep.Count += 1 + s.Repeats
	if by == rankHint && !ep.Open {
		return // or hints would join up signs that lie hours apart
	}
	ep.absorb(s)
	l := &ep.Logs
	l.Source, l.Last = source, moment.Later(l.Last, s.Time)
	if by == rankHint {
		return
	}
	if s.Lasting {
		l.Lasting = true
	} else {
		l.Signs += 1 + s.Repeats
	}
	l.FirstSign = moment.Earlier(l.FirstSign, s.Time)
	if s.Repeats > 0 {
		l.FirstSign = moment.Earlier(l.FirstSign, s.Since)
	}
	if s.Weight == observe.Proof || s.Lasting || l.Signs >= problem.Count && l.Last.Sub(l.FirstSign) >= problem.For {
		l.Proven = true
		e.open(ep, s.Time)
	}
}

func (e *Engine) snapshot(n *node, source string, snap observe.Snapshot) {
	at := wall(snap.Time)
	n.etcdMembers = cmp.Or(snap.EtcdMembers, n.etcdMembers)
	var holding []*episode
	for _, s := range snap.Symptoms {
		s.Time = at
		problem, known := e.complete(n, &s)
		if !known {
			continue
		}
		ep := e.ongoing(n, &s, true)
		if ep == nil {
			ep = e.begin(n, &s)
		}
		e.addHold(ep, problem, hold{Scope: snap.Scope, Source: source, Since: at}, &s)
		if isOutage(ep) {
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
	n.scopes[snap.Scope] = &scope{at: at, disproves: snap.Disproves, holding: holding}
	if len(holding) == 0 && len(snap.Disproves) == 0 {
		delete(n.scopes, snap.Scope)
	}
	for _, key := range snap.Disproves {
		for _, ep := range n.selected(key) {
			// A unit answers between its crashes. A container's loop is disproved
			// only when its pod is gone.
			if !ep.Logs.Loop || ep.Problem == catalog.ContainerCrashLoop || at.Sub(ep.Logs.Last) > loopCalm {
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
func isOutage(ep *episode) bool {
	return ep.Problem == catalog.APIServerRefused || ep.Problem == catalog.APIServerTimeout ||
		ep.Problem == catalog.APIServerNotReady || ep.Problem == catalog.EtcdMemberDown && !isPeer(ep)
}

func (e *Engine) addHold(ep *episode, problem *catalog.Problem, h hold, s *observe.Symptom) {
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
	if s.Weight == observe.Proof || s.Weight == observe.Sign && s.Time.Sub(ep.Holds[i].Since) >= problem.Hold {
		e.open(ep, s.Time)
	}
}

func (e *Engine) open(ep *episode, at time.Time) {
	if !ep.Open {
		ep.Open, ep.OpenedAt = true, at
		e.revision++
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
		ep.EndedAt = moment.Later(at, ep.Last)
	}
	e.revision++
}

// dismissLogs says that what the logs showed up to this time is over.
func (e *Engine) dismissLogs(ep *episode, at time.Time) {
	if _, ended := e.end(ep, at); ended || at.Before(ep.Logs.Last) {
		return
	}
	ep.Logs.Proven = false
	if len(ep.Holds) == 0 {
		ep.EndedAt = moment.Later(at, ep.Last)
		e.revision++
	}
}

func (e *Engine) recovered(n *node, r observe.Recovery) {
	for _, ep := range n.selected(r.Key) {
		// A member that is back says nothing about its peers.
		if r.Subject != "" || !isPeer(ep) {
			e.dismissLogs(ep, wall(r.Time))
		}
	}
}

// disproved reports whether a check has just shown the opposite of a log line.
func (n *node) disproved(s *observe.Symptom) bool {
	for _, sc := range n.scopes {
		if s.Time.Sub(sc.at).Abs() > disproofLasts {
			continue
		}
		for _, key := range sc.disproves {
			if key.Problem == s.Problem && (key.Subject == "" || key.Subject == s.Subject) {
				return true
			}
		}
	}
	return false
}
