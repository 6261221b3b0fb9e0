package execproc

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	// timeoutsForHang is how many runs in close succession must time out.
	timeoutsForHang = 3
	// runtimeLimit is how long runc may take to start a command.
	runtimeLimit = 20 * time.Second
)

// fault is a finding in the making.
type fault struct {
	// what is put off because the container's name may be learnt later.
	what      phrase
	since     time.Duration
	probe     *probeSpec
	timeout   time.Duration
	processes []*process
	advice    string
}

// phrase makes a summary, given the container's name. A hang is told in the past
// tense, since it is remembered after its processes have ended.
type phrase func(container string) string

// judge finds what is wrong in one container now. Either result may be nil.
func (t *table) judge(c *container, h *history, leftovers []leftover) (hang, leak *fault) {
	killed := false
	for _, r := range c.runs {
		// A startup probe is there to fail until the container is up.
		if r.timedOut() && (r.probe == nil || r.probe.kind != startupProbe) {
			h.countTimeout(r)
			killed = true
		}
	}
	hang = cmp.Or(t.overdueRuns(c), t.stuckRuntime(c), t.stoppedMonitor(c), t.abandonedCommand(leftovers))
	if hang == nil && killed && (h.timeouts >= timeoutsForHang || h.hang != nil) {
		hang = repeatedTimeouts(h)
	}
	return hang, t.leak(c, leftovers)
}

func (t *table) overdueRuns(c *container) *fault {
	var hung []*run
	for _, r := range c.runs {
		if r.hung && !r.ended {
			hung = append(hung, r)
		}
	}
	if len(hung) == 0 {
		return nil
	}
	r, p := hung[0], hung[0].process()
	f := &fault{since: min(r.deadline(), t.now), probe: r.probe, timeout: r.timeout}
	for _, r := range hung {
		f.processes = append(f.processes, r.process())
	}
	reason := ""
	runtime := slices.IndexFunc(c.runtimes, func(p *process) bool { return p.run == r })
	switch {
	case r.conmon != nil && r.conmon.isStopped():
		reason = fmt.Sprintf("; its conmon (PID %d) was stopped", r.conmon.pid)
		f.advice = fmt.Sprintf("Find out what stopped conmon, then let it go on with `sudo kill -CONT %d`.", r.conmon.pid)
	case runtime >= 0:
		reason = fmt.Sprintf("; %s had not started the command", describe(c.runtimes[runtime]))
		f.processes = slices.Insert(f.processes, 1, c.runtimes[runtime])
		f.advice = stackAdvice(c.runtimes[runtime])
	case p.isBlocked():
		reason = "; it was blocked in the kernel and could not be killed"
		f.advice = stackAdvice(p)
	case p.isZombie():
		reason = "; it had exited but nothing collected it"
	}
	if len(hung) > 1 {
		reason += fmt.Sprintf("; %d runs had piled up", len(hung))
	}
	who, age := describe(p), seconds(t.now-r.started)
	f.what = func(name string) string {
		return fmt.Sprintf("%s of %s hung: %s was %s old with a timeout of %s%s", probeName(r.probe), name, who, age, r.timeout, reason)
	}
	return f
}

// stuckRuntimes lists the calls that should have returned once the command ran.
// Those of conmon are judged with their run.
func (t *table) stuckRuntimes(c *container) []*process {
	var stuck []*process
	for _, p := range c.runtimes {
		call, _ := parseRuntime(p.argv)
		isExec := call.detaches || call.verb == "init" && c.init != nil
		if isExec && p.run == nil && t.now-p.started >= runtimeLimit {
			stuck = append(stuck, p)
		}
	}
	return stuck
}

func (t *table) stuckRuntime(c *container) *fault {
	stuck := t.stuckRuntimes(c)
	isInPod := c.names.Pod != "" || c.names.UID != ""
	if len(stuck) == 0 || !isInPod || c.spec != nil && len(c.spec.probes) == 0 {
		return nil
	}
	who, age := describe(stuck[0]), seconds(t.now-stuck[0].started)
	return &fault{
		since: stuck[0].started, processes: stuck, advice: stackAdvice(stuck[0]),
		what: func(name string) string {
			return fmt.Sprintf("Exec probes could not start in %s: %s had been starting a command for %s", name, who, age)
		},
	}
}

