package staticpod

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestTheCommandThatRestoresOverwritesNothingAndLeavesNothing(t *testing.T) {
	n := controlPlane(t)
	n.remove("/etc/kubernetes")
	n.pass(time.Minute)
	command := n.advisedCommand("put it back")
	n.must(n.follow(command))
	n.wantFile("etcd.yaml", podText("etcd", "--a=1"))
	if info, err := os.Stat(n.path("etcd.yaml")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	n.write("etcd.yaml", "newer")
	if n.follow(command) == nil {
		t.Error("it succeeded over another file")
	}
	n.wantFile("etcd.yaml", "newer")
	n.remove("etcd.yaml")
	n.must(os.RemoveAll(n.config.StateDir))
	if n.follow(command) == nil {
		t.Error("it succeeded without the copy")
	}
	if left, _ := os.ReadDir(n.path(usualDirectory)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestTheCommandThatGoesBackSavesTheEditFirst(t *testing.T) {
	n := controlPlane(t)
	edited := podText("etcd", "--a", "=2")
	n.write("etcd.yaml", edited)
	n.pass(time.Second)
	for range 2 {
		n.must(n.follow(n.advisedCommand("To go back")))
	}
	n.wantFile("etcd.yaml", podText("etcd", "--a=1"))
	n.wantFile("/root/etcd.yaml.~1~", edited)
	if left, _ := os.ReadDir(n.path(usualDirectory)); len(left) != 2 {
		t.Errorf("it left %v", left)
	}
}

func TestOnlyTheCurrentManifestIsRestored(t *testing.T) {
	n := controlPlane(t)
	n.pass(2 * goodAfter)
	n.write("../etcd.yaml", podText("etcd", "--force-new-cluster"))
	current := podText("etcd", "--data-dir=/restored")
	n.write("etcd.yaml", current)
	n.startPod("etcd", "1")
	n.pass(20 * time.Second)
	n.remove("etcd.yaml")
	n.pass(time.Minute)
	n.wantNoAdvice("may have been moved")
	n.wantSavedCopy("for comparison", podText("etcd", "--a=1"))
	n.must(n.follow(n.advisedCommand("put it back")))
	n.wantFile("etcd.yaml", current)
}

func TestAParkedManifestIsRestoredWhereNothingIsSaved(t *testing.T) {
	n := controlPlane(t)
	n.config.StateDir = ""
	n.start()
	n.rename("etcd.yaml", "../etcd.yaml")
	n.pass(time.Minute)
	n.must(n.follow(n.advisedCommand("put it back")))
	n.wantFile("etcd.yaml", podText("etcd", "--a=1"))
}

func TestASecondEtcdDoesNotStandInForTheFirst(t *testing.T) {
	events := strings.Replace(podText("etcd"), "name: etcd", "name: etcd-events", 1)
	for name, c := range map[string]struct {
		lose       func(*node)
		file, text string
	}{
		"etcd":        {func(n *node) { n.remove("etcd.yaml") }, "etcd.yaml", podText("etcd", "--a=1")},
		"etcd-events": {func(n *node) { n.remove("a.yaml") }, "a.yaml", events},
		"overwritten": {func(n *node) { n.rename("a.yaml", "etcd.yaml") }, "kube-system-etcd.yaml", podText("etcd", "--a=1")},
	} {
		t.Run(name, func(t *testing.T) {
			n := controlPlane(t)
			n.write("a.yaml", events)
			n.pass(time.Second)
			c.lose(n)
			n.pass(time.Minute)
			n.must(n.follow(n.advisedCommand("put it back")))
			n.wantFile(c.file, c.text)
		})
	}
}

func TestAVersionThatDidNotStayUpNeverReplacesTheGoodOne(t *testing.T) {
	edited := podText("etcd", "--a=2")
	for name, act := range map[string]func(*node){
		"no sandbox":   func(*node) {},
		"no logs":      func(n *node) { n.remove("/var/log/pods") },
		"no container": func(n *node) { n.startSandbox("etcd", "1") },
		"only an init container": func(n *node) {
			n.startContainer("etcd", "1", "setup", 0)
			n.startSandbox("etcd", "1")
		},
		"a crash loop at its longest back-off": func(n *node) {
			n.startPod("etcd", "1")
			for restarts := range 4 {
				n.startContainer("etcd", "1", "main", restarts+1)
				n.pass(5*time.Minute + 10*time.Second)
			}
			n.startContainer("etcd", "1", "main", 5)
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := controlPlane(t)
			n.pass(2 * goodAfter)
			n.write("etcd.yaml", edited)
			act(n)
			n.pass(2 * goodAfter)
			n.remove("etcd.yaml")
			n.pass(time.Minute)
			n.wantSavedCopy("last version that ran well", podText("etcd", "--a=1"))
			n.must(n.follow(n.advisedCommand("put it back")))
			n.wantFile("etcd.yaml", podText("etcd", "--a=1"))
			n.wantKept(edited)
		})
	}
}

func TestWhatProvesTheFirstVersionGood(t *testing.T) {
	for name, c := range map[string]struct {
		extra  string
		act    func(*node)
		isGood bool
	}{
		"a container":                 {"", func(n *node) { n.startPod("etcd", "0") }, true},
		"restarts that have ended":    {"", func(n *node) { n.startContainer("etcd", "0", "main", 7) }, true},
		"no logs":                     {"", func(*node) {}, false},
		"one container of two":        {"  - {name: other, image: a}\n", func(n *node) { n.startPod("etcd", "0") }, false},
		"a container that may be out": {"  restartPolicy: Never\n", func(n *node) { n.startPod("etcd", "0") }, false},
		"a container older than the file": {"", func(n *node) {
			n.now = n.now.Add(-time.Hour)
			n.startPod("etcd", "0")
			n.now = n.now.Add(time.Hour)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.write("etcd.yaml", podText("etcd")+c.extra)
			c.act(n)
			n.start()
			n.pass(goodAfterRestart + time.Minute)
			n.remove("etcd.yaml")
			n.pass(time.Minute)
			lead := "last version that was seen is saved"
			if c.isGood {
				lead = "last version that ran well is saved"
			}
			n.wantSavedCopy(lead, podText("etcd")+c.extra)
		})
	}
}
