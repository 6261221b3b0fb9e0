package host

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

func TestPodLogDirs(t *testing.T) {
	root := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	want := func(dirs ...string) {
		t.Helper()
		if got := New(Config{Root: hostfs.Root(root)}).PodLogDirs(); !slices.Equal(got, dirs) {
			t.Fatalf("got %q, want %q", got, dirs)
		}
	}
	link := func(name, target string, second int64) {
		name = filepath.Join(root, ContainerLinksDir, name)
		must(os.Symlink(target, name))
		must(unix.Lutimes(name, []unix.Timeval{{Sec: second}, {Sec: second}}))
	}
	for _, dir := range []string{ContainerLinksDir, DefaultPodLogsDir, "var/lib/kubelet"} {
		must(os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	want("/var/log/pods")

	must(os.WriteFile(filepath.Join(root, "var/lib/kubelet/config.yaml"), []byte("podLogsDir: /data/pods/\n"), 0o644))
	want("/data/pods")

	link("a.log", "/var/log/pods/ns_a_1/c/0.log", 100)
	link("junk.log", "/var/lib/docker/containers/a/a-json.log", 300)
	want("/var/log/pods", "/data/pods")

	link("b.log", "/data/pods/ns_b_2/c/0.log", 200)
	want("/data/pods", "/var/log/pods")

	must(os.RemoveAll(filepath.Join(root, "var/lib/kubelet")))
	want("/data/pods", "/var/log/pods")

	must(os.Mkdir(filepath.Join(root, "data"), 0o755))
	must(os.Symlink("/var/log/pods", filepath.Join(root, "data/pods")))
	want("/data/pods")
}
