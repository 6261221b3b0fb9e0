// Package redact removes secrets from log lines, command lines, manifests and
// diffs. It knows a secret by its shape, by the name it is given, or by the
// option that takes it. What an engineer needs stays: the paths of key files,
// container IDs, etcd's key names and messages about tokens.
package redact

import (
	"slices"
	"strings"
)

// Mark stands in for each secret.
const Mark = "[redacted]"

// Text returns s with its secrets replaced by Mark. Line breaks stay where they
// are, so line numbers and diffs still hold. Text without a secret is returned
// as it is, at no allocation.
func Text(s string) string {
	// Hiding one secret can change how its neighbours read. Going round again
	// makes the result final; the bound only keeps the time linear.
	const rounds = 8
	for range rounds {
		scan := scanner{text: Environment(s, isPublicVariable)}
		scan.run()
		next := scan.result()
		if next == s {
			break
		}
		s = next
	}
	return s
}

// scanner walks once over the words of a text and notes what to hide.
type scanner struct {
	text   string
	hidden []span
	// done is the offset up to which a rule has dealt with the text.
	done int
	// program is the client whose options are being read, if any.
	program *program
	// readsInput is set while the command is one that reads a secret from its input.
	readsInput bool
	// echoed is where the arguments of the last echo or printf begin, or 0.
	echoed int
}

type span struct{ start, end int }

func (s *scanner) run() {
	text := s.text
	for i := 0; i < len(text); {
		if i == 0 || text[i-1] == '\n' {
			s.line(i)
		}
		start := i
		if isWord(text[i]) {
			i = skip(text, i, isWord)
			s.word(start, i)
		} else {
			s.punctuation(i)
			i++
		}
		i = max(i, s.done)
	}
}

func (s *scanner) line(start int) {
	s.keyMaterial(start)
	if !continuesCommand(s.text, start) {
		s.endCommand()
	}
}

func (s *scanner) endCommand() { s.program, s.readsInput = nil, false }

func (s *scanner) word(start, end int) {
	if start < s.done {
		return
	}
	s.piped(start, end)
	if s.shaped(start, end) || s.webhook(start, end) || s.option(start, end) || s.unassigned(start, end) {
		return
	}
	s.named(start, end)
}

func (s *scanner) punctuation(i int) {
	switch s.text[i] {
	case '@':
		s.userInfo(i)
	case '<':
		s.hereString(i)
	case ';', '|', '&':
		s.endCommand()
	}
}

// hide notes a secret. Each of its lines gets a mark of its own.
func (s *scanner) hide(start, end int) {
	for start < end {
		stop := start + len(firstLine(s.text[start:end]))
		if start < stop && s.text[start:stop] != Mark {
			s.hidden = append(s.hidden, span{start, stop})
		}
		s.done = max(s.done, stop)
		start = skip(s.text, stop, isBreak)
		start = skipMargin(s.text, start)
	}
}

func (s *scanner) result() string {
	if len(s.hidden) == 0 {
		return s.text
	}
	slices.SortFunc(s.hidden, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	out.Grow(len(s.text))
	kept := 0
	for _, secret := range s.hidden {
		if kept == 0 || secret.start > kept {
			out.WriteString(s.text[kept:secret.start])
			out.WriteString(Mark)
		}
		kept = max(kept, secret.end)
	}
	out.WriteString(s.text[kept:])
	return out.String()
}
