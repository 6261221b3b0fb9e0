package podlog

import (
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

// notifier says when entries come or go in some directories. It uses inotify
// directly because fsnotify cannot leave out writes, and would wake the agent for
// every line that is logged.
type notifier struct {
	changed chan struct{}
	fd      int
	events  *os.File
	drained sync.WaitGroup
}

func newNotifier() *notifier { return &notifier{changed: make(chan struct{}, 1)} }

// watch adds a directory, or does nothing if it has it. The watch ends with the directory.
func (n *notifier) watch(dir string) error {
	if n.events == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			return fmt.Errorf("no inotify instance: %w", err)
		}
		n.fd, n.events = fd, os.NewFile(uintptr(fd), "inotify")
		n.drained.Go(n.drain)
	}
	const entries = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ONLYDIR
	if _, err := unix.InotifyAddWatch(n.fd, dir, entries); err != nil && !hostfs.IsMissing(err) {
		return fmt.Errorf("no inotify watch: %w", err)
	}
	return nil
}

// drain does not decode the events: any of them, an overflow too, means "look".
func (n *notifier) drain() {
	var events [4096]byte
	for {
		if _, err := n.events.Read(events[:]); err != nil {
			return
		}
		select {
		case n.changed <- struct{}{}:
		default:
		}
	}
}

func (n *notifier) close() {
	if n.events != nil {
		_ = n.events.Close() // it was only read
		n.drained.Wait()
	}
}
