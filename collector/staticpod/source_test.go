package staticpod

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestAStrayComesAndGoes(t *testing.T) {
	n := controlPlane(t)
	n.wantEvents()
	n.write("etcd.yaml.mcdorig", podText("etcd", "--a=0"))
	n.must(os.Chtimes(n.path("etcd.yaml.mcdorig"), time.Unix(0, 0), time.Unix(0, 0))) // as cp -p does
	n.pass(time.Second)
	n.wantSymptoms("Duplicate critical etcd", "StrayFile critical etcd.yaml.mcdorig")
	if since := n.symptoms()[0].Since; time.Since(since).Abs() > time.Hour {
		t.Errorf("the stray is said to be there since %v", since)
	}
	if diff := n.wantEvents("added etcd.yaml.mcdorig")[0].Evidence; diff.Kind != model.DiffEvidence || !strings.Contains(diff.Text, "+    - --a=0") {
		t.Errorf("the evidence is %+v", diff)
	}
	n.remove("etcd.yaml.mcdorig")
	n.pass(2 * time.Second)
	n.wantSymptoms()
	n.wantEvents("changed etcd.yaml")
}

func TestTheEditThatAStrayHidesIsOnTheTimeline(t *testing.T) {
	for _, between := range []string{"nothing", "a pause", "the agent's restart"} {
		t.Run(between, func(t *testing.T) {
			n := controlPlane(t)
			old, err := os.ReadFile(n.path("etcd.yaml"))
			n.must(err)
			if between == "the agent's restart" {
				n.stop()
			}
			n.write("etcd.yaml.mcdorig", string(old))
			if between == "a pause" {
				n.pass(2 * time.Second)
			}
			n.write("etcd.yaml", podText("etcd", "--a=edited"))
			if between == "the agent's restart" {
				n.start()
			}
			n.pass(2 * time.Second)
			if diff := n.wantEvents("added etcd.yaml.mcdorig", "changed etcd.yaml")[1].Evidence.Text; !strings.Contains(diff, "+    - --a=edited") {
				t.Errorf("the edit is shown as %q", diff)
			}
		})
	}
}

func TestALosingCopyStillRestartsThePod(t *testing.T) {
	n := controlPlane(t)
	n.write("etcd.bak", podText("etcd", "--a=1"))
	n.pass(2 * time.Second)
	n.wantEvents("added etcd.bak")
	n.must(os.Chtimes(n.path("etcd.bak"), n.now, n.now))
	n.pass(2 * time.Second)
	n.wantEvents("changed etcd.bak")
}

func TestRemovingALosingCopyReadsAsARemovalAndHasARolloutsGrace(t *testing.T) {
	n := controlPlane(t)
	n.write("kube-apiserver.bak", podText("kube-apiserver", "--a=1"))
	n.pass(2 * time.Second)
	n.wantEvents("added kube-apiserver.bak")
	n.remove("kube-apiserver.bak")
	n.pass(2 * time.Second)

	engine := engine.New(engine.Config{Catalog: rules.Default().Catalog, Node: "node"})
	engine.Observe(sinktest.All[model.Manifests](n.sink)[0])
	for _, event := range sinktest.All[model.Event](n.sink)[n.eventsSeen:] {
		engine.Observe(event)
	}
	// The kubelet's next scan can be 20 s away, and the server must then start.
	for range 40 {
		n.now = n.now.Add(time.Second)
		stamp := model.Stamp{Time: n.now}
		engine.Observe(model.Snapshot{Stamp: stamp, Scope: "apiserver", Symptoms: []model.Symptom{
			{Stamp: stamp, Problem: "APIServerRefused", Subject: "127.0.0.1:6443"},
		}})
	}
	got := engine.History(n.now, time.Time{})
	if len(got.Findings) > 0 {
		t.Errorf("the restart is reported: %+v", got.Findings)
	}
	if len(got.Events) != 2 || got.Events[0].Summary != "manifest removed: "+usualDirectory+"/kube-apiserver.bak" || got.Events[1].Kind != model.WentDown {
		t.Errorf("the timeline is %+v", got.Events)
	}
}

