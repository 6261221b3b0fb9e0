package podlog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// following returns a node whose agent has read the first line of etcd's log.
func following(t *testing.T) *node {
	n := newNode(t)
	n.log(etcdLog, "first")
	n.startPods()
	n.wantLines("first")
	return n
}

func TestReadsStaticAndPlatformPodsInTimeOrder(t *testing.T) {
	n := newNode(t)
	daemon := "/var/log/pods/openshift-machine-config-operator_machine-config-daemon-g8bgz_" + podUID + "/machine-config-daemon/2.log"
	n.log(etcdLog, "a")
	n.log(daemon, "b")
	n.log(shopDir+"/0.log", "an application's own")
	n.log(etcdPod+"/etcd-metrics/0.log", "c")
	n.log(etcdLog, "d")
	n.startPods()
	lines := n.wantLines("a", "b", "c", "d")
	for i, want := range []model.Component{model.Etcd, model.MachineConfig, model.Platform, model.Etcd} {
		if lines[i].Writer != want {
			t.Errorf("%s is written by %s, want %s", lines[i].Text, lines[i].Writer, want)
		}
	}
	etcd := model.Container{Namespace: "kube-system", Pod: "etcd-n1", Name: "etcd", UID: staticUID}
	if last := lines[3]; last.Source != etcdLog || last.Number != 2 || last.Container != etcd {
		t.Errorf("the last line is %+v", last)
	}
	n.wantStatus(model.SourceOK, "reading 3 logs, and noting the starts of 4 containers")

	n.startPods("shop/web-*")
	n.wantLines("an application's own")
}

