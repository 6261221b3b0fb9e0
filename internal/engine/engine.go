// Package engine turns observations into findings and links them by cause.
//
// It does no I/O and reads no clock. The engine only stores what it was told,
// as records and grace windows; a report is a pure function of that store and
// the time asked about. It knows no problem by name, and does not know whether
// it runs live: the end of saved data is an observation like any other.
package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Cluster is the node name of a finding that belongs to no one node.
const Cluster = "cluster"

// Config sets up an Engine.
type Config struct {
	Catalog *catalog.Catalog
	// Node is the node of observations that name none.
	Node string
	// Limits is AgentLimits unless it is set.
	Limits Limits
	// Ignore hides findings.
	Ignore []model.Ignore
	// Maintenance marks the reports of the nodes in any of these scopes.
	Maintenance []model.Scope
}

// Limits bounds the tables of each node, so that one node cannot crowd out another.
type Limits struct {
	// subjects is for each problem, so that a flood of one problem cannot push out
	// another. Past records in all, a problem gets only a few.
	subjects, records int
	past              int
	events            int
	windows           int
	containers        int
}

// AgentLimits fit the agent's pod, and ArchiveLimits logs that span weeks.
var (
	AgentLimits   = Limits{subjects: 64, records: 400, past: 400, events: 1000, windows: 16, containers: 2048}
	ArchiveLimits = Limits{subjects: 256, records: 20000, past: 5000, events: 20000, windows: 4096, containers: 32768}
)

// Engine holds what has been observed. It is not safe for concurrent use.
type Engine struct {
	config     Config
	limits     Limits
	ignored    ignoreRules
	maintained []scope
	nodes      map[string]*node
	sources    map[string]model.SourceState
	// saved holds the reports that agents made elsewhere, the newest first.
	saved []*model.SavedReport
	// peers are the nodes of a cluster view.
	peers    []model.Peer
	routines []model.Routine
	// endOfData is set once nothing more will be observed.
	endOfData *model.EndOfData
	revision  uint64
}

// node is what is known of one machine.
type node struct {
	name string
	// object is nil until the API server has described the node.
	object  *model.NodeObject
	records map[model.ProblemName]map[string]*record
	// past holds records that were reported and have been replaced or forgotten.
	past   []*record
	events []model.TimelineEvent
	// Each of the two says what its limit has cost.
	droppedPast, droppedEvents loss
	outages                    map[model.Component]*outage
	// downtime adds up the outages since the engine was made.
	downtime map[model.Component]time.Duration
	// sweptAt is the second in which each problem last made room for a subject.
	sweptAt   map[model.ProblemName]int64
	checks    map[string]*checkResult
	disproofs map[model.Key]disproof
	// checkedAt is when a probe last reported on each component.
	checkedAt map[model.Component]time.Time
	// windows are in order of their start, and do not overlap.
	windows       map[model.Component][]*window
	containers    *recent[string, model.Identity]
	loops         *recent[string, *loop]
	ports         *recent[string, *portTimeouts]
	programs      *recent[string, *program]
	failures      *recent[string, *failures]
	unknownErrors *recent[string, *unknownError]
	// podlessFailure is the latest error whose pod is still to be named.
	podlessFailure model.Symptom
	settings       []model.Symptom
	preface        preface
	pods           map[string]manifest
	// manifestsWatched says that pods comes from a source that follows the directory.
	manifestsWatched bool
	// unnamed is the latest logged record of a container known only by its ID.
	unnamed *record
	// starts are the latest starts of containers, oldest first.
	starts []model.Event
	life   lifecycle
	// runsEtcd says that an event has shown an etcd member on the node.
	runsEtcd bool
	// lacksAPIServer is a check's word, and seemsWorker what saved files suggest.
	lacksAPIServer, seemsWorker bool
	// etcdMembers is the cluster's size as a check last gave it, or 0.
	etcdMembers int
	// units are the control-plane components that systemd runs, not the kubelet.
	units []model.Component
}

// New returns an engine that has seen nothing.
func New(config Config) *Engine {
	e := &Engine{
		config: config, limits: cmp.Or(config.Limits, AgentLimits),
		nodes: map[string]*node{}, sources: map[string]model.SourceState{},
	}
	e.Reconfigure(config.Catalog, config.Ignore, config.Maintenance...)
	return e
}

// Reconfigure replaces what the settings say, and keeps what was seen.
func (e *Engine) Reconfigure(problems *catalog.Catalog, ignore []model.Ignore, maintenance ...model.Scope) {
	e.config.Catalog, e.ignored, e.maintained = problems, newIgnoreRules(ignore), nil
	for _, s := range maintenance {
		e.maintained = append(e.maintained, newScope(s))
	}
}

// Observe takes one observation. They should come roughly in time order.
func (e *Engine) Observe(o model.Observation) { e.ObserveFrom("", o) }

