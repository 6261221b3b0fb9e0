package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// complete fills in what a symptom leaves to diagnosis, and says whether it counts.
func (e *Engine) complete(n *node, s *model.Symptom) (*catalog.Problem, bool) {
	problem, known := e.config.Catalog.Lookup(s.Problem)
	if !known {
		return nil, false
	}
	s.Time, s.Since = wall(s.Time), wall(s.Since)
	s.Container = n.named(s.Container)
	s.Component = cmp.Or(s.Component, s.Container.Component(), problem.Component)
	s.Subject = cleanSubject(cmp.Or(s.Subject, s.Container.String(), string(s.Component), n.name))
	s.Summary = cmp.Or(s.Summary, problem.Title)
	if s.KeepsGeneralAdvice {
		s.Advice = slices.Concat(s.Advice, problem.Advice)
	}
	if problem.Strict && s.Weight == model.Proof {
		s.Weight = model.Sign
	}
	return problem, !e.ignored(model.Key{Problem: s.Problem, Subject: s.Subject})
}

// logged takes a symptom that is a moment.
func (e *Engine) logged(n *node, source string, s model.Symptom) {
	problem, known := e.config.Catalog.Lookup(s.Problem)
	if !known {
		return
	}
	if isPortTimeout(problem, &s) {
		e.portTimedOut(n, source, s)
		return
	}
	// A check's subject is a name, but a signature's may be any part of a line.
	s.Subject, s.Container = redact.Text(s.Subject), n.named(s.Container)
	// A source that watches the directory knows better.
	if isOrphanedMirror(problem, &s) && (n.manifestsWatched || !n.manifestGone(&s)) {
		return
	}
	if !n.locate(problem, &s) {
		return
	}
	if _, counts := e.complete(n, &s); !counts {
		return
	}
	e.nameUnnamed(n, &s)
	ep := e.ongoing(n, &s, false)
	if ep == nil {
		if s.Weight == model.Hint || n.disproved(&s) || s.Subject == otherSubjects && !n.mayOverflow(&s) {
			return
		}
		ep = e.begin(n, &s)
	}
	e.addLine(ep, problem, source, &s, rankOf(s.Weight))
	// A container that refuses its command line has crashed, whatever else it logs.
	if problem.Has(catalog.RefusedCommand) && s.Component.IsControlPlane() && !n.isOldPod(s.Component, s.Time) {
		e.fail(n, s.Component, s.Time)
	}
	if s.Container.Pod == "" && s.Container.ID != "" {
		n.unnamed = ep
	}
}

func (e *Engine) addLine(ep *episode, problem *catalog.Problem, source string, s *model.Symptom, by rank) {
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
	l.Source, l.Last = source, model.Later(l.Last, s.Time)
	if by == rankHint {
		return
	}
	if s.Lasting {
		l.Lasting = true
	} else {
		l.Signs += 1 + s.Repeats
	}
	l.FirstSign = model.Earlier(l.FirstSign, s.Time)
	if s.Repeats > 0 {
		l.FirstSign = model.Earlier(l.FirstSign, s.Since)
	}
	if s.Weight == model.Proof || s.Lasting || l.Signs >= problem.Count && l.Last.Sub(l.FirstSign) >= problem.For {
		l.Proven = true
		e.open(ep, s.Time)
	}
}

func (e *Engine) open(ep *episode, at time.Time) {
	if !ep.Open {
		ep.Open, ep.OpenedAt, ep.Working = true, at, e.node(ep.Node).seenWorking(at)
		e.revision++
	}
}

// dismissLogs says that what the logs showed up to this time is over.
func (e *Engine) dismissLogs(ep *episode, at time.Time) {
	if _, ended := e.end(ep, at); ended || at.Before(ep.Logs.Last) {
		return
	}
	ep.Logs.Proven = false
	if len(ep.Holds) == 0 {
		ep.EndedAt = model.Later(at, ep.Last)
		e.revision++
	}
}

func (e *Engine) recovered(n *node, r model.Recovery) {
	for _, ep := range n.selected(r.Key) {
		// A member that is back says nothing about its peers.
		if r.Subject != "" || !e.isPeer(ep) {
			e.dismissLogs(ep, wall(r.Time))
		}
	}
}
