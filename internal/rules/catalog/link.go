package catalog

import (
	"cmp"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// Link is one way in which a problem can be explained: an entry of its Causes,
// or a consequence of what its component needs.
type Link struct {
	Cause
	// About is the component that the cause breaks or degrades. It is empty for
	// an entry of Causes.
	About model.Component
	// WhenNot lists components of the effect for which the link does not hold.
	WhenNot []model.Component
	// Unless lists the components that would have to be broken too. If a check
	// has seen one of them working, the link does not hold.
	Unless []model.Component
	// ByAddress narrows AnyNode: an effect whose subject is a loopback address is
	// about this node.
	ByAddress bool
}

// IsDerived reports whether the link follows from roles and needs.
func (l *Link) IsDerived() bool { return l.About != "" }

// linksOf lists what can explain a problem. The leading causes that share its pod,
// component or subject are nearer than any dependency, and the others further.
func (c *Catalog) linksOf(effect *Problem) []Link {
	stated := make([]Link, len(effect.Causes))
	for i, cause := range effect.Causes {
		stated[i] = Link{Cause: cause, ByAddress: cause.AnyNode && effect.SeenByClients}
	}
	near := slices.IndexFunc(stated, func(link Link) bool { return link.Same == "" })
	if near < 0 {
		near = len(stated)
	}
	return slices.Concat(stated[:near], c.derivedLinks(effect), stated[near:])
}

func (c *Catalog) derivedLinks(effect *Problem) []Link {
	component, isSign := c.components[effect.SignOf]
	switch {
	case !isSign:
		return nil
	case !component.isGroup():
		return slices.Concat(c.linksWithin(effect, component), c.linksToNeeds(effect, component))
	}
	var links []Link
	for _, cause := range c.ranked {
		if group, ok := c.components[cause.Breaks]; ok && group.isGroup() {
			links = append(links, Link{Cause: Cause{Problems: []model.ProblemName{cause.Name}, Same: SamePod}, About: component.Name})
		}
	}
	for _, name := range component.OneOf {
		member := c.components[name]
		// The faults of its own pod are listed already.
		within := slices.DeleteFunc(c.linksWithin(effect, member), func(link Link) bool { return len(link.Of) > 0 })
		for _, link := range slices.Concat(within, c.linksToNeeds(effect, member)) {
			link.When = []model.Component{name}
			links = append(links, link)
		}
	}
	for _, link := range c.linksToNeeds(effect, component) {
		link.WhenNot = component.OneOf
		links = append(links, link)
	}
	return links
}

// linksWithin lists the faults of the effect's own component. One sign explains
// another only if the component shows the first and its clients see the second.
func (c *Catalog) linksWithin(effect *Problem, component *Component) []Link {
	var links []Link
	for _, cause := range c.ranked {
		isOtherSign := cause.SignOf != "" && (!effect.SeenByClients || cause.SeenByClients)
		if !c.concerns(cause, component.Name) || isOtherSign || cause.onlySlows() && !effect.CanMean(Slow) {
			continue
		}
		link := c.link(cause, component)
		if effect.SeenByClients && !link.AnyNode {
			link.AnyNode, link.ByAddress = true, true
		}
		links = append(links, link)
	}
	return links
}

// linksToNeeds lists the faults of what the component depends on, the nearest first.
func (c *Catalog) linksToNeeds(effect *Problem, component *Component) []Link {
	var links []Link
	for _, dependency := range c.dependencies(effect, component) {
		for _, cause := range c.ranked {
			slows := cause.onlySlows()
			if !c.concerns(cause, dependency.Name) || slows && (dependency.toStart || !effect.CanMean(Slow)) {
				continue
			}
			link := c.link(cause, dependency.Component)
			// A check that passes says nothing of speed, and does not outweigh a sign.
			if !slows {
				link.Unless = dependency.through
			}
			if cause.Breaks != "" {
				link.Unless = append(slices.Clip(link.Unless), dependency.Name)
			}
			links = append(links, link)
		}
	}
	return links
}

func (c *Catalog) link(cause *Problem, component *Component) Link {
	link := Link{Cause: Cause{Problems: []model.ProblemName{cause.Name}}, About: component.Name}
	if cause.Target() != component.Name {
		link.Of = []model.Component{component.Name}
	}
	// A sign on another node shows only how things look from there.
	link.AnyNode = component.ClusterWide && cause.SignOf == ""
	return link
}

// dependency is a component that another needs, directly or through others.
type dependency struct {
	*Component
	through []model.Component
	toStart bool
}

// dependencies lists what could put the component into a state that the sign
// means, breadth first.
func (c *Catalog) dependencies(sign *Problem, component *Component) []dependency {
	var all []dependency
	add := func(d dependency) {
		if d.Component != component && !slices.ContainsFunc(all, func(known dependency) bool { return known.Component == d.Component }) {
			all = append(all, d)
		}
	}
	for _, name := range component.Needs {
		add(dependency{Component: c.components[name]})
	}
	for i := 0; i < len(all) && !component.DirectNeedsOnly; i++ {
		via := all[i]
		for _, name := range via.Needs {
			if next := c.components[name]; !via.Resource && !next.Resource {
				add(dependency{Component: next, through: append(slices.Clip(via.through), via.Name)})
			}
		}
	}
	for _, name := range component.NeedsToStart {
		if need := c.components[name]; sign.CanMean(Stopped) || sign.CanMean(Exiting) && need.Resource {
			add(dependency{Component: need, toStart: true})
		}
	}
	return all
}

// rank lists the problems that have a role, in the order in which they are
// tried as causes: from what a component's clients see down to what broke it,
// and of equals the one that is most particular to the component.
func (c *Catalog) rank() []*Problem {
	depth := func(p *Problem) int {
		return slices.Index([]bool{p.SeenByClients, p.SignOf != "", p.Breaks != "", true}, true)
	}
	breadth := func(p *Problem) int { return len(c.components[p.Target()].OneOf) }
	ranked := slices.DeleteFunc(c.Problems(), func(p *Problem) bool { return p.Target() == "" })
	slices.SortStableFunc(ranked, func(a, b *Problem) int {
		return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(breadth(a), breadth(b)))
	})
	return ranked
}
