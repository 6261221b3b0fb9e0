package engine

import (
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// otherSubjects stands for the subjects of a problem past the limit.
const otherSubjects = "(others)"

// ongoing finds the episode that a symptom continues, if any.
func (e *Engine) ongoing(n *node, s *model.Symptom, held bool) *episode {
	subjects := n.episodes[s.Problem]
	ep := subjects[s.Subject]
	if ep == nil && !e.hasRoom(n, s.Problem) && !e.makeRoom(n, s) {
		s.Subject = otherSubjects
		ep = subjects[s.Subject]
	}
	if ep == nil || e.outlivesGrace(n, ep, s.Time, held) {
		return nil
	}
	if _, ended := e.end(ep, s.Time); ended && !ep.EndedAt.After(s.Time) {
		if !e.resumes(n, ep, s, held) {
			return nil
		}
		ep.resume(s.Time)
		e.revision++
	}
	return ep
}

// makeRoom forgets the problem's episodes that have ended, and reports whether
// a new subject fits. While a flood lasts it looks only once a second.
func (e *Engine) makeRoom(n *node, s *model.Symptom) bool {
	if n.sweptAt[s.Problem] == s.Time.Unix() {
		return false
	}
	n.sweptAt[s.Problem] = s.Time.Unix()
	for _, ep := range n.selected(model.Key{Problem: s.Problem}) {
		if _, ended := e.end(ep, s.Time); ended {
			e.retire(n, ep, s.Time)
		}
	}
	return e.hasRoom(n, s.Problem)
}

// hasRoom reports whether the problem may have one more subject. Every problem
// gets a few, however many findings the others have.
func (e *Engine) hasRoom(n *node, problem model.ProblemName) bool {
	const fewSubjects = 4
	subjects := len(n.episodes[problem])
	if subjects < fewSubjects {
		return true
	}
	total := 0
	for _, others := range n.episodes {
		total += len(others)
	}
	return subjects < e.limits.subjects && total < e.limits.episodes
}

// mayOverflow reports whether the symptom may begin the finding for the other
// subjects. Single signs from many subjects must not add up to one fault.
func (n *node) mayOverflow(s *model.Symptom) bool {
	for _, ep := range n.episodes[s.Problem] {
		if !ep.Open && s.Weight != model.Proof {
			return false
		}
	}
	return true
}

// begin starts an episode in place of the subject's previous one.
func (e *Engine) begin(n *node, s *model.Symptom) *episode {
	var earlier recurrence
	if previous := n.episodes[s.Problem][s.Subject]; previous != nil {
		earlier = previous.passOn(e.retire(n, previous, s.Time), s.Time)
		if s.Since.Before(previous.Last) {
			s.Since = time.Time{} // that stretch is already accounted for
		}
	}
	ep := &episode{Node: n.name, Problem: s.Problem, Subject: strings.Clone(s.Subject), Component: s.Component, Earlier: earlier}
	n.put(ep)
	return ep
}

// end says whether the episode is over by now, and since when.
func (e *Engine) end(ep *episode, now time.Time) (time.Time, bool) {
	switch {
	case !ep.EndedAt.IsZero():
		return ep.EndedAt, true
	case len(ep.Holds) > 0 || ep.Last.IsZero():
		return time.Time{}, false
	}
	end, silent := e.silence(ep, now)
	return model.Later(end, ep.Last), silent
}

// silence says whether the logs have been quiet for long enough, and since when.
// Time in which their source was blind is no silence.
func (e *Engine) silence(ep *episode, now time.Time) (time.Time, bool) {
	problem, known := e.config.Catalog.Lookup(ep.Problem)
	if !known {
		return ep.Last, true
	}
	if ep.Logs.Lasting && ep.Logs.Proven {
		return time.Time{}, false
	}
	if e.sources[ep.Logs.Source] == model.SourceFailing && !ep.Logs.BlindUntil.IsZero() {
		return time.Time{}, false
	}
	end := model.Later(ep.Logs.Last, ep.Logs.BlindUntil).Add(problem.EndsAfter)
	return end, now.After(end)
}
