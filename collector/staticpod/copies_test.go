package staticpod

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

const missingEtcd = "Missing critical etcd.yaml"

func (n *node) copyPaths() []string {
	paths, err := filepath.Glob(filepath.Join(n.config.StateDir, "manifests", copiesDirectory, "*"))
	n.must(err)
	return paths
}

func (n *node) isKept(text string) bool {
	return slices.ContainsFunc(n.copyPaths(), func(path string) bool {
		content, err := os.ReadFile(path)
		return err == nil && string(content) == text
	})
}

func (n *node) wantKept(text string) {
	n.t.Helper()
	if !n.isKept(text) {
		n.t.Fatalf("none of %q holds %q", n.copyPaths(), text)
	}
}

func TestCopiesOutliveWhateverElseGoes(t *testing.T) {
	for name, lose := range map[string]func(*node){
		"all of /etc":          func(n *node) { n.remove("/etc") },
		"an acknowledgement":   func(n *node) { n.write(".etcd.yaml.removed", "") },
		"a successor":          func(n *node) { n.write("etcd-member.yaml", podText("etcd-member")) },
		"years":                func(n *node) { n.now = n.now.Add(20 * maxCopyAge) },
		"a damaged history":    func(n *node) { n.must(os.WriteFile(n.historyPath(), nil, 0o600)) },
		"a newer history":      func(n *node) { n.must(os.WriteFile(n.historyPath(), []byte(`{"version":2}`), 0o600)) },
		"a history that's cut": func(n *node) { n.must(os.Remove(n.historyPath())) },
	} {
		t.Run(name, func(t *testing.T) {
			n := controlPlane(t)
			n.write(membershipFiles[0], "kind: Config")
			n.write("web.yaml", podText("web"))
			n.pass(time.Minute)
			n.stop()
			n.remove("etcd.yaml")
			n.remove("web.yaml")
			lose(n)
			n.sink = nil // The findings are lost too.
			n.start()
			n.pass(noteFor + time.Minute)
			n.wantKept(podText("etcd", "--a=1"))
			n.wantKept(podText("web"))
		})
	}
}

func TestAFileThatLosesToAStrayIsSavedAndTheStrayIsNotRestored(t *testing.T) {
	n := newNode(t)
	n.write("etcd.yaml", podText("etcd", "--new=1"))
	n.write("etcd.yaml.bak", podText("etcd", "--old=1"))
	n.start()
	n.remove("etcd.yaml")
	n.remove("etcd.yaml.bak")
	n.pass(time.Minute)
	n.wantKept(podText("etcd", "--new=1"))
	n.wantNoAdvice("sh -c")
}

func TestAnUnreadHistoryEndsNoFinding(t *testing.T) {
	for _, content := range []string{"", `{"version":2,"pods":7}`} {
		n := controlPlane(t)
		n.remove("etcd.yaml")
		n.write("kube-apiserver.yaml", podText("kube-apiserver", "--a=2"))
		n.pass(longEnough)
		n.must(os.WriteFile(n.historyPath(), []byte(content), 0o600))
		for range 2 {
			n.start()
			n.wantSymptoms(missingEtcd, "Stale warning kube-apiserver.yaml")
			n.wantStatus(model.SourceFailing, "could not be read")
		}
		n.startPod("kube-apiserver", "1")
		n.pass(time.Minute)
		n.wantSavedCopy("is saved", podText("etcd", "--a=1"))
	}
}

func TestDamagedHistoriesAreAllKeptAndReportedForADay(t *testing.T) {
	n := controlPlane(t)
	suffixes := []string{".corrupt", ".corrupt.2"}
	for _, suffix := range suffixes {
		n.must(os.WriteFile(n.historyPath(), []byte(suffix), 0o600))
		n.start()
		n.wantStatus(model.SourceFailing, historyFile+suffix+";")
	}
	for _, suffix := range suffixes {
		if kept, err := os.ReadFile(n.historyPath() + suffix); string(kept) != suffix {
			t.Errorf("%s holds %q, %v", suffix, kept, err)
		}
	}
	n.now = n.now.Add(statefile.ReportFor)
	n.pass(time.Minute)
	n.wantStatus(model.SourceOK, "2 pods")
}

