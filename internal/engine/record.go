package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// record is all that is known of one problem with one subject, from its first
// symptom until it has stayed away. It is a finding once it is Open, unless it lies
// within a grace window. The tags are the stored form.
type record struct {
	Node      string            `json:"node"`
	Problem   model.ProblemName `json:"problem"`
	Subject   string            `json:"subject"`
	Component model.Component   `json:"component,omitempty"`
	Container model.Container   `json:"container,omitzero"`
	Member    string            `json:"member,omitempty"`

	// Since may lie before First, the time of the first symptom.
	Since    time.Time `json:"since,omitzero"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
	Open     bool      `json:"open,omitempty"`
	OpenedAt time.Time `json:"opened_at,omitzero"`
	// EndedAt is set when the fault was seen to be gone, not by mere silence.
	EndedAt time.Time `json:"ended_at,omitzero"`
	Count   int       `json:"count"`
	// Timeless records come from saved files, and may be of any age.
	Timeless bool `json:"timeless,omitempty"`

	Description description `json:"account"`
	Logs        logs        `json:"logs,omitzero"`
	// Checks are the checks that see the fault now, and Seen what the last saw.
	Checks      []activeCheck    `json:"holds,omitempty"`
	Seen        []model.Evidence `json:"seen,omitempty"`
	SeenByCheck bool             `json:"was_held,omitempty"`

	// Exit is how the program that it is about last ended.
	Exit *exit `json:"exit,omitempty"`

	Earlier recurrence `json:"earlier,omitzero"`
	// Working lists the components that checks saw working when it opened.
	Working []model.Component `json:"working,omitempty"`

	// Verdict is set on a past record, whose grace windows may be forgotten.
	Verdict *verdict `json:"verdict,omitempty"`
}

// description is the wording of the most telling symptom so far.
type description struct {
	Rank        rank                `json:"rank"`
	Summary     string              `json:"summary"`
	Reason      string              `json:"reason,omitempty"`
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
func (a *description) admits(cause model.ProblemName, about model.Component) bool {
	return a.OnlyBecause == nil || slices.ContainsFunc(a.OnlyBecause, func(allowed model.Explanation) bool {
		return allowed == model.Explanation(cause) || allowed == model.Explanation(about)
	})
}

// rank orders descriptions: a check's outranks a log line's.
type rank int

const (
	rankHint rank = iota
	rankDerived
	rankSign
	rankProof
	rankCheck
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

// logs is the part of a record that rests on log lines.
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
	// Outlived says that a recovery came after the last line, however late.
	Outlived bool `json:"outlived,omitempty"`
	// Loop marks restarts, between which a check may well succeed.
	Loop     bool             `json:"loop,omitempty"`
	Evidence []model.Evidence `json:"evidence,omitempty"`
}

type activeCheck struct {
	Scope  string    `json:"scope"`
	Source string    `json:"source,omitempty"`
	Since  time.Time `json:"since,omitzero"`
}

// verdict is how a record stands at some moment.
type verdict struct {
	Severity model.Severity `json:"severity"`
	Ended    bool           `json:"ended"`
	End      time.Time      `json:"end,omitzero"`
	// paused says that the fault has gone, but not for long enough to end the finding.
	paused bool
}

func (rec *record) key() model.Key { return model.Key{Problem: rec.Problem, Subject: rec.Subject} }

func (rec *record) severity(problem *catalog.Problem) model.Severity {
	// Trouble with the agent's own static pod is none of the node's.
	if rec.Component == model.Agent && problem.Component != model.Agent {
		return model.Info
	}
	stated := rec.Description.Severity
	if rec.Component == model.Application && problem.ApplicationSeverity != 0 && stated != model.Info {
		return problem.ApplicationSeverity
	}
	return cmp.Or(stated, problem.Severity)
}

// noteTimes records what every symptom tells, from a log or a check.
func (rec *record) noteTimes(s *model.Symptom) {
	rec.Timeless = rec.Timeless || s.Time.IsZero()
	rec.Member = cmp.Or(s.Member, rec.Member)
	rec.First = model.Earlier(rec.First, s.Time)
	rec.Last = model.Later(rec.Last, s.Time)
	// Once it is open, since stays put: people and alerts have seen it.
	if !rec.Open || rec.Since.IsZero() {
		rec.Since = model.Earlier(model.Earlier(rec.Since, s.Time), s.Since)
	}
	if rec.Container.Pod == "" && s.Container != (model.Container{}) {
		rec.Container = s.Container.Clone()
		rec.Component = s.Component
	}
}

// merge adds the log lines of another record that turned out to be the same.
func (rec *record) merge(other *record) {
	rec.Count += other.Count
	rec.Since, rec.First, rec.Last = model.Earlier(rec.Since, other.Since), model.Earlier(rec.First, other.First), model.Later(rec.Last, other.Last)
	rec.Open, rec.OpenedAt = rec.Open || other.Open, model.Earlier(rec.OpenedAt, other.OpenedAt)
	l, more := &rec.Logs, &other.Logs
	l.Signs, l.Proven = l.Signs+more.Signs, l.Proven || more.Proven
	l.FirstSign, l.Last = model.Earlier(l.FirstSign, more.FirstSign), model.Later(l.Last, more.Last)
	l.keep(more.Evidence)
}

// describe takes the symptom's wording unless the one in hand is better founded.
func (rec *record) describe(s *model.Symptom, by rank) {
	if by < rec.Description.Rank {
		return
	}
	full, public := wording(s, safetext.Full), wording(s, safetext.Public)
	reason := clean(s.Reason, maxReasonBytes)
	if reason != "" {
		full.Summary += ": " + reason
	}
	rec.Description = description{
		Reason: reason, Rank: by, Summary: full.Summary, Severity: s.Severity,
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
