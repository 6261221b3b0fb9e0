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
	sources    []valueSource
	usesGroups bool
	// choices lists all that the value can be, if that is a closed set.
	choices []string
}

// valueSource is one place in a line where a value may be.
type valueSource struct {
	read func(*message) string
	// public says that it gives a name or a figure, and never free text.
	public bool
}

// publicNames are the groups and fields that hold a name or a figure. Any other
// may hold anything, so a summary quotes it.
var publicNames = strings.Fields(`
	address asked call cgroup checks conditions config container device flag member name namespace node offered
	operator path peer pod port process program resource socket space state task unit user webhook
	age delay drift end late limit nodes now percent period revision seconds start time
	field.node field.path field.pod field.resourceName field.remote-peer-id field.clock-drift field.exceeded-duration`)

func (v *value) read(m *message) string {
	text, _ := v.find(m)
	return text
}

func (v *value) find(m *message) (text string, public bool) {
	for _, source := range v.sources {
		if text := source.read(m); text != "" {
			return text, source.public
		}
	}
	return "", false
}

// parseValue reads NAME or NAME|NAME, where each is one of groups, a reader's
// value, or field.KEY for a key of a structured or JSON line.
func parseValue(text string, groups []string) (*value, error) {
	v := &value{name: text}
	for name := range strings.SplitSeq(text, "|") {
		key, isField := strings.CutPrefix(name, "field.")
		known := slices.IndexFunc(readers, func(r reader) bool { return r.name == name })
		public := slices.Contains(publicNames, name)
		switch {
		case isField && key != "":
			v.sources = append(v.sources, valueSource{func(m *message) string { return m.field(key) }, public})
		case known >= 0:
			v.sources = append(v.sources, valueSource{readers[known].read, !slices.Contains(freeText, name)})
			if name == text {
				v.choices = readers[known].choices
			}
		case name != "" && slices.Contains(groups, name):
			v.usesGroups = true
			for i, group := range groups {
				if group == name {
					v.sources = append(v.sources, valueSource{func(m *message) string { return m.group(i) }, public})
				}
			}
		default:
			return nil, fmt.Errorf("unknown value %q: use a named group of the pattern, field.KEY or one of %v", name, readerNames())
		}
	}
	return v, nil
}
