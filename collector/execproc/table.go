package execproc

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"syscall"
	"time"
)

const (
	maxProcesses = 1 << 16
	// settleTime is how long a new process is read in every scan, because it
	// may yet execute another program or start a session.
	settleTime = 5 * time.Second
	// Settled processes are read again in turn, once in so many scans.
	monitorRounds, otherRounds = 16, 256
	// All processes are listed once in so many scans. In between, zombies and stopped
	// processes are read to see whether they have ended, unless they are so many that listing is cheaper.
	listRounds, fewSuspects = 8, 32
)

// process is one entry of the table.
type process struct {
	stat
	// listed is the last scan that found it.
	listed  uint32
	role    role
	gone    bool
	settled bool
	// argvTried is set once argv is as good as it will get.
	argvTried bool
	argv      []string
	// lastStarting is when it was last seen as a part of the runtime.
	lastStarting time.Duration

	parent    *process
	container *container
	// run is the exec that it belongs to, if that was seen.
	run *run
	// origin caches how argv compares with the probes in originFor.
	origin    origin
	originFor *containerSpec
}

func (p *process) isSuspect() bool { return p.isZombie() || p.isStopped() }

// table mirrors the node's processes. A scan reads only those
// that are new, have lost their parent or take part in an exec.
type table struct {
	procfs     processReader
	processes  map[int]*process
	containers map[string]*container
	// now is taken before anything is read, so that a pause of the agent never
	// makes a process look older than it was.
	now   time.Duration
	scans uint32
	// overflow counts the processes that the last scan had no room for.
	overflow int
	// suspects counts the zombies and stopped processes that it saw, and partial says that
	// it listed only new ones. That will not do while a probe has left something behind.
	suspects              int
	partial, hasLeftovers bool

	due          []*process
	blockedReads chan struct{}
}

func newTable(files processReader) *table {
	return &table{
		procfs: files, processes: map[int]*process{}, containers: map[string]*container{},
		blockedReads: make(chan struct{}, maxBlockedReads),
	}
}

func (t *table) readClock() error {
	now, err := t.procfs.uptime()
	if err == nil {
		t.now = now
	}
	return err
}

// scan brings the table up to date.
func (t *table) scan() error {
	if err := t.readClock(); err != nil {
		return err
	}
	t.scans++
	if err := t.list(); err != nil {
		return err
	}
	defer func() { clear(t.due); t.due = t.due[:0] }()
	for _, p := range t.processes {
		if t.isDue(p) {
			t.due = append(t.due, p)
		}
	}
	for _, p := range t.due {
		if err := t.reread(p); err != nil {
			return err
		}
	}
	t.checkParents()
	// A process takes its role from its parent, which is older.
	slices.SortFunc(t.due, oldestFirst)
	for _, p := range t.due {
		if !p.gone {
			t.classify(p)
			p.settled = t.now-p.started >= settleTime
		}
	}
	t.regroup()
	return nil
}

// list adds the new processes. Listing them all is the agent's largest task, so those
// that have ended without being read are removed only in every few scans.
func (t *table) list() (err error) {
	var pids []int
	if t.partial = t.scans%listRounds != 1 && t.overflow == 0 && !t.hasLeftovers && t.suspects <= fewSuspects; t.partial {
		pids, t.partial = t.procfs.newPIDs()
	}
	if !t.partial {
		if pids, err = t.procfs.pids(); err != nil {
			return err
		}
	}
	t.overflow = 0
	for _, pid := range pids {
		p := t.processes[pid]
		if p == nil && len(t.processes) >= maxProcesses {
			t.overflow++
			continue
		}
		if p == nil {
			p = &process{stat: stat{pid: pid}}
			t.processes[pid] = p
		}
		p.listed = t.scans
	}
	if t.partial {
		return nil
	}
	for _, p := range t.processes {
		if p.listed != t.scans {
			t.remove(p)
		}
	}
	return nil
}

// checkParents makes sure that each new process's parent is still the one in the
// table. A listing does not show that a PID was reused between two scans.
func (t *table) checkParents() {
	checked := map[*process]bool{}
	for _, p := range t.due {
		parent := t.processes[p.ppid]
		if p.gone || p.settled || parent == nil || !parent.settled || checked[parent] {
			continue
		}
		checked[parent] = true
		fresh, err := t.procfs.stat(parent.pid)
		if err != nil || fresh.started == parent.started {
			continue // If it has ended, the next listing shows that.
		}
		t.remove(parent)
		owner := &process{stat: fresh, listed: t.scans}
		t.processes[owner.pid], t.due = owner, append(t.due, owner)
	}
}

func oldestFirst(a, b *process) int {
	return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.pid, b.pid))
}

func (t *table) remove(p *process) {
	p.gone, p.parent = true, nil
	delete(t.processes, p.pid)
}

func (t *table) isDue(p *process) bool {
	if !p.settled || p.parent != nil && p.parent.gone || t.partial && p.isSuspect() {
		return true
	}
	rounds := uint32(otherRounds)
	switch p.role {
	case roleExecMonitor, roleRuntime, roleCommand:
		if !p.isZombie() {
			return true
		}
	case roleLeftover:
		if !p.isZombie() && !p.mayBeOwn() && t.now-p.started < 2*kubeletPatience {
			return true
		}
	case roleMonitor:
		if p.isStopped() {
			return true
		}
		rounds = monitorRounds
	}
	return (uint32(p.pid)+t.scans)%rounds == 0
}

func (t *table) reread(p *process) error {
	fresh, err := t.procfs.stat(p.pid)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ESRCH):
		t.remove(p)
		return nil
	case err != nil:
		return err
	case p.state != 0 && fresh.started != p.started:
		// The PID was reused. The next scan finds its new owner.
		t.remove(p)
		return nil
	}
	if !fresh.isZombie() && (fresh.comm != p.comm || !p.settled && !fresh.isBlocked()) {
		p.argvTried, p.originFor = false, nil
	}
	p.stat = fresh
	return nil
}
