package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/test/harness"
	"github.com/nodediag/nodediag/test/harness/journaltest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

// BenchmarkLimits gives every source nearly as much as docs/sources.md allows, all
// at once, and asks for a bundle on top.
func BenchmarkLimits(b *testing.B) {
	const (
		journalFiles, messageBytes    = 1990, 1<<20 - 1024
		openLogs, lineBytes, logLines = 500, 64<<10 - 1024, 4
		containers, manifests         = 4900, 1500
	)
	n := newNode(b, shortTempDir(b), usualContainers)
	line := crashLoop()
	for i := range journalFiles {
		messages := []journaltest.Entry{journaltest.Service(time.Now(), "kubelet", line(i))}
		if i%100 == 0 {
			messages = append(messages, journaltest.Service(time.Now(), "kubelet", strings.Repeat("x", messageBytes)))
		}
		path := filepath.Join(n.Path(journaltest.PersistentDir), fmt.Sprintf("system@%d.journal", i))
		journaltest.Write(b, path, slices.Values(messages))
		// Each file would otherwise take 8 MiB of disk.
		must(b, exec.Command(testenv.Tool(b, "fallocate"), "--dig-holes", path).Run())
	}
	longLines := strings.Repeat(criLine(logLine{at: time.Now().UTC(), message: strings.Repeat("x", lineBytes)}), logLines)
	for i := usualContainers; i < containers; i++ {
		p, content := podNumber(i), ""
		if i < usualContainers+openLogs {
			p.namespace, content = "followed", longLines
		}
		n.addPodLog(p, content)
	}
	flags := strings.Fields(strings.Repeat(" --feature=enabled", 30))
	for i := range manifests {
		n.write(fmt.Sprintf("%s/service-%d.yaml", harness.ManifestDir, i), string(harness.Manifest(fmt.Sprint("service-", i), append([]string{"service"}, flags...)...)))
	}

	a := n.start()
	a.await(journalLines, journalFiles, time.Second)
	a.await(`nodediag_source_lines_total{source="podlog"}`, openLogs*logLines, time.Second)
	// A check that looked before the manifests had been read waits half a minute to look again.
	time.Sleep(40 * time.Second)
	a.findings()
	_, err := a.Get("/debug/bundle")
	must(b, err)
	judgeMemory("with every source at its limits, and a bundle", a.stop().peakMiB)
}
