package changes

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

// watcher is a source on a node whose kubelet the test starts and breaks.
type watcher struct {
	model.Sink
	*hosttree.Node
	t        *testing.T
	stateDir string
	source   *source
	started  time.Time
	works    bool
	events   []string
	changes  []model.Change
}

func (w *watcher) Emit(o model.Observation)         { w.events = append(w.events, o.(model.Event).Subject) }
func (w *watcher) Status(model.SourceState, string) {}

// restart begins a new agent on the same state.
func (w *watcher) restart() {
	w.source = New(Config{
		Host: w.View(), StateDir: w.stateDir, Publish: func(changes []model.Change) { w.changes = changes },
		WorksSince: func(model.Component) (time.Time, bool) { return w.started, w.works },
	}).(*source)
	var err error
	if w.source.state, err = load(w.stateDir, w.Now); err != nil {
		w.t.Fatal(err)
	}
}

func (w *watcher) after(wait time.Duration, want ...string) {
	w.t.Helper()
	w.Now = w.Now.Add(wait)
	w.source.scan(w)
	var got []string
	for _, c := range w.changes {
		got = append(got, path.Base(c.Name)+" "+c.Verb)
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the changes are %q, want %q", got, want)
	}
}

func watch(t *testing.T) *watcher {
	w := &watcher{Node: hosttree.New(t), t: t, stateDir: t.TempDir(), works: true}
	w.Write("/etc/kubernetes/kubelet.conf", "client-key-data: first-secret")
	w.restart()
	w.after(time.Hour)
	return w
}

func TestAnEditIsGoodOnlyAfterAGoodStart(t *testing.T) {
	w := watch(t)
	w.Write(hosttree.KubeletConfig, "kind: KubeletConfiguration\nmaxPods: 0\n")
	w.after(time.Minute, "config.yaml changed")
	w.restart()
	w.after(21*24*time.Hour, "config.yaml changed")
	w.started, w.works = w.Now, false
	w.after(time.Hour, "config.yaml changed")
	if diff := w.changes[0].Evidence.Text; !strings.Contains(diff, "+maxPods: 0") || !slices.Equal(w.events, []string{hosttree.KubeletConfig}) {
		t.Errorf("the events are %q, and the diff is\n%s", w.events, diff)
	}
	w.works = true
	w.after(time.Minute)
}

func TestFilesThatComeAndGo(t *testing.T) {
	w := watch(t)
	w.Write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--x")
	w.Remove("/usr/sbin/runc")
	w.Write("/proc/sys/kernel/hostname", "edge-7\n")
	w.after(time.Minute, "the host name changed", "kubelet was added", "runc was removed")
}

func TestAFileThatIsFollowedLateWasNotAdded(t *testing.T) {
	w := &watcher{Node: hosttree.New(t), t: t, stateDir: t.TempDir(), works: true}
	w.Write("/etc/kubernetes/pki/ca.crt", "a certificate")
	w.restart()
	w.after(time.Second)
	w.AddPod(model.APIServer, "client-ca-file=/etc/kubernetes/pki/ca.crt")
	w.after(listInterval)
}

func TestNoSecretIsKept(t *testing.T) {
	w := watch(t)
	w.Write("/etc/kubernetes/kubelet.conf", "client-key-data: second-secret")
	w.Write(hosttree.ContainerdConfig, `password = "third-secret"`)
	w.after(time.Minute, "kubelet.conf changed", "config.toml changed")
	if saved, err := os.ReadFile(filepath.Join(w.stateDir, fileName)); err != nil || bytes.Contains(saved, []byte("-secret")) {
		t.Errorf("%v: %s", err, saved)
	}
}

func TestVersion1IsRead(t *testing.T) {
	saved, err := load("testdata", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if got := saved.changes(); len(got) != 1 || !strings.Contains(got[0].Evidence.Text, "-maxPods: 110\n+maxPods: 0") {
		t.Errorf("got %+v", got)
	}
}

func TestADamagedStateIsSetAsideAndANewerOneLeft(t *testing.T) {
	for content, isKept := range map[string]bool{`{"version":1,"ite`: false, `{"version":2}`: true} {
		file := filepath.Join(t.TempDir(), fileName)
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := load(filepath.Dir(file), time.Now())
		if !isKept {
			file += asideSuffix
		}
		if kept, _ := os.ReadFile(file); string(kept) != content || (err != nil) != isKept {
			t.Errorf("%s: %v, and %s holds %q", content, err, file, kept)
		}
	}
}
