package agent

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func TestLogsAreReadWhereTheyAreOrMissed(t *testing.T) {
	n := newNode(t, "")
	podLog := "/data/pods/kube-system_proxy-n1_" + strings.Repeat("a", 32) + "/proxy/0.log"
	must(t, n.Write("/var/lib/kubelet/config.yaml", []byte("podLogsDir: /data/pods\n")))
	must(t, n.Write(podLog, []byte(time.Now().Format(time.RFC3339Nano)+" stderr F Error: unknown flag: --mode\n")))
	must(t, n.Write("/var/log/messages", []byte(time.Now().Format(time.Stamp)+" n1 kernel: EXT4-fs (vda1): Remounting filesystem read-only\n")))
	// An empty /proc, so that the test does not depend on how long this machine has been up.
	a := n.start("--path.procfs=" + t.TempDir())
	a.await("FilesystemReadOnly")
	a.awaitSource("podlog", model.SourceOK, "reading 1 log")

	must(t, os.RemoveAll(n.Path("/data")))
	must(t, os.Remove(n.Path("/var/log/messages")))
	a.awaitSource("podlog", model.SourceFailing, "podLogsDir is /data/pods")
	a.awaitSource("journal", model.SourceFailing, "nothing writes")
}
