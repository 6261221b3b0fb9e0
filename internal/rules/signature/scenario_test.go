package signature

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// scenario holds signatures, thresholds and causes to one story together.
type scenario struct {
	Name string
	// Want lists the findings at warning or above in the report's order, as
	// "PROBLEM SUBJECT", with " < CAUSE" after an effect.
	Want  []string
	Lines []struct {
		// The line is logged At, and then Every so long Until.
		At, Every, Until time.Duration
		By               model.Component
		Text             string
	}
}

func (s *scenario) lines() (lines []model.Line) {
	for _, l := range s.Lines {
		for at := l.At; at <= max(l.At, l.Until); at += max(l.Every, time.Second) {
			lines = append(lines, model.Line{Stamp: model.Stamp{Time: testTime.Add(at)}, Writer: l.By, Text: []byte(l.Text)})
		}
	}
	slices.SortStableFunc(lines, func(a, b model.Line) int { return a.Time.Compare(b.Time) })
	return lines
}

func (s *scenario) findings(t *testing.T, matcher *Matcher) (found []string) {
	t.Helper()
	engine := engine.New(engine.Config{Catalog: builtinCatalog(), Node: "n1", Limits: engine.ArchiveLimits})
	lines := s.lines()
	for i := range lines {
		matcher.Match(&lines[i], engine.Observe)
	}
	problems := map[string]model.ProblemName{}
	end := lines[len(lines)-1].Stamp
	engine.Observe(model.EndOfData{Stamp: end})
	for _, f := range engine.History(end.Time, time.Time{}).Findings {
		t.Logf("%s %s %s: %s", f.Severity, f.Problem, f.Subject, f.Summary)
		problems[f.ID] = f.Problem
		text := fmt.Sprint(f.Problem, " ", f.Subject)
		if f.CausedBy != nil {
			text += " < " + string(problems[*f.CausedBy])
		}
		if f.Severity >= model.Warning {
			found = append(found, text)
		}
	}
	return found
}

func TestScenarios(t *testing.T) {
	matcher := compile(t, builtinSignatures()...)
	paths, err := filepath.Glob("testdata/scenarios/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		decoder := yaml.NewDecoder(bytes.NewReader(data))
		decoder.KnownFields(true)
		var scenarios []scenario
		if err := decoder.Decode(&scenarios); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, s := range scenarios {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".yaml")+"/"+s.Name, func(t *testing.T) {
				if diff := cmp.Diff(s.Want, s.findings(t, matcher)); diff != "" {
					t.Errorf("findings (-want +got):\n%s", diff)
				}
			})
		}
	}
}
