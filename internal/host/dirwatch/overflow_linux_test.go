package dirwatch

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/fsnotify/fsnotify"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestADirectoryReplacedDuringAnOverflowIsWatchedAgain(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(err)
	queueLength, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	must(err)

	// An instance that Watch has not made is not drained, so its queue fills.
	w := New()
	w.notify, err = fsnotify.NewWatcher()
	must(err)
	defer w.Close()
	dir := filepath.Join(t.TempDir(), "manifests")
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	must(errors.Join(os.Mkdir(dir, 0o700), w.Watch(dir), os.WriteFile(a, nil, 0o600)))
	const readAhead, eventsPerRound = 4096, 4
	for range (queueLength+readAhead)/eventsPerRound + 1 {
		must(errors.Join(os.Rename(a, b), os.Rename(b, a)))
	}
	// The end of the watch goes untold, and ext4 gives the new directory the old inode.
	must(errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)))

	w.drained.Go(func() { w.drain(w.notify) })
	testenv.Eventually(t, "the overflow", w.overflowed.Load)
	must(w.Watch(dir))
	// Two announcements may be left from before.
	announced := 0
	testenv.Eventually(t, "changes in the new directory", func() bool {
		must(os.WriteFile(a, []byte("a"), 0o600))
		select {
		case <-w.Changed():
			announced++
		default:
		}
		return announced > 2
	})
}
