package podlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	staticUID = "0cf0c04fe689ec8c7619dd42a0f59d2b"
	podUID    = "fa104c77-d70e-4cb9-aaf0-93f84169749f"
	etcdPod   = "/var/log/pods/kube-system_etcd-n1_" + staticUID
	etcdLog   = etcdPod + "/etcd/0.log"
	shopDir   = "/var/log/pods/shop_web-1_" + podUID + "/app"
)

// node is a real directory tree, and sources that are stepped by a clock of the test's.
type node struct {
	t    testing.TB
	root string
	now  time.Time
	sink *sinktest.Sink
	pods *pods
	logs *files
	// The counts of what wantLines and wantStarts have dealt with.
	linesSeen, startsSeen int
}

func newNode(t testing.TB) *node {
	n := &node{t: t, root: t.TempDir(), now: time.Now(), sink: &sinktest.Sink{}}
	t.Cleanup(n.stop)
	return n
}

func (n *node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *node) path(hostPath string) string { return filepath.Join(n.root, hostPath) }

func (n *node) append(hostPath, text string) {
	n.t.Helper()
	n.must(os.MkdirAll(filepath.Dir(n.path(hostPath)), 0o755))
	file, err := os.OpenFile(n.path(hostPath), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	n.must(err)
	_, err = file.WriteString(text)
	n.must(err)
	n.must(file.Close())
}

func criLine(at time.Time, rest string) string {
	return at.UTC().Format(time.RFC3339Nano) + " " + rest + "\n"
}

// log appends whole messages, as a runtime does.
func (n *node) log(hostPath string, messages ...string) {
	var text strings.Builder
	for _, message := range messages {
		n.now = n.now.Add(time.Microsecond)
		text.WriteString(criLine(n.now, "stderr F "+message))
	}
	n.append(hostPath, text.String())
}

func (n *node) rename(from, to string) { n.must(os.Rename(n.path(from), n.path(to))) }

func (n *node) remove(hostPath string) { n.must(os.RemoveAll(n.path(hostPath))) }

// startPods starts or restarts the pod-log source, which finds its position in the sink.
func (n *node) startPods(patterns ...string) {
	n.stop()
	n.pods = newPods(Config{Host: host.New(host.Config{Root: hostfs.Root(n.root), Now: func() time.Time { return n.now }}), Pods: patterns})
	n.pods.start(n.sink, n.now)
}

func (n *node) startFiles(extra ...File) {
	n.stop()
	n.logs = newFiles(FilesConfig{Root: hostfs.Root(n.root), Files: extra})
	n.logs.start(n.sink, n.now)
}

func (n *node) stop() {
	if n.pods != nil {
		n.pods.stop()
	}
	if n.logs != nil {
		n.logs.stop()
	}
	n.pods, n.logs = nil, nil
}

// look moves the clock far enough for a sweep, and reads all that there is.
func (n *node) look() {
	n.now = n.now.Add(soonInterval)
	for hasMore := true; hasMore; {
		hasMore = n.pods != nil && n.pods.step(n.now, true) || n.logs != nil && n.logs.step(n.now) == 0
	}
}

// wantLines looks, and checks the lines that have come since the last call.
func (n *node) wantLines(want ...string) []model.Line {
	n.t.Helper()
	n.look()
	lines := n.sink.Lines()[n.linesSeen:]
	n.linesSeen += len(lines)
	var got []string
	for i := range lines {
		got = append(got, string(lines[i].Text))
	}
	if !slices.Equal(got, want) {
		n.t.Fatalf("got %d lines, want %d: %.80q, want %.80q", len(got), len(want), got[:min(len(got), 9)], want[:min(len(want), 9)])
	}
	return lines
}

// wantStarts does the same for Started events, as "CONTAINER RESTARTS".
func (n *node) wantStarts(want ...string) []model.Event {
	n.t.Helper()
	n.look()
	events := sinktest.All[model.Event](n.sink)[n.startsSeen:]
	n.startsSeen += len(events)
	var got []string
	for i := range events {
		got = append(got, fmt.Sprint(events[i].Container.Name, " ", events[i].Restarts))
	}
	if !slices.Equal(got, want) {
		n.t.Fatalf("the starts are %q, want %q", got, want)
	}
	return events
}

func (n *node) wantStatus(state model.SourceState, detail string) {
	n.t.Helper()
	if got := n.sink.LastStatus(); got.State != state || !strings.Contains(got.Detail, detail) {
		n.t.Fatalf("the status is %+v, want %s with %q", got, state, detail)
	}
}

func (n *node) wantDrops(reason model.DropReason, want int) {
	n.t.Helper()
	if got := n.sink.Drops(reason); got != want {
		n.t.Fatalf("%d drops for %s, want %d", got, reason, want)
	}
}
