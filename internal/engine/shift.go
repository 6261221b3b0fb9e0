package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Shift moves what is under way by step, after the node's clock has been set by
// that much. Otherwise findings would end an hour early, or stay an hour too long.
func (e *Engine) Shift(step time.Duration) {
	shift := func(times ...*time.Time) {
		for _, t := range times {
			if !t.IsZero() {
				*t = t.Add(step)
			}
		}
	}
	shiftEvidence := func(evidence []model.Evidence) []model.Evidence {
		evidence = slices.Clone(evidence) // a report may share it
		for i := range evidence {
			shift(&evidence[i].Time)
		}
		return evidence
	}
	n := e.node("")
	exits := map[*exit]bool{} // Records and programs share them.
	for _, rec := range slices.Concat(n.past, n.current()) {
		exits[rec.Exit] = true
		shift(&rec.Since, &rec.First, &rec.Last, &rec.OpenedAt, &rec.EndedAt, &rec.Logs.FirstSign, &rec.Logs.Last, &rec.Logs.BlindUntil)
		rec.Logs.Evidence, rec.Seen = shiftEvidence(rec.Logs.Evidence), shiftEvidence(rec.Seen)
		for i := range rec.Checks {
			shift(&rec.Checks[i].Since)
		}
		earlier := &rec.Earlier
		shift(&earlier.Since, &earlier.ResumedAt)
		earlier.Latest = slices.Clone(earlier.Latest)
		for i := range earlier.Latest {
			shift(&earlier.Latest[i].Since, &earlier.Latest[i].Until)
		}
		if rec.Verdict != nil {
			shift(&rec.Verdict.End)
		}
	}
	for i := range n.events {
		event := &n.events[i]
		if shift(&event.Time, &event.Until); event.Evidence != nil {
			event.Evidence = &shiftEvidence([]model.Evidence{*event.Evidence})[0]
		}
	}
	for _, windows := range n.windows {
		for _, w := range windows {
			shift(&w.Start, &w.End)
		}
	}
	for _, sc := range n.checks {
		shift(&sc.at, &sc.validUntil)
	}
	for key, pod := range n.pods {
		shift(&pod.editTime)
		n.pods[key] = pod
	}
	for _, l := range n.loops.values() {
		for _, times := range []attempts{l.starts, l.crashes} {
			for i := range times {
				shift(&times[i])
			}
		}
		for i := range l.counts {
			shift(&l.counts[i].at)
		}
	}
	for _, p := range n.programs.values() {
		shift(&p.startedAt, &p.words.Time)
		exits[p.exit] = true
	}
	for x := range exits {
		if x != nil {
			shift(&x.At, &x.RestartedAt, &x.Evidence.Time)
		}
	}
	for i := range n.settings {
		shift(&n.settings[i].Time, &n.settings[i].Since)
		n.settings[i].Evidence = shiftEvidence(n.settings[i].Evidence)
	}
	shift(&n.podlessFailure.Time, &n.podlessFailure.Since, &n.preface.at)
	n.podlessFailure.Evidence = shiftEvidence(n.podlessFailure.Evidence)
	for _, unknown := range n.unknownErrors.values() {
		shift(&unknown.first, &unknown.last, &unknown.evidence.Time)
	}
	for _, run := range n.failures.values() {
		shift(&run.first, &run.last)
	}
	for _, run := range n.ports.values() {
		shift(&run.first, &run.last)
		run.evidence = shiftEvidence(run.evidence)
	}
	for i := range n.starts {
		shift(&n.starts[i].Time)
	}
	for _, o := range n.outages {
		shift(&o.Since, &o.Last)
	}
	shift(&n.droppedPast.latest, &n.droppedEvents.latest)
	shift(&n.life.BootAt, &n.life.ShutdownAt, &n.life.FirstSeen, &n.life.LastSeen)
	// The next checks renew these.
	clear(n.checkedAt)
	clear(n.disproofs)
	e.revision++
}
