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

const (
	subjectLabels = "subject, subject_namespace, subject_pod, subject_container"
	onAgent       = "on (cluster, job, instance)"

	labelledCauses = `nodediag_finding_info{role="root",severity!="info"}`
	countedCauses  = `nodediag_root_causes_active{severity!="info"}`
)

// The labelled findings are capped in number, so the uncapped count fills in for
// a problem that was crowded out. The labels of the agent's own pod are dropped:
// they would read as the subject's, and replacing the pod would page again.
const scrapedCausesExpr = `max without (role, node_name, pod, container, endpoint) (
  label_replace(
    (
      ` + labelledCauses + `
      or ignoring (` + subjectLabels + `, role)
      clamp_max(` + countedCauses + ` > 0, 1)
    )
    * ignoring (problem, severity, ` + subjectLabels + `, role, node_name) group_left (node_name)
    nodediag_node_info,
    "node", "$1", "node_name", "(.+)"
  )
)
`

var hold = prommodel.Duration(alerting.Hold).String()

// rootCausesExpr keeps its own last result for an agent that cannot be scraped, or
// whose target is gone, so a cause that has ended is never revived. A cause is dropped
// if the last scrape lacked it. That scrape may have come between two evaluations, so
// the samples' own times are compared.
func rootCausesExpr() string {
	lastSeen := func(series string) string { return "max_over_time(timestamp(" + series + ")[3m:1s])" }
	lastScrape := "max by (cluster, job, instance) (" + lastSeen("nodediag_node_info") + ")"
	return `(
  ` + scrapedCauses + `
  or
  (
    ` + rootCauses + ` and on (cluster, job, instance, problem, severity, subject) (
      (` + lastSeen(labelledCauses) + `
        or ` + lastSeen(countedCauses) + `)
      >= ` + onAgent + ` group_left () ` + lastScrape + `
    )
    or
    ` + rootCauses + ` unless ` + onAgent + ` ` + lastScrape + `
  )
  and ` + onAgent + ` last_over_time(nodediag_node_info[` + hold + `])
  unless ` + onAgent + ` nodediag_node_info
)
` + unlessMaintained
}

const (
	where = "on {{ $labels.node }}{{ with $labels.subject }} ({{ . }}){{ end }}"
	// Many receivers show only the description, so it repeats the command.
	seeReport = "For the evidence, its effects and what to do, run as root on the node: " + reportCommand
)

// causeOr is a template for the agent's own words about the alert's finding, or for
// the fallback where it cannot be scraped.
func causeOr(fallback string) string {
	const selector = `printf "nodediag_cause_info{job=%q,instance=%q,cluster=%q,problem=%q,subject=%q}" ` +
		`$labels.job $labels.instance $labels.cluster $labels.problem $labels.subject`
	return `{{ with ` + selector + ` | query }}{{ . | first | label "cause" }}{{ else }}` + fallback + `{{ end }}`
}

// anyProblem stands for the problem's name in an alert that serves several.
const anyProblem model.ProblemName = "{{ $labels.problem }}"

// findingRules alerts on each root cause under its problem's name, and on the
// problems that users define under one name.
func findingRules(problems *catalog.Catalog, links runbooks) []rule {
	rules := []rule{{Record: maintained, Expr: maintainedExpr}, {Record: scrapedCauses, Expr: scrapedCausesExpr}, {Record: rootCauses, Expr: rootCausesExpr()}}
	var named []string
	for _, problem := range problems.Problems() {
		if problem.Name == plannedReboot {
			continue
		}
		named = append(named, string(problem.Name))
		notes := links.annotate(problem.Name, problem.Title+".", fmt.Sprintf("Root cause %s: %s. %s", where, causeOr(problem.Title), seeReport))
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
			fmt.Sprintf("Root cause %s: %s. %s", where, causeOr(string(anyProblem)), seeReport)),
	})
}
