// Package harness builds the real binary and runs it over a scratch node
// directory, for the demo, the benchmarks and the tests of the whole agent.
package harness

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/exporter/debug"
	"github.com/nodediag/nodediag/internal/model"
)

// ManifestDir is the static-pod directory, as the host names it.
const ManifestDir = "/etc/kubernetes/manifests"

// Build compiles the static binary into dir and returns its path.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "nodediag")
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w", "-o", binary, "github.com/nodediag/nodediag/cmd/nodediag")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return binary, nil
}

// Manifest is a static pod in kube-system whose one container runs command.
func Manifest(name string, command ...string) []byte {
	return fmt.Appendf(nil, "apiVersion: v1\nkind: Pod\nmetadata:\n  name: %[1]s\n  namespace: kube-system\nspec:\n"+
		"  containers:\n  - name: %[1]s\n    image: localhost/%[1]s\n    command:\n    - %[2]s\n", name, strings.Join(command, "\n    - "))
}

// Node is a scratch directory that stands for a node.
type Node struct {
	Binary string
	// Name is node-a unless it is set.
	Name string
	// Dir holds the agent's socket and state, and Root the node's files.
	Dir, Root string
	// Wrapper, if set, is a command that runs the agent and must exec it.
	Wrapper []string
}

// Socket is the path of the agent's socket.
func (n Node) Socket() string { return filepath.Join(n.Dir, "debug.sock") }

// StateDir is the agent's state directory.
func (n Node) StateDir() string { return filepath.Join(n.Dir, "state") }

// Path is where a file of the node lies on this machine.
func (n Node) Path(hostPath string) string { return filepath.Join(n.Root, hostPath) }

// Write puts a file on the node.
func (n Node) Write(hostPath string, content []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(n.Path(hostPath)), 0o755), os.WriteFile(n.Path(hostPath), content, 0o644))
}

// AddLogs gives the node a system log and a place for pods' logs, which the agent
// would otherwise report as unseen.
func (n Node) AddLogs() error {
	started := time.Now().Format(time.RFC3339) + " node-a rsyslogd: start\n"
	return errors.Join(n.Write("/var/log/messages", []byte(started)), os.MkdirAll(n.Path("/var/log/pods"), 0o755))
}

// Agent is a running `nodediag run`.
type Agent struct {
	Node
	Process *os.Process
	// MetricsAddress and DebugAddress are the loopback ports that it chose.
	MetricsAddress, DebugAddress string

	exited chan struct{}
	state  *os.ProcessState
	mu     sync.Mutex
	log    []string
}

// Start runs the agent with further flags, and returns once it listens.
func (n Node) Start(flags ...string) (*Agent, error) {
	args := slices.Concat(n.Wrapper, []string{
		n.Binary, "run", "--node-name=" + cmp.Or(n.Name, "node-a"), "--log.format=json", "--path.rootfs=" + n.Root, "--state.dir=" + n.StateDir(),
		"--debug.socket=" + n.Socket(), "--web.listen-address=127.0.0.1:0", "--debug.listen-address=127.0.0.1:0",
	}, flags)
	cmd := exec.Command(args[0], args[1:]...)
	// Where the tests run in a pod, the agent must not find that pod's cluster.
	cmd.Env = append(os.Environ(), "KUBERNETES_SERVICE_HOST=", "NOTIFY_SOCKET=")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	a := &Agent{Node: n, Process: cmd.Process, exited: make(chan struct{})}
	started := make(chan struct{})
	go func() {
		defer close(a.exited)
		a.readLog(stderr, started)
		_ = cmd.Wait() // the state says how it ended
		a.state = cmd.ProcessState
	}()
	select {
	case <-started:
		return a, nil
	case <-a.exited:
		return nil, fmt.Errorf("the agent did not start: %s\n%s", a.state, a.Log())
	}
}

func (a *Agent) readLog(stderr io.Reader, started chan<- struct{}) {
	const maxLines = 10_000
	lines := bufio.NewScanner(stderr)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		a.mu.Lock()
		if len(a.log) < maxLines {
			a.log = append(a.log, lines.Text())
		}
		a.mu.Unlock()
		var entry struct{ Msg, Metrics, Debug string }
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "Started" && a.MetricsAddress == "" {
			a.MetricsAddress, a.DebugAddress = entry.Metrics, entry.Debug
			close(started)
		}
	}
}

// Log returns what the agent has logged, as lines of JSON.
func (a *Agent) Log() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.Join(a.log, "\n")
}

// Stop sends a signal, waits for the agent to end, and says how it did.
func (a *Agent) Stop(signal syscall.Signal) *os.ProcessState {
	_ = a.Process.Signal(signal) // it may have ended already
	<-a.exited
	return a.state
}

// Report asks for the active findings.
func (a *Agent) Report() (model.Report, error) {
	return debug.Client{Socket: a.Socket()}.Report(context.Background())
}

// Get fetches a route over the socket.
func (a *Agent) Get(route string) (string, error) {
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", a.Socket())
		},
	}}
	response, err := client.Get("http://localhost" + route)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", route, response.Status, body)
	}
	return string(body), err
}

// Metric sums the series whose name and labels begin with prefix.
func (a *Agent) Metric(prefix string) (float64, error) {
	scrape, err := a.Get("/metrics")
	return Sum(scrape, prefix), err
}

// Sum is Metric for a scrape that is in hand.
func Sum(scrape, prefix string) (sum float64) {
	for line := range strings.Lines(scrape) {
		if strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum += value
		}
	}
	return sum
}
