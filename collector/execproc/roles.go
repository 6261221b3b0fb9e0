package execproc

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// role is a process's place in this tree:
//
//	monitor (a shim, conmon or conmon-rs)
//	  init
//	    member      the container's own
//	    leftover    adopted from a session that has ended
//	  runtime       runc exec, for moments
//	  command       a probe, a hook or a session
//	    member
//	exec monitor (conmon -e)
//	  runtime, then command
type role uint8

const (
	roleHost role = iota
	roleMonitor
	roleExecMonitor
	roleRuntime
	roleInit
	roleCommand
	roleMember
	roleLeftover
)

// container is a running container, and what was started in it from outside.
type container struct {
	// names grows as they are learnt, and announced is what diagnosis knows.
	names, announced model.Container
	// lookedUp is set once the log links were searched for its names.
	lookedUp bool
	// spec is nil unless the API has described the container.
	spec     *containerSpec
	matchers []*matcher
	init     *process
	// lastArgv is that of the last run, for the next to share.
	lastArgv []string
	// monitorStopped is when init's monitor was first seen stopped.
	monitorStopped time.Duration

	// Each scan fills these anew, oldest first.
	runs                []*run
	runtimes, leftovers []*process
	listed              uint32
}

func (t *table) container(id string) *container {
	c := t.containers[id]
	if c == nil {
		c = &container{names: model.Container{ID: id}}
		t.containers[id] = c
	}
	return c
}

// containerByCgroup returns nil for a process outside any container, and under
// cgroup v1 for a zombie.
func (t *table) containerByCgroup(p *process) *container {
	id, podUID := parseCgroup(t.procfs.cgroups(p.pid))
	if id == "" {
		return nil
	}
	c := t.container(id)
	if podUID != "" {
		c.names.UID = podUID
	}
	return c
}

func (t *table) classify(p *process) {
	previous := p.parent
	p.parent = t.processes[p.ppid]
	switch {
	case p.role == roleInit, p.role == roleCommand, p.role == roleMonitor && p.settled:
	case p.isZombie() && (p.role == roleMonitor || p.role == roleExecMonitor):
		p.role, p.container = roleHost, nil
	case p.isZombie() && p.role == roleRuntime:
	case p.role == roleLeftover && p.parent == previous && p.settled:
	case p.parent == nil || p.parent.role == roleHost:
		t.classifyOnHost(p)
	case p.parent.role == roleMonitor || p.parent.role == roleExecMonitor:
		t.classifyMonitored(p)
	case p.parent.role == roleRuntime:
		t.classifyStarting(p)
	default:
		t.classifyContained(p)
	}
}

func (t *table) classifyOnHost(p *process) {
	p.role = roleHost
	switch {
	case p.isZombie():
	case p.comm == "containerd-shim", p.comm == "conmonrs":
		p.role = roleMonitor
	case p.comm == "conmon":
		t.classifyConmon(p)
	case isRuntime(p.comm), p.parent != nil && p.parent.comm == "crio":
		t.classifyRuntime(p)
	}
}

func (t *table) classifyConmon(p *process) {
	call := parseConmon(t.argv(p))
	if call.id == "" {
		return
	}
	p.role, p.container = roleMonitor, t.container(call.id)
	if p.container.names.Pod == "" && call.names.Pod != "" {
		p.container.names = call.names
	}
	if !call.isExec {
		p.argv = nil // Hundreds of these are not worth keeping.
		return
	}
	p.role = roleExecMonitor
	if p.run == nil {
		p.run = &run{conmon: p, started: p.started, timeout: call.timeout}
	}
}

// classifyRuntime reports whether p is runc or one of its kind.
func (t *table) classifyRuntime(p *process) bool {
	call, ok := parseRuntime(t.argv(p))
	if !ok {
		return false
	}
	p.role, p.lastStarting = roleHost, t.now
	if call.verb == "exec" && call.id != "" {
		p.role, p.container = roleRuntime, t.container(call.id)
	} else if call.verb == "init" {
		// It becomes the command or, in a container that has none yet, init.
		if c := t.containerByCgroup(p); c != nil {
			p.role, p.container = roleRuntime, c
		}
	}
	return true
}

