package staticpod

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

const usualDirectory = host.DefaultStaticPodPath

var rancherDirectories = []string{host.RKE2Data + "/agent/pod-manifests", host.K3sData + "/agent/pod-manifests"}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func podText(name string, flags ...string) string {
	text := "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + ", namespace: kube-system}\nspec:\n  containers:\n  - name: main\n    image: localhost/image:1\n    command:\n"
	for _, word := range append([]string{name}, flags...) {
		text += "    - " + word + "\n"
	}
	return text
}

// node is a real directory tree, and a source that is stepped by a clock of the test's.
type node struct {
	t      testing.TB
	root   string
	config Config
	now    time.Time
	source *source
	sink   *sinktest.Sink
	// eventsSeen counts the events that wantEvents has dealt with.
	eventsSeen int
}

func newNode(t testing.TB) *node {
	n := &node{t: t, root: t.TempDir(), now: time.Now()}
	n.config = Config{StateDir: t.TempDir()}
	n.newView()
	t.Cleanup(n.stop)
	return n
}

// newView makes the node forget what it knew of the host, as a restart of the agent does.
func (n *node) newView() {
	n.config.Host = host.New(host.Config{Root: hostfs.Root(n.root), Procfs: n.path("/proc"), Now: func() time.Time { return n.now }})
}

// controlPlane returns a node that runs etcd and the API server, with the agent started.
func controlPlane(t testing.TB) *node {
	n := newNode(t)
	for _, name := range []string{"etcd", "kube-apiserver"} {
		n.write(name+".yaml", podText(name, "--a=1"))
		n.startPod(name, "0")
	}
	n.start()
	n.pass(10 * time.Second)
	return n
}

