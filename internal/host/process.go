package host

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// Looks through all of /proc are costly. They are searchInterval apart, or routineInterval
// where nothing is wrong and none has ever found the process: k3s has no kubelet to find.
const searchInterval, routineInterval = 10 * time.Second, 5 * time.Minute

// Process is what /proc says of a component that does not answer.
type Process struct {
	Name string
	PID  int
	// State is the kernel's letter, or empty if the process was not found.
	State string
}

func readProcess(mountPoint, name string, pid int) Process {
	found := Process{Name: name, PID: pid}
	fs, err := procfs.NewFS(mountPoint)
	if err != nil {
		return found
	}
	if entry, err := fs.Proc(pid); err == nil {
		if stat, err := entry.Stat(); err == nil && stat.Comm == name && stat.State != "Z" {
			found.State = stat.State
		}
	}
	return found
}

// Exists reports whether the process was found.
func (p Process) Exists() bool { return p.State != "" }

// Stopped reports whether a signal or a debugger has stopped it.
func (p Process) Stopped() bool { return strings.EqualFold(p.State, "T") }

// A ProcessFilter picks among the processes that have one name.
type ProcessFilter func(procfs.Proc) bool

// PIDNamespaceDepth counts the PID namespaces between the node's and a process's.
func PIDNamespaceDepth(candidate procfs.Proc) int {
	status, _ := candidate.NewStatus() // Without it nothing speaks against the process.
	return max(len(status.NSpids)-1, 0)
}

// isNodeDaemon tells the node's own kubelet or runtime from one of a cluster in a
// container, as with kind, and from a user's program of the same name.
func (v *View) isNodeDaemon(candidate procfs.Proc) bool {
	status, err := candidate.NewStatus()
	if user := status.UIDs[0]; err == nil && user != 0 && int64(user) != int64(os.Getuid()) || PIDNamespaceDepth(candidate) > 0 { //nolint:gosec // A UID has 32 bits.
		return false
	}
	// The links under ns are closed to an agent with no capabilities, but each
	// network namespace has files of its own under net.
	its, err := os.Stat(filepath.Join(v.Procfs, strconv.Itoa(candidate.PID), "net", "dev"))
	if err != nil {
		return true
	}
	ours, err := os.Stat(filepath.Join(v.Procfs, "net", "dev"))
	return err != nil || os.SameFile(its, ours)
}

// ownProcess is readProcess for a daemon of the node.
func (v *View) ownProcess(name string, pid int) Process {
	if fs, err := procfs.NewFS(v.Procfs); err == nil {
		if entry, err := fs.Proc(pid); err == nil && v.isNodeDaemon(entry) {
			return readProcess(v.Procfs, name, pid)
		}
	}
	return Process{}
}

// ProcessSearch follows one process by name.
type ProcessSearch struct {
	// Routine marks a search that no fault has prompted.
	Routine bool

	entry    procfs.Proc
	at       time.Time
	wasFound bool
}

// Find returns the wanted process of that name. It searches /proc only if the
// last one found has gone, and then not more often than every ten seconds.
func (s *ProcessSearch) Find(v *View, name string, wanted ProcessFilter) Process {
	if found := readProcess(v.Procfs, name, s.entry.PID); found.Exists() && wanted(s.entry) {
		return found
	}
	if !v.isDue(s.at, searchInterval) || s.Routine && !s.wasFound && !v.isDue(s.at, routineInterval) {
		return Process{}
	}
	entry, found := findProcess(v.Procfs, name, wanted)
	s.entry, s.at, s.wasFound = entry, v.Now(), s.wasFound || found
	return readProcess(v.Procfs, name, s.entry.PID)
}

// findProcess looks for a process by name. Of several it takes the one that init
// started, or else none, since naming the wrong one is worse.
func findProcess(mountPoint, name string, wanted ProcessFilter) (procfs.Proc, bool) {
	fs, err := procfs.NewFS(mountPoint)
	if err != nil {
		return procfs.Proc{}, false
	}
	entries, _ := fs.AllProcs()
	var all, services []procfs.Proc
	for _, entry := range entries {
		if comm, err := entry.Comm(); err != nil || comm != name || !wanted(entry) {
			continue
		}
		if stat, err := entry.Stat(); err == nil && stat.State != "Z" {
			if all = append(all, entry); stat.PPID == 1 {
				services = append(services, entry)
			}
		}
	}
	for _, found := range [][]procfs.Proc{services, all} {
		if len(found) == 1 {
			return found[0], true
		}
	}
	return procfs.Proc{}, false
}

// StartOf is when the process started, or zero if that is unknown.
func (v *View) StartOf(p Process) time.Time {
	if fs, err := procfs.NewFS(v.Procfs); err == nil && p.Exists() {
		if entry, err := fs.Proc(p.PID); err == nil {
			stat, _ := entry.Stat() // An error shows in StartTime too.
			if seconds, err := stat.StartTime(); err == nil && stat.Starttime > 0 {
				return time.UnixMilli(int64(seconds * 1000))
			}
		}
	}
	return time.Time{}
}
