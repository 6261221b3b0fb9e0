package staticpod

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	missingAPIServer = "Missing critical kube-apiserver.yaml"
	longEnough       = staleAfter + time.Minute
)

func (n *node) historyPath() string {
	return filepath.Join(n.config.StateDir, "manifests", historyFile)
}

func TestAMissingManifestStaysMissingUntilAcknowledged(t *testing.T) {
	n := controlPlane(t)
	n.rename("kube-apiserver.yaml", "../kube-apiserver.yaml")
	removedAt := n.now
	n.pass(4 * time.Second)
	n.wantSymptoms()
	n.pass(3 * time.Second)
	n.wantSymptoms(missingAPIServer)
	n.wantEvents("removed kube-apiserver.yaml")
	if advice := n.symptoms()[0].Advice[1]; !strings.Contains(advice, "moved to /etc/kubernetes/kube-apiserver.yaml") {
		t.Errorf("the advice is %q", advice)
	}
	n.wantSavedCopy("last version that was seen", podText("kube-apiserver", "--a=1"))

	n.now = n.now.Add(24 * time.Hour)
	n.start()
	n.wantSymptoms(missingAPIServer)
	n.wantEvents()
	if since := n.symptoms()[0].Since; !since.Equal(removedAt) {
		t.Errorf("missing since %v, want %v", since, removedAt)
	}

	n.must(n.follow(n.advisedCommand("was meant")))
	n.must(os.Chtimes(n.path(".kube-apiserver.yaml.removed"), n.now, n.now))
	n.pass(time.Second)
	n.wantSymptoms()
	n.start()
	n.wantSymptoms()

	// The marker does not excuse a later removal.
	n.rename("../kube-apiserver.yaml", "kube-apiserver.yaml")
	n.pass(time.Second)
	n.remove("kube-apiserver.yaml")
	n.pass(7 * time.Second)
	n.wantSymptoms(missingAPIServer)
}

func TestADeletedDirectoryIsMissingButAResetNodeIsNot(t *testing.T) {
	n := controlPlane(t)
	n.write(membershipFiles[0], "kind: Config")
	n.pass(reviewInterval + watchedInterval)
	n.remove(usualDirectory)
	n.pass(7 * time.Second)
	n.wantSymptoms("Missing critical etcd.yaml", missingAPIServer)
	n.wantStatus(model.SourceFailing, "though the node had static pods")
	n.remove("/etc/kubernetes")
	n.pass(time.Minute)
	n.wantSymptoms("Missing critical etcd.yaml", missingAPIServer)
	n.write(clusterFiles[0], "")
	n.must(os.Mkdir(n.path(usualDirectory), 0o700))
	n.pass(time.Minute)
	n.wantSymptoms("Missing critical etcd.yaml", missingAPIServer)
	n.remove(clusterFiles[0])
	n.pass(time.Minute)
	n.wantSymptoms()
	n.wantStatus(model.SourceOK, "0 pods")
	n.wantKept(podText("etcd", "--a=1"))
}

func TestOtherRemovalsAreBriefOrQuiet(t *testing.T) {
	n := controlPlane(t)
	names := []string{"web", "kube-apiserver-startup-monitor", "never-ran"}
	for _, name := range names {
		n.write(name+".yaml", podText(name))
	}
	n.startPod(names[0], "1")
	n.startPod(names[1], "1")
	n.pass(10 * time.Second)
	for _, name := range append(names, "etcd") {
		n.remove(name + ".yaml")
	}
	n.write("etcd-member.yaml", podText("etcd-member"))
	n.startPod("etcd-member", "1")
	n.pass(7 * time.Second)
	n.wantSymptoms("Missing info web.yaml")
	n.pass(noteFor + reviewInterval)
	n.wantSymptoms()
}

func TestABrokenManifestIsInvalidAndNotMissing(t *testing.T) {
	n := controlPlane(t)
	n.write("etcd.yaml", podText("etcd", "--a=1")+"\toops\n")
	n.pass(time.Minute)
	n.wantSymptoms("Invalid critical etcd.yaml")
	n.wantEvents("removed etcd.yaml")
	s := n.symptoms()[0]
	if s.Container.Pod != "etcd" || !strings.Contains(s.Evidence[len(s.Evidence)-1].Text, "+\toops") {
		t.Errorf("the symptom is %+v", s)
	}
}

func TestAKubeadmManifestThatWentBeforeTheFirstLook(t *testing.T) {
	n := newNode(t)
	n.config.StateDir = ""
	n.write("kube-scheduler.yaml", podText("kube-scheduler"))
	n.write("kube-controller-manager.yaml", podText("kube-controller-manager"))
	n.now = n.now.Add(time.Hour)
	n.start()
	n.wantSymptoms()
	n.write("/etc/kubernetes/pki/apiserver.crt", "")
	n.start()
	n.wantSymptoms(missingAPIServer)
}

