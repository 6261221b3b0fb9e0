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
		if !extent.Cover(&selection, agent.Node, start, agent.Time) {
			continue
		}
		agent.Findings = slices.DeleteFunc(agent.Findings, func(finding report.Finding) bool {
			end := agent.Time
			if !finding.Active() {
				end = *finding.ResolvedAt
			}
			return !selection.Overlaps(finding.Since, end)
		})
		agent.Events = slices.DeleteFunc(agent.Events, func(event report.Event) bool { return !selection.Overlaps(event.Time, event.Time) })
		kept := map[string]bool{}
		for _, finding := range agent.Findings {
			kept[finding.ID] = true
		}
		for i := range agent.Findings {
			if finding := &agent.Findings[i]; !finding.IsRoot() && !kept[*finding.CausedBy] {
				finding.CausedBy = nil
			}
		}
		selected = append(selected, agent)
	}
	return selected
}
