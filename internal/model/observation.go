package model

import (
	"time"
)

// Observation is one of Symptom, Snapshot, Recovery, Event, ErrorLine, Identity, Manifests,
// SavedReport, Peers, Routine, Worker and EndOfData, passed by value.
type Observation interface {
	Origin() Stamp
}

// Stamp says when and where something was observed. Live sources leave Node
// empty: it means the node that the agent runs on.
type Stamp struct {
	Time time.Time
	Node string
	// Signature names the one that recognised a log line.
	Signature string
}

// Origin returns the stamp itself, which makes its holder an Observation.
func (s Stamp) Origin() Stamp { return s }

// Weight says how much one symptom counts for.
type Weight uint8

const (
	// Sign counts towards the problem's threshold.
	Sign Weight = iota
	// Proof opens the finding at once.
	Proof
	// Hint adds evidence and keeps a finding open, but never opens one.
	Hint
	// Preface is an earlier line of a report, which completes the summary of the next.
	Preface
)

// Symptom is evidence of one problem. On its own it is a moment, such as a log
// line, and its finding ends after a silence. Inside a Snapshot it is a state,
// and lasts until a later snapshot leaves it out.
type Symptom struct {
	Stamp
	Problem ProblemName
	// Subject tells findings of one problem apart: a host path, host:port,
	// NAMESPACE/POD/CONTAINER. It becomes a metric label, so it holds no PID,
	// time or message. When empty, Container or else Component names it.
	Subject string
	// Summary is one plain sentence without a full stop. Anyone may read it, so
	// text from the node, other than a name, goes through safetext.Quote.
	Summary string
	Weight  Weight
	// Severity and Component override the problem's when set.
	Severity  Severity
	Component Component
	// Container is the pod, and perhaps the container, that is affected.
	Container Container
	// Member is the name of the etcd peer whose ID is in the subject, if that is known.
	Member string
	// Since is when the fault began, if that is known and before Time.
	Since time.Time
	// Repeats counts further, like lines that this symptom stands for.
	Repeats int
	// Lasting keeps a logged symptom open through silence, until a Recovery: a
	// stopped etcd member logs nothing.
	Lasting bool
	// OnlyBecause, if not nil, narrows the problem's causes to these: etcd
	// cannot explain dropped packets. Empty and not nil means none.
	OnlyBecause []Explanation
	// Unexpected says that no start or rollout makes this expected: a rollout
	// drops no packets and freezes no process.
	Unexpected bool
	// Flag is the command-line flag that a container refused, without dashes.
	// Diagnosis finds it in the pod's manifest.
	Flag string
	// Reason is the error in the program's own words, which Summary does not yet hold.
	// For a problem about settings it is the setting's value.
	Reason string
	// For, if set, is how long such lines must go on, in place of the problem's time.
	For      time.Duration
	Evidence []Evidence
	// Advice replaces the problem's general advice. Commands stand in
	// backquotes, with outside text quoted by safetext.ShellQuote.
	Advice []string
	// KeepsGeneralAdvice puts the general advice after Advice, instead of replacing it.
	KeepsGeneralAdvice bool
}

// Explanation is the name of a problem, or of a component that a problem breaks
// or degrades.
type Explanation string

// Snapshot is everything wrong that one check sees now. It replaces the
// previous snapshot of the same Scope. A source that could not look sends none.
type Snapshot struct {
	Stamp
	// Scope names the check: the source's name, or NAME/PART if it has several.
	Scope    string
	Symptoms []Symptom
	// Disproves lists what the check has just shown to be absent, which also
	// ends findings known only from logs.
	Disproves []Key
	// Working lists the components that were just seen fully working.
	Working []Component
	// ValidFor is how long Disproves and Working hold: until the check's next
	// attempt has ended. Zero means a few seconds.
	ValidFor time.Duration
	// EtcdMembers is the number of etcd's voting members, if the check knows it.
	EtcdMembers int
}

// Key selects findings: those of Problem with Subject, or with any subject if
// it is empty.
type Key struct {
	Problem ProblemName
	Subject string
}

// Recovery is the word of a log, or of a saved object, that a problem is over.
type Recovery struct {
	Stamp
	Key
	// Container, if set, selects the findings about that container.
	Container Container
	// AllNodes selects the findings of every node.
	AllNodes bool
}

// Event is a change that is no fault in itself. Events open and close grace
// periods, add up to crash loops and mark the timeline.
type Event struct {
	Stamp
	Kind      EventKind
	Component Component
	// Subject is the manifest's path, the unit's name or the boot's ID.
	Subject   string
	Container Container
	// Restarts is the container's restart count, the N of its N.log.
	Restarts int
	// Evidence is the line or the diff that shows the change.
	Evidence Evidence
}

// Identity ties a runtime's ID to names, for logs that give only the ID.
// containerd logs this in two steps: a sandbox's ID with its pod, then a
// container's ID and name with its Sandbox.
type Identity struct {
	Stamp
	Container Container
	Sandbox   string
}

// Manifests lists the static pods that the kubelet runs, one for each pod.
type Manifests struct {
	Stamp
	Pods []StaticPod
	// Watched says that the source follows the directory, and reports each change.
	Watched bool
}

// SavedReport is what an agent found on the stamp's node, as its bundle has it.
type SavedReport struct {
	Stamp
	Report Report
	// RunsEtcd says that the node has an etcd member. EtcdMembers is the number of
	// voting members, or 0 if the agent did not know.
	RunsEtcd    bool
	EtcdMembers int
}

// Routine is a period, from the stamp's time on, whose errors are known to be no
// outage: an installation that then completed, for example. A finding that lies
// wholly within it is history at info.
type Routine struct {
	Stamp
	Until time.Time
	// Aftermath is how long after Until an error may go on, if it then ends.
	Aftermath time.Duration
	AllNodes  bool
	// Reason is added to each such summary: "during the installation".
	Reason string
}

// Worker says that saved files show a node that runs no API server.
type Worker struct{ Stamp }

// EndOfData says that nothing more will be observed. What was failing then is
// still failing, as far as anyone knows.
type EndOfData struct {
	Stamp
	// Nodes gives the time at which each node's data ends, and Logs that of each file.
	Nodes, Logs map[string]time.Time
}