func TestChangesWhileTheAgentWasDown(t *testing.T) {
	n := controlPlane(t)
	n.start()
	n.wantEvents()
	n.stop()
	editedAt := n.now
	n.write("etcd.yaml", podText("etcd", "--a=2"))
	n.write("web.yaml", podText("web"))
	n.remove("kube-apiserver.yaml")
	n.now = n.now.Add(time.Hour)
	n.start()
	if event := n.wantEvents("changed etcd.yaml", "added web.yaml", "removed kube-apiserver.yaml")[0]; !event.Time.Equal(editedAt) {
		t.Errorf("the edit is dated %v, want %v", event.Time, editedAt)
	}
	n.wantSymptoms(missingAPIServer)
}

func TestTheEditIsShownFromTheLastVersionThatRanWell(t *testing.T) {
	n := controlPlane(t)
	n.pass(goodAfter + 2*reviewInterval)
	n.config.RunsWell = func(model.StaticPod) bool { return false }
	n.start()
	n.write("etcd.yaml", podText("etcd", "--typo=2"))
	n.startPod("etcd", "1")
	n.startContainer("etcd", "1", "main", 2)
	n.pass(2 * goodAfter)
	n.write("etcd.yaml", podText("etcd", "--a", "=3"))
	n.pass(time.Second)
	n.wantSymptoms("BadCommand critical etcd.yaml")
	if edit := n.symptoms()[0].Evidence[1].Text; !strings.Contains(edit, "-    - --a=1") || strings.Contains(edit, "typo") {
		t.Errorf("the edit is\n%s", edit)
	}
	n.wantSavedCopy("last version that ran well", podText("etcd", "--a=1"))
}

func TestAnEditThatDoesNotRunIsStale(t *testing.T) {
	n := controlPlane(t)
	n.write("etcd.yaml", podText("etcd", "--a=2"))
	n.pass(staleAfter)
	n.wantAlwaysQuiet()
	// The old pod restarts a container, and a namesake starts.
	n.must(os.Chtimes(n.path(fmt.Sprintf("/var/log/pods/kube-system_etcd-node-1_%032d/main", 0)), n.now, n.now))
	n.startPod("etcd-guard", "fa104c77-d70e-4cb9-aaf0-93f84169749f")
	n.pass(time.Minute)
	n.wantSymptoms("Stale warning etcd.yaml")
	n.start()
	n.wantSymptoms("Stale warning etcd.yaml")
	n.startPod("etcd", "1")
	n.pass(reviewInterval + watchedInterval)
	n.wantSymptoms()
}

// jam leaves a call in the gate, as a disk that does not answer would.
func (n *node) jam(gate *blocking.Gate) (mend func()) {
	answer := make(chan struct{})
	_ = blocking.Do(gate, 0, func() error { <-answer; return nil })
	return func() {
		close(answer)
		for blocking.Do(gate, time.Hour, func() error { return nil }) != nil {
			runtime.Gosched()
		}
	}
}

func TestUnseenLogsNeitherOpenStaleNorEndIt(t *testing.T) {
	n := controlPlane(t)
	n.pass(2 * goodAfter)
	mend := n.jam(&n.source.logDisk)
	n.write("etcd.yaml", podText("etcd", "--a=2"))
	n.pass(2 * staleAfter)
	n.wantAlwaysQuiet()
	n.wantStatus(model.SourceFailing, "cannot see in /var/log/pods")
	mend()
	n.pass(reviewInterval + watchedInterval)
	n.wantSymptoms("Stale warning etcd.yaml")
	n.wantSavedCopy("ran well", podText("etcd", "--a=1"))
	defer n.jam(&n.source.logDisk)()
	n.pass(time.Minute)
	n.wantSymptoms("Stale warning etcd.yaml")
	n.remove("/var/log/pods")
	n.start()
	n.wantSymptoms("Stale warning etcd.yaml")
}

func TestAHistoryThatComesLateIsJoinedWithWhatWasSeenMeanwhile(t *testing.T) {
	n := controlPlane(t)
	n.remove("kube-apiserver.yaml")
	n.write("kube-scheduler.yaml", podText("kube-scheduler"))
	n.stop()
	n.source = newSource(n.config)
	n.sink.Commit("")
	n.source.start(n.sink, n.now)
	mend := n.jam(n.source.store.disk)
	n.pass(time.Minute)
	n.remove("kube-scheduler.yaml")
	n.pass(time.Minute)
	n.wantSymptoms("Missing critical kube-scheduler.yaml")
	mend()
	n.pass(time.Minute)
	n.wantSymptoms(missingAPIServer, "Missing critical kube-scheduler.yaml")
}

