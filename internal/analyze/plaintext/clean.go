package plaintext

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/nodediag/nodediag/internal/analyze/lazyre"
)

const escape = 0x1b

// Clean removes colour codes, zeros and the odd spaces of web pages from text,
// in place. It comes before any search: grep puts its colours in the middle of
// the very words that signatures look for.
func Clean(text []byte) []byte {
	if bytes.IndexByte(text, escape) >= 0 {
		text = stripEscapes(text)
	}
	for _, odd := range oddities {
		if bytes.IndexByte(text, odd.from[0]) >= 0 && bytes.Contains(text, odd.from) {
			text = text[:copy(text, bytes.ReplaceAll(text, odd.from, odd.to))]
		}
	}
	return text
}

var oddities = []struct{ from, to []byte }{
	{[]byte{0}, nil},
	{[]byte("\u00a0"), []byte(" ")},
	{[]byte("\ufeff"), nil},
}

func stripEscapes(text []byte) []byte {
	kept := text[:0]
	for {
		before, rest, found := bytes.Cut(text, []byte{escape})
		kept = append(kept, before...)
		if !found {
			return kept
		}
		text = rest[sequenceLength(rest):]
	}
}

// sequenceLength measures what follows an escape character. A sequence never
// takes a line break with it.
func sequenceLength(rest []byte) int {
	if len(rest) == 0 || rest[0] == '\n' {
		return 0
	}
	n := 1
	switch rest[0] {
	case '[':
		for n < len(rest) && rest[n] >= ' ' && rest[n] < '@' {
			n++
		}
		if n < len(rest) && rest[n] >= '@' {
			n++
		}
	case ']':
		// A window title or a link, which runs to a bell or the next escape.
		for n < len(rest) && rest[n] >= ' ' {
			n++
		}
		if n < len(rest) && rest[n] == '\a' {
			n++
		}
	case '(', ')':
		if n < len(rest) && rest[n] != '\n' {
			n++
		}
	}
	return n
}

var (
	prompt = lazyre.New(`^\s*(?:\(\S+\) )?(?:\[[^\]]*@[^\]]*\] ?[$#]|[\w.-]+@[\w.-]+[: ][^$#%]{0,200}[$#%]|(?:ba)?sh-[\d.]+[$#]|PS [^>]{1,200}>|[A-Z]:\\[^>]*>|[$#%❯➜])(?:\s|$)`)
	fence  = lazyre.New("^[\\s>]*(?:```|~~~|\\{code[:}]|\\{noformat\\})")
)

// IsPrompt reports whether line is a shell prompt with a command. What someone
// searched for is no evidence that it was found.
func IsPrompt(line []byte) bool { return prompt().Match(line) }

// IsFence reports whether line opens or closes a code block in a ticket.
func IsFence(line []byte) bool {
	return len(line) > 0 && bytes.IndexByte([]byte("`~{> \t"), line[0]) >= 0 && fence().Match(line) &&
		bytes.Count(line, []byte("```")) < 2
}

// IsPasted reports whether a text starts with a prompt or a code fence.
func IsPasted(head []byte) bool {
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	return IsPrompt(first) || IsFence(first)
}

// Unpaste empties the prompts and fences that stand at the start of a line.
func Unpaste(r io.Reader) io.Reader { return &unpaster{source: bufio.NewReader(r)} }

type unpaster struct {
	source  *bufio.Reader
	line    []byte
	midLine bool
	err     error
}

func (u *unpaster) Read(p []byte) (int, error) {
	if len(u.line) == 0 && u.err == nil {
		starts := !u.midLine
		u.line, u.err = u.source.ReadSlice('\n')
		if u.midLine = errors.Is(u.err, bufio.ErrBufferFull); u.midLine {
			u.err = nil
		} else if starts && len(u.line) > 0 && u.line[0] != ' ' && (IsPrompt(u.line) || IsFence(u.line)) {
			u.line = []byte("\n")
		}
	}
	if len(u.line) == 0 {
		return 0, u.err
	}
	n := copy(p, u.line)
	u.line = u.line[n:]
	return n, nil
}
