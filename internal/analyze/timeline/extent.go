package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// Options are the user's word on times and nodes. All but Now may be empty.
type Options struct {
	// Year is the year in which logs without one begin, and Zone the zone of
	// logs without one.
	Year int
	Zone *time.Location
	Now  time.Time
	// Since and Until narrow what is replayed. Nodes narrows only the Extent, since
	// any node may hold the cause of another's trouble.
	Since, Until time.Time
	Nodes        []string
}

// Selects reports whether the node is one of Nodes, by its full or its short name.
func (o *Options) Selects(node string) bool {
	return len(o.Nodes) == 0 || slices.ContainsFunc(o.Nodes, func(name string) bool {
		name, node := strings.ToLower(name), strings.ToLower(node)
		return name == node || name == shortName(node) || shortName(name) == node
	})
}

// Overlaps reports whether any of the time from start to end is selected.
func (o *Options) Overlaps(start, end time.Time) bool {
	return (o.Since.IsZero() || !end.Before(o.Since)) && (o.Until.IsZero() || !start.After(o.Until))
}

// Extent is what the input covers.
type Extent struct {
	// Nodes, From and To are within what was selected, and Ends holds every
	// node's last time. The lists are sorted.
	Nodes    []string
	From, To time.Time
	Ends     map[string]time.Time
	// LogEnds holds the last time in each log, by its path.
	LogEnds map[string]time.Time

	AllNodes       []string
	AllFrom, AllTo time.Time

	Assumptions []string
	// Omitted is what the limits have left out, on any node.
	Omitted []model.Omission
}

// Cover widens the extent by a stretch of a node's time.
func (e *Extent) Cover(selection *Options, node string, start, end time.Time) {
	e.AllFrom, e.AllTo = model.Earlier(e.AllFrom, start), model.Later(e.AllTo, end)
	if !selection.Overlaps(start, end) {
		e.addKnownNode(node)
		return
	}
	start, end = model.Later(start, selection.Since), model.Earlier(end, selection.Until)
	if e.Ends[node] = model.Later(e.Ends[node], end); e.addNode(selection, node) {
		e.From, e.To = model.Earlier(e.From, start), model.Later(e.To, end)
	}
}

func (e *Extent) addNode(selection *Options, node string) bool {
	e.addKnownNode(node)
	if !selection.Selects(node) {
		// The cluster has no log of its own: any node's may show its findings.
		if node = engine.Cluster; !selection.Selects(node) {
			return false
		}
	}
	e.Nodes = insertSorted(e.Nodes, node)
	return true
}

func (e *Extent) addKnownNode(node string) {
	if node != engine.Cluster {
		e.AllNodes = insertSorted(e.AllNodes, node)
	}
}

func insertSorted(names []string, name string) []string {
	if at, found := slices.BinarySearch(names, name); !found {
		return slices.Insert(names, at, name)
	}
	return names
}

// logEnds gives the end of each file's log. A log goes on in the files of its later runs
// and rotations.
func logEnds(tracks []*Track) map[string]time.Time {
	type sameLog struct {
		node, label, pod, container string
		writer                      model.Component
	}
	logOf := func(t *Track) sameLog {
		return sameLog{t.node, t.Place.Label, t.Place.Container.Pod, t.Place.Container.Name, t.Place.Writer}
	}
	byLog, byPath := map[sameLog]time.Time{}, map[string]time.Time{}
	tracks = slices.DeleteFunc(slices.Clone(tracks), func(t *Track) bool { return t.Role != Log })
	for _, track := range tracks {
		byLog[logOf(track)] = model.Later(byLog[logOf(track)], track.end())
	}
	for _, track := range tracks {
		byPath[track.Path] = model.Later(byPath[track.Path], byLog[logOf(track)])
	}
	return byPath
}
