package execproc

import (
	"os"
	"os/exec"
	"testing"
)

func TestNewProcessesAreFoundWithoutListingTheOld(t *testing.T) {
	files := newProcfs("/proc")
	listed := func(pids pidRange) map[int]bool {
		seen := map[int]bool{}
		must(t, files.list(pids, func(pid int, _ uint64) { seen[pid] = true }))
		return seen
	}
	if all := listed(allPIDs); !all[1] || !all[os.Getpid()] {
		t.Fatalf("the whole listing is %v", all)
	}
	// More than one read of the directory holds.
	const count = 40
	var born births
	born.record(files.lastPID(), 0)
	born.record(files.lastPID(), 0)
	var children []int
	for range count {
		child := exec.CommandContext(t.Context(), "sleep", "600")
		must(t, child.Start())
		t.Cleanup(func() { _ = child.Wait() })
		children = append(children, child.Process.Pid)
	}
	pids := born.upTo(files.lastPID(), 0)
	seen := listed(pids)
	for _, pid := range children {
		if !seen[pid] {
			t.Errorf("PID %d is not listed in %+v", pid, pids)
		}
	}
	if wrapped := children[count-1] < os.Getpid(); seen[1] && !wrapped {
		t.Errorf("PID 1 is listed in %+v", pids)
	}
}

func TestAnotherNamespacesProcfsHasNoCounter(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/loadavg", []byte("0.00 0.00 0.00 1/100 4242\n"), 0o644))
	if pid := newProcfs(dir).lastPID(); pid != 0 {
		t.Errorf("got %d", pid)
	}
}
