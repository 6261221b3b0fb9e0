package signature

import (
	"errors"
	"fmt"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Verify checks that the signature is well formed, that each of its examples
// matches and fills its templates, and that no harmless line matches.
func (s Signature) Verify(problems *catalog.Catalog) error {
	matcher, err := Compile([]Signature{s}, problems)
	if err != nil {
		return err
	}
	var faults []error
	for _, example := range s.Examples {
		if err := matcher.verifyExample(s.lineOf(example)); err != nil {
			faults = append(faults, fmt.Errorf("signature %q: example %q: %w", s.Name, example, err))
		}
	}
	for _, harmless := range s.Harmless {
		matcher.Match(s.lineOf(harmless), func(o model.Observation) {
			if o.Origin().Signature != "" {
				faults = append(faults, fmt.Errorf("signature %q: harmless line %q matches", s.Name, harmless))
			}
		})
	}
	return errors.Join(faults...)
}

func (s Signature) lineOf(text string) *model.Line {
	line := &model.Line{Text: []byte(text), Unit: s.Log, Source: s.Log}
	if len(s.Writers) > 0 {
		line.Writer = s.Writers[0]
	}
	return line
}

// verifyExample says why the matcher's only rule does not fit a line.
func (m *Matcher) verifyExample(line *model.Line) error {
	if !m.MayMatch(line.Text) {
		return errors.New("it holds none of the literals")
	}
	var msg message
	msg.reset(line)
	only := m.rules[0]
	if reason := only.refusal(&msg); reason != "" {
		return errors.New(reason)
	}
	for _, t := range []template{only.subject, only.summary, only.lasted} {
		if name := t.missing(&msg); name != "" {
			return fmt.Errorf("it gives no value for {%s}", name)
		}
	}
	if !only.observe(&msg, func(model.Observation) {}) {
		return errors.New("it does not say which component or container it is about")
	}
	return nil
}
