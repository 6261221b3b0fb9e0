package execproc

import (
	"math"
	"time"
)

// pidRange holds the PIDs above after, up to and including last.
type pidRange struct{ after, last int }

var allPIDs = pidRange{0, math.MaxInt}

func (r pidRange) has(pid int) bool { return r.after < pid && pid <= r.last }

// births follows the kernel's PID counter. PIDs are given out in rising order, so
// it tells where to look for new processes without a listing of them all.
type births struct {
	// counts holds the counter at the last two scans, older first, or 0 if unknown.
	counts [2]int
	at     time.Duration
}

// upTo returns the PIDs that a process may have which the last scan did not see.
// That goes back two scans, since a process gets its PID before it is listed.
func (b *births) upTo(count int, now time.Duration) pidRange {
	older, newer := b.counts[0], b.counts[1]
	// After a pause, the counter may have gone all the way round.
	if older == 0 || newer < older || count < newer || now-b.at > 2*scanInterval {
		return allPIDs
	}
	return pidRange{older, count}
}

func (b *births) record(count int, now time.Duration) {
	b.counts, b.at = [2]int{b.counts[1], count}, now
}
