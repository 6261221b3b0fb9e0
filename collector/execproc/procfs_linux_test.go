package execproc

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestRealProcessIsRead(t *testing.T) {
	files, err := openProcfs("/proc")
	must(t, err)
	const name = "a) R 1 (b"
	program := filepath.Join(t.TempDir(), name)
	must(t, os.Symlink(testenv.Tool(t, "dash", "sh"), program))
	child := exec.CommandContext(t.Context(), program, "-c", "echo; read x", strings.Repeat("x", 2*maxCommandBytes))
	input, err := child.StdinPipe()
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = bufio.NewReader(output).ReadByte()
	must(t, err)
	pid := child.Process.Pid

	if pids, err := files.pids(); !slices.Contains(pids, pid) || files.ownPID() != os.Getpid() {
		t.Errorf("PID %d lists %v: %v", files.ownPID(), pids, err)
	}
	got, err := files.stat(pid)
	must(t, err)
	now, err := files.uptime()
	must(t, err)
	if age := now - got.started; got.comm != name || got.ppid != os.Getpid() || got.isZombie() || age < 0 || age > time.Minute {
		t.Errorf("got %+v at %s", got, now)
	}
	if argv := files.commandLine(pid); len(argv) != 4 || argv[0] != program || len(strings.Join(argv, " ")) != maxCommandBytes {
		t.Errorf("the command line is %.80q", argv)
	}
	if len(files.cgroups(pid)) == 0 {
		t.Error("no cgroup")
	}

	must(t, input.Close())
	_ = child.Wait() // read fails at the end of its input.
	if _, err := files.stat(pid); !errors.Is(err, fs.ErrNotExist) || files.commandLine(pid) != nil {
		t.Errorf("after its end: %v", err)
	}
}

func TestNewProcessesAreListedWithoutTheOld(t *testing.T) {
	files, err := openProcfs("/proc")
	must(t, err)
	if _, ok := files.newPIDs(); ok {
		t.Error("there was no earlier listing")
	}
	for range 20 {
		child := exec.CommandContext(t.Context(), testenv.Tool(t, "sleep"), "600")
		must(t, child.Start())
		pid := child.Process.Pid
		// It may refuse just when the PIDs wrap round.
		if pids, ok := files.newPIDs(); ok && (!slices.Contains(pids, pid) || pid > 1000 && slices.Contains(pids, 1)) {
			t.Errorf("%d is new, but the list is %v", pid, pids)
		}
		must(t, child.Process.Kill())
		_ = child.Wait()
	}
}
