// Package nodetest makes a scratch host with real servers, and runs checks on it.
package nodetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

// ControlPlaneNode makes a host with an API server's manifest.
func ControlPlaneNode(t testing.TB) *Node {
	n := NewNode(t)
	n.SetPods(Pod(model.APIServer))
	return n
}

// Must returns value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// OK ends the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Node is a scratch host, with what the probes said about it.
type Node struct {
	T      testing.TB
	Config host.Config
	// Speedup divides every interval and time limit.
	Speedup time.Duration

	mu      sync.Mutex
	pods    []model.StaticPod
	Results []model.ProbeResult
	member  *model.EtcdMember
}

// NewNode makes an empty host.
func NewNode(t testing.TB) *Node {
	// A socket's path must be short, which t.TempDir's is not.
	root := Must(os.MkdirTemp("", "probes")) //nolint:usetesting // See above.
	t.Cleanup(func() { OK(t, os.RemoveAll(root)) })
	n := &Node{T: t}
	n.Speedup = 5
	n.Config = host.Config{
		Root: hostfs.Root(root), Procfs: filepath.Join(root, "proc"), APIServerAddress: ClosedAddress(t),
		StaticPods: func() (pods []model.StaticPod) { n.locked(func() { pods = n.pods }); return pods },
	}
	n.Write("/etc/hosts", "127.0.0.1 localhost\n")
	return n
}

// Env returns what a check is given, with a new view of the node.
func (n *Node) Env() *probes.Env {
	config, start, speedup := n.Config, time.Now(), n.Speedup
	config.Now = func() time.Time { return start.Add(time.Since(start) * speedup) }
	return &probes.Env{
		Host: host.New(config), Pace: dial.Pace{Speedup: speedup},
		Record:      func(r model.ProbeResult) { n.locked(func() { n.Results = append(n.Results, r) }) },
		PublishEtcd: func(m *model.EtcdMember) { n.locked(func() { n.member = m }) },
	}
}

func (n *Node) locked(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
}

// Path says where a host path really is.
func (n *Node) Path(hostPath string) string { return filepath.Join(string(n.Config.Root), hostPath) }

// Write makes a file on the host.
func (n *Node) Write(hostPath, content string) {
	n.T.Helper()
	OK(n.T, os.MkdirAll(filepath.Dir(n.Path(hostPath)), 0o700))
	OK(n.T, os.WriteFile(n.Path(hostPath), []byte(content), 0o600))
}

// SetPods replaces the static pods.
func (n *Node) SetPods(pods ...model.StaticPod) { n.locked(func() { n.pods = pods }) }

// AddProcess adds an entry to the scratch /proc.
func (n *Node) AddProcess(pid int, name, state string, arguments ...string) {
	directory := fmt.Sprintf("/proc/%d/", pid)
	n.Write(directory+"stat", fmt.Sprintf("%d (%s) %s 1%s\n", pid, name, state, strings.Repeat(" 0", 48)))
	n.Write(directory+"cmdline", strings.Join(append([]string{name}, arguments...), "\x00")+"\x00")
	n.Write(directory+"comm", name+"\n")
}

// Pod makes a static pod from NAME=VALUE flags.
func Pod(component model.Component, flags ...string) model.StaticPod {
	made := model.StaticPod{Component: component}
	for _, flag := range append([]string{"v=2"}, flags...) {
		name, value, _ := strings.Cut(flag, "=")
		made.Flags = append(made.Flags, model.Flag{Container: string(component), Program: string(component), Name: name, Value: value})
	}
	return made
}

// ControlPlane returns what a new view finds.
func (n *Node) ControlPlane() *host.ControlPlane { return n.Env().Host.ControlPlane() }

// Enable makes systemd start a service at boot.
func (n *Node) Enable(service string) { n.Write(host.EnabledUnits+"/"+service+".service", "") }
