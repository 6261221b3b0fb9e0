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
	return problem, !e.ignored.hide(n, model.Key{Problem: s.Problem, Subject: s.Subject}, s.Time)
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
	if problem.Has(catalog.Disagreement) && s.Weight == model.Hint {
		n.noteSetting(s)
		return
	}
	if problem.Has(catalog.SeveralLines) && !n.joinPreface(&s) || s.Weight == model.Preface {
		return
	}
	if problem.Has(catalog.FailedOperation) && !e.operationFailed(n, source, &s) {
		return
	}
	problem = e.redirectToEndpoint(n, problem, &s)
	// A check's subject is a name, but a signature's may be any part of a line.
	s.Subject, s.Container = redact.Text(s.Subject), n.named(s.Container)
	// A source that watches the directory knows better.
	if isOrphanedMirror(problem, &s) && (n.manifestsWatched || !n.manifestGone(&s)) {
		return
	}
	if !n.attachManifest(problem, &s) {
		return
	}
	if _, counts := e.complete(n, &s); !counts {
		return
	}
	e.nameUnnamed(n, &s)
	rec := e.ongoing(n, &s, false)
	if rec == nil {
		if s.Weight == model.Hint || n.disproved(&s) || s.Subject == otherSubjects && !n.mayOverflow(&s) {
			return
		}
		rec = e.begin(n, &s)
	}
	e.addLine(rec, problem, source, &s, rankOf(s.Weight))
	if rec.Open && problem.Has(catalog.StaticPodLoop) {
		e.blameDisagreements(n, source, rec)
	}
	// A container that refuses its command line has crashed, whatever else it logs.
	if problem.Has(catalog.RefusedCommand) && s.Component.IsControlPlane() && !n.isOldPod(s.Component, s.Time) {
		e.endGraceByCrash(n, s.Component, s.Time)
	}
	if s.Container.Pod == "" && s.Container.ID != "" {
		n.unnamed = rec
	}
}

func (e *Engine) addLine(rec *record, problem *catalog.Problem, source string, s *model.Symptom, by rank) {
	if wanted := rec.Logs.wantsEvidence(s.Time); wanted || by > rec.Description.Rank {
		rec.describe(s, by)
		rec.Logs.keep(s.Evidence)
	}
	rec.Count += 1 + s.Repeats
	if by == rankHint && !rec.Open {
		return // or hints would join up signs that lie hours apart
	}
	rec.noteTimes(s)
	e.attachExit(e.node(rec.Node), rec)
	l := &rec.Logs
	l.Source, l.Last, l.Outlived = source, model.Later(l.Last, s.Time), false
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
	if s.Weight == model.Proof || s.Lasting || l.Signs >= problem.Count && l.Last.Sub(l.FirstSign) >= cmp.Or(s.For, problem.For) {
		l.Proven = true
		e.open(rec, s.Time)
	}
}

func (e *Engine) open(rec *record, at time.Time) {
	if !rec.Open {
		rec.Open, rec.OpenedAt, rec.Working = true, at, e.node(rec.Node).seenWorking(at)
		e.revision++
	}
}

// endLogged says that what the logs showed up to this time is over.
func (e *Engine) endLogged(rec *record, at time.Time) {
	if _, ended := e.end(rec, at); ended || at.Before(rec.Logs.Last) {
		return
	}
	rec.Logs.Proven = false
	if len(rec.Checks) == 0 {
		rec.EndedAt = model.Later(at, rec.Last)
		e.revision++
	}
}

func (e *Engine) recovered(n *node, r model.Recovery) {
	nodes, at := []*node{n}, wall(r.Time)
	if r.AllNodes {
		nodes = e.sortedNodes()
	}
	for _, n := range nodes {
		for _, rec := range n.selected(r.Key) {
			// A member that is back says nothing about its peers.
			if r.Subject == "" && e.isPeer(rec) || r.Container.Pod != "" && !n.isAbout(rec, r.Container) {
				continue
			}
			rec.Logs.Outlived = rec.Logs.Outlived || at.After(rec.Last)
			e.endLogged(rec, at)
		}
	}
}

// isAbout reports whether the record is of that container, or of its pod as a whole.
func (n *node) isAbout(rec *record, c model.Container) bool {
	return n.podKey(rec.Container, rec.Component) == n.podKey(c, c.Component()) && (rec.Container.Name == "" || rec.Container.Name == c.Name)
}
