package engine

import (
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// otherSubjects stands for the subjects of a problem past the limit.
const otherSubjects = "(others)"

// ongoing finds the record that a symptom continues, if any.
func (e *Engine) ongoing(n *node, s *model.Symptom, byCheck bool) *record {
	subjects := n.records[s.Problem]
	rec := subjects[s.Subject]
	if rec == nil && !e.hasRoom(n, s.Problem) && !e.makeRoom(n, s) {
		s.Subject = otherSubjects
		rec = subjects[s.Subject]
	}
	if rec == nil || e.outlivesGrace(n, rec, s.Time, byCheck) {
		return nil
	}
	if _, ended := e.end(rec, s.Time); ended && !rec.EndedAt.After(s.Time) {
		if !e.resumes(n, rec, s, byCheck) {
			return nil
		}
		rec.resume(s.Time)
		e.revision++
	}
	return rec
}

// makeRoom forgets the problem's records that have ended, and reports whether
// a new subject fits. While a flood lasts it looks only once a second.
func (e *Engine) makeRoom(n *node, s *model.Symptom) bool {
	if n.sweptAt[s.Problem] == s.Time.Unix() {
		return false
	}
	n.sweptAt[s.Problem] = s.Time.Unix()
	for _, rec := range n.selected(model.Key{Problem: s.Problem}) {
		if _, ended := e.end(rec, s.Time); ended {
			e.retire(n, rec, s.Time)
		}
	}
	return e.hasRoom(n, s.Problem)
}

// hasRoom reports whether the problem may have one more subject. Every problem
// gets a few, however many findings the others have.
func (e *Engine) hasRoom(n *node, problem model.ProblemName) bool {
	const fewSubjects = 4
	subjects := len(n.records[problem])
	if subjects < fewSubjects {
		return true
	}
	total := 0
	for _, others := range n.records {
		total += len(others)
	}
	return subjects < e.limits.subjects && total < e.limits.records
}

// mayOverflow reports whether the symptom may begin the finding for the other
// subjects. Single signs from many subjects must not add up to one fault.
func (n *node) mayOverflow(s *model.Symptom) bool {
	for _, rec := range n.records[s.Problem] {
		if !rec.Open && s.Weight != model.Proof {
			return false
		}
	}
	return true
}

// begin starts a record in place of the subject's previous one.
func (e *Engine) begin(n *node, s *model.Symptom) *record {
	var earlier recurrence
	if previous := n.records[s.Problem][s.Subject]; previous != nil {
		earlier = previous.passOn(e.retire(n, previous, s.Time), s.Time)
		if s.Since.Before(previous.Last) {
			s.Since = time.Time{} // that stretch is already accounted for
		}
	}
	rec := &record{Node: n.name, Problem: s.Problem, Subject: strings.Clone(s.Subject), Component: s.Component, Earlier: earlier}
	n.put(rec)
	return rec
}

// end says whether the record is over by now, and since when.
func (e *Engine) end(rec *record, now time.Time) (time.Time, bool) {
	switch {
	case !rec.EndedAt.IsZero():
		return rec.EndedAt, true
	case len(rec.Checks) > 0 || rec.Last.IsZero():
		return time.Time{}, false
	}
	end, silent := e.silence(rec, now)
	return model.Later(end, rec.Last), silent
}

// silence says whether the logs have been quiet for long enough, and since when.
// Time in which their source was blind is no silence.
func (e *Engine) silence(rec *record, now time.Time) (time.Time, bool) {
	problem, known := e.config.Catalog.Lookup(rec.Problem)
	if !known {
		return rec.Last, true
	}
	if rec.Logs.Lasting && rec.Logs.Proven || rec.staysDown() && now.Sub(rec.Exit.At) < retention {
		return time.Time{}, false
	}
	if e.sources[rec.Logs.Source] == model.SourceFailing && !rec.Logs.BlindUntil.IsZero() {
		return time.Time{}, false
	}
	end := model.Later(rec.Logs.Last, rec.Logs.BlindUntil).Add(problem.EndsAfter)
	return end, now.After(end)
}
