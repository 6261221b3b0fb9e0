package advice

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Reading the source, not findings, covers the advice that no test provokes.
func TestAdviceBuiltInGoIsSafeToPaste(t *testing.T) {
	var procedures []procedure
	for _, dir := range []string{"collector", "exporter", "internal", "manifests", "probes"} {
		err := filepath.WalkDir(filepath.Join(repository, dir), func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasSuffix(filepath.Dir(name), "test") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			if err == nil {
				procedures = append(procedures, procedure{name: name, steps: sentences(file)})
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	check(t, procedures)
}

var formatVerb = regexp.MustCompile(`%(\[\d+\])?[sdqv]`)

// sentences returns a file's strings, with VALUE for what is known only as it runs.
func sentences(file *ast.File) []string {
	var found []string
	ast.Inspect(file, func(node ast.Node) bool {
		// An error comes from the binary, so it may name the binary's commands.
		if call, ok := node.(*ast.CallExpr); ok && slices.Contains([]string{"fmt.Errorf", "errors.New"}, types.ExprString(call.Fun)) {
			return false
		}
		if expr, ok := node.(ast.Expr); ok {
			if text := fold(expr); strings.Contains(text, "`") {
				found = append(found, formatVerb.ReplaceAllString(text, "VALUE"))
				return false
			}
		}
		return true
	})
	return found
}

func fold(expr ast.Expr) string {
	switch e := expr.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return text
		}
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return fold(e.X) + fold(e.Y)
		}
	}
	return "VALUE"
}
