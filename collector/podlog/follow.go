package podlog

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// maxStreams bounds the logs that are held open. The control plane has further
	// room, so that no other pod can crowd it out.
	maxStreams, controlPlaneStreams = 512, 64
	// maxSegments is well above the uncompressed files that the kubelet keeps of a run.
	maxSegments = 4
)

var errTooManyLogs = fmt.Errorf("there are more than %d logs to follow, and the rest are not read: "+
	"narrow pod_logs in the settings, or remove the logs of pods that are gone", maxStreams)

// follow opens the files of a run that are not yet open. An error says that the
// run cannot be followed for now.
func (p *pods) follow(c *container, restarts int, r run, now time.Time) error {
	s := c.streams[restarts]
	isNew := s == nil
	if isNew {
		if !p.hasRoomFor(c) {
			return errTooManyLogs
		}
		source := c.logPath(restarts)
		s = &stream{key: keyOf(source), activeAt: now, line: model.Line{Writer: crilog.Writer(c.id), Container: c.id, Source: source}}
	}
	var files []string
	for _, entry := range r.rotated[max(len(r.rotated)-maxSegments, 0):] {
		files = append(files, c.hostPath+"/"+entry.Name())
	}
	switch {
	case r.live == nil:
	case r.live.Type().IsRegular():
		files = append(files, s.line.Source)
	default:
		var err error
		if s.target, err = p.linkTarget(s.line.Source); hostfs.IsMissing(err) {
			return nil // it is gone again, and the folder will be listed anew
		} else if err != nil {
			return err
		}
		files = append(files, p.targetFiles(s.target)...)
	}
	if !p.openNewer(s, files, now) || isNew && len(s.segments) == 0 && s.target != "" {
		c.listed = nil // try again at the next look
		if isNew {
			s.close()
		}
		return nil
	}
	if !isNew || len(s.segments) == 0 {
		return nil
	}
	switch at, isSaved := p.saved.Logs[s.key]; {
	case isSaved:
		if delete(p.saved.Logs, s.key); s.resume(at.mark) {
			s.done = at.Done
		} else {
			p.sink.Dropped(model.DropGap, 1)
		}
	case c.unread != nil:
		s.seek(now.Add(-lookBack), entryTime) // it had to wait, and may be old
	case p.hasLooked:
		s.moveTo(mark{})
	default:
		s.seek(p.saved.Time, entryTime)
	}
	s.seenSwitches = s.switches
	c.streams[restarts], p.streams, p.moved = s, append(p.streams, s), true
	return nil
}

func (p *pods) hasRoomFor(c *container) bool {
	limit := maxStreams
	if c.id.Component().IsControlPlane() {
		limit += controlPlaneStreams
	}
	if c.unread != nil {
		return len(p.streams) < limit // its overflow has been counted
	}
	return p.hasRoom(len(p.streams), limit)
}

// openNewer adds the files that come after the last one that s has. It stops at
// one that cannot be opened, since skipping it would put the rest out of order.
func (p *pods) openNewer(s *stream, files []string, now time.Time) bool {
	first, isKnown := 0, len(s.segments) == 0
	for i, file := range files {
		if info, err := p.config.Host.Root.Stat(file); err == nil && s.has(info) {
			first, isKnown = i+1, true
		}
	}
	if !isKnown && len(files) > 1 {
		// Its file has been compressed away, and others between may have been too.
		p.sink.Dropped(model.DropGap, 1)
	}
	for _, file := range files[first:] {
		opened, err := openSegment(p.config.Host.Root, file)
		if err != nil {
			if !hostfs.IsMissing(err) {
				p.failure = err
			}
			return false
		}
		if len(s.segments) > 2*maxSegments {
			// Reading has fallen so far behind that deleted files would fill the disk.
			p.sink.Dropped(model.DropGap, 1)
			_ = s.segments[1].file.Close() // it was only opened
			s.segments = slices.Delete(s.segments, 1, 2)
		}
		s.segments, s.activeAt = append(s.segments, opened), now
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
