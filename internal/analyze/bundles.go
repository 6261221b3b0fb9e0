package analyze

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	rendering "github.com/nodediag/nodediag/internal/render"
)

// joinBundles adds the agents' reports to that of the logs, newest first so that
// the latest word on a finding counts, and widens extent by what they cover.
func (g *gathering) joinBundles(ofLogs model.Report, extent *timeline.Extent) model.Report {
	selection := g.options.timeline()
	ignored := engine.Ignorer(g.options.Ignore)
	slices.SortStableFunc(g.bundles, func(a, b bundle.Account) int { return b.Time.Compare(a.Time) })
	var reports []model.Report
	for i := range g.bundles {
		agent := &g.bundles[i].Report
		start := agent.Time
		for _, finding := range agent.Findings {
			if !finding.Since.IsZero() && finding.Since.Before(start) {
				start = finding.Since
			}
		}
		extent.Cover(&selection, agent.Node, start, agent.Time)
		agent.Findings = slices.DeleteFunc(agent.Findings, func(f model.Finding) bool {
			return ignored(model.Key{Problem: f.Problem, Subject: f.Subject})
		})
		for j := range agent.Events {
			agent.Events[j].Node = cmp.Or(agent.Events[j].Node, agent.Node)
		}
		if *agent = narrowToTime(*agent, selection); !selection.Overlaps(start, agent.Time) {
			agent.Findings = nil
		}
		reports = append(reports, *agent)
	}
	joined := engine.Merge(append(reports, ofLogs)...)
	return engine.Merge(joined, model.Report{Findings: g.quorumLosses(joined.Findings, extent)})
}

// quorumLosses works out what no single agent can see: that most members were down
// at once. An engine is told of each member's absence as if a log had shown it.
func (g *gathering) quorumLosses(findings []model.Finding, extent *timeline.Extent) []model.Finding {
	var story []model.Observation
	for _, agent := range slices.Backward(g.bundles) { // a node's newest bundle has the last word
		if agent.EtcdMembers > 0 {
			story = append(story, model.Snapshot{Stamp: model.Stamp{Node: agent.Node}, EtcdMembers: agent.EtcdMembers})
		}
		if slices.ContainsFunc(agent.Sources, func(s model.SourceStatus) bool { return s.Name == string(model.Etcd) && s.State != model.SourceAbsent }) {
			story = append(story, model.Event{Stamp: model.Stamp{Node: agent.Node}, Kind: model.Ready, Component: model.Etcd})
		}
	}
	for _, finding := range findings {
		if !isMemberDown(&finding) || finding.Since.IsZero() {
			continue
		}
		story = append(story, model.Symptom{
			Stamp: model.Stamp{Time: finding.Since, Node: finding.Node}, Problem: etcdMemberDown,
			Weight: model.Proof, Lasting: true, Summary: finding.Summary, Evidence: finding.Evidence,
		})
		if !finding.Active() {
			story = append(story, model.Recovery{
				Stamp: model.Stamp{Time: *finding.ResolvedAt, Node: finding.Node}, Key: model.Key{Problem: etcdMemberDown},
			})
		}
	}
	slices.SortStableFunc(story, func(a, b model.Observation) int { return a.Origin().Time.Compare(b.Origin().Time) })
	diagnosis := g.newEngine()
	for _, observation := range story {
		diagnosis.Observe(observation)
	}
	return slices.DeleteFunc(diagnosis.Conclude(extent.Ends).Findings, func(loss model.Finding) bool {
		return !isClusterQuorum(&loss) || slices.ContainsFunc(findings, func(known model.Finding) bool {
			return isClusterQuorum(&known) && known.Since.Equal(loss.Since)
		})
	})
}

func (r *fileReader) readBundle(file *walk.File, text io.Reader) {
	decoded, err := bundle.Decode(text)
	result := scan.Result{OfNode: true, Err: err}
	if err == nil {
		// A failing source stays in the joined report, but an agent that saw no node would not show.
		verdict := rendering.Judge(&model.Report{Node: decoded.Node, Sources: decoded.Sources}, nil)
		if verdict.Level == rendering.Incomplete && len(verdict.Unseen) == 0 {
			result.Warnings = []string{verdict.Headline}
		}
		r.out.send(func(g *gathering) { g.bundles = append(g.bundles, decoded) })
	}
	r.account(file, err == nil, result, "")
}

// readMissing warns of each part that a bundle says it lacks.
func (r *fileReader) readMissing(file *walk.File) {
	name, lines := file.Path, bufio.NewScanner(file.Content)
	for lines.Scan() {
		warning := "the bundle lacks " + redact.Text(lines.Text())
		r.out.send(func(g *gathering) { g.warn(name, warning) })
	}
	if err := lines.Err(); err != nil {
		r.Damaged(name, err)
	}
}

// forPeople names the members of a bundle that its index sums up.
var forPeople = regexp.MustCompile(`^(?:(?:report|omitted)\.txt|(?:inventory|processes|probes)\.json|journal\.log|(?:manifests|pods|files)/.*)$`)

// takeBundleMember deals with a file that belongs to a bundle. What someone has
// put beside the members is left to be read like any other file.
func (r *fileReader) takeBundleMember(file *walk.File) (taken bool) {
	_, name, ok := strings.Cut(file.Place, "/"+bundle.Directory)
	if !ok || strings.Count(name, "/") >= file.Depth {
		return false
	}
	isIndex, isMissing := bundle.Directory+name == bundle.Index, bundle.Directory+name == bundle.Missing
	if !isIndex && !isMissing && !forPeople.MatchString(name) {
		return false
	}
	directory := path.Clean(strings.TrimSuffix(file.Path, name))
	r.out.send(func(g *gathering) { g.indexed[directory] = g.indexed[directory] || isIndex })
	switch {
	case isIndex:
		r.readBundle(file, plaintext.Decode(file.Content))
	case isMissing:
		r.readMissing(file)
	}
	return true
}

func (g *gathering) warnOfMissingIndexes() {
	for _, directory := range slices.Sorted(maps.Keys(g.indexed)) {
		if !g.indexed[directory] {
			g.warn(directory, "a bundle without its "+path.Base(bundle.Index)+"; name its logs and manifests on the command line to have them read")
		}
	}
}
