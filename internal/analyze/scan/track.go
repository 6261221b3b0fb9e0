package scan

import (
	"cmp"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/logline"
)

const day = 24 * time.Hour

type trackKey struct {
	origin origin
	kind   logline.ClockKind
}

// track follows one clock through a file.
type track struct {
	timeline.Track
	started bool
	// previous is the last reading, and rises how many more steps went up than down.
	previous int64
	rises    int
	// These two are the same for the parts of a second that messages give.
	fraction      time.Duration
	fractionRises int
	// inYear is the last Yearless clock, and years the year's ends passed by then.
	inYear int64
	years  int
	// base is added to Uptime readings, to keep a later boot after an earlier one.
	base     int64
	rebooted bool
	hasSkew  bool
	// phaseAt is the earliest reading of a line that shows a phase.
	phaseAt int64
}

func (t *track) runsBackwards() bool { return cmp.Or(t.rises, t.fractionRises) < 0 }

// noteFraction tells the direction of a log whose prefixes all show the same second.
func (t *track) noteFraction(fraction time.Duration) {
	if fraction == 0 {
		return
	}
	if t.fraction != 0 {
		t.fractionRises += cmp.Compare(fraction, t.fraction)
	}
	t.fraction = fraction
}

// trackFor finds a record's track. A new one begins where the clock changes: at
// a boot for uptimes, and where the prefixes move to another zone.
func (f *folder) trackFor(r *record) *track {
	key := trackKey{r.origin, r.clock.Kind}
	isFull := len(f.tracks) >= maxTracks
	if isFull && f.current[key] == nil {
		key.origin, f.overflow = origin{}, true
	}
	before := f.current[key]
	if before != nil && (isFull || !before.rebooted && !before.changesZone(r)) {
		return before
	}
	created := &track{Track: timeline.Track{
		Path: f.log.Path, Place: placeOfLead(f.log.Place, key.origin.lead), Modified: f.log.Modified,
		Host: key.origin.host, Kind: key.kind,
	}}
	if key.kind == logline.Yearless && f.firstYearless == 0 {
		f.firstYearless = r.clock.Nanos
	}
	if created.inYear = f.firstYearless; before != nil {
		created.inYear, created.years, created.Year, created.rises = before.inYear, before.years, before.Year, before.rises
		created.base = before.Last + int64(time.Minute)
	}
	f.current[key], f.tracks = created, append(f.tracks, created)
	return created
}

// advance turns a clock into the track's next reading.
func (t *track) advance(clock logline.Clock, line int) int64 {
	reading := clock.Nanos
	switch clock.Kind {
	case logline.Uptime:
		reading += t.base
	case logline.Yearless:
		reading = t.countYears(clock)
	default:
	}
	if !t.started {
		t.started, t.First, t.Last, t.previous, t.FirstLine = true, reading, reading, reading, line
	}
	t.rises += cmp.Compare(reading, t.previous)
	if reading < t.First {
		t.First, t.FirstLine = reading, line
	}
	if t.previous = reading; reading >= t.Last {
		t.Last, t.LastLine = reading, line
	}
	return reading
}

func (t *track) notePhase(reading int64, phase logline.Phase) {
	if phase != logline.Running && (t.Opening == logline.Running || reading < t.phaseAt) {
		t.Opening, t.phaseAt = phase, reading
	}
}

// countYears notices a year's end as a long step against the log's direction.
func (t *track) countYears(clock logline.Clock) int64 {
	// Each year takes timeline.YearStep, and readings must stay between 1970 and 2200.
	const earliest, latest = -7, 45
	furthestBack := -120 * day
	if t.runsBackwards() {
		furthestBack = -246 * day
	}
	switch step := time.Duration(clock.Nanos - t.inYear); {
	case step < furthestBack:
		t.years = min(t.years+1, latest)
	case step > furthestBack+366*day:
		t.years = max(t.years-1, earliest)
	}
	t.inYear = clock.Nanos
	const leapCycle = (3*365 + 366) * day
	reading := clock.Nanos + int64(t.years)*int64(leapCycle)
	const leapDayStart = 951782400 * time.Second // 29 February of logline.LeapYear
	if since := time.Duration(clock.Nanos) - leapDayStart; since >= 0 && since < day {
		t.LeapDay = reading
	}
	return reading
}

