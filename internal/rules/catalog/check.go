package catalog

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

const maxNameLength = 63

var (
	problemName   = regexp.MustCompile(`^[A-Z][A-Za-z0-9]+$`)
	componentName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
)

// InvalidError says what is wrong with a problem or a component, and under which
// of its keys, if that is known.
type InvalidError struct {
	Name        string
	IsComponent bool
	Key         string
	Err         error
}

func (e *InvalidError) Error() string {
	if e.IsComponent {
		return fmt.Sprintf("component %q: %v", e.Name, e.Err)
	}
	return fmt.Sprintf("problem %q: %v", e.Name, e.Err)
}

func (e *InvalidError) Unwrap() error { return e.Err }

// CheckComponents returns an error for the first name that is not declared.
// An empty name stands for none.
func (c *Catalog) CheckComponents(names ...model.Component) error {
	for _, name := range names {
		if _, known := c.components[name]; !known && name != "" {
			return fmt.Errorf("unknown component %q: use one of %v", name, slices.Sorted(maps.Keys(c.components)))
		}
	}
	return nil
}

// keyedNames is the components that one key names.
type keyedNames struct {
	key   string
	names []model.Component
}

func (c *Catalog) checkComponent(component *Component) (key string, err error) {
	if !componentName.MatchString(string(component.Name)) || len(component.Name) > maxNameLength {
		return "name", fmt.Errorf("a name has up to %d lower-case letters, digits and dashes", maxNameLength)
	}
	for _, list := range []keyedNames{
		{"needs", component.Needs}, {"needs_to_start", component.NeedsToStart}, {"one_of", component.OneOf}, {"contains", component.Contains},
	} {
		if err := c.CheckComponents(list.names...); err != nil {
			return list.key, err
		}
		for _, name := range list.names {
			switch {
			case name == "" || name == component.Name:
				return list.key, errors.New("each entry must name another component")
			case c.components[name].isGroup():
				return list.key, fmt.Errorf("%s is a group: name one of %v", name, c.components[name].OneOf)
			case list.key == "contains" && len(c.components[name].Contains) > 0:
				return list.key, fmt.Errorf("%s has parts itself: name those", name)
			}
		}
	}
	return "", nil
}

func (c *Catalog) checkProblem(p *Problem) (key string, err error) {
	switch {
	case !problemName.MatchString(string(p.Name)) || len(p.Name) > maxNameLength:
		return "name", fmt.Errorf("a name is PascalCase, of 2 to %d letters and digits", maxNameLength)
	case p.Severity == 0:
		return "", errors.New("severity is missing: use info, warning or critical")
	case p.Title == "":
		return "", errors.New("title is missing")
	case p.Check() != nil:
		return "", p.Check()
	case !slices.Contains([]model.Component{p.Breaks, p.Degrades, p.SignOf}, p.Target()):
		return "", errors.New("give only one of breaks, degrades and sign_of")
	case p.SignOf == "" && (len(p.Means) > 0 || p.SeenByClients):
		return "", errors.New("means and seen_by_clients go with sign_of")
	}
	for _, list := range []keyedNames{
		{"component", []model.Component{p.Component}}, {"grace", p.Grace}, {"breaks", []model.Component{p.Breaks}},
		{"degrades", []model.Component{p.Degrades}}, {"sign_of", []model.Component{p.SignOf}},
	} {
		if err := c.CheckComponents(list.names...); err != nil {
			return list.key, err
		}
	}
	if err := allOf("state", p.Means, states); err != nil {
		return "means", err
	}
	if err := allOf("remedy", []model.Remedy{p.Remedy}, model.Remedies()); err != nil {
		return "remedy", err
	}
	if err := p.NodeStatus.Check(); err != nil {
		return "node_status", err
	}
	if err := allOf("rule", p.Rules, knownRules); err != nil {
		return "rules", err
	}
	for _, cause := range p.Causes {
		if err := c.checkCause(&cause); err != nil {
			return "causes", err
		}
	}
	return "", nil
}

// Check returns an error if the threshold cannot be met.
func (t *Threshold) Check() error {
	if t.Count < 0 || t.For < 0 || t.Hold < 0 || t.EndsAfter < 0 {
		return errors.New("count, for, hold and ends_after cannot be negative")
	}
	return nil
}

func (c *Catalog) checkCause(cause *Cause) error {
	if len(cause.Problems) == 0 {
		return errors.New("a cause lists no problems")
	}
	for _, name := range cause.Problems {
		if _, known := c.byName[name]; !known {
			return fmt.Errorf("its cause %q is not a known problem", name)
		}
	}
	if cause.Same != "" && !slices.Contains(samenesses, cause.Same) {
		return fmt.Errorf("same is %q: use one of %v", cause.Same, samenesses)
	}
	return c.CheckComponents(slices.Concat(cause.Of, cause.When)...)
}

func allOf[T ~string](what string, values, allowed []T) error {
	for _, value := range values {
		if !slices.Contains(allowed, value) {
			return fmt.Errorf("unknown %s %q: use one of %v", what, value, allowed)
		}
	}
	return nil
}
