package journal

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/nodediag/nodediag/internal/journalfile"
)

// streamKey names a run of files that follow each other by rotation. Within a
// stream sequence numbers only rise, whatever the clock does.
type streamKey struct {
	Runtime bool `json:"runtime,omitempty"`
	// Name is "system" or "user-UID".
	Name     string         `json:"name"`
	SeqnumID journalfile.ID `json:"seqnum_id"`
}

// stream reads one run of files, one file at a time.
type stream struct {
	streamKey
	// last is the last entry that was taken or skipped.
	last journalfile.Stamp
	// seeking is set until a stream without a position has left its old entries behind.
	seeking bool
	// files are the listed ones, oldest first.
	files []*file

	current *file
	reader  entryReader
	// head is the next entry, if it has been read. broken means that it begins a
	// file or follows damage, so that entries before it may be missing.
	head   *journalfile.Entry
	broken bool
}

func (s *stream) isSystem() bool { return s.Name == systemName }

// relist gives the stream the files of a new listing.
func (s *stream) relist(files []*file) {
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(a.start(), b.start()) })
	for i, listed := range files {
		listed.final = listed.archived() || i < len(files)-1 && files[i+1].header.Entries > 0
	}
	s.files = files
}

// findCurrent looks for the open file in a new listing.
func (f *follower) findCurrent(s *stream) {
	if s.current == nil {
		return
	}
	at := slices.IndexFunc(s.files, func(listed *file) bool { return os.SameFile(listed.info, s.current.info) })
	if at >= 0 {
		s.current = s.files[at]
	} else {
		// It was deleted, but what is left of it can still be read.
		s.current.final = true
	}
	// A listing can miss a file that is being renamed, and the next one find it.
	// Or a file was put back from a copy.
	first := f.firstUnread(s)
	if first != nil && (first.start() < s.current.start() || at < 0 && first.header.FileID == s.current.header.FileID) {
		s.close()
	}
}

func (f *follower) firstUnread(s *stream) *file {
	for _, listed := range s.files {
		if listed.final && f.hasPassed(s, &listed.header.Tail) {
			listed.done = true
		}
		if !listed.done {
			return listed
		}
	}
	return nil
}

func (s *stream) close() {
	if s.reader != nil {
		_ = s.reader.Close() // nothing was written
	}
	s.current, s.reader, s.head = nil, nil, nil
}

// refresh lets the open file show what was written to it since.
func (f *follower) refresh(s *stream) {
	if s.reader == nil {
		return
	}
	err := s.reader.Refresh()
	if err == nil {
		err = s.takeHeader()
	}
	if err != nil {
		f.abandon(s, s.current, err)
	}
}

// takeHeader checks that the open file is still the one that was listed. Another
// may have taken its name, and since systemd 254 an empty file changes its stream
// with its first entry.
func (s *stream) takeHeader() error {
	header := s.reader.Header()
	if header.FileID != s.current.header.FileID || header.SeqnumID != s.SeqnumID {
		return fs.ErrNotExist
	}
	s.current.header = header
	return nil
}

// abandon gives up on an archived file, and leaves any other to the next listing.
func (f *follower) abandon(s *stream, failed *file, err error) {
	if failed == s.current && errors.Is(err, journalfile.ErrCorrupt) {
		f.noteTorn(s)
	}
	s.close()
	failed.fail(err)
	if errors.Is(err, fs.ErrNotExist) {
		// It was rotated or vacuumed since it was listed.
		f.relistings = max(f.relistings, 1)
		return
	}
	failed.done = failed.archived()
	f.status = f.assess(f.files)
}

// peek reads the stream's next entry into head, and reports whether there is one.
func (f *follower) peek(s *stream) bool {
	for s.head == nil {
		if s.reader == nil && !f.openNext(s) {
			return false
		}
		entry, err := s.reader.Next()
		switch {
		case err == nil && f.isOld(s, &entry.Stamp):
			f.skip(s, entry.Stamp)
		case err == nil:
			s.head, s.broken = entry, entry.AfterDamage || entry.Seqnum == s.current.header.HeadSeqnum
			f.settle(s)
		case !errors.Is(err, io.EOF):
			f.abandon(s, s.current, err)
		case s.current.final:
			if s.last.Seqnum < s.current.header.Tail.Seqnum {
				f.noteTorn(s)
			}
			s.current.done = true
			s.close()
		default:
			f.settle(s)
			return false
		}
	}
	return true
}

// settle ends a stream's search for where to begin.
func (f *follower) settle(s *stream) {
	if s.seeking {
		s.seeking, f.moved = false, true
	}
}

func (f *follower) openNext(s *stream) bool {
	if s.seeking {
		// From the newest back, since a clock that was set back leaves older
		// files with later times.
		for _, listed := range slices.Backward(s.files) {
			if listed.final && listed.header.Entries > 0 && f.isOld(s, &listed.header.Tail) {
				f.skip(s, listed.header.Tail)
				break
			}
		}
	}
	for {
		next := f.firstUnread(s)
		if next == nil {
			f.settle(s)
			return false
		}
		if next.failure != nil {
			return false
		}
		err := f.open(s, next)
		if err == nil {
			return true
		}
		f.abandon(s, next, err)
	}
}

func (f *follower) open(s *stream, next *file) error {
	handle, err := f.directories.root.Open(next.path)
	if err != nil {
		return err
	}
	reader, err := f.newReader(handle)
	if err != nil {
		_ = handle.Close() // nothing was written
		return err
	}
	s.current, s.reader = next, reader
	if err := s.takeHeader(); err != nil {
		return err
	}
	last, err := reader.Skip(func(stamp *journalfile.Stamp) bool { return f.isOld(s, stamp) })
	f.skip(s, last)
	return err
}

// hasPassed reports whether an entry is at or before the stream's position.
func (f *follower) hasPassed(s *stream, stamp *journalfile.Stamp) bool {
	// A power cut loses entries that were read but had not reached the disk, and
	// the next boot may then use their numbers again.
	return stamp.Seqnum <= s.last.Seqnum &&
		(stamp.Boot == s.last.Boot || stamp.Boot != f.clock.newest.Boot || stamp.Realtime <= s.last.Realtime)
}

// isOld reports whether an entry was read before, or lies before the look-back.
func (f *follower) isOld(s *stream, stamp *journalfile.Stamp) bool {
	if f.hasPassed(s, stamp) {
		return true
	}
	if !s.seeking || stamp.Boot == f.latest.Boot && stamp.Monotonic >= f.latest.Monotonic {
		return false
	}
	start := min(f.latest.Realtime, microseconds(f.now.Add(-f.lookBack)))
	return f.clock.realtime(stamp) < start
}

// skip moves the stream's position to an old entry.
func (f *follower) skip(s *stream, stamp journalfile.Stamp) {
	if stamp.Seqnum <= s.last.Seqnum {
		return
	}
	s.last, f.moved = stamp, true
	if s.isSystem() {
		f.copies.skip(s.Runtime, &stamp)
	}
}
