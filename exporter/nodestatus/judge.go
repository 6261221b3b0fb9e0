package nodestatus

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// basis is what one condition rests on.
type basis struct {
	// faults make it true, the worst first.
	faults []*model.Finding
	// unseen names the sources that should have looked, and could not.
	unseen []string
	// healthy is its reason and message otherwise.
	healthyReason, healthyMessage string
}

// judge says what each condition should be.
func (c *Config) judge(current *model.Report) (states []state) {
	problems := c.Catalog()
	add := func(conditionType string, b basis) {
		states = append(states, b.state(conditionType, current, problems))
	}
	ofType := func(conditionType string) func(*model.Finding) bool {
		return func(f *model.Finding) bool { return conditionTypeOf(problems, f.Problem) == conditionType }
	}
	for _, a := range areas {
		b := builtinBasis(current, ofType(a.conditionType))
		b.unseen = failing(current, func(source string) bool { return slices.Contains(c.SourceAreas[source], a.name) })
		add(a.conditionType, b)
	}
	if other := builtinBasis(current, ofType(otherType)); len(other.faults) > 0 {
		add(otherType, other)
	} else {
		states = append(states, removed(otherType))
	}
	unseen := failing(current, func(source string) bool { return len(c.SourceAreas[source]) > 0 })
	for _, remedy := range model.Remedies() {
		b := builtinBasis(current, func(f *model.Finding) bool { return f.Remedy == remedy })
		b.healthyReason, b.healthyMessage = "NotNeeded", "nodediag sees no lasting root cause on this node that calls for it"
		b.unseen = unseen
		add(remedyTypes[remedy], b)
	}
	declared := map[string]*basis{}
	for _, problem := range problems.Problems() {
		if names := problem.NodeStatus; names.Condition != "" {
			if declared[names.Condition] == nil {
				declared[names.Condition] = &basis{healthyReason: cmp.Or(names.HealthyReason, noFindings), healthyMessage: names.HealthyMessage}
			}
			declared[names.Condition].addDeclared(problem, c.Unseen(problem.Name, current.Sources), current)
		}
	}
	for _, conditionType := range slices.Sorted(maps.Keys(declared)) {
		add(conditionType, *declared[conditionType])
	}
	return states
}

const noFindings = "NoFindings"

// builtinBasis takes only the findings that have a remedy: the lasting root causes on this node.
func builtinBasis(current *model.Report, selects func(*model.Finding) bool) basis {
	b := basis{healthyReason: noFindings, healthyMessage: "nodediag has no findings in this area"}
	for i := range current.Findings {
		switch f := &current.Findings[i]; {
		case !f.Active() || f.Severity < model.Warning || !selects(f):
		case f.Remedy != "":
			b.faults = append(b.faults, f)
		default:
			b.healthyReason, b.healthyMessage = "NoLastingRootCause", "nodediag has findings in this area, but none is a lasting root cause on this node"
		}
	}
	return b
}

// addDeclared takes every finding of a problem that names its own condition, as
// node-problem-detector does. Only a persistent one holds while it cannot be seen.
func (b *basis) addDeclared(problem *catalog.Problem, unseen []string, current *model.Report) {
	b.unseen = append(b.unseen, unseen...)
	for i := range current.Findings {
		if f := &current.Findings[i]; f.Active() && f.Problem == problem.Name && (problem.Persistent || len(unseen) == 0) {
			b.faults = append(b.faults, f)
		}
	}
}

func failing(current *model.Report, matters func(source string) bool) (names []string) {
	for _, source := range current.Sources {
		if source.State == model.SourceFailing && matters(source.Name) {
			names = append(names, source.Name)
		}
	}
	return names
}

func (b *basis) state(conditionType string, current *model.Report, problems *catalog.Catalog) state {
	s := state{condition: condition{Type: conditionType}}
	switch {
	case len(b.faults) > 0:
		first := b.faults[0]
		s.Status, s.Reason, s.Message = statusTrue, reasonOf(problems, first.Problem), first.Summary
		if current.Maintenance != nil {
			// Nothing may reboot a node on which someone is working.
			s.Status, s.Reason = statusUnknown, "UnderMaintenance"
		}
		if s.Message = safetext.Truncate(safetext.Line(s.Message), maxMessage); len(b.faults) > 1 {
			s.Message += fmt.Sprintf(" (and %d more)", len(b.faults)-1)
		}
		s.about = fmt.Sprintf("%s %d", first.ID, len(b.faults))
	case len(b.unseen) > 0:
		s.about = strings.Join(slices.Compact(slices.Sorted(slices.Values(b.unseen))), ", ")
		s.Status, s.Reason, s.Message = statusUnknown, string(sourceFailing), "nodediag cannot see: "+s.about
	default:
		s.Status, s.Reason, s.Message = statusFalse, b.healthyReason, safetext.Truncate(safetext.Line(b.healthyMessage), maxMessage)
		s.about = s.Reason
	}
	return s
}

func removed(conditionType string) state {
	return state{condition: condition{Type: conditionType, Directive: "delete"}}
}

// ownReason is the reason that a problem has chosen for the Node, if any.
func ownReason(problems *catalog.Catalog, name model.ProblemName) string {
	if problem, known := problems.Lookup(name); known {
		return problem.NodeStatus.Reason
	}
	return ""
}

func reasonOf(problems *catalog.Catalog, name model.ProblemName) string {
	return cmp.Or(ownReason(problems, name), string(name))
}