func (n *node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// path takes a host path, or a name in the usual directory.
func (n *node) path(name string) string {
	if !path.IsAbs(name) {
		name = path.Join(usualDirectory, name)
	}
	return filepath.Join(n.root, name)
}

func (n *node) write(name, text string) {
	n.t.Helper()
	n.must(os.MkdirAll(filepath.Dir(n.path(name)), 0o755))
	n.must(os.WriteFile(n.path(name), []byte(text), 0o600))
	n.must(os.Chtimes(n.path(name), n.now, n.now))
}

func (n *node) remove(name string) { n.must(os.RemoveAll(n.path(name))) }

func (n *node) rename(from, to string) { n.must(os.Rename(n.path(from), n.path(to))) }

func logDirectory(name, uid string) string {
	return fmt.Sprintf("/var/log/pods/kube-system_%s-node-1_%032s", name, uid)
}

// startSandbox makes the log directory that the kubelet makes for a new pod.
func (n *node) startSandbox(name, uid string) {
	dir := n.path(logDirectory(name, uid))
	n.must(os.MkdirAll(dir, 0o755))
	n.must(os.Chtimes(dir, n.now, n.now))
}

// startContainer makes the log that the runtime opens at each start.
func (n *node) startContainer(name, uid, container string, restarts int) {
	dir := path.Join(logDirectory(name, uid), container)
	n.write(fmt.Sprintf("%s/%d.log", dir, restarts), "")
	n.must(os.Chtimes(n.path(dir), n.now, n.now))
}

func (n *node) startPod(name, uid string) {
	n.startContainer(name, uid, "main", 0)
	n.startSandbox(name, uid)
}

// start starts or restarts the agent, and waits for its first look.
func (n *node) start() {
	n.stop()
	n.newView()
	position := ""
	if n.sink != nil && n.config.StateDir != "" {
		position = n.sink.Position()
	}
	n.source, n.sink, n.eventsSeen = newSource(n.config), &sinktest.Sink{}, 0
	n.sink.Commit(position)
	n.source.start(n.sink, n.now)
	for wait := n.source.step(n.now); n.sink.LastStatus().State == ""; wait = n.source.step(n.now) {
		n.now = n.now.Add(max(wait, shortestPause))
	}
}

func (n *node) stop() {
	if n.source != nil {
		n.source.watcher.Close()
		n.source = nil
	}
}

// pass lets time go by, with a look now and then whenever the source asks for one.
func (n *node) pass(duration time.Duration) {
	end := n.now.Add(duration)
	for n.now.Before(end) {
		n.now = n.now.Add(max(n.source.step(n.now), shortestPause))
	}
	n.now = end
}

func (n *node) symptoms() []model.Symptom {
	snapshots := sinktest.All[model.Snapshot](n.sink)
	return snapshots[len(snapshots)-1].Symptoms
}

// wantSymptoms checks the last snapshot against lines of "PROBLEM SEVERITY NAME".
func (n *node) wantSymptoms(want ...string) {
	n.t.Helper()
	var got []string
	for _, s := range n.symptoms() {
		got = append(got, fmt.Sprintf("%s %s %s", strings.TrimPrefix(string(s.Problem), "StaticPod"), s.Severity, path.Base(s.Subject)))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		n.t.Fatalf("the symptoms are %q, want %q", got, want)
	}
}

func (n *node) wantAlwaysQuiet() {
	n.t.Helper()
	for _, snapshot := range sinktest.All[model.Snapshot](n.sink) {
		if len(snapshot.Symptoms) > 0 {
			n.t.Fatalf("a snapshot has %+v", snapshot.Symptoms)
		}
	}
}

// wantEvents checks the events since the last call against lines of "KIND NAME".
func (n *node) wantEvents(want ...string) []model.Event {
	n.t.Helper()
	events := sinktest.All[model.Event](n.sink)[n.eventsSeen:]
	n.eventsSeen += len(events)
	var got []string
	for _, event := range events {
		got = append(got, strings.TrimPrefix(string(event.Kind), "manifest-")+" "+path.Base(event.Subject))
	}
	if !slices.Equal(got, want) {
		n.t.Fatalf("the events are %q, want %q", got, want)
	}
	return events
}

func (n *node) wantStatus(state model.SourceState, detail string) {
	n.t.Helper()
	if got := n.sink.LastStatus(); got.State != state || !strings.Contains(got.Detail, detail) {
		n.t.Fatalf("the status is %+v, want %s with %q", got, state, detail)
	}
}

// advisedCommand returns the command that the first symptom's advice gives in the
// step that holds lead, as a report shows it but without its sudo.
func (n *node) advisedCommand(lead string) string {
	n.t.Helper()
	advice := n.symptoms()[0].Advice
	for _, sentence := range advice {
		if strings.Contains(sentence, lead) {
			return strings.ReplaceAll(strings.Split(redact.Text(sentence), "`")[1], "sudo ", "")
		}
	}
	n.t.Fatalf("the advice %q lacks %q", advice, lead)
	return ""
}

// follow runs a command of the advice on the node's tree.
func (n *node) follow(command string) error {
	n.must(os.MkdirAll(n.path("/root"), 0o700))
	command = strings.NewReplacer("/etc/", n.root+"/etc/", "/root/", n.root+"/root/").Replace(command)
	if output, err := exec.CommandContext(n.t.Context(), "bash", "-c", command).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", command, err, output)
	}
	return nil
}

// wantSavedCopy checks the first copy that the step with lead names.
func (n *node) wantSavedCopy(lead, text string) {
	n.t.Helper()
	saved := regexp.MustCompile(regexp.QuoteMeta(n.config.StateDir) + `\S*`).FindString(n.advisedCommand(lead))
	if content, err := os.ReadFile(saved); string(content) != text {
		n.t.Fatalf("the saved copy is %q, %v", content, err)
	}
}

func (n *node) wantNoAdvice(text string) {
	n.t.Helper()
	if advice := strings.Join(n.symptoms()[0].Advice, "\n"); strings.Contains(advice, text) {
		n.t.Fatalf("the advice holds %q:\n%s", text, advice)
	}
}

func (n *node) wantFile(name, text string) {
	n.t.Helper()
	if content, err := os.ReadFile(n.path(name)); string(content) != text {
		n.t.Fatalf("%s holds %q, %v", name, content, err)
	}
}
