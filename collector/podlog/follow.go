package podlog

import (
	"io/fs"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/hostfs"
	"github.com/nodediag/nodediag/internal/observe"
)

const (
	// maxStreams bounds the logs that are held open.
	maxStreams = 512
	// maxSegments is well above the uncompressed files that the kubelet keeps of a run.
	maxSegments = 4
)

// follow opens the files of a run that are not yet open.
func (p *pods) follow(c *container, restarts int, r run, now time.Time) {
	s := c.streams[restarts]
	isNew := s == nil
	if isNew {
		if !p.hasRoom(len(p.streams), maxStreams) {
			return
		}
		source := c.logPath(restarts)
		s = &stream{key: keyOf(source), activeAt: now, line: observe.Line{Writer: crilog.Writer(c.id), Container: c.id, Source: source}}
	}
	files := r.rotated[max(len(r.rotated)-maxSegments, 0):]
	if r.live != nil {
		files = append(slices.Clip(files), r.live)
	}
	if !p.openNewer(c, s, files) {
		c.listed = nil // try again at the next look
		if isNew {
			s.close()
		}
		return
	}
	if !isNew || len(s.segments) == 0 {
		return
	}
	if at, ok := p.saved.Logs[s.key]; ok {
		if delete(p.saved.Logs, s.key); s.resume(at.mark) {
			s.done = at.Done
		} else {
			p.sink.Dropped(observe.DropGap, 1)
		}
	} else if p.hasLooked {
		s.moveTo(mark{})
	} else {
		s.seek(p.saved.Time, entryTime)
	}
	s.seenSwitches = s.switches
	c.streams[restarts], p.streams, p.moved = s, append(p.streams, s), true
}

// openNewer adds the files that come after the last one that s has. It stops at
// one that cannot be opened, since skipping it would put the rest out of order.
func (p *pods) openNewer(c *container, s *stream, files []fs.DirEntry) bool {
	first, isKnown := 0, len(s.segments) == 0
	for i, entry := range files {
		if info, err := entry.Info(); err == nil && s.has(info) {
			first, isKnown = i+1, true
		}
	}
	if !isKnown && len(files) > 1 {
		// Its file has been compressed away, and others between may have been too.
		p.sink.Dropped(observe.DropGap, 1)
	}
	for _, entry := range files[first:] {
		opened, err := openSegment(p.config.Root, c.hostPath+"/"+entry.Name())
		if err != nil {
			if !hostfs.IsMissing(err) {
				p.failure = err
			}
			return false
		}
		if len(s.segments) > 2*maxSegments {
			// Reading has fallen so far behind that deleted files would fill the disk.
			p.sink.Dropped(observe.DropGap, 1)
			_ = s.segments[1].file.Close() // it was only opened
			s.segments = slices.Delete(s.segments, 1, 2)
		}
		s.segments, s.activeAt = append(s.segments, opened), c.listedAt
	}
	return true
}

// finishStreams lets the logs that were deleted be read to their end and closed.
func (p *pods) finishStreams(c *container, runs map[int]run) {
	for restarts, s := range c.streams {
		if _, exists := runs[restarts]; !exists {
			s.final = true
			delete(c.streams, restarts)
		}
	}
}
