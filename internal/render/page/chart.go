package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
)

// maxLanes keeps a chart of a large cluster readable. The worst trouble is
// given its lanes first.
const maxLanes = 48

// chart is a timeline with a lane for each component on each node.
type chart struct {
	Title, Range string
	Ticks        []tick
	Lanes        []*lane
	// Hidden counts the findings and events that have no lane.
	Hidden int
	Folded bool

	window window
	lanes  map[laneKey]*lane
	name   string
	marks  int
}

// charts returns the whole timeline and closer looks at its bursts of trouble.
// If those show all the trouble they come first, and the whole is folded away.
func charts(v *view) []*chart {
	r := v.Report
	var whole window
	for _, f := range v.Findings {
		whole.include(f.Since, f.end(r))
	}
	for _, e := range r.Events {
		whole.include(e.Time, e.Time)
	}
	if whole.from.IsZero() {
		return nil
	}
	fit := func(w window) window {
		w = w.padded()
		if v.Period > 0 && w.to.After(r.Time) && w.from.Before(r.Time) {
			w.to = r.Time
		}
		return w
	}
	if v.Period > 0 {
		whole.from = model.Later(whole.from, r.Time.Add(-v.Period))
		whole.to = model.Later(whole.to, r.Time)
	}
	all := newChart(v, "e", fit(whole))
	windows, complete := closeUps(v, whole)
	var near []*chart
	for i, w := range windows {
		c := newChart(v, fmt.Sprintf("c%d-", i), fit(w))
		c.Title, all.Title = "Close-up", "The whole period"
		near = append(near, c)
	}
	if all.Folded = complete; complete {
		return append(near, all)
	}
	return append([]*chart{all}, near...)
}

func newChart(v *view, name string, w window) *chart {
	c := &chart{Range: render.Range(w.from, w.to), Ticks: w.ticks(), window: w, name: name, lanes: map[laneKey]*lane{}}
	var quorumLost []bar
	for _, f := range firstOfEachProblemFirst(v.Findings) {
		end := f.end(v.Report)
		if !w.overlaps(f.Since, end) {
			continue
		}
		b := newBar(f, w.place(f.Since), w.place(end))
		if f.Active() && v.Report.Input != nil {
			b.leaveOpen(w.place(v.Report.Time))
		}
		if l := c.lane(f.Component, f.Where); l != nil {
			l.addBar(b)
		}
		if f.Problem == etcdQuorumLost {
			quorumLost = append(quorumLost, b)
		}
	}
	for _, e := range v.Report.Events {
		if w.overlaps(e.Time, e.Time) {
			c.addEvent(e, render.SoleNode(v.Report))
		}
	}
	c.arrange(quorumLost)
	return c
}

// firstOfEachProblemFirst keeps a flood of one problem from taking every row.
func firstOfEachProblemFirst(findings []*finding) []*finding {
	var first, rest []*finding
	seen := map[model.ProblemName]bool{}
	for _, f := range findings {
		if seen[f.Problem] {
			rest = append(rest, f)
		} else {
			first, seen[f.Problem] = append(first, f), true
		}
	}
	return append(first, rest...)
}

func (c *chart) lane(component model.Component, node string) *lane {
	key := laneKey{cmp.Or(component, machine), node}
	if c.lanes[key] == nil {
		if len(c.Lanes) == maxLanes {
			c.Hidden++
			return nil
		}
		c.lanes[key] = &lane{laneKey: key}
		c.Lanes = append(c.Lanes, c.lanes[key])
	}
	return c.lanes[key]
}

func (c *chart) addEvent(e model.TimelineEvent, ownNode string) {
	component, node := e.Component, e.Node
	if e.Kind == model.Boot || e.Kind == model.Shutdown {
		component = machine
	}
	if node == ownNode {
		node = ""
	}
	if l := c.lane(component, node); l != nil {
		c.marks++
		l.addEvent(e, c.window.place(e.Time), fmt.Sprint(c.name, c.marks))
	}
}

// arrange puts one component's lanes side by side, lowest layer first, so that
// members of etcd that are down together are seen together.
func (c *chart) arrange(quorumLost []bar) {
	layers := append([]model.Component{machine}, model.Components()...)
	slices.SortFunc(c.Lanes, func(a, b *lane) int {
		return cmp.Or(
			slices.Index(layers, a.Component)-slices.Index(layers, b.Component),
			cmp.Compare(a.Component, b.Component), cmp.Compare(a.Node, b.Node),
		)
	})
	for i, l := range c.Lanes {
		l.First = i == 0 || c.Lanes[i-1].Component != l.Component
		if l.Component == model.Etcd {
			l.Bands = quorumLost
		}
		l.finish()
	}
}
