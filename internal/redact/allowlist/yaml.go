package allowlist

import (
	"slices"
	"strings"
)

// maxDepth bounds the keys that are kept track of. A pod's go some ten deep.
const maxDepth = 64

// yamlReader finds the scalars of YAML or JSON, and the key that each is under.
// Where it is misled, a scalar is under no key that it knows, and is dropped.
type yamlReader struct {
	*pass
	// keys are those that enclose the current place, outermost first.
	keys []key
	// brackets is how many [ and { are open.
	brackets int
	// line is where the current line starts.
	line int
	// afterKey and afterDash say what the previous token was.
	afterKey, afterDash bool
	// name is that of the current list item, such as a variable.
	name string
}

type key struct {
	text             string
	column, brackets int
}

func (p *pass) manifest() {
	r := yamlReader{pass: p}
	for i := 0; i < len(p.text); {
		i = r.token(i)
	}
}

// token reads what begins at i, and returns where it ends.
func (r *yamlReader) token(i int) int {
	switch b := r.text[i]; {
	case b == '\n' || b == '\r':
		r.line, r.afterKey, r.afterDash = i+1, false, false
	case b == ' ' || b == '\t':
	case b == '#':
		end, flag := r.lineEnd(i, len(r.text)), r.flag
		start, _ := r.trim(i, end, "#!", "")
		r.flag = ""
		r.words(start, end)
		r.flag = flag
		return end
	case b == '-' && r.isSpace(i+1) && !r.afterKey:
		r.leave(i - r.line + 1) // A list may be level with its key.
		r.afterDash, r.name = true, ""
	case b == '{' || b == '[' && !strings.HasPrefix(r.text[i:], mark):
		r.brackets, r.afterKey, r.afterDash, r.name = r.brackets+1, false, false, ""
	case b == '}' || b == ']' || b == ',':
		r.closeEntry()
		if b != ',' {
			r.brackets, r.name = max(r.brackets-1, 0), ""
		}
	default:
		return r.scalar(i)
	}
	return i + 1
}

func (r *yamlReader) isSpace(i int) bool { return i >= len(r.text) || r.text[i] <= ' ' }

// leave forgets the keys that do not enclose a token in this column.
func (r *yamlReader) leave(column int) {
	for r.brackets == 0 && len(r.keys) > 0 && r.owner().column >= column {
		r.keys = r.keys[:len(r.keys)-1]
	}
}

// closeEntry forgets the keys within the innermost bracket.
func (r *yamlReader) closeEntry() {
	for r.brackets > 0 && r.owner().brackets >= r.brackets {
		r.keys = r.keys[:len(r.keys)-1]
	}
	r.afterKey = false
}

func (r *yamlReader) owner() key { return r.enclosing(0) }

func (r *yamlReader) enclosing(levels int) key {
	if levels >= len(r.keys) {
		return key{column: -1}
	}
	return r.keys[len(r.keys)-1-levels]
}

func (r *yamlReader) scalar(i int) int {
	start, end, next := r.quoted(i)
	if start == i {
		end = r.plainEnd(i)
		next = end
	}
	colon := next
	for colon < len(r.text) && r.text[colon] == ' ' {
		colon++
	}
	hasColon := colon < len(r.text) && r.text[colon] == ':'
	// In a list of arguments, what looks like a key is an argument with a colon.
	if hasColon && !r.afterKey && isKeyName(r.text[start:end]) && (!r.afterDash || !isCommandKey(r.owner().text)) {
		r.enter(r.text[start:end], i-r.line)
		return colon + 1
	}
	if hasColon && start == i {
		end = r.valueEnd(i)
		next = end
	}
	if !r.afterKey {
		r.leave(i - r.line + 1)
	}
	if start == i && isBlockHeader(r.text[start:end]) {
		return r.block(next)
	}
	r.content(start, end)
	r.afterKey, r.afterDash = false, false
	return next
}

func (r *yamlReader) enter(text string, column int) {
	r.leave(column)
	r.closeEntry()
	r.keys = append(r.keys[:min(len(r.keys), maxDepth)], key{text, column, r.brackets})
	r.afterKey, r.afterDash, r.flag = true, false, ""
	if text != "value" {
		r.name = ""
	}
	r.keep(text)
}

