package execproc

import (
	"math"
	"slices"
	"time"
)

// completeRounds is how often a scan lists all processes while all is well.
const completeRounds = 4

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

// list adds the new processes and, if it lists them all, removes those that have ended.
func (t *table) list(thorough bool) error {
	count := t.procfs.lastPID()
	born := t.births.upTo(count, t.now)
	wanted := born
	if thorough || t.scans%completeRounds == 0 || t.overflow > 0 || t.hasLongExec() {
		wanted = allPIDs
	}
	t.complete, t.overflow = wanted == allPIDs, 0
	if err := t.procfs.list(wanted, func(pid int, inode uint64) { t.markListed(pid, inode, born) }); err != nil {
		return err
	}
	t.births.record(count, t.now)
	if t.complete {
		for _, p := range t.processes {
			if p.listed != t.scans {
				t.remove(p)
			}
		}
	}
	return nil
}

// hasLongExec reports whether an exec may have processes that are no longer read
// in every scan.
func (t *table) hasLongExec() bool {
	for _, c := range t.containers {
		if slices.ContainsFunc(c.runs, func(r *run) bool { return r.process().settled }) || len(c.runtimes) > 0 && c.runtimes[0].settled {
			return true
		}
	}
	return false
}

func (t *table) markListed(pid int, inode uint64, born pidRange) {
	p := t.processes[pid]
	switch {
	case p == nil && len(t.processes) >= maxProcesses:
		t.overflow++
		return
	case p == nil:
		p = &process{stat: stat{pid: pid}, inode: inode}
		t.processes[pid] = p
	case p.inode != inode && born.has(pid):
		// The kernel also renumbers an inode that it had evicted, so only the start
		// time can tell whether this is another process.
		p.inode, p.settled = inode, false
	}
	p.listed = t.scans
}
