package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// What the default report shows before it cuts a list short.
const (
	fullRoots       = 3
	briefRoots      = 12
	alikeFindings   = 3
	effectsEachRoot = 15
)

// findings gives the first root of each of the worst problems in full, so that
// a flood of one problem does not bury another.
func (p *reportPrinter) findings(roots []*Tree) {
	var others, minor []*Tree
	told := map[model.ProblemName]bool{}
	for _, root := range roots {
		switch {
		case root.Worst < model.Warning:
			minor = append(minor, root)
		case p.Verbose || len(told) < fullRoots && !told[root.Problem]:
			told[root.Problem] = true
			p.rootCause(root)
		default:
			others = append(others, root)
		}
	}
	p.section("Other root causes", others)
	p.section("For context", minor)
}

func (p *reportPrinter) rootCause(root *Tree) {
	p.heading(append([]cell{{bold, "Root cause"}}, p.title(root)...)...)
	p.details(2, root)
	if len(root.Effects) > 0 {
		p.endLine()
		hint := ""
		if !p.Verbose && p.VerboseHint != "" {
			hint = "(" + p.VerboseHint + " shows their evidence)"
		}
		p.line(2, cell{bold, "Effects"}, cell{faint, hint})
		budget := effectsEachRoot
		p.brief(4, root.Effects, &budget)
	}
}

func (p *reportPrinter) section(name string, roots []*Tree) {
	if len(roots) > 0 {
		budget := briefRoots
		p.heading(cell{bold, name})
		p.brief(1, roots, &budget)
	}
}

func (p *reportPrinter) title(t *Tree) []cell {
	subject := t.Subject
	if t.Node != SoleNode(p.report) {
		subject = strings.TrimSpace(subject + on(t.Node))
	}
	color := severityStyle(t.Severity)
	return []cell{{color.inBold(), string(t.Problem)}, {plain, subject}, {color, "[" + t.Severity.String() + "]"}}
}

func (p *reportPrinter) when(t *Tree) string {
	text := When(t.Finding, p.report)
	if t.Count > 1 {
		text += "; seen " + model.Count(t.Count, "time")
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func (p *reportPrinter) details(indent int, t *Tree) {
	p.paragraph(indent, "", plain, t.Summary)
	p.line(indent, cell{plain, p.when(t)})
	if len(t.Evidence) > 0 {
		p.endLine()
		p.line(indent, cell{bold, "Evidence"})
		p.evidence(indent+2, t.Evidence)
	}
	p.endLine()
	p.line(indent, cell{bold, "What to do"})
	for i, advice := range t.Advice {
		p.paragraph(indent+2, fmt.Sprintf("%d. ", i+1), plain, advice)
	}
	p.line(indent+2, cell{faint, "Runbook: " + cmp.Or(p.RunbookHint, "nodediag explain ") + string(t.Problem)})
}

func (p *reportPrinter) evidence(indent int, evidence []model.Evidence) {
	key, rest := Abridge(evidence)
	if p.Verbose {
		key, rest = evidence, nil
	}
	for _, e := range Exhibits(key...) {
		p.exhibit(indent, e)
	}
	if len(rest) > 0 {
		p.omitted(indent, model.Count(len(rest), "line")+" between these")
	}
}

func (p *reportPrinter) exhibit(indent int, e Exhibit) {
	at := ""
	if !e.Time.IsZero() {
		at = p.clock(e.Time)
	}
	// A live node's paths are for opening, so only an archive's are shortened.
	if p.report.Input != nil && !p.Verbose {
		e.Origin = shortPaths(e.Origin)
	}
	p.line(indent, cell{faint, at}, cell{faint, e.Origin})
	if e.Kind == model.DiffEvidence {
		p.shownDiffs[e.Text] = true
		p.diff(indent+2, e.Text)
		return
	}
	for line := range strings.Lines(e.Text) {
		p.line(indent+2, cell{plain, untab(strings.TrimSuffix(line, "\n"))})
	}
}

// brief lists findings in a few lines each, with their effects beneath them.
// Those past the budget, and the many of one kind, are only counted.
func (p *reportPrinter) brief(indent int, trees []*Tree, budget *int) {
	// The level nearest the cause is served first.
	var shown, left []*Tree
	alike := map[model.ProblemName]int{}
	for _, t := range trees {
		if alike[t.Problem]++; p.Verbose || *budget > 0 && alike[t.Problem] <= alikeFindings {
			shown = append(shown, t)
			*budget--
		} else {
			left = append(left, t)
		}
	}
	for _, t := range shown {
		bullet := "->"
		if t.IsRoot() {
			bullet = " *"
		}
		p.write(indent, cell{faint, bullet})
		p.line(1, p.title(t)...)
		if p.Verbose {
			p.details(indent+3, t)
			p.endLine()
		} else {
			p.outline(indent+3, t)
		}
		p.brief(indent+3, t.Effects, budget)
	}
	if len(left) > 0 {
		p.omitted(indent, tally(left))
	}
}

func (p *reportPrinter) outline(indent int, t *Tree) {
	p.paragraph(indent, "", plain, t.Summary)
	p.line(indent, cell{faint, p.when(t)})
	for _, e := range t.Evidence {
		if e.Kind == model.DiffEvidence && !p.shownDiffs[e.Text] {
			p.exhibit(indent, Exhibits(e)[0])
		}
	}
}

// tally counts the findings in trees by problem.
func tally(trees []*Tree) string {
	var counts problemCounts
	counts.addAll(trees)
	parts := make([]string, len(counts))
	for i, each := range counts {
		parts[i] = fmt.Sprintf("%d %s", each.count, each.problem)
	}
	return "not shown: " + strings.Join(parts, ", ")
}
