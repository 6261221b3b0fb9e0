package catalog

import (
	"errors"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestEveryNameHasAProblemWithARunbook(t *testing.T) {
	for _, problem := range Builtin().Problems() {
		if problem.Meaning == "" || len(problem.Advice) == 0 {
			t.Errorf("%s lacks a meaning or advice", problem.Name)
		}
		for line := range strings.Lines(problem.Runbook()) {
			if strings.Count(line, "`")%2 != 0 {
				t.Errorf("%s: a command is broken across lines: %s", problem.Name, line)
			}
		}
	}
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	good := Problem{Name: "Good", Severity: model.Warning, Title: "good"}
	for want, bad := range map[string]Problem{
		"already taken":       good,
		"PascalCase":          {Name: "two words", Severity: model.Info, Title: "t"},
		"severity is missing": {Name: "Bad", Title: "t"},
		"title is missing":    {Name: "Bad", Severity: model.Info},
		"negative":            {Name: "Bad", Severity: model.Info, Title: "t", Threshold: Threshold{Count: -1}},
		`"Nothing" is not`:    {Name: "Bad", Severity: model.Info, Title: "t", Causes: []Cause{{Problems: []model.ProblemName{"Nothing"}}}},
		`same is "rack"`:      {Name: "Bad", Severity: model.Info, Title: "t", Causes: []Cause{{Problems: []model.ProblemName{"Good"}, Same: "rack"}}},
	} {
		_, err := New([]Problem{good, bad})
		invalid, ok := errors.AsType[*InvalidError](err)
		if !ok || invalid.Index != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the second problem with %q", err, want)
		}
	}
}
