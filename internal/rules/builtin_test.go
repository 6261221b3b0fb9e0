package rules

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/test/harness/golden"
)

// A false link hides an alert, so each new one must show in a review.
func TestTheLinksAreTheRecordedOnes(t *testing.T) {
	var got strings.Builder
	for _, problem := range Default().Catalog.Problems() {
		fmt.Fprintln(&got, problem.Name)
		for _, link := range problem.Links {
			for _, cause := range link.Problems {
				fmt.Fprintf(&got, "\t%s%s\n", cause, describeLink(&link))
			}
		}
	}
	golden.Check(t, "testdata/links.golden", got.String())
}

func describeLink(link *catalog.Link) (text string) {
	for _, part := range []struct {
		holds bool
		text  string
	}{
		{!link.IsDerived(), "stated"},
		{len(link.Of) > 0, fmt.Sprint("of ", link.Of)},
		{len(link.When) > 0, fmt.Sprint("for ", link.When)},
		{len(link.WhenNot) > 0, "for any other"},
		{link.Same != "", "same " + string(link.Same)},
		{link.Subject != "", "subject " + link.Subject},
		{link.Pods > 0, fmt.Sprint("in ", link.Pods, " pods")},
		{link.AnyNode && !link.ByAddress, "any node"},
		{link.ByAddress, "the addressed node"},
		{link.LogsOnly, "logs only"},
		{link.Excuses, "excuses"},
		{len(link.Unless) > 0, fmt.Sprint("unless working ", link.Unless)},
	} {
		if part.holds {
			text += ", " + part.text
		}
	}
	return text
}

func TestEveryProblemHasARunbook(t *testing.T) {
	for _, problem := range Default().Catalog.Problems() {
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

func TestEveryComponentThatWritesALogIsDeclared(t *testing.T) {
	if err := Default().Catalog.CheckComponents(model.Components()...); err != nil {
		t.Error(err)
	}
}

// goSources calls visit with each Go file of the product below directory.
func goSources(t *testing.T, directory string, visit func(path, source string)) {
	t.Helper()
	err := filepath.WalkDir(directory, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		visit(path, string(source))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// The engine drops a symptom whose problem no pack declares.
func TestEveryProblemThatCodeReportsIsDeclared(t *testing.T) {
	constant, found := regexp.MustCompile(`model\.ProblemName = "(\w+)"`), 0
	goSources(t, "../..", func(path, source string) {
		for _, match := range constant.FindAllStringSubmatch(source, -1) {
			found++
			if _, known := Default().Catalog.Lookup(model.ProblemName(match[1])); !known {
				t.Errorf("%s reports %s, which no pack declares", path, match[1])
			}
		}
	})
	if found == 0 {
		t.Error("no constant was found")
	}
}

func TestTheEngineKnowsNoProblemByName(t *testing.T) {
	goSources(t, "../engine", func(path, source string) {
		for _, problem := range Default().Catalog.Problems() {
			if strings.Contains(source, `"`+string(problem.Name)+`"`) {
				t.Errorf("%s names %s", path, problem.Name)
			}
		}
	})
}

func packDirectory(t *testing.T, namesAndContents ...string) Paths {
	t.Helper()
	directory := t.TempDir()
	for pair := range slices.Chunk(namesAndContents, 2) {
		if err := os.WriteFile(filepath.Join(directory, pair[0]), []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Paths{Packs: directory}
}

func TestAPackOfVersion1Opens(t *testing.T) {
	settings, err := Load(Paths{Packs: "testdata/packs-v1"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	stalled, _ := settings.Catalog.Lookup("BackupStalled")
	if !slices.ContainsFunc(stalled.Links, func(link catalog.Link) bool { return link.Problems[0] == "StoragePathsDown" }) {
		t.Errorf("one pack's fault does not explain the other's sign: %+v", stalled.Links)
	}
	if !settings.Matcher.MayMatch([]byte("mpatha: remaining active paths: 0")) || len(settings.Packs) != 2 || len(settings.Warnings) > 0 {
		t.Errorf("got %+v", settings)
	}
}

func TestOnlyVisibleYAMLFilesArePacks(t *testing.T) {
	const pack = "problems: [{name: Mine, severity: info, title: t}]"
	settings, err := Load(packDirectory(t, "a.yml", pack, ".a.yaml", pack, "a.yaml.bak", pack, "README.md", "{"), nil)
	if err != nil || len(settings.Packs) != 1 {
		t.Errorf("got %+v, %v", settings, err)
	}
}

func TestPackErrorsNameTheFile(t *testing.T) {
	const pack = "problems: [{name: Mine, severity: info, title: t}]"
	for want, paths := range map[string]Paths{
		`b.yaml:1: the problem name "Mine" is already taken, in `: packDirectory(t, "a.yaml", pack, "b.yaml", pack),
		`a.yaml:1: unknown key "ignore"`:                          packDirectory(t, "a.yaml", "ignore: []"),
		"a.yaml:1: version 2 is not known":                        packDirectory(t, "a.yaml", "version: 2"),
		"1 MiB in all":                                            packDirectory(t, "a.yaml", strings.Repeat("#", maxBytes), "b.yaml", "#"),
		"no such file or directory":                               {Packs: "testdata/none"},
	} {
		if _, err := Load(paths, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheUsersNameWinsWithAWarning(t *testing.T) {
	settings, err := Load(packDirectory(t, "mine.yaml", `
problems:
  - {name: ContainerCrashLoop, severity: info, title: Mine}
signatures:
  - {name: conntrack-full, problem: ConntrackFull, literals: [my own words]}
`), nil)
	if err != nil {
		t.Fatal(err)
	}
	loop, _ := settings.Catalog.Lookup("ContainerCrashLoop")
	if loop.Title != "Mine" || loop.Severity != model.Info || !loop.Has(catalog.ContainerLoop) || len(loop.Links) == 0 {
		t.Errorf("got %+v", loop)
	}
	if !settings.Matcher.MayMatch([]byte("my own words")) || settings.Matcher.MayMatch([]byte("nf_conntrack: table full, dropping packet")) {
		t.Error("the built-in signature is still in force")
	}
	if len(settings.Warnings) != 2 || !strings.HasSuffix(settings.Warnings[0], `mine.yaml:3: the problem "ContainerCrashLoop" replaces the built-in one of that name`) {
		t.Errorf("warnings: %q", settings.Warnings)
	}
}

func TestEveryBuiltinProblemStatesItsRemedy(t *testing.T) {
	all, err := builtinPacks()
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range all.problems.values() {
		if problem.Remedy == "" || problem.ClusterWide && problem.Remedy != model.Person {
			t.Errorf("%s has the remedy %q", problem.Name, problem.Remedy)
		}
	}
}
