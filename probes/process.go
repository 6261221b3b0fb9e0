package probes

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/model"
)

// searchInterval limits looks through all of /proc, which are costly.
const searchInterval = 10 * time.Second

// process is what /proc says of a component that does not answer.
type process struct {
	name string
	pid  int
	// state is the kernel's letter, or empty if the process was not found.
	state string
}

func readProcess(mountPoint, name string, pid int) process {
	found := process{name: name, pid: pid}
	fs, err := procfs.NewFS(mountPoint)
	if err != nil {
		return found
	}
	if entry, err := fs.Proc(pid); err == nil {
		if stat, err := entry.Stat(); err == nil && stat.Comm == name && stat.State != "Z" {
			found.state = stat.State
		}
	}
	return found
}

func (p process) exists() bool  { return p.state != "" }
func (p process) stopped() bool { return strings.EqualFold(p.state, "T") }

// addTo puts the process among a symptom's evidence. One that is stopped is the
// whole explanation.
func (p process) addTo(symptom *model.Symptom) {
	if !p.exists() {
		return
	}
	doing := "is running"
	switch {
	case p.stopped():
		doing = "is stopped by a signal or a debugger, in state " + p.state
		symptom.Summary += "; its process is stopped"
		symptom.OnlyBecause = []model.ProblemName{}
		symptom.Advice = []string{fmt.Sprintf("Unless someone is debugging it, resume it with `sudo kill -CONT %d`.", p.pid)}
	case p.state == "D":
		doing = "waits in the kernel, in state D"
	}
	symptom.Evidence = append(symptom.Evidence, evidence(fmt.Sprintf("%s (PID %d) %s", p.name, p.pid, doing))...)
}

// A processFilter picks among the processes that have one name.
type processFilter func(procfs.Proc) bool

// nesting counts the PID namespaces between the node's and a process's.
func nesting(candidate procfs.Proc) int {
	status, _ := candidate.NewStatus() // Without it nothing speaks against the process.
	return max(len(status.NSpids)-1, 0)
}

// isNodeDaemon tells the node's own kubelet or runtime from one of a cluster in a
// container, as with kind, and from a user's program of the same name.
func (c *Config) isNodeDaemon(candidate procfs.Proc) bool {
	status, err := candidate.NewStatus()
	if user := status.UIDs[0]; err == nil && user != 0 && int64(user) != int64(os.Getuid()) || nesting(candidate) > 0 { //nolint:gosec // A UID has 32 bits.
		return false
	}
	// The links under ns are closed to an agent with no capabilities, but each
	// network namespace has files of its own under net.
	its, err := os.Stat(filepath.Join(c.Procfs, strconv.Itoa(candidate.PID), "net", "dev"))
	if err != nil {
		return true
	}
	ours, err := os.Stat(filepath.Join(c.Procfs, "net", "dev"))
	return err != nil || os.SameFile(its, ours)
}

// ownProcess is readProcess for a daemon of the node.
func (c *Config) ownProcess(name string, pid int) process {
	if fs, err := procfs.NewFS(c.Procfs); err == nil {
		if entry, err := fs.Proc(pid); err == nil && c.isNodeDaemon(entry) {
			return readProcess(c.Procfs, name, pid)
		}
	}
	return process{}
}

// processSearch follows one process by name.
type processSearch struct {
	entry procfs.Proc
	at    time.Time
}

func (s *processSearch) find(config *Config, name string, wanted processFilter) process {
	if found := readProcess(config.Procfs, name, s.entry.PID); found.exists() && wanted(s.entry) {
		return found
	}
	if !config.isDue(s.at, searchInterval) {
		return process{}
	}
	s.entry, _ = findProcess(config.Procfs, name, wanted)
	s.at = time.Now()
	return readProcess(config.Procfs, name, s.entry.PID)
}

// findProcess looks for a process by name. Of several it takes the one that init
// started, or else none, since naming the wrong one is worse.
func findProcess(mountPoint, name string, wanted processFilter) (procfs.Proc, bool) {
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
