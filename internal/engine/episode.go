package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// episode is one unbroken run of a problem with one subject. It is a finding
// once it is Open, unless a grace window excuses it. The tags are the stored form.
type episode struct {
	Node      string            `json:"node"`
	Problem   model.ProblemName `json:"problem"`
	Subject   string            `json:"subject"`
	Component model.Component   `json:"component,omitempty"`
	Container model.Container   `json:"container,omitzero"`

	// Since may lie before First, the time of the first symptom.
	Since    time.Time `json:"since,omitzero"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Open     bool      `json:"open,omitempty"`
	OpenedAt time.Time `json:"opened_at,omitzero"`
	// EndedAt is set when the fault was seen to be gone, not by mere silence.
	EndedAt time.Time `json:"ended_at,omitzero"`
	Count   int       `json:"count"`
	// Timeless episodes come from saved files, and may be of any age.
	Timeless bool `json:"timeless,omitempty"`

	Account account `json:"account"`
	Logs    logs    `json:"logs,omitzero"`
	// Holds are the checks that see the fault now, and Seen what the last saw.
	Holds   []hold           `json:"holds,omitempty"`
	Seen    []model.Evidence `json:"seen,omitempty"`
	WasHeld bool             `json:"was_held,omitempty"`

	Earlier recurrence `json:"earlier,omitzero"`
	// Working lists the components that checks saw working when it opened.
	Working []model.Component `json:"working,omitempty"`

	// Verdict is set on a past episode, whose grace windows may be forgotten.
	Verdict *verdict `json:"verdict,omitempty"`
}

// account is the best-founded description so far.
type account struct {
	Rank        rank                `json:"rank"`
	Summary     string              `json:"summary"`
	Severity    model.Severity      `json:"severity,omitempty"`
	Advice      []string            `json:"advice,omitempty"`
	Unexpected  bool                `json:"unexpected,omitempty"`
	OnlyBecause []model.Explanation `json:"only_because"`
	// Public is the wording without quoted text. Where a history lacks it, the
	// problem's title and general advice stand in.
	Public model.Wording `json:"public,omitzero"`
}

// admits reports whether what was seen leaves room for this problem, or for a
// fault of this component.
func (a *account) admits(cause model.ProblemName, about model.Component) bool {
	return a.OnlyBecause == nil || slices.ContainsFunc(a.OnlyBecause, func(allowed model.Explanation) bool {
		return allowed == model.Explanation(cause) || allowed == model.Explanation(about)
	})
}

// rank orders accounts: a check's word beats a log line's.
type rank int

const (
	rankHint rank = iota
	rankDerived
	rankSign
	rankProof
	rankHeld
)

func rankOf(weight model.Weight) rank {
	switch weight {
	case model.Hint:
		return rankHint
	case model.Proof:
		return rankProof
	default:
		return rankSign
	}
}

// logs is the part of an episode that rests on log lines.
type logs struct {
	Source    string    `json:"source,omitempty"`
	Signs     int       `json:"signs,omitempty"`
	FirstSign time.Time `json:"first_sign,omitzero"`
	Last      time.Time `json:"last,omitzero"`
	// BlindUntil is when the source was last unable to see more lines.
	BlindUntil time.Time `json:"blind_until,omitzero"`
	// Proven says that the lines alone meet the threshold.
	Proven  bool `json:"proven,omitempty"`
	Lasting bool `json:"lasting,omitempty"`
	// Loop marks restarts, between which a check may well succeed.
	Loop     bool             `json:"loop,omitempty"`
	Evidence []model.Evidence `json:"evidence,omitempty"`
}

type hold struct {
	Scope  string    `json:"scope"`
	Source string    `json:"source,omitempty"`
	Since  time.Time `json:"since,omitzero"`
}

// verdict is how an episode stands at some moment.
type verdict struct {
	Severity model.Severity `json:"severity"`
	Ended    bool           `json:"ended"`
	End      time.Time      `json:"end,omitzero"`
	// paused says that the fault has gone, but not for long enough to end the finding.
	paused bool
}

func (ep *episode) key() model.Key { return model.Key{Problem: ep.Problem, Subject: ep.Subject} }

// absorb records what every symptom tells, logged or held.
func (ep *episode) absorb(s *model.Symptom) {
	ep.Timeless = ep.Timeless || s.Time.IsZero()
	ep.First = model.Earlier(ep.First, s.Time)
	ep.Last = model.Later(ep.Last, s.Time)
	// Once it is open, since stays put: people and alerts have seen it.
	if !ep.Open || ep.Since.IsZero() {
		ep.Since = model.Earlier(model.Earlier(ep.Since, s.Time), s.Since)
	}
	if ep.Container.Pod == "" && s.Container != (model.Container{}) {
		ep.Container = s.Container.Clone()
		ep.Component = s.Component
	}
}

// merge adds the log lines of another episode that turned out to be the same.
func (ep *episode) merge(other *episode) {
	ep.Count += other.Count
	ep.Since, ep.First, ep.Last = model.Earlier(ep.Since, other.Since), model.Earlier(ep.First, other.First), model.Later(ep.Last, other.Last)
	ep.Open, ep.OpenedAt = ep.Open || other.Open, model.Earlier(ep.OpenedAt, other.OpenedAt)
	l, more := &ep.Logs, &other.Logs
	l.Signs, l.Proven = l.Signs+more.Signs, l.Proven || more.Proven
	l.FirstSign, l.Last = model.Earlier(l.FirstSign, more.FirstSign), model.Later(l.Last, more.Last)
	l.keep(more.Evidence)
}

// describe takes the symptom's wording unless the one in hand is better founded.
func (ep *episode) describe(s *model.Symptom, by rank) {
	if by < ep.Account.Rank {
		return
	}
	full, public := wording(s, safetext.Full), wording(s, safetext.Public)
	ep.Account = account{
		Rank: by, Summary: full.Summary, Severity: s.Severity,
		Advice: full.Advice, OnlyBecause: s.OnlyBecause, Unexpected: s.Unexpected, Public: public,
	}
}

// wording gives the symptom's sentences as show renders them, redacted.
func wording(s *model.Symptom, show func(string) string) model.Wording {
	w := model.Wording{Summary: clean(show(s.Summary), maxSummaryBytes)}
	for _, step := range s.Advice {
		w.Advice = append(w.Advice, redact.Text(show(step)))
	}
	return w
}
