package advice

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/rules"
)

const repository = "../.."

func check(t *testing.T, procedures []procedure) {
	t.Helper()
	commands := 0
	for _, p := range procedures {
		commands += len(backquoted(strings.Join(p.steps, " ")))
		for _, fault := range p.faults() {
			t.Errorf("%s: %s", p.name, fault)
		}
	}
	if commands == 0 {
		t.Error("no command was found to check")
	}
}

func runbooks() []procedure {
	var procedures []procedure
	for _, p := range rules.Default().Catalog.Problems() {
		procedures = append(procedures, procedure{name: string(p.Name), steps: slices.Concat(p.Advice, p.Fix)})
	}
	return procedures
}

func TestRunbooksAreSafeToPaste(t *testing.T) { check(t, runbooks()) }

func TestTheManualIsSafeToPaste(t *testing.T) {
	var procedures []procedure
	for _, name := range []string{"README.md", "docs/install.md", "docs/on-call.md", "docs/metrics.md", "docs/configuration.md", "docs/security.md", "docs/sources.md"} {
		text, err := os.ReadFile(filepath.Join(repository, name))
		if err != nil {
			t.Fatal(err)
		}
		procedures = append(procedures, procedure{name: name, steps: pageSteps(string(text)), isManual: true})
	}
	check(t, procedures)
}

// pageSteps returns a page's prose and the commands in its code blocks.
func pageSteps(page string) []string {
	var steps []string
	for i, part := range strings.Split(page, "```") {
		language, code, _ := strings.Cut(part, "\n")
		switch {
		case i%2 == 0:
			steps = append(steps, part)
		case language == "sh":
			steps = append(steps, "`"+strings.TrimSpace(code)+"`")
		case language == "console":
			steps = append(steps, code) // Output may hold advice.
			for line := range strings.Lines(code) {
				if typed, ok := strings.CutPrefix(line, "$ "); ok {
					steps = append(steps, "`"+strings.TrimSpace(typed)+"`")
				}
			}
		}
	}
	return steps
}
