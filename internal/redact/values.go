package redact

import "strings"

// named hides the value that follows the word, if the word names a secret.
func (s *scanner) named(start, end int) {
	text, name := s.text, s.text[start:end]
	if strings.EqualFold(name, "bearer") && at(text, end) == ' ' {
		if stop := wordEnd(text, end+1, ",]"); looksRandom(text[end+1 : stop]) {
			s.hideValue(end+1, stop)
		}
		return
	}
	flag := len(name) > 2 && name[0] == '-' && !isDigit(name[1])
	separator := skip(text, end+len(quoteAt(text, end)), isBlank)
	assigned := at(text, separator) == '=' || at(text, separator) == ':'
	switch {
	case !assigned && !flag:
	case assigned && strings.EqualFold(name, "name"):
		s.pair(start, separator+1)
	case !IsSecretName(name):
	case !assigned:
		if name[1] == '-' || name == "-password" || name == "-token" {
			s.arguments(end, false)
		}
	case text[separator] == '=':
		s.assignment(start, end, separator)
	default:
		s.field(start, end, separator+1)
	}
}

// assignment hides the value of NAME=VALUE.
func (s *scanner) assignment(start, end, equals int) {
	text, name := s.text, s.text[start:end]
	i := equals + 1
	if equals > end || name[0] == '-' { // As in an INI file, or a flag with a stray space.
		i = skip(text, i, isBlank)
		if i > equals+1 && at(text, i) == '-' {
			return
		}
	}
	if name[0] == '-' && endsArgument(text, start, i) {
		s.arguments(equals+1, false) // The value has slipped into the next argument.
		return
	}
	stops := ""
	if before := at(text, start-1); before == '?' || before == '&' {
		stops = "&"
	}
	from, to := valueAt(text, i, stops)
	if from == i && name[0] == '-' { // A flag that is one whole argument may hold spaces.
		if isQuote(at(text, start-1)) && at(text, start-2) != '\\' {
			to = closingQuote(text, i, text[start-1:start])
		} else if line := lineOpenedAt(text, start); line >= 0 && listItem(text, line) == start && line+1 < start-1 {
			to = max(to, i+len(strings.TrimRight(firstLine(text[i:]), ` \`)))
		}
	}
	if name != "secret" || !isObjectName(text[from:to]) {
		s.hideValue(from, to)
	}
	s.done = max(s.done, to)
}

// endsArgument reports whether the argument that begins at start has ended by i.
func endsArgument(text string, start, i int) bool {
	if quote := at(text, start-1); isQuote(quote) && at(text, i) == quote {
		return true
	}
	return isBreak(at(text, i)) || at(text, i) == '\\' && isBreak(at(text, i+1))
}

// unassigned hides a secret that only a space parts from its name.
func (s *scanner) unassigned(start, end int) bool {
	text := s.text
	switch text[start:end] {
	case "auth_pass", "requirepass", "masterauth": // keepalived's and Redis's files
		i := skip(text, end, isBlank)
		if i == end || at(text, i) == '=' || at(text, i) == ':' {
			return false
		}
		from, to := valueAt(text, i, "")
		if isSentence := isBlank(at(text, to)) && lineOpenedAt(text, start) < 0; !isSentence || looksRandom(text[from:to]) {
			s.hideValue(from, to)
		}
		return true
	case "anchor": // YAML's complaint about an unquoted value that begins with *
		if strings.HasSuffix(text[:start], "unknown ") && strings.HasPrefix(text[end:], " '") {
			s.hideValue(valueAt(text, end+1, ""))
			return true
		}
	}
	return false
}

// field hides the value of NAME: VALUE, in YAML, JSON, a header or a sentence.
func (s *scanner) field(start, end, i int) {
	text, name := s.text, s.text[start:end]
	spaced := isBlank(at(text, i))
	i = skip(text, i, isBlank)
	if at(text, i) == '[' && !strings.HasPrefix(text[i:], Mark) && (!spaced || quoteAt(text, i+1) != "") {
		i++ // Go prints a header's values as a list.
	}
	line := lineOpenedAt(text, start)
	switch quoted := quoteAt(text, i) != ""; {
	case s.credentialsAfterScheme(name, i+len(quoteAt(text, i))):
	case quoted:
		if from, to := valueAt(text, i, ""); name != "secret" || !isObjectName(text[from:to]) {
			s.hideValue(from, to)
		}
	case at(text, i) == '{' || at(text, i) == '&':
	case line >= 0 && spaced:
		s.scalar(i, start-line)
	default:
		// Judging a word by its start keeps the time linear.
		const enough = 128
		to := wordEnd(text[:min(i+enough, len(text))], i, "")
		last := !spaced || !isBlank(at(text, to))
		if looksRandom(text[i:to]) || last && secrecyOf(name) == certain || to-i >= enough && !strings.Contains(text[i:to], "://") {
			s.hideValue(i, i+len(strings.TrimRight(text[i:wordEnd(text, to, "")], ",}")))
		}
	}
}

// credentialsAfterScheme hides what follows the scheme in an HTTP header.
func (s *scanner) credentialsAfterScheme(name string, i int) bool {
	end := skip(s.text, i, isLetter)
	if end == i || at(s.text, end) != ' ' {
		return false
	}
	is := func(scheme string) bool { return strings.EqualFold(s.text[i:end], scheme) }
	isKnown := is("bearer") || is("basic") || is("negotiate")
	if !isKnown && !hasSuffixFold(name, "authorization") {
		return false
	}
	// Any word can be a scheme, but "authorization:" also occurs in sentences.
	from, to := end+1, wordEnd(s.text, end+1, ",]")
	if !isKnown && s.text[i:end] != "Token" && s.text[from:to] != Mark && (looksRandom(s.text[i:end]) && !is("apikey") || !looksRandom(s.text[from:to])) {
		return false
	}
	s.hideValue(from, to)
	return true
}

// scalar hides an unquoted YAML value and the lines that continue it, which are
// indented further than its key. It returns the offset reached.
func (s *scanner) scalar(i, keyColumn int) int {
	text := s.text
	end := lineEnd(text, i)
	if end == i {
		return end // A mapping follows, whose keys speak for themselves.
	}
	if strings.Trim(text[i:end], "|>+- ") != "" {
		s.hideValue(i, i+len(strings.TrimRight(text[i:end], " \t")))
	}
	for line := nextLine(text, end); line < len(text); line = nextLine(text, end) {
		body := skipMargin(text, line)
		if body-line <= keyColumn {
			break
		}
		end = lineEnd(text, body)
		s.hide(body, end)
	}
	s.done = max(s.done, end)
	return end
}

// hideValue hides a value unless it gives nothing away.
func (s *scanner) hideValue(from, to int) {
	if !isHarmless(s.text[from:to]) {
		s.hide(from, to)
	}
	s.done = max(s.done, to)
}

// valueAt returns the bounds of the word at i, or of what its quotes enclose.
func valueAt(text string, i int, stops string) (from, to int) {
	if quote := quoteAt(text, i); quote != "" {
		return i + len(quote), closingQuote(text, i+len(quote), quote)
	}
	return i, wordEnd(text, i, stops)
}

// wordEnd finds the end of an unquoted value: a space, one of stops, or a quote
// or bracket that closes what the value stands in.
func wordEnd(text string, i int, stops string) int {
	for ; i < len(text); i++ {
		if strings.HasPrefix(text[i:], Mark) {
			i += len(Mark) - 1
			continue
		}
		b := text[i]
		if b <= ' ' || strings.IndexByte(stops, b) >= 0 {
			break
		}
		closer := len(quoteAt(text, i))
		if b == ']' || b == '`' {
			closer = 1
		}
		if closer > 0 && !isLetter(at(text, i+closer)) && !isDigit(at(text, i+closer)) {
			break
		}
	}
	return i
}