// zoneBetween compares two clocks that were read at the same moment. It gives
// how far outer is ahead, if the two differ as zones can.
func zoneBetween(outer, inner logline.Clock, tolerance time.Duration) (ahead time.Duration, ok bool) {
	const step, widest = 15 * time.Minute, 14 * time.Hour
	if outer.Kind < logline.Yearless || inner.Kind < logline.Yearless {
		return 0, false
	}
	// Most pairs are in one year as they stand, and need no calendar.
	gap := time.Duration(outer.Nanos - inner.Nanos)
	for _, years := range [...]int{0, 1, -1} {
		if gap.Abs() <= widest+tolerance {
			break
		}
		a, b := outer.Time(), inner.Time()
		if outer.Kind == logline.Yearless {
			a = a.AddDate(b.Year()+years-a.Year(), 0, 0)
		} else if inner.Kind == logline.Yearless {
			b = b.AddDate(a.Year()+years-b.Year(), 0, 0)
		}
		gap = a.Sub(b)
	}
	ahead = gap.Round(step)
	return ahead, gap.Abs() <= widest+tolerance && (gap-ahead).Abs() <= tolerance
}

// yearOf is the year of a clock that has none and was read within hours of
// near, which a year's end may separate from it.
func yearOf(yearless logline.Clock, near time.Time) int {
	switch months := yearless.Time().Month() - near.Month(); {
	case months > 6:
		return near.Year() - 1
	case months < -6:
		return near.Year() + 1
	}
	return near.Year()
}

// delay is how long a busy journald may take to stamp a line.
const delay = 90 * time.Second

func (t *track) changesZone(r *record) bool {
	if t.Kind != logline.Yearless && t.Kind != logline.Local || !t.HasOffset && !t.hasSkew {
		return false
	}
	ahead, ok := zoneBetween(r.clock, r.inner, delay)
	if r.inner.Kind == logline.Zoned {
		return ok && t.HasOffset && ahead != t.Offset
	}
	return ok && r.fromKubelet && t.hasSkew && ahead != t.Skew
}

// learn takes what a line's second clock says about its first.
func (f *folder) learn(now moment, r *record) {
	t := now.track
	for _, clock := range [...]logline.Clock{r.inner, r.clock} {
		if clock.Offset != 0 && (clock == r.inner || r.form != logline.Syslog) {
			t.HostZone = time.Duration(clock.Offset) * time.Second
		}
	}
	switch {
	case r.inner.Kind == logline.Uptime:
		if boot := now.reading - r.inner.Nanos; !t.HasBoot || boot > t.Boot+int64(delay) {
			t.Boot, t.HasBoot = boot, true
		}
	case t.Kind == logline.Uptime && r.inner.Kind >= logline.Yearless && (t.Anchor == nil || r.inner.Kind > t.Anchor.Kind):
		wall := f.trackFor(&record{origin: r.origin, clock: r.inner})
		t.Anchor, t.AnchorShift = &wall.Track, wall.advance(r.inner, t.FirstLine)-now.reading
	}
	if ahead, ok := zoneBetween(r.clock, r.inner, delay); ok {
		switch {
		case t.Kind == logline.Zoned:
			if r.fromKubelet && r.inner.Kind != logline.Zoned && ahead != 0 {
				t.HostZone = -ahead
			}
		case r.inner.Kind == logline.Zoned:
			t.Offset, t.HasOffset = ahead, true
		case r.fromKubelet:
			t.Skew, t.hasSkew = ahead, true
		}
	}
	if t.Kind != logline.Yearless || t.Year != 0 {
		return
	}
	for _, dated := range [...]logline.Clock{r.inner, r.mention} {
		if _, ok := zoneBetween(r.clock, dated, delay); ok && dated.Kind >= logline.Local {
			t.Year = yearOf(r.clock, dated.Time()) - t.years
		}
	}
}

// finish adds what journalctl's heading says about the file's prefixes.
func (t *track) finish(heading *record) {
	t.NewestFirst = t.runsBackwards()
	if t.phaseAt-t.First > int64(5*time.Second) {
		t.Opening = logline.Running
	}
	begin, end := heading.inner, heading.clock
	if begin.Kind != logline.NoClock {
		t.NotBefore = begin.Time()
	}
	if end.Kind != logline.NoClock {
		t.NotAfter, begin = end.Time(), end
	}
	if begin.Kind == logline.Zoned && !t.HasOffset && t.Host != "" {
		t.Offset, t.HasOffset = time.Duration(begin.Offset)*time.Second, true
	}
}
