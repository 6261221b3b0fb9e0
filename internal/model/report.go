package model

import "time"

// ReportVersion is the version of the report's JSON format.
const ReportVersion = 1

// Report is the diagnosis of one node, or of several in an analysis.
type Report struct {
	Version int `json:"version"`
	// Node is empty in an analysis.
	Node string `json:"node,omitempty"`
	// Time is the moment described: now, or the end of the analysed logs.
	Time time.Time `json:"time,omitzero"`
	// Findings form trees, each root followed by what it explains, depth first.
	// Trees above info come first: open before ended, the node's own before an
	// application's, and then the worst.
	Findings []Finding      `json:"findings"`
	Sources  []SourceStatus `json:"sources"`
	// Settling lists the grace periods that are open.
	Settling []Grace `json:"settling,omitempty"`
	// Downtime is for the node's etcd member and API server, if it has them.
	Downtime []Downtime `json:"downtime,omitempty"`
	// Maintenance is nil unless the node is under maintenance.
	Maintenance *Maintenance `json:"maintenance,omitempty"`
	// Omitted says what the limits on findings and events have left out.
	Omitted []Omission `json:"omitted,omitempty"`
	// Unexplained is only in an analysis.
	Unexplained []RepeatedError `json:"unexplained,omitempty"`
	// Events is the timeline, oldest first. Only analyses and histories have one.
	Events []TimelineEvent `json:"events,omitempty"`
	// Cluster is set in a cluster view, where Node is the node that asked.
	Cluster *Cluster `json:"cluster,omitempty"`
	// Input says what an analysis read.
	Input *Input `json:"input,omitempty"`
}

// Troubled reports whether any finding is at warning or above.
func (r *Report) Troubled() bool {
	for i := range r.Findings {
		if r.Findings[i].Severity >= Warning {
			return true
		}
	}
	return false
}

// Finding is one problem with one subject on one node.
type Finding struct {
	ID       string      `json:"id"`
	Problem  ProblemName `json:"problem"`
	Severity Severity    `json:"severity"`
	Node     string      `json:"node"`
	Subject  string      `json:"subject"`
	Summary  string      `json:"summary"`
	// Since is zero for a saved file that carries no time.
	Since      time.Time  `json:"since"`
	LastSeen   time.Time  `json:"last_seen"`
	ResolvedAt *time.Time `json:"resolved_at"`
	EndedBy    Ending     `json:"ended_by,omitempty"`
	// Unconfirmed marks an open finding that saved logs do not show near their end.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Paused marks an open finding whose fault has gone, but not for long enough to be sure.
	Paused bool `json:"paused,omitempty"`
	Count  int  `json:"count"`
	// CausedBy is the ID of the finding that explains this one.
	CausedBy  *string    `json:"caused_by"`
	Evidence  []Evidence `json:"evidence"`
	Advice    []string   `json:"advice"`
	Component Component  `json:"component,omitempty"`
	// Remedy is set only for a lasting root cause that lies in the agent's own node.
	Remedy Remedy `json:"remedy,omitempty"`
	// Namespace, Pod and Container name whom it is about, as far as that is known.
	Namespace string `json:"namespace,omitempty"`
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
	// EpisodeCount is set for a fault that has come back. Episodes then lists the
	// latest of them, oldest first.
	EpisodeCount int       `json:"episode_count,omitempty"`
	Episodes     []Episode `json:"episodes,omitempty"`
	// Reason is the program's own error, which Summary quotes, if there is one.
	Reason string `json:"-"`
	// Public is Summary and Advice without the text that they quote from the node.
	Public Wording `json:"-"`
}

// Ending says how the end of a finding is known.
type Ending string

const (
	// ByRecovery means that a check or a log line showed the fault to be gone.
	ByRecovery Ending = "recovery"
	// BySilence means only that it was no longer logged. ResolvedAt is then when it
	// or its effects were last seen.
	BySilence Ending = "silence"
	// Unproven is a silence that proves nothing: the log stops there, or the fault is
	// one that stays until it is mended.
	Unproven Ending = "unproven"
)

// Downtime says whether a component is out of service, even where grace holds
// back the finding.
type Downtime struct {
	Component Component `json:"component"`
	// DownSince is zero while it is in service.
	DownSince time.Time `json:"down_since,omitzero"`
	// TotalSeconds adds up its outages since the agent started.
	TotalSeconds float64 `json:"total_seconds"`
}

// Omission is something that a report lacks because a limit was reached.
type Omission struct {
	Node string `json:"node"`
	What string `json:"what"`
}

// Episode is one unbroken run of a fault. Until is when it was last there.
type Episode struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Active reports whether the fault is still there.
func (f *Finding) Active() bool { return f.ResolvedAt == nil }

// IsRoot reports whether no other finding explains this one.
func (f *Finding) IsRoot() bool { return f.CausedBy == nil }

// Pages reports whether the finding is worth waking someone for.
func (f *Finding) Pages() bool { return f.Active() && f.IsRoot() && f.Severity >= Warning }

// SubjectPod returns the pod or container that the subject names, if it names one.
// It lasts as long as the finding, so it can be part of an alert's identity.
func (f *Finding) SubjectPod() Container {
	pod := Container{Namespace: f.Namespace, Pod: f.Pod}
	container := Container{Namespace: f.Namespace, Pod: f.Pod, Name: f.Container}
	for _, named := range []Container{pod, container} {
		if f.Pod != "" && f.Subject == named.String() {
			return named
		}
	}
	return Container{}
}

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
	// DiffEvidence is a unified diff.
	DiffEvidence EvidenceKind = "diff"
	// CommandEvidence is text that holds a full command line.
	CommandEvidence EvidenceKind = "command"
)

// SourceStatus is the health of one of the agent's eyes.
type SourceStatus struct {
	Name   string      `json:"name"`
	State  SourceState `json:"state"`
	Detail string      `json:"detail"`
	// Harmless says that the agent sees as much as before while this source fails.
	Harmless bool `json:"-"`
	// PublicDetail is Detail without the text that it quotes from the node.
	PublicDetail string `json:"-"`
}

// SourceState says whether a source can see.
type SourceState string

// SourceAbsent means that there is nothing to read here, such as etcd on a worker.
const (
	SourceOK      SourceState = "ok"
	SourceAbsent  SourceState = "absent"
	SourceFailing SourceState = "failing"
)

// Grace is a period in which a component's errors are expected.
type Grace struct {
	Node      string    `json:"node"`
	Component Component `json:"component"`
	// Reason reads on from the component's name: "is starting after a boot".
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	// Holding lists the problems that would otherwise be reported.
	Holding []ProblemName `json:"holding,omitempty"`
}
