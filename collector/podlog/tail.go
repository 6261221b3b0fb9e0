package podlog

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

const (
	// Each log has a buffer of bufferSize, and borrows one of maxLine while it
	// reads a line that needs it. Longer lines are cut.
	bufferSize = 8 << 10
	maxLine    = 64 << 10
	// headSize is how much of a file's beginning identifies it.
	headSize = 128
)

var longBuffers = sync.Pool{New: func() any { return new([maxLine]byte) }}

// mark is a place in a file. The file is known by its beginning, which unlike an
// inode survives a copy and is not reused.
type mark struct {
	Head       uint32 `json:"head,omitempty"`
	HeadLength int    `json:"head_length,omitempty"`
	Offset     int64  `json:"offset,omitempty"`
	// Line counts the lines before Offset. It is -1 if they were skipped.
	Line int `json:"line,omitempty"`
}

// segment is one of the files that a log has been written to.
type segment struct {
	file *os.File
	info fs.FileInfo
}

func openSegment(root hostfs.Root, hostPath string) (segment, error) {
	file, err := root.Open(hostPath)
	if err != nil {
		return segment{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return segment{}, errors.Join(err, file.Close())
	}
	return segment{file: file, info: info}, nil
}

func (s segment) head(length int) (sum uint32, read int) {
	var head [headSize]byte
	read, _ = s.file.ReadAt(head[:min(max(length, 0), headSize)], 0) // a failed read shows as a short head
	return crc32.ChecksumIEEE(head[:read]), read
}

// holds reports whether m is a place in this file.
func (s segment) holds(m mark) bool {
	sum, read := s.head(m.HeadLength)
	return m.Offset >= 0 && s.info.Size() >= m.Offset && read == m.HeadLength && sum == m.Head
}

// tail reads one log line by line, through its rotations. It holds the files
// open, so deleting them loses nothing.
type tail struct {
	// segments is oldest first, and mark is a place in the first.
	segments []segment
	mark     mark
	// unread holds what follows the mark, and lies within buffer.
	unread, buffer []byte
	// long is the borrowed buffer, if unread lies in that instead.
	long *[maxLine]byte
	// searched is the offset up to which the line at the mark is known to have no
	// end, so that it need not be held or read again until the file grows.
	searched int64
	// peeked is the length in the file of the line that peek returned.
	peeked int
	// skipping says that the mark is inside a line whose beginning was delivered.
	skipping bool
	// final says that nothing more will be written, so a last line needs no end.
	final bool
	// cut counts the lines that were too long, and switches the files left behind.
	cut, switches int
	err           error
}

// has reports whether the file is one of the segments.
func (t *tail) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(t.segments, func(s segment) bool { return os.SameFile(s.info, info) })
}

// poll looks at the files' sizes. It reports whether there is more to read, and
// whether the file that is being read has been emptied and perhaps refilled.
func (t *tail) poll() (hasMore, truncated bool) {
	before := t.segments[0].info
	// The newest first: once it has grown, the size of an older one is final.
	for i := len(t.segments) - 1; i >= 0; i-- {
		info, err := t.segments[i].file.Stat()
		if t.err = err; err != nil {
			return false, false
		}
		t.segments[i].info = info
		hasMore = hasMore || i > 0 && info.Size() > 0
	}
	first := t.segments[0]
	if first.info.Size() != before.Size() || !first.info.ModTime().Equal(before.ModTime()) {
		if !first.holds(t.mark) || first.info.Size() < t.end() {
			return true, true
		}
		t.identify()
	}
	return hasMore || first.info.Size() > t.end() || t.final && t.end() > t.mark.Offset, false
}

// end is the offset up to which the file has been fetched.
func (t *tail) end() int64 { return max(t.mark.Offset+int64(len(t.unread)), t.searched) }

func (t *tail) identify() {
	if t.mark.HeadLength < headSize {
		t.mark.Head, t.mark.HeadLength = t.segments[0].head(headSize)
	}
}

// moveTo goes to a place in the first segment.
func (t *tail) moveTo(m mark) {
	t.mark, t.unread, t.skipping, t.searched = m, nil, false, 0
	t.identify()
}

// peek returns the next line, as far as the last poll saw, without consuming it.
// It is valid until the next call.
func (t *tail) peek() (line []byte, ok bool) {
	if t.searched > 0 && t.searched == t.segments[0].info.Size() && !t.final && !t.isSuperseded() {
		return nil, false
	}
	for t.searched = 0; ; {
		end := bytes.IndexByte(t.unread, '\n')
		switch {
		case t.skipping && len(t.unread) > 0:
			if t.skipping = end < 0; t.skipping {
				end = len(t.unread) - 1
			}
			t.consume(end + 1)
		case end >= 0:
			t.peeked = end + 1
			return t.unread[:end], true
		case len(t.unread) < maxLine && t.fill():
		case len(t.unread) >= maxLine, len(t.unread) > 0 && (t.final || t.isSuperseded()):
			t.peeked = len(t.unread)
			return t.unread, true
		case t.isSuperseded():
			t.dropFirst()
			t.moveTo(mark{})
		default:
			if searched := t.end(); t.giveBack() && t.err == nil {
				t.searched = searched
			}
			return nil, false
		}
	}
}

