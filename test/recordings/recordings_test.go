// Package recordings runs the analysis over what a real node logged during each
// of the lab's faults.
package recordings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/analyze"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
	"github.com/nodediag/nodediag/test/harness/golden"
)

const journal, heal, files = "journal.export.gz", "journal-heal.export.gz", "files.tar.xz"

var faults = []struct {
	name string
	// root is the root cause, or any one of several.
	root []model.ProblemName
	// needsFiles marks a fault whose cause is not in the journal.
	needsFiles bool
}{
	{name: "apiserver-drop", root: []model.ProblemName{"APIServerTimeout"}},
	{name: "apiserver-freeze", root: []model.ProblemName{"APIServerTimeout"}},
	{name: "apiserver-stop", root: []model.ProblemName{"APIServerRefused", "StaticPodMissing"}},
	{name: "etcd-typo", root: []model.ProblemName{"StaticPodBadCommand"}, needsFiles: true},
	{name: "exec-hang", root: []model.ProblemName{"ExecProbeHang"}},
	// Logs show that loopback is broken only if a second local port fails in them.
	{name: "loopback-down", root: []model.ProblemName{"LoopbackBroken", "APIServerTimeout"}},
	{name: "mcdorig", root: []model.ProblemName{"StaticPodStrayFile"}, needsFiles: true},
	{name: "runtime-freeze", root: []model.ProblemName{"RuntimeUnresponsive"}},
}

func TestEachRecordingGivesItsFault(t *testing.T) {
	for _, fault := range faults {
		inputs := [][]string{{journal, files}, {journal, heal, files}}
		if !fault.needsFiles {
			inputs = append(inputs, []string{journal})
		}
		for _, input := range inputs {
			t.Run(fault.name+"/"+strings.Join(input, "+"), func(t *testing.T) {
				got := run(t, fault.name, input)
				if len(got.Findings) == 0 || !slices.Contains(fault.root, got.Findings[0].Problem) || !got.Findings[0].IsRoot() {
					t.Errorf("the first finding is not the root cause %v", fault.root)
				}
			})
		}
	}
}

func TestHealthyRecordingIsQuiet(t *testing.T) {
	for _, input := range [][]string{{journal, files}, {journal}, {files}} {
		t.Run(strings.Join(input, "+"), func(t *testing.T) {
			if got := run(t, "healthy", input); got.Troubled() {
				t.Error("a false alarm")
			}
		})
	}
}

var builtinMatcher = sync.OnceValues(func() (*signature.Matcher, error) {
	return rules.Default().Matcher, error(nil)
})

func run(t *testing.T, recording string, names []string) model.Report {
	t.Helper()
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join("testdata", recording, name))
	}
	matcher, err := builtinMatcher()
	if err != nil {
		t.Fatal(err)
	}
	got, err := analyze.Run(t.Context(), analyze.Options{Paths: paths, Matcher: matcher})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Input.Nodes, []string{"lab-node"}) || len(got.Input.Warnings)+len(got.Input.Assumptions) > 0 {
		t.Errorf("input = %+v, want the one node, and no warning or assumption", got.Input)
	}
	var stems []string
	for _, name := range names {
		stem, _, _ := strings.Cut(name, ".")
		stems = append(stems, stem)
	}
	golden.CheckJSON(t, filepath.Join("testdata", recording, "report-of-"+strings.Join(stems, "+")+".json"), got)
	var text strings.Builder
	for _, f := range got.Findings {
		if !f.IsRoot() {
			text.WriteString("  effect: ")
		}
		fmt.Fprintf(&text, "%s %s [%s] x%d since %s: %s\n", f.Severity, f.Problem, f.Subject, f.Count, f.Since.Format(time.TimeOnly), f.Summary)
	}
	t.Log("\n" + text.String())
	return got
}
