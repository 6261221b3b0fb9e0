package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// narrowToTime keeps the findings and events that touch the selected time.
func narrowToTime(whole model.Report, selection timeline.Options) model.Report {
	whole.Findings = slices.DeleteFunc(whole.Findings, func(finding model.Finding) bool {
		return !selection.Overlaps(finding.Since, endOf(&finding, selection.Since))
	})
	whole.Events = slices.DeleteFunc(whole.Events, func(event model.TimelineEvent) bool { return !selection.Overlaps(event.Time, event.Time) })
	return whole
}

// endOf is when a finding ended, or else the given time.
func endOf(finding *model.Finding, otherwise time.Time) time.Time {
	if finding.Active() {
		return otherwise
	}
	return *finding.ResolvedAt
}

// narrowToNodes keeps the selected nodes' findings, any loss of quorum that their
// members had a part in, and the causes of those, wherever they are.
func narrowToNodes(whole model.Report, problems *catalog.Catalog, selection timeline.Options) model.Report {
	isMemberDown := func(f *model.Finding) bool {
		problem, known := problems.Lookup(f.Problem)
		return known && engine.IsOwnMemberDown(problem, f.Component, f.Subject)
	}
	isClusterQuorum := func(f *model.Finding) bool {
		problem, known := problems.Lookup(f.Problem)
		return known && problem.Has(catalog.QuorumLost) && f.Node == engine.Cluster
	}
	involves := func(loss *model.Finding) bool {
		return slices.ContainsFunc(whole.Findings, func(member model.Finding) bool {
			return isMemberDown(&member) && selection.Selects(member.Node) &&
				!member.Since.After(loss.LastSeen) && !endOf(&member, loss.Since).Before(loss.Since)
		})
	}
	// A cause comes before its effects, so one pass backwards finds every chain.
	kept := map[string]bool{}
	for _, finding := range slices.Backward(whole.Findings) {
		if kept[finding.ID] || selection.Selects(finding.Node) || isClusterQuorum(&finding) && involves(&finding) {
			if kept[finding.ID] = true; !finding.IsRoot() {
				kept[*finding.CausedBy] = true
			}
		}
	}
	whole.Findings = slices.DeleteFunc(whole.Findings, func(finding model.Finding) bool { return !kept[finding.ID] })
	whole.Events = slices.DeleteFunc(whole.Events, func(event model.TimelineEvent) bool { return !selection.Selects(event.Node) })
	whole.Unexplained = slices.DeleteFunc(whole.Unexplained, func(line model.RepeatedError) bool { return !selection.Selects(line.Node) })
	whole.Omitted = slices.DeleteFunc(whole.Omitted, func(omission model.Omission) bool { return !selection.Selects(omission.Node) })
	whole.Settling = slices.DeleteFunc(whole.Settling, func(grace model.Grace) bool { return !selection.Selects(grace.Node) })
	return whole
}

// checkSelection refuses to call healthy what the flags have left nothing of.
func checkSelection(options *Options, extent *timeline.Extent) error {
	for _, name := range options.Nodes {
		one := timeline.Options{Nodes: []string{name}}
		if name != engine.Cluster && !slices.ContainsFunc(extent.AllNodes, one.Selects) {
			return fmt.Errorf("no file is from the node %q: the nodes are %s", name, cmp.Or(strings.Join(extent.AllNodes, ", "), "not named"))
		}
	}
	if len(extent.Nodes) == 0 && options.filter() != nil {
		return fmt.Errorf("nothing lies between --since and --until: the input runs from %s to %s",
			extent.AllFrom.UTC().Format(time.RFC3339), extent.AllTo.UTC().Format(time.RFC3339))
	}
	return nil
}

// filter is nil unless the flags narrow the analysis.
func (o *Options) filter() *model.Filter {
	if len(o.Nodes) == 0 && o.Since.IsZero() && o.Until.IsZero() {
		return nil
	}
	return &model.Filter{Nodes: o.Nodes, Since: o.Since.UTC(), Until: o.Until.UTC()}
}
