package redact

import "strings"

// piped hides what a shell command feeds to a program that reads a secret from
// its input: echo SECRET | docker login --password-stdin, or <<<SECRET after it.
func (s *scanner) piped(start, end int) {
	switch word := s.text[start:end]; {
	case word == "echo" || word == "printf":
		s.echoed = end
	case readsSecret(word, s.text[:start], s.text[end:]):
		if s.echoed > 0 && pipesTo(s.text, s.echoed, start) {
			s.hideEchoed(s.echoed)
		}
		s.echoed, s.readsInput = 0, true
	}
}

func readsSecret(word, before, after string) bool {
	switch word {
	case "chpasswd", "--with-token", "--passphrase-fd":
		return true
	case "passwd":
		return !strings.HasSuffix(before, "/etc/") && strings.HasPrefix(after, " ")
	case "-S":
		return strings.HasSuffix(before, "sudo ")
	}
	name, found := strings.CutSuffix(word, "-stdin")
	return found && IsSecretName(name)
}

// pipesTo reports whether the command whose arguments begin at i is in one
// pipeline with the word at reader.
func pipesTo(text string, i, reader int) bool {
	text = text[:reader]
	for more := true; more; {
		_, i, more = nextArgument(text, i)
	}
	if at(text, i) != '|' {
		return false
	}
	rest := text[i:]
	continued := strings.Count(rest, "|\n") + strings.Count(rest, "\\\n")
	return !strings.ContainsAny(rest, ";&") && !strings.Contains(rest, "||") && strings.Count(rest, "\n") == continued
}

func (s *scanner) hideEchoed(i int) {
	for argument, next, more := nextArgument(s.text, i); more; argument, next, more = nextArgument(s.text, next) {
		switch s.text[argument.start:argument.end] {
		case "-n", "-e", "-ne", "-en", "%s", `%s\n`, `%s\\n`:
		default:
			s.hideValue(argument.start, argument.end)
		}
	}
}

// nextArgument reads a shell command's next word, without its quotes. If the
// command has no more, next is where it ends.
func nextArgument(text string, i int) (argument span, next int, found bool) {
	for i = skip(text, i, isBlank); strings.HasPrefix(text[i:], "\\\n"); {
		i = skipMargin(text, i+len("\\\n"))
	}
	from, to := valueAt(text, i, "|;&")
	if from > i {
		return span{from, to}, to + len(quoteAt(text, to)), true
	}
	return span{from, to}, to, to > from
}

// hereString hides the word after the <<< at i.
func (s *scanner) hereString(i int) {
	if s.readsInput && strings.HasPrefix(s.text[i:], "<<<") {
		argument, _, _ := nextArgument(s.text, i+len("<<<"))
		s.hideValue(argument.start, argument.end)
	}
}
