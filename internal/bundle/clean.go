package bundle

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/allowlist"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// cleaned returns a copy of value with every string cleaned, so that a field that
// is added later is covered too. A string that needs no cleaning is shared.
func cleaned[T any](filter *allowlist.Filter, value T) T {
	clean(filter, reflect.ValueOf(&value).Elem(), "")
	return value
}

func clean(filter *allowlist.Filter, value reflect.Value, field string) {
	switch {
	case !value.CanSet():
	case value.Type() == reflect.TypeFor[string](): // Other kinds of string are nodediag's own words.
		value.SetString(cleanField(filter, field, safetext.Full(value.String())))
	case value.Type() == reflect.TypeFor[model.Evidence]():
		value.Set(reflect.ValueOf(cleanEvidence(filter, value.Interface().(model.Evidence))))
	case value.Kind() == reflect.Struct:
		if finding, ok := value.Addr().Interface().(*model.Finding); ok {
			cleanQuotes(filter, finding)
		}
		for i := range value.NumField() {
			clean(filter, value.Field(i), value.Type().Field(i).Name)
		}
	case value.Kind() == reflect.Pointer && !value.IsNil():
		target := reflect.New(value.Type().Elem())
		target.Elem().Set(value.Elem())
		clean(filter, target.Elem(), field)
		value.Set(target)
	case value.Kind() == reflect.Slice && value.Len() > 0:
		value.Set(reflect.AppendSlice(reflect.Zero(value.Type()), value))
		for i := range value.Len() {
			clean(filter, value.Index(i), field)
		}
	}
}

func cleanField(filter *allowlist.Filter, field, text string) string {
	switch field {
	case "ID", "CausedBy", "Node", "Kind", "State", "Name", "Probe":
		return text // To change these would be to change the findings.
	case "Subject", "Summary", "Advice", "Reason", "Path", "Directory", "Pod", "Container", "Program":
		return filter.Sentence(text)
	case "Edit":
		return filter.Diff(text)
	case "Command":
		return filter.Command(text)
	}
	return filter.Log(text)
}

// cleanQuotes treats what a finding's sentences quote from the node as the log that
// it came from.
func cleanQuotes(filter *allowlist.Filter, f *model.Finding) {
	clean := func(full, public string) string {
		first, last := strings.Index(public, safetext.Withheld), strings.LastIndex(public, safetext.Withheld)
		if first < 0 {
			return full
		}
		before, after := public[:first], public[last+len(safetext.Withheld):]
		quoted, hasBefore := strings.CutPrefix(full, before)
		quoted, hasAfter := strings.CutSuffix(quoted, after)
		if !hasBefore || !hasAfter {
			return filter.Log(full)
		}
		return before + filter.Log(quoted) + after
	}
	f.Summary, f.Advice = clean(f.Summary, f.Public.Summary), slices.Clone(f.Advice)
	for i := range min(len(f.Advice), len(f.Public.Advice)) {
		f.Advice[i] = clean(f.Advice[i], f.Public.Advice[i])
	}
	f.Public = model.Wording{} // It is not written.
}

// probeSource is the source of evidence that reads "liveness probe, ...: COMMAND".
const probeSource = "pod spec"

func cleanEvidence(filter *allowlist.Filter, e model.Evidence) model.Evidence {
	e.Text = withoutCutWords(safetext.Full(e.Text))
	file, isPodLog := crilog.ParsePath(e.Source)
	switch lead, command, isCommand := commandIn(e); {
	case isCommand:
		e.Text = lead + filter.Command(command)
	case e.Kind == model.DiffEvidence:
		e.Text = filter.Diff(e.Text)
	case isPodLog:
		e.Text = logCleaner(filter, file.Container)(e.Text)
	case e.Kind == model.CommandEvidence && !strings.HasPrefix(e.Source, "journal") && !strings.HasPrefix(e.Source, "/var/log/") && path.Ext(e.Source) != ".log":
		e.Text = filter.Manifest(e.Text)
	default:
		e.Text = filter.Log(e.Text)
	}
	e.Source = filter.Sentence(e.Source)
	return e
}

// withoutCutWords drops the words around the place where a long text has lost its
// middle, since half a secret would not be recognised.
func withoutCutWords(text string) string {
	const shortestCut = 390
	if len(text) < shortestCut || !strings.Contains(text, "...") {
		return text
	}
	return cutWords().ReplaceAllLiteralString(text, "...")
}

var cutWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\s"]*\.\.\.[^\s"]*`) })

// commandIn returns the command line of a process or a probe, if e is one.
func commandIn(e model.Evidence) (lead, command string, found bool) {
	if e.Kind != model.CommandEvidence || e.Source != probeSource && !strings.HasPrefix(e.Source, "/proc/") {
		return "", "", false
	}
	if i := strings.Index(e.Text, ": "); i >= 0 && e.Source == probeSource {
		return e.Text[:i+len(": ")], e.Text[i+len(": "):], true
	}
	return "", e.Text, true
}

// learnFromAgent notes the values in edits and command lines, which may be in no
// manifest on the node.
func (a *archive) learnFromAgent(contents *Contents) {
	learn := func(e model.Evidence) {
		if _, command, found := commandIn(e); found {
			a.filter.LearnCommand(command)
		} else if e.Kind == model.DiffEvidence {
			a.filter.LearnDiff(e.Text)
		}
	}
	for _, process := range contents.Processes {
		a.filter.Keep(process.Container)
		a.filter.LearnCommand(process.Command)
	}
	for _, file := range contents.Inventory.Files {
		a.filter.LearnDiff(file.Edit)
	}
	for _, r := range []*model.Report{&contents.Report, &contents.History} {
		for i := range r.Findings {
			for _, e := range r.Findings[i].Evidence {
				learn(e)
			}
		}
		for _, event := range slices.Backward(r.Events) {
			if event.Evidence != nil {
				learn(*event.Evidence)
			}
		}
	}
}
