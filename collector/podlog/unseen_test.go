package podlog

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

const dockerLog = "/var/lib/docker/containers/abc/abc-json.log"

func (n *node) link(hostPath, target string) {
	n.must(os.MkdirAll(filepath.Dir(n.path(hostPath)), 0o755))
	n.must(os.Symlink(target, n.path(hostPath)))
}

func (n *node) logAsDocker(text string) {
	n.append(dockerLog, fmt.Sprintf(`{"log":%q,"stream":"stderr","time":%q}`+"\n", text, n.now.Format(time.RFC3339Nano)))
}

func TestDockersLogIsFollowedThroughItsLink(t *testing.T) {
	n := newNode(t)
	n.link(etcdLog, dockerLog)
	n.startPods()
	n.wantLines()
	n.wantStatus(model.SourceFailing, "a link into /var/lib/docker/containers")

	n.logAsDocker("in two ")
	n.logAsDocker("parts\n")
	if line := n.wantLines("in two parts")[0]; line.Source != etcdLog || line.Writer != model.Etcd {
		t.Errorf("the line is %+v", line)
	}
	n.wantStatus(model.SourceOK, "reading 1 log")

	n.logAsDocker("before a rotation\n")
	n.rename(dockerLog, dockerLog+".1")
	n.logAsDocker("after it\n")
	n.wantLines("before a rotation", "after it")

	n.stop()
	n.logAsDocker("while the agent was down\n")
	n.rename(dockerLog+".1", dockerLog+".2")
	n.rename(dockerLog, dockerLog+".1")
	n.logAsDocker("last\n")
	n.startPods()
	n.wantLines("while the agent was down", "last")
	n.wantDrops(model.DropGap, 0)

	// A container that was pruned leaves its link behind.
	n.remove(filepath.Dir(dockerLog))
	n.startPods()
	n.wantLines()
	n.wantStatus(model.SourceOK, "reading 0 logs")
}

func TestLogsAreFollowedWherePodLogsDirPutsThem(t *testing.T) {
	moved := strings.Replace(etcdPod, "/var/log", "/data", 1) + "/etcd/1.log"
	n := newNode(t)
	n.log(etcdLog, "one")
	n.link("/var/log/containers/etcd-n1_kube-system_etcd-"+strings.Repeat("a", 64)+".log", etcdLog)
	n.startPods()
	n.wantLines("one")

	time.Sleep(20 * time.Millisecond) // the links' times must differ
	n.link("/var/log/containers/etcd-n1_kube-system_etcd-"+strings.Repeat("b", 64)+".log", moved)
	n.wantLines()
	n.wantStatus(model.SourceFailing, "podLogsDir is /data/pods")

	n.log(moved, "two")
	n.log(etcdLog, "three")
	n.wantLines("two", "three")
	n.wantStatus(model.SourceOK, "in /data/pods")
}

func TestAStaticPodWithoutALog(t *testing.T) {
	const manifest, cgroup = "/etc/kubernetes/manifests/etcd.yaml", "/kubepods.slice/kubepods-pod" + staticUID + ".slice/docker-1.scope"
	mkdir := func(dir string) func(*node) { return func(n *node) { n.must(os.MkdirAll(n.path(dir), 0o755)) } }
	running := func(name, pids, cgroup string) func(*node) {
		return func(n *node) {
			mkdir(etcdPod + "/etcd")(n)
			n.append("/proc/stat", fmt.Sprintf("btime %d\n", n.now.Add(-time.Hour).Unix()))
			n.append("/proc/7/cgroup", "0::"+cgroup+"\n")
			n.append("/proc/7/status", "Name:\t"+name+"\nNSpid:\t"+pids+"\n")
			n.append("/proc/7/stat", "7 ("+name+") S"+strings.Repeat(" 0", 49)+"\n")
		}
	}
	empty := mkdir("/var/log/pods")
	for name, test := range map[string]struct {
		age, uptime time.Duration
		setUp       func(*node)
		want        model.SourceState
	}{
		"just written":       {0, time.Hour, func(*node) {}, model.SourceAbsent},
		"no directory":       {time.Minute, time.Hour, func(*node) {}, model.SourceFailing},
		"booting":            {time.Hour, 30 * time.Second, func(*node) {}, model.SourceAbsent},
		"yet to start":       {time.Minute, time.Hour, empty, model.SourceOK},
		"yet to start again": {time.Hour, 2 * time.Minute, empty, model.SourceOK},
		"nothing for long":   {time.Hour, time.Hour, empty, model.SourceFailing},
		"answers": {time.Minute, time.Hour, func(n *node) {
			empty(n)
			n.pods.config.Answers = func(model.Component) bool { return true }
		}, model.SourceFailing},
		"other pods have logs": {time.Hour, time.Hour, func(n *node) { n.log(shopDir+"/0.log", "x") }, model.SourceOK},
		"pulling":              {time.Hour, time.Hour, running("pause", "7\t1", cgroup), model.SourceOK},
		"runs":                 {time.Hour, time.Hour, running("etcd", "7\t1", cgroup), model.SourceFailing},
		"runs, with cgroupfs":  {time.Hour, time.Hour, running("etcd", "7\t1", "/kubepods/burstable/pod"+staticUID+"/1"), model.SourceFailing},
		"another pod runs":     {time.Hour, time.Hour, running("web", "7\t1", "/kubepods/pod"+podUID+"/1"), model.SourceOK},
		"a nested node's runs": {time.Hour, time.Hour, running("etcd", "7\t5\t1", cgroup), model.SourceOK},
		"unknown format":       {time.Hour, time.Hour, func(n *node) { n.append(etcdLog, "plain text\n") }, model.SourceFailing},
		"zeroed by a crash":    {time.Hour, time.Hour, func(n *node) { n.append(etcdLog, strings.Repeat("\x00", 500)) }, model.SourceOK},
		"silent":               {time.Hour, time.Hour, func(n *node) { n.append(etcdLog, "") }, model.SourceOK},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.append(manifest, "")
			n.must(os.Chtimes(n.path(manifest), n.now, n.now.Add(-test.age)))
			n.append("/proc/uptime", fmt.Sprintf("%.2f 0.00\n", test.uptime.Seconds()))
			n.startPods()
			n.pods.config.Host.Procfs = n.path("/proc")
			n.pods.config.Host.StaticPods = func() []model.StaticPod {
				return []model.StaticPod{{Path: manifest, Namespace: "kube-system", Name: "etcd"}}
			}
			test.setUp(n)
			n.look()
			n.wantStatus(test.want, "")
		})
	}
}

