package journal

import "math"

// leapBefore counts the sequence numbers just before s.head that no stream had,
// and says whether they stand for lost entries.
//
// journald numbers the entries of all its files with one counter. The counter
// also leaps at a flush and at a restart, so a leap is a loss only while some
// stream is at a break.
func (f *follower) leapBefore(s *stream) (count int, lost bool) {
	number, before := s.head.Seqnum, s.last.Seqnum
	if before == 0 && s.isSystem() && number <= f.torn.after {
		return f.torn.atLeast, true
	}
	if number <= before+1 {
		return 0, false
	}
	for _, other := range f.streams {
		lost = lost || other.head != nil && other.broken && other.Runtime == s.Runtime && other.head.Boot == s.head.Boot
		if other.last.Boot == s.head.Boot && other.last.Seqnum < number {
			before = max(before, other.last.Seqnum)
		}
	}
	if before == 0 {
		return 0, false
	}
	return int(min(number-before-1, math.MaxInt32)), lost
}

// torn is a loss at the end of the system journal. If journald goes on counting,
// its next entry gives the size. If it starts afresh, this is all that is known.
type torn struct {
	after   uint64
	atLeast int
}

// noteTorn records that the open file ended before its time.
func (f *follower) noteTorn(s *stream) {
	if s.isSystem() && !s.seeking {
		known := s.current.header.Tail.Seqnum - min(s.last.Seqnum, s.current.header.Tail.Seqnum)
		f.torn = torn{s.last.Seqnum, int(min(max(known, 1), math.MaxInt32))}
	}
}
