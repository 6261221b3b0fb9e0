package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness"
)

var (
	entries = flag.Int("entries", 1_000_000, "entries in the backlog; the log for analyze is five times as long")
	window  = flag.Duration("window", time.Minute, "how long the idle agent is watched; other periods are parts of it")
	npd     = flag.String("npd", os.Getenv("NPD"), "node-problem-detector binary to compare with, built with journald support")
	binary  = flag.String("agent", "", "nodediag binary to measure, instead of building one")
	update  = flag.String("update", "", "Markdown file whose table of results to replace")
)

const isolatedVariable = "NODEDIAG_BENCH_ISOLATED"

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	switch {
	case flag.Lookup("test.bench").Value.String() == "":
		os.Exit(m.Run())
	case os.Getenv(isolatedVariable) == "":
		err = rerunIsolated()
	default:
		err = runBenchmarks(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// rerunIsolated starts the benchmarks in namespaces of their own. The agent then
// sees only their processes and ports, and nothing outlives them.
func rerunIsolated() error {
	if os.Geteuid() != 0 {
		return errors.New("root is needed, for namespaces and journald")
	}
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if *binary == "" {
		if *binary, err = harness.Build(scratch); err != nil {
			return err
		}
	}
	// The shell stays as PID 1, whose messages the agent would take for systemd's.
	const enter = `mount -t proc proc /proc && ip link set lo up && "$@"; exit`
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	self := exec.CommandContext(interrupted, "sh", append([]string{"-c", enter, "sh", os.Args[0], "-agent=" + *binary}, os.Args[1:]...)...)
	self.Env = append(os.Environ(), isolatedVariable+"=1", "TMPDIR="+scratch)
	self.Stdout, self.Stderr = os.Stdout, os.Stderr
	self.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
	}
	return self.Run()
}

func runBenchmarks(m *testing.M) error {
	loadBefore := loadAverage()
	code := m.Run()
	table := results.markdown(loadBefore)
	fmt.Print("\n", table)
	if code != 0 {
		return errors.New("a measurement failed")
	}
	if *update != "" {
		return replaceTable(*update, table)
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