// advance consumes the line that peek returned, and returns its number or 0.
func (t *tail) advance() (number int) {
	if t.peeked >= maxLine && t.unread[t.peeked-1] != '\n' {
		t.skipping = true
		t.cut++
	}
	t.consume(t.peeked)
	if t.mark.Line < 0 {
		return 0
	}
	t.mark.Line++
	return t.mark.Line
}

func (t *tail) consume(length int) {
	t.unread, t.mark.Offset = t.unread[length:], t.mark.Offset+int64(length)
}

// isSuperseded reports whether the writer has moved on. A file that was renamed
// can grow until its successor does.
func (t *tail) isSuperseded() bool {
	return t.err == nil && slices.ContainsFunc(t.segments[1:], func(s segment) bool { return s.info.Size() > 0 })
}

func (t *tail) fill() bool {
	available := t.segments[0].info.Size() - t.end()
	if available <= 0 {
		return false
	}
	if t.buffer == nil {
		t.buffer = make([]byte, bufferSize)
	}
	buffer := t.buffer
	if len(t.unread) >= bufferSize {
		if t.long == nil {
			t.long, _ = longBuffers.Get().(*[maxLine]byte)
		}
		buffer = t.long[:]
	}
	kept := copy(buffer, t.unread)
	if len(buffer) == bufferSize && t.long != nil {
		longBuffers.Put(t.long)
		t.long = nil
	}
	room := buffer[kept:min(int64(len(buffer)), int64(kept)+available)]
	read, err := t.segments[0].file.ReadAt(room, t.end())
	if t.unread = buffer[:kept+read]; !errors.Is(err, io.EOF) {
		t.err = err
	}
	return read > 0
}

// giveBack returns the long buffer, and reports whether there was one. What it
// held is then read again by the next peek.
func (t *tail) giveBack() bool {
	if t.long == nil {
		return false
	}
	longBuffers.Put(t.long)
	t.long, t.unread = nil, nil
	return true
}

// release frees the buffer of a log that has gone quiet.
func (t *tail) release() {
	if len(t.unread) == 0 {
		t.unread, t.buffer = nil, nil
	}
}

func (t *tail) dropFirst() {
	_ = t.segments[0].file.Close() // it was only read
	t.segments = slices.Delete(t.segments, 0, 1)
	t.switches++
}

func (t *tail) close() {
	t.giveBack()
	for len(t.segments) > 0 {
		t.dropFirst()
	}
}

// resume goes to a saved mark, and reports whether its file is still there.
// Otherwise the files that are there all came after it, and are read in full.
func (t *tail) resume(m mark) bool {
	found := slices.IndexFunc(t.segments, func(s segment) bool { return s.holds(m) })
	if found < 0 {
		t.moveTo(mark{})
		return false
	}
	for range found {
		t.dropFirst()
	}
	t.moveTo(m)
	return true
}

// seek goes to the first line written at or after cutoff. timeOf fails for a
// line that has no time.
func (t *tail) seek(cutoff time.Time, timeOf func(line []byte) (time.Time, bool)) {
	for t.isSuperseded() && t.segments[0].info.ModTime().Before(cutoff) {
		t.dropFirst()
	}
	// next moves to the first whole line from offset on that has a time, and
	// reports whether that is recent. With no such line it stops at the end.
	next := func(offset int64, stopAtOld bool) bool {
		t.mark, t.unread, t.skipping, t.searched = mark{Offset: max(offset-1, 0), Line: -1}, nil, offset > 0, 0
		for line, ok := t.peek(); ok; line, ok = t.peek() {
			if when, hasTime := timeOf(line); hasTime && (stopAtOld || !when.Before(cutoff)) {
				return !when.Before(cutoff)
			}
			if stopAtOld && t.mark.Offset-offset > 2*maxLine {
				return false
			}
			t.advance()
		}
		return true
	}
	// The search must not run on into the next file.
	all := t.segments
	t.segments = all[:1]
	low, high := int64(0), all[0].info.Size()
	if all[0].info.ModTime().Before(cutoff) {
		low = high
	}
	for high-low > bufferSize {
		if middle := low + (high-low)/2; next(middle, true) {
			high = middle
		} else {
			low = middle
		}
	}
	next(low, false)
	t.giveBack()
	if t.segments, t.cut = all, 0; t.mark.Offset == 0 {
		t.mark.Line = 0
	}
	t.identify()
}
