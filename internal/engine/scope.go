package engine

import (
	"cmp"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// scope is a model.Scope, ready to be tested.
type scope struct {
	model.Scope
	names *regexp.Regexp
}

func newScope(s model.Scope) scope { return scope{s, anyOf(s.Nodes...)} }

// covers leaves out a node whose object it needs and lacks, so that doubt hides nothing.
func (s *scope) covers(n *node, at time.Time) bool {
	switch {
	case !s.Until.IsZero() && !at.Before(s.Until), !s.names.MatchString(n.name):
		return false
	case n.object == nil:
		return !s.NeedsObject()
	}
	return (s.Selects == nil || s.Selects(n.object.Labels)) && (!s.Cordoned || n.object.Cordoned)
}

type ignoreRule struct {
	scope
	problem model.ProblemName
	subject *regexp.Regexp
}

type ignoreRules []ignoreRule

func newIgnoreRules(rules []model.Ignore) (compiled ignoreRules) {
	for _, rule := range rules {
		compiled = append(compiled, ignoreRule{newScope(rule.Scope), rule.Problem, anyOf(rule.Subject)})
	}
	return compiled
}

// hide reports whether the user does not want to hear of what was seen at that time.
func (rules ignoreRules) hide(n *node, key model.Key, at time.Time) bool {
	for i := range rules {
		if r := &rules[i]; (r.problem == "" || r.problem == key.Problem) && r.subject.MatchString(key.Subject) && r.covers(n, at) {
			return true
		}
	}
	return false
}

// Ignores reports whether one of the rules hides the symptom.
func Ignores(rules []model.Ignore, s *model.Symptom) bool {
	return newIgnoreRules(rules).hide(&node{name: s.Node}, model.Key{Problem: s.Problem, Subject: s.Subject}, s.Time)
}

// maintenance says why the local node is under maintenance, or is nil.
func (e *Engine) maintenance(now time.Time) *model.Maintenance {
	n := e.nodeOrBlank(e.config.Node)
	if n.object != nil {
		if value, set := n.object.Labels[model.MaintenanceLabel]; set && value != "false" {
			return &model.Maintenance{Reason: "it has the label " + model.MaintenanceLabel}
		}
	}
	for i := range e.maintained {
		if s := &e.maintained[i]; s.covers(n, now) {
			return &model.Maintenance{Reason: "the settings say so", Until: s.Until}
		}
	}
	return nil
}

// nodeOrBlank adds no node, unlike Engine.node.
func (e *Engine) nodeOrBlank(name string) *node { return cmp.Or(e.nodes[name], &node{name: name}) }

func (e *Engine) setObject(n *node, object model.NodeObject) {
	if n.object == nil || n.object.Cordoned != object.Cordoned || !maps.Equal(n.object.Labels, object.Labels) {
		n.object = &model.NodeObject{Labels: object.Labels, Cordoned: object.Cordoned}
		e.revision++
	}
}

// anyOf matches any of the patterns, in which * stands for any text. With no
// pattern it matches everything.
func anyOf(patterns ...string) *regexp.Regexp {
	alternatives := make([]string, len(patterns))
	for i, pattern := range patterns {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "*")), `\*`, ".*")
	}
	return regexp.MustCompile("^(?:" + cmp.Or(strings.Join(alternatives, "|"), ".*") + ")$")
}
