package page

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
)

// shownLanes keeps a chart of a large cluster readable: the others, up to maxLanes,
// show once a node is chosen. The worst trouble is given its lanes first.
const shownLanes, maxLanes = 48, 480

// chart is a timeline with a lane for each component on each node.
type chart struct {
	Title, Range string
	Ticks        []tick
	Lanes        []*lane
	// Hidden counts the findings and events that have no lane.
	Hidden int
	// Spare counts the lanes past shownLanes.
	Spare    int
	From, To time.Time

	window window
	lanes  map[laneKey]*lane
	name   string
}

// charts returns the whole timeline and closer looks at its bursts of trouble.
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
	whole.to = model.Later(whole.to, r.Time)
	fit := func(w window) window {
		w = w.padded()
		if v.Period > 0 && w.to.After(r.Time) && w.from.Before(r.Time) {
			w.to = r.Time
		}
		return w
	}
	if v.Period > 0 {
		whole.from = model.Later(whole.from, r.Time.Add(-v.Period))
	}
	all := newChart(v, "e-", fit(whole))
	var near []*chart
	for i, w := range closeUps(v, whole) {
		c := newChart(v, fmt.Sprintf("c%d-", i), fit(w))
		c.Title, all.Title = "Close-up", "The whole period"
		near = append(near, c)
	}
	return append([]*chart{all}, near...)
}

func newChart(v *view, name string, w window) *chart {
	c := &chart{Range: render.Range(w.from, w.to), Ticks: w.ticks(), From: w.from, To: w.to, window: w, name: name, lanes: map[laneKey]*lane{}}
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
		if l := c.lane(f.Component, f.Where, f.Node); l != nil {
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

// lane takes the node both as it is shown, which may be not at all, and as it is.
func (c *chart) lane(component model.Component, shown, node string) *lane {
	key := laneKey{cmp.Or(component, machine), shown}
	if c.lanes[key] == nil {
		if len(c.Lanes) == maxLanes {
			c.Hidden++
			return nil
		}
		c.lanes[key] = &lane{laneKey: key, Of: node, Spare: len(c.Lanes) >= shownLanes}
		c.Spare = max(len(c.Lanes)+1-shownLanes, 0)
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
	if l := c.lane(component, node, e.Node); l != nil {
		// A mark is named by its lane and its first event, so that its link lasts.
		l.addEvent(e, c.window.place(e.Time), fmt.Sprintf("%s%x-%d", c.name, crc32.ChecksumIEEE([]byte(node+"/"+string(l.Component))), millis(e.Time)))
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
	var above model.Component
	for _, l := range c.Lanes {
		if !l.Spare {
			l.First, above = l.Component != above, l.Component
		}
		if l.Component == model.Etcd {
			l.Bands = quorumLost
		}
		l.finish()
	}
}
