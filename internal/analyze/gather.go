package analyze

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/bundle"
	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// A sosreport has tens of thousands of files that are no logs. Past this many,
// skipped files are counted by reason, and so are warnings.
const maxListed = 200

// gathering is all that has been read.
type gathering struct {
	options       Options
	timeline      *timeline.Timeline
	directories   map[string]*manifestDirectory
	manifestBytes int
	bundles       []bundle.Account
	// indexed says of each bundle's directory whether its index was found.
	indexed map[string]bool
	doubts  *doubts

	input model.Input
	// ofNode is set once anything has come from a part of a node.
	ofNode          bool
	foreign         []*timeline.Track
	skipsByReason   map[string]int
	furtherWarnings int
}

func newGathering(options Options) *gathering {
	return &gathering{
		options: options, timeline: timeline.New(options.timeline()), directories: map[string]*manifestDirectory{},
		skipsByReason: map[string]int{}, indexed: map[string]bool{}, doubts: newDoubts(),
	}
}

// addTracks holds back the logs of other programs, which have no hits: their
// dates, perhaps years old, must not move the node's.
func (g *gathering) addTracks(tracks []*timeline.Track, ofNode bool) {
	if !ofNode {
		g.foreign = append(g.foreign, tracks...)
		return
	}
	g.ofNode = true
	for _, track := range tracks {
		g.timeline.AddTrack(track)
	}
}

func (g *gathering) skip(path, reason string) {
	if _, known := g.skipsByReason[reason]; !known && len(g.skipsByReason) >= maxListed {
		reason = "unreadable"
	}
	if g.skipsByReason[reason]++; g.skipsByReason[reason] <= maxListed {
		g.input.Skipped = append(g.input.Skipped, model.Skipped{Path: path, Reason: reason})
	}
}

// warn names input that could have held a fault and was not judged in full. Any
// warning makes the verdict INCOMPLETE.
func (g *gathering) warn(path, text string) {
	warning := path + ": " + text
	if len(g.input.Warnings) >= maxListed {
		g.furtherWarnings++
	} else if !slices.Contains(g.input.Warnings, warning) {
		g.input.Warnings = append(g.input.Warnings, warning)
	}
}

func (g *gathering) conclude(ctx context.Context) (model.Report, error) {
	onlyManifests := g.input.Files == 0
	for _, name := range slices.Sorted(maps.Keys(g.directories)) {
		g.examine(g.directories[name], onlyManifests)
	}
	g.warnOfMissingIndexes()
	g.settleDoubts()
	for _, reason := range slices.Sorted(maps.Keys(g.skipsByReason)) {
		if unnamed := g.skipsByReason[reason] - maxListed; unnamed > 0 {
			g.input.Skipped = append(g.input.Skipped, model.Skipped{Path: fmt.Sprintf("%d more files", unnamed), Reason: reason, Unnamed: unnamed})
		}
	}
	if g.furtherWarnings > 0 {
		g.input.Warnings = append(g.input.Warnings, fmt.Sprintf("%d more warnings", g.furtherWarnings))
	}
	if g.input.Files > 0 && !g.ofNode {
		g.addTracks(g.foreign, true)
		g.input.Warnings = append(g.input.Warnings,
			"no line was seen to come from the kernel, systemd, a runtime, a kubelet or a control plane, so this says nothing about a node's health")
	}
	input := g.input
	if input.Files == 0 {
		return model.Report{Version: model.ReportVersion, Input: &input}, nothingUnderstood(&input)
	}

	extent := g.timeline.Place()
	diagnosis := engine.New(engine.Config{Catalog: g.options.Catalog, Limits: engine.ArchiveLimits, Ignore: g.options.Ignore})
	for observation := range g.timeline.Replay() {
		if err := ctx.Err(); err != nil {
			return model.Report{}, err
		}
		diagnosis.Observe(observation)
	}
	// A bundle says nothing of how long its node's saved logs were silent.
	end := model.EndOfData{Nodes: maps.Clone(extent.Ends), Logs: extent.LogEnds}
	for _, nodeEnd := range end.Nodes {
		end.Time = model.Later(end.Time, nodeEnd)
	}
	for _, saved := range g.savedReports(&extent) {
		diagnosis.Observe(saved)
	}
	diagnosis.Observe(end)
	whole := diagnosis.History(end.Time, g.options.Since)
	whole.Omitted = append(whole.Omitted, extent.Omitted...)
	result := narrowToNodes(whole, g.options.Catalog, g.options.timeline())
	if err := checkSelection(&g.options, &extent); err != nil {
		return model.Report{}, err
	}

	input.Nodes = trueNodes(extent.Nodes, result.Findings)
	shortenSources(&result, g.options.Paths)
	input.From, input.To, input.Assumptions = extent.From, extent.To, extent.Assumptions
	input.Filter = g.options.filter()
	// Lines that found no room could have held a fault.
	for _, lost := range result.Omitted {
		if slices.Contains(extent.Omitted, lost) {
			input.Warnings = append(input.Warnings, "left out: "+lost.What)
		}
	}
	result.Node, result.Time, result.Input = "", extent.To, &input
	return result, nil
}

// trueNodes leaves out the names that stand for no machine, unless one has findings
// or is all that there is.
func trueNodes(nodes []string, findings []model.Finding) []string {
	nodes = slices.DeleteFunc(append([]string{}, nodes...), func(node string) bool { return node == engine.Cluster })
	if len(nodes) == 1 || slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Node == timeline.UnknownNode }) {
		return nodes
	}
	return slices.DeleteFunc(nodes, func(node string) bool { return node == timeline.UnknownNode })
}

func nothingUnderstood(input *model.Input) error {
	const most = 3
	var details []string
	for _, skipped := range input.Skipped[:min(len(input.Skipped), most)] {
		details = append(details, skipped.Path+": "+skipped.Reason)
	}
	if len(input.Skipped) > most {
		details = append(details, "and more")
	} else if len(details) == 0 {
		details = input.Warnings[:min(len(input.Warnings), most)]
	}
	return fmt.Errorf("%w (%s)", ErrNothingUnderstood, cmp.Or(strings.Join(details, "; "), "there are no files"))
}
