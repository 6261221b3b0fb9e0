package analyze

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/diagnosis"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/report"
)

// joinBundles adds the agents' reports to that of the logs, newest first so that
// the latest word on a finding counts, and widens extent by what they cover.
func (g *gathering) joinBundles(ofLogs report.Report, extent *timeline.Extent) report.Report {
	selection := g.options.timeline()
	ignored := diagnosis.Ignorer(g.options.Ignore)
	slices.SortStableFunc(g.bundles, func(a, b bundle.Account) int { return b.Time.Compare(a.Time) })
	var reports []report.Report
	for i := range g.bundles {
		agent := &g.bundles[i].Report
		start := agent.Time
		for _, finding := range agent.Findings {
			if !finding.Since.IsZero() && finding.Since.Before(start) {
				start = finding.Since
			}
		}
		extent.Cover(&selection, agent.Node, start, agent.Time)
		agent.Findings = slices.DeleteFunc(agent.Findings, func(f report.Finding) bool {
			return ignored(observe.Key{Problem: f.Problem, Subject: f.Subject})
		})
		for j := range agent.Events {
			agent.Events[j].Node = cmp.Or(agent.Events[j].Node, agent.Node)
		}
		if *agent = narrowToTime(*agent, selection); !selection.Overlaps(start, agent.Time) {
			agent.Findings = nil
		}
		reports = append(reports, *agent)
	}
	joined := diagnosis.Merge(append(reports, ofLogs)...)
	return diagnosis.Merge(joined, report.Report{Findings: g.quorumLosses(joined.Findings, extent)})
}

// quorumLosses works out what no single agent can see: that most members were down
// at once. An engine is told of each member's absence as if a log had shown it.
func (g *gathering) quorumLosses(findings []report.Finding, extent *timeline.Extent) []report.Finding {
	var story []observe.Observation
	for _, agent := range slices.Backward(g.bundles) { // a node's newest bundle has the last word
		if agent.EtcdMembers > 0 {
			story = append(story, observe.Snapshot{Stamp: observe.Stamp{Node: agent.Node}, EtcdMembers: agent.EtcdMembers})
		}
		if slices.ContainsFunc(agent.Sources, func(s report.Source) bool { return s.Name == string(catalog.Etcd) && s.State != report.Absent }) {
			story = append(story, observe.Event{Stamp: observe.Stamp{Node: agent.Node}, Kind: report.Ready, Component: catalog.Etcd})
		}
	}
	for _, finding := range findings {
		if !isMemberDown(&finding) || finding.Since.IsZero() {
			continue
		}
		story = append(story, observe.Symptom{
			Stamp: observe.Stamp{Time: finding.Since, Node: finding.Node}, Problem: catalog.EtcdMemberDown,
			Weight: observe.Proof, Lasting: true, Summary: finding.Summary, Evidence: finding.Evidence,
		})
		if !finding.Active() {
			story = append(story, observe.Recovery{
				Stamp: observe.Stamp{Time: *finding.ResolvedAt, Node: finding.Node}, Key: observe.Key{Problem: catalog.EtcdMemberDown},
			})
		}
	}
	slices.SortStableFunc(story, func(a, b observe.Observation) int { return a.Origin().Time.Compare(b.Origin().Time) })
	engine := g.newEngine()
	for _, observation := range story {
		engine.Observe(observation)
	}
	return slices.DeleteFunc(engine.Conclude(extent.Ends).Findings, func(loss report.Finding) bool {
		return !isClusterQuorum(&loss) || slices.ContainsFunc(findings, func(known report.Finding) bool {
			return isClusterQuorum(&known) && known.Since.Equal(loss.Since)
		})
	})
}

func (r *fileReader) readBundle(file *walk.File, text io.Reader) {
	decoded, err := bundle.Decode(text)
	if err == nil {
		r.out.send(func(g *gathering) { g.bundles = append(g.bundles, decoded) })
	}
	r.account(file, err == nil, scan.Result{OfNode: true, Err: err}, "")
}

// readMissing warns of each part that a bundle says it lacks.
func (r *fileReader) readMissing(file *walk.File) {
	name, lines := file.Path, bufio.NewScanner(file.Content)
	for lines.Scan() {
		warning := "the bundle lacks " + redact.Text(lines.Text())
		r.out.send(func(g *gathering) { g.warn(name, warning) })
	}
}

// bundleMember returns the name that a file has in a bundle, if it lies in one.
func bundleMember(file *walk.File) (name string, isMember bool) {
	_, inside, ok := strings.Cut(file.Place, "/"+bundle.Directory)
	return bundle.Directory + inside, ok && strings.Count(inside, "/") < file.Depth
}
