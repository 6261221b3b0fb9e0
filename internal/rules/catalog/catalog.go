package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Catalog is a checked set of problems and components. It never changes once made.
type Catalog struct {
	problems   []*Problem
	ranked     []*Problem
	byName     map[model.ProblemName]*Problem
	byRule     map[Rule][]*Problem
	components map[model.Component]*Component
}

// New checks the declarations, fills in their defaults and works out the links.
// Names must be unique. Its error is an *InvalidError.
func New(components []Component, problems []Problem) (*Catalog, error) {
	c := &Catalog{
		byName: map[model.ProblemName]*Problem{}, byRule: map[Rule][]*Problem{}, components: map[model.Component]*Component{},
	}
	for _, component := range components {
		c.components[component.Name] = &component
	}
	for _, problem := range problems {
		problem.setDefaults()
		c.problems, c.byName[problem.Name] = append(c.problems, &problem), &problem
		for _, rule := range problem.Rules {
			c.byRule[rule] = append(c.byRule[rule], &problem)
		}
	}
	for _, component := range components {
		if key, err := c.checkComponent(&component); err != nil {
			return nil, &InvalidError{Name: string(component.Name), IsComponent: true, Key: key, Err: err}
		}
	}
	for _, problem := range c.problems {
		if key, err := c.checkProblem(problem); err != nil {
			return nil, &InvalidError{Name: string(problem.Name), Key: key, Err: err}
		}
	}
	c.ranked = c.rank()
	for _, problem := range c.problems {
		problem.Links = c.linksOf(problem)
	}
	slices.SortStableFunc(c.problems, func(a, b *Problem) int { return cmp.Compare(strings.ToLower(a.Area), strings.ToLower(b.Area)) })
	return c, nil
}

// Problems lists the problems, area by area.
func (c *Catalog) Problems() []*Problem { return slices.Clone(c.problems) }

// Lookup finds a problem by its name.
func (c *Catalog) Lookup(name model.ProblemName) (*Problem, bool) {
	problem, ok := c.byName[name]
	return problem, ok
}

func (p *Problem) setDefaults() {
	const defaultEndsAfter = 5 * time.Minute
	p.Area, p.Count, p.EndsAfter = cmp.Or(p.Area, "Custom"), cmp.Or(p.Count, 1), cmp.Or(p.EndsAfter, defaultEndsAfter)
	p.Remedy = cmp.Or(p.Remedy, model.Person)
	if p.EndsAtBoot == nil {
		p.EndsAtBoot = new(p.Component == model.Kernel)
	}
}

// Find is Lookup for a name that a person typed: in any case, or an alert's.
// Its error suggests the problems that come close.
func (c *Catalog) Find(typed string) (*Problem, error) {
	wanted := strings.ToLower(typed)
	var near []string
	for _, problem := range c.problems {
		name := strings.ToLower(string(problem.Name))
		if wanted == name || wanted == "nodediag"+name {
			return problem, nil
		}
		if strings.Contains(name, wanted) {
			near = append(near, string(problem.Name))
		}
	}
	if len(near) > 0 {
		return nil, fmt.Errorf("no problem is named %q; did you mean %s?", typed, strings.Join(near, ", "))
	}
	return nil, fmt.Errorf("no problem is named %q; `nodediag explain` lists them", typed)
}
