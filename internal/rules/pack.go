package rules

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/rules/packs"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// The user's packs may declare this many in all, which bounds the agent's memory.
const maxProblems, maxComponents = 100, 100

// Declarations is all that a pack says about its subject.
type Declarations struct {
	Components []catalog.Component   `yaml:"components"`
	Problems   []catalog.Problem     `yaml:"problems"`
	Signatures []signature.Signature `yaml:"signatures"`
	Checks     []model.Check         `yaml:"checks"`
}

// Pack is one file's declarations.
type Pack struct {
	Declarations
	doc     document
	builtin bool
}

// Name is the pack's file.
func (p *Pack) Name() string { return p.doc.name }

// packFile is a pack as written.
type packFile struct {
	Version      int `yaml:"version"`
	Declarations `yaml:",inline"`
}

func decodePack(from file) (Pack, error) {
	var f packFile
	doc, err := decode(from, &f)
	return Pack{Declarations: f.Declarations, doc: doc}, err
}

// builtinPacks decodes the packs at each call, so that their examples do not stay in memory.
func builtinPacks() (*packSet, error) {
	names, err := fs.Glob(packs.Files, "*.yaml")
	if err != nil {
		return nil, err
	}
	all := &packSet{}
	for _, name := range names {
		content, err := packs.Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		pack, err := decodePack(file{"the built-in pack " + name, content})
		if err != nil {
			return nil, err
		}
		pack.builtin = true
		if _, err := all.add(pack); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// packSet gathers the declarations of several packs.
type packSet struct {
	components table[catalog.Component]
	problems   table[catalog.Problem]
	signatures table[signature.Signature]
	checks     table[model.Check]
}

// table holds the declarations of one kind, each under its name.
type table[T any] []declared[T]

type declared[T any] struct {
	name  string
	value T
	pack  *Pack
	place at
}

func (d *declared[T]) errorAt(key at, err error) error {
	return d.pack.doc.errorf(slices.Concat(d.place, key), "%w", err)
}

func (t table[T]) find(name string) *declared[T] {
	if i := slices.IndexFunc(t, func(d declared[T]) bool { return d.name == name }); i >= 0 {
		return &t[i]
	}
	return nil
}

func (t table[T]) values() []T {
	values := make([]T, len(t))
	for i := range t {
		values[i] = t[i].value
	}
	return values
}

// limit returns an error at the first of the user's declarations past most.
func (t table[T]) limit(most int) error {
	own := slices.DeleteFunc(slices.Clone(t), func(d declared[T]) bool { return d.pack.builtin })
	if len(own) > most {
		return own[most].errorAt(nil, fmt.Errorf("more than %d %s", most, own[most].place[0]))
	}
	return nil
}

// add puts in one list of a pack. A user's declaration takes the place of a
// built-in one of its name, so that no new release can break the user's files.
func (t *table[T]) add(pack *Pack, kind string, values []T, nameOf func(*T) string) (warnings []string, err error) {
	for i, value := range values {
		added := declared[T]{nameOf(&value), value, pack, item(kind+"s", i)}
		switch old := t.find(added.name); {
		case old == nil || added.name == "":
			*t = append(*t, added)
		case old.pack.builtin && !pack.builtin:
			*old = added
			warnings = append(warnings, added.errorAt(nil, fmt.Errorf("the %s %q replaces the built-in one of that name", kind, added.name)).Error())
		default:
			return nil, added.errorAt(at{"name"}, fmt.Errorf("the %s name %q is already taken, in %s", kind, added.name, old.pack.Name()))
		}
	}
	return warnings, nil
}

func (s *packSet) add(pack Pack) (warnings []string, err error) {
	for i := range pack.Problems {
		if old := s.problems.find(string(pack.Problems[i].Name)); old != nil {
			inherit(&pack.Problems[i], &old.value)
		}
	}
	components, err1 := s.components.add(&pack, "component", pack.Components, func(c *catalog.Component) string { return string(c.Name) })
	problems, err2 := s.problems.add(&pack, "problem", pack.Problems, func(p *catalog.Problem) string { return string(p.Name) })
	signatures, err3 := s.signatures.add(&pack, "signature", pack.Signatures, func(s *signature.Signature) string { return s.Name })
	_, err4 := s.checks.add(&pack, "check", pack.Checks, func(c *model.Check) string { return c.Name })
	return slices.Concat(components, problems, signatures), cmp.Or(err1, err2, err3, err4, s.problems.limit(maxProblems), s.components.limit(maxComponents))
}

// inherit keeps what ties a replaced problem to the engine and to other problems,
// unless the new one states it. Otherwise a change of advice could switch a check off.
func inherit(p, replaced *catalog.Problem) {
	p.Area, p.Component = cmp.Or(p.Area, replaced.Area), cmp.Or(p.Component, replaced.Component)
	p.ClusterWide = p.ClusterWide || replaced.ClusterWide
	if p.Rules == nil {
		p.Rules = replaced.Rules
	}
	if p.Target() == "" && p.Causes == nil {
		p.Role, p.Causes = replaced.Role, replaced.Causes
	}
}

func (s *packSet) catalog() (*catalog.Catalog, error) {
	combined, err := catalog.New(s.components.values(), s.problems.values())
	invalid, isInvalid := errors.AsType[*catalog.InvalidError](err)
	switch {
	case !isInvalid:
		return combined, err
	case invalid.IsComponent:
		return nil, s.components.find(invalid.Name).errorAt(at{invalid.Key}, err)
	}
	return nil, s.problems.find(invalid.Name).errorAt(at{invalid.Key}, err)
}

// matcher runs the examples of the user's signatures. A test runs the built-in ones.
func (s *packSet) matcher(problems *catalog.Catalog, extraUnits []string) (*signature.Matcher, error) {
	for _, each := range s.signatures {
		if each.pack.builtin {
			continue
		}
		if err := each.value.Verify(problems); err != nil {
			return nil, each.errorAt(faultIn(each.value, problems), err)
		}
	}
	return signature.Compile(s.signatures.values(), problems, extraUnits...)
}

// faultIn finds the key, or the example, that makes a signature fail.
func faultIn(s signature.Signature, problems *catalog.Catalog) at {
	if _, err := regexp.Compile(s.Pattern); err != nil {
		return at{"pattern"}
	}
	if _, err := signature.Compile([]signature.Signature{s}, problems); err != nil {
		return nil
	}
	alone := s
	alone.Harmless = nil
	for i := range s.Examples {
		if alone.Examples = s.Examples[i : i+1]; alone.Verify(problems) != nil {
			return item("examples", i)
		}
	}
	for i := range s.Harmless {
		if alone.Harmless = s.Harmless[i : i+1]; len(s.Examples) > 0 && alone.Verify(problems) != nil {
			return item("harmless", i)
		}
	}
	return nil
}
