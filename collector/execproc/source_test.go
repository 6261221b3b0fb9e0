package execproc

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func wantStatus(t *testing.T, sink *sinktest.Sink, state model.SourceState, detail string) {
	t.Helper()
	if got := sink.LastStatus(); got.State != state || !strings.Contains(got.Detail, detail) {
		t.Errorf("got %s: %s\nwant %s: ...%s...", got.State, got.Detail, state, detail)
	}
}

func TestBlindnessIsReported(t *testing.T) {
	for detail, blind := range map[string]func(*fakeNode){
		"mounted with hidepid": func(n *fakeNode) { n.exit(n.system) },
		"is not the host's":    func(n *fakeNode) { n.exit(n.shim); n.system.comm = "pause" },
		"processes are hidden": func(n *fakeNode) {
			n.onRead = func(name string) error { return map[string]error{"1/stat": fs.ErrPermission}[name] }
		},
	} {
		onNode(t, func(t *testing.T, n *fakeNode) {
			blind(n)
			n.watch()
			wantStatus(t, &n.sink, model.SourceFailing, detail)
			if snapshots := sinktest.All[model.Snapshot](&n.sink); len(snapshots) > 0 {
				t.Errorf("%s: a blind source cleared its findings", detail)
			}

			n.change(func() { n.onRead, n.processes[n.system.pid], n.processes[n.shim.pid] = nil, n.system, n.shim })
			time.Sleep(model.StatusInterval)
			wantStatus(t, &n.sink, model.SourceOK, "2 processes")
		})
	}
}

func TestPodWithoutHostPID(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		n.exit(n.shim)
		s := newSource(Config{Procfs: "/proc"}, n)
		if err := s.scan(&n.sink); err != nil {
			t.Errorf("a host without containers: %v", err)
		}
		s.inPod = true
		if err := s.scan(&n.sink); err == nil || !strings.Contains(err.Error(), "hostPID") {
			t.Errorf("got %v", err)
		}
	})
}

func TestWithoutTheAPI(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		n.pods = nil
		c := n.container("side-car")
		n.pods = NewPods(PodsConfig{})
		n.watch()
		wantStatus(t, &n.sink, model.SourceOK, "(no API credentials)")
		wantStatus(t, &n.sink, model.SourceOK, "once the kubelet logs it")

		logs := filepath.Join(string(n.root), containerLogs)
		if err := os.MkdirAll(logs, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink("/var/log/pods/0.log", filepath.Join(logs, "web_shop_side-car-"+c.names.ID+".log")); err != nil {
			t.Fatal(err)
		}
		session := c.exec("check")
		time.Sleep(time.Minute)
		if got := sinktest.All[model.Identity](&n.sink); len(got) != 1 || got[0].Container != c.names {
			t.Errorf("got identities %#v", got)
		}
		if kind := n.kindOf(session); kind != kindUnknown {
			t.Errorf("listed as %q", kind)
		}
		n.wantNo(hang, leak)
	})
}

func TestFirstScanIsNotHeldUpByTheAPI(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		n.pods = NewPods(PodsConfig{Client: &kube.Client{}})
		n.watch()
		if snapshots := sinktest.All[model.Snapshot](&n.sink); len(snapshots) > 0 {
			t.Error("the pod specs were given no chance")
		}
		time.Sleep(scanInterval + time.Millisecond)
		wantStatus(t, &n.sink, model.SourceOK, "has not answered yet")
	})
}

func TestReusedPID(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		c := n.container("app")
		old := n.spawn(n.system, "sshd")
		time.Sleep(time.Minute)
		n.watch()
		n.exit(old)
		n.change(func() { n.counter = old.pid - 1 })
		c.enter(c.conmon("-T", "1"), c.init, "check")
		time.Sleep(20 * time.Second)
		if since := n.finding(hang, "check (PID 5)").last.Since; time.Since(since) > 20*time.Second {
			t.Errorf("it has the age of the PID's last owner: since %s", since)
		}
	})
}

func TestZombiesThatWereCollectedAreNoLeak(t *testing.T) {
	// They go just before they would count, at several distances from a scan.
	for wait := range time.Duration(4) {
		onNode(t, func(_ *testing.T, n *fakeNode) {
			n.watch()
			time.Sleep(wait * scanInterval / 4)
			var zombies []*fakeProcess
			every(0, leakProcesses, func() {
				zombies = append(zombies, n.spawn(n.system, "conmon"))
				n.setState(zombies[len(zombies)-1], 'Z')
			})
			time.Sleep(minMemory - tick)
			n.exit(zombies...)
			time.Sleep(time.Minute)
			n.wantNo(leak)
		})
	}
}

func TestCommandLineThatCannotBeRead(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		release := make(chan struct{})
		defer close(release)
		c := n.container("app", liveness(timeout, "check"))
		n.watch()
		var blocked []string
		n.change(func() {
			n.onRead = func(name string) error {
				if strings.HasSuffix(name, "/cmdline") && name != "4/cmdline" {
					n.change(func() { blocked = append(blocked, name) })
					<-release
				}
				return nil
			}
		})
		c.conmon("-T", "5")
		every(0, 20, func() { n.setState(c.exec("check"), 'D') })
		time.Sleep(time.Minute)
		n.finding(hang, "conmon (PID 4)")
		n.change(func() {
			if len(blocked) != maxBlockedReads {
				t.Errorf("reads left waiting: %v", blocked)
			}
		})
	})
}

func TestIdleScanReadsFewProcesses(t *testing.T) {
	onNode(t, func(t *testing.T, n *fakeNode) {
		for range 250 {
			n.shim = n.spawn(n.system, "containerd-shim-runc-v2")
			c := n.container("app")
			every(0, 8, func() { c.spawn(c.init, "worker") })
		}
		time.Sleep(time.Minute)
		s := newSource(Config{Root: n.root, Pods: n.pods}, n)
		const scans = 32
		for i := range scans + 1 {
			if err := s.scan(&n.sink); err != nil {
				t.Fatal(err)
			}
			if i == 0 {
				n.reads = 0
			}
		}
		wantStatus(t, &n.sink, model.SourceOK, "2502 processes, 250 containers")
		if n.reads > 30*scans {
			t.Errorf("%d files were read in %d scans", n.reads, scans)
		}
	})
}
