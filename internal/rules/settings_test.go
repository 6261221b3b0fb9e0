package rules

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

var sources = []string{"journal", "exec"}

func parse(name string, content []byte, sources []string) (*Settings, error) {
	return Snapshot{settings: file{name, content}}.Settings(sources)
}

func TestVersion1Opens(t *testing.T) {
	settings, err := Load(Paths{Settings: "testdata/v1.yaml"}, sources)
	if err != nil {
		t.Fatal(err)
	}
	refused, _ := settings.Catalog.Lookup("APIServerRefused")
	builtin, _ := Default().Catalog.Lookup("APIServerRefused")
	if refused.Hold != 30*time.Second || !refused.Strict || refused.Count != builtin.Count || builtin.Strict {
		t.Errorf("the threshold is %+v, and the built-in one %+v", refused.Threshold, builtin.Threshold)
	}
	if !slices.Equal(settings.Disabled, []string{"exec"}) || len(settings.Ignore) != 2 ||
		len(settings.Units) != 1 || len(settings.LogFiles) != 1 || len(settings.PodLogs) != 1 {
		t.Errorf("settings: %+v", settings)
	}
	var seen []model.Observation
	settings.Matcher.Match(&model.Line{Writer: model.Platform, Text: []byte("mpathb: remaining active paths: 0")},
		func(o model.Observation) { seen = append(seen, o) })
	if len(seen) != 1 || seen[0].(model.Symptom).Problem != "StoragePathsDown" || seen[0].(model.Symptom).Subject != "mpathb" {
		t.Errorf("the user's signature saw %+v", seen)
	}
}

func TestTheCrashOfAnExtraUnitCounts(t *testing.T) {
	line := &model.Line{Writer: model.Systemd, Text: []byte("multipathd.service: Main process exited, code=exited, status=1/FAILURE")}
	for content, want := range map[string]bool{"units: [multipathd]": true, "units: [iscsid.service]": false} {
		settings, err := parse("f", []byte(content), sources)
		if err != nil {
			t.Fatal(err)
		}
		var crashed bool
		settings.Matcher.Match(line, func(o model.Observation) {
			event, _ := o.(model.Event)
			crashed = crashed || event.Kind == model.Crashed && event.Subject == "multipathd.service"
		})
		if crashed != want {
			t.Errorf("with %s, a crash was seen: %t", content, crashed)
		}
	}
}

func TestScopes(t *testing.T) {
	settings, err := parse("f", []byte(`
ignore:
  - {problem: ClockSkew, node_selector: "pool in (gpu),!spot", until: 2027-03-01}
maintenance:
  - {nodes: [worker-*], until: "2027-03-01 02:00+02:00"}
`), sources)
	if err != nil {
		t.Fatal(err)
	}
	rule, end := settings.Ignore[0], time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	if !rule.Until.Equal(end) || !settings.Maintenance[0].Until.Equal(end) || !settings.NeedsNodeObject() ||
		!rule.Selects(map[string]string{"pool": "gpu"}) || rule.Selects(map[string]string{"pool": "gpu", "spot": ""}) {
		t.Errorf("got %+v and %+v", rule, settings.Maintenance)
	}
}

func TestEmptyFilesGiveTheDefaults(t *testing.T) {
	for _, content := range []string{"", "# nothing yet\n", "---\n", "{}", "ignore:\n---\n", "\ufeffversion: 1\r\n"} {
		if settings, err := parse("f", []byte(content), sources); err != nil || len(settings.Catalog.Problems()) != len(Default().Catalog.Problems()) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	const signature = "signatures:\n  - name: mine\n    problem: DiskFull\n    literals: [disk is full]\n"
	for content, want := range map[string]string{
		"version: 1\nthreshold: {}":                     `f:2: unknown key "threshold": use one of version, thresholds,`,
		"new: 1\nversion: 2":                            "f:2: version 2 is not known",
		"thresholds:\n  DiskFull:\n    cuont: 2":        `f:3: unknown key "cuont"`,
		"thresholds:\n  DiskFull:\n    for: 30":         "f:3: expected a duration",
		"thresholds:\n  DiskFull: {count: -1}":          "f:2: problem \"DiskFull\": count, for",
		"thresholds:\n  DiskFul: {count: 1}":            `f:2: unknown problem "DiskFul"`,
		"sources:\n  journal: true\n  jornal: false":    `f:3: unknown source "jornal": use one of journal, exec`,
		"sources:\n  exec: maybe":                       "f:2: expected true or false",
		"sources:\n  exec:":                             "f:2: expected true or false",
		"ignore:\n  - <<: {subjct: x}":                  `f:2: unknown key "subjct"`,
		"ignore:\n  - {}":                               "f:2: an ignore rule needs",
		"ignore:\n  - subject: x\n    problem: Nope":    `f:3: unknown problem "Nope"`,
		"ignore:\n  - subject: x\n    until: 2h":        `f:3: "2h" is no date`,
		"maintenance:\n  - until: 2027-01-01":           "f:2: say which nodes",
		"maintenance:\n  - nodes: []":                   "f:2: name a node",
		"maintenance:\n  - node_selector: a b":          "is no label selector",
		"units: a.service":                              "f:1: expected a list",
		"log_files:\n  - /a\n  - b.log":                 `f:3: "b.log" must be an absolute path`,
		"pod_logs: [csi-node]":                          "must be NAMESPACE/POD",
		"units: []\nunits: []":                          `f:2: mapping key "units" already defined`,
		"units: []\n---\nignore: []":                    "f:2: a second YAML document",
		"units:\n\t- a":                                 "line 2 is indented with a tab",
		"```yaml\nunits: []\n```":                       "line 1 is a Markdown fence",
		"version:\u00a01\nunits: []":                    "line 1 has a no-break space",
		"problems:\n  - name: Mine\n    severity: bad":  `f:3: unknown severity "bad"`,
		"problems:\n  - {name: Mine}\n  - {name: Mine}": `f:3: the problem name "Mine" is already taken`,
		"problems:\n  - {name: Mine, severity: info, title: t,\n     breaks: dsik}":      `f:3: problem "Mine": unknown component "dsik"`,
		"components:\n  - name: san\n    needs: [pod]":                                   `f:3: component "san": pod is a group`,
		signature + "    pattern: '(a'":                                                  "f:5: ",
		signature + "    examples:\n    - disk is full\n    - all is well":               "f:7: ",
		signature + "    examples: [disk is full]\n    harmless:\n    - no disk is full": "f:7: ",
	} {
		if _, err := parse("f", []byte(content), sources); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	for _, page := range []string{"configuration.md", "architecture.md"} {
		manual, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)
		if _, err := parse(page, example[1], sources); err != nil {
			t.Error(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	fixture, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Add([]byte("ignore:\n- &a {subject: x}\n- *a\n- {<<: *a}\n"))
	located := regexp.MustCompile(`^f:\d+: `)
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := parse("f", content, sources); err != nil && !located.MatchString(err.Error()) {
			t.Errorf("the error has no line: %v", err)
		}
	})
}
