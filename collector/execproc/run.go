package execproc

import (
	"slices"
	"time"
)

const (
	// killSlack is how long a busy runtime may take to enforce a timeout.
	killSlack = 5 * time.Second
	// A probe that is alive this close to its timeout is about to be killed.
	// It cannot be seen any later.
	deadlineLead = 40 * time.Millisecond
	// conmon's timer is rounded to whole seconds, and fires up to a quarter of
	// one early.
	conmonLead = deadlineLead + 250*time.Millisecond
	// kubeletPatience is how long past its timeout the kubelet waits for a probe.
	kubeletPatience = 2 * time.Minute
)

// The kinds of report.ExecProcess.
const (
	kindProbe   = "probe"
	kindHook    = "hook"
	kindSession = "session"
	kindOrphan  = "orphan"
	kindZombie  = "zombie"
	kindRuntime = "runtime"
	kindUnknown = "unknown"
)

// run is one command that was started in a container from outside.
type run struct {
	// At least one of these is set. command is nil until the runtime has started it.
	conmon, command *process
	started         time.Duration
	// timeout is 0 unless the run looks like a probe. probe is the API's
	// description of it, if there is one.
	timeout time.Duration
	probe   *probeSpec
	// lastAlive is when the command was last seen running.
	lastAlive time.Duration

	// grouped: it is in its container's list. checked: it was looked at on its
	// deadline. blocked: the last scan found it in uninterruptible sleep.
	grouped, checked, blocked, ended, hung bool
}

// process returns the one that best stands for the run.
func (r *run) process() *process {
	if r.command != nil && (!r.command.gone || r.conmon == nil) {
		return r.command
	}
	return r.conmon
}

func (r *run) deadline() time.Duration { return r.started + r.timeout }

func (r *run) isRunning() bool {
	return r.command != nil && !r.command.gone && !r.command.isZombie()
}

// lastMoment is the latest time at which a run that will be killed is still alive.
func (r *run) lastMoment() time.Duration {
	if r.conmon != nil {
		// Much more of a short timeout would take in probes that are merely slow.
		return r.deadline() - min(conmonLead, r.timeout/10)
	}
	return r.deadline() - deadlineLead
}

// reachedDeadline reports whether the run used up its time.
func (r *run) reachedDeadline() bool {
	return r.timeout > 0 && r.lastAlive >= r.lastMoment()
}

// timedOut reports whether the run ended as a probe does that the runtime kills.
func (r *run) timedOut() bool {
	return r.ended && r.reachedDeadline() && (r.hung || r.lastAlive < r.deadline()+killSlack)
}

func (r *run) isOverdue(now time.Duration) bool {
	slack := killSlack
	if r.command == nil {
		slack *= 2 // Starting the command takes time too.
	}
	return r.timeout > 0 && !r.ended && now >= r.deadline()+slack
}

func (r *run) kind(c *container, now time.Duration) string {
	switch {
	case r.conmon != nil && r.timeout > 0:
		return kindProbe
	case r.conmon != nil && c.names.Pod != "":
		return kindHook // CRI-O runs sessions without conmon.
	case r.timeout > 0 && (r.hung || r.lastAlive < r.deadline()+killSlack && !r.isOverdue(now)):
		return kindProbe
	case c.spec != nil, r.process().hasTerminal, r.process().parent != nil && r.process().parent.role == roleRuntime:
		return kindSession
	}
	return kindUnknown
}

