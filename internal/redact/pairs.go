package redact

import "strings"

// pair deals with an environment variable as Kubernetes writes it: a name
// field, whose content starts at i, and a value field beside it.
func (s *scanner) pair(key, i int) {
	text := s.text
	i = skip(text, i, isBlank)
	i += len(quoteAt(text, i))
	end := skip(text, i, isWord)
	if !IsSecretName(text[i:end]) {
		return
	}
	end += len(quoteAt(text, end))
	s.valueBefore(key)

	// On one line: JSON, flow YAML, or Go's form of an EnvVar.
	next := skip(text, end, func(b byte) bool { return b == ',' || isBlank(b) })
	for at(text, next) == '\\' && at(text, next+1) == 'n' {
		next = skip(text, next+2, isBlank)
	}
	if value := valueField(text, next); value >= 0 {
		s.inlineValue(value)
		return
	}
	// Below it. A diff shows the old and the new value, and perhaps a new name.
	const names = 2
	for line, seen := nextLine(text, end), 1; line < len(text) && lineOpenedAt(text, key) >= 0; {
		reached, found := s.valueLine(line)
		if !found {
			renamed := text[line] == '+' && strings.Contains(firstLine(text[line:]), "name:")
			if seen++; !renamed || seen > names {
				return
			}
		}
		line = nextLine(text, reached)
	}
}

// valueField returns where the content of a value field at i starts, or -1.
func valueField(text string, i int) int {
	i += len(quoteAt(text, i))
	end := skip(text, i, isLetter)
	colon := skip(text, end+len(quoteAt(text, end)), isBlank)
	if !strings.EqualFold(text[i:end], "value") || at(text, colon) != ':' && at(text, colon) != '=' {
		return -1
	}
	if isBlank(at(text, colon+1)) && !strings.HasPrefix(text[colon+2:], "ValueFrom:") {
		return skip(text, colon+1, isBlank)
	}
	return colon + 1
}

func (s *scanner) inlineValue(i int) {
	const longest = 4096
	from, to := valueAt(s.text, i, ",}")
	if from == i {
		// Go prints the value unquoted, so only the next field shows its end.
		window := firstLine(s.text[i:min(i+longest, len(s.text))])
		if n := strings.Index(window, "ValueFrom:"); n > 0 {
			to = i + n - 1
		}
	}
	s.hideValue(from, to)
}

// valueLine hides the content of the line if it is a value field.
func (s *scanner) valueLine(line int) (reached int, found bool) {
	key := skipMargin(s.text, line)
	value := valueField(s.text, key)
	if value < 0 {
		return line, false
	}
	return s.fieldContent(value, key-line), true
}

func (s *scanner) fieldContent(i, keyColumn int) (reached int) {
	from, to := valueAt(s.text, i, "")
	if from == i || quoteAt(s.text, to) == "" {
		return s.scalar(i, keyColumn)
	}
	s.hideValue(from, to)
	return to
}

// valueBefore hides a value field that opens the same item as the name at key.
func (s *scanner) valueBefore(key int) {
	const reach = 1024
	text := s.text
	from := max(key-reach, 0)
	item := text[from:key]
	opener := strings.LastIndexAny(item, "{}")
	if dash := strings.LastIndex(item, "- value:"); dash > opener && strings.Count(item[dash:], "\n") == 1 {
		if line := lineOpenedAt(text, key); line < 0 || listItem(text, line) >= 0 {
			return
		}
		opener = dash
	} else if opener < 0 || item[opener] != '{' {
		return
	}
	first := skip(text, from+opener+1, func(b byte) bool { return b <= ' ' })
	if value := valueField(text, first); value >= 0 && value < key {
		start, end := valueAt(text[:key], value, ",")
		if start == value && item[opener] == '-' {
			end = min(lineEnd(text, value), key)
		}
		s.hideValue(start, end)
	}
}

// namelessValue hides a value field at the top of a diff's hunk, whose name is
// out of sight and may be that of a secret.
func (s *scanner) namelessValue(line int) {
	if !strings.HasPrefix(s.text[line:], "@@ ") {
		return
	}
	for found := true; found && line < len(s.text); {
		line, found = s.valueLine(nextLine(s.text, line))
	}
}
