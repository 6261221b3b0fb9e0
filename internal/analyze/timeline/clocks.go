package timeline

import (
	"fmt"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
)

const day = 24 * time.Hour

// clocks turns each track's readings into times, from the flags, else from the
// track's own clues, else from the node's other files, and only then by assuming.
type clocks struct {
	Options
	tracks []*Track
	byNode map[string][]*Track
	notes  notes
}

func placeClocks(tracks []*Track, options Options) []string {
	c := clocks{Options: options, byNode: map[string][]*Track{}}
	for _, track := range tracks {
		if track.hasTimes() {
			c.tracks, c.byNode[track.node] = append(c.tracks, track), append(c.byNode[track.node], track)
		}
	}
	c.placeYears()
	for _, track := range c.tracks {
		if track.Kind == logline.Yearless || track.Kind == logline.Local {
			c.placeZone(track)
		}
	}
	for _, track := range c.tracks {
		track.placed = track.Kind >= logline.Yearless || track.Anchor != nil
	}
	for _, track := range c.tracks {
		if !track.placed {
			c.placeUptime(track)
		}
	}
	return c.notes.sentences()
}

func isPlaced(track *Track) bool { return track.placed }

// latest is the track that ends last among those that pass, or nil.
func latest(tracks []*Track, pass func(*Track) bool) *Track {
	var found *Track
	for _, track := range tracks {
		if pass(track) && (found == nil || track.end().After(found.end())) {
			found = track
		}
	}
	return found
}

// placeUptime places a track that has no wall clock. Its spacing is kept.
func (c *clocks) placeUptime(track *Track) {
	siblings := c.byNode[track.node]
	if booted := latest(siblings, func(t *Track) bool { return t.placed && t.HasBoot }); booted != nil && track.Kind == logline.Uptime {
		track.shift = booted.timeOf(booted.Boot).Sub(time.Unix(0, 0))
		c.notes.add(track, "times count from the boot: took the node's last boot")
		return
	}
	what := "times count from the boot"
	if track.Kind == logline.NoClock {
		what = "no times: assumed one line a second"
	}
	reference := latest(siblings, isPlaced)
	if reference == nil {
		reference = latest(c.tracks, isPlaced)
	}
	if reference == nil {
		c.notes.add(track, "%s, shown from 1970-01-01T00:00:00Z", what)
		return
	}
	last := track.Last
	for _, other := range siblings {
		if other.Path == track.Path && other.Kind == track.Kind {
			last = max(last, other.Last)
		}
	}
	track.shift, track.guessed = reference.end().Sub(time.Unix(0, last)), true
	c.notes.add(track, "%s, placed to end when the other logs do", what)
}

// notes gathers assumptions, each once for all the files that it concerns.
type notes struct {
	order []string
	paths map[string][]string
}

func (n *notes) add(track *Track, format string, arguments ...any) {
	note := fmt.Sprintf(format, arguments...)
	if n.paths == nil {
		n.paths = map[string][]string{}
	}
	paths := n.paths[note]
	if len(paths) == 0 {
		n.order = append(n.order, note)
	}
	if len(paths) == 0 || paths[len(paths)-1] != track.Path {
		n.paths[note] = append(paths, track.Path)
	}
}

func (n *notes) sentences() []string {
	var sentences []string
	for _, note := range n.order {
		paths := n.paths[note]
		files := paths[0]
		if len(paths) > 1 {
			files = fmt.Sprintf("%s and %d more", files, len(paths)-1)
		}
		sentences = append(sentences, files+": "+note)
	}
	return sentences
}
