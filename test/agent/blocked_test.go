package agent

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// newIsolatedNode makes a node whose commands share a mount namespace of their own.
func newIsolatedNode(t *testing.T) node {
	t.Helper()
	testenv.Root(t)
	n := newNode(t, "")
	holder := exec.Command(testenv.Tool(t, "unshare"), "--mount", "sh", "-c", "echo && exec cat")
	stdin, err := holder.StdinPipe()
	must(t, err)
	stdout, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	t.Cleanup(func() { _, _ = stdin.Close(), holder.Wait() })
	_, err = stdout.Read(make([]byte, 1)) // the namespace is there
	must(t, err)
	n.Wrapper = []string{testenv.Tool(t, "nsenter"), "--mount", "--target", fmt.Sprint(holder.Process.Pid)}
	return n
}

// inside makes a command for the node's namespace, which is killed if it hangs.
func (n node) inside(command ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(n.t.Context(), 3*time.Minute)
	n.t.Cleanup(cancel)
	return exec.CommandContext(ctx, n.Wrapper[0], slices.Concat(n.Wrapper[1:], command)...)
}

// hang covers a directory, in an isolated node's namespace, with a FUSE file
// system whose server never answers. Every access then waits in the kernel, as on
// a dead network mount, until mend makes it return and uncovers the directory.
func (n node) hang(dir string) (mend func()) {
	n.t.Helper()
	must(n.t, os.MkdirAll(dir, 0o755))
	server, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		testenv.Missing(n.t, "needs FUSE: "+err.Error())
	}
	n.t.Cleanup(func() { server.Close() })
	mount := n.inside("mount", "--internal-only", "--no-canonicalize", "--no-mtab", "--types=fuse",
		"--options=fd=3,rootmode=40000,user_id=0,group_id=0", "silent", dir)
	mount.ExtraFiles = []*os.File{server} // as descriptor 3
	execute(n.t, "", mount).expect(n.t, 0, "")
	return func() {
		execute(n.t, "", n.inside("umount", "--lazy", "--no-canonicalize", "--no-mtab", dir)).expect(n.t, 0, "")
		must(n.t, server.Close())
	}
}

// look runs a command that looks at the node.
func (n node) look(args ...string) result {
	n.t.Helper()
	flags := []string{"--node-name=node-a", "--path.rootfs", n.Root, "--config.file", n.configFile()}
	return execute(n.t, "", n.inside(slices.Concat([]string{binary}, args, flags)...))
}

// awaitStrayAlone plants a stray, and checks that the static-pod source reports it
// without having been replaced, and concludes nothing from what it cannot see.
func (n node) awaitStrayAlone(a agent) {
	n.t.Helper()
	n.addStray()
	a.await("StaticPodStrayFile")
	for _, f := range a.report().Findings {
		if f.Subject == "staticpod" && !strings.Contains(f.Summary, "earlier history") || f.Problem == "StaticPodStale" || f.Problem == "StaticPodMissing" {
			n.t.Errorf("finding: %+v", f)
		}
	}
}

const noAnswer = "the disk does not answer"

// The agent takes 45 real seconds to give up on a source.
func TestAReadThatBlocksInTheKernelCostsOnlyItsSource(t *testing.T) {
	t.Parallel()
	blocked := func(t *testing.T) (a agent, mend func()) {
		n := newIsolatedNode(t)
		n.addStray()
		a = n.start()
		a.await("StaticPodStrayFile")
		mend = n.hang(n.Path(harness.ManifestDir))
		a.awaitSource("staticpod", model.SourceFailing, "a read that does not return")
		return a, mend
	}

	t.Run("the rest goes on, and it recovers", func(t *testing.T) {
		t.Parallel()
		const probes = `nodediag_probes_total{probe="loopback"}`
		a, mend := blocked(t)
		before := a.metric(probes)
		if blind := a.await("SourceFailing"); blind.Subject != "staticpod" {
			t.Errorf("finding: %+v", blind)
		}
		testenv.Eventually(t, "further probes", func() bool { return a.metric(probes) > before })
		for _, source := range a.report().Sources {
			if (source.State == model.SourceFailing) != (source.Name == "staticpod") {
				t.Errorf("source: %+v", source)
			}
		}
		if _, kept := a.finding("StaticPodStrayFile"); !kept || a.metric(`nodediag_source_up{source="staticpod"}`) != 0 {
			t.Error("the blind source cleared its finding, or is said to be up")
		}
		for _, url := range []string{a.MetricsAddress + "/metrics", a.MetricsAddress + "/healthz", a.DebugAddress + "/debug/findings"} {
			if err := fetch(url); err != nil {
				t.Error(err)
			}
		}

		mend()
		a.awaitSource("staticpod", model.SourceOK, "")
		must(t, os.Remove(a.Path(strayPath)))
		a.awaitQuiet()
	})

	t.Run("SIGTERM ends the agent", func(t *testing.T) {
		t.Parallel()
		a, _ := blocked(t)
		a.await("SourceFailing") // by now its replacement is blocked as well
		giveUp := time.AfterFunc(time.Minute, func() { _ = a.Process.Kill() })
		defer giveUp.Stop()
		if state := a.Stop(syscall.SIGTERM); !state.Success() {
			t.Errorf("it ended with %s", state)
		}
	})
}

