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
	case !IsSecretName(name):
		if flag && hasSuffixFold(name, "-key") {
			s.keyFlag(name, end, separator)
		}
	case !assigned:
		if name[1] == '-' || name == "-password" || name == "-token" {
			s.arguments(end, bareSecret)
		}
	case text[separator] == '=':
		s.assignment(start, end, separator)
	default:
		s.afterColon(start, end, separator+1)
	}
}

// keyFlag hides the value of a flag such as --key or --unseal-key, unless it
// names the key: most such flags take a file, a label or an etcd key.
func (s *scanner) keyFlag(name string, end, separator int) {
	if at(s.text, separator) != '=' {
		s.arguments(end, keyOrName)
		return
	}
	// Judging a value by its start keeps the time linear.
	const enough, shortestPassword = 256, 6
	i := skip(s.text, separator+1, isBlank)
	from, to := valueAt(s.text[:min(i+enough, len(s.text))], i, "")
	value := s.text[from:to]
	// After --topology-key= a plain word is a name. After --key= nothing says so.
	isPassword := name == "--key" && i == separator+1 && len(value) >= shortestPassword
	if at(value, 0) != '-' && (isPassword || looksRandom(value)) && !namesKey(value) {
		s.hideValue(valueAt(s.text, i, ""))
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
		s.arguments(equals+1, bareSecret) // The value has slipped into the next argument.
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

// afterColon hides the value of NAME: VALUE, in YAML, JSON, a header or a sentence.
func (s *scanner) afterColon(start, end, i int) {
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
		// With nothing on this line a mapping follows, whose keys speak for themselves.
		if lineEnd(text, i) > i {
			if to := scalarEnd(text, i, start-line); !isHarmless(text[i:to]) && strings.Trim(text[i:to], "|>+- ") != "" {
				s.hideScalar(i, to)
			}
		}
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

// hideScalar hides a YAML value, but not the header of a block.
func (s *scanner) hideScalar(from, to int) {
	value := s.text[from:to]
	if header := firstLine(value); header != value && strings.Trim(header, "|>+- ") == "" {
		from = skipMargin(s.text, nextLine(s.text, from))
	}
	s.hide(from, to)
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
