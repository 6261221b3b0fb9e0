package journal

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// listInterval is how often files are listed though no directory changed.
	listInterval = 5 * time.Second
	// maxVanished is how many streams without files keep their positions, in case
	// the files come back.
	maxVanished = 8
)

// follower merges all the journal's files into one sequence of entries.
type follower struct {
	directories directories
	newReader   opener
	lookBack    time.Duration

	now, listedAt time.Time
	// relistings is how many of the coming polls must list the files.
	relistings int
	files      []*file
	status     model.SourceStatus

	// streams is in the order in which to refresh them, and unread holds those
	// that have not reached their end since.
	streams, unread []*stream
	copies          copies
	clock           clock
	// latest is the last entry returned or, before any, just a time to start from.
	latest journalfile.Stamp
	// rechecked is the entry before which a leap was confirmed.
	rechecked journalfile.Stamp
	torn      torn
	// syslog is the fallback's part of the position.
	syslog string

	// moved means that the position has changed, and missed counts lost entries.
	moved  bool
	missed int
}

func newFollower(root hostfs.Root, open opener, lookBack time.Duration, now time.Time) *follower {
	return &follower{
		directories: directories{root: root},
		newReader:   open,
		lookBack:    lookBack,
		relistings:  1,
		latest:      journalfile.Stamp{Realtime: microseconds(now.Add(-lookBack)), Monotonic: math.MaxUint64},
		moved:       true,
	}
}

func microseconds(t time.Time) uint64 { return uint64(max(t.UnixMicro(), 0)) }

func (f *follower) close() {
	for _, s := range f.streams {
		s.close()
	}
}

// poll finds what was written since the last poll.
func (f *follower) poll(now time.Time) {
	f.now = now
	if f.directories.changed() {
		// Twice: a new file has no header at first, and a directory's time is coarse.
		f.relistings = 2
	}
	if f.relistings > 0 || now.Sub(f.listedAt).Abs() >= listInterval {
		f.relistings = max(f.relistings-1, 0)
		f.list()
	}
	f.refreshAll()
}

// refreshAll must follow each listing: only a file that was known to be final
// before its header was read has no more entries than the header says.
func (f *follower) refreshAll() {
	for _, s := range f.streams {
		f.refresh(s)
	}
	f.clock.set(f.streams)
	f.unread = append(f.unread[:0], f.streams...)
}

func (f *follower) list() {
	f.files, f.listedAt = f.directories.list(), f.now
	grouped, seen := map[streamKey][]*file{}, map[journalfile.ID]bool{}
	for _, listed := range f.files {
		// Someone's copy of a file has that file's ID.
		if id := listed.header.FileID; listed.failure == nil && !seen[id] {
			seen[id] = true
			grouped[listed.streamKey()] = append(grouped[listed.streamKey()], listed)
		}
	}
	for _, s := range f.streams {
		s.relist(grouped[s.streamKey])
		delete(grouped, s.streamKey)
	}
	for key, files := range grouped {
		s := &stream{streamKey: key, seeking: true}
		s.relist(files)
		f.streams = append(f.streams, s)
	}
	if f.status = f.assess(f.files); f.status.State == model.SourceOK {
		f.forgetVanished()
	}
	// Runtime streams are refreshed first. Then none can show an entry whose
	// predecessors in the persistent journal are still hidden, and would later be
	// taken for copies.
	slices.SortStableFunc(f.streams, func(a, b *stream) int {
		if a.Runtime != b.Runtime {
			return cmp.Compare(placeOf(a.Runtime), placeOf(b.Runtime))
		}
		return cmp.Or(cmp.Compare(b.Name, a.Name), slices.Compare(a.SeqnumID[:], b.SeqnumID[:]))
	})
	f.clock.set(f.streams)
	for _, s := range f.streams {
		f.findCurrent(s)
	}
}

func (f *follower) forgetVanished() {
	slices.SortFunc(f.streams, func(a, b *stream) int { return cmp.Compare(b.last.Realtime, a.last.Realtime) })
	vanished := 0
	f.streams = slices.DeleteFunc(f.streams, func(s *stream) bool {
		if len(s.files) > 0 || s.reader != nil {
			return false
		}
		vanished++
		return vanished > maxVanished
	})
}

// next returns the next entry as of the last poll, or nil.
func (f *follower) next() *journalfile.Entry {
	for {
		s := f.earliest()
		if s == nil {
			return nil
		}
		entry := s.head
		leap, lost := f.leapBefore(s)
		if leap > 0 && f.rechecked != entry.Stamp {
			// The entries between may be in a file that was written, made or renamed
			// during the poll.
			if f.rechecked = entry.Stamp; lost {
				f.relistings = max(f.relistings, 1)
			}
			f.poll(f.now)
			continue
		}
		// When a file fills up in the middle of an entry, journald writes the
		// entry again at the start of the next.
		retried := entry.Seqnum == s.current.header.HeadSeqnum && entry.Hash == s.last.Hash && entry.Monotonic == s.last.Monotonic
		s.last, s.head, f.moved = entry.Stamp, nil, true
		if retried || s.isSystem() && f.copies.seen(s.Runtime, &entry.Stamp) {
			continue
		}
		if lost {
			f.missed += leap
		}
		if s.isSystem() {
			f.torn = torn{}
		}
		entry.Realtime = f.clock.realtime(&entry.Stamp)
		f.latest = entry.Stamp
		return entry
	}
}

// earliest returns the stream whose next entry comes first.
func (f *follower) earliest() (first *stream) {
	for i := 0; i < len(f.unread); i++ {
		if s := f.unread[i]; !f.peek(s) {
			f.unread = slices.Delete(f.unread, i, i+1)
			i--
		} else if first == nil || precedes(s, first) {
			first = s
		}
	}
	return first
}

// precedes uses the wall clock only between boots, where nothing else compares.
func precedes(a, b *stream) bool {
	switch {
	case a.head.Boot != b.head.Boot && a.SeqnumID == b.SeqnumID && a.Runtime == b.Runtime:
		return a.head.Seqnum < b.head.Seqnum
	case a.head.Boot != b.head.Boot:
		return a.head.Realtime < b.head.Realtime
	case a.head.Monotonic != b.head.Monotonic:
		return a.head.Monotonic < b.head.Monotonic
	}
	return a.Runtime == b.Runtime && a.head.Seqnum < b.head.Seqnum
}
