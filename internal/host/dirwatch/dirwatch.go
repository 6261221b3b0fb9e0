// Package dirwatch says when directories may have changed. It is only a way to
// look sooner: inotify loses events and watches, so callers also rescan on a
// timer, and a watcher that cannot get inotify simply stays silent.
package dirwatch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// Watcher watches a changing set of directories. Its methods belong to one
// goroutine.
type Watcher struct {
	changed chan struct{}
	notify  *fsnotify.Watcher
	watched map[string]fs.FileInfo
	drained sync.WaitGroup
	// overflowed says that the kernel has dropped events since the last Watch.
	overflowed atomic.Bool
}

// New returns a watcher that watches nothing yet.
func New() *Watcher {
	return &Watcher{changed: make(chan struct{}, 1), watched: map[string]fs.FileInfo{}}
}

// Changed delivers one value for any number of events since the last.
func (w *Watcher) Changed() <-chan struct{} { return w.changed }

// Watch makes dirs the watched set. Call it before every scan: it picks up
// directories that were replaced or have appeared, and retries inotify. An error
// means that changes may go unannounced, so the caller should scan more often.
func (w *Watcher) Watch(dirs ...string) error {
	if w.notify == nil {
		notify, err := fsnotify.NewWatcher()
		if err != nil {
			return fmt.Errorf("no inotify instance: %w", err)
		}
		w.notify = notify
		w.drained.Go(func() { w.drain(notify) })
	}
	current := make(map[string]fs.FileInfo, len(dirs))
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil {
			current[dir] = info
		}
	}
	// The kernel reuses inode numbers, so a watch must also still be alive. After
	// an overflow that is unknown: the word of its end may have been dropped.
	alive, overflowed := w.notify.WatchList(), w.overflowed.Swap(false)
	for dir, before := range w.watched {
		isAlive := !overflowed && slices.Contains(alive, dir)
		if now, wanted := current[dir]; !wanted || !isAlive || !os.SameFile(before, now) {
			_ = w.notify.Remove(dir) // fails if the watch ended with its directory
			delete(w.watched, dir)
		}
	}
	var failure error
	for dir, info := range current {
		if _, ok := w.watched[dir]; ok {
			continue
		}
		if err := w.notify.Add(dir); err == nil {
			w.watched[dir] = info
		} else if !errors.Is(err, fs.ErrNotExist) {
			failure = fmt.Errorf("no inotify watch: %w", err)
		}
	}
	return failure
}

// drain treats an error as a change: after an overflow, anything may have happened.
func (w *Watcher) drain(notify *fsnotify.Watcher) {
	for open := true; open; {
		var err error
		select {
		case _, open = <-notify.Events:
		case err, open = <-notify.Errors:
		}
		if errors.Is(err, fsnotify.ErrEventOverflow) {
			w.overflowed.Store(true)
		}
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
}

// Close releases the inotify instance.
func (w *Watcher) Close() {
	if w.notify != nil {
		_ = w.notify.Close() // nothing was written, so nothing can be lost
		w.drained.Wait()
	}
}
