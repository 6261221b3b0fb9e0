package diagnosis

import (
	"cmp"
	"slices"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/report"
)

// tree is a finding with all that it explains.
type tree struct {
	finding *report.Finding
	effects []*tree
	worst   catalog.Severity
	active  bool
	size    int
}

// arrange orders findings as trees, the root cause of the worst trouble first.
// A root takes its tree's worst severity, since only roots page.
func arrange(findings []report.Finding) []report.Finding {
	trees := make(map[string]*tree, len(findings))
	for i := range findings {
		trees[findings[i].ID] = &tree{finding: &findings[i]}
	}
	var roots []*tree
	for i := range findings {
		f := &findings[i]
		if f.CausedBy != nil && trees[*f.CausedBy] != nil {
			cause := trees[*f.CausedBy]
			cause.effects = append(cause.effects, trees[f.ID])
		} else {
			f.CausedBy = nil
			roots = append(roots, trees[f.ID])
		}
	}
	for _, root := range roots {
		root.measure()
		root.finding.Severity = root.worst
	}
	slices.SortFunc(roots, compareTrees)
	ordered := make([]report.Finding, 0, len(findings))
	for _, root := range roots {
		ordered = root.appendTo(ordered)
	}
	return ordered
}

func (t *tree) measure() {
	t.worst, t.active, t.size = t.finding.Severity, t.finding.Active(), 1
	for _, effect := range t.effects {
		effect.measure()
		t.worst, t.active, t.size = max(t.worst, effect.worst), t.active || effect.active, t.size+effect.size
	}
	slices.SortFunc(t.effects, compareTrees)
}

func (t *tree) appendTo(findings []report.Finding) []report.Finding {
	findings = append(findings, *t.finding)
	for _, effect := range t.effects {
		findings = effect.appendTo(findings)
	}
	return findings
}

func compareTrees(a, b *tree) int {
	return cmp.Or(
		cmp.Compare(b.worst, a.worst),
		compareBool(b.active, a.active),
		cmp.Compare(b.size, a.size),
		a.finding.Since.Compare(b.finding.Since),
		cmp.Compare(a.finding.Subject, b.finding.Subject),
		cmp.Compare(a.finding.ID, b.finding.ID),
	)
}

// Merge joins reports, such as those of several bundles, into one. Where two
// have the same finding, the first counts.
func Merge(reports ...report.Report) report.Report {
	merged := report.Report{Version: report.Version, Sources: []report.Source{}}
	seen := map[string]bool{}
	for _, r := range reports {
		for _, f := range r.Findings {
			if !seen[f.ID] {
				seen[f.ID] = true
				merged.Findings = append(merged.Findings, f)
			}
		}
		merged.Time = later(merged.Time, r.Time)
		merged.Sources = append(merged.Sources, r.Sources...)
		merged.Settling = append(merged.Settling, r.Settling...)
		merged.Events = append(merged.Events, r.Events...)
		merged.Input = cmp.Or(merged.Input, r.Input)
	}
	breakCycles(merged.Findings)
	merged.Findings = arrange(merged.Findings)
	sortEvents(merged.Events)
	return merged
}

// breakCycles guards against an edited bundle, whose findings would otherwise
// belong to no tree and be lost.
func breakCycles(findings []report.Finding) {
	index := make(map[string]int, len(findings))
	for i, f := range findings {
		index[f.ID] = i
	}
	visitedBy := make([]int, len(findings))
	for start := range findings {
		for i, known := start, true; known && visitedBy[i] == 0 && findings[i].CausedBy != nil; {
			visitedBy[i] = start + 1
			effect := i
			if i, known = index[*findings[i].CausedBy]; known && visitedBy[i] == start+1 {
				findings[effect].CausedBy = nil
			}
		}
	}
}
