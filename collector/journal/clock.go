package journal

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/journalfile"
)

// clock undoes steps of the wall clock. An entry from before a step would seem an
// hour old or an hour ahead, so within the current boot an entry's age is taken
// from the monotonic clock, counting back from the newest entry.
type clock struct {
	newest journalfile.Stamp
}

// set finds the newest entry of the file that journald is writing.
func (c *clock) set(streams []*stream) {
	// Runtime streams come first, and exist only while they are the ones in use.
	for _, s := range streams {
		if len(s.files) == 0 || !s.files[len(s.files)-1].activeSystem() {
			continue
		}
		for _, listed := range slices.Backward(s.files) {
			if listed.header.Entries > 0 {
				c.newest = listed.header.Tail
				return
			}
		}
	}
}

// realtime returns an entry's time on the wall clock as that now stands.
func (c *clock) realtime(stamp *journalfile.Stamp) uint64 {
	// Below this, entries keep the times that journalctl shows.
	const step = uint64(30 * time.Second / time.Microsecond)
	age := c.newest.Monotonic - stamp.Monotonic
	if stamp.Boot != c.newest.Boot || stamp.Monotonic > c.newest.Monotonic || age > c.newest.Realtime {
		return stamp.Realtime
	}
	corrected := c.newest.Realtime - age
	if max(corrected, stamp.Realtime)-min(corrected, stamp.Realtime) < step {
		return stamp.Realtime
	}
	return corrected
}
