package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// locator finds the file's line for a word of a command. The kubelet's decoder
// keeps no positions, so the text is parsed a second time for them.
type locator struct {
	lines []string
	// spec is nil for the rare JSON that is not also YAML.
	spec *yaml.Node
}

func newLocator(text string) *locator {
	l := &locator{lines: strings.Split(text, "\n")}
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) == nil {
		l.spec = field(item(&root, 0), "spec")
	}
	return l
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// field returns the last value for key, as that is the one the kubelet takes.
func field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil {
		return nil
	}
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if mapping.Content[i].Value == key {
			return resolve(mapping.Content[i+1])
		}
	}
	return nil
}

func item(sequence *yaml.Node, index int) *yaml.Node {
	if sequence == nil || index >= len(sequence.Content) {
		return nil
	}
	return resolve(sequence.Content[index])
}

// words places the elements of a container's command or args.
func (l *locator) words(values []string, list *yaml.Node) []word {
	words := make([]word, len(values))
	for i, value := range values {
		w := word{text: value, outline: value, context: value, expands: strings.HasPrefix(value, "$(")}
		if node := item(list, i); node != nil {
			w.line, w.verbatim = node.Line, node.Style&yaml.LiteralStyle != 0
		} else {
			w.line = l.search(1, firstToken(value), 0)
		}
		words[i] = w
	}
	return words
}

// lineIn returns the file's line for an offset into a script.
func (l *locator) lineIn(script *word, offset int) int {
	before := script.text[:offset]
	if script.verbatim {
		return script.line + 1 + strings.Count(before, "\n")
	}
	// Quoting and folding move line breaks, but leave a flag's name as it is.
	token := firstToken(strings.TrimLeft(script.text[offset:], "\\ \"'"))
	return l.search(script.line, token, strings.Count(before, token))
}

// search finds token from a line on, after skipping some occurrences. Without a
// match it returns the line that it started from.
func (l *locator) search(from int, token string, skip int) int {
	if token == "" || len(l.lines) <= 2 {
		return from
	}
	for i := max(from, 1) - 1; i < len(l.lines); i++ {
		if skip -= strings.Count(l.lines[i], token); skip < 0 {
			return i + 1
		}
	}
	return from
}

func firstToken(text string) string {
	if end := strings.IndexAny(text, " \t\r\n\"'\\$<>&"); end >= 0 {
		return text[:end]
	}
	return text
}
