package cases

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// expectation is a case's expect.json. README.md explains each key.
type expectation struct {
	About       string              `json:"about"`
	Path        string              `json:"path"`
	Must        []model.ProblemName `json:"must"`
	MustNot     []model.ProblemName `json:"must_not"`
	RootCause   model.ProblemName   `json:"root_cause"`
	Roots       []model.ProblemName `json:"roots"`
	Names       []string            `json:"names"`
	Quiet       bool                `json:"quiet"`
	Incomplete  bool                `json:"incomplete"`
	FirstOpen   bool                `json:"first_open"`
	NoneOpen    bool                `json:"none_open"`
	FirstSince  string              `json:"first_since"`
	MaxFindings *int                `json:"max_findings"`
	MinLines    int64               `json:"min_lines"`
	Nodes       []string            `json:"nodes"`
	MaxNodes    *int                `json:"max_nodes"`
}

// readExpectation refuses an unknown key, which would otherwise check nothing.
func readExpectation(t *testing.T, path string) *expectation {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	var want expectation
	if err := decoder.Decode(&want); err != nil {
		t.Fatal(err)
	}
	return &want
}

func (want *expectation) check(t *testing.T, got *model.Report) {
	t.Helper()
	want.checkFindings(t, got.Findings)
	want.checkFirst(t, got.Findings)
	want.checkNames(t, got.Findings)
	want.checkInput(t, got.Input)
}

func (want *expectation) checkFindings(t *testing.T, findings []model.Finding) {
	t.Helper()
	for _, problem := range want.Must {
		if !slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Problem == problem }) {
			t.Errorf("%s is missing", problem)
		}
	}
	for _, finding := range findings {
		alarming := finding.Severity >= model.Warning
		if alarming && (want.Quiet || slices.Contains(want.MustNot, finding.Problem)) {
			t.Errorf("%s is a false alarm", finding.Problem)
		}
		if alarming && want.NoneOpen && finding.Active() {
			t.Errorf("%s has not ended", finding.Problem)
		}
		if !finding.IsRoot() && slices.Contains(want.Roots, finding.Problem) {
			t.Errorf("%s is not a root", finding.Problem)
		}
	}
	if want.MaxFindings != nil && len(findings) > *want.MaxFindings {
		t.Errorf("%d findings, want at most %d", len(findings), *want.MaxFindings)
	}
}

func (want *expectation) checkFirst(t *testing.T, findings []model.Finding) {
	t.Helper()
	if len(findings) == 0 {
		if want.RootCause != "" || want.FirstOpen || want.FirstSince != "" {
			t.Error("there is no finding")
		}
		return
	}
	first := findings[0]
	if want.RootCause != "" && (first.Problem != want.RootCause || !first.IsRoot()) {
		t.Errorf("the first finding is not the root cause %s", want.RootCause)
	}
	if want.FirstOpen && !first.Active() {
		t.Error("the first finding has ended")
	}
	if since := first.Since.Format(time.RFC3339Nano); !strings.HasPrefix(since, want.FirstSince) {
		t.Errorf("the first finding began at %s, want %s", since, want.FirstSince)
	}
}

func (want *expectation) checkNames(t *testing.T, findings []model.Finding) {
	t.Helper()
	var text string
	if i := slices.IndexFunc(findings, func(f model.Finding) bool { return f.Severity >= model.Warning }); i >= 0 {
		text = strings.Join(append([]string{findings[i].Summary, findings[i].Subject}, findings[i].Advice...), "\n")
	}
	for _, name := range want.Names {
		if !regexp.MustCompile("(?i)" + name).MatchString(text) {
			t.Errorf("the first finding above info does not name %s: %q", name, text)
		}
	}
}

func (want *expectation) checkInput(t *testing.T, input *model.Input) {
	t.Helper()
	if want.Quiet && want.Incomplete != (len(input.Warnings) > 0) {
		t.Errorf("what is unseen of a healthy input: %q", input.Warnings)
	}
	if input.Lines < want.MinLines {
		t.Errorf("%d lines were read, want at least %d", input.Lines, want.MinLines)
	}
	if want.Nodes != nil && !slices.Equal(slices.Sorted(slices.Values(input.Nodes)), slices.Sorted(slices.Values(want.Nodes))) {
		t.Errorf("the nodes are %q, want %q", input.Nodes, want.Nodes)
	}
	if want.MaxNodes != nil && len(input.Nodes) > *want.MaxNodes {
		t.Errorf("the nodes are %q, want at most %d", input.Nodes, *want.MaxNodes)
	}
}
