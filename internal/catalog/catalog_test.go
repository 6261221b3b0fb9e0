package catalog

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryNameHasAProblemWithARunbook(t *testing.T) {
	source, err := os.ReadFile("names.go")
	if err != nil {
		t.Fatal(err)
	}
	names := regexp.MustCompile(`Name = "(\w+)"`).FindAllSubmatch(source, -1)
	if len(names) != len(Builtin().Problems()) {
		t.Errorf("%d names for %d problems", len(names), len(Builtin().Problems()))
	}
	for _, match := range names {
		problem, ok := Builtin().Lookup(Name(match[1]))
		if !ok {
			t.Fatalf("%s is not declared", match[1])
		}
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
	good := Problem{Name: "Good", Severity: Warning, Title: "good"}
	for want, bad := range map[string]Problem{
		"already taken":       good,
		"PascalCase":          {Name: "two words", Severity: Info, Title: "t"},
		"severity is missing": {Name: "Bad", Title: "t"},
		"title is missing":    {Name: "Bad", Severity: Info},
		"negative":            {Name: "Bad", Severity: Info, Title: "t", Threshold: Threshold{Count: -1}},
		`"Nothing" is not`:    {Name: "Bad", Severity: Info, Title: "t", Causes: []Cause{{Problems: []Name{"Nothing"}}}},
		`same is "rack"`:      {Name: "Bad", Severity: Info, Title: "t", Causes: []Cause{{Problems: []Name{"Good"}, Same: "rack"}}},
	} {
		_, err := New([]Problem{good, bad})
		invalid, ok := errors.AsType[*InvalidError](err)
		if !ok || invalid.Index != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the second problem with %q", err, want)
		}
	}
}
