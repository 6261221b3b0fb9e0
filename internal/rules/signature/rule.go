package signature

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// rule is a signature that is ready to run.
type rule struct {
	Signature
	meaning meaning
	weight  model.Weight
	// usualSeverity is the signature's, or else its problem's.
	usualSeverity model.Severity
	// pattern compiles at first use, which for most rules is never.
	pattern func() *regexp.Regexp
	groups  []string
	when    []condition

	subject, summary, lasted template
	reason                   *value
}

// meaning is what one line can say only once.
type meaning struct {
	problem, recovery model.ProblemName
	event             model.EventKind
	component         model.Component
}

func compileRule(s Signature, problems *catalog.Catalog) (*rule, error) {
	s.Examples, s.Harmless = nil, nil
	r := &rule{Signature: s}
	if s.Name == "" {
		return nil, errors.New("name is missing")
	}
	if err := r.compileMeaning(problems); err != nil {
		return nil, err
	}
	if err := r.compileTests(); err != nil {
		return nil, err
	}
	if err := r.compileResult(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *rule) compileMeaning(problems *catalog.Catalog) error {
	stated := slices.DeleteFunc([]bool{r.Problem != "", r.Recovery != "", r.Event != "", r.Identity},
		func(set bool) bool { return !set })
	if len(stated) != 1 {
		return errors.New("give exactly one of problem, recovery, event and identity")
	}
	r.meaning = meaning{problem: r.Problem, recovery: r.Recovery, event: r.Event}
	if name := r.Problem + r.Recovery; name != "" {
		problem, ok := problems.Lookup(name)
		if !ok {
			return fmt.Errorf("unknown problem %q", name)
		}
		r.usualSeverity = problem.Severity
		if r.Severity != 0 {
			r.usualSeverity = r.Severity
		}
		if r.Summary == "" && r.Problem != "" {
			r.summary = template{{parts: []part{{text: problem.Title}}}}
		}
	}
	for _, cause := range r.OnlyBecause {
		_, isProblem := problems.Lookup(model.ProblemName(cause))
		if _, isComponent := problems.Component(model.Component(cause)); !isProblem && !isComponent {
			return fmt.Errorf("only_because: unknown problem or component %q", cause)
		}
	}
	if err := problems.CheckComponents(append(slices.Clip(r.Writers), r.Component)...); err != nil {
		return err
	}
	if r.Event != "" {
		r.meaning.component = r.Component
		return oneOf("event", r.Event, model.Boot, model.Shutdown, model.ManifestAdded, model.ManifestChanged,
			model.ManifestRemoved, model.Started, model.Stopped, model.Crashed, model.Ready)
	}
	return nil
}

func (r *rule) compileTests() error {
	if r.Log != "" && (len(r.Writers) > 0 || !r.ReadsFile() && strings.ContainsAny(r.Log, " /*")) {
		return errors.New("log is a unit's name or an absolute path, and takes the place of writers")
	}
	if len(r.Literals) == 0 {
		return errors.New("literals is missing: give a text that every such line holds")
	}
	for _, literal := range r.Literals {
		if len(literal) < shortestLiteral || strings.Contains(literal, "\n") {
			return fmt.Errorf("literal %q: use one line of at least %d bytes", literal, shortestLiteral)
		}
	}
	if slices.Contains(r.Require, "") || slices.Contains(r.Unless, "") {
		return errors.New("require and unless cannot hold an empty text")
	}
	if r.Pattern != "" {
		parsed, err := syntax.Parse(r.Pattern, syntax.Perl)
		if err != nil {
			return fmt.Errorf("pattern: %w", err)
		}
		r.groups = parsed.CapNames()
		r.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(r.Pattern) })
	}
	for _, text := range r.When {
		parsed, err := parseCondition(text, r.groups)
		if err != nil {
			return fmt.Errorf("when %q: %w", text, err)
		}
		r.when = append(r.when, parsed)
	}
	return nil
}

func (r *rule) compileResult() error {
	for _, t := range []struct {
		key, text string
		into      *template
	}{{"subject", r.Subject, &r.subject}, {"summary", r.Summary, &r.summary}, {"lasted", r.Lasted, &r.lasted}} {
		if t.text == "" {
			continue
		}
		parsed, err := parseTemplate(t.text, r.groups)
		if err != nil {
			return fmt.Errorf("%s: %w", t.key, err)
		}
		*t.into = parsed
	}
	r.summary.publish(r.subject)
	if r.Reason != "" {
		var err error
		if r.reason, err = parseValue(r.Reason, r.groups); err != nil {
			return fmt.Errorf("reason: %w", err)
		}
	}
	switch r.Weight {
	case "proof":
		r.weight = model.Proof
	case "preface":
		r.weight = model.Preface
	case "hint":
		r.weight = model.Hint
	}
	return errors.Join(
		oneOf("weight", r.Weight, "sign", "proof", "hint", "preface"),
		oneOf("about", r.About, AboutContainer, AboutPods, AboutWriter, AboutUnit),
		oneOf("evidence", r.Evidence, model.CommandEvidence),
	)
}

func oneOf[T ~string](key string, value T, allowed ...T) error {
	if value != "" && !slices.Contains(allowed, value) {
		return fmt.Errorf("unknown %s %q: use one of %v", key, value, allowed)
	}
	return nil
}

func (r *rule) reads(line *model.Line) bool {
	switch writer := line.Writer; {
	case r.ReadsFile():
		// In an archive the file may lie anywhere.
		return path.Base(line.Source) == path.Base(r.Log)
	case r.Log != "":
		return model.ProgramOf(line.Unit) == model.ProgramOf(r.Log)
	case writer == "" || writer == model.AllInOne:
		return true
	case len(r.Writers) == 0:
		return writer != model.Application && writer != model.Agent
	}
	return slices.Contains(r.Writers, line.Writer)
}

// refusal says why a line that holds one of the rule's literals does not match,
// or nothing if it does.
func (r *rule) refusal(m *message) string {
	whole := m.focus(r.Quoted)
	switch {
	case !whole && !containsAny(m.text, r.Literals):
		return "the literal is in text that the line only quotes: set quoted"
	case len(r.Require) > 0 && !containsAny(m.text, r.Require):
		return "it holds nothing from require"
	case containsAny(m.text, r.Unless):
		return "it holds a text from unless"
	}
	// Conditions are cheaper than a pattern, so those that can go first do.
	if failed := r.failedCondition(m, false); failed != "" {
		return failed
	}
	if r.pattern != nil {
		if m.groups = r.pattern().FindStringSubmatchIndex(m.text); m.groups == nil {
			return "the pattern does not match"
		}
	}
	return r.failedCondition(m, true)
}

func (r *rule) failedCondition(m *message, onGroups bool) string {
	for i := range r.when {
		if c := &r.when[i]; c.value.usesGroups == onGroups && !c.holds(m) {
			return c.refusal
		}
	}
	return ""
}

// group returns the text of the rule's named group in the current match.
func (r *rule) group(m *message, name string) string {
	for i, known := range r.groups {
		if known == name {
			if text := m.group(i); text != "" {
				return text
			}
		}
	}
	return ""
}