// ObserveFrom is Observe for a live source, whose findings then stay open for
// as long as it cannot see.
func (e *Engine) ObserveFrom(source string, o model.Observation) {
	switch o := o.(type) {
	case model.EndOfData:
		e.endOfData = &o
		return
	case model.Peers:
		e.peers = o.Nodes
		return
	case model.Routine:
		e.routines = append(e.routines, o)
		return
	}
	n := e.node(o.Origin().Node)
	switch o := o.(type) {
	case model.Symptom:
		e.logged(n, source, o)
	case model.Snapshot:
		e.snapshot(n, source, o)
	case model.Recovery:
		e.recovered(n, o)
	case model.Event:
		e.event(n, source, o)
	case model.ErrorLine:
		e.complaint(n, source, o)
	case model.Identity:
		n.identify(o)
	case model.Manifests:
		n.setPods(o)
	case model.NodeObject:
		e.setObject(n, o)
	case model.Worker:
		n.seemsWorker = true
	case model.SavedReport:
		e.adopt(n, &o)
	}
	// Names and manifests are replayed ahead of their time, so they do not count.
	switch o.(type) {
	case model.Symptom, model.Snapshot, model.Event:
		n.life.sawAt(o.Origin().Time)
	}
}

// Revision changes whenever a record opens or is closed, or an event is
// recorded: when there is something new to show and to save.
func (e *Engine) Revision() uint64 { return e.revision }

func (e *Engine) node(name string) *node {
	if name == "" {
		name = e.config.Node
	}
	n := e.nodes[name]
	if n == nil {
		const maxPorts, maxKinds = 16, 64
		n = &node{
			name:          name,
			records:       map[model.ProblemName]map[string]*record{},
			outages:       map[model.Component]*outage{},
			downtime:      map[model.Component]time.Duration{},
			sweptAt:       map[model.ProblemName]int64{},
			disproofs:     map[model.Key]disproof{},
			checks:        map[string]*checkResult{},
			checkedAt:     map[model.Component]time.Time{},
			windows:       map[model.Component][]*window{},
			containers:    newRecent[string, model.Identity](e.limits.containers),
			loops:         newRecent[string, *loop](e.limits.containers),
			programs:      newRecent[string, *program](maxKinds),
			failures:      newRecent[string, *failures](maxKinds),
			unknownErrors: newRecent[string, *unknownError](maxKinds),
			ports:         newRecent[string, *portTimeouts](maxPorts),
		}
		e.nodes[name] = n
	}
	return n
}

// problemOf returns the record's problem. One that is no longer declared, or that
// only another agent's settings declare, has a name and nothing else.
func (e *Engine) problemOf(rec *record) *catalog.Problem {
	if problem, known := e.config.Catalog.Lookup(rec.Problem); known {
		return problem
	}
	return &catalog.Problem{Name: rec.Problem}
}

// withRule lists the node's latest records of the problems that have these rules.
func (e *Engine) withRule(n *node, rules ...catalog.Rule) []*record {
	var records []*record
	for _, rule := range rules {
		for _, problem := range e.config.Catalog.WithRule(rule) {
			records = append(records, n.selected(model.Key{Problem: problem.Name})...)
		}
	}
	return records
}

// seenUntil is the time up to which the node has been observed.
func (e *Engine) seenUntil(n *node, now time.Time) time.Time {
	if e.endOfData != nil {
		if end, known := e.endOfData.Nodes[n.name]; known {
			return wall(end)
		}
	}
	return now
}

// sortedNodes and current give a fixed order, so that every run agrees.
func (e *Engine) sortedNodes() []*node {
	nodes := make([]*node, 0, len(e.nodes))
	for _, name := range slices.Sorted(maps.Keys(e.nodes)) {
		nodes = append(nodes, e.nodes[name])
	}
	return nodes
}

// put makes the record the latest of its problem and subject.
func (n *node) put(rec *record) {
	if n.records[rec.Problem] == nil {
		n.records[rec.Problem] = map[string]*record{}
	}
	n.records[rec.Problem][rec.Subject] = rec
}

// current lists the latest record of each problem and subject.
func (n *node) current() []*record {
	var all []*record
	for _, problem := range slices.Sorted(maps.Keys(n.records)) {
		all = append(all, n.selected(model.Key{Problem: problem})...)
	}
	return all
}

// selected lists the latest records that key selects.
func (n *node) selected(key model.Key) []*record {
	subjects := n.records[key.Problem]
	if len(subjects) == 0 {
		return nil
	}
	if key.Subject != "" {
		if rec := subjects[cleanSubject(key.Subject)]; rec != nil {
			return []*record{rec}
		}
		return nil
	}
	all := make([]*record, 0, len(subjects))
	for _, subject := range slices.Sorted(maps.Keys(subjects)) {
		all = append(all, subjects[subject])
	}
	return all
}

// wall drops the monotonic reading, so that live times compare as logged and
// stored ones do.
func wall(t time.Time) time.Time { return t.UTC() }
