package rules

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// settingsFile is the settings file as written.
type settingsFile struct {
	Version      int                            `yaml:"version"`
	Thresholds   map[model.ProblemName]override `yaml:"thresholds"`
	Sources      map[string]*bool               `yaml:"sources"`
	Ignore       []ignore                       `yaml:"ignore"`
	Maintenance  []Scope                        `yaml:"maintenance"`
	Units        []string                       `yaml:"units"`
	LogFiles     []string                       `yaml:"log_files"`
	PodLogs      []string                       `yaml:"pod_logs"`
	Declarations `yaml:",inline"`
}

// override changes what it states of a problem, and leaves the rest.
type override struct {
	Count     *int           `yaml:"count"`
	For       *time.Duration `yaml:"for"`
	Hold      *time.Duration `yaml:"hold"`
	EndsAfter *time.Duration `yaml:"ends_after"`

	ApplicationSeverity *model.Severity `yaml:"application_severity"`
}

// fill checks the keys that are not a pack's, and puts them into settings.
func (f *settingsFile) fill(doc document, settings *Settings, sources []string) (err error) {
	if err := f.checkLists(doc); err != nil {
		return err
	}
	settings.Units, settings.LogFiles, settings.PodLogs = f.Units, f.LogFiles, f.PodLogs
	if settings.Disabled, err = f.disabled(doc, sources); err != nil {
		return err
	}
	if settings.Maintenance, err = f.maintained(doc); err != nil {
		return err
	}
	settings.Ignore, err = f.ignored(doc, settings.Catalog)
	return err
}

func (f *settingsFile) disabled(doc document, sources []string) (off []string, err error) {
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

func (f *settingsFile) checkLists(doc document) error {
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

func (f *settingsFile) applyThresholds(doc document, all *packSet) error {
	for _, name := range slices.Sorted(maps.Keys(f.Thresholds)) {
		problem := all.problems.find(string(name))
		if problem == nil {
			return doc.errorf(at{"thresholds", string(name)}, "unknown problem %q", name)
		}
		var stated catalog.Threshold
		f.Thresholds[name].apply(&stated)
		if err := stated.Check(); err != nil {
			return doc.errorf(at{"thresholds", string(name)}, "problem %q: %w", name, err)
		}
		f.Thresholds[name].apply(&problem.value.Threshold)
		set(&problem.value.ApplicationSeverity, f.Thresholds[name].ApplicationSeverity)
	}
	return nil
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
