package podlog

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// maxHeld bounds the memory of unfinished messages, in all logs together.
const maxHeld = 4 << 20

// read delivers one batch of lines and starts. They are merged by time, because
// which failure came first is what tells a cause from its effect.
func (p *pods) read(now time.Time) (hasMore bool) {
	ready := p.pollStreams(now)
	slices.SortStableFunc(p.starts, func(a, b start) int { return a.at.Compare(b.at) })
	held := 0
	for _, s := range p.streams {
		held += s.held
	}
	// Only the stream that is being read may have a long buffer.
	var current *stream
	for left := newBatch(); !left.isFull() && len(ready)+len(p.starts) > 0; {
		p.moved = true
		first := 0
		for i := range ready {
			if ready[i].next.Time.Before(ready[first].next.Time) {
				first = i
			}
		}
		if len(p.starts) > 0 && (len(ready) == 0 || !p.starts[0].at.After(ready[first].next.Time)) {
			p.announceStart()
			left.take(0)
			continue
		}
		if current != nil && current != ready[first] {
			current.park()
		}
		current = ready[first]
		held -= current.held
		if !p.deliverNext(current, maxHeld-held, &left) {
			ready = slices.Delete(ready, first, first+1)
		}
		held += current.held
	}
	if current != nil {
		current.park()
	}
	p.streams = slices.DeleteFunc(p.streams, func(s *stream) bool { return !slices.Contains(ready, s) && p.rest(s, now) })
	return len(ready)+len(p.starts) > 0
}

// deliverNext delivers a stream's entry, and reports whether it has another. A
// message that there is no room to hold is read to its end at once. If that has
// yet to be written, the message is passed on in parts.
func (p *pods) deliverNext(s *stream, room int, left *batch) (hasMore bool) {
	const patience = 1000 // entries, for a log whose messages never all end
	hasMore = !s.parked || s.load()
	for i := 0; hasMore && (i == 0 || s.held > room && i < patience); i++ {
		left.take(s.peeked)
		s.deliver(p.sink)
		hasMore = s.load()
	}
	if s.held > room && s.flush(p.sink) {
		s.cut++
	}
	return hasMore
}

// pollStreams returns the streams that have an entry loaded.
func (p *pods) pollStreams(now time.Time) (ready []*stream) {
	includeQuiet := now.Sub(p.quietAt) >= quietInterval
	if includeQuiet {
		p.quietAt = now
	}
	for _, s := range p.streams {
		if !includeQuiet && !s.final && now.Sub(s.activeAt) >= quietAfter {
			s.release()
			continue
		}
		if s.target != "" && !s.final {
			p.followTarget(s, now)
		}
		hasMore, truncated := s.poll()
		if truncated {
			s.moveTo(mark{})
			s.forgetOffsets()
			p.sink.Dropped(model.DropGap, 1)
		}
		if hasMore {
			s.activeAt, p.moved = now, true
		}
		if s.parked && !truncated || s.load() {
			s.activeAt, ready = now, append(ready, s)
			s.park()
		}
	}
	return ready
}

func (p *pods) announceStart() {
	next := p.starts[0]
	if p.starts = p.starts[1:]; len(p.starts) == 0 {
		p.starts = nil
	}
	p.sink.Stage(next.event())
	if !next.of.gone {
		p.started[next.of.key] = max(next.restarts, min(p.started[next.of.key], next.of.latest))
	}
}

// rest tidies a stream that has been read to its end, and reports whether it was closed.
func (p *pods) rest(s *stream, now time.Time) (closed bool) {
	if (s.final || now.Sub(s.activeAt) >= fragmentPatience) && s.flush(p.sink) {
		p.moved = true
	}
	if s.cut > 0 {
		p.sink.Dropped(model.DropOversize, s.cut)
	}
	if s.garbled > 0 {
		p.sink.Dropped(model.DropGap, s.garbled)
	}
	if s.cut, s.garbled = 0, 0; s.final {
		s.close()
		p.moved = true
	}
	return s.final
}
