package podlog

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/model"
)

// fragmentPatience is how long an unfinished message waits for its end. A program
// that dies in mid-line never sends one.
const fragmentPatience = 3 * time.Second

// stream is the log of one run of one container: N.log and its rotations.
type stream struct {
	tail
	key string
	// line has the fields that all lines share.
	line   model.Line
	joiner crilog.Joiner
	// begun is where the unfinished message of each output began.
	begun [2]mark
	// done is the offset up to which an earlier process delivered messages.
	done int64
	// seenSwitches is the tail's count when begun and done last applied.
	seenSwitches int

	// next is the entry that load found. Of a parked one only the time is left.
	next   crilog.Entry
	parked bool
	// held is the memory that unfinished messages take.
	held int
	// target is the file that the log is a link to, if it is one.
	target string
	// recognized says that the log is in a known format, and garbled counts the
	// lines that are not.
	recognized bool
	garbled    int
	activeAt   time.Time
}

func entryTime(line []byte) (time.Time, bool) {
	entry, ok := crilog.ParseAny(line)
	return entry.Time, ok
}

// load finds the next entry without consuming it, and reports whether there is one.
func (s *stream) load() bool {
	for s.parked = false; ; {
		line, ok := s.peek()
		if s.switches != s.seenSwitches {
			s.forgetOffsets()
		}
		if !ok {
			s.next = crilog.Entry{}
			return false
		}
		if s.next, ok = crilog.ParseAny(line); ok {
			s.recognized = true
			return true
		}
		s.advance()
		s.garbled++
	}
}

// park lets go of a long entry while it waits for its turn.
func (s *stream) park() {
	if s.giveBack() {
		s.next.Text, s.parked = nil, true
	}
}

// isForeign reports whether the log begins with a line in an unknown format, and
// has shown no other kind since.
func (s *stream) isForeign() bool {
	if s.recognized || len(s.segments) == 0 {
		return false
	}
	var buffer [headSize]byte
	read, _ := s.segments[0].file.ReadAt(buffer[:], 0) // a failed read shows as a short head
	head := buffer[:read]
	// Zeros are what a power cut, or copying and truncating, leaves behind.
	if read < headSize && !slices.Contains(head, '\n') || head[0] == 0 {
		return false
	}
	s.recognized = crilog.Recognizes(head)
	return !s.recognized
}

// forgetOffsets is for when reading has gone to the beginning of another file.
func (s *stream) forgetOffsets() { s.begun, s.done, s.seenSwitches = [2]mark{}, 0, s.switches }

// deliver consumes the loaded entry, and passes on the message that it completes.
func (s *stream) deliver(sink model.Sink) {
	if !s.joiner.Pending(s.next.Stream) {
		s.begun[s.next.Stream] = s.mark
	}
	s.advance()
	if message, complete := s.joiner.Add(s.next); complete && s.mark.Offset > s.done {
		s.send(sink, message)
	}
	s.held = s.joiner.Trim()
}

func (s *stream) send(sink model.Sink, message crilog.Entry) {
	if message.Truncated {
		s.cut++
	}
	s.line.Time, s.line.Text, s.line.Number = message.Time, message.Text, s.begun[message.Stream].Line+1
	sink.Line(&s.line)
	s.line.Text = nil
}

// flush passes on unfinished messages, and reports whether there were any.
func (s *stream) flush(sink model.Sink) (flushed bool) {
	for message, ok := s.joiner.Flush(); ok; message, ok = s.joiner.Flush() {
		s.send(sink, message)
		flushed = true
	}
	s.held = s.joiner.Trim()
	return flushed
}

func (s *stream) place() place {
	at := place{mark: s.mark}
	for output, begun := range s.begun {
		if s.joiner.Pending(crilog.Stream(output)) && begun.Offset < at.Offset {
			at.Offset, at.Line = begun.Offset, begun.Line
		}
	}
	if done := max(s.done, s.mark.Offset); done > at.Offset {
		at.Done = done
	}
	return at
}
