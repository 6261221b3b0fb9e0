package staticpod

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

func TestAVanishedDirectoryIsFailingUntilItIsMadeAgain(t *testing.T) {
	n := newNode(t)
	n.write("web.yaml", podText("web"))
	n.start()
	n.remove(usualDirectory)
	n.pass(2 * noteFor)
	n.start()
	n.wantStatus(model.SourceFailing, "though the node had static pods")
	n.must(os.Mkdir(n.path(usualDirectory), 0o700))
	n.pass(time.Minute)
	n.wantStatus(model.SourceOK, "0 pods")
}

func TestNoDirectoryIsNotAbsentWhereThereMustBeOne(t *testing.T) {
	n := newNode(t)
	n.startPod("web", "fa104c77-d70e-4cb9-aaf0-93f84169749f")
	n.start()
	n.wantStatus(model.SourceAbsent, "there is no")
	n.startPod("etcd", "0")
	n.pass(time.Minute)
	n.wantStatus(model.SourceFailing, "holds the logs of static pods")

	n = newNode(t)
	n.write("/etc/kubernetes/kubelet.conf", "staticPodPath: /srv/pods\n")
	n.start()
	n.mountOnlyEtc()
	n.pass(time.Minute)
	n.wantStatus(model.SourceFailing, "not mounted")
}

func TestALostKubeletConfigurationDoesNotMoveTheDirectory(t *testing.T) {
	n := newNode(t)
	n.write("/var/lib/kubelet/config.yaml", "staticPodPath: /srv/pods\n")
	n.write("/srv/pods/etcd.yaml", podText("etcd"))
	n.start()
	n.remove("/var/lib/kubelet")
	n.pass(3 * time.Minute)
	n.wantStatus(model.SourceOK, "1 pod in /srv/pods")
}

func TestAFileThatIsNoLongerExaminedKeepsItsFinding(t *testing.T) {
	n := controlPlane(t)
	broken := podText("etcd", "--a", "=2")
	n.write("etcd.yaml", broken)
	n.pass(time.Second)
	n.write("etcd.yaml", strings.Repeat("#\n", manifest.MaxSize)+broken)
	n.pass(time.Minute)
	n.wantStatus(model.SourceFailing, "too large")
	n.wantSymptoms("BadCommand critical etcd.yaml")
	n.write("etcd.yaml", podText("etcd", "--a=1"))
	n.pass(time.Second)
	n.wantSymptoms()
}

func TestLargeFilesCrowdOutNoManifestAndAreReadWhenThereIsRoom(t *testing.T) {
	n := newNode(t)
	const count = 6
	for i := range count {
		n.write(fmt.Sprintf("a%d.yaml", i), podText(fmt.Sprint("a", i))+strings.Repeat("#", manifest.MaxSize*9/10))
	}
	n.write("etcd.yaml", podText("etcd", "--a", "=2"))
	n.start()
	n.wantStatus(model.SourceFailing, "beyond the limit of 8 MiB")
	n.wantSymptoms("BadCommand critical etcd.yaml")
	n.remove("a0.yaml")
	n.remove("a1.yaml")
	n.pass(5 * time.Second)
	n.wantStatus(model.SourceOK, "5 pods")
}

func TestAFloodWhileTheAgentWasDownHidesNoManifest(t *testing.T) {
	n := controlPlane(t)
	n.stop()
	for i := range 2 * maxFiles {
		n.must(os.Mkdir(n.path(fmt.Sprint(i)), 0o700))
	}
	n.start()
	n.pass(10 * time.Second)
	n.wantStatus(model.SourceFailing, "2002 entries beyond the limit")
	n.wantAlwaysQuiet()
}

// BenchmarkFullDirectory reports the heap that maxFiles files leave in use.
func BenchmarkFullDirectory(b *testing.B) {
	for name, text := range map[string]string{
		"small":   podText("web"),
		"1 MiB":   podText("web") + strings.Repeat("#", manifest.MaxSize-1000),
		"flags":   podText("web") + strings.Repeat("    - --a\n", 6000),
		"aliases": podText("web", "&a --a="+strings.Repeat("x", 3000)) + strings.Repeat("    - *a\n", 300),
	} {
		b.Run(name, func(b *testing.B) {
			n := newNode(b)
			n.write("/original", text)
			n.must(os.MkdirAll(n.path(usualDirectory), 0o700))
			for i := range maxFiles {
				n.must(os.Link(n.path("/original"), n.path(fmt.Sprintf("%d.yaml", i))))
			}
			for b.Loop() {
				n.start()
			}
			runtime.GC()
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
		})
	}
}

func TestAChangeOfPodLogsDirIsFollowed(t *testing.T) {
	n := controlPlane(t)
	n.write("/var/lib/kubelet/config.yaml", "podLogsDir: /data/pods\n")
	n.pass(3 * time.Minute)
	if n.source.podLogs != "/data/pods" {
		t.Errorf("it looks in %s", n.source.podLogs)
	}
}
