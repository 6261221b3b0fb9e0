package signature

import (
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// valueLimit is how many bytes of one value go into a subject or a summary.
const valueLimit = 240

// template is text with values from the line in it.
type template []section

// section is a run of parts. An optional one stood in square brackets.
type section struct {
	parts    []part
	optional bool
}

// part is plain text, then a value if there is one.
type part struct {
	text  string
	value *value
}

// publish marks the values that the subject uses as names in t too.
func (t template) publish(subject template) {
	for v := range t.values() {
		for shown := range subject.values() {
			if shown.name == v.name {
				for i := range v.sources {
					v.sources[i].public = true
				}
			}
		}
	}
}

func (t template) values() iter.Seq[*value] {
	return func(yield func(*value) bool) {
		for _, s := range t {
			for _, p := range s.parts {
				if p.value != nil && !yield(p.value) {
					return
				}
			}
		}
	}
}

func parseTemplate(text string, groups []string) (template, error) {
	var t template
	for text != "" {
		var body string
		optional := text[0] == '['
		if optional {
			var closed bool
			if body, text, closed = strings.Cut(text[1:], "]"); !closed {
				return nil, errors.New("a [ is never closed")
			}
		} else {
			body = before(text, "[")
			text = text[len(body):]
		}
		parts, err := parseParts(body, groups)
		if err != nil {
			return nil, err
		}
		t = append(t, section{parts, optional})
	}
	return t, nil
}

func parseParts(text string, groups []string) ([]part, error) {
	var parts []part
	for {
		plain, rest, opened := strings.Cut(text, "{")
		if !opened {
			return append(parts, part{text: plain}), nil
		}
		name, rest, closed := strings.Cut(rest, "}")
		if !closed {
			return nil, errors.New("a { is never closed")
		}
		v, err := parseValue(name, groups)
		if err != nil {
			return nil, err
		}
		parts, text = append(parts, part{plain, v}), rest
	}
}

// fill gives the template's text for a line, in memory of its own.
func (t template) fill(m *message) string { return safetext.Full(t.sentence(m)) }

// sentence is fill with the line's free text marked as quoted.
func (t template) sentence(m *message) string {
	if len(t) == 1 && len(t[0].parts) == 1 {
		return t[0].parts[0].text
	}
	var space [256]byte
	out := space[:0]
	for _, s := range t {
		start := len(out)
		for _, p := range s.parts {
			out = append(out, p.text...)
			if p.value == nil {
				continue
			}
			text, public := p.value.find(m)
			if text == string(model.AllInOne) {
				text = "" // That word is ours, and means nothing to a reader.
			}
			if text == "" && s.optional {
				out = out[:start]
				break
			}
			if text = presentable(text); !public {
				text = safetext.Quote(text)
			}
			out = append(out, text...)
		}
	}
	return string(out)
}

// missing names the first value that the template needs and the line lacks.
func (t template) missing(m *message) string {
	for _, s := range t {
		for _, p := range s.parts {
			if !s.optional && p.value != nil && p.value.read(m) == "" {
				return p.value.name
			}
		}
	}
	return ""
}

// presentable bounds and escapes a value, and takes the nanoseconds off a duration.
func presentable(text string) string {
	if strings.Contains(text, ".") {
		if d, ok := parseDuration(text); ok {
			switch {
			case d >= 10*time.Second:
				return d.Round(time.Second).String()
			case d >= time.Second:
				return d.Round(100 * time.Millisecond).String()
			case d >= time.Millisecond:
				return d.Round(time.Millisecond).String()
			}
		}
	}
	return safetext.Line(safetext.Truncate(text, valueLimit))
}

// parseDuration is time.ParseDuration, but spares most other text the cost of an error.
func parseDuration(text string) (time.Duration, bool) {
	if text == "" || !isDigit(text[0]) || !strings.ContainsAny(text[len(text)-1:], "smh") {
		return 0, false
	}
	d, err := time.ParseDuration(text)
	return d, err == nil
}
