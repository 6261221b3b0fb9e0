package scan

import (
	"fmt"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// A folder takes a file's records in order, sorts them into tracks and gives a
// time to what has none.
type folder struct {
	log Log
	// lines and order count the lines and the records so far.
	lines, order int
	tracks       []*track
	current      map[trackKey]*track
	// last is the latest line with a time.
	last    moment
	heading record
	// firstYearless is the file's first such reading.
	firstYearless int64
	// untimed waits for the next line with a time, and boots for each host's.
	untimed  []pending
	boots    map[string]pendingBoot
	journal  bootClues
	overflow bool
	ofNode   bool
}

type moment struct {
	track   *track
	reading int64
}

type pending struct {
	record
	line, order int
}

type pendingBoot struct {
	pending
	before moment
}

const (
	maxTracks  = 5_000
	maxUntimed = 1_000
)

func newFolder(log Log) *folder {
	return &folder{log: log, current: map[trackKey]*track{}, boots: map[string]pendingBoot{}, journal: bootClues{}}
}

func (f *folder) fold(records []record, lines int) {
	for i := range records {
		f.order++
		f.ofNode = f.ofNode || records[i].ofNode || len(records[i].observations) > 0
		switch r := (pending{records[i], f.lines + records[i].number, f.order}); {
		case r.form == logline.Heading:
			f.heading = r.record
		case r.form == logline.BootMarker:
			f.foldMarker(r)
		case r.clock.Kind != logline.NoClock:
			f.foldTimed(r)
		case len(r.observations) == 0:
		case f.last.track != nil && !f.last.track.runsBackwards():
			f.emit(r, f.last)
		default:
			if f.untimed = append(f.untimed, r); len(f.untimed) > maxUntimed {
				f.placeUntimed()
			}
		}
	}
	f.lines += lines
}

func (f *folder) foldTimed(r pending) {
	on := f.trackFor(&r.record)
	now := moment{on, on.advance(r.clock, r.line)}
	on.noteFraction(r.fraction)
	f.learn(now, &r.record)
	on.notePhase(now.reading, r.phase)
	if on.Named == "" {
		on.Named = r.named
	}
	if r.entry != nil {
		f.journal.add(r.entry, now, r.line)
	}
	if len(f.boots) > 0 {
		f.placeBoot(on.Host, now)
		f.placeBoot("", now)
	}
	for _, waiting := range f.untimed {
		f.emit(waiting, now)
	}
	f.untimed, f.last = f.untimed[:0], now
	f.emit(r, now)
}

func (f *folder) emit(r pending, at moment) {
	for part, observation := range r.observations {
		f.log.Emit(timeline.Hit{
			Track: &at.track.Track, Reading: at.reading, Line: r.line, Order: r.order, Part: part,
			Fraction: r.fraction, Digest: r.digest, Observation: observation,
		})
	}
}

// placeUntimed gives up waiting for a time. In a log that has none at all, lines
// count as seconds.
func (f *folder) placeUntimed() {
	for _, r := range f.untimed {
		at := f.last
		if at.track == nil {
			at.track = f.trackFor(&r.record)
			at.reading = at.track.advance(logline.Clock{Nanos: int64(r.line) * int64(time.Second)}, r.line)
		}
		f.emit(r, at)
	}
	f.untimed = f.untimed[:0]
}

// foldMarker notes a boot of the host whose line came last: where several hosts'
// journals were merged, a marker follows its own host's line.
func (f *folder) foldMarker(r pending) {
	host := r.origin.host
	if on := f.last.track; on != nil {
		host = on.Host
		if on.Kind == logline.Uptime && !on.runsBackwards() {
			on.rebooted = true
		}
	}
	text := "-- Reboot --"
	if r.bootID != "" {
		text = "-- Boot " + r.bootID + " --"
	}
	r.digest, r.observations = bootDigest, []model.Observation{
		model.Event{Kind: model.Boot, Subject: r.bootID, Evidence: model.Evidence{Text: text}},
	}
	f.boots[host] = pendingBoot{r, f.last}
}

// placeBoot puts a boot at the later of the lines around its marker.
func (f *folder) placeBoot(host string, after moment) {
	boot, ok := f.boots[host]
	if !ok {
		return
	}
	delete(f.boots, host)
	if boot.before.track == after.track && boot.before.reading > after.reading {
		after = boot.before
	}
	f.emit(boot.pending, after)
}

func (f *folder) finish(err error) Result {
	f.placeUntimed()
	f.journal.emit(f.log.Emit)
	result := Result{Lines: int64(f.lines), OfNode: f.ofNode, Err: err}
	for _, each := range f.tracks {
		each.finish(&f.heading)
		result.Tracks = append(result.Tracks, &each.Track)
	}
	if f.overflow {
		result.Warnings = append(result.Warnings, fmt.Sprintf("it mixes more than %d hosts or files: the rest count as one", maxTracks))
	}
	return result
}
