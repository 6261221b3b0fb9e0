package engine

import (
	"cmp"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// tree is a finding with all that it explains.
type tree struct {
	finding *model.Finding
	effects []*tree
	worst   model.Severity
	active  bool
	// ofNode says that it holds more than an application's own trouble.
	ofNode bool
	size   int
}

// arrange orders findings as trees, the root cause of what matters most now first.
// A root takes its tree's worst severity, since only roots page.
func arrange(findings []model.Finding) []model.Finding {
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
	ordered := make([]model.Finding, 0, len(findings))
	for _, root := range roots {
		ordered = root.appendTo(ordered)
	}
	return ordered
}

func (t *tree) measure() {
	t.worst, t.active, t.size = t.finding.Severity, t.finding.Active(), 1
	t.ofNode = t.finding.Component != model.Application
	for _, effect := range t.effects {
		effect.measure()
		t.worst, t.active, t.size = max(t.worst, effect.worst), t.active || effect.active, t.size+effect.size
		t.ofNode = t.ofNode || effect.ofNode
	}
	slices.SortFunc(t.effects, compareTrees)
}

func (t *tree) appendTo(findings []model.Finding) []model.Finding {
	findings = append(findings, *t.finding)
	for _, effect := range t.effects {
		findings = effect.appendTo(findings)
	}
	return findings
}

func compareTrees(a, b *tree) int {
	return cmp.Or(
		compareBool(a.worst == model.Info, b.worst == model.Info),
		compareBool(b.active, a.active),
		compareBool(b.ofNode, a.ofNode),
		cmp.Compare(b.worst, a.worst),
		cmp.Compare(b.size, a.size),
		a.finding.Since.Compare(b.finding.Since),
		cmp.Compare(a.finding.Subject, b.finding.Subject),
		cmp.Compare(a.finding.ID, b.finding.ID),
	)
}
