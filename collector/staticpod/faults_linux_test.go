package staticpod

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/internal/host/dirwatch"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestDeniedPermissionFailsAndClearsNothing(t *testing.T) {
	for _, denied := range []string{usualDirectory, "etcd.yaml~"} {
		n := controlPlane(t)
		n.write("etcd.yaml~", podText("etcd"))
		n.pass(time.Second)
		n.must(os.Chmod(filepath.Dir(n.root), 0o755))
		n.must(os.Chmod(n.path(denied), 0))
		n.must(os.Chtimes(n.path(denied), n.now, n.now))
		before := len(sinktest.All[model.Snapshot](n.sink))

		// Root passes every check unless this thread acts as another user on files.
		runtime.LockOSThread()
		n.must(unix.Setfsuid(65534))
		n.pass(time.Minute)
		n.must(unix.Setfsuid(os.Geteuid()))
		runtime.UnlockOSThread()

		n.wantStatus(model.SourceFailing, "permission denied")
		if after := len(sinktest.All[model.Snapshot](n.sink)); after != before {
			t.Errorf("%d snapshots were sent while blind", after-before)
		}
		n.must(os.Chmod(n.path(denied), 0o700))
		n.pass(time.Second)
		n.wantStatus(model.SourceOK, "2 pods")
	}
}

func TestPollsWithoutInotify(t *testing.T) {
	n := controlPlane(t)
	n.source.watcher.Close()
	n.source.watcher = dirwatch.New()
	// Running out of descriptors gives the same EMFILE as running out of instances.
	var limit unix.Rlimit
	n.must(unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	n.must(unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Max: limit.Max}))
	n.source.watch()
	n.must(unix.Setrlimit(unix.RLIMIT_NOFILE, &limit))
	n.sink.Status(n.source.status())
	n.wantStatus(model.SourceOK, "polling: no inotify instance")

	n.pass(time.Second)
	if n.source.unwatched != nil {
		t.Errorf("inotify was not tried again: %v", n.source.unwatched)
	}
}

// floodWhileFrozen stops the process $1, so that nothing reads its inotify queues,
// fills them, and only then changes the manifests. The kernel merges equal events
// in a row, hence two files.
const floodWhileFrozen = `set -e
trap 'kill -CONT $1' EXIT
kill -STOP $1
left=$(cat /proc/sys/fs/inotify/max_queued_events)
while [ $((left -= 1)) -ge 0 ]; do : >.a; : >.b; done
cp etcd.yaml etcd.bak
echo "$2" >kube-apiserver.yaml
rm web.yaml`

func TestAnInotifyOverflowHidesNoChange(t *testing.T) {
	n := newNode(t)
	for _, name := range []string{"etcd", "kube-apiserver", "web"} {
		n.write(name+".yaml", podText(name))
	}
	n.sink = &sinktest.Sink{}
	n.sink.Start(t, New(n.config))
	n.awaitStray(false)
	// The witness gets some of the events that the source gets.
	witness, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	n.must(err)
	defer unix.Close(witness)
	_, err = unix.InotifyAddWatch(witness, n.path(usualDirectory), unix.IN_MODIFY)
	n.must(err)

	flood := exec.CommandContext(t.Context(), "sh", "-c", floodWhileFrozen, "sh", strconv.Itoa(os.Getpid()), podText("kube-apiserver", "--a=2"))
	flood.Dir = n.path(usualDirectory)
	n.must(flood.Run())
	if !endsInOverflow(witness) {
		t.Fatal("the queue did not overflow")
	}
	testenv.Eventually(t, "three events", func() bool { return len(sinktest.All[model.Event](n.sink)) >= 3 })
	n.wantEvents("added etcd.bak", "changed kube-apiserver.yaml", "removed web.yaml")
	n.awaitStray(true)
}

// endsInOverflow empties an inotify queue. An overflow is an event with no name.
func endsInOverflow(fd int) (overflowed bool) {
	buffer := make([]byte, 64<<10)
	for read, err := unix.Read(fd, buffer); err == nil; read, err = unix.Read(fd, buffer) {
		var last unix.InotifyEvent
		_, err := binary.Decode(buffer[read-unix.SizeofInotifyEvent:read], binary.NativeEndian, &last)
		overflowed = err == nil && last.Mask == unix.IN_Q_OVERFLOW
	}
	return overflowed
}

func TestADirectoryDeletedUnderItsMountIsNotTakenForEmpty(t *testing.T) {
	testenv.Root(t)
	n := newNode(t)
	n.write("/host/etcd.yaml", podText("etcd"))
	n.must(os.MkdirAll(n.path(usualDirectory), 0o755))
	// The thread is never unlocked, so it ends with the test and takes the mount along.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		testenv.Missing(t, "cannot make a mount namespace: "+err.Error())
	}
	n.must(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	n.must(unix.Mount(n.path("/host"), n.path(usualDirectory), "", unix.MS_BIND, ""))
	defer func() { n.must(unix.Unmount(n.path(usualDirectory), unix.MNT_DETACH)) }()
	n.start()
	n.remove("/host")
	n.pass(time.Minute)
	n.wantStatus(model.SourceFailing, "mount the parent")
	n.wantAlwaysQuiet()
}