func TestABadPatternIsRefused(t *testing.T) {
	for _, pattern := range []string{"shop/[", "web"} {
		if err := New(Config{Pods: []string{pattern}}).Run(t.Context(), &sinktest.Sink{}); err == nil || !strings.Contains(err.Error(), pattern) {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}

func TestPartialLinesSurviveARestartOfTheAgent(t *testing.T) {
	n := following(t)
	n.append(etcdLog, criLine(n.now, "stderr P be")+criLine(n.now, "stdout F between")+criLine(n.now, "stderr P gun")+n.now.Format(time.DateOnly))
	n.wantLines("between")
	n.startPods()
	n.wantLines()
	n.append(etcdLog, "T00:00:00Z stderr F , ended\n")
	if line := n.wantLines("begun, ended")[0]; line.Number != 2 {
		t.Errorf("it is said to begin on line %d", line.Number)
	}
	n.append(etcdLog, criLine(n.now, "stderr P last words"))
	n.wantLines()
	n.now = n.now.Add(fragmentPatience)
	n.wantLines("last words")
	n.startPods()
	n.now = n.now.Add(fragmentPatience)
	n.wantLines()
}

func TestRotation(t *testing.T) {
	n := following(t)
	n.wantStarts("etcd 0")
	const rotated = etcdLog + ".20260301-102951"
	n.rename(etcdLog, rotated)
	n.log(rotated, "before the runtime reopens")
	n.wantLines("before the runtime reopens")
	n.append(etcdLog, "")
	n.wantLines()
	n.append(rotated, criLine(n.now, "stdout P split "))
	n.append(etcdLog, criLine(n.now, "stdout F across files"))
	n.wantLines("split across files")
	n.wantStarts()
	n.wantDrops(model.DropGap, 0)

	// While the agent is down, its file is compressed away.
	n.stop()
	n.remove(rotated)
	n.rename(etcdLog, etcdLog+".20260301-110000.gz")
	n.log(etcdLog+".20260301-120000", "older")
	n.log(etcdLog, "newer")
	n.startPods()
	n.wantLines("older", "newer")
	n.wantStarts()
	n.wantDrops(model.DropGap, 1)
}

func TestDeletedLogsAreReadToTheirEndAndClosed(t *testing.T) {
	n := following(t)
	n.append(etcdLog, criLine(n.now, "stderr F flag provided but not defined")+strings.TrimSuffix(criLine(n.now, "stderr P usage"), "\n"))
	n.remove(etcdPod)
	n.wantLines("flag provided but not defined", "usage")
	if at, _ := decodePosition(n.sink.Position(), n.now); len(n.pods.streams)+len(at.Logs)+len(at.Started) > 0 {
		t.Errorf("%d logs are open, and the position is %s", len(n.pods.streams), n.sink.Position())
	}
}

func TestAContainerThatComesAndGoesBetweenPollsIsRead(t *testing.T) {
	n := newNode(t)
	n.must(os.MkdirAll(n.path("/var/log/pods"), 0o755))
	n.startPods()
	n.look()
	// The clock stands still, so that only inotify can bring a look about.
	n.append(etcdLog, "")
	<-n.pods.notifier.changed
	n.pods.step(n.now, true)
	n.log(etcdLog, "brief")
	n.remove(etcdPod)
	n.wantLines("brief")
	n.wantStarts("etcd 0")
}

func TestLooksBackABoundedTime(t *testing.T) {
	n := newNode(t)
	var text strings.Builder
	var want []string
	for age := 3 * time.Hour; age > 0; age -= time.Second {
		if text.WriteString(criLine(n.now.Add(-age), "stdout F "+age.String())); age <= lookBack {
			want = append(want, age.String())
		}
	}
	n.append(etcdLog, text.String())
	n.startPods()
	if line := n.wantLines(want...)[0]; line.Number != 0 {
		t.Errorf("a line after skipped ones has the number %d", line.Number)
	}
}

func TestOverlongAndGarbledLinesAreCounted(t *testing.T) {
	n := following(t)
	long := criLine(n.now, "stdout F "+strings.Repeat("x", 5*maxLine))
	n.append(etcdLog, long+"\x00\x00\x00 after a power cut\n")
	n.log(etcdLog, "next")
	entry, _ := crilog.Parse([]byte(long[:maxLine]))
	if line := n.wantLines(string(entry.Text), "next")[1]; line.Number != 4 {
		t.Errorf("the next line has the number %d", line.Number)
	}
	n.wantDrops(model.DropOversize, 1)
	n.wantDrops(model.DropGap, 1)
}

func TestATruncatedLogIsReadFromItsStart(t *testing.T) {
	n := following(t)
	n.must(os.Truncate(n.path(etcdLog), 0))
	n.log(etcdLog, "longer than what was there", "more")
	n.wantLines("longer than what was there", "more")
}

func TestEveryLineArrivesOnceThroughKillsAndRotations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	n := following(t)
	var want []string
	rotated := etcdLog + ".none"
	for round := range 300 {
		batch := make([]string, random.IntN(3)*random.IntN(batchSize/10))
		if round%50 == 0 {
			batch = make([]string, 3*batchSize)
		}
		for i := range batch {
			batch[i] = fmt.Sprint(round, " ", i)
		}
		n.log(etcdLog, batch...)
		want = append(want, batch...)
		if round%25 == 24 {
			n.look()
			n.remove(rotated)
			rotated = fmt.Sprintf("%s.20260301-%06d", etcdLog, round)
			n.rename(etcdLog, rotated)
		}
		if random.IntN(3) == 0 {
			n.startPods()
		}
		if random.IntN(2) == 0 {
			n.pods.step(n.now, true)
		}
	}
	n.wantLines(want...)
	n.wantStarts("etcd 0")
	n.wantDrops(model.DropGap, 0)
}

func TestStartsOfEveryContainer(t *testing.T) {
	n := newNode(t)
	n.append(shopDir+"/3.log", "")
	n.must(os.Chtimes(n.path(shopDir+"/3.log"), n.now, n.now.Add(-2*lookBack)))
	n.startPods()
	n.wantStarts()

	n.append(shopDir+"/4.log", "not even in the CRI format")
	startedAt := time.Now()
	n.now = n.now.Add(time.Hour)
	if event := n.wantStarts("app 4")[0]; event.Time.After(startedAt) || event.Component != model.Application || event.Kind != model.Started {
		t.Errorf("the event is %+v, for a start at %v", event, startedAt)
	}
	n.remove(shopDir + "/3.log")
	n.wantStarts()
	n.wantLines()
	n.wantDrops(model.DropGap, 0)
}

func TestStartsAreNotRepeatedOrLostByARestartOfTheAgent(t *testing.T) {
	n := newNode(t)
	n.append(shopDir+"/0.log", "")
	n.startPods()
	n.wantStarts("app 0")
	n.startPods()
	n.wantStarts()
	n.append(shopDir+"/1.log", "")
	n.append(shopDir+"/2.log", "")
	n.startPods()
	n.wantStarts("app 1", "app 2")

	// An edit is undone, and the pod has its old UID again.
	n.remove(shopDir)
	n.append(shopDir+"/0.log", "")
	n.wantStarts("app 0")
	n.startPods()
	n.wantStarts()
}

func TestIdentities(t *testing.T) {
	n := following(t)
	id := strings.Repeat("ab", 32)
	n.append("/var/log/containers/junk", "")
	n.must(os.Symlink(shopDir+"/0.log", n.path("/var/log/containers/web-1_shop_app-"+id+".log")))
	n.look()
	n.append("/var/log/containers/more-junk", "")
	n.look()
	want := model.Container{Namespace: "shop", Pod: "web-1", Name: "app", UID: podUID, ID: id}
	if got := sinktest.All[model.Identity](n.sink); len(got) != 1 || got[0].Container != want {
		t.Errorf("the identities are %+v", got)
	}
}

func TestSaysWhyThereIsNothingToRead(t *testing.T) {
	n := newNode(t)
	n.startPods()
	n.look()
	n.wantStatus(model.SourceAbsent, "there is no /var/log/pods")
	n.must(os.MkdirAll(n.path(etcdPod+"/etcd"), 0o755))
	n.must(os.Symlink("/var/lib/docker/containers/a/a-json.log", n.path(etcdLog)))
	n.wantStarts("etcd 0")
	n.wantStatus(model.SourceFailing, "docker-logs")
}

func TestOpensTheVersion1Position(t *testing.T) {
	fixture, err := os.ReadFile("testdata/position-v1.json")
	n := newNode(t)
	n.must(err)
	n.append(etcdLog, "2020-03-01T10:29:51Z stdout F read before\n2020-03-01T10:29:52Z stdout F not yet\n")
	n.sink.Commit(string(fixture))
	n.startPods()
	n.wantLines("not yet")
	n.wantStarts()
	n.wantDrops(model.DropGap, 0)

	n.sink.Commit(`{"version":2}`)
	n.startPods()
	n.wantLines()
	n.wantDrops(model.DropGap, 1)
}

func TestRunFollowsARestartingContainer(t *testing.T) {
	n := newNode(t)
	n.log(etcdLog, "0")
	n.sink.Start(t, New(Config{Host: host.New(host.Config{Root: hostfs.Root(n.root)})}))
	for restarts := 1; restarts <= 3; restarts++ {
		testenv.Eventually(t, "the last run's line", func() bool { return len(n.sink.Lines()) == restarts })
		n.log(fmt.Sprintf("%s/etcd/%d.log", etcdPod, restarts), fmt.Sprint(restarts))
	}
	testenv.Eventually(t, "the last start", func() bool {
		return slices.ContainsFunc(sinktest.All[model.Event](n.sink), func(event model.Event) bool { return event.Restarts == 3 })
	})
}

func FuzzPosition(f *testing.F) {
	fixture, err := os.ReadFile("testdata/position-v1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(fixture))
	n := newNode(f)
	n.log(etcdLog, "one", "two")
	f.Fuzz(func(t *testing.T, text string) {
		sink := &sinktest.Sink{}
		sink.Commit(text)
		p := newPods(Config{Host: host.New(host.Config{Root: hostfs.Root(n.root)})})
		p.start(sink, n.now)
		defer p.stop()
		if p.step(n.now, false) || len(sink.Lines()) > 2 {
			t.Errorf("two lines were read as %d", len(sink.Lines()))
		}
	})
}

// BenchmarkIdleSecond is one second on a node where one container in eight is
// followed, so a millisecond for each operation is a millicore.
func BenchmarkIdleSecond(b *testing.B) {
	for _, count := range []int{250, 2500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n := newNode(b)
			for i := range count {
				uid := podUID
				if i/2%8 == 0 {
					uid = staticUID
				}
				n.log(fmt.Sprintf("/var/log/pods/shop_web-%d_%s/app-%d/0.log", i/2, uid, i), "started")
			}
			n.now = n.now.Add(time.Minute)
			n.startPods()
			n.look()
			for b.Loop() {
				n.pods.moved = true // as by a line
				for range time.Second / readInterval {
					n.now = n.now.Add(readInterval)
					n.pods.step(n.now, false)
				}
			}
		})
	}
}

func TestALinkToWhatIsNotMountedIsAFailure(t *testing.T) {
	for _, link := range []string{"/var/log/pods", "/var/log"} {
		n := newNode(t)
		n.append(link+".old", "")
		n.must(os.Symlink("/mnt/disk", n.path(link)))
		n.startPods()
		n.look()
		n.wantStatus(model.SourceFailing, link+" is a link to /mnt/disk")
		n.must(os.MkdirAll(n.path("/mnt/disk/pods"), 0o755))
		n.look()
		n.wantStatus(model.SourceOK, "")
	}
}
