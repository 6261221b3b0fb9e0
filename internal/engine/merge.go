package engine

import (
	"cmp"

	"github.com/nodediag/nodediag/internal/model"
)

// Merge joins reports, such as those of several bundles, into one. Where two
// have the same finding, the first counts.
func Merge(reports ...model.Report) model.Report {
	merged := model.Report{Version: model.ReportVersion, Sources: []model.SourceStatus{}}
	seen := map[string]bool{}
	for _, r := range reports {
		for _, f := range r.Findings {
			if !seen[f.ID] {
				seen[f.ID] = true
				merged.Findings = append(merged.Findings, f)
			}
		}
		merged.Time = model.Later(merged.Time, r.Time)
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
func breakCycles(findings []model.Finding) {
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
