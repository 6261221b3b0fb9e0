package signature

import (
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// RecentErrors holds each program's latest complaints, so that a flood costs no more
// than a trickle and the last words before an exit are still there. The zero value
// is ready to use, by one goroutine.
type RecentErrors struct {
	streams []*recentStream
}

type recentStream struct {
	// lines is a ring that reuses its buffers. added counts its lines since the last Flush.
	lines [3]model.Line
	added int
	// closed says that a fatal line is held, which a stack or a usage text must not push out.
	closed bool
}

// Add notes a line if it is a complaint. In the long run it allocates nothing.
func (r *RecentErrors) Add(line *model.Line) {
	const maxStreams, longest = 32, 4 << 10
	gravity := gravityOf(view(line.Text))
	if gravity == 0 || !mayComplain(line) {
		return
	}
	i := slices.IndexFunc(r.streams, func(s *recentStream) bool { return s.added > 0 && s.lines[0].Source == line.Source })
	if i < 0 {
		i = slices.IndexFunc(r.streams, func(s *recentStream) bool { return s.added == 0 })
	}
	if i < 0 {
		if i = len(r.streams); i == maxStreams {
			return
		}
		r.streams = append(r.streams, &recentStream{})
	}
	s := r.streams[i]
	if s.closed {
		return
	}
	slot := &s.lines[s.added%len(s.lines)]
	buffer := slot.Text[:0]
	*slot, s.added, s.closed = *line, s.added+1, gravity == model.Fatal
	buffer = append(buffer, line.Text[:min(len(line.Text), longest)]...)
	slot.Text = buffer
}

// Flush hands over the lines that are held, each program's oldest first.
func (r *RecentErrors) Flush(use func(*model.Line)) {
	for _, s := range r.streams {
		for i := max(s.added-len(s.lines), 0); i < s.added; i++ {
			use(&s.lines[i%len(s.lines)])
		}
		s.added, s.closed = 0, false
	}
}
