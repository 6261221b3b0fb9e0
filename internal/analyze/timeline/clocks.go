package timeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/logline"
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

func (c *clocks) placeYears() {
	var open []*Track
	for _, track := range c.tracks {
		if track.Kind == logline.Yearless && (c.Year != 0 || !track.placeOwnYear()) {
			open = append(open, track)
		} else {
			track.placed = track.Kind >= logline.Yearless
		}
	}
	isPlaced := func(track *Track) bool { return track.placed }
	anywhere := latest(c.tracks, isPlaced)
	if len(open) > 0 && (anywhere == nil || c.Year != 0) {
		c.assumeYear(open)
		return
	}
	references := map[string]*Track{}
	for _, track := range open {
		reference := references[track.node]
		if reference == nil {
			if reference = latest(c.byNode[track.node], isPlaced); reference == nil {
				reference = anywhere
			}
			references[track.node] = reference
		}
		track.moveNear(reference.end())
		c.notes.add(track, "no year: took %d from the dates in other lines; --year overrides this", track.start().Year())
	}
}

func (t *Track) placeOwnYear() bool {
	switch {
	case t.Year != 0:
		t.year = t.Year
	case !t.NotAfter.IsZero():
		t.moveBefore(t.NotAfter)
	case !t.NotBefore.IsZero():
		for t.year = t.NotBefore.Year(); t.start().Before(t.NotBefore.Add(-day)); {
			t.year++
		}
	}
	return t.year != 0
}

// moveNear chooses the year that brings the track closest to moment.
func (t *Track) moveNear(moment time.Time) {
	t.year = moment.Year()
	base := t.year - (t.end().Year() - moment.Year())
	best, least := base, time.Duration(-1)
	for t.year = base - 1; t.year <= base+1; t.year++ {
		if gap := t.end().Sub(moment).Abs(); least < 0 || gap < least {
			best, least = t.year, gap
		}
	}
	t.year = best
}

// moveBefore chooses the last year in which the track had ended by moment.
func (t *Track) moveBefore(moment time.Time) {
	t.moveNear(moment)
	if t.end().After(moment.Add(day)) {
		t.year--
	}
}

// assumeYear keeps the tracks together across a year's end, and moves them as one.
func (c *clocks) assumeYear(open []*Track) {
	saved := time.Time{}
	for _, track := range open {
		if track.Modified.After(saved) {
			saved = track.Modified
		}
	}
	if saved.Year() <= logline.LeapYear || saved.After(c.Now) {
		saved = c.Now
	}
	open[0].moveBefore(saved)
	for _, track := range open[1:] {
		track.moveNear(open[0].end())
	}
	first := slices.MinFunc(open, func(a, b *Track) int { return a.start().Compare(b.start()) })
	move := func(years int) {
		for _, track := range open {
			track.year += years
		}
	}
	if c.Year != 0 {
		move(c.Year - first.start().Year())
		return
	}
	if latest(open, func(*Track) bool { return true }).end().After(saved.Add(day)) {
		move(-1)
	}
	if leap := slices.IndexFunc(open, func(t *Track) bool { return t.LeapDay != 0 }); leap >= 0 {
		for range 2 * YearStep {
			if open[leap].timeOf(open[leap].LeapDay).Month() != time.February {
				move(-1)
			}
		}
	}
	for _, track := range open {
		c.notes.add(track, "no year: assumed that the logs begin in %d, the last year that fits; --year overrides this", first.start().Year())
	}
}

func (c *clocks) placeZone(track *Track) {
	const overridden = "; --timezone overrides this"
	// A container's clock is in UTC, whatever the host's is.
	inPod := track.Place.Container.Pod != ""
	siblings := c.byNode[track.node]
	switch {
	case c.Zone != nil && !inPod:
		track.zone = c.Zone
	case track.HasOffset:
		track.shift = -track.Offset
	case inPod:
	default:
		if zone, known := hostZone(siblings); known && (zone == 0 || !isContainerised(track)) {
			track.shift = -zone - track.Skew
			c.notes.add(track, "no time zone: took %s from the node's other lines"+overridden, zoneName(-track.shift))
			return
		}
		track.shift = -track.Skew
		if correction := misalignment(track, siblings); correction != 0 {
			track.shift -= correction
			c.notes.add(track, "no time zone: assumed %s, so that it ends when the node's other logs do"+overridden, zoneName(-track.shift))
		} else if track.Skew != 0 {
			c.notes.add(track, "no time zone: assumed %s, which puts the kubelet's own headers in UTC"+overridden, zoneName(-track.shift))
		} else {
			c.notes.add(track, "no time zone: assumed UTC"+overridden)
		}
	}
}

// isContainerised recognises the bare output of a program that runs in a pod.
func isContainerised(track *Track) bool {
	return track.Host == "" && track.Place.Writer.IsControlPlane()
}

// hostZone is the zone of the host's own programs, if one of its logs shows it.
func hostZone(tracks []*Track) (zone time.Duration, known bool) {
	for _, track := range tracks {
		switch {
		case track.HostZone != 0:
			return track.HostZone, true
		case track.HasOffset && track.Host != "":
			zone, known = track.Offset-track.Skew, true
		}
	}
	return zone, known
}

// misalignment is the whole number of half hours by which track runs ahead of the
// node's zoned logs. Logs that were saved together end together, so it is 0
// unless the agreement is too close for chance.
func misalignment(track *Track, siblings []*Track) time.Duration {
	const step, furthest = 30 * time.Minute, 14 * time.Hour
	isZoned := func(t *Track) bool { return t.Kind == logline.Zoned && t.Role == Log }
	last := latest(siblings, isZoned)
	if last == nil {
		return 0
	}
	ahead := track.end().Sub(last.end())
	whole := ahead.Round(step)
	startsAgree := slices.ContainsFunc(siblings, func(t *Track) bool {
		return isZoned(t) && (track.start().Sub(t.start())-whole).Abs() <= 5*time.Minute
	})
	if rest := (ahead - whole).Abs(); whole.Abs() > step && whole.Abs() <= furthest &&
		(rest <= 20*time.Second || rest <= 5*time.Minute && startsAgree) {
		return whole
	}
	return 0
}

func zoneName(offset time.Duration) string {
	if offset == 0 {
		return "UTC"
	}
	return time.Unix(0, 0).In(time.FixedZone("", int(offset.Seconds()))).Format("UTC-07:00")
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
	isPlaced := func(t *Track) bool { return t.placed }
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