// quoted returns what the quotes at i enclose, and where they end. Without a quote
// all three are i. One that is never closed runs to the end of the text.
func (r *yamlReader) quoted(i int) (start, end, next int) {
	quote := r.text[i]
	if quote != '"' && quote != '\'' {
		return i, i, i
	}
	for end = i + 1; end < len(r.text); end++ {
		switch b := r.text[end]; {
		case b == '\\' && quote == '"', b == '\'' && quote == b && strings.HasPrefix(r.text[end:], "''"):
			end++
		case b == quote:
			return i + 1, end, end + 1
		}
	}
	return i + 1, len(r.text), len(r.text)
}

// plainEnd returns the end of an unquoted key, or else of the value.
func (r *yamlReader) plainEnd(i int) int { return r.scan(i, !r.afterKey) }

func (r *yamlReader) valueEnd(i int) int { return r.scan(i, false) }

func (r *yamlReader) scan(i int, mayBeKey bool) int {
	end := i
	for ; end < len(r.text); end++ {
		b := r.text[end]
		if strings.HasPrefix(r.text[end:], mark) {
			end += len(mark) - 1
		} else if end > i && (b == '\n' || b == '\r' || b == '#' && r.isSpace(end-1) ||
			mayBeKey && b == ':' && r.isSpace(end+1) || r.brackets > 0 && strings.IndexByte(",]}", b) >= 0) {
			break
		}
	}
	return i + len(strings.TrimRight(r.text[i:end], " \t"))
}

func isBlockHeader(text string) bool {
	return text != "" && len(text) <= len("|2-") && (text[0] == '|' || text[0] == '>') && strings.Trim(text[1:], "+-123456789") == ""
}

// block reads the lines after a | or >: those that are indented further than its key.
func (r *yamlReader) block(i int) int {
	column := r.owner().column
	if !r.afterKey {
		column = r.indent(r.line)
	}
	end := r.lineEnd(i, len(r.text))
	for end < len(r.text) {
		stop := r.lineEnd(end+1, len(r.text))
		if indent := r.indent(end + 1); end+1+indent < stop && indent <= column {
			break
		}
		end = stop
	}
	r.afterKey, r.afterDash, r.name = false, false, ""
	r.content(i, end)
	return end
}

func (r *yamlReader) indent(line int) int {
	return len(r.text) - line - len(strings.TrimLeft(r.text[line:], " \t"))
}

// content judges a scalar by the key that it is under.
func (r *yamlReader) content(start, end int) {
	text, owner, name := r.text[start:end], r.owner().text, r.name
	r.name = ""
	switch {
	case text == "---" || text == "...":
	case (r.afterKey || isListField(owner)) && r.isField(owner) && isFieldValue(owner, text):
		r.keep(text)
		if owner == "name" {
			r.name = text
		}
	case isCommandKey(owner):
		r.argument(start, end, owner == "command")
	case owner == "env" || owner == "name":
		r.argument(start, end, false)
	case owner == "" || strings.Contains(text, "\n") && r.isField(owner):
		// The key is out of sight, or a quote was left open and this is the rest of the file.
		r.words(start, end)
	case owner == "value":
		r.lines(name, start, end)
	default:
		r.lines(owner, start, end)
	}
}

// isField reports whether key is one of a pod's own here, and not the name of a
// variable or an annotation that happens to be the same.
func (r *yamlReader) isField(key string) bool {
	switch parent := r.enclosing(1).text; {
	case parent == "env" || parent == "httpHeaders":
		return key == "name"
	case parent == "annotations":
		return isKubernetesKey(key)
	case !strings.HasSuffix(parent, "Ref") && r.isWithin("env", "value", "annotations", "options", "httpHeaders"):
		return false
	case key == "key":
		return parent == "tolerations" || parent == "items" || parent == "matchExpressions" || strings.HasSuffix(parent, "KeyRef")
	}
	return fields()[key] || isKubernetesKey(key)
}

func (r *yamlReader) isWithin(names ...string) bool {
	return slices.ContainsFunc(r.keys, func(k key) bool { return slices.Contains(names, k.text) })
}

// lines judges each line of a value as a whole.
func (r *yamlReader) lines(name string, start, end int) {
	for start < end {
		stop := r.lineEnd(start, end)
		from, to := r.trim(start, stop, " \t", " \t")
		r.variable(name, from, to)
		start = stop + 1
	}
}
