package catalog

import (
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// Component declares a part of a node, and what it depends on.
type Component struct {
	Name model.Component `yaml:"name"`
	// Needs lists what it cannot work without, the likeliest cause first.
	Needs []model.Component `yaml:"needs"`
	// NeedsToStart lists what it can do without once it runs.
	NeedsToStart []model.Component `yaml:"needs_to_start"`
	// DirectNeedsOnly keeps the needs of its needs from explaining it. It suits
	// what has many other reasons to fail, such as an application.
	DirectNeedsOnly bool `yaml:"direct_needs_only"`
	// ClusterWide marks what all nodes share: a fault that breaks or degrades it on
	// one node does so for all.
	ClusterWide bool `yaml:"cluster_wide"`
	// Resource marks what can fail for one user and not for the next, such as a
	// disk. It explains only the components that need it themselves.
	Resource bool `yaml:"resource"`
	// OneOf makes the component a group. A role that names the group applies to
	// the member that a finding is about, or else to the finding's own pod.
	OneOf []model.Component `yaml:"one_of"`
	// Contains lists the components that run inside this one, and share its log.
	// A restart loop of the whole is reported as one of the first.
	Contains []model.Component `yaml:"contains"`
}

func (c *Component) isGroup() bool { return len(c.OneOf) > 0 }

// Component returns the declaration of a component.
func (c *Catalog) Component(name model.Component) (*Component, bool) {
	component, ok := c.components[name]
	return component, ok
}

// Parts lists the components that run inside this one.
func (c *Catalog) Parts(whole model.Component) []model.Component {
	if component, ok := c.components[whole]; ok {
		return component.Contains
	}
	return nil
}

// concerns reports whether the problem's role can apply to the component.
func (c *Catalog) concerns(p *Problem, component model.Component) bool {
	target, ok := c.components[p.Target()]
	return ok && (target.Name == component || slices.Contains(target.OneOf, component))
}
