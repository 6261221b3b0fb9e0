package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
)

func (c *clocks) placeYears() {
	var open []*Track
	for _, track := range c.tracks {
		if track.Kind == logline.Yearless && (c.Year != 0 || !track.placeOwnYear()) {
			open = append(open, track)
		} else {
			track.placed = track.Kind >= logline.Yearless
		}
	}
	anywhere := latest(c.tracks, isPlaced)
	if len(open) > 0 && (anywhere == nil || c.Year != 0) {
		c.assumeYear(open)
		return
	}
	references := map[string]*Track{}
	for _, track := range open {
		reference := references[track.node]
		if reference == nil {
			reference = cmp.Or(latest(c.byNode[track.node], isPlaced), anywhere)
			references[track.node] = reference
		}
		track.moveNear(reference.end())
		if saved := c.savedBy(track, reference.end()); track.end().After(saved.Add(day)) && !reference.end().After(saved.Add(day)) {
			track.year--
		}
		c.notes.add(track, "no year: took %d from the dates in other lines; --year overrides this", track.start().Year())
	}
}

// savedBy is when the file was saved. A file's date that lies before what the input is
// known to hold was made up by whatever packed it.
func (c *clocks) savedBy(track *Track, known time.Time) time.Time {
	if track.Modified.Add(day).Before(known) || track.Modified.After(c.Now) {
		return c.Now
	}
	return track.Modified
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
	// A track can span years, so the one that it ends in is what has to match.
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
