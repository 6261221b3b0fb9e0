package execproc

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	// tick is the unit of times in /proc, on every architecture that runs Kubernetes.
	tick = 10 * time.Millisecond
	// maxCommandBytes is how much of a command line is read and compared.
	maxCommandBytes = 8 << 10
)

// procfs is a mounted /proc.
type procfs interface {
	// list visits every process in pids, and perhaps others. A reused PID comes
	// with another inode number.
	list(pids pidRange, visit func(pid int, inode uint64)) error
	// lastPID is the one that the kernel gave out last, or 0 if that is unknown.
	lastPID() int
	// read fills buffer from the file with that relative name. It is safe for
	// concurrent use.
	read(name string, buffer []byte) ([]byte, error)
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

var errBadStat = errors.New("unknown format of stat")

func parseStat(line []byte) (stat, error) {
	// The name may itself hold spaces and parentheses.
	opening, closing := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	if opening < 1 || closing < opening {
		return stat{}, errBadStat
	}
	const state, ppid, session, terminal, started = 0, 1, 3, 4, 19
	var fields [started + 1][]byte
	rest := bytes.TrimSpace(line[closing+1:])
	for i := range fields {
		fields[i], rest, _ = bytes.Cut(rest, []byte(" "))
	}
	valid := len(fields[state]) == 1
	number := func(field []byte) int64 {
		n, err := strconv.ParseInt(string(field), 10, 40)
		valid = valid && err == nil
		return n
	}
	s := stat{
		comm: string(line[opening+1 : closing]), pid: int(number(line[:opening-1])),
		ppid: int(number(fields[ppid])), session: int(number(fields[session])),
		hasTerminal: number(fields[terminal]) != 0, started: time.Duration(number(fields[started])) * tick,
	}
	if !valid {
		return stat{}, errBadStat
	}
	s.state = fields[state][0]
	return s, nil
}

func parseUptime(content []byte) (time.Duration, error) {
	seconds, _, _ := bytes.Cut(content, []byte(" "))
	uptime, err := time.ParseDuration(string(seconds) + "s")
	if err != nil {
		return 0, fmt.Errorf("unknown format of uptime: %w", err)
	}
	return uptime, nil
}

func parseCommandLine(content []byte) []string {
	if content = bytes.TrimRight(content, "\x00"); len(content) == 0 {
		return nil
	}
	return strings.Split(string(content), "\x00")
}

// parseCgroup finds the container's ID and its pod's UID in /proc/PID/cgroup.
// It knows both cgroup versions and drivers, and paths that are relative to the
// reader's cgroup namespace. Either result may be empty.
func parseCgroup(content []byte) (id, podUID string) {
	for line := range strings.Lines(string(content)) {
		uid := ""
		// Without the systemd driver's help, containerd joins the parts with colons.
		for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '/' || r == ':' || r == '\n' }) {
			part = strings.TrimSuffix(strings.TrimSuffix(part, ".scope"), ".slice")
			if last := part[strings.LastIndexByte(part, '-')+1:]; isContainerID(last) && !strings.Contains(part, "conmon") {
				// Whatever lies below a pod's container is nested in it.
				if id = strings.Clone(last); uid != "" {
					return id, strings.Clone(uid)
				}
			} else if after, ok := strings.CutPrefix(part, "pod"); ok {
				uid = after
			} else if _, after, ok := strings.Cut(part, "-pod"); ok {
				uid = strings.ReplaceAll(after, "_", "-")
			}
		}
	}
	return id, ""
}

func isContainerID(s string) bool {
	const length = 64
	return len(s) == length && strings.Trim(s, "0123456789abcdef") == ""
}
