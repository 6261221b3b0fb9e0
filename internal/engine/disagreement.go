package engine

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// noteSetting keeps what a component last said of a setting that two must share.
func (n *node) noteSetting(s model.Symptom) {
	n.settings = append(slices.DeleteFunc(n.settings, func(old model.Symptom) bool {
		return old.Problem == s.Problem && old.Component == s.Component
	}), s)
}

// blameDisagreements reports the settings that differ, now that static pods keep exiting.
// Many nodes run well with such a difference, so alone it is no finding.
func (e *Engine) blameDisagreements(n *node, source string, loop *record) {
	for i, a := range n.settings {
		for _, b := range n.settings[i+1:] {
			if a.Problem != b.Problem || a.Reason == b.Reason || loop.Exit != nil {
				continue
			}
			s := model.Symptom{
				Stamp: model.Stamp{Time: loop.Last}, Since: model.Later(b.Time, loop.Since.Add(-effectLag)), Problem: a.Problem, Subject: a.Subject,
				Weight: model.Proof, Evidence: slices.Concat(a.Evidence, b.Evidence), Summary: a.Summary + ", but " + strings.ToLower(b.Summary[:1]) + b.Summary[1:],
			}
			if problem, counts := e.complete(n, &s); counts {
				rec := e.ongoing(n, &s, false)
				if rec == nil {
					rec = e.begin(n, &s)
				}
				e.addLine(rec, problem, source, &s, rankProof)
			}
		}
	}
}
