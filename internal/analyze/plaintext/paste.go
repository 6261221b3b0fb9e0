package plaintext

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
)

var (
	prompt = regexp.MustCompile(`^\s*(?:\(\S+\) )?(?:\[[^\]]*@[^\]]*\] ?[$#]|[\w.-]+@[\w.-]+[: ][^$#%]{0,200}[$#%]|(?:ba)?sh-[\d.]+[$#]|PS [^>]{1,200}>|[A-Z]:\\[^>]*>|[$#%❯➜])(?:\s|$)`)
	fence  = regexp.MustCompile("^[\\s>]*(?:```|~~~|\\{code[:}]|\\{noformat\\})")
)

// IsPrompt reports whether line is a shell prompt with a command. What someone
// searched for is no evidence that it was found.
func IsPrompt(line []byte) bool { return prompt.Match(line) }

// IsFence reports whether line opens or closes a code block in a ticket.
func IsFence(line []byte) bool {
	return len(line) > 0 && bytes.IndexByte([]byte("`~{> \t"), line[0]) >= 0 && fence.Match(line) &&
		bytes.Count(line, []byte("```")) < 2
}

// IsPasted reports whether a text starts with a prompt or a code fence.
func IsPasted(head []byte) bool {
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	return IsPrompt(first) || IsFence(first)
}

// HasMarkup is a quick test of whether a text may have a fence or colour codes.
func HasMarkup(head []byte) bool {
	return slices.ContainsFunc([]string{"\x1b[", "```", "~~~", "{code", "{noformat"}, func(mark string) bool {
		return bytes.Contains(head, []byte(mark))
	})
}

// Unpaste empties the lines that are not part of the data that was pasted: prompts,
// fences and, if head has a fence, all that stands outside the code blocks. It also
// cleans each line.
func Unpaste(head []byte, text io.Reader) io.Reader {
	u := &unpaster{source: bufio.NewReader(text)}
	for line := range bytes.Lines(head) {
		u.inProse = u.inProse || isOuterFence(line)
	}
	return u
}

// isOuterFence leaves out a fence that is indented, as it is within a YAML value.
func isOuterFence(line []byte) bool { return IsFence(line) && line[0] != ' ' }

type unpaster struct {
	source  *bufio.Reader
	inProse bool
	line    []byte
	midLine bool
	err     error
}

func (u *unpaster) Read(p []byte) (int, error) {
	for len(u.line) == 0 && u.err == nil {
		u.readLine()
	}
	if len(u.line) == 0 {
		return 0, u.err
	}
	n := copy(p, u.line)
	u.line = u.line[n:]
	return n, nil
}

func (u *unpaster) readLine() {
	starts := !u.midLine
	u.line, u.err = u.source.ReadSlice('\n')
	if u.midLine = errors.Is(u.err, bufio.ErrBufferFull); u.midLine {
		u.err = nil
	}
	u.line = Clean(u.line)
	isWhole := starts && !u.midLine && len(u.line) > 0
	switch {
	case isWhole && isOuterFence(u.line):
		u.inProse, u.line = !u.inProse, []byte("\n")
	case u.inProse && u.midLine:
		u.line = nil
	case u.inProse, isWhole && u.line[0] != ' ' && IsPrompt(u.line):
		u.line = []byte("\n")
	}
}
