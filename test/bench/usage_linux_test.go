package bench

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// usage is what one run of a program cost.
type usage struct {
	cpu     time.Duration
	peakMiB float64
}

// rate describes a run over count entries.
func (u usage) rate(count int) string {
	return fmt.Sprintf("%.2f CPU s, %s a second", u.cpu.Seconds(), grouped(int(float64(count)/u.cpu.Seconds()/1000+0.5)*1000))
}

// inTurns gives each contender's median CPU time over five runs, and its highest
// peak. Taking turns gives them the same share of whatever else the machine does.
func inTurns(contenders ...func() usage) []usage {
	const rounds = 5
	typical, times := make([]usage, len(contenders)), make([][]time.Duration, len(contenders))
	for range rounds {
		for i, run := range contenders {
			cost := run()
			times[i], typical[i].peakMiB = append(times[i], cost.cpu), max(typical[i].peakMiB, cost.peakMiB)
		}
	}
	for i := range typical {
		slices.Sort(times[i])
		typical[i].cpu = times[i][rounds/2]
	}
	return typical
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

// execute runs a program that must exit with 0 or 1, and returns its output.
func execute(b *testing.B, program string, arguments ...string) (output string, cost usage) {
	b.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, arguments...)
	// grep is at its fastest in the C locale.
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "LC_ALL=C", "TZ=UTC"), &stdout, &stderr
	must(b, cmd.Start())
	// The peak in a child's rusage starts from that of the process that forked it.
	for peak := 1.0; peak > 0; time.Sleep(5 * time.Millisecond) {
		peak = memoryMiB(cmd.Process.Pid, "VmHWM")
		cost.peakMiB = max(cost.peakMiB, peak)
	}
	if err := cmd.Wait(); err != nil && (!errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != 1) {
		b.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	cost.cpu = cpuOf(cmd.ProcessState)
	return stdout.String(), cost
}

// cpuOf includes the children that the process waited for.
func cpuOf(ended *os.ProcessState) time.Duration { return ended.UserTime() + ended.SystemTime() }

// cpuSoFar reads a running process's CPU clock, which is exact where /proc
// counts in hundredths of a second.
func cpuSoFar(b *testing.B, pid int) time.Duration {
	const schedulerClock = 2 // as clock_getcpuclockid(3) encodes it
	var spent unix.Timespec
	must(b, unix.ClockGettime(int32(^pid<<3|schedulerClock), &spent))
	return time.Duration(spent.Nano())
}

// memoryMiB reads a line of /proc/PID/status. It is 0 once the process has ended.
func memoryMiB(pid int, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	kiB, _ := strconv.ParseFloat(strings.TrimSuffix(field(string(status), name), " kB"), 64)
	return kiB / 1024
}
