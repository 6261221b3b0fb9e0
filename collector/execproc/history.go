package execproc

import (
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	// defaultPeriod is the API's default, and is assumed without the API.
	defaultPeriod = 10 * time.Second
	minMemory     = time.Minute
)

// history remembers a container's trouble between the runs of its probes, and
// across the restart that a failing liveness probe brings.
type history struct {
	names model.Container
	// timeouts counts runs that timed out in close succession, from first to last.
	timeouts int
	first    time.Duration
	last     *run
	// hang is the latest proof of a hang that began at since.
	hang  *fault
	since time.Duration
	until time.Duration
}

func periodOf(probe *probeSpec) time.Duration {
	if probe == nil {
		return defaultPeriod
	}
	return probe.period
}

// memory is how long after a hung run the next ones are waited for.
func memory(probe *probeSpec, timeout time.Duration) time.Duration {
	return max(3*periodOf(probe), minMemory) + timeout
}

func (h *history) countTimeout(r *run) {
	gap := memory(nil, r.timeout)
	if r.probe != nil {
		gap = 2*max(r.probe.period, r.timeout) + killSlack
	}
	if h.last == nil || h.hang == nil && r.started-h.last.started > gap {
		h.timeouts, h.first = 0, r.deadline()
	}
	h.timeouts++
	h.last = r
	h.until = max(h.until, r.deadline()+memory(r.probe, r.timeout))
}

// nextRun says when the probe that last timed out will next be in mid-run. With
// a timeout of a second it would otherwise often fall between two scans.
func (h *history) nextRun(now time.Duration) (time.Duration, bool) {
	if h.last == nil || h.last.timeout > 2*scanInterval {
		return 0, false
	}
	period, middle := periodOf(h.last.probe), h.last.started+h.last.timeout/2
	return middle + ((now-middle)/period+1)*period, true
}

// recordHang dates a new hang back to the first process that it left running.
func (h *history) recordHang(hang *fault, leftovers []leftover, now time.Duration) {
	if h.hang == nil {
		h.since = hang.since
		for _, l := range leftovers {
			if l.deadline > 0 || !l.isZombie() {
				h.since = min(h.since, max(l.deadline, l.started))
			}
		}
	}
	h.hang, hang.since = hang, h.since
	h.until = max(h.until, now+memory(hang.probe, hang.timeout))
}
