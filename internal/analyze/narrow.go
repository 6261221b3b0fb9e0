package analyze

import (
	"slices"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/report"
)

// selectFromBundles narrows the agents' reports, newest first so that the latest
// word on a finding counts, and widens extent by what they cover.
func selectFromBundles(bundles []report.Report, options *Options, extent *timeline.Extent) []report.Report {
	selection := options.timeline()
	slices.SortStableFunc(bundles, func(a, b report.Report) int { return b.Time.Compare(a.Time) })
	var selected []report.Report
	for _, agent := range bundles {
		start := agent.Time
		for _, finding := range agent.Findings {
			if !finding.Since.IsZero() && finding.Since.Before(start) {
				start = finding.Since
			}
		}
		if extent.Cover(&selection, agent.Node, start, agent.Time) {
			selected = append(selected, narrow(agent, selection))
		}
	}
	return selected
}

// narrow keeps the findings and events that touch the selected time.
func narrow(whole report.Report, selection timeline.Options) report.Report {
	kept := map[string]bool{}
	whole.Findings = slices.DeleteFunc(whole.Findings, func(finding report.Finding) bool {
		end := selection.Since
		if !finding.Active() {
			end = *finding.ResolvedAt
		}
		isSelected := selection.Overlaps(finding.Since, end)
		kept[finding.ID] = kept[finding.ID] || isSelected
		return !isSelected
	})
	for i := range whole.Findings {
		if finding := &whole.Findings[i]; !finding.IsRoot() && !kept[*finding.CausedBy] {
			finding.CausedBy = nil
		}
	}
	whole.Events = slices.DeleteFunc(whole.Events, func(event report.Event) bool { return !selection.Overlaps(event.Time, event.Time) })
	return whole
}
