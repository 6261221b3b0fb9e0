package manifest

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse returns as much of a script as can be followed, and reports the errors
// that a shell would stop at. Others may be the parser's, which is stricter than
// a shell in places, and a shell forgives an open here-document.
func (r *reader) parse(s *script) *syntax.File {
	file, err := parseScript(s.text)
	if err == nil {
		return file
	}
	before := soundPart(s.text)
	parseError, _ := errors.AsType[syntax.ParseError](err)
	w, offset := r.placeIn(s, parseError.Pos), min(int(parseError.Pos.Offset()), len(s.text))
	switch token := misplacedToken(s.text[offset:], parseError.Text); {
	case token != "" && handsOver(before, parseError.Pos):
		// The shell reads line by line, and never gets this far.
	case token != "":
		r.blame(&w, "the shell script has a misplaced `"+token+"`", "Remove it, or put back what should come before it.")
		if file, err = parseScript(s.text[:offset] + strings.Repeat(" ", len(token)) + s.text[offset+len(token):]); err == nil {
			return file
		}
	case parseError.Incomplete && !strings.Contains(parseError.Text, "here-document"):
		r.blame(&w, "the shell script has a quote or a block that is never closed", "Close what this line opens.")
	default:
		r.uncheckedFrom = w.line
	}
	return before
}

// misplacedToken returns the keyword or operator that rest begins with, if the
// complaint is that it cannot stand there.
func misplacedToken(rest, complaint string) string {
	for _, token := range []string{"fi", "then", "elif", "else", "done", "do", "esac", "}", ";;", "&&", "||", "|"} {
		if strings.HasPrefix(rest, token) && strings.Contains(complaint, "can only") {
			return token
		}
	}
	return ""
}

// soundPart parses the statements that come before a script's first error.
func soundPart(text string) *syntax.File {
	end := 0
	for statement, err := range newParser().StmtsSeq(strings.NewReader(text)) {
		// The sequence is read to its end, where it repeats the error.
		if err == nil {
			end = min(int(statement.End().Offset()), len(text))
		}
	}
	if file, err := parseScript(text[:end]); err == nil {
		return file
	}
	return &syntax.File{}
}

// handsOver reports whether the shell has become another program by the line of limit.
func handsOver(file *syntax.File, limit syntax.Pos) bool {
	for _, statement := range file.Stmts {
		first := statement.Cmd
		if either, ok := first.(*syntax.BinaryCmd); ok && either.Op == syntax.OrStmt {
			first = either.X.Cmd
		}
		call, ok := first.(*syntax.CallExpr)
		if ok && len(call.Args) > 1 && call.Args[0].Lit() == "exec" && !statement.Background && statement.End().Line() < limit.Line() {
			return true
		}
	}
	return false
}

func newParser() *syntax.Parser {
	return syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true))
}

// parseScript parses as bash, which is also /bin/sh in most images that have
// scripts, and otherwise accepts more than the real shell would.
func parseScript(text string) (*syntax.File, error) {
	parser := newParser()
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
