package redact

import "strings"

// field is the name or the value field of a Variable.
type field struct {
	isName, isLowerCase bool
	// key and content are offsets, each of its opening quote if it has one.
	key, content int
	// line is the start of the line if the field is the first thing on it, or -1.
	line int
}

func nextField(text string, i int) (field, bool) {
	for i < len(text) {
		start := i
		if i = skip(text, i, isWord); i == start {
			i++
			continue
		}
		word := text[start:i]
		isName := strings.EqualFold(word, "name")
		if !isName && !strings.EqualFold(word, "value") {
			continue
		}
		quote := quoteAt(text, i)
		separator := skip(text, i+len(quote), isBlank)
		if at(text, separator) != ':' && at(text, separator) != '=' {
			continue
		}
		key := len(strings.TrimSuffix(text[:start], quote))
		return field{
			isName: isName, isLowerCase: isLower(word[0]),
			key: key, content: skip(text, separator+1, isBlank), line: lineOpenedBy(text, key, margins+"#"),
		}, true
	}
	return field{}, false
}

// before returns what stands before the key, white space aside.
func (f field) before(text string) byte {
	return at(text, len(strings.TrimRight(text[:f.key], " \t\r\n"))-1)
}

// standsAsKey tells a key from the end of a sentence, such as "Invalid value:".
func (f field) standsAsKey(text string) bool {
	return f.line >= 0 || f.before(text) == '{' || f.before(text) == ','
}

func (f field) opensItem(text string) bool {
	return f.before(text) == '{' || strings.HasSuffix(text[:f.key], "- ")
}

// lineAbove is empty unless the field is the first thing on its line.
func (f field) lineAbove(text string) string {
	above := text[:max(f.line-1, 0)]
	return above[strings.LastIndexByte(above, '\n')+1:]
}

// opensHunk reports whether a diff has cut the field off from its item's name.
func (f field) opensHunk(text string) bool {
	return strings.HasPrefix(f.lineAbove(text), "@@ ") && !f.opensItem(text)
}

func (f field) replacesLineAbove(text string) bool {
	return strings.HasPrefix(f.lineAbove(text), "-") && text[f.line] == '+'
}

// follows reports whether the field is in one item with the one that ends at end.
func (f field) follows(text string, end int) bool {
	if end > f.key || f.opensItem(text) {
		return false
	}
	if f.line >= 0 {
		return strings.Count(text[end:f.key], "\n") == 1
	}
	for end += len(quoteAt(text, end)); end < f.key; end++ {
		if strings.HasPrefix(text[end:], `\n`) { // YAML inside a quoted string
			end++
		} else if text[end] != ',' && !isBlank(text[end]) {
			return false
		}
	}
	return true
}

// name reads a name field's content.
func (f field) name(text string) (name string, end int) {
	start := f.content + len(quoteAt(text, f.content))
	end = skip(text, start, isWord)
	return text[start:end], end
}

// value returns the bounds of a value field's content without its quotes, and
// whether its notation lets it hold other variables.
func (f field) value(text string, printed bool) (start, end int, nests bool) {
	start = f.content
	quote := quoteAt(text, start)
	switch {
	case printed:
		return start, start + len(printedValue(text[start:])), true
	case f.line >= 0:
		end = scalarEnd(text, start, f.key-f.line)
		if quote != "" {
			if length := QuotedLength(text[start+len(quote):end], quote); length >= 0 {
				start += len(quote)
				end = start + length
			}
		}
		return start, end, true
	case quote == "" && f.standsAsKey(text):
		// What opens an object ends at the next one, or deep nesting would be read over and over.
		opens := at(text, start) == '{' || at(text, start) == '['
		end = start
		if opens {
			end++
		}
		end = skip(text, end, func(b byte) bool { return b != ',' && b != '}' && !isBreak(b) && (b != '{' || !opens) })
		return start, start + len(strings.TrimRight(text[start:end], " \t")), opens
	}
	start, end = valueAt(text, start, ",}")
	return start, end, quote != ""
}

// printedValue returns the value with which rest begins. Go prints it unquoted, as
// when the kubelet cannot start a container, so only what follows shows its end.
func printedValue(rest string) string {
	rest, _, _ = strings.Cut(rest, "{Name:")
	value, _, found := strings.Cut(firstLine(rest), "ValueFrom:")
	if !found { // A probe's header has no such field.
		value, _, _ = strings.Cut(value, ",}")
	}
	return strings.TrimSuffix(strings.TrimSuffix(value, " "), ",")
}
