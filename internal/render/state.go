package render

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// State answers "is it still broken?".
type State string

// Sound means that nothing was broken. Unknown means that the data cannot say.
const (
	Broken    State = "broken"
	Recovered State = "recovered"
	Unknown   State = "unknown"
	Sound     State = "healthy"
)

// Outcome is how things stand at the end of a report.
type Outcome struct {
	State State
	// RecoveredAt is set if State is Recovered.
	RecoveredAt time.Time
	// Sentence is empty if nothing was broken.
	Sentence string
}

func outcome(r *model.Report, roots []*Tree, level Level, hasUnseen bool) Outcome {
	var open, paused, unconfirmed, unproven, latest *model.Finding
	later := func(a, b *model.Finding) *model.Finding {
		if a == nil || lastThere(b).After(lastThere(a)) {
			return b
		}
		return a
	}
	for _, root := range roots {
		for f := range root.All() {
			switch {
			case f.Severity < model.Warning:
			case f.Unconfirmed:
				unconfirmed = later(unconfirmed, f)
			case f.Paused && r.Input == nil:
				paused = later(paused, f)
			case f.Active():
				open = later(open, f)
			case f.EndedBy == model.Unproven && (f.IsRoot() || root.EndedBy != model.ByRecovery):
				unproven = later(unproven, f)
			default:
				latest = later(latest, f)
			}
		}
	}
	switch doubtful := cmp.Or(unconfirmed, unproven); {
	case open != nil && r.Input == nil:
		return Outcome{State: Broken, Sentence: "Still broken."}
	case open != nil:
		return Outcome{State: Broken, Sentence: "Still broken at the end of the data."}
	case paused != nil:
		return Outcome{State: Broken, Sentence: "It has stopped for now, but not for long enough to call it over."}
	case doubtful != nil:
		return Outcome{State: Unknown, Sentence: fmt.Sprintf("Unknown whether it is still broken: %s was last seen at %s, and nothing shows that it is over.",
			doubtful.Problem, Moment(doubtful.LastSeen))}
	case latest != nil && hasUnseen:
		return Outcome{State: Unknown, Sentence: "Unknown whether it is still broken: what was seen ended at " + Moment(lastThere(latest)) + ", but not all was seen."}
	case latest != nil:
		return recovery(latest, r.Time)
	case level == Healthy:
		return Outcome{State: Sound}
	}
	return Outcome{State: Unknown}
}

func recovery(latest *model.Finding, now time.Time) Outcome {
	at := lastThere(latest)
	if latest.EndedBy == model.ByRecovery {
		return Outcome{Recovered, at, "Recovered at " + Moment(at) + "."}
	}
	return Outcome{Recovered, at, fmt.Sprintf("Recovered: last seen at %s, and not in the %s since.", Moment(at), between(at, now))}
}

func lastThere(f *model.Finding) time.Time {
	if f.Active() {
		return f.LastSeen
	}
	return *f.ResolvedAt
}

// Judged is a report in JSON that begins with its verdict, as the text does.
type Judged struct {
	Version     int       `json:"version"`
	Verdict     Level     `json:"verdict"`
	State       State     `json:"state"`
	RecoveredAt time.Time `json:"recovered_at,omitzero"`
	Unseen      []string  `json:"unseen,omitempty"`
	*model.Report
}

// WithVerdict prepares a report for JSON.
func WithVerdict(r *model.Report) Judged {
	v := Judge(r, Trees(r))
	return Judged{r.Version, v.Level, v.State, v.RecoveredAt, v.Unseen, r}
}
