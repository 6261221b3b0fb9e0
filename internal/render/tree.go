package render

import (
	"iter"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// Tree is a finding with all that it explains.
type Tree struct {
	*model.Finding
	Effects []*Tree
	// Explains counts the findings below this one, at any depth.
	Explains int
	// Worst is the worst severity in the tree that still matters: in an analysis
	// of any finding, on a live node of an active one. It is 0 if none does.
	Worst model.Severity
}

// Trees arranges the findings of r in the report's order, with what is over
// last. A finding whose cause is not listed is a root.
func Trees(r *model.Report) []*Tree {
	var roots []*Tree
	trees := make([]Tree, len(r.Findings))
	causes := make([]*Tree, len(r.Findings))
	latest := make(map[string]*Tree, len(r.Findings))
	for i := range r.Findings {
		f := &r.Findings[i]
		trees[i] = Tree{Finding: f}
		if f.Active() || r.Input != nil {
			trees[i].Worst = f.Severity
		}
		if !f.IsRoot() {
			causes[i] = latest[*f.CausedBy]
		}
		if cause := causes[i]; cause != nil {
			cause.Effects = append(cause.Effects, &trees[i])
		} else {
			roots = append(roots, &trees[i])
		}
		latest[f.ID] = &trees[i]
	}
	for i, cause := range slices.Backward(causes) {
		if cause != nil {
			cause.Explains += 1 + trees[i].Explains
			cause.Worst = max(cause.Worst, trees[i].Worst)
		}
	}
	slices.SortStableFunc(roots, func(a, b *Tree) int { return a.urgency() - b.urgency() })
	return roots
}

// urgency is lowest for trouble that goes on, and highest for what never mattered.
func (t *Tree) urgency() int {
	const open, ended, minor = 0, 1, 2
	if t.Worst < model.Warning {
		return minor
	}
	for f := range t.All() {
		if f.Active() {
			return open
		}
	}
	return ended
}

// All gives the finding, and then all that it explains.
func (t *Tree) All() iter.Seq[*model.Finding] {
	return func(yield func(*model.Finding) bool) {
		for waiting := []*Tree{t}; len(waiting) > 0 && yield(waiting[0].Finding); {
			waiting = append(waiting[1:], waiting[0].Effects...)
		}
	}
}

// problemCounts lists problems in the order in which they were first added.
type problemCounts []problemCount

type problemCount struct {
	problem model.ProblemName
	count   int
}

func (c *problemCounts) add(problem model.ProblemName) {
	if i := slices.IndexFunc(*c, func(known problemCount) bool { return known.problem == problem }); i >= 0 {
		(*c)[i].count++
	} else {
		*c = append(*c, problemCount{problem, 1})
	}
}

// addAll adds each finding of the trees, at any depth.
func (c *problemCounts) addAll(trees []*Tree) {
	for _, t := range trees {
		c.add(t.Problem)
		c.addAll(t.Effects)
	}
}
