// Package agent tests the built binary as its user meets it, over scratch
// directories and a private journald.
package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "nodediag")
	if err == nil {
		err = os.Chmod(dir, 0o755) // one test runs the agent as another user
	}
	if err == nil {
		binary, err = harness.Build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

const (
	manifestPath = harness.ManifestDir + "/proxy.yaml"
	strayPath    = manifestPath + ".mcdorig"
	// The scratch node has no kubelet, runtime or containers, whatever this machine runs.
	baseSettings = "sources: {etcd: false, kubelet: false, runtime: false, exec: false, certificates: false}\n"
)

type node struct {
	harness.Node
	t *testing.T
}

// newNode makes a worker with one static pod. root may be empty.
func newNode(t *testing.T, root string) node {
	t.Helper()
	dir, err := os.MkdirTemp("", "node") // short enough for a socket's path
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if root == "" {
		root = filepath.Join(dir, "root")
	}
	n := node{harness.Node{Binary: binary, Dir: dir, Root: root}, t}
	must(t, n.Write(manifestPath, harness.Manifest("proxy", "proxy", "--mode=new")))
	must(t, n.AddLogs())
	n.configure("")
	return n
}

func (n node) configFile() string { return filepath.Join(n.Dir, "nodediag.yaml") }

func (n node) configure(settings string) {
	n.t.Helper()
	must(n.t, os.WriteFile(n.configFile()+".new", []byte(baseSettings+settings), 0o644))
	must(n.t, os.Rename(n.configFile()+".new", n.configFile()))
}

func (n node) addStray() {
	n.t.Helper()
	must(n.t, n.Write(strayPath, harness.Manifest("proxy", "proxy", "--mode=old", "--token=s3cr3t-t0ken")))
}

type agent struct {
	*harness.Agent
	t *testing.T
}

func (n node) start(flags ...string) agent {
	n.t.Helper()
	started, err := n.Start(append(flags, "--config.file="+n.configFile())...)
	must(n.t, err)
	n.t.Cleanup(func() {
		wasRunning := started.Process.Signal(syscall.Signal(0)) == nil
		if started.Stop(syscall.SIGKILL); wasRunning && n.t.Failed() {
			n.t.Logf("the agent's log begins:\n%.3000s", started.Log())
		}
	})
	return agent{started, n.t}
}

func (a agent) report() model.Report {
	a.t.Helper()
	r, err := a.Report()
	must(a.t, err)
	return r
}

func (a agent) metric(prefix string) float64 {
	a.t.Helper()
	value, err := a.Metric(prefix)
	must(a.t, err)
	return value
}

func (a agent) finding(problem model.ProblemName) (model.Finding, bool) {
	a.t.Helper()
	findings := a.report().Findings
	if i := slices.IndexFunc(findings, func(f model.Finding) bool { return f.Problem == problem }); i >= 0 {
		return findings[i], true
	}
	return model.Finding{}, false
}

func (a agent) await(problem model.ProblemName) (f model.Finding) {
	a.t.Helper()
	testenv.Eventually(a.t, string(problem), func() (found bool) {
		f, found = a.finding(problem)
		return found
	})
	return f
}

func (a agent) awaitQuiet() {
	a.t.Helper()
	testenv.Eventually(a.t, "a quiet node", func() bool { return len(a.report().Findings) == 0 })
}

// awaitSource waits for a state whose detail holds text.
func (a agent) awaitSource(name string, state model.SourceState, text string) {
	a.t.Helper()
	testenv.Eventually(a.t, fmt.Sprintf("%s being %s with %q", name, state, text), func() bool {
		return slices.ContainsFunc(a.report().Sources, func(s model.SourceStatus) bool {
			return s.Name == name && s.State == state && strings.Contains(s.Detail, text)
		})
	})
}

// fetch asks for HOST:PORT/PATH over TCP, as a scraper does.
func fetch(url string) error {
	client := http.Client{Timeout: 10 * time.Second}
	defer client.CloseIdleConnections()
	response, err := client.Get("http://" + url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}

type result struct {
	stdout, stderr string
	code           int
}

func nodediag(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	return execute(t, stdin, exec.Command(binary, args...))
}

func execute(t *testing.T, stdin string, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Env = append(os.Environ(), "KUBERNETES_SERVICE_HOST=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (r result) expect(t *testing.T, code int, text string) result {
	t.Helper()
	if r.code != code || !strings.Contains(r.stdout+r.stderr, text) {
		t.Errorf("want exit %d and %q, got exit %d:\n%.2000s%s", code, text, r.code, r.stdout, r.stderr)
	}
	return r
}

func (r result) report(t *testing.T) (parsed model.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(r.stdout), &parsed))
	return parsed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