func fillerPod(i int) string { return fmt.Sprintf("/var/log/pods/edge_s%d-n1_%032x", i, i) }

func TestTooManyLogsFailUntilThereIsRoom(t *testing.T) {
	n := newNode(t)
	for i := range maxStreams {
		n.append(fillerPod(i)+"/c/0.log", "")
	}
	n.startPods()
	n.look()
	n.wantStatus(model.SourceOK, "reading 512 logs")

	n.log(fillerPod(maxStreams)+"/c/0.log", "over the limit")
	n.log(etcdLog, "the control plane has room")
	n.wantLines("the control plane has room")
	n.look()
	n.wantStatus(model.SourceFailing, "more than 512 logs")
	n.wantDrops(model.DropOverflow, 1)

	n.remove(fillerPod(0))
	n.remove(fillerPod(1))
	n.look() // closes the two
	n.wantLines("over the limit")
	n.wantStatus(model.SourceOK, "reading 512 logs")
}

func TestTooManyPodsFailButCrowdOutNoStaticOne(t *testing.T) {
	n := newNode(t)
	for i := range maxEntries + 1 {
		n.must(os.MkdirAll(n.path(fmt.Sprintf("/var/log/pods/shop_job-%d_%s", i, podUID)), 0o755))
	}
	n.startPods()
	n.look()
	n.log(etcdLog, "read")
	n.wantLines("read")
	n.wantStatus(model.SourceFailing, "more than 5000 pods")
}

// lengths keeps no line, so that the heap is the source's.
type lengths struct {
	model.Sink
	lines, bytes int
}

func (l *lengths) Line(line *model.Line) { l.lines, l.bytes = l.lines+1, l.bytes+len(line.Text) }

func TestLongAndUnfinishedLinesInEveryLogTakeLittleMemory(t *testing.T) {
	const logs, fragment, last = 300, 30_000, 40_000
	liveHeap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	n := newNode(t)
	// Every log's messages begin before any ends, and its last line has no end.
	var text strings.Builder
	for i, tags := range []string{"stdout P ", "stderr P ", "stdout F ", "stderr F "} {
		text.WriteString(criLine(n.now.Add(time.Duration(i)), tags+strings.Repeat("x", fragment)))
	}
	text.WriteString(strings.TrimSuffix(criLine(n.now, "stdout F "+strings.Repeat("y", last)), "\n"))
	for i := range logs {
		n.append(fillerPod(i)+"/c/0.log", text.String())
	}
	before, sink := liveHeap(), &lengths{Sink: n.sink}
	n.startPods()
	n.pods.sink = sink
	for hasMore := true; hasMore; {
		if hasMore = n.pods.step(n.now, true); liveHeap()-before > 2*maxHeld+logs*bufferSize {
			t.Fatalf("the source holds %d KiB", (liveHeap()-before)>>10)
		}
	}
	for i := range logs {
		n.append(fillerPod(i)+"/c/0.log", "\n")
	}
	n.look()
	if sink.lines != 3*logs || sink.bytes != logs*(4*fragment+last) {
		t.Errorf("got %d lines of %d bytes, so some were split or lost", sink.lines, sink.bytes)
	}
}

func FuzzSyslogLine(f *testing.F) {
	f.Add([]byte("Feb 29 10:00:00 n1 kernel: [ 1.000000] Linux version 6"))
	f.Add([]byte("2026-03-01T10:00:00.000001+01:00 n1 kubelet[1]: x"))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, line := NewSyslog("", nil), model.Line{Text: text}
		s.Start(&sinktest.Sink{}, time.Now(), time.Now(), false)
		_, hasTime := s.files.logs[0].clock.timeOf(text)
		if s.frame(0, &line) && (!hasTime || len(line.Text) >= len(text)) {
			t.Errorf("%q was passed on as %q", text, line.Text)
		}
	})
}