func TestEditorsAndInstallersRaiseNothing(t *testing.T) {
	n := controlPlane(t)
	const moment = 100 * time.Millisecond

	n.write(".etcd.yaml.swp", "\x00")
	n.write("4913", "")
	n.rename("etcd.yaml", "etcd.yaml~")
	n.pass(moment)
	n.remove("4913")
	n.write("etcd.yaml", podText("etcd", "--a=2"))
	n.pass(moment)
	n.remove("etcd.yaml~")
	n.pass(3 * time.Second)
	n.wantEvents("changed etcd.yaml")

	n.remove("kube-apiserver.yaml")
	n.pass(5 * moment)
	n.write("kube-apiserver.yaml", "")
	n.pass(10 * moment)
	n.write("kube-apiserver.yaml", podText("kube-apiserver", "--a=1"))
	n.pass(3 * time.Second)
	n.wantEvents("changed kube-apiserver.yaml")

	n.remove("etcd.yaml")
	n.pass(4 * time.Second)
	n.write("etcd.yaml", podText("etcd", "--a=3"))
	n.pass(3 * time.Second)
	n.wantEvents("removed etcd.yaml", "added etcd.yaml")

	n.write("etcd.yaml", "# only a comment\n"+podText("etcd", "--a=3"))
	n.pass(3 * time.Second)
	n.wantEvents()
	n.wantAlwaysQuiet()
}

func TestARenameIsNeverTakenForACopy(t *testing.T) {
	n := controlPlane(t)
	n.rename("etcd.yaml", "etcd-pod.yaml")
	n.pass(10 * time.Second)
	n.wantEvents("added etcd-pod.yaml")
	n.wantAlwaysQuiet()
}

// recorder notes the order of what is emitted.
type recorder struct {
	model.Sink
	order []string
}

func (r *recorder) Emit(o model.Observation) { r.order = append(r.order, fmt.Sprintf("%T", o)) }

func TestEventsComeBetweenManifestsAndSnapshot(t *testing.T) {
	n := controlPlane(t)
	var inventory model.Inventory
	sink := &recorder{Sink: n.sink}
	n.source.sink, n.source.config.Publish = sink, func(published model.Inventory) { inventory = published }
	n.write("etcd.yaml", podText("etcd", "--a=2"))
	n.pass(time.Second)
	if want := []string{"model.Manifests", "model.Event", "model.Snapshot"}; !slices.Equal(sink.order, want) {
		t.Errorf("the order is %q", sink.order)
	}
	if len(inventory.Files) != 2 || !strings.Contains(inventory.Files[0].Edit, "+    - --a=2") {
		t.Errorf("the inventory is %+v", inventory)
	}
}

func TestFindsEachDistributionsDirectory(t *testing.T) {
	for dir, files := range map[string]map[string]string{
		usualDirectory:        {"/etc/kubernetes/kubelet.conf": "kind: Config\nclusters: []\n"},
		"/etc/kubelet.d":      {"/var/lib/kubelet/config.yaml": "staticPodPath: /etc/kubelet.d/\n", "unused.yaml": "junk"},
		"/etc/kubernetes/own": {"/etc/kubernetes/kubelet.conf": `{"staticPodPath": "own"}`},
		"/srv":                {"/var/lib/kubelet/config.yaml": "staticPodPath: /srv/web.yaml\n", "/srv/unused.yaml": "junk"},
		rancherDirectories[0]: {".keep": ""},
		rancherDirectories[1]: {"/var/lib/kubelet/config.yaml": "staticPodPath: " + usualDirectory},
	} {
		n := newNode(t)
		n.write(dir+"/web.yaml", podText("web"))
		for name, text := range files {
			n.write(name, text)
		}
		n.start()
		n.wantStatus(model.SourceOK, "1 pod in "+dir)
		n.wantSymptoms()
	}
}

func TestAWorkerIsAbsentUntilTheDirectoryAppears(t *testing.T) {
	n := newNode(t)
	n.start()
	n.wantStatus(model.SourceAbsent, usualDirectory)
	n.write(rancherDirectories[0]+"/web.yaml", podText("web"))
	n.pass(time.Second)
	n.wantStatus(model.SourceOK, rancherDirectories[0])
	n.wantEvents("added web.yaml")
}

func TestSurvivesOddEntries(t *testing.T) {
	n := controlPlane(t)
	n.must(syscall.Mkfifo(n.path("fifo"), 0o600))
	n.must(os.Symlink("loop", n.path("loop")))
	n.must(os.Symlink("nothing", n.path("dangling.yaml")))
	n.write("huge", "")
	n.must(os.Truncate(n.path("huge"), 1<<34))
	n.write("saved/etcd.yaml", podText("etcd"))
	n.write("/srv/web.yaml", podText("web"))
	n.must(os.Symlink("/srv/web.yaml", n.path("web.yaml")))
	n.pass(time.Second)
	n.wantSymptoms("Invalid warning dangling.yaml", "Invalid warning fifo", "Invalid warning huge", "Invalid warning loop")
	n.wantEvents("added web.yaml")
	n.wantStatus(model.SourceOK, "3 pods")

	n.write("/srv/web.yaml", podText("web", "--a=2"))
	n.pass(time.Second)
	n.wantEvents("changed web.yaml")
}

