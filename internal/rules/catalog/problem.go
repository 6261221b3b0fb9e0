// Package catalog declares every problem that nodediag can report: when it
// opens, how it ends, what can cause it and what to do about it. Metrics,
// alerts, docs and the explain command all derive from it.
package catalog

import (
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Problem is one kind of fault. Built-in and user-defined problems share this
// form.
type Problem struct {
	Name     model.ProblemName `yaml:"name"`
	Area     string            `yaml:"area"`
	Severity model.Severity    `yaml:"severity"`
	// Title says in one line, without a full stop, what is wrong.
	Title string `yaml:"title"`
	// Component is what the problem is about unless a symptom says otherwise.
	Component model.Component `yaml:"component"`

	Threshold `yaml:",inline"`

	// Grace lists the components whose start or rollout makes this problem
	// expected. The finding's own component counts if OwnGrace is set.
	Grace    []model.Component `yaml:"grace"`
	OwnGrace bool              `yaml:"own_grace"`
	// Persistent marks a fault that stays when its cause has ended, such as a
	// read-only file system. Others are then given time to clear.
	Persistent bool `yaml:"persistent"`
	// Causes lists what can explain this problem, the most direct first.
	Causes []Cause `yaml:"causes"`

	// Meaning, Advice and Fix make up the runbook. Advice, the first things to
	// do, is also copied into every finding. Commands stand in backquotes.
	Meaning string   `yaml:"meaning"`
	Advice  []string `yaml:"advice"`
	Fix     []string `yaml:"fix"`
}

// Threshold says when symptoms amount to a finding, and when it ends.
type Threshold struct {
	// Count and For are how many log lines it takes, over at least how long.
	Count int           `yaml:"count"`
	For   time.Duration `yaml:"for"`
	// Hold is how long a probe or a scan must keep seeing the fault.
	Hold time.Duration `yaml:"hold"`
	// EndsAfter is the silence that ends a finding known only from logs.
	EndsAfter time.Duration `yaml:"ends_after"`
	// Strict applies the threshold even to proof. It is set where a user has
	// chosen the threshold.
	Strict bool `yaml:"-"`
}

// Cause declares that another problem can explain this one.
type Cause struct {
	Problems []model.ProblemName `yaml:"problems"`
	// Of restricts the cause's component, and When the effect's.
	Of   []model.Component `yaml:"of"`
	When []model.Component `yaml:"when"`
	// Subject restricts the cause's subject. "etcd" is the node's own member.
	Subject string `yaml:"subject"`
	// Same requires that the two findings have something in common.
	Same Sameness `yaml:"same"`
	// AnyNode lets a finding on another node be the cause.
	AnyNode bool `yaml:"any_node"`
	// Pods requires that the cause is seen in at least this many pods.
	Pods int `yaml:"pods"`
	// LogsOnly limits the link to effects known from logs alone. Where probes
	// run, they would have shown the steps in between.
	LogsOnly bool `yaml:"logs_only"`
	// Excuses lets a cause at info explain the effect, which is then info too.
	// Otherwise what is merely context explains nothing.
	Excuses bool `yaml:"excuses"`
}

// Sameness is what a cause must share with its effect.
type Sameness string

// What a cause and its effect can be required to share.
const (
	SamePod       Sameness = "pod"
	SameComponent Sameness = "component"
	SameSubject   Sameness = "subject"
)
