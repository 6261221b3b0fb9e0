// Package report holds what nodediag tells people, in its JSON form. Scripts
// depend on these fields: add, but never rename or remove.
package report

import (
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
)

// Version is the version of the report's JSON format.
const Version = 1

// Report is the diagnosis of one node, or of several in an analysis.
type Report struct {
	Version int `json:"version"`
	// Node is empty in an analysis.
	Node string `json:"node,omitempty"`
	// Time is the moment described: now, or the end of the analysed logs.
	Time time.Time `json:"time,omitzero"`
	// Findings form trees, each root followed by what it explains, depth first.
	// The first is the root cause of the worst trouble.
	Findings []Finding `json:"findings"`
	Sources  []Source  `json:"sources"`
	// Settling lists the grace periods that are open.
	Settling []Grace `json:"settling,omitempty"`
	// Events is the timeline, oldest first. Only analyses and histories have one.
	Events []Event `json:"events,omitempty"`
	// Input says what an analysis read.
	Input *Input `json:"input,omitempty"`
}

// Troubled reports whether any finding is at warning or above.
func (r *Report) Troubled() bool {
	for i := range r.Findings {
		if r.Findings[i].Severity >= catalog.Warning {
			return true
		}
	}
	return false
}

// Finding is one problem with one subject on one node.
type Finding struct {
	ID       string           `json:"id"`
	Problem  catalog.Name     `json:"problem"`
	Severity catalog.Severity `json:"severity"`
	Node     string           `json:"node"`
	Subject  string           `json:"subject"`
	Summary  string           `json:"summary"`
	// Since is zero for a saved file that carries no time.
	Since      time.Time  `json:"since"`
	LastSeen   time.Time  `json:"last_seen"`
	ResolvedAt *time.Time `json:"resolved_at"`
	Count      int        `json:"count"`
	// CausedBy is the ID of the finding that explains this one.
	CausedBy  *string           `json:"caused_by"`
	Evidence  []Evidence        `json:"evidence"`
	Advice    []string          `json:"advice"`
	Component catalog.Component `json:"component,omitempty"`
	// Public is Summary and Advice without the text that they quote from the node.
	Public Wording `json:"-"`
}

// Active reports whether the fault is still there.
func (f *Finding) Active() bool { return f.ResolvedAt == nil }

// IsRoot reports whether no other finding explains this one.
func (f *Finding) IsRoot() bool { return f.CausedBy == nil }

// Evidence is one thing that was seen. Only root may read its text.
type Evidence struct {
	Time time.Time `json:"time"`
	// Source is a file's path, "journal UNIT" or a probe's name.
	Source string `json:"source"`
	// Line is the line of that file, from 1.
	Line int          `json:"line,omitempty"`
	Text string       `json:"text"`
	Kind EvidenceKind `json:"kind,omitempty"`
}

// EvidenceKind marks evidence that holds part of a manifest or of a command line.
// Log lines and the results of checks have none.
type EvidenceKind string

// The kinds of evidence.
const (
	// Diff is a unified diff.
	Diff EvidenceKind = "diff"
	// Command is text that holds a full command line.
	Command EvidenceKind = "command"
)

// Source is the health of one of the agent's eyes.
type Source struct {
	Name   string      `json:"name"`
	State  SourceState `json:"state"`
	Detail string      `json:"detail"`
	// PublicDetail is Detail without the text that it quotes from the node.
	PublicDetail string `json:"-"`
}

// SourceState says whether a source can see.
type SourceState string

// Absent means that there is nothing to read here, such as etcd on a worker.
const (
	OK      SourceState = "ok"
	Absent  SourceState = "absent"
	Failing SourceState = "failing"
)

// Grace is a period in which a component's errors are expected.
type Grace struct {
	Node      string            `json:"node"`
	Component catalog.Component `json:"component"`
	// Reason reads on from the component's name: "is starting after a boot".
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	// Holding lists the problems that would otherwise be reported.
	Holding []catalog.Name `json:"holding,omitempty"`
}