func TestHealthyRolloutsAreNeverStale(t *testing.T) {
	for name, act := range map[string]func(*node){
		"slow shutdown": func(n *node) {
			n.write("etcd.yaml", podText("etcd")+"  terminationGracePeriodSeconds: 600\n")
			n.pass(10 * time.Minute)
			n.startPod("etcd", "1")
		},
		"undone at once": func(n *node) {
			n.write("etcd.yaml", podText("etcd"))
			n.pass(time.Second)
			n.write("etcd.yaml", podText("etcd", "--a=1"))
		},
		"a default spelled out": func(n *node) { n.write("etcd.yaml", podText("etcd", "--a=1")+"  dnsPolicy: ClusterFirst\n") },
		"no pod logs to go by": func(n *node) {
			n.remove("/var/log/pods")
			n.write("etcd.yaml", podText("etcd"))
		},
		"agent held up": func(n *node) {
			n.write("etcd.yaml", podText("etcd"))
			n.startPod("etcd", "1")
			n.now = n.now.Add(time.Minute)
		},
		"edited before a long power cut": func(n *node) {
			n.write("etcd.yaml", podText("etcd"))
			n.now = n.now.Add(time.Hour)
			n.start()
			n.pass(time.Minute)
			n.startPod("etcd", "1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := controlPlane(t)
			act(n)
			n.pass(longEnough)
			n.wantAlwaysQuiet()
		})
	}
}

func TestOpensTheVersion1History(t *testing.T) {
	n := newNode(t)
	fixture, err := os.ReadFile("testdata/history-v1.json")
	n.must(err)
	n.write("/state/manifests/"+historyFile, string(fixture))
	n.config.StateDir = n.path("/state")
	n.start()
	n.pass(reviewInterval + watchedInterval)
	n.wantSymptoms(missingAPIServer)
	n.wantSavedCopy("last version that was seen", "the latest version\n")
	n.wantSavedCopy("not known to have run well", "the good version\n")
	if since := n.symptoms()[0].Since; !since.Equal(time.Date(2020, 3, 1, 10, 29, 51, 0, time.UTC)) {
		t.Errorf("missing since %v", since)
	}
}

func TestAnUnusableHistoryIsKeptAndReported(t *testing.T) {
	for content, want := range map[string]struct{ detail, suffix string }{
		`{"version":1,"po`:                  {"corrupt", ".corrupt"},
		`{"version":1,"pods":{"a/b":null}}`: {"corrupt", ".corrupt"},
		`{"version":2,"pods":[]}`:           {"newer release", ""},
	} {
		n := controlPlane(t)
		n.must(os.WriteFile(n.historyPath(), []byte(content), 0o600))
		n.start()
		n.wantStatus(model.SourceFailing, want.detail)
		n.wantEvents()
		if kept, err := os.ReadFile(n.historyPath() + want.suffix); string(kept) != content {
			t.Errorf("what is left of %s is %q, %v", content, kept, err)
		}
	}
}

func TestAFailedWriteCostsOnlyTheHistory(t *testing.T) {
	n := controlPlane(t)
	n.must(os.Remove(n.historyPath()))
	n.must(os.Mkdir(n.historyPath(), 0o700))
	n.remove("kube-apiserver.yaml")
	n.pass(7 * time.Second)
	n.wantSymptoms(missingAPIServer)
	n.wantStatus(model.SourceOK, "in memory only: rename")
	n.must(os.Remove(n.historyPath()))
	n.pass(retryInterval + reviewInterval)
	if detail := n.sink.LastStatus().Detail; strings.Contains(detail, "memory") {
		t.Errorf("once it can be written the status is %q", detail)
	}
}

func TestTheHistoryIsCappedAndPrivate(t *testing.T) {
	n := controlPlane(t)
	for i := range 2 * maxVersions {
		n.write("big.yaml", podText("big", fmt.Sprint("--a=", i))+strings.Repeat("#", maxHistoryText/3))
		n.pass(time.Second)
	}
	info, err := os.Stat(n.historyPath())
	n.must(err)
	if info.Size() > maxHistoryText || info.Mode().Perm() != 0o600 {
		t.Errorf("the history has %d bytes and mode %v", info.Size(), info.Mode())
	}
	if pods := n.source.history.Pods; len(pods["kube-system/big"].Versions) != maxVersions || pods["kube-system/etcd"].current().Text == "" {
		t.Error("the wrong versions were dropped")
	}
}

func FuzzDecodeHistory(f *testing.F) {
	fixture, err := os.ReadFile("testdata/history-v1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Fuzz(func(t *testing.T, content []byte) {
		h, err := decodeHistory(content)
		if err != nil {
			return
		}
		h.trim()
		for _, r := range h.Pods {
			r.edit()
		}
		for name := range wantedCopies(h, &directory{}) {
			if strings.Contains(name, "/") {
				t.Errorf("the copy %q would leave the state directory", name)
			}
		}
	})
}
