package journal

import (
	"math"

	"github.com/nodediag/nodediag/internal/journalfile"
)

// copies recognises the entries that journald's flush has copied from the runtime
// to the persistent journal. A copy has a new sequence number, but keeps its boot
// and monotonic time. For each of the two places this holds how far it was read.
type copies [2]mark

// mark is a point in one boot's system journal.
type mark struct {
	Boot      journalfile.ID `json:"boot"`
	Monotonic uint64         `json:"monotonic"`
	// Count is the entries up to here with that same time: lines that arrive
	// together share one.
	Count uint32 `json:"count"`
}

func placeOf(runtime bool) int {
	if runtime {
		return 0
	}
	return 1
}

// seen records an entry, and reports whether it was read in the other place.
func (c *copies) seen(runtime bool, stamp *journalfile.Stamp) bool {
	here, there := &c[placeOf(runtime)], &c[placeOf(!runtime)]
	if here.Monotonic == stamp.Monotonic && here.Boot == stamp.Boot {
		here.Count++
	} else {
		*here = mark{stamp.Boot, stamp.Monotonic, 1}
	}
	return there.Count > 0 && here.Boot == there.Boot &&
		(here.Monotonic < there.Monotonic || here.Monotonic == there.Monotonic && here.Count <= there.Count)
}

// skip records that everything up to stamp's time is too old to read.
func (c *copies) skip(runtime bool, stamp *journalfile.Stamp) {
	here := &c[placeOf(runtime)]
	if here.Count == 0 || here.Boot == stamp.Boot && here.Monotonic < stamp.Monotonic {
		*here = mark{stamp.Boot, stamp.Monotonic, math.MaxInt32}
	}
}
