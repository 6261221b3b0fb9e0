// Package cases runs the analysis over small saved inputs and compares the
// findings with what each must give.
package cases

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/analyze"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/golden"
)

type expectation struct {
	About     string              `json:"about"`
	Must      []model.ProblemName `json:"must"`
	MustNot   []model.ProblemName `json:"must_not"`
	RootCause model.ProblemName   `json:"root_cause"`
	Quiet     bool                `json:"quiet"`
}

func TestCases(t *testing.T) {
	matcher := rules.Default().Matcher
	directories, _ := filepath.Glob("testdata/*")
	if len(directories) == 0 {
		t.Fatal("no cases found")
	}
	for _, directory := range directories {
		t.Run(filepath.Base(directory), func(t *testing.T) {
			var want expectation
			text, err := os.ReadFile(filepath.Join(directory, "expect.json"))
			if err == nil {
				err = json.Unmarshal(text, &want)
			}
			if err != nil {
				t.Fatal(err)
			}
			got, err := analyze.Run(t.Context(), analyze.Options{
				Paths: []string{filepath.Join(directory, "input")}, Matcher: matcher, Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC),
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

func (want *expectation) check(t *testing.T, got *model.Report) {
	t.Helper()
	for _, problem := range want.Must {
		if !slices.ContainsFunc(got.Findings, func(f model.Finding) bool { return f.Problem == problem }) {
			t.Errorf("%s is missing", problem)
		}
	}
	for _, finding := range got.Findings {
		if finding.Severity >= model.Warning && (want.Quiet || slices.Contains(want.MustNot, finding.Problem)) {
			t.Errorf("%s is a false alarm", finding.Problem)
		}
	}
	if want.Quiet && len(got.Input.Warnings) > 0 {
		t.Errorf("a healthy input is incomplete: %q", got.Input.Warnings)
	}
	if want.RootCause != "" && (len(got.Findings) == 0 || got.Findings[0].Problem != want.RootCause || !got.Findings[0].IsRoot()) {
		t.Errorf("the first finding is not the root cause %s", want.RootCause)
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