func TestACopyThatAdviceNamesIsWhole(t *testing.T) {
	n := controlPlane(t)
	n.remove("etcd.yaml")
	n.pass(time.Minute)
	for _, damage := range []func(){
		func() { n.must(os.RemoveAll(n.config.StateDir)) },
		func() { n.must(os.Truncate(n.copyPaths()[0], 10)) },
	} {
		damage()
		n.pass(reviewInterval + watchedInterval)
		n.wantSavedCopy("is saved", podText("etcd", "--a=1"))
		_, err := os.Stat(n.historyPath())
		n.must(err)
	}
	n.must(os.RemoveAll(n.config.StateDir))
	n.must(os.WriteFile(n.config.StateDir, nil, 0o600))
	n.pass(reviewInterval + watchedInterval)
	n.wantNoAdvice(n.config.StateDir)
}

func TestTheFirstReleasesCopiesAreTakenOver(t *testing.T) {
	n := newNode(t)
	n.config.StateDir = n.path("/state")
	n.write("/state/manifests/kube-system_etcd.yaml", "the only copy")
	n.start()
	n.wantKept("the only copy")
}

func TestOldCopiesGoByAgeButNotAPodsLast(t *testing.T) {
	n := controlPlane(t)
	text := func(i int) string { return podText("web", fmt.Sprint("--a=", i)) }
	const last = 2 * maxVersions
	for i := range last + 1 {
		n.write("web.yaml", text(i))
		n.pass(time.Second)
	}
	n.remove("web.yaml")
	n.pass(noteFor + time.Minute)
	n.now = n.now.Add(maxCopyAge - 24*time.Hour)
	n.pass(time.Minute)
	n.wantKept(text(0))
	n.now = n.now.Add(48 * time.Hour)
	n.pass(time.Minute)
	n.wantKept(text(last))
	if paths := n.copyPaths(); len(paths) != 2+keptCopies {
		t.Errorf("the copies are %q", paths)
	}
}

func TestAFloodOfCopiesPushesOutNoSmallPodsLast(t *testing.T) {
	now, files := time.Now(), map[string]copyFile{}
	add := func(pod string, version int, size int64, age time.Duration) string {
		name := copyName(model.Container{Namespace: "kube-system", Pod: pod}, fmt.Sprint(version))
		files[name] = copyFile{name: name, size: size, usedAt: now.Add(-age)}
		return name
	}
	precious := []string{add("etcd", 0, manifest.MaxSize, 9*maxCopyAge), add("kube-vip", 0, 2000, 9*maxCopyAge)}
	for i := range 5000 {
		add("restless", i, 100, 0)
		add(fmt.Sprint("huge-", i), 0, manifest.MaxSize, 0)
	}
	kept, _ := selectCopies(files, nil, now)
	var total int64
	for _, f := range kept {
		total += f.size
		precious = slices.DeleteFunc(precious, func(name string) bool { return name == f.name })
	}
	if total > maxCopyBytes || len(precious) > 0 {
		t.Errorf("%d bytes are kept, but not %q", total, precious)
	}
}

func TestBytesThatAreNotUTF8SurviveARestart(t *testing.T) {
	const name = "caf\xe9.yaml"
	text := `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"etcd","namespace":"kube-system","annotations":{"a":"` +
		"\xe9" + `"}},"spec":{"containers":[{"name":"main","image":"a"}]}}`
	n := newNode(t)
	n.write(name, text)
	n.start()
	n.start()
	n.wantEvents()
	n.remove(name)
	n.pass(time.Minute)
	n.must(os.Remove(n.copyPaths()[0]))
	n.start()
	n.must(n.follow(n.advisedCommand("put it back")))
	n.wantFile(name, text)
}

func TestOpensAHistoryWithDigestsAndMarks(t *testing.T) {
	n := newNode(t)
	fixture, err := os.ReadFile("testdata/history-v1-marked.json")
	n.must(err)
	n.write("/state/manifests/"+historyFile, string(fixture))
	n.config.StateDir = n.path("/state")
	n.start()
	n.wantSymptoms("Missing critical caf\xe9.yaml")
	n.wantSavedCopy("last version that ran well", "the good version\n")
	n.wantKept("caf\xe9\n")
}

func FuzzParseCopyName(f *testing.F) {
	f.Add("kube-system_etcd_0123456789abcdef.yaml")
	f.Fuzz(func(t *testing.T, name string) {
		if pod, digest, ok := parseCopyName(name); ok && !strings.HasSuffix(copyName(pod, digest), "_"+digest+copySuffix) {
			t.Errorf("%q gives %v and %q", name, pod, digest)
		}
	})
}
