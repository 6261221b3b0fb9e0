package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// A fault that comes and goes is one fault. Its episodes add up to its threshold,
// its finding stays open between them, and reports show them as one finding.
const (
	// An episode that begins within recurrenceWindow of the last one's end is the
	// same fault again. From recurringFrom episodes on, it keeps coming back.
	recurrenceWindow = 15 * time.Minute
	recurringFrom    = 3
	// A finding stays open for shortestWait after its check has passed, and for
	// longestWait at most however slowly it recurs.
	shortestWait, longestWait = 10 * time.Second, 10 * time.Minute
	keptEpisodes              = 32
)

// recurrence is what went before a record's latest episode. The tags are the stored form.
type recurrence struct {
	// Since, Episodes and Count sum up the earlier records of the same fault.
	Since    time.Time `json:"since,omitzero"`
	Episodes int       `json:"episodes,omitempty"`
	Count    int       `json:"count,omitempty"`
	// WereInfo says that those were at info. Planned restarts do not make a later
	// outage a recurrence.
	WereInfo bool `json:"were_info,omitempty"`
	// Resumed counts this record's own earlier episodes, which lasted for Failed in
	// all. The latest began at ResumedAt.
	Resumed   int           `json:"resumed,omitempty"`
	Failed    time.Duration `json:"failed,omitempty"`
	ResumedAt time.Time     `json:"resumed_at,omitzero"`
	// Latest lists the last of all earlier episodes, oldest first.
	Latest []model.Episode `json:"latest,omitempty"`
}

func (r *recurrence) add(episode model.Episode) {
	r.Latest = append(slices.Clone(r.Latest[max(0, len(r.Latest)+1-keptEpisodes):]), episode)
}

// gone is when an ended fault was last there. Silence ends a finding long after that.
func (rec *record) gone() time.Time {
	if rec.EndedAt.IsZero() {
		return rec.Last
	}
	return rec.EndedAt
}

func (rec *record) latestEpisode() model.Episode {
	return model.Episode{Since: model.Later(rec.Since, rec.Earlier.ResumedAt), Until: rec.gone()}
}

// ownEpisodes lists the record's episodes, as far as they are kept.
func (rec *record) ownEpisodes() []model.Episode {
	latest := rec.Earlier.Latest
	return append(slices.Clone(latest[max(0, len(latest)-max(rec.Earlier.Resumed, 0)):]), rec.latestEpisode())
}

// episodes returns the fault's number of episodes, and the latest of them.
func (rec *record) episodes(severity model.Severity) (int, []model.Episode) {
	if rec.Earlier.WereInfo != (severity == model.Info) {
		return rec.Earlier.Resumed + 1, rec.ownEpisodes()
	}
	return rec.Earlier.Episodes + rec.Earlier.Resumed + 1, append(slices.Clone(rec.Earlier.Latest), rec.latestEpisode())
}

// passOn returns the recurrence of a record that follows this one at the given
// time. A record that was no finding passes on only what it was given.
func (rec *record) passOn(v verdict, at time.Time) recurrence {
	r := rec.Earlier
	if v.Severity == 0 {
		r.Latest = r.Latest[:max(0, len(r.Latest)-max(r.Resumed, 0))]
		r.Resumed, r.Failed, r.ResumedAt = 0, 0, time.Time{}
		if len(r.Latest) == 0 || at.Sub(r.Latest[len(r.Latest)-1].Until) > recurrenceWindow {
			return recurrence{}
		}
		return r
	}
	if at.Sub(v.End) > recurrenceWindow || rec.Timeless {
		return recurrence{}
	}
	count, latest := rec.episodes(v.Severity)
	next := recurrence{Since: rec.Since, Episodes: count, Count: rec.Count, WereInfo: v.Severity == model.Info}
	if r.Episodes > 0 && r.WereInfo == next.WereInfo {
		next.Since, next.Count = r.Since, r.Count+rec.Count
	}
	next.Latest = latest[max(0, len(latest)-keptEpisodes):]
	return next
}

// wait is how long a fault must stay away for its finding to end. A check of a
// state, such as a stray file, has no hold and is believed at once.
func (rec *record) wait(problem *catalog.Problem, severity model.Severity) time.Duration {
	const recentPauses = 5
	if severity == model.Info || rec.SeenByCheck && problem.Hold == 0 || rec.Timeless {
		return 0
	}
	var least, pause time.Duration
	if rec.SeenByCheck {
		least = shortestWait
	}
	count, latest := rec.episodes(severity)
	for i := max(1, len(latest)-recentPauses); i < len(latest); i++ {
		pause = max(pause, latest[i].Since.Sub(latest[i-1].Until))
	}
	most := longestWait
	if count < recurringFrom {
		most = 3 * least // twice may be chance
	}
	return max(least, min(pause*3/2, most))
}

// pausedAt turns an ended verdict into an open one while the fault may yet return.
func (rec *record) pausedAt(now time.Time, problem *catalog.Problem, v verdict) verdict {
	if v.Ended && now.Before(rec.gone().Add(rec.wait(problem, v.Severity))) && rec.wait(problem, v.Severity) > 0 {
		v.Ended, v.End, v.paused = false, time.Time{}, true
	}
	return v
}

// resumes reports whether a symptom continues a record whose fault had gone: one
// whose finding is still open, or one that a check has seen fail for a tenth of the time.
func (e *Engine) resumes(n *node, rec *record, s *model.Symptom, byCheck bool) bool {
	const leastShare = 10
	switch {
	case s.Weight == model.Hint || !byCheck && n.disproved(s):
		return false
	case rec.Open:
		v, _ := e.verdictAt(n, rec, s.Time)
		return v.paused
	}
	latest := rec.latestEpisode()
	return byCheck && rec.SeenByCheck && s.Time.Sub(latest.Until) <= recurrenceWindow &&
		leastShare*(rec.Earlier.Failed+latest.Until.Sub(latest.Since)) >= s.Time.Sub(rec.Since)
}

func (rec *record) resume(at time.Time) {
	r, latest := &rec.Earlier, rec.latestEpisode()
	r.add(latest)
	r.Resumed, r.Failed, r.ResumedAt = r.Resumed+1, r.Failed+latest.Until.Sub(latest.Since), at
	rec.EndedAt, rec.Logs = time.Time{}, logs{Evidence: rec.Logs.Evidence}
}

// addsUp reports whether episodes that were each too short together meet the hold:
// once if the check failed for half of the time, and otherwise three times over.
func (rec *record) addsUp(hold time.Duration, now time.Time) bool {
	failed := rec.Earlier.Failed + now.Sub(rec.Earlier.ResumedAt)
	return rec.Earlier.Resumed > 0 && (failed >= hold && 2*failed >= now.Sub(rec.Since) || failed >= 3*hold)
}

// wasAway reports whether t lies in a pause of the fault, too long after an episode
// to be its aftermath and too long before the next to be its first sign.
func (it *item) wasAway(t time.Time) bool {
	if it.Earlier.Resumed == 0 && !it.paused {
		return false
	}
	episodes := it.ownEpisodes()
	for i, episode := range episodes {
		isLast := i == len(episodes)-1
		if t.After(episode.Until.Add(effectLag)) && (isLast && it.paused || !isLast && t.Add(checkedCauseSlack).Before(episodes[i+1].Since)) {
			return true
		}
	}
	return false
}
