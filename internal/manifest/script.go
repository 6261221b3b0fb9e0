package manifest

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The parser recurses, so its input is bounded. Real scripts have under 10 KiB.
const (
	maxScriptSize     = 64 << 10
	maxScriptBrackets = 2000
	maxScriptDepth    = 3
)

// readScript reads every command of a shell script.
func (r *reader) readScript(argument *word) {
	script := *argument
	if r.depth == 0 {
		script.text = strings.ReplaceAll(script.text, "$$", "$") // as the kubelet does before any shell sees it
	}
	brackets := strings.Count(script.text, "(") + strings.Count(script.text, "{") + strings.Count(script.text, "[")
	if r.depth >= maxScriptDepth || len(script.text) > maxScriptSize || brackets > maxScriptBrackets {
		return
	}
	r.depth++
	defer func() { r.depth-- }()

	file, err := parseScript(script.text)
	if err != nil {
		r.checkSyntax(&script, err)
		return
	}
	var previous []word
	var previousEnd syntax.Pos
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			words := r.scriptWords(&script, call.Args)
			if isLongFlag(strings.TrimSpace(words[0].text)) {
				r.blameLostContinuation(previous, &words[0])
			} else {
				r.readCall(words)
			}
			if !previousEnd.After(call.End()) { // and not a substitution inside the previous command
				previous, previousEnd = words, call.End()
			}
		}
		return true
	})
}

// parseScript parses as bash, which is also /bin/sh in most images that have
// scripts, and otherwise accepts more than the real shell would.
func parseScript(text string) (*syntax.File, error) {
	parser := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true))
	file, err := parser.Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	// The parser lets a backslash at the end of a comment continue the command.
	// Shells do not, which is why commenting out one flag loses all that follow.
	corrected := []byte(text)
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok && strings.HasSuffix(strings.TrimSuffix(comment.Text, "\n"), `\`) {
			start := min(int(comment.Hash.Offset()), len(text))
			if line, _, _ := strings.Cut(text[start:], "\n"); strings.HasSuffix(line, `\`) {
				corrected[start+len(line)-1] = ' '
			}
		}
		return true
	})
	if string(corrected) == text {
		return file, nil
	}
	return parser.Parse(strings.NewReader(string(corrected)), "")
}

// checkSyntax reports a script that ends inside a quote or a block. Other errors
// may be the parser's, which is stricter than a shell in places, and a shell
// forgives an open here-document.
func (r *reader) checkSyntax(script *word, err error) {
	parseError, ok := errors.AsType[syntax.ParseError](err)
	if !ok || !parseError.Incomplete || strings.Contains(parseError.Text, "here-document") {
		return
	}
	w := r.placeIn(script, parseError.Pos)
	r.blame(&w, "the shell script has a quote or a block that is never closed", "Close what this line opens.")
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
func (r *reader) placeIn(script *word, position syntax.Pos) word {
	offset := min(int(position.Offset()), len(script.text))
	context, _, _ := strings.Cut(script.text[strings.LastIndexByte(script.text[:offset], '\n')+1:], "\n")
	return word{line: r.lineIn(script, offset), context: context}
}

func (r *reader) scriptWords(script *word, arguments []*syntax.Word) []word {
	words := make([]word, len(arguments))
	for i, argument := range arguments {
		words[i] = r.placeIn(script, argument.Pos())
		words[i].unquote(script.text, argument.Parts, false)
	}
	return words
}

// unquote appends parts as the program would get them, short of expanding them.
func (w *word) unquote(source string, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w.text += unescape(part.Value, quoted)
		case *syntax.SglQuoted:
			w.text += part.Value
		case *syntax.DblQuoted:
			w.unquote(source, part.Parts, true)
		default:
			w.expands = w.expands || w.text == ""
			end := min(int(part.End().Offset()), len(source))
			w.text += source[min(int(part.Pos().Offset()), end):end]
		}
	}
}

func unescape(literal string, quoted bool) string {
	if !strings.Contains(literal, `\`) {
		return literal
	}
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && (!quoted || beginsWithAny(literal[i+1:], "$`\"\\")) {
			if i++; i == len(literal) {
				break
			}
		}
		text.WriteByte(literal[i])
	}
	return text.String()
}