func TestWhatIsNotExaminedIsNotCalledHealthyOrGone(t *testing.T) {
	n := controlPlane(t)
	n.write("etcd.yaml", podText("etcd")+strings.Repeat("#", manifest.MaxSize))
	n.pass(10 * time.Second)
	n.wantStatus(model.SourceFailing, "etcd.yaml is not examined: it is too large")

	n.remove("etcd.yaml")
	n.mountOnlyEtc()
	n.must(os.Symlink("/not/mounted/etcd.yaml", n.path("etcd.yaml")))
	n.pass(10 * time.Second)
	n.wantStatus(model.SourceFailing, outOfSight)
	n.wantAlwaysQuiet()
}

// mountOnlyEtc makes /etc seem a file system of its own, as in a container.
func (n *node) mountOnlyEtc() {
	n.source.files.sameDevice = func(a, b string) bool {
		return strings.HasPrefix(a, n.path("/etc")) == strings.HasPrefix(b, n.path("/etc"))
	}
}

func TestADanglingLinkInViewIsInvalid(t *testing.T) {
	for target, inContainer := range map[string]bool{"/nowhere/web.yaml": false, "/etc/nowhere/web.yaml": true, "../nowhere/web.yaml": true} {
		n := controlPlane(t)
		if inContainer {
			n.mountOnlyEtc()
		}
		n.remove("kube-apiserver.yaml")
		n.must(os.Symlink(target, n.path("kube-apiserver.yaml")))
		n.pass(10 * time.Second)
		n.wantSymptoms("Invalid critical kube-apiserver.yaml")
		n.wantStatus(model.SourceOK, "1 pod in")
	}
}

func TestAPodNamedAfterTheControlPlaneIsNotPartOfIt(t *testing.T) {
	n := controlPlane(t)
	n.write("lb.yaml", podText("kube-apiserver-lb"))
	n.write("events.yaml", strings.Replace(podText("etcd"), "name: etcd", "name: etcd-events", 1))
	n.pass(10 * time.Second)
	n.write("lb.yaml", "[")
	n.write("events.yaml", "[")
	n.pass(10 * time.Second)
	n.start()
	n.wantSymptoms("Invalid critical events.yaml", "Invalid warning lb.yaml")
}

func TestAFloodOfFilesHidesNoManifest(t *testing.T) {
	n := controlPlane(t)
	for i := range maxFiles {
		n.must(os.Mkdir(n.path(fmt.Sprint(i)), 0o700))
	}
	n.pass(3 * time.Second)
	n.wantStatus(model.SourceFailing, "2 entries beyond the limit")
	n.wantEvents()
}

func TestARestlessFileDelaysNothingForLong(t *testing.T) {
	n := controlPlane(t)
	n.write("etcd.yaml.bak", podText("etcd"))
	for i := range 25 {
		n.write("nohup.out", strings.Repeat("x", i+1))
		n.pass(100 * time.Millisecond)
	}
	n.wantSymptoms("Duplicate critical etcd", "Invalid warning nohup.out", "StrayFile critical etcd.yaml.bak")
}

func TestAnUnchangedDirectoryIsNotReadAgain(t *testing.T) {
	n := controlPlane(t)
	before := n.source.files.settled["etcd.yaml"].document
	n.pass(time.Minute)
	n.write("web.yaml", podText("web"))
	n.pass(time.Second)
	if n.source.files.settled["etcd.yaml"].document != before || len(sinktest.All[model.Manifests](n.sink)) != 2 {
		t.Error("an unchanged file was decoded or announced again")
	}
}

// awaitStray waits for a source that runs by itself to report a stray, or none.
func (n *node) awaitStray(want bool) {
	n.t.Helper()
	testenv.Eventually(n.t, fmt.Sprint("a stray being there: ", want), func() bool {
		return n.sink.LastStatus().State != "" && want == slices.ContainsFunc(n.symptoms(), func(s model.Symptom) bool {
			return s.Problem == "StaticPodStrayFile"
		})
	})
}

func TestRunFollowsAReplacedDirectory(t *testing.T) {
	n := newNode(t)
	n.write("etcd.yaml", podText("etcd"))
	n.sink = &sinktest.Sink{}
	n.sink.Start(t, New(n.config))
	n.awaitStray(false)
	n.write("/etc/kubernetes/new/etcd.yaml", podText("etcd"))
	n.write("/etc/kubernetes/new/etcd.yaml~", podText("etcd"))
	n.remove(usualDirectory)
	n.rename("/etc/kubernetes/new", usualDirectory)
	n.awaitStray(true)
}

func BenchmarkUnchangedDirectory(b *testing.B) {
	for _, count := range []int{10, 100} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			n := newNode(b)
			for i := range count {
				n.write(fmt.Sprintf("pod-%d.yaml", i), podText(fmt.Sprint("pod-", i)))
			}
			n.start()
			for b.Loop() {
				n.source.step(n.now)
			}
		})
	}
}
