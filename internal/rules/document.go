package rules

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is a parsed file, which knows the line of everything in it.
type document struct {
	name string
	root *yaml.Node
}

// at is a place in the document: keys of mappings and indexes of lists.
type at []string

func item(list string, index int, rest ...string) at {
	return append(at{list, strconv.Itoa(index)}, rest...)
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:unmarshal errors:\s*)?line (\d+): ([^\n]*)`)

// decode fills f from a file, and refuses anything that f has no place for.
func decode[T settingsFile | packFile](from file, f *T) (document, error) {
	doc := document{name: from.Name, root: &yaml.Node{}}
	decoder := yaml.NewDecoder(bytes.NewReader(from.Content))
	var top, second yaml.Node
	if err := decoder.Decode(&top); errors.Is(err, io.EOF) {
		return doc, nil
	} else if err != nil {
		return doc, fmt.Errorf("%w%s", doc.syntax(err), pasteHint(from.Content))
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return doc, doc.syntax(err)
	} else if err == nil && second.Content[0].Tag != "!!null" {
		return doc, doc.errorAt(&second, errors.New("a second YAML document would be ignored"))
	}
	doc.root = top.Content[0]
	// A later format is named as such, before its keys are called unknown.
	if _, stated := doc.find(at{"version"}); stated != nil && stated.Value != strconv.Itoa(version) {
		return doc, doc.errorAt(stated, fmt.Errorf("version %s is not known: this release reads version %d", stated.Value, version))
	}
	if err := doc.check(doc.root, reflect.TypeFor[T]()); err != nil {
		return doc, err
	}
	return doc, doc.syntax(doc.root.Decode(f))
}

func (d document) syntax(err error) error {
	if err == nil {
		return nil
	}
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("%s:%s: %s", d.name, match[1], match[2])
	}
	return fmt.Errorf("%s:1: %s", d.name, strings.TrimPrefix(err.Error(), "yaml: "))
}

// pasteHint names what a paste may have left in a file that does not parse. The
// parser's own message does not, and two of them cannot be seen.
func pasteHint(content []byte) string {
	for i, line := range strings.Split(string(content), "\n") {
		switch unindented := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(unindented, "\t"):
			return fmt.Sprintf(" (line %d is indented with a tab: use spaces)", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf(" (line %d is a Markdown fence: remove it)", i+1)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf(" (line %d has a no-break space: use a plain one)", i+1)
		}
	}
	return ""
}

func (d document) errorAt(node *yaml.Node, err error) error {
	return fmt.Errorf("%s:%d: %w", d.name, max(node.Line, 1), err)
}

func (d document) errorf(place at, format string, args ...any) error {
	nearest, _ := d.find(place)
	return d.errorAt(nearest, fmt.Errorf(format, args...))
}

// find returns the node that names the place, or else the nearest above it, and
// the value there if it exists.
func (d document) find(place at) (nearest, value *yaml.Node) {
	nearest, value = d.root, d.root
	for _, step := range place {
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		parent := value
		value = nil
		for i, child := range parent.Content {
			if parent.Kind == yaml.SequenceNode && strconv.Itoa(i) == step {
				nearest, value = child, child
			} else if parent.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step {
				nearest, value = child, parent.Content[i+1]
			}
		}
		if value == nil {
			break
		}
	}
	return nearest, value
}
