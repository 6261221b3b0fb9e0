package execproc

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/nodediag/nodediag/internal/redact/shell"
)

const (
	// wildcard stands for text that is known only at run time. No argument can hold it.
	wildcard = "\x00"

	maxPatterns   = 64
	maxShellDepth = 3
)

// matcher recognises the processes of one probe by their command lines.
type matcher struct {
	*probeSpec
	// waited are the commands that a run consists of or waits for. Any of them
	// can take the place of its shell. detached are those it leaves running.
	waited, detached []pattern
}

// pattern is a command with wildcards. Its arguments are joined by spaces,
// since a variable can expand to any number of them.
type pattern struct {
	program   string
	arguments []string // The literal pieces between wildcards.
}

func newMatcher(spec *probeSpec) *matcher {
	words := make([]string, len(spec.command))
	for i, word := range spec.command {
		words[i] = expandReferences(word)
	}
	m := &matcher{probeSpec: spec}
	m.addCommand(words, false, 0)
	return m
}

var reference = regexp.MustCompile(`\$\$|\$\([-._a-zA-Z0-9]+\)`)

// expandReferences does what the kubelet does with $(NAME) and $$. The values
// may be secrets, so they are never fetched.
func expandReferences(word string) string {
	return reference.ReplaceAllStringFunc(word, func(found string) string {
		if found == "$$" {
			return "$"
		}
		return wildcard
	})
}

func (m *matcher) addCommand(words []string, detached bool, depth int) {
	for ; len(words) > 0; words = unwrap(words) {
		list := &m.waited
		if detached {
			list = &m.detached
		}
		if p, ok := newPattern(words); ok && len(*list) < maxPatterns {
			*list = append(*list, p)
		}
		if script, ok := shellScript(words); ok && depth < maxShellDepth {
			m.addScript(script, detached, depth+1)
		}
	}
}

func (m *matcher) addScript(script string, detached bool, depth int) {
	if len(script) > maxCommandBytes {
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(script, wildcard, "${_}")), "")
	if err != nil {
		return // The shell's own command line still matches.
	}
	var backgroundEnd uint
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background {
				backgroundEnd = max(backgroundEnd, node.End().Offset())
			}
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = wordText(word.Parts, false)
			}
			m.addCommand(words, detached || node.Pos().Offset() < backgroundEnd, depth)
		}
		return true
	})
}

// wordText removes a shell word's quotes and turns its expansions into wildcards.
func wordText(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(shell.Unescape(part.Value, quoted, wildcard))
		case *syntax.SglQuoted:
			if part.Dollar {
				text.WriteString(wildcard)
			} else {
				text.WriteString(strings.ReplaceAll(part.Value, "${_}", wildcard))
			}
		case *syntax.DblQuoted:
			text.WriteString(wordText(part.Parts, true))
		default:
			text.WriteString(wildcard)
		}
	}
	return text.String()
}

// shellScript returns the script of `sh -c SCRIPT`, however the options are spelt.
func shellScript(words []string) (string, bool) {
	if i := shell.ScriptIndex(words[1:]); i >= 0 && shell.IsShell(path.Base(words[0])) {
		return words[1+i], true
	}
	return "", false
}

// wrapperOperand matches an option, an assignment, a number or a signal's name.
var wrapperOperand = regexp.MustCompile(`^(-|\w+=|[0-9.]+[smhd]?$|[A-Z][A-Z0-9_]+$)`)

// unwrap returns the command that a wrapper such as timeout runs, or nil.
func unwrap(words []string) []string {
	rest := words[1:]
	switch name := path.Base(words[0]); name {
	case "command":
	case "timeout":
		// The duration is often a variable.
		if i := slices.Index(rest, wildcard); i >= 0 && !slices.ContainsFunc(rest[:i], isProgram) {
			rest = rest[i+1:]
		}
	case "gosu", "su-exec", "chroot":
		rest = rest[min(1, len(rest)):]
	default:
		if !shell.IsWrapper(name) {
			return nil
		}
	}
	if i := slices.IndexFunc(rest, isProgram); i >= 0 {
		return rest[i:]
	}
	return nil
}

func isProgram(word string) bool { return !wrapperOperand.MatchString(word) }

func newPattern(words []string) (pattern, bool) {
	p := pattern{program: path.Base(words[0]), arguments: strings.Split(strings.Join(words[1:], " "), wildcard)}
	for i := range p.arguments {
		// A variable may expand to no word at all.
		if i > 0 {
			p.arguments[i] = strings.TrimLeft(p.arguments[i], " ")
		}
		if i < len(p.arguments)-1 {
			p.arguments[i] = strings.TrimRight(p.arguments[i], " ")
		}
	}
	// Nothing but wildcards would match every session.
	return p, strings.Trim(p.program+strings.Join(p.arguments, ""), wildcard+" ") != ""
}

func matchesAny(patterns []pattern, argv []string) bool {
	return len(argv) > 0 && slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(argv) })
}

func (p pattern) matches(argv []string) bool {
	// The kernel puts a script's interpreter, and perhaps one option, before it.
	const maxInterpreterWords = 2
	skippable := 0
	if isInterpreter(path.Base(argv[0])) {
		skippable = min(maxInterpreterWords, len(argv)-1)
	}
	size := len(argv)
	for _, word := range argv {
		size += len(word)
	}
	for skip := range skippable + 1 {
		if matchPieces(strings.Split(p.program, wildcard), path.Base(argv[skip]), false) &&
			matchPieces(p.arguments, strings.Join(argv[skip+1:], " "), size >= maxCommandBytes) {
			return true
		}
	}
	return false
}

func isInterpreter(program string) bool {
	program = strings.TrimRight(program, "0123456789.")
	return shell.IsShell(program) || slices.Contains([]string{"python", "platform-python", "perl", "ruby", "node", "php", "lua", "env", "busybox"}, program)
}

// matchPieces reports whether text consists of pieces with anything between
// them. Of a text that was cut short, only the start is compared.
func matchPieces(pieces []string, text string, cut bool) bool {
	if cut {
		return strings.HasPrefix(text, pieces[0][:min(len(text), len(pieces[0]))])
	}
	text, ok := strings.CutPrefix(text, pieces[0])
	if !ok || len(pieces) == 1 {
		return ok && text == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, pieces[len(pieces)-1])
}
