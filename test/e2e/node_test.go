//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness/testenv"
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

	n := &node{t: t, dir: filepath.Join(os.TempDir(), "nodediag-e2e-"+rand.Text()), name: name}
	guard := n.guard(`read -r keep || exec "$@"`, "down")
	t.Cleanup(func() {
		if t.Failed() && *keepFlag {
			t.Logf("left running; stop it with: LAB_DIR=%s test/lab/lab down", n.dir)
			fmt.Fprintln(guard, "keep")
		}
	})
	n.lab(command...)
	n.root = filepath.Join("/proc", n.lab("pid"), "root")
	return n
}

func (n *node) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(repository, "test/lab/lab"), args...)
	command.Env = append(os.Environ(), "LAB_DIR="+n.dir, "LAB_KIND=namespaces")
	if n.name == "lab-vm" {
		command.Env = append(command.Env, "LAB_KIND=vm")
	}
	return command
}

// guard starts a script whose arguments are a command of the lab. Its input,
// which is returned, closes when the test ends. That happens even after a
// timeout or an interrupt, when no cleanup runs, so the script can clean up.
func (n *node) guard(script string, args ...string) io.Writer {
	n.t.Helper()
	lab := n.command(args...)
	shell := exec.Command("sh", append([]string{"-c", script, "guard"}, lab.Args...)...)
	var log bytes.Buffer
	shell.Env, shell.Stderr, shell.SysProcAttr = lab.Env, &log, &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	must(n.t, err)
	must(n.t, shell.Start())
	n.t.Cleanup(func() {
		input.Close()
		if err := shell.Wait(); err != nil {
			n.t.Errorf("%s: %v", lab, err)
		}
		if n.t.Failed() && log.Len() > 0 {
			n.t.Logf("%s said:\n%s", lab, &log)
		}
	})
	return input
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

// runtime is the unit of the node's container runtime.
func (n *node) runtime() string {
	if _, err := os.Stat(n.path("/opt/programs/crio")); err == nil {
		return "crio"
	}
	return "containerd"
}

// importAgent gives the node the image that the manifests name.
func (n *node) importAgent() {
	n.t.Helper()
	binary, err := agentBinary()
	must(n.t, err)
	n.lab("image", "nodediag:dev", binary)
}

func (n *node) copyManifests() {
	n.t.Helper()
	n.importAgent()
	must(n.t, os.CopyFS(n.path("/root/manifests"), os.DirFS(filepath.Join(repository, "manifests"))))
}

// condition gives the status and the reason of one of the node's conditions.
func (n *node) condition(conditionType string) string {
	return n.tryShell(`kubectl get node ` + n.name + ` -o jsonpath='{range .status.conditions[?(@.type=="` + conditionType + `")]}{.status} {.reason}{end}'`)
}

func (n *node) awaitCondition(conditionType, want string) {
	n.t.Helper()
	await(n.t, conditionType+" being "+want, func() bool { return strings.HasPrefix(n.condition(conditionType), want) })
}

// apply deploys the shipped base, unchanged, with the named components.
func (n *node) apply(components ...string) {
	n.t.Helper()
	n.copyManifests()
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
