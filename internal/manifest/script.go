package manifest

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/shell"
)

// The parser recurses, so its input is bounded. Real scripts have under 10 KiB.
const (
	maxScriptSize     = 64 << 10
	maxScriptBrackets = 2000
	maxScriptDepth    = 3
)

// script is a word that a shell is to run.
type script struct {
	word
	// shown are its lines, redacted together: one may hold a secret whose flag is
	// on the line before.
	shown []string
}

// readScript reads every command of a shell script.
func (r *reader) readScript(argument *word) {
	script := script{word: *argument}
	if r.depth == 0 {
		script.text = strings.ReplaceAll(script.text, "$$", "$") // as the kubelet does before any shell sees it
	}
	brackets := strings.Count(script.text, "(") + strings.Count(script.text, "{") + strings.Count(script.text, "[")
	if r.depth >= maxScriptDepth || len(script.text) > maxScriptSize || brackets > maxScriptBrackets {
		return
	}
	r.depth++
	defer func() { r.depth-- }()

	script.shown = strings.Split(redact.Text(script.text), "\n")
	functions := map[string]bool{}
	var previous []word
	var previousEnd syntax.Pos
	syntax.Walk(r.parse(&script), func(node syntax.Node) bool {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			functions[function.Name.Value] = true
		}
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := r.scriptWords(&script, call.Args)
			switch name := words[0].text; {
			case isFlag(strings.TrimSpace(name)):
				r.blameLostContinuation(previous, &words[0])
			case functions[name]:
				r.readArguments(program{name: name}, words[1:])
			default:
				r.readCall(words)
			}
			if !previousEnd.After(call.End()) { // and not a substitution inside the previous command
				previous, previousEnd = words, call.End()
			}
		}
		return true
	})
}

// blameLostContinuation reports a flag that the shell takes for a command.
func (r *reader) blameLostContinuation(previous []word, orphan *word) {
	what := "a line continuation is lost before " + flagName(strings.TrimSpace(orphan.text)) + ", so the program gets no flags from there on"
	if len(previous) == 0 {
		r.blame(orphan, what, continuationRemedy)
		return
	}
	// The line to mend is the last one that still belongs to the command.
	r.blame(&previous[len(previous)-1], what, continuationRemedy)
}

// placeIn returns a word with only its line and context.
func (r *reader) placeIn(script *script, position syntax.Pos) word {
	offset := min(int(position.Offset()), len(script.text))
	index := min(strings.Count(script.text[:offset], "\n"), len(script.shown)-1)
	return word{line: r.lineIn(&script.word, offset), context: script.shown[index]}
}

func (r *reader) scriptWords(script *script, arguments []*syntax.Word) []word {
	words := make([]word, len(arguments))
	for i, argument := range arguments {
		words[i] = r.placeIn(script, argument.Pos())
		words[i].unquote(script.text, argument.Parts, false)
		before, _, continues := strings.Cut(sourceOf(script.text, argument), "\\\n--")
		words[i].glued = continues && before != "" && !strings.HasSuffix(before, " ") && strings.LastIndex(words[i].outline, "--") > 0
	}
	return words
}

func sourceOf(source string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}

func (w *word) extend(text, outline string) { w.text, w.outline = w.text+text, w.outline+outline }

// unquote appends parts as the program would get them, short of expanding them.
func (w *word) unquote(source string, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := shell.Unescape(part.Value, quoted, "")
			w.extend(text, text)
		case *syntax.SglQuoted:
			w.extend(part.Value, part.Value)
		case *syntax.DblQuoted:
			w.unquote(source, part.Parts, true)
		default:
			w.expands = w.expands || w.text == ""
			w.extend(sourceOf(source, part), "$")
		}
	}
}
