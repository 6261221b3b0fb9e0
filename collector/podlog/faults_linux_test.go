package podlog

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/internal/model"
)

func TestDeniedPermissionFailsAndLosesNothing(t *testing.T) {
	for _, denied := range []string{"/var/log/pods", etcdPod, etcdLog} {
		n := following(t)
		n.log(etcdLog, "second")
		n.must(os.Chmod(filepath.Dir(n.root), 0o755))
		n.must(os.Chmod(n.path(denied), 0))

		// Root passes every check unless this thread acts as another user on files.
		runtime.LockOSThread()
		n.must(unix.Setfsuid(65534))
		n.startPods()
		n.look()
		n.must(unix.Setfsuid(os.Geteuid()))
		runtime.UnlockOSThread()
		n.wantStatus(model.SourceFailing, denied+": permission denied")

		n.must(os.Chmod(n.path(denied), 0o700))
		n.wantLines("second")
		n.wantStarts("etcd 0")
		n.wantStatus(model.SourceOK, "reading 1 log,")
	}
}

func TestPollsWithoutInotify(t *testing.T) {
	n := following(t)
	n.pods.notifier.close()
	n.pods.notifier.fd = -1 // every new watch now fails
	// A sweep finds that out, and from then on every step looks.
	for i, wait := range []time.Duration{sweepInterval, readInterval} {
		n.log(fmt.Sprintf("%s/etcd/%d.log", etcdPod, i+1), "found")
		n.now = n.now.Add(wait)
		n.pods.step(n.now, false)
		if got := len(n.sink.Lines()); got != i+2 {
			t.Fatalf("%d lines after %d restarts", got, i+1)
		}
	}
	n.wantStatus(model.SourceOK, "polling: no inotify watch")
}
