package main

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// reportCommand prints the node's report. It needs neither the API server nor
// loopback, and holds no label value, so it is safe to paste.
const reportCommand = "curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings"

type group struct {
	Name  string `yaml:"name"`
	Rules []rule `yaml:"rules"`
}

type rule struct {
	Record      string      `yaml:"record,omitempty"`
	Alert       string      `yaml:"alert,omitempty"`
	Expr        string      `yaml:"expr"`
	For         string      `yaml:"for,omitempty"`
	Labels      labels      `yaml:"labels,omitempty"`
	Annotations annotations `yaml:"annotations,omitempty"`
}

type labels struct {
	Severity string `yaml:"severity"`
}

type annotations struct {
	Summary     string `yaml:"summary"`
	Description string `yaml:"description"`
	Advice      string `yaml:"advice,omitempty"`
	Command     string `yaml:"command"`
	RunbookURL  string `yaml:"runbook_url"`
}

// The severity labels. The agent judges each finding's severity, which can
// differ from its problem's.
var (
	warning          = labels{Severity: model.Warning.String()}
	critical         = labels{Severity: model.Critical.String()}
	findingsSeverity = labels{Severity: "{{ $labels.severity }}"}
)

// runbooks is the URL below which each problem has its page.
type runbooks string

// onAnyAgent is for an alert that has no agent of its own to serve the runbook.
func (base runbooks) onAnyAgent() runbooks {
	const anyAgent = `{{ with printf "nodediag_node_info{cluster=%q}" $labels.cluster | query }}{{ . | sortByLabel "instance" | first | label "instance" }}{{ else }}127.0.0.1:9743{{ end }}`
	return runbooks(strings.ReplaceAll(string(base), ownAgent, anyAgent))
}

func (base runbooks) annotate(problem model.ProblemName, summary, description string) annotations {
	return annotations{
		Summary:     summary,
		Description: description,
		Command:     reportCommand,
		RunbookURL:  string(base) + string(problem),
	}
}

// groups returns one group, because only within a group does Prometheus
// evaluate a recording rule before the alerts that read it.
func groups(problems *catalog.Catalog, links runbooks) []group {
	return []group{{
		Name:  "nodediag",
		Rules: slices.Concat(findingRules(problems, links), fleetRules(links.onAnyAgent()), agentRules(links.onAnyAgent())),
	}}
}
