//go:build e2e

package e2e

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

// These tests compile a great deal, so they run before the parallel ones start
// and do not disturb their timings.

const testVersion = "v0.0.1-e2e"

func in(dir string, command *exec.Cmd, environment ...string) *exec.Cmd {
	command.Dir, command.Env = dir, append(os.Environ(), environment...)
	return command
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return run(t, exec.Command("go", "env", name))
}

// checkProgram runs the agent, by the given command, outside the checkout.
func checkProgram(t *testing.T, command ...string) {
	t.Helper()
	for argument, want := range map[string]string{"--version": testVersion, "explain": string("StaticPodStrayFile")} {
		text, err := in(t.TempDir(), exec.Command(command[0], append(command[1:], argument)...)).CombinedOutput()
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("nodediag %s does not say %s (error: %v):\n%s", argument, want, err, text)
		}
	}
}

// unpackRelease makes this machine's archive and returns its unpacked directory.
func unpackRelease(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, exec.Command("make", "-C", repository, "dist", "VERSION="+testVersion, "DIST="+dir, "PLATFORMS=linux/"+runtime.GOARCH))
	run(t, in(dir, exec.Command("sha256sum", "--check", "--strict", "SHA256SUMS")))
	name := "nodediag-" + testVersion + "-linux-" + runtime.GOARCH
	run(t, in(dir, exec.Command("tar", "xf", name+".tar.gz")))
	return filepath.Join(dir, name)
}

func TestArchive(t *testing.T) {
	skipInShortRun(t)
	release := unpackRelease(t)
	checkProgram(t, filepath.Join(release, "nodediag"))
	for file, want := range map[string]string{"sbom.cdx.json": testVersion, "THIRD-PARTY-NOTICES.txt": "sirupsen/logrus", "manifests/helm/nodediag/files/rules.yaml": "groups:"} {
		if !strings.Contains(readFile(t, filepath.Join(release, file)), want) {
			t.Errorf("%s lacks %s", file, want)
		}
	}
}

// TestGoInstall installs the last commit, with git sent to a local clone and
// every other module taken from the module cache.
func TestGoInstall(t *testing.T) {
	skipInShortRun(t)
	const module = "github.com/nodediag/nodediag"
	dir := t.TempDir()
	run(t, in(repository, exec.Command("go", "mod", "download")))
	run(t, exec.Command("git", "clone", "--quiet", "--bare", repository, dir+"/origin"))
	run(t, exec.Command("git", "-C", dir+"/origin", "tag", testVersion))
	run(t, in(dir, exec.Command("go", "install", "-trimpath", module+"/cmd/nodediag@"+testVersion),
		"CGO_ENABLED=0", "GOBIN="+dir, "GOMODCACHE="+dir+"/modules", "GOFLAGS=-modcacherw",
		"GOPROXY=file://"+goEnv(t, "GOMODCACHE")+"/cache/download", "GONOPROXY="+module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+dir+"/origin.insteadOf", "GIT_CONFIG_VALUE_0=https://"+module))
	checkProgram(t, dir+"/nodediag")
}

// TestImage builds the Dockerfile with no registry. The builder image is a shell
// and CA certificates, with this machine's Go and its caches mounted in.
func TestImage(t *testing.T) {
	skipInShortRun(t)
	testenv.Root(t)
	dir := t.TempDir()
	t.Setenv("BUILDAH_ISOLATION", "chroot")
	prefix := []string{testenv.Tool(t, "buildah"), "--root", dir + "/storage", "--runroot", dir + "/run", "--storage-driver", "vfs"}
	buildah := func(args ...string) string {
		t.Helper()
		return run(t, in(repository, exec.Command(prefix[0], append(prefix[1:], args...)...)))
	}
	run(t, in(repository, exec.Command("go", "mod", "download")))
	builder := buildah("from", "scratch")
	buildah("copy", builder, testenv.Tool(t, "busybox"), "/bin/sh")
	buildah("copy", builder, "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/certs/")
	buildah("config", "--env", "PATH=/usr/local/go/bin", "--env", "GOMODCACHE=/modules", "--env", "GOCACHE=/cache",
		"--env", "GOTMPDIR=/", "--env", "GOPROXY=off", builder)
	buildah("commit", builder, "localhost/builder")

	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		image := "localhost/nodediag:" + arch
		flags := fmt.Sprintf("--pull-never --platform linux/%s --volume %s:/usr/local/go:ro --volume %s:/modules --volume %s:/cache",
			arch, goEnv(t, "GOROOT"), goEnv(t, "GOMODCACHE"), goEnv(t, "GOCACHE"))
		run(t, in(repository, exec.Command("make", "image", "IMAGE="+image, "VERSION="+testVersion, "IMAGE_FLAGS="+flags,
			"IMAGE_BUILDER="+strings.Join(prefix, " "), "BUILDER_IMAGE=localhost/builder")))
		config := buildah("inspect", "--type", "image", "--format", "{{.OCIv1.Architecture}} {{.OCIv1.Config.Entrypoint}}", image)
		if want := arch + " [/usr/local/bin/nodediag]"; config != want {
			t.Errorf("the image is %q, want %q", config, want)
		}
		root := buildah("mount", buildah("from", "--pull-never", "--arch", arch, image))
		program, err := elf.Open(root + "/usr/local/bin/nodediag")
		must(t, err)
		program.Close()
		if program.Machine != machine {
			t.Errorf("the %s image holds a program for %s", arch, program.Machine)
		}
		if arch == runtime.GOARCH {
			checkProgram(t, "chroot", root, "/usr/local/bin/nodediag")
		}
	}
}

// TestSystemdUnit installs the archive as docs/install.md says to.
func TestSystemdUnit(t *testing.T) {
	skipInShortRun(t)
	release := unpackRelease(t)
	t.Parallel()
	node := bootControlPlane(t)
	must(t, os.CopyFS(node.path("/root/release"), os.DirFS(release)))
	// The start returns only once the agent has told systemd that it is ready.
	node.shell(`cd /root/release
		install -m 755 nodediag /usr/local/bin/
		install -m 644 nodediag.service /etc/systemd/system/
		echo NODEDIAG_ARGS=--kubeconfig=/etc/kubernetes/kubelet.conf >/etc/default/nodediag
		systemd-analyze verify nodediag.service
		systemctl start nodediag`)
	agent := node.attach()
	node.shell("systemctl reload nodediag")
	time.Sleep(70 * time.Second) // longer than WatchdogSec
	agent.checkNoTrouble()
	if pid := agent.currentPID(); pid != agent.pid {
		t.Fatalf("a healthy agent was process %q and is now %q", agent.pid, pid)
	}

	began := node.inject("kubelet-stop")
	agent.awaitChange(began, "KubeletDown", leads("KubeletDown"))
	node.shell("kill -STOP " + agent.pid)
	await(t, "systemd's watchdog replacing a frozen agent", func() bool {
		pid := agent.currentPID()
		return pid != "" && pid != agent.pid
	})
	await(t, "KubeletDown from nodediag status", func() bool {
		return strings.Contains(node.tryShell("nodediag status || true"), string("KubeletDown"))
	})
}
