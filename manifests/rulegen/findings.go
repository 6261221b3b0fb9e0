package main

import (
	"fmt"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// A series for each root cause at warning or above: those of the latest scrape,
// and with them the last known of the agents that have stopped answering.
const (
	scrapedCauses = "node_problem_subject:nodediag_root_cause:scraped"
	rootCauses    = "node_problem_subject:nodediag_root_cause:info"
)

// A root that a deeper cause explains within this time pages nobody.
const rootCauseFor = "30s"

// The labelled findings are capped in number, so the uncapped count fills in for
// a problem that was crowded out. The labels of the agent's own pod are dropped:
// they would read as the subject's, and replacing the pod would page again.
const scrapedCausesExpr = `max without (role, node_name, pod, container, endpoint) (
  label_replace(
    (
      nodediag_finding_info{role="root",severity!="info"}
      or ignoring (subject, role)
      clamp_max(nodediag_root_causes_active{severity!="info"} > 0, 1)
    )
    * ignoring (problem, severity, subject, role, node_name) group_left (node_name)
    nodediag_node_info,
    "node", "$1", "node_name", "(.+)"
  )
)
`

// A node that dies of its fault must not look mended. So a cause that was still
// there when its agent was last seen is kept while scrapes fail, for long enough
// that NodediagAgentDown takes over.
const rootCausesExpr = scrapedCauses + `
or
clamp_max(
  max_over_time((` + scrapedCauses + ` * time())[20m:15s])
  >= on (cluster, job, instance) group_left ()
  max by (cluster, job, instance) (max_over_time((nodediag_node_info * time())[20m:15s])),
  1
)
and on (cluster, job, instance) up == 0
`

const (
	where = "on {{ $labels.node }}{{ with $labels.subject }} ({{ . }}){{ end }}"
	// Many receivers show only the description, so it repeats the command.
	seeReport = "For the evidence, its effects and what to do, run as root on the node: " + reportCommand
)

// anyProblem stands for the problem's name in an alert that serves several.
const anyProblem model.ProblemName = "{{ $labels.problem }}"

// findingRules alerts on each root cause under its problem's name, and on the
// problems that users define under one name.
func findingRules(problems *catalog.Catalog, links runbooks) []rule {
	rules := []rule{{Record: scrapedCauses, Expr: scrapedCausesExpr}, {Record: rootCauses, Expr: rootCausesExpr}}
	var named []string
	for _, problem := range problems.Problems() {
		if problem.Name == plannedReboot {
			continue
		}
		named = append(named, string(problem.Name))
		rules = append(rules, rule{
			Alert:  "Nodediag" + string(problem.Name),
			Expr:   fmt.Sprintf("%s{problem=%q}", rootCauses, problem.Name),
			For:    rootCauseFor,
			Labels: findingsSeverity,
			Annotations: links.annotate(problem.Name, problem.Title+".",
				fmt.Sprintf("Root cause %s: %s. %s", where, problem.Title, seeReport)),
		})
	}
	return append(rules, rule{
		Alert:  "NodediagCustomProblem",
		Expr:   fmt.Sprintf("%s{problem!~%q}", rootCauses, strings.Join(named, "|")),
		For:    rootCauseFor,
		Labels: findingsSeverity,
		Annotations: links.annotate(anyProblem, "A problem that has no alert of its own was found.",
			fmt.Sprintf("Root cause %s: %s. %s", where, anyProblem, seeReport)),
	})
}
