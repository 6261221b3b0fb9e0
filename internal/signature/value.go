package signature

import (
	"fmt"
	"slices"
	"strings"
)

// value is something that a template or a condition reads from a line.
type value struct {
	name string
	// sources are tried in turn until one gives a text.
	sources    []func(*message) string
	usesGroups bool
	// choices lists all that the value can be, if that is a closed set.
	choices []string
}

func (v *value) read(m *message) string {
	for _, source := range v.sources {
		if text := source(m); text != "" {
			return text
		}
	}
	return ""
}

// parseValue reads NAME or NAME|NAME, where each is one of groups, a reader's
// value, or field.KEY for a key of a structured or JSON line.
func parseValue(text string, groups []string) (*value, error) {
	v := &value{name: text}
	for name := range strings.SplitSeq(text, "|") {
		key, isField := strings.CutPrefix(name, "field.")
		known := slices.IndexFunc(readers, func(r reader) bool { return r.name == name })
		switch {
		case isField && key != "":
			v.sources = append(v.sources, func(m *message) string { return m.field(key) })
		case known >= 0:
			v.sources = append(v.sources, readers[known].read)
			if name == text {
				v.choices = readers[known].choices
			}
		case name != "" && slices.Contains(groups, name):
			v.usesGroups = true
			for i, group := range groups {
				if group == name {
					v.sources = append(v.sources, func(m *message) string { return m.group(i) })
				}
			}
		default:
			return nil, fmt.Errorf("unknown value %q: use a named group of the pattern, field.KEY or one of %v", name, readerNames())
		}
	}
	return v, nil
}
