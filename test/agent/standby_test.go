package agent

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestAStandbyGivesWayAndComesBackWithTheOthersSettings(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	started, err := n.Start("--standby")
	must(t, err)
	defer started.Stop(syscall.SIGKILL)
	standby := agent{started, t}
	n.addStray()
	stray := standby.await("StaticPodStrayFile")

	primary := n.start()
	primary.awaitSource("settings", model.SourceOK, "")
	if kept := primary.await("StaticPodStrayFile"); !kept.Since.Equal(stray.Since) || !strings.Contains(standby.Log(), "Standing by") {
		t.Errorf("the finding was %+v and is %+v; the standby says:\n%s", stray, kept, standby.Log())
	}

	primary.Stop(syscall.SIGKILL)
	testenv.Eventually(t, "the standby's return", func() bool { _, err := standby.Report(); return err == nil })
	standby.awaitSource("etcd", model.SourceAbsent, "switched off")
	if state := standby.Stop(syscall.SIGTERM); !state.Success() {
		t.Errorf("it ended with %s", state)
	}
}

func TestAPluginIsASourceForAsLongAsAPackDeclaresIt(t *testing.T) {
	t.Parallel()
	n := newNode(t, "")
	n.configure("problems: [{name: Mine, severity: warning, title: Mine}]\nchecks: [{name: mine, problem: Mine, command: [/bin/sh, -c, 'echo it broke; exit 1']}]\n")
	a := n.start("--plugin=/bin/sh")
	if f := a.await("Mine"); f.Summary != "The plugin sh reports a fault: it broke" {
		t.Errorf("got %+v", f)
	}
	a.awaitSource("plugin:mine", model.SourceOK, "")
	n.configure("")
	testenv.Eventually(t, "the source's end", func() bool {
		return !slices.ContainsFunc(a.report().Sources, func(s model.SourceStatus) bool { return s.Name == "plugin:mine" })
	})
	a.awaitQuiet()
}

func TestAStaticPodWithAWrongFlagIsNotWritten(t *testing.T) {
	t.Parallel()
	nodediag(t, "", "static-pod", "--image=a/b:1", "--", "--node-conditions").expect(t, 0, "- --node-conditions\n")
	nodediag(t, "", "static-pod", "--image=a/b:1", "--", "--node-condition").expect(t, 2, "unknown long flag")
}
