package bench

import (
	"bufio"
	"fmt"
	"io"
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
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

const (
	// usualContainers is the size of a node where a benchmark names no other.
	usualContainers       = 25
	processesPerContainer = 10
	journalLines          = `nodediag_source_lines_total{source="journal"}`
	crashLoops            = `nodediag_findings_active{problem="ContainerCrashLoop"}`
)

// node is a healthy control-plane node on which every source has work to do.
type node struct {
	harness.Node
	b          *testing.B
	containers int
	// journald is nil on a node whose journal is written beforehand.
	journald *journaltest.Journald
	// staticLogs are the host paths of the static pods' logs.
	staticLogs []string
}

func newLiveNode(b *testing.B, containers int) *node {
	journald := journaltest.Start(b, journaltest.Options{})
	n := newNode(b, journald.Root, containers)
	n.journald = journald
	return n
}

func newNode(b *testing.B, root string, containers int) *node {
	n := &node{Node: harness.Node{Binary: *binary, Dir: shortTempDir(b), Root: root}, b: b, containers: containers}
	n.write("/etc/hosts", "127.0.0.1 localhost\n")
	n.write("/var/lib/kubelet/config.yaml", "containerRuntimeEndpoint: unix:///run/crio/crio.sock\n")
	n.write("/var/log/storage.log", "")
	n.write("/etc/nodediag.yaml", "log_files: [/var/log/storage.log]\npod_logs: [followed/*]\n"+
		// The crash loops are then root causes that page, and whose evidence is saved.
		"thresholds: {ContainerCrashLoop: {application_severity: warning}}\n")
	n.write("/etc/kubeconfig", "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\nusers: [{name: u, user: {token: t}}]\n"+
		"clusters: [{name: c, cluster: {server: 'https://127.0.0.1:6443', certificate-authority: "+n.Path(pki+"/node.crt")+"}}]\n")
	certificate, key := pki+"/node.crt", pki+"/node.key"
	for _, command := range [][]string{
		{
			"etcd", "--name=node-a", "--listen-client-urls=https://127.0.0.1:2379", "--listen-metrics-urls=http://127.0.0.1:2381",
			"--trusted-ca-file=" + certificate, "--cert-file=" + certificate, "--key-file=" + key,
		},
		{
			"kube-apiserver", "--tls-cert-file=" + certificate, "--etcd-servers=https://127.0.0.1:2379",
			"--etcd-cafile=" + certificate, "--etcd-certfile=" + certificate, "--etcd-keyfile=" + key,
		},
		{"kube-controller-manager", "--leader-elect=true"},
		{"kube-scheduler", "--leader-elect=true"},
	} {
		n.staticLogs = append(n.staticLogs, n.addStaticPod(command...))
	}
	n.serve()
	n.startContainers()
	return n
}

// shortTempDir leaves room for a socket's name, which b.TempDir may not.
func shortTempDir(b *testing.B) string {
	dir, err := os.MkdirTemp("", "n")
	must(b, err)
	b.Cleanup(func() { must(b, os.RemoveAll(dir)) })
	return dir
}

// write makes a file that is a day old. A new one would be a rollout, whose
// errors the agent excuses.
func (n *node) write(hostPath, content string) {
	yesterday := time.Now().AddDate(0, 0, -1)
	must(n.b, n.Write(hostPath, []byte(content)))
	must(n.b, os.Chtimes(n.Path(hostPath), yesterday, yesterday))
}

func (n *node) addStaticPod(command ...string) (log string) {
	name := command[0]
	mounts := fmt.Sprintf("    volumeMounts: [{name: pki, mountPath: %s}]\n  volumes: [{name: pki, hostPath: {path: %[1]s}}]\n", pki)
	n.write(harness.ManifestDir+"/"+name+".yaml", string(harness.Manifest(name, command...))+mounts)
	id := podNumber(1_000_000 + len(n.staticLogs))
	return n.addPodLog(pod{"kube-system", name + "-node-a", name, strings.ReplaceAll(id.uid, "-", ""), id.containerID}, "")
}

func (n *node) addPodLog(p pod, content string) (log string) {
	log = fmt.Sprintf("/var/log/pods/%s_%s_%s/%s/0.log", p.namespace, p.name, p.uid, p.app)
	if n.write(log, ""); content != "" {
		must(n.b, n.Write(log, []byte(content)))
	}
	link := n.Path(fmt.Sprintf("/var/log/containers/%s_%s_%s-%s.log", p.name, p.namespace, p.app, p.containerID))
	must(n.b, os.MkdirAll(filepath.Dir(link), 0o755))
	must(n.b, os.Symlink(log, link))
	return log
}

func criLine(line logLine) string {
	return line.at.Format(time.RFC3339Nano) + " stderr F " + line.message + "\n"
}

// startContainers has shells pose as conmon, each above a main process with
// eight workers. They all end when the pipe that they wait on is closed.
func (n *node) startContainers() {
	conmon := filepath.Join(n.Dir, "conmon")
	must(n.b, os.Symlink(testenv.Tool(n.b, "dash", "sh"), conmon))
	const script = `sh -c 'for i in 1 2 3 4 5 6 7 8; do read line <&3 & done; echo; wait' 3<&0; :`
	input, hold, err := os.Pipe()
	must(n.b, err)
	defer input.Close()
	var monitors []*exec.Cmd
	n.b.Cleanup(func() {
		hold.Close()
		for _, monitor := range monitors {
			must(n.b, monitor.Wait())
		}
	})
	for i := range n.containers {
		p := podNumber(i)
		n.addPodLog(p, "")
		monitor := exec.Command(conmon, "-c", script, "-c", p.containerID, "-n", fmt.Sprintf("k8s_%s_%s_%s_%s_0", p.app, p.name, p.namespace, p.uid))
		monitor.Stdin = input
		output, err := monitor.StdoutPipe()
		must(n.b, err)
		must(n.b, monitor.Start())
		monitors = append(monitors, monitor)
		_, err = bufio.NewReader(output).ReadByte()
		must(n.b, err)
	}
}

type agent struct {
	*harness.Agent
	b *testing.B
}

// start runs an agent that has no history.
func (n *node) start(flags ...string) agent {
	must(n.b, os.RemoveAll(n.StateDir()))
	started, err := n.Start(append(flags, "--config.file="+n.Path("/etc/nodediag.yaml"), "--kubeconfig="+n.Path("/etc/kubeconfig"))...)
	must(n.b, err)
	n.b.Cleanup(func() { started.Stop(syscall.SIGKILL) })
	return agent{started, n.b}
}

// scrape asks as Prometheus does, on a connection that is kept.
func (a agent) scrape() string {
	text, err := get("http://" + a.MetricsAddress + "/metrics")
	must(a.b, err)
	return text
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func (a agent) metric(prefix string) int { return int(harness.Sum(a.scrape(), prefix)) }

// await scrapes at the given pace until a metric has reached a value.
func (a agent) await(prefix string, value int, pace time.Duration) {
	testenv.Eventually(a.b, fmt.Sprint(prefix, " at ", value), func() bool {
		if a.metric(prefix) >= value {
			return true
		}
		time.Sleep(pace)
		return false
	})
}

func (a agent) memoryMiB(name string) float64 { return memoryMiB(a.Process.Pid, name) }

// lacking are the sources for which this node has nothing: other nodes, an earlier boot, a kubelet's
// process, a user's checks.
var lacking = []string{"peers", "reboot", "setup", "checks"}

// findings fails unless every source works: a blind agent would be a cheap one.
func (a agent) findings() []model.Finding {
	r, err := a.Report()
	must(a.b, err)
	for _, source := range r.Sources {
		if source.State != model.SourceOK && (source.State != model.SourceAbsent || !slices.Contains(lacking, source.Name)) {
			a.b.Errorf("%s is %s: %s", source.Name, source.State, source.Detail)
		}
	}
	return r.Findings
}

// stop returns the cost of the agent's whole life.
func (a agent) stop() usage {
	peak := a.memoryMiB("VmHWM")
	return usage{cpu: cpuOf(a.Stop(syscall.SIGTERM)), peakMiB: peak}
}
