package main

import (
	"fmt"
	"strings"

	prommodel "github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/exporter/alerting"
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

// causesExpr reads the root causes with read, which wraps each selector. The labelled
// findings are capped in number, so the uncapped count fills in for a problem that
// was crowded out. The labels of the agent's own pod are dropped: they would read
// as the subject's, and replacing the pod would page again.
func causesExpr(read func(selector string) string, nodeInfo string) string {
	return `max without (role, node_name, pod, container, endpoint) (
  label_replace(
    clamp_max(
      ` + read(`nodediag_finding_info{role="root",severity!="info"}`) + `
      or ignoring (` + subjectLabels + `, role)
      ` + read(`nodediag_root_causes_active{severity!="info"}`) + ` > 0,
      1
    )
    * ignoring (problem, severity, ` + subjectLabels + `, role, node_name) group_left (node_name)
    ` + nodeInfo + `,
    "node", "$1", "node_name", "(.+)"
  )
)
`
}

const (
	subjectLabels = "subject, subject_namespace, subject_pod, subject_container"
	onAgent       = "on (cluster, job, instance)"
)

var (
	hold = prommodel.Duration(alerting.Hold).String()

	scrapedCausesExpr = causesExpr(func(selector string) string { return selector }, "nodediag_node_info")

	// An agent that cannot be scraped, or whose target is gone, keeps the causes of its last scrape.
	rootCausesExpr = "(\n" + scrapedCauses + "\nor\n" + causesExpr(inLastScrape, "last_over_time(nodediag_node_info["+hold+"])") +
		"unless " + onAgent + " nodediag_node_info\n)\n" + unlessMaintained
)

// inLastScrape compares the samples' own times, since the last scrape may have
// come between two evaluations of the rules.
func inLastScrape(selector string) string {
	lastSeen := func(series string) string { return "max_over_time(timestamp(" + series + ")[" + hold + ":5s])" }
	return "(" + lastSeen(selector) + "\n        >= " + onAgent + " group_left () max by (cluster, job, instance) (" + lastSeen("nodediag_node_info") + "))"
}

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
	rules := []rule{{Record: maintained, Expr: maintainedExpr}, {Record: scrapedCauses, Expr: scrapedCausesExpr}, {Record: rootCauses, Expr: rootCausesExpr}}
	var named []string
	for _, problem := range problems.Problems() {
		if problem.Name == plannedReboot {
			continue
		}
		named = append(named, string(problem.Name))
		notes := links.annotate(problem.Name, problem.Title+".", fmt.Sprintf("Root cause %s: %s. %s", where, problem.Title, seeReport))
		notes.Advice = strings.Join(problem.Advice, "\n")
		rules = append(rules, rule{
			Alert:       "Nodediag" + string(problem.Name),
			Expr:        fmt.Sprintf("%s{problem=%q}", rootCauses, problem.Name),
			For:         rootCauseFor,
			Labels:      findingsSeverity,
			Annotations: notes,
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
