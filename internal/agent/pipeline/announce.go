package pipeline

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/internal/model"
)

// announcer logs one line when a finding opens and one when it ends.
type announcer struct {
	logger logrus.FieldLogger
	active map[string]*model.Finding
	opened atomic.Uint64
}

// assume takes the findings of r as announced, by the process before this one.
func (a *announcer) assume(r *model.Report) {
	a.active = make(map[string]*model.Finding, len(r.Findings))
	for i := range r.Findings {
		a.active[r.Findings[i].ID] = &r.Findings[i]
	}
}

func (a *announcer) announce(r *model.Report) {
	before := a.active
	a.assume(r)
	for i := range r.Findings {
		f := &r.Findings[i]
		message := "Finding opened"
		if old := before[f.ID]; old == nil {
			a.opened.Add(1)
		} else if old.Severity == model.Info && f.Severity > model.Info {
			message = "Finding got worse"
		} else {
			continue
		}
		entry := a.entry(f).WithField("summary", f.Summary)
		if f.CausedBy != nil {
			entry = entry.WithField("caused_by", *f.CausedBy)
		}
		if f.Severity >= model.Warning {
			entry.Warn(message)
		} else {
			entry.Info(message)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if f := before[id]; a.active[id] == nil {
			a.entry(f).WithField("lasted", r.Time.Sub(f.Since).Round(time.Second).String()).Info("Finding ended")
		}
	}
}

func (a *announcer) entry(f *model.Finding) *logrus.Entry {
	return a.logger.WithFields(logrus.Fields{
		"id": f.ID, "problem": f.Problem, "severity": f.Severity.String(), "subject": f.Subject,
		"since": f.Since.Format(time.RFC3339),
	})
}
