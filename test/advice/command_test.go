// Package advice holds every command that nodediag suggests to the rules that
// make it safe to paste. It has only tests.
package advice

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/nodediag/nodediag/internal/redact/shell"
)

// call is one run of a program, without the sudo or the shell around it.
type call struct {
	program string
	args    []string
	asRoot  bool
}

func (c call) String() string { return strings.Join(append([]string{c.program}, c.args...), " ") }

// has reports whether a long option is given, or a short one in any cluster.
func (c call) has(option string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		isCluster := len(option) == 2 && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
		return arg == option || isCluster && strings.Contains(arg, option[1:])
	})
}

// after is the argument that follows an option.
func (c call) after(option string) string {
	if i := slices.Index(c.args, option); i >= 0 && i+1 < len(c.args) {
		return c.args[i+1]
	}
	return ""
}

// command is what a line of shell does.
type command struct {
	calls []call
	// redirects are the files that it writes with >.
	redirects []string
	// fresh are the variables, such as $f, that hold a name from mktemp.
	fresh   []string
	defines []string
}

func (c *command) parse(script string, asRoot bool) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	text := func(w *syntax.Word) string { return script[w.Pos().Offset():w.End().Offset()] }
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.FuncDecl:
			c.defines = append(c.defines, n.Name.Value)
		case *syntax.Assign:
			if n.Value != nil && strings.HasPrefix(text(n.Value), "$(mktemp") {
				c.fresh = append(c.fresh, "$"+n.Name.Value)
			}
		case *syntax.Redirect:
			if n.Op == syntax.RdrOut || n.Op == syntax.AppOut || n.Op == syntax.RdrAll {
				c.redirects = append(c.redirects, unquote(text(n.Word)))
			}
		case *syntax.CallExpr:
			var words []string
			for _, w := range n.Args {
				words = append(words, unquote(text(w)))
			}
			if nested := c.add(words, asRoot); nested != nil {
				err = nested
			}
		}
		return true
	})
	return err
}

func (c *command) add(words []string, asRoot bool) error {
	if len(words) > 0 && words[0] == "sudo" {
		words, asRoot = words[1:], true
	}
	if len(words) == 0 {
		return nil
	}
	program, args := words[0], words[1:]
	if i := shell.ScriptIndex(args); shell.IsShell(path.Base(program)) && i >= 0 {
		return c.parse(args[i], asRoot)
	}
	c.calls = append(c.calls, call{program, args, asRoot})
	return nil
}

func (c *command) isFresh(file string) bool { return slices.Contains(c.fresh, file) }

func unquote(word string) string {
	if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '\'' || word[0] == '"') {
		return word[1:last]
	}
	return word
}

// backquoted returns the commands, and other names, that a sentence sets off.
func backquoted(sentence string) []string {
	var spans []string
	parts := strings.Split(sentence, "`")
	for i := 1; i < len(parts)-1; i += 2 {
		spans = append(spans, parts[i])
	}
	return spans
}
