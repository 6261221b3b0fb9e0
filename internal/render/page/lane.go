package page

import (
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// machine is the lane of boots, and of whatever names no component.
const machine model.Component = "machine"

// Sizes in a lane: heights in pixels, widths for the narrowest chart.
const (
	rowHeight  = 26
	markHeight = 20
	maxRows    = 6

	letterWidth percent = 1.2
	thinnestBar percent = 0.6
	markWidth   percent = 1.6
)

type laneKey struct {
	Component model.Component
	Node      string
}

type lane struct {
	laneKey
	// First marks the first of a component's lanes.
	First bool
	// Of is the node, and Spare marks a lane that shows only when that is chosen.
	Of    string
	Spare bool
	Bars  []bar
	Marks []*mark
	// Bands shade the times at which etcd had no quorum.
	Bands []bar
	// Crowded counts the findings for which there was no room.
	Crowded int
	Height  int
	// rows holds the stretches that each row's bars and labels take up.
	rows [][]stretch
}

type stretch struct{ From, To percent }

type bar struct {
	*finding
	X, Width percent
	Y        int
	// The label starts with the bar, or ends with it near the right edge.
	LabelX   percent
	LabelEnd bool
	// Open is the stretch after the last evidence of a fault that was not seen to end.
	Open  *stretch
	taken stretch
}

func newBar(f *finding, from, to percent) bar {
	b := bar{finding: f, X: min(from, 100-thinnestBar), Width: max(to-from, thinnestBar)}
	label, end := letterWidth*percent(len(f.Problem)), b.X+b.Width
	b.LabelX, b.taken = b.X, stretch{b.X, max(end, b.X+label)}
	if b.X+label > 100 {
		b.LabelX, b.LabelEnd, b.taken = end, true, stretch{min(b.X, end-label), end}
	}
	return b
}

func (b *bar) leaveOpen(until percent) {
	if end := b.X + b.Width; until > end {
		b.Open, b.taken.To = &stretch{end, until}, max(b.taken.To, until)
	}
}

// addBar takes the first row with room. Bars come worst first.
func (l *lane) addBar(b bar) {
	collides := func(s stretch) bool { return s.From < b.taken.To+1 && b.taken.From < s.To+1 }
	row := slices.IndexFunc(l.rows, func(taken []stretch) bool { return !slices.ContainsFunc(taken, collides) })
	if row < 0 {
		if row = len(l.rows); row == maxRows {
			l.Crowded++
			return
		}
		l.rows = append(l.rows, nil)
	}
	l.rows[row] = append(l.rows[row], b.taken)
	b.Y = row * rowHeight
	l.Bars = append(l.Bars, b)
}

func (l *lane) finish() {
	top := 0
	if len(l.Marks) > 0 {
		top = markHeight
	}
	for i := range l.Bars {
		l.Bars[i].Y += top
	}
	l.Height = top + len(l.rows)*rowHeight + 2
}

// mark stands for events that are too close to tell apart.
type mark struct {
	Anchor string
	X      percent
	// Shape and Main are those of the event that matters most.
	Shape  shape
	Main   model.TimelineEvent
	Events []model.TimelineEvent
	// More counts the events beyond those that the panel lists.
	More int
}

// shape is how a kind of event is drawn. Greater matters more.
type shape uint8

const (
	start shape = iota
	stop
	crash
	edit
	boot
)

func (s shape) String() string { return [...]string{"start", "stop", "crash", "edit", "boot"}[s] }

func shapeOf(kind model.EventKind) shape {
	switch kind {
	case model.Boot, model.Shutdown:
		return boot
	case model.ManifestAdded, model.ManifestChanged, model.ManifestRemoved, model.ConfigChanged:
		return edit
	case model.Crashed:
		return crash
	case model.Stopped:
		return stop
	}
	return start
}

// addEvent takes events oldest first.
func (l *lane) addEvent(e model.TimelineEvent, x percent, anchor string) {
	const listed = 20
	s := shapeOf(e.Kind)
	if len(l.Marks) == 0 || x-l.Marks[len(l.Marks)-1].X >= markWidth {
		l.Marks = append(l.Marks, &mark{Anchor: anchor, X: x, Shape: s, Main: e})
	}
	m := l.Marks[len(l.Marks)-1]
	if len(m.Events) < listed || s > m.Shape {
		m.Events = append(m.Events, e)
	} else {
		m.More++
	}
	if s > m.Shape {
		m.Shape, m.Main = s, e
	}
}
