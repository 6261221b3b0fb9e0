package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

const scenariosPath = "testdata/scenarios.yaml"

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.Command(testenv.Tool(t, "promtool"), args...).CombinedOutput(); err != nil {
		t.Fatalf("promtool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

func alerts(links runbooks) []rule {
	var found []rule
	for _, rule := range groups(rules.Default().Catalog, links)[0].Rules {
		if rule.Alert != "" {
			found = append(found, rule)
		}
	}
	return found
}

func TestCheckedInFilesAreCurrent(t *testing.T) {
	dir := t.TempDir()
	if err := write(dir, defaultRunbookBase); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{ruleFilePath, prometheusRulePath} {
		if diff := cmp.Diff(read(t, dir, path), read(t, "..", path)); diff != "" {
			t.Errorf("%s is out of date; run `make generate` (-want +got):\n%s", path, diff)
		}
	}
}

func TestEveryAlertTellsWhatToDo(t *testing.T) {
	const base = "https://wiki.example.com/nodediag#"
	for _, alert := range alerts(base) {
		notes := alert.Annotations
		if alert.Labels.Severity == "" || alert.For == "" || notes.Summary == "" {
			t.Errorf("%s lacks a severity, a delay or a summary", alert.Alert)
		}
		if !strings.HasPrefix(notes.Command, "curl --unix-socket ") || !strings.HasSuffix(notes.Description, notes.Command) {
			t.Errorf("%s does not end its description with the command: %+v", alert.Alert, notes)
		}
		page, ok := strings.CutPrefix(notes.RunbookURL, base)
		if _, known := rules.Default().Catalog.Lookup(model.ProblemName(page)); !ok || !known && page != string(anyProblem) {
			t.Errorf("%s links to %s, which is no runbook", alert.Alert, notes.RunbookURL)
		}
	}
}

func TestRulesPassPromtoolsLint(t *testing.T) {
	promtool(t, "check", "rules", "--lint=all", "--lint-fatal", filepath.Join("..", ruleFilePath))
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	promtool(t, "test", "rules", scenariosPath)
}

// Each problem is a lasting root on two nodes, at either severity. On three
// others it is an effect, only information, and a root for twenty seconds.
const problemTest = `
  - name: PROBLEM
    interval: 10s
    input_series:
      - {series: 'nodediag_node_info{instance="a",node_name="warned"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="b",node_name="paged"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="c",node_name="effect"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="d",node_name="info"}', values: 1x9}
      - {series: 'nodediag_node_info{instance="e",node_name="brief"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="a",problem="PROBLEM",severity="warning",role="root"}', values: 1x5 stale}
      - {series: 'nodediag_finding_info{instance="b",problem="PROBLEM",severity="critical",role="root",subject="x"}', values: 1x5 stale}
      - {series: 'nodediag_finding_info{instance="c",problem="PROBLEM",severity="critical",role="effect"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="d",problem="PROBLEM",severity="info",role="root"}', values: 1x9}
      - {series: 'nodediag_finding_info{instance="e",problem="PROBLEM",severity="critical",role="root"}', values: 1x2 stale}
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[1m])
        eval_time: 50s
        exp_samples:
          - {value: 1, labels: '{alertname="ALERT",alertstate="firing",instance="a",node="warned",problem="PROBLEM",severity="warning"}'}
          - {value: 1, labels: '{alertname="ALERT",alertstate="firing",instance="b",node="paged",problem="PROBLEM",severity="critical",subject="x"}'}
      - expr: ALERTS{alertstate="firing"}
        eval_time: 60s
        exp_samples: []
`

func TestEveryProblemPagesOnlyAsALastingRoot(t *testing.T) {
	t.Parallel()
	written, err := filepath.Abs(filepath.Join("..", ruleFilePath))
	if err != nil {
		t.Fatal(err)
	}
	tests := fmt.Sprintf("rule_files: [%q]\nevaluation_interval: 10s\ntests:", written)
	add := func(problem, alert string) {
		tests += strings.NewReplacer("PROBLEM", problem, `"ALERT"`, `"`+alert+`"`).Replace(problemTest)
	}
	for _, problem := range rules.Default().Catalog.Problems() {
		if problem.Name != "PlannedReboot" {
			add(string(problem.Name), "Nodediag"+string(problem.Name))
		}
	}
	add("BackupFailing", "NodediagCustomProblem")
	add("EtcdSlowBackup", "NodediagCustomProblem") // starts like a built-in name

	path := filepath.Join(t.TempDir(), "problems.yaml")
	if err := os.WriteFile(path, []byte(tests), 0o600); err != nil {
		t.Fatal(err)
	}
	promtool(t, "test", "rules", path)
}

func TestOtherAlertsAreShownFiringAndQuiet(t *testing.T) {
	var scenarios struct {
		Tests []struct {
			Checks []struct {
				Alert    string      `yaml:"alertname"`
				Expected []yaml.Node `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, scenariosPath)), &scenarios); err != nil {
		t.Fatal(err)
	}
	firing, quiet := map[string]bool{}, map[string]bool{}
	for _, test := range scenarios.Tests {
		for _, check := range test.Checks {
			if len(check.Expected) > 0 {
				firing[check.Alert] = true
			} else {
				quiet[check.Alert] = true
			}
		}
	}
	manual := read(t, "../../docs/metrics.md")
	for _, alert := range alerts(defaultRunbookBase) {
		if _, ok := rules.Default().Catalog.Lookup(model.ProblemName(strings.TrimPrefix(alert.Alert, "Nodediag"))); ok {
			continue
		}
		if !firing[alert.Alert] || !quiet[alert.Alert] {
			t.Errorf("%s must show %s both firing and quiet", scenariosPath, alert.Alert)
		}
		if !strings.Contains(manual, "`"+alert.Alert+"`") {
			t.Errorf("docs/metrics.md does not describe %s", alert.Alert)
		}
	}
}

// OpenShift's monitoring for users gives every series, and every rule's result, its namespace.
const enforcedNamespaceTest = `
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'nodediag_etcd_members_expected{instance="a",namespace="nodediag"}', values: 3x9}
      - {series: 'nodediag_etcd_member_healthy{instance="a",namespace="nodediag"}', values: 1x9}
      - {series: 'nodediag_etcd_member_healthy{instance="b",namespace="nodediag"}', values: 1x3 0x5}
    promql_expr_test:
      - {expr: 'sum(cluster:nodediag_etcd_members:unseen)', eval_time: 3m, exp_samples: [{value: 1, labels: '{}'}]}
      - {expr: 'ALERTS{alertname="NodediagFleetEtcdQuorumLost"}', eval_time: 3m, exp_samples: []}
      - expr: count by (alertname, namespace) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{value: 1, labels: '{alertname="NodediagFleetEtcdQuorumLost",namespace="nodediag"}'}]
`

func TestQuorumIsJudgedUnderAnEnforcedNamespace(t *testing.T) {
	t.Parallel()
	var file struct {
		Groups []struct {
			Name  string
			Rules []struct {
				Record, Alert, Expr, For string `yaml:",omitempty"`
				Labels                   map[string]string
			}
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "..", ruleFilePath)), &file); err != nil {
		t.Fatal(err)
	}
	for i := range file.Groups[0].Rules {
		file.Groups[0].Rules[i].Labels = map[string]string{"namespace": "nodediag"}
	}
	enforced, err := yaml.Marshal(file)
	dir := t.TempDir()
	path := filepath.Join(dir, "test.yaml")
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "rules.yaml"), enforced, 0o600), os.WriteFile(path, []byte(enforcedNamespaceTest), 0o600)); err != nil {
		t.Fatal(err)
	}
	promtool(t, "test", "rules", path)
}