// follow brings a container's runs up to date with the scan.
func (t *table) follow(c *container) {
	var overdue, limited []*run
	for _, r := range c.runs {
		r.ended = r.process().gone || r.process() == r.conmon && r.conmon.isZombie()
		if r.isRunning() {
			r.lastAlive = t.now
			t.identify(c, r)
		}
		if r.ended {
			c.compact(r)
		}
		if r.isOverdue(t.now) {
			overdue = append(overdue, r)
		}
		if r.conmon != nil && r.timeout > 0 && !r.ended && t.now-r.started >= killSlack {
			limited = append(limited, r)
		}
	}
	// Without conmon's word, one process past the timeout proves nothing: the
	// runtime would have killed a probe, so it is a session or a hook with the
	// same command. It is a probe if it cannot be killed, or if it is one of a series.
	for _, r := range overdue {
		p := r.process()
		wasBlocked := r.blocked
		r.blocked = p.isBlocked()
		r.hung = r.hung || r.conmon != nil || r.blocked && wasBlocked || p.isZombie()
	}
	markSeries(overdue)
	// The kubelet runs one probe of each of the three kinds at a time.
	const probeKinds = 3
	if len(limited) > probeKinds {
		for _, r := range limited {
			r.hung = true
		}
	}
}

// markSeries finds three runs of one command at equal intervals, which is what a
// runtime that enforces no timeout leaves. runs is sorted oldest first.
func markSeries(runs []*run) {
	const tolerance = time.Second
	lastTwo := map[*probeSpec][2]*run{}
	for _, c := range runs {
		a, b := lastTwo[c.probe][0], lastTwo[c.probe][1]
		lastTwo[c.probe] = [2]*run{b, c}
		if a == nil || !slices.Equal(a.process().argv, c.process().argv) || !slices.Equal(b.process().argv, c.process().argv) {
			continue
		}
		if gap := c.started - b.started; gap >= c.timeout && (gap-(b.started-a.started)).Abs() <= tolerance {
			a.hung, b.hung, c.hung = true, true, true
		}
	}
}

// compact shrinks a run that has ended, since its orphans may keep it for months.
func (c *container) compact(r *run) {
	if r.command == nil {
		return
	}
	if r.conmon != nil {
		r.conmon.argv = nil
	}
	if slices.Equal(r.command.argv, c.lastArgv) {
		r.command.argv = c.lastArgv
	}
	c.lastArgv = r.command.argv
}

// identify finds the probe that r is a run of.
func (t *table) identify(c *container, r *run) {
	isHook := r.conmon != nil && r.timeout == 0
	if r.probe != nil || isHook || c.spec == nil || r.conmon == nil && r.command.hasTerminal {
		return
	}
	for _, m := range c.probeMatchers() {
		if r.conmon != nil && m.timeout != r.timeout {
			continue
		}
		// Of two probes with one command, the more patient accuses no healthy run.
		if matchesAny(m.waited, t.argv(r.command)) && (r.probe == nil || m.timeout > r.probe.timeout) {
			r.probe = m.probeSpec
		}
	}
	if r.probe != nil {
		r.timeout = r.probe.timeout
	}
}

// probeMatchers parses the probes' scripts when they are first needed.
func (c *container) probeMatchers() []*matcher {
	if c.matchers == nil && c.spec != nil {
		for i := range c.spec.probes {
			c.matchers = append(c.matchers, newMatcher(&c.spec.probes[i]))
		}
	}
	return c.matchers
}

// nextDeadline returns the running probe that is next to reach its timeout, and
// when to look at it.
func (t *table) nextDeadline() (next *run, at time.Duration) {
	for _, c := range t.containers {
		for _, r := range c.runs {
			if r.timeout > 0 && r.isRunning() && !r.checked && !r.reachedDeadline() && (next == nil || r.lastMoment() < next.lastMoment()) {
				next = r
			}
		}
	}
	if next == nil {
		return nil, 0
	}
	return next, next.lastMoment() + tick
}

// checkDeadline looks at one probe between scans, just before it would be killed.
func (t *table) checkDeadline(r *run) error {
	r.checked = true
	if err := t.readClock(); err != nil {
		return err
	}
	if s, err := t.procfs.stat(r.command.pid); err == nil && s.started == r.command.started && !s.isZombie() {
		r.lastAlive = t.now
	}
	return nil
}