func (t *table) classifyMonitored(p *process) {
	if p.parent.role == roleExecMonitor {
		p.run = p.parent.run
	}
	if p.comm == p.parent.comm || t.classifyRuntime(p) {
		return
	}
	c := t.containerByCgroup(p)
	if c == nil {
		c = p.parent.container
	}
	if c == nil {
		// Under cgroup v1 a zombie no longer says whose it was.
		p.role = roleHost
		return
	}
	p.container = c
	switch {
	case p.parent.role == roleExecMonitor && p.run.command == nil:
		t.startRun(p)
	case p.parent.role == roleExecMonitor:
		p.role = roleMember
	case c.init == nil:
		p.role, p.argv, c.init = roleInit, nil, p
	case p.session == p.pid && p.run == nil && p.parent.container == nil && p.role != roleMember:
		t.startRun(p)
	default:
		// In the host's PID namespace it is the monitor that adopts orphans.
		t.classifyAdopted(p)
	}
}

// classifyStarting deals with a child of the runtime. CRI-O's interactive execs
// stay there, as did the probes of a few of its releases.
func (t *table) classifyStarting(p *process) {
	p.role = roleHost
	parent, _ := parseRuntime(p.parent.argv)
	if _, isRuntime := parseRuntime(t.argv(p)); isRuntime {
		p.lastStarting = t.now
	} else if parent.verb == "exec" && !parent.detaches {
		p.container = p.parent.container
		t.startRun(p)
	}
}

func (t *table) startRun(p *process) {
	if p.run == nil {
		p.run = &run{}
	}
	p.role, p.run.command = roleCommand, p
	// Runtimes start their timer only once the command runs.
	p.run.started = max(p.started, p.lastStarting)
}

func (t *table) classifyContained(p *process) {
	if p.parent.role != roleInit {
		p.role, p.container = roleMember, p.parent.container
		if p.run == nil {
			p.run = p.parent.run
		}
		return
	}
	if p.container == nil && p.session != p.parent.session {
		// In a shared PID namespace the sandbox adopts every container's orphans.
		p.container = t.containerByCgroup(p)
	}
	if p.container == nil {
		p.container = p.parent.container
	}
	t.classifyAdopted(p)
}

// classifyAdopted tells a container's own processes from those of an exec by
// their session: the runtime starts a new one for init and for every exec.
func (t *table) classifyAdopted(p *process) {
	if p.run == nil {
		for _, r := range p.container.runs {
			if r.command != nil && r.command.pid == p.session && r.command.started <= p.started {
				p.run = r
			}
		}
	}
	leader := t.processes[p.session]
	switch {
	case p.run != nil, p.session == p.pid:
		p.role = roleLeftover
	case p.session == p.parent.session, leader != nil && !leader.isZombie():
		p.role = roleMember
	default:
		p.role = roleLeftover
	}
}

// regroup sorts processes into their containers, and forgets empty containers.
func (t *table) regroup() {
	for _, c := range t.containers {
		clear(c.runtimes)
		clear(c.leftovers)
		c.runtimes, c.leftovers = c.runtimes[:0], c.leftovers[:0]
		// A run stays for one scan after its end, to be counted and to claim its orphans.
		c.runs = slices.DeleteFunc(c.runs, func(r *run) bool { return r.ended })
	}
	t.suspects, t.hasLeftovers = 0, false
	for _, p := range t.processes {
		if p.isSuspect() {
			t.suspects++
		}
		c := p.container
		if c == nil {
			continue
		}
		c.listed = t.scans
		switch p.role {
		case roleRuntime:
			c.runtimes = append(c.runtimes, p)
		case roleLeftover:
			c.leftovers, t.hasLeftovers = append(c.leftovers, p), true
		case roleExecMonitor, roleCommand:
			if !p.run.grouped {
				p.run.grouped = true
				c.runs = append(c.runs, p.run)
			}
		}
	}
	for id, c := range t.containers {
		if c.listed != t.scans {
			delete(t.containers, id)
			continue
		}
		slices.SortFunc(c.runs, func(a, b *run) int { return oldestFirst(a.process(), b.process()) })
		slices.SortFunc(c.runtimes, oldestFirst)
		slices.SortFunc(c.leftovers, oldestFirst)
	}
}
