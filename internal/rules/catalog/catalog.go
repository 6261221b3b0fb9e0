package catalog

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/model"
)

//go:embed problems/*.yaml
var problemFiles embed.FS

// Catalog is a checked set of problems. It never changes once made.
type Catalog struct {
	problems []*Problem
	byName   map[model.ProblemName]*Problem
}

// Builtin returns the problems that ship with nodediag.
func Builtin() *Catalog { return builtin() }

var builtin = sync.OnceValue(func() *Catalog {
	catalog, err := loadBuiltin()
	if err != nil {
		panic(err) // the files are compiled in, and every test loads them
	}
	return catalog
})

func loadBuiltin() (*Catalog, error) {
	paths, err := fs.Glob(problemFiles, "problems/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []Problem
	for _, path := range paths {
		content, err := problemFiles.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var problems []Problem
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		decoder.KnownFields(true)
		if err := decoder.Decode(&problems); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, problems...)
	}
	return New(all)
}

// InvalidError says what is wrong with the problem at Index of a list.
type InvalidError struct {
	Index int
	Name  model.ProblemName
	Err   error
}

func (e *InvalidError) Error() string { return fmt.Sprintf("problem %q: %v", e.Name, e.Err) }
func (e *InvalidError) Unwrap() error { return e.Err }

// New checks problems and fills in their defaults. Its error is an *InvalidError.
func New(problems []Problem) (*Catalog, error) {
	c := &Catalog{byName: make(map[model.ProblemName]*Problem, len(problems))}
	for i, problem := range problems {
		if _, taken := c.byName[problem.Name]; taken {
			return nil, &InvalidError{i, problem.Name, errors.New("the name is already taken")}
		}
		problem.setDefaults()
		c.problems = append(c.problems, &problem)
		c.byName[problem.Name] = &problem
	}
	for i, problem := range c.problems {
		if err := c.check(problem); err != nil {
			return nil, &InvalidError{i, problem.Name, err}
		}
	}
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
	if p.Area == "" {
		p.Area = "Custom"
	}
	if p.Count == 0 {
		p.Count = 1
	}
	if p.EndsAfter == 0 {
		p.EndsAfter = defaultEndsAfter
	}
}

var namePattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9]+$`)

func (c *Catalog) check(p *Problem) error {
	const maxNameLength = 63
	switch {
	case !namePattern.MatchString(string(p.Name)) || len(p.Name) > maxNameLength:
		return fmt.Errorf("a name is PascalCase, of 2 to %d letters and digits", maxNameLength)
	case p.Severity == 0:
		return errors.New("severity is missing: use info, warning or critical")
	case p.Title == "":
		return errors.New("title is missing")
	case p.Count < 0 || p.For < 0 || p.Hold < 0 || p.EndsAfter < 0:
		return errors.New("count, for, hold and ends_after cannot be negative")
	}
	for _, cause := range p.Causes {
		if len(cause.Problems) == 0 {
			return errors.New("a cause lists no problems")
		}
		for _, name := range cause.Problems {
			if _, known := c.byName[name]; !known {
				return fmt.Errorf("its cause %q is not a known problem", name)
			}
		}
		if !slices.Contains([]Sameness{"", SamePod, SameComponent, SameSubject}, cause.Same) {
			return fmt.Errorf("same is %q: use pod, component or subject", cause.Same)
		}
	}
	return nil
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
