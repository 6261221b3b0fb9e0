//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/testenv"
)

const manifestDir = "/etc/kubernetes/manifests"

// node is one node of the lab, which lasts as long as its test.
type node struct {
	t    *testing.T
	dir  string
	name string
	// root is the node's "/" with its mounts, as the host reaches it.
	root string
}

func bootControlPlane(t *testing.T) *node {
	t.Helper()
	return boot(t, "lab-node", "up")
}

// bootWorker adds a node with a volatile journal and no manifest directory.
func (n *node) bootWorker() *node {
	n.t.Helper()
	return boot(n.t, "lab-worker", "join", n.dir)
}

func boot(t *testing.T, name string, command ...string) *node {
	t.Helper()
	testenv.Root(t)
	// Built first, so that the compiler does not compete with a running node.
	_, err := agentBinary()
	must(t, err)

	parent, err := os.MkdirTemp("", "nodediag-e2e-")
	must(t, err)
	n := &node{t: t, dir: filepath.Join(parent, "node"), name: name}
	t.Cleanup(func() {
		if t.Failed() && *keepFlag {
			t.Logf("left running; stop it with: LAB_DIR=%s test/lab/lab down", n.dir)
			return
		}
		n.lab("down")
		must(t, os.Remove(parent))
	})
	n.lab(command...)
	n.root = filepath.Join("/proc", n.lab("pid"), "root")
	return n
}

func (n *node) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(repository, "test/lab/lab"), args...)
	command.Env = append(os.Environ(), "LAB_DIR="+n.dir)
	return command
}

func (n *node) lab(args ...string) string {
	n.t.Helper()
	return run(n.t, n.command(args...))
}

// shell runs a script inside the node.
func (n *node) shell(script string) string {
	n.t.Helper()
	return n.lab("exec", "sh", "-ec", script)
}

// tryShell is shell for a script that may fail. It returns nothing if it did.
func (n *node) tryShell(script string) string {
	text, err := output(n.command("exec", "sh", "-ec", script))
	if err != nil {
		return ""
	}
	return text
}

// path is where the host finds a file of the node.
func (n *node) path(name string) string { return filepath.Join(n.root, name) }

// inject causes a fault and returns the moment just before.
func (n *node) inject(fault string) time.Time {
	n.t.Helper()
	seconds, err := strconv.ParseFloat(n.lab("fault", fault), 64)
	must(n.t, err)
	return time.UnixMicro(int64(seconds * 1e6))
}

// heal undoes a fault and waits until the cluster is ready.
func (n *node) heal(fault string) {
	n.t.Helper()
	n.lab("heal", fault)
}

// importAgent gives the node the image that the manifests name.
func (n *node) importAgent() {
	n.t.Helper()
	binary, err := agentBinary()
	must(n.t, err)
	n.lab("image", "nodediag:dev", binary)
}

// apply deploys the shipped base, unchanged, with the named components.
func (n *node) apply(components ...string) {
	n.t.Helper()
	n.importAgent()
	must(n.t, os.CopyFS(n.path("/root/manifests"), os.DirFS(filepath.Join(repository, "manifests"))))
	if len(components) == 0 {
		n.shell("kubectl apply -k /root/manifests/base")
		return
	}
	const prefix = "\n- ../manifests/components/"
	writeFile(n.t, n.path("/root/site/kustomization.yaml"),
		"resources: [../manifests/base]\ncomponents:"+prefix+strings.Join(components, prefix)+"\n")
	n.shell("kubectl apply -k /root/site")
}

// deploy applies the manifests and waits until the agent has nothing to report.
func (n *node) deploy(components ...string) *agent {
	n.t.Helper()
	n.apply(components...)
	return n.attach()
}
