package execproc

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/redact/shell"
)

// A leak is this many processes, from so many runs that no single hook or
// session can account for them.
const leakProcesses, leakRuns = 5, 3

// origin says which probe a leftover process comes from, judging by its command line.
type origin struct {
	probe *probeSpec
	// abandoned means that the probe's shell would have waited for the process,
	// so the shell was killed.
	abandoned bool
}

// leftover is an orphan or a zombie that a probe left behind.
type leftover struct {
	*process
	probe *probeSpec
	// deadline is when its probe timed out, or 0 if it is not known to have.
	deadline time.Duration
}

// probeLeftovers picks those of a container's leftovers that come from probes,
// oldest first. The others are daemons, or come from sessions and hooks.
func (t *table) probeLeftovers(c *container) []leftover {
	var found []leftover
	var unexplained []*process
	for _, p := range c.leftovers {
		if r := p.run; r != nil && r.kind(c, t.now) != kindUnknown {
			if r.kind(c, t.now) != kindProbe {
				continue
			}
			l := leftover{process: p, probe: r.probe}
			if r.timedOut() || r.ended && t.originOf(c, p).abandoned {
				l.deadline = r.deadline()
			}
			found = append(found, l)
		} else if from := t.originOf(c, p); from.probe != nil {
			l := leftover{process: p, probe: from.probe}
			if from.abandoned {
				l.deadline = p.started + from.probe.timeout
			}
			found = append(found, l)
		} else if !p.mayBeOwn() {
			unexplained = append(unexplained, p)
		}
	}
	if c.spec != nil && len(unexplained) > 0 {
		found = append(found, inRhythm(unexplained, c.spec.probes)...)
		slices.SortFunc(found, func(a, b leftover) int { return oldestFirst(a.process, b.process) })
	}
	return found
}

// mayBeOwn reports whether a leftover looks just like a child that init started
// in a session of its own, as supervisors and PostgreSQL do.
func (p *process) mayBeOwn() bool { return p.run == nil && p.session == p.pid && !p.isZombie() }

func (t *table) originOf(c *container, p *process) origin {
	if c.spec == nil || len(c.spec.probes) == 0 {
		return origin{}
	}
	if p.originFor == c.spec {
		return p.origin
	}
	p.origin, p.originFor = origin{}, c.spec
	argv := t.argv(p)
	if !p.isBlocked() {
		p.argv, p.argvTried = nil, false // There may be thousands, and few are shown.
	}
	for _, m := range c.probeMatchers() {
		if matchesAny(m.detached, argv) {
			p.origin = origin{probe: m.probeSpec}
			break
		}
		// A subshell has its shell's command line, even in the background.
		if !p.mayBeOwn() && matchesAny(m.waited, argv) && (p.origin.probe == nil || m.timeout > p.origin.probe.timeout) {
			isSubshell := len(m.detached) > 0 && shell.IsShell(p.comm)
			p.origin = origin{probe: m.probeSpec, abandoned: p.session != p.pid && !isSubshell}
		}
	}
	return p.origin
}

// inRhythm attributes processes to a probe by their start times: a quick probe
// is never seen, and a zombie has no command line, but each run leaves its
// processes one period after the last. candidates is sorted oldest first.
func inRhythm(candidates []*process, probes []probeSpec) []leftover {
	// Whatever starts more sessions than the probes could have is not them.
	span := candidates[len(candidates)-1].started - candidates[0].started
	possible := 0
	for _, probe := range probes {
		const sessionsPerRun = 2
		possible += sessionsPerRun * int(span/probe.period+2)
	}
	if len(candidates) > possible && countSessions(candidates) > possible {
		return nil
	}
	startsNear := func(at, tolerance time.Duration) bool {
		i, _ := slices.BinarySearchFunc(candidates, at-tolerance, func(p *process, at time.Duration) int { return int((p.started - at) / tick) })
		return i < len(candidates) && candidates[i].started <= at+tolerance
	}
	var found []leftover
	for _, p := range candidates {
		for i := range probes {
			period := probes[i].period
			tolerance := min(time.Second, period/5)
			if startsNear(p.started-period, tolerance) || startsNear(p.started+period, tolerance) {
				found = append(found, leftover{process: p, probe: &probes[i]})
				break
			}
		}
	}
	// Among many processes, some are a period apart by chance.
	if len(found)*4 < len(candidates)*3 {
		return nil
	}
	return found
}

func countSessions(processes []*process) int {
	sessions := map[int]struct{}{}
	for _, p := range processes {
		sessions[p.session] = struct{}{}
	}
	return len(sessions)
}

// isLeak reports whether processes, sorted oldest first, are many and come from
// several runs.
func isLeak(processes []*process) bool {
	if len(processes) < leakProcesses {
		return false
	}
	const shortestPeriod = time.Second
	runs, last := 1, processes[0]
	for _, p := range processes[1:] {
		if p.session != last.session && p.started-last.started >= shortestPeriod/2 {
			runs, last = runs+1, p
		}
	}
	return runs >= leakRuns
}
