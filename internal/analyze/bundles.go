package analyze

import (
	"bufio"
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
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	rendering "github.com/nodediag/nodediag/internal/render"
)

// savedReports gives the agents' reports as far as they lie in the selected time,
// and widens extent by what they cover.
func (g *gathering) savedReports(extent *timeline.Extent) []model.SavedReport {
	selection := g.options.timeline()
	var reports []model.SavedReport
	for _, account := range g.bundles {
		agent := account.Report
		start := agent.Time
		for _, finding := range agent.Findings {
			start = model.Earlier(start, finding.Since)
		}
		extent.Cover(&selection, agent.Node, start, agent.Time)
		if agent = narrowToTime(agent, selection); !selection.Overlaps(start, agent.Time) {
			agent.Findings = nil
		}
		reports = append(reports, model.SavedReport{
			Stamp: model.Stamp{Time: agent.Time, Node: agent.Node}, Report: agent, EtcdMembers: account.EtcdMembers,
			RunsEtcd: slices.ContainsFunc(agent.Sources, func(s model.SourceStatus) bool {
				return s.Name == string(model.Etcd) && s.State != model.SourceAbsent
			}),
		})
	}
	return reports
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
var forPeople = regexp.MustCompile(`^(?:(?:report|omitted|firewall)\.txt|(?:inventory|processes|probes)\.json|journal\.log|(?:manifests|pods|files|evidence)/.*)$`)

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
