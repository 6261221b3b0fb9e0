// Package catalog holds the problems and components that the rule packs declare,
// and works out which problem can explain which. Metrics, alerts, docs and the
// explain command all derive from it.
package catalog

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Problem is one kind of fault.
type Problem struct {
	Name     model.ProblemName `yaml:"name"`
	Area     string            `yaml:"area"`
	Severity model.Severity    `yaml:"severity"`
	// ApplicationSeverity, if set, replaces Severity for a finding about an application.
	ApplicationSeverity model.Severity `yaml:"application_severity"`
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
	// EndsAtBoot says that a boot ends what the logs showed. By default that
	// holds for the kernel's problems.
	EndsAtBoot *bool `yaml:"ends_at_boot"`

	// Remedy says what would help. The default is a person.
	Remedy model.Remedy `yaml:"remedy"`
	// ClusterWide marks what every node may see, wherever the fault lies. It sets no node condition.
	ClusterWide bool `yaml:"cluster_wide"`
	// NodeStatus gives the problem names of its own on the Node.
	NodeStatus NodeStatus `yaml:"node_status"`

	Role `yaml:",inline"`
	// Causes lists what can explain the problem apart from what follows from its
	// role, the most direct first.
	Causes []Cause `yaml:"causes"`
	// Rules names the engine's rules that report or treat this problem.
	Rules []Rule `yaml:"rules"`

	// Meaning, Advice and Fix make up the runbook. Advice, the first things to
	// do, is also copied into every finding. Commands stand in backquotes.
	Meaning string   `yaml:"meaning"`
	Advice  []string `yaml:"advice"`
	Fix     []string `yaml:"fix"`

	// Links is everything that can explain the problem, the nearest first. New
	// works it out.
	Links []Link `yaml:"-"`
}

// Threshold says when symptoms amount to a finding, and when it ends.
type Threshold struct {
	// Count and For are how many log lines it takes, over at least how long.
	Count int           `yaml:"count"`
	For   time.Duration `yaml:"for"`
	// Hold is how long a check must keep seeing the fault.
	Hold time.Duration `yaml:"hold"`
	// EndsAfter is the silence that ends a finding known only from logs.
	EndsAfter time.Duration `yaml:"ends_after"`
	// Strict applies the threshold even to proof. It is set where a user has
	// chosen the threshold.
	Strict bool `yaml:"-"`
}

// Role says how a problem relates to a component. At most one of Breaks,
// Degrades and SignOf is set.
type Role struct {
	// Breaks names the component that the fault stops from working, and Degrades
	// the one that it leaves slow or half working. Such a fault is where an outage begins, so only
	// its Causes can explain it.
	Breaks   model.Component `yaml:"breaks"`
	Degrades model.Component `yaml:"degrades"`
	// SignOf names the component that the problem shows to be in trouble, for a
	// reason that it does not give.
	SignOf model.Component `yaml:"sign_of"`
	// Means lists the states that the sign can mean. The default is Failing.
	Means []State `yaml:"means"`
	// SeenByClients marks a sign that is seen from outside the component. What
	// the component shows of itself can explain it.
	SeenByClients bool `yaml:"seen_by_clients"`
}

// Target is the component that the role names, if any.
func (r *Role) Target() model.Component { return r.Breaks + r.Degrades + r.SignOf }

// CanMean reports whether the sign can mean this state.
func (r *Role) CanMean(state State) bool {
	return slices.Contains(r.Means, state) || r.SignOf != "" && len(r.Means) == 0 && state == Failing
}

// onlySlows reports whether the problem leaves its component working.
func (r *Role) onlySlows() bool {
	return r.Degrades != "" || len(r.Means) == 1 && r.Means[0] == Slow
}

// State is a way in which a component can be in trouble. Whatever breaks the
// component or one of its needs explains every state.
type State string

const (
	// Failing is a component that runs, but does not do its job.
	Failing State = "failing"
	// Slow is also explained by what degrades the component or its needs.
	Slow State = "slow"
	// Stopped is also explained by a fault in what it needs to start.
	Stopped State = "stopped"
	// Exiting is a component that is started and does not stay up. Of what it
	// needs to start, only the resources can explain that.
	Exiting State = "exiting"
)

var states = []State{Failing, Slow, Stopped, Exiting}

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
	// LogsOnly limits the link to effects known from logs alone.
	LogsOnly bool `yaml:"logs_only"`
	// Excuses lets a cause at info explain the effect, which is then info too.
	// Otherwise a finding at info explains nothing worse than itself.
	Excuses bool `yaml:"excuses"`
}

// Sameness is what a cause must share with its effect.
type Sameness string

// SameNode excludes findings about a peer, which another node reports.
const (
	SamePod       Sameness = "pod"
	SameComponent Sameness = "component"
	SameSubject   Sameness = "subject"
	SameNode      Sameness = "node"
)

var samenesses = []Sameness{SamePod, SameComponent, SameSubject, SameNode}
