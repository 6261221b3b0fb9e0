package engine

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// spread says which control-plane nodes have a fault that a rolled-out change can bring.
type spread struct{ with, without []string }

// linkSpread puts the same fault on later control-plane nodes under the first.
// items is sorted by onset.
func (e *Engine) linkSpread(items []*item) {
	var masters []string
	for _, saved := range e.saved {
		if saved.RunsEtcd || slices.ContainsFunc(e.peers, func(p model.Peer) bool { return p.ControlPlane && p.Node == saved.Node }) {
			masters = append(masters, saved.Node)
		}
	}
	slices.Sort(masters)
	if masters = slices.Compact(masters); len(masters) < 2 {
		return
	}
	first := map[model.Key]*item{}
	for _, it := range items {
		if it.Ended || it.cause != nil || it.Severity == model.Info || !it.problem.Has(catalog.Spreads) || !slices.Contains(masters, it.Node) {
			continue
		}
		// A static pod's name ends in its node's.
		key := model.Key{Problem: it.Problem, Subject: strings.Replace(it.Subject, "-"+it.Node, "", 1)}
		if first[key] == nil {
			first[key], it.spread = it, &spread{without: slices.Clone(masters)}
		}
		s := first[key].spread
		s.with, s.without = append(s.with, it.Node), slices.DeleteFunc(s.without, func(node string) bool { return node == it.Node })
		it.follow(first[key])
	}
}

func (s *spread) note() string {
	if len(s.without) == 0 {
		return model.List(s.with) + " all have this fault"
	}
	return "this fault is on " + model.List(s.with) + ", and not on " + model.List(s.without)
}

const stopRollout = "Stop whatever is applying this change, and do not make it on "

// warnOfSpread puts first the advice to keep a fault from the other control-plane nodes.
func (e *Engine) warnOfSpread(it *item, f *model.Finding) {
	step := ""
	switch {
	case it.spread != nil && len(it.spread.without) > 0:
		step = "If a change brought this, stop whatever is applying it, and do not make it on " + strings.Join(it.spread.without, " or ") + "."
	case it.origin == nil && !it.Ended && it.problem.Has(catalog.Spreads) && e.node(it.Node).etcdMembers > 1 &&
		slices.ContainsFunc(f.Evidence, func(e model.Evidence) bool { return e.Kind == model.DiffEvidence }):
		step = stopRollout + "another control-plane node."
	default:
		return
	}
	withStep := func(advice []string) []string {
		return append([]string{step}, slices.DeleteFunc(slices.Clone(advice), func(old string) bool { return strings.HasPrefix(old, stopRollout) })...)
	}
	f.Advice, f.Public.Advice = withStep(f.Advice), withStep(f.Public.Advice)
}
