// Package signature recognises problems in log lines. A signature is data, and
// stands in a rule pack.
package signature

import (
	"path"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Signature says which log lines mean what. A line must pass each of Writers,
// Literals, Require, Unless, Pattern and When that is set. All but Literals see
// it without escapes: \" is a plain quote, however deeply it was nested.
//
// Subject, Summary and Lasted are templates. {NAME} stands for a named group of
// Pattern or for a reader's value, such as {dial.address} or {field.err};
// {A|B} for the first that is not empty; and text in [square brackets] is left
// out if a value inside it is empty.
type Signature struct {
	Name string `yaml:"name"`

	// Exactly one of these says what a line means. Of several signatures with
	// the same meaning, only the first that matches a line counts.
	Problem  model.ProblemName `yaml:"problem"`
	Recovery model.ProblemName `yaml:"recovery"`
	Event    model.EventKind   `yaml:"event"`
	Identity bool              `yaml:"identity"`

	// Writers lists whose lines are read; by default, all but applications'. A
	// log that is all-in-one or of unknown origin may be any writer's.
	Writers []model.Component `yaml:"writers"`
	// Log, in place of Writers, names the one log that is read: a unit, a syslog
	// identifier, or the path of a file. The agent then reads that log too.
	Log string `yaml:"log"`
	// Literals are texts of which the line, as written, must hold one. They are
	// what makes matching fast: choose rare ones of eleven bytes or more.
	Literals []string `yaml:"literals"`
	// Require lists further texts of which the line must hold one, and Unless
	// texts of which it must hold none.
	Require []string `yaml:"require"`
	Unless  []string `yaml:"unless"`
	// Pattern is a regular expression, fastest if it begins with plain text.
	// The groups namespace, pod, container, uid, id, sandbox, attempt and flag
	// fill in what is observed, and program, if it is one of the node's own,
	// gives the component.
	Pattern string `yaml:"pattern"`
	// When lists conditions that must all hold: "VALUE is A B", "VALUE is not A
	// B", "VALUE is known", "VALUE is unknown", "VALUE over 1s", "VALUE under 1s".
	When []string `yaml:"when"`
	// Quoted also reads what the line only quotes: an application's probe
	// output, an event's message or a command.
	Quoted bool `yaml:"quoted"`

	// About says whom the line is about, and Component overrides the component
	// that follows from it.
	About     About           `yaml:"about"`
	Component model.Component `yaml:"component"`
	// Subject tells findings apart, so it holds no PID, time or message.
	Subject string `yaml:"subject"`
	Summary string `yaml:"summary"`
	// Weight is sign (the default), proof or hint: see observe.Weight.
	Weight   string         `yaml:"weight"`
	Severity model.Severity `yaml:"severity"`
	// Reason is the value that holds the program's own error. It is added to the summary,
	// and what it names is looked up on the host.
	Reason string `yaml:"reason"`
	// For is how long such lines must go on, where the problem's own time is too short.
	For time.Duration `yaml:"for"`
	// Lasted is how long the fault had lasted when the line was written.
	Lasted string `yaml:"lasted"`
	// Lasting keeps the finding open until a recovery.
	Lasting bool `yaml:"lasting"`
	// Unexpected says that no start, rollout or reboot can have caused the line.
	Unexpected bool `yaml:"unexpected"`
	// OnlyBecause narrows the problem's causes to those that fit this line: the
	// problems listed, and those that break or degrade a component listed.
	OnlyBecause []model.Explanation `yaml:"only_because"`
	// Evidence is "command" if the line may hold a full command line.
	Evidence model.EvidenceKind `yaml:"evidence"`

	// Examples must match, as the first of Writers logs them. Harmless lines
	// look alike and must not.
	Examples []string `yaml:"examples"`
	Harmless []string `yaml:"harmless"`
}

// ReadsFile reports whether Log names a file.
func (s *Signature) ReadsFile() bool { return path.IsAbs(s.Log) }

// About says where a line's container and component come from.
type About string

// Whom a line can be about. By default it is the problem's component.
const (
	// AboutContainer is the pod or container that the line names.
	AboutContainer About = "container"
	// AboutPods is each pod of a list in the line.
	AboutPods About = "pods"
	// AboutWriter is whoever logged the line.
	AboutWriter About = "writer"
	// AboutUnit is the systemd unit that the line names.
	AboutUnit About = "unit"
)
