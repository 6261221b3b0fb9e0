package rules

import (
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// file is the settings file as written.
type file struct {
	Version    int                            `yaml:"version"`
	Thresholds map[model.ProblemName]override `yaml:"thresholds"`
	Sources    map[string]*bool               `yaml:"sources"`
	Ignore     []ignore                       `yaml:"ignore"`
	Units      []string                       `yaml:"units"`
	LogFiles   []string                       `yaml:"log_files"`
	PodLogs    []string                       `yaml:"pod_logs"`
	Problems   []catalog.Problem              `yaml:"problems"`
	Signatures []signature.Signature          `yaml:"signatures"`
}

// override changes what it states of a problem, and leaves the rest.
type override struct {
	Count     *int           `yaml:"count"`
	For       *time.Duration `yaml:"for"`
	Hold      *time.Duration `yaml:"hold"`
	EndsAfter *time.Duration `yaml:"ends_after"`
}

type ignore struct {
	Problem model.ProblemName `yaml:"problem"`
	Subject string            `yaml:"subject"`
}

func (f *file) disabled(doc document, sources []string) (off []string, err error) {
	for _, source := range slices.Sorted(maps.Keys(f.Sources)) {
		switch on := f.Sources[source]; {
		case !slices.Contains(sources, source):
			return nil, doc.errorf(at{"sources", source}, "unknown source %q: use one of %s", source, strings.Join(sources, ", "))
		case on == nil:
			return nil, doc.errorf(at{"sources", source}, "expected true or false here")
		case !*on:
			off = append(off, source)
		}
	}
	return off, nil
}

func (f *file) ignored(doc document, problems *catalog.Catalog) (keys []model.Key, err error) {
	for i, rule := range f.Ignore {
		if rule == (ignore{}) {
			return nil, doc.errorf(item("ignore", i), "an ignore rule needs a problem, a subject or both")
		}
		if _, known := problems.Lookup(rule.Problem); !known && rule.Problem != "" {
			return nil, doc.errorf(item("ignore", i, "problem"), "unknown problem %q", rule.Problem)
		}
		keys = append(keys, model.Key(rule))
	}
	return keys, nil
}

func (f *file) checkLists(doc document) error {
	for i, unit := range f.Units {
		if unit == "" || strings.ContainsAny(unit, " /*") {
			return doc.errorf(item("units", i), "%q is not the name of a unit", unit)
		}
	}
	for i, logFile := range f.LogFiles {
		if !path.IsAbs(logFile) {
			return doc.errorf(item("log_files", i), "%q must be an absolute path on the host", logFile)
		}
	}
	for i, pods := range f.PodLogs {
		if _, err := path.Match(pods, ""); err != nil || strings.Count(pods, "/") != 1 {
			return doc.errorf(item("pod_logs", i), "%q must be NAMESPACE/POD, in which * stands for any text", pods)
		}
	}
	return nil
}

func (f *file) catalog(doc document) (*catalog.Catalog, error) {
	if len(f.Problems) == 0 && len(f.Thresholds) == 0 {
		return catalog.Builtin(), nil
	}
	if len(f.Problems) > maxProblems {
		return nil, doc.errorf(item("problems", maxProblems), "more than %d problems", maxProblems)
	}
	var problems []catalog.Problem
	for _, problem := range catalog.Builtin().Problems() {
		problems = append(problems, *problem)
	}
	builtins := len(problems)
	problems = append(problems, f.Problems...)
	for _, name := range slices.Sorted(maps.Keys(f.Thresholds)) {
		i := slices.IndexFunc(problems, func(p catalog.Problem) bool { return p.Name == name })
		if i < 0 {
			return nil, doc.errorf(at{"thresholds", string(name)}, "unknown problem %q", name)
		}
		f.Thresholds[name].apply(&problems[i].Threshold)
	}
	combined, err := catalog.New(problems)
	if invalid, ok := errors.AsType[*catalog.InvalidError](err); ok {
		if invalid.Index < builtins {
			return nil, doc.errorf(at{"thresholds", string(invalid.Name)}, "%w", err)
		}
		return nil, doc.errorf(item("problems", invalid.Index-builtins), "%w", err)
	}
	return combined, err
}

func (o override) apply(t *catalog.Threshold) {
	set(&t.Count, o.Count)
	set(&t.For, o.For)
	set(&t.Hold, o.Hold)
	set(&t.EndsAfter, o.EndsAfter)
	t.Strict = o.Count != nil || o.For != nil || o.Hold != nil
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func (f *file) matcher(doc document, problems *catalog.Catalog) (*signature.Matcher, error) {
	signatures := signature.Builtin()
	for i, added := range f.Signatures {
		if slices.ContainsFunc(signatures, func(s signature.Signature) bool { return s.Name == added.Name }) {
			return nil, doc.errorf(item("signatures", i, "name"), "the signature name %q is already taken", added.Name)
		}
		if err := added.Verify(problems); err != nil {
			return nil, doc.errorf(item("signatures", i, faultIn(added, problems)...), "%w", err)
		}
		signatures = append(signatures, added)
	}
	return signature.Compile(signatures, problems)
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