func TestAHungStateDirectoryHidesNoStray(t *testing.T) {
	t.Parallel()
	n := newIsolatedNode(t)
	a := n.start()
	a.awaitSource("staticpod", model.SourceOK, "")
	mend := n.hang(n.StateDir())
	must(t, n.Write(manifestPath, harness.Manifest("proxy", "proxy", "--mode=edited")))
	a.awaitSource("staticpod", model.SourceOK, "in memory only: "+noAnswer)
	n.awaitStrayAlone(a)
	mend()
	testenv.Eventually(t, "the edit being saved", func() bool { return strings.Contains(n.manifestHistory(), "--mode=edited") })
}

func (n node) manifestHistory() string {
	content, _ := os.ReadFile(filepath.Join(n.StateDir(), "manifests", "history.json")) // it may not be there yet
	return string(content)
}

func TestAStateDirectoryThatHangsFromTheStartLosesNoManifestHistory(t *testing.T) {
	t.Parallel()
	const etcdPath = harness.ManifestDir + "/etcd.yaml"
	n := newIsolatedNode(t)
	must(t, n.Write(etcdPath, harness.Manifest("etcd", "etcd", "--name=remembered")))
	a := n.start()
	testenv.Eventually(t, "a history", func() bool { return strings.Contains(n.manifestHistory(), "remembered") })
	a.Stop(syscall.SIGTERM)
	must(t, os.Remove(n.Path(etcdPath)))

	mend := n.hang(n.StateDir())
	a = n.start()
	a.awaitSource("history", model.SourceFailing, noAnswer)
	a.awaitSource("staticpod", model.SourceFailing, "earlier history could not be read")
	n.awaitStrayAlone(a)
	mend()
	if missing := a.await("StaticPodMissing"); missing.Subject != etcdPath || !strings.Contains(n.manifestHistory(), "remembered") {
		t.Errorf("finding: %+v, history: %s", missing, n.manifestHistory())
	}
	testenv.Eventually(t, "the agent's unread history being kept", func() bool {
		_, err := os.Stat(filepath.Join(n.StateDir(), "history.json.unreadable"))
		return err == nil
	})

	n.hang(n.StateDir())
	giveUp := time.AfterFunc(time.Minute, func() { _ = a.Process.Kill() })
	defer giveUp.Stop()
	if state := a.Stop(syscall.SIGTERM); !state.Success() {
		t.Errorf("it ended with %s", state)
	}
}

func TestHungLogsHideNoStray(t *testing.T) {
	t.Parallel()
	n := newIsolatedNode(t)
	mend := n.hang(n.Path("/var/log"))
	a := n.start()
	a.awaitSource("staticpod", model.SourceOK, "cannot see in /var/log/pods which versions have started: "+noAnswer)
	n.awaitStrayAlone(a)
	mend()
	testenv.Eventually(t, "the logs being seen", func() bool {
		return !slices.ContainsFunc(a.report().Sources, func(s model.SourceStatus) bool { return strings.Contains(s.Detail, noAnswer) })
	})
}

func TestABundleComesAndNamesWhatHangs(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		dir      string
		hasAgent bool
		lacks    []string
	}{
		"manifests":           {harness.ManifestDir, true, []string{manifestPath + ": " + noAnswer}},
		"manifests, no agent": {harness.ManifestDir, false, []string{"manifests: its first look has not ended"}},
		"logs":                {"/var/log", true, []string{"journal: " + noAnswer, "/var/log/pods: " + noAnswer}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newIsolatedNode(t)
			if c.hasAgent {
				n.start().awaitSource("staticpod", model.SourceOK, "")
			}
			analyze := func() result {
				packed := n.look("bundle", "--debug.socket", n.Socket(), "-").expect(t, 0, "").stdout
				return nodediag(t, packed, "analyze", "-o", "json", "-")
			}
			mend := n.hang(n.Path(c.dir))
			warnings := strings.Join(analyze().report(t).Input.Warnings, "\n")
			for _, part := range c.lacks {
				if !strings.Contains(warnings, "the bundle lacks "+part) {
					t.Errorf("there is no word of %q in %q", part, warnings)
				}
			}
			mend()
			testenv.Eventually(t, "a whole bundle", func() bool { return len(analyze().report(t).Input.Warnings) == 0 })
		})
	}
}

func TestCheckReportsAStuckSourceAsFailing(t *testing.T) {
	t.Parallel()
	n := newIsolatedNode(t)
	n.hang(n.Path(harness.ManifestDir))
	findings := n.look("check", "--output=json").expect(t, 1, "a read that does not return").report(t).Findings
	if len(findings) != 1 || findings[0].Problem != "SourceFailing" || findings[0].Subject != "staticpod" {
		t.Errorf("findings: %+v", findings)
	}
}
