package agent

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/report"
	"github.com/nodediag/nodediag/internal/testenv"
	"github.com/nodediag/nodediag/test/harness"
)

// hang covers a directory, in the agent's own mount namespace, with a FUSE file
// system whose server never answers. Every access then waits in the kernel, as on
// a dead network mount, until mend makes it return and uncovers the directory.
func (a agent) hang(hostPath string) (mend func()) {
	a.t.Helper()
	server, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		testenv.Missing(a.t, "needs FUSE: "+err.Error())
	}
	a.t.Cleanup(func() { server.Close() })
	beside := func(command ...string) {
		a.t.Helper()
		cmd := exec.Command(testenv.Tool(a.t, "nsenter"), append([]string{"--mount", "--target", fmt.Sprint(a.Process.Pid)}, command...)...)
		cmd.ExtraFiles = []*os.File{server} // as descriptor 3
		if out, err := cmd.CombinedOutput(); err != nil {
			a.t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	beside("mount", "--internal-only", "--no-canonicalize", "--no-mtab", "--types=fuse",
		"--options=fd=3,rootmode=40000,user_id=0,group_id=0", "silent", a.Path(hostPath))
	return func() {
		must(a.t, server.Close())
		beside("umount", "--lazy", "--no-canonicalize", "--no-mtab", a.Path(hostPath))
	}
}

// The agent takes 45 real seconds to give up on a source.
func TestAReadThatBlocksInTheKernelCostsOnlyItsSource(t *testing.T) {
	t.Parallel()
	testenv.Root(t)
	blocked := func(t *testing.T) (a agent, mend func()) {
		n := newNode(t, "")
		n.Wrapper = []string{testenv.Tool(t, "unshare"), "--mount"}
		n.addStray()
		a = n.start()
		a.await(catalog.StaticPodStrayFile)
		mend = a.hang(harness.ManifestDir)
		a.awaitSource("staticpod", report.Failing, "a read that does not return")
		return a, mend
	}

	t.Run("the rest goes on, and it recovers", func(t *testing.T) {
		t.Parallel()
		const probes = `nodediag_probes_total{probe="loopback"}`
		a, mend := blocked(t)
		before := a.metric(probes)
		if blind := a.await(catalog.SourceFailing); blind.Subject != "staticpod" {
			t.Errorf("finding: %+v", blind)
		}
		testenv.Eventually(t, "further probes", func() bool { return a.metric(probes) > before })
		for _, source := range a.report().Sources {
			if (source.State == report.Failing) != (source.Name == "staticpod") {
				t.Errorf("source: %+v", source)
			}
		}
		if _, kept := a.finding(catalog.StaticPodStrayFile); !kept || a.metric(`nodediag_source_up{source="staticpod"}`) != 0 {
			t.Error("the blind source cleared its finding, or is said to be up")
		}
		for _, url := range []string{a.MetricsAddress + "/metrics", a.MetricsAddress + "/healthz", a.DebugAddress + "/debug/findings"} {
			if err := fetch(url); err != nil {
				t.Error(err)
			}
		}

		mend()
		a.awaitSource("staticpod", report.OK, "")
		must(t, os.Remove(a.Path(strayPath)))
		a.awaitQuiet()
	})

	t.Run("SIGTERM ends the agent", func(t *testing.T) {
		t.Parallel()
		a, _ := blocked(t)
		a.await(catalog.SourceFailing) // by now its replacement is blocked as well
		giveUp := time.AfterFunc(time.Minute, func() { _ = a.Process.Kill() })
		defer giveUp.Stop()
		if state := a.Stop(syscall.SIGTERM); !state.Success() {
			t.Errorf("it ended with %s", state)
		}
	})
}
