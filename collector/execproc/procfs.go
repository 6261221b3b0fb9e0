package execproc

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// tick is the unit of times in /proc, on every architecture that runs Kubernetes.
	tick = 10 * time.Millisecond
	// maxCommandBytes is how much of a command line is kept and compared.
	maxCommandBytes = 8 << 10
)

// processReader reads a mounted /proc. It is safe for concurrent use.
type processReader interface {
	uptime() (time.Duration, error)
	pids() ([]int, error)
	// newPIDs lists the processes that may have started since the last listing of either
	// kind. It is much cheaper than pids, but is not always possible.
	newPIDs() (pids []int, ok bool)
	// ownPID is 0 if the agent is not among the processes.
	ownPID() int
	stat(pid int) (stat, error)
	// commandLine and cgroups return nothing for a process that has ended.
	commandLine(pid int) []string
	cgroups(pid int) []string
}

// stat is what matters of /proc/PID/stat.
type stat struct {
	comm               string
	pid, ppid, session int
	// started counts from the boot, like every time in this package that is a
	// Duration. So a step of the wall clock changes no age.
	started     time.Duration
	state       byte
	hasTerminal bool
}

func (s *stat) isZombie() bool  { return s.state == 'Z' }
func (s *stat) isStopped() bool { return s.state == 'T' || s.state == 't' }
func (s *stat) isBlocked() bool { return s.state == 'D' }

type mountedProcfs struct {
	path string
	fs   procfs.FS
	// lastPID is the last that the kernel had given out before the latest listing, or 0.
	lastPID int
}

func openProcfs(path string) (processReader, error) {
	fs, err := procfs.NewFS(path)
	if err != nil {
		return nil, err
	}
	return &mountedProcfs{path: path, fs: fs}, nil
}

func (m *mountedProcfs) uptime() (time.Duration, error) {
	content, err := os.ReadFile(filepath.Join(m.path, "uptime"))
	if err != nil {
		return 0, err
	}
	seconds, _, _ := strings.Cut(string(content), " ")
	uptime, err := time.ParseDuration(seconds + "s")
	if err != nil {
		return 0, fmt.Errorf("unknown format of uptime: %w", err)
	}
	return uptime, nil
}

func (m *mountedProcfs) pids() ([]int, error) {
	m.lastPID = m.readLastPID()
	processes, err := m.fs.AllProcs()
	pids := make([]int, len(processes))
	for i, p := range processes {
		pids[i] = p.PID
	}
	return pids, err
}

// newPIDs lists only the part of /proc with the PIDs that were given out since.
func (m *mountedProcfs) newPIDs() (pids []int, ok bool) {
	from := m.lastPID
	if m.lastPID = m.readLastPID(); from == 0 || m.lastPID < from {
		return nil, false // The PIDs have wrapped round.
	}
	dir, err := os.Open(m.path)
	if err != nil {
		return nil, false
	}
	defer dir.Close()
	// The processes come in the order of their PIDs, each at an offset a little above this plus its PID.
	const firstProcess = 256
	if _, err := dir.Seek(int64(firstProcess+from), io.SeekStart); err != nil {
		return nil, false
	}
	// os.File would read hundreds of entries ahead, and once PIDs have wrapped round there are that many.
	var buffer [512]byte
	for len(pids) == 0 || pids[len(pids)-1] < m.lastPID {
		size, err := syscall.ReadDirent(int(dir.Fd()), buffer[:])
		if size <= 0 {
			return pids, err == nil
		}
		_, _, names := syscall.ParseDirent(buffer[:size], -1, nil)
		for _, name := range names {
			if pid, err := strconv.Atoi(name); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids, true
}

// readLastPID returns 0 if the agent is in another PID namespace, since the figure is then that one's.
func (m *mountedProcfs) readLastPID() (pid int) {
	content, _ := os.ReadFile(filepath.Join(m.path, "loadavg")) // procfs does not give this field.
	if fields := strings.Fields(string(content)); len(fields) == 5 && m.ownPID() == os.Getpid() {
		pid, _ = strconv.Atoi(fields[4])
	}
	return pid
}

func (m *mountedProcfs) ownPID() int {
	self, _ := m.fs.Self() // The link leads nowhere in another namespace's /proc.
	return self.PID
}

func (m *mountedProcfs) stat(pid int) (stat, error) {
	p, err := m.fs.Proc(pid)
	if err != nil {
		return stat{}, err
	}
	s, err := p.Stat()
	if err != nil {
		return stat{}, err
	}
	return stat{
		comm: s.Comm, pid: pid, ppid: s.PPID, session: s.Session,
		started: time.Duration(s.Starttime) * tick, state: s.State[0], hasTerminal: s.TTY != 0,
	}, nil
}

func (m *mountedProcfs) commandLine(pid int) []string {
	p, err := m.fs.Proc(pid)
	if err != nil {
		return nil
	}
	argv, _ := p.CmdLine()
	return limitCommand(argv)
}

// limitCommand copies the first maxCommandBytes of argv, so that the rest can be freed.
func limitCommand(argv []string) []string {
	line := strings.Join(argv, "\x00")
	if line = strings.TrimRight(line[:min(len(line), maxCommandBytes)], "\x00"); line == "" {
		return nil
	}
	return strings.Split(strings.Clone(line), "\x00")
}

func (m *mountedProcfs) cgroups(pid int) (paths []string) {
	p, err := m.fs.Proc(pid)
	if err != nil {
		return nil
	}
	groups, _ := p.Cgroups()
	for _, group := range groups {
		paths = append(paths, group.Path)
	}
	return paths
}
