package model

import (
	"cmp"
	"slices"

	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Wording is a finding's summary and advice.
type Wording struct {
	Summary string   `json:"summary"`
	Advice  []string `json:"advice,omitempty"`
}

// Public returns the report as anyone may read it: in our own words, with names
// such as paths and pods, and without any text from the node. Evidence keeps its
// time and place, and loses its text.
func (r Report) Public() Report {
	r.Findings, r.Events, r.Sources = slices.Clone(r.Findings), slices.Clone(r.Events), slices.Clone(r.Sources)
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Summary, f.Advice = cmp.Or(f.Public.Summary, safetext.Withheld), append([]string{}, f.Public.Advice...)
		f.Evidence = slices.Clone(f.Evidence)
		for j := range f.Evidence {
			f.Evidence[j].Text = safetext.Withheld
		}
	}
	for i, event := range r.Events {
		if event.Evidence != nil {
			evidence := *event.Evidence
			evidence.Text = safetext.Withheld
			r.Events[i].Evidence = &evidence
		}
	}
	for i, source := range r.Sources {
		r.Sources[i].Detail = source.PublicDetail
	}
	return r
}
