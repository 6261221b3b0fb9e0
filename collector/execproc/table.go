package execproc

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strconv"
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
	// completeRounds is how often a scan lists all processes while all is well.
	completeRounds = 4

	// Reading a command line takes a lock that a blocked process may hold for good.
	blockedReadTime = 200 * time.Millisecond
	maxBlockedReads = 4
)

// process is one entry of the table.
type process struct {
	stat
	inode uint64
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

// table mirrors the node's processes. A scan reads only what is new, has lost its
// parent or takes part in an exec. Most scans also list only the new PIDs, and so
// do not notice that an older process has ended.
type table struct {
	procfs     procfs
	processes  map[int]*process
	containers map[string]*container
	// now is taken before anything is read, so that a pause of the agent never
	// makes a process look older than it was.
	now    time.Duration
	scans  uint32
	births births
	// complete means that the last scan listed every process. No other can show a
	// leak: its processes may have ended.
	complete bool
	// overflow counts the processes that the last scan had no room for.
	overflow int

	buffer       []byte
	due          []*process
	blockedReads chan struct{}
}

func newTable(files procfs) *table {
	return &table{
		procfs: files, processes: map[int]*process{}, containers: map[string]*container{},
		buffer: make([]byte, maxCommandBytes), blockedReads: make(chan struct{}, maxBlockedReads),
	}
}

func (t *table) readClock() error {
	content, err := t.procfs.read("uptime", t.buffer)
	if err == nil {
		t.now, err = parseUptime(content)
	}
	return err
}

// scan brings the table up to date. It lists every process if it is to be thorough.
func (t *table) scan(thorough bool) error {
	if err := t.readClock(); err != nil {
		return err
	}
	t.scans++
	if err := t.list(thorough); err != nil {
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

func oldestFirst(a, b *process) int {
	return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.pid, b.pid))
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

func (t *table) remove(p *process) {
	p.gone, p.parent = true, nil
	delete(t.processes, p.pid)
}

func (t *table) isDue(p *process) bool {
	if !p.settled || p.parent != nil && p.parent.gone {
		return true
	}
	rounds := uint32(otherRounds)
	switch p.role {
	case roleExecMonitor, roleRuntime, roleCommand:
		if !p.isZombie() {
			return true
		}
	case roleLeftover:
		if !p.isZombie() && p.session != p.pid && t.now-p.started < 2*kubeletPatience {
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

func (t *table) readStat(pid int) (stat, error) {
	content, err := t.procfs.read(strconv.Itoa(pid)+"/stat", t.buffer)
	if err != nil {
		return stat{}, err
	}
	return parseStat(content)
}

func (t *table) reread(p *process) error {
	fresh, err := t.readStat(p.pid)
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

// argv returns p's command line, or nil if it has none or cannot be read.
func (t *table) argv(p *process) []string {
	if p.argvTried || p.isZombie() {
		return p.argv
	}
	p.argvTried = true
	name := strconv.Itoa(p.pid) + "/cmdline"
	var content []byte
	if p.isBlocked() {
		content = t.readOrGiveUp(name)
	} else {
		content, _ = t.procfs.read(name, t.buffer) // It has ended, which the next scan shows.
	}
	if argv := parseCommandLine(content); argv != nil {
		p.argv = argv
	}
	return p.argv
}

func (t *table) readOrGiveUp(name string) []byte {
	select {
	case t.blockedReads <- struct{}{}:
	default:
		return nil
	}
	result := make(chan []byte, 1)
	go func() {
		content, _ := t.procfs.read(name, make([]byte, maxCommandBytes)) // As in argv.
		<-t.blockedReads
		result <- content
	}()
	select {
	case content := <-result:
		return content
	case <-time.After(blockedReadTime):
		return nil
	}
}
