// Package cases runs the analysis over small saved inputs and compares the
// findings with what each must give.
package cases

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/analyze"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/golden"
)

func TestCases(t *testing.T) {
	matcher := rules.Default().Matcher
	directories, _ := filepath.Glob("testdata/*")
	if len(directories) == 0 {
		t.Fatal("no cases found")
	}
	for _, directory := range directories {
		t.Run(filepath.Base(directory), func(t *testing.T) {
			want := readExpectation(t, filepath.Join(directory, "expect.json"))
			got, err := analyze.Run(t.Context(), analyze.Options{
				Paths: []string{filepath.Join(directory, "input", want.Path)}, Matcher: matcher, Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC),
			})
			if err != nil {
				t.Fatal(err)
			}
			want.check(t, &got)
			golden.CheckJSON(t, filepath.Join(directory, "report.json"), got)
			t.Logf("%s\n%s", want.About, describe(&got))
		})
	}
}

func describe(got *model.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "nodes %v, %s to %s\n", got.Input.Nodes, got.Input.From.Format(time.DateTime), got.Input.To.Format(time.DateTime))
	for _, f := range got.Findings {
		if !f.IsRoot() {
			text.WriteString("  effect: ")
		}
		fmt.Fprintf(&text, "%s %s on %s [%s] x%d since %s: %s\n", f.Severity, f.Problem, f.Node, f.Subject, f.Count, f.Since.Format(time.TimeOnly), f.Summary)
	}
	return text.String()
}
