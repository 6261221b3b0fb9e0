//go:build e2e

// Package e2e runs the shipped manifests, rules and packages on the real nodes
// of test/lab. Each test boots its own node. With -short only the scenarios that
// CI runs are left, and each fault is healed as soon as its alert has arrived.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const repository = "../.."

var (
	agentFlag = flag.String("agent", "", "deploy this `binary` instead of building one")
	briefFlag = flag.Bool("brief", false, "heal each fault as soon as its alert has arrived, as -short does")
	keepFlag  = flag.Bool("keep", false, "leave the node of a failed test running")
)

// agentBinary builds the agent once for all tests.
var agentBinary = sync.OnceValues(func() (string, error) {
	if *agentFlag != "" {
		return *agentFlag, nil
	}
	_, err := output(exec.Command("make", "-C", repository, "build"))
	return filepath.Join(repository, "bin/nodediag"), err
})

// detections collects the rows of the table that docs/metrics.md holds.
var detections struct {
	sync.Mutex
	rows []string
}

func TestMain(m *testing.M) {
	code := m.Run()
	if len(detections.rows) > 0 {
		slices.Sort(detections.rows)
		fmt.Println("\n| Fault | Root cause | Found after | Limit | Alert after |\n| --- | --- | --- | --- | --- |")
		fmt.Println(strings.Join(detections.rows, "\n"))
	}
	os.Exit(code)
}

func recordDetection(s scenario, found, alerted time.Duration) {
	detections.Lock()
	defer detections.Unlock()
	detections.rows = append(detections.rows, fmt.Sprintf("| `%s` | `%s` | %.1f s | %.0f s | %.0f s |",
		s.fault, s.root, found.Seconds(), s.within.Seconds(), alerted.Seconds()))
}

func isBrief() bool { return testing.Short() || *briefFlag }

func skipInShortRun(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("not part of -short")
	}
}

// output runs a command and returns its trimmed standard output.
func output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", command, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}

func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	text, err := output(command)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// await waits for done. Its limit only stops a broken test, and is longer than
// testenv.Eventually's because the kubelet backs off for minutes.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	limit := 12 * time.Minute
	if testing.Short() {
		limit = 4 * time.Minute
	}
	for start := time.Now(); !done(); time.Sleep(time.Second) {
		if time.Since(start) > limit {
			t.Fatalf("no sign of %s after %s", what, limit)
		}
	}
}