// stoppedMonitor finds a shim that starts no probes, so that there is no run to see.
func (t *table) stoppedMonitor(c *container) *fault {
	if c.init == nil || c.init.parent == nil || !c.init.parent.isStopped() || c.init.parent.comm == "conmon" {
		c.monitorStopped = 0
		return nil
	}
	monitor := c.init.parent
	c.monitorStopped = cmp.Or(c.monitorStopped, t.now)
	if c.spec == nil || len(c.spec.probes) == 0 || t.now-c.monitorStopped < 2*killSlack {
		return nil
	}
	return &fault{
		since: c.monitorStopped, processes: []*process{monitor},
		advice: fmt.Sprintf("Find out what stopped it, then let it go on with `sudo kill -CONT %d`.", monitor.pid),
		what: func(name string) string {
			return fmt.Sprintf("Exec probes could not start in %s: %s was stopped", name, describe(monitor))
		},
	}
}

// abandonedCommand finds the child of a probe that was killed. While it holds
// the probe's output open, the runtime does not answer and nothing is logged.
// One that the kubelet has given up on says nothing about the probe today.
func (t *table) abandonedCommand(leftovers []leftover) *fault {
	for _, l := range slices.Backward(leftovers) {
		overdue := t.now - l.deadline
		if l.deadline == 0 || l.isZombie() || overdue < killSlack || overdue > kubeletPatience {
			continue
		}
		f := &fault{since: l.deadline, probe: l.probe, processes: []*process{l.process}, advice: stackAdvice(l.process)}
		if l.probe != nil {
			f.timeout = l.probe.timeout
		} else {
			f.timeout = l.run.timeout
		}
		who, age := describe(l.process), seconds(t.now-l.started)
		f.what = func(name string) string {
			return fmt.Sprintf("%s of %s hung: it was killed at its timeout of %s, but its %s still ran after %s", probeName(l.probe), name, f.timeout, who, age)
		}
		return f
	}
	return nil
}

func repeatedTimeouts(h *history) *fault {
	r := h.last
	who, count := describe(r.command), ""
	if h.timeouts > 1 {
		count = fmt.Sprintf(", like %s before it", model.Count(h.timeouts-1, "run"))
	}
	return &fault{
		since: h.first, probe: r.probe, timeout: r.timeout, processes: []*process{r.command},
		what: func(name string) string {
			return fmt.Sprintf("%s of %s hung: %s ran until its timeout of %s%s", probeName(r.probe), name, who, r.timeout, count)
		},
	}
}

func (t *table) leak(c *container, leftovers []leftover) *fault {
	processes := t.stuckRuntimes(c)
	if c.spec != nil && len(c.spec.probes) == 0 {
		processes = nil
	}
	for _, r := range c.runs {
		if r.hung && !r.ended {
			processes = append(processes, r.process())
		}
	}
	var probe *probeSpec
	for _, l := range leftovers {
		// What a probe leaves may be about to end by itself.
		if t.now-l.started >= max(2*killSlack, l.deadline-l.started) {
			processes, probe = append(processes, l.process), l.probe
		}
	}
	slices.SortFunc(processes, oldestFirst)
	// Processes that end within a minute do not pile up, however many there are.
	if !isLeak(processes) || t.now-processes[0].started < minMemory {
		return nil
	}
	census := t.census(processes)
	return &fault{
		since: processes[leakProcesses-1].started, probe: probe, processes: processes,
		what: func(name string) string { return fmt.Sprintf("Exec probes of %s have left %s", name, census) },
	}
}

// uncollected finds the zombies of conmon, the runtime and execs, by the name of
// the parent that fails to collect them. They no longer say whose they were.
func (t *table) uncollected() map[string][]*process {
	byParent := map[string][]*process{}
	for _, p := range t.processes {
		if !p.isZombie() || p.role != roleHost || p.parent == nil || t.now-p.started < minMemory {
			continue
		}
		if p.comm == "conmon" || isRuntime(p.comm) || p.parent.role == roleMonitor {
			byParent[p.parent.comm] = append(byParent[p.parent.comm], p)
		}
	}
	return byParent
}
