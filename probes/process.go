package probes

import (
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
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
		if stat, err := entry.Stat(); err == nil && stat.Comm == name {
			found.state = stat.State
		}
	}
	return found
}

func (p process) exists() bool  { return p.state != "" }
func (p process) stopped() bool { return strings.EqualFold(p.state, "T") }

// addTo puts the process among a symptom's evidence. One that is stopped is the
// whole explanation.
func (p process) addTo(symptom *observe.Symptom) {
	if !p.exists() {
		return
	}
	doing := "is running"
	switch {
	case p.stopped():
		doing = "is stopped by a signal or a debugger, in state " + p.state
		symptom.Summary += "; its process is stopped"
		symptom.OnlyBecause = []catalog.Name{}
		symptom.Advice = []string{fmt.Sprintf("Unless someone is debugging it, resume it with `sudo kill -CONT %d`.", p.pid)}
	case p.state == "D":
		doing = "waits in the kernel, in state D"
	}
	symptom.Evidence = append(symptom.Evidence, evidence(fmt.Sprintf("%s (PID %d) %s", p.name, p.pid, doing))...)
}

// A processFilter picks among the processes that have one name.
type processFilter func(procfs.Proc) bool

func anyProcess(procfs.Proc) bool { return true }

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

// findProcess looks for a process by name. It prefers one that init started to
// one of a cluster that runs inside a container.
func findProcess(mountPoint, name string, wanted processFilter) (found procfs.Proc, ok bool) {
	fs, err := procfs.NewFS(mountPoint)
	if err != nil {
		return found, false
	}
	entries, _ := fs.AllProcs()
	for _, entry := range entries {
		if comm, err := entry.Comm(); err != nil || comm != name || !wanted(entry) {
			continue
		}
		if stat, err := entry.Stat(); err == nil && stat.PPID == 1 {
			return entry, true
		}
		if !ok {
			found, ok = entry, true
		}
	}
	return found, ok
}
