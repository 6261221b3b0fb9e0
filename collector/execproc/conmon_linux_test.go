package execproc

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// crioContainer is a real container under a real conmon, started as CRI-O does.
type crioContainer struct {
	t                          *testing.T
	dir, id, name              string
	conmon, runtime, stateRoot string
	execs                      int
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func processSpec(script string) string {
	return fmt.Sprintf(`{"cwd": "/", "env": ["PATH=/bin"], "user": {"uid": 0, "gid": 0}, "args": ["sh", "-c", %q]}`, script)
}

func startCRIOContainer(t *testing.T, name string) *crioContainer {
	id := make([]byte, 32)
	rand.Read(id)
	c := &crioContainer{
		t: t, dir: t.TempDir(), id: hex.EncodeToString(id), name: "k8s_" + name + "_web_shop_" + testPodUID + "_0",
		conmon: testenv.Tool(t, "conmon"), runtime: testenv.Tool(t, "runc"),
	}
	c.stateRoot = "--root=" + filepath.Join(c.dir, "state")
	busybox, err := os.ReadFile(testenv.Tool(t, "busybox"))
	must(t, err)
	bin := filepath.Join(c.dir, "rootfs", "bin")
	must(t, os.MkdirAll(bin, 0o755))
	must(t, os.WriteFile(filepath.Join(bin, "busybox"), busybox, 0o755))
	for _, program := range []string{"sh", "sleep", "setsid"} {
		must(t, os.Symlink("busybox", filepath.Join(bin, program)))
	}
	must(t, os.WriteFile(filepath.Join(c.dir, "config.json"), fmt.Appendf(nil, `{
		"ociVersion": "1.0.2", "root": {"path": "rootfs"}, "process": %s,
		"mounts": [{"destination": "/proc", "type": "proc", "source": "proc"}],
		"linux": {"cgroupsPath": "crio-%s", "namespaces": [{"type": "pid"}, {"type": "mount"}, {"type": "network"}]}}`,
		processSpec("exec sleep 3600"), c.id), 0o600))

	pidFile := filepath.Join(c.dir, "pid")
	monitor := c.startConmon("-b", c.dir, "-u", c.id, "-p", pidFile, "-l", filepath.Join(c.dir, "0.log"), "--exit-dir", c.dir, "--full-attach")
	t.Cleanup(func() {
		if output, err := exec.Command(c.runtime, c.stateRoot, "delete", "--force", c.id).CombinedOutput(); err != nil {
			t.Errorf("deleting the container: %v: %s", err, output)
		}
		_ = monitor.Wait() // It exits as the container did.
	})
	testenv.Eventually(t, "the container", func() bool { _, err := os.Stat(pidFile); return err == nil })
	if output, err := exec.Command(c.runtime, c.stateRoot, "start", c.id).CombinedOutput(); err != nil {
		t.Fatalf("starting the container: %v: %s", err, output)
	}
	return c
}

func (c *crioContainer) startConmon(flags ...string) *exec.Cmd {
	cmd := exec.Command(c.conmon, append([]string{
		"-c", c.id, "-n", c.name, "-r", c.runtime, "--socket-dir-path", c.dir, "--log-level", "info", "--sync", "--runtime-arg", c.stateRoot,
	}, flags...)...)
	cmd.Dir = c.dir
	must(c.t, cmd.Start())
	return cmd
}

// execSync returns conmon, and the file in which the runtime puts the command's PID.
func (c *crioContainer) execSync(script string, flags ...string) (conmon *exec.Cmd, pidFile string) {
	c.execs++
	base := filepath.Join(c.dir, fmt.Sprint("exec-", c.execs))
	must(c.t, os.WriteFile(base+".json", []byte(processSpec(script)), 0o600))
	conmon = c.startConmon(append([]string{"-p", base + ".pid", "-e", "-l", base + ".log", "--exec-process-spec", base + ".json"}, flags...)...)
	c.t.Cleanup(func() {
		// Both fail if it has ended. Told to stop, conmon ends its command first.
		_ = conmon.Process.Signal(syscall.SIGCONT)
		_ = conmon.Process.Signal(syscall.SIGTERM)
		_ = conmon.Wait()
	})
	return conmon, base + ".pid"
}

func TestRealConmon(t *testing.T) {
	testenv.Root(t)
	t.Parallel()
	var (
		sink sinktest.Sink
		view atomic.Pointer[[]model.ExecProcess]
	)
	stopped, escaping := startCRIOContainer(t, "stopped"), startCRIOContainer(t, "escaping")
	killed, healthy := startCRIOContainer(t, "killed"), startCRIOContainer(t, "healthy")
	sink.Start(t, New(Config{Root: hostfs.Root(t.TempDir()), Publish: func(p []model.ExecProcess) { view.Store(&p) }}))
	summary := func(c *crioContainer) (summary string) {
		for _, snapshot := range sinktest.All[model.Snapshot](&sink) {
			for _, s := range snapshot.Symptoms {
				if s.Container.ID == c.id {
					summary = s.Summary
				}
			}
		}
		return summary
	}

	healthy.execSync("sleep 600; :")
	healthy.execSync("exit 1", "-T", "1")
	frozen, pidFile := stopped.execSync("sleep 601; :", "-T", "3")
	testenv.Eventually(t, "the probe", func() bool { _, err := os.Stat(pidFile); return err == nil })
	must(t, frozen.Process.Signal(syscall.SIGSTOP))
	// Like the kubelet, go on probing.
	testenv.Eventually(t, "the timeouts", func() bool {
		first, _ := killed.execSync("sleep 602", "-T", "3")
		second, _ := escaping.execSync("setsid sleep 603 <&- >&- 2>&- & wait", "-T", "3")
		_, _ = first.Wait(), second.Wait() // They exit as their commands did.
		return summary(killed) != "" && summary(escaping) != "" && summary(stopped) != ""
	})

	for c, want := range map[*crioContainer][]string{
		stopped:  {"shop/web/stopped", "timeout of 3s", fmt.Sprintf("its conmon (PID %d) was stopped", frozen.Process.Pid)},
		killed:   {"shop/web/killed", "ran until its timeout of 3s"},
		escaping: {"shop/web/escaping", "killed at its timeout of 3s, but its sleep (PID "},
	} {
		for _, words := range want {
			if !strings.Contains(summary(c), words) {
				t.Errorf("%q is not in %q", words, summary(c))
			}
		}
	}
	if got := summary(healthy); got != "" {
		t.Errorf("false alarm: %s", got)
	}
	isHook := func(p model.ExecProcess) bool {
		return p.Container == "shop/web/healthy" && p.Kind == kindHook && p.Command == "sh -c 'sleep 600; :'" && !p.Hung
	}
	if !slices.ContainsFunc(*view.Load(), isHook) {
		t.Errorf("the hook is not among %+v", *view.Load())
	}
}
