package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/sleep"
)

const (
	// stateLimit is how long the agent waits for the lock, or for the copy of its settings.
	stateLimit = 2 * time.Second
	lockPeriod = 10 * time.Second
)

var errStateInUse = errors.New("another agent is already running")

// stateLock keeps two agents from overwriting each other's history. It locks the
// directory itself, which needs no writable disk and leaves nothing after a crash.
type stateLock struct {
	// dir is empty if there is no state.
	dir  string
	held atomic.Pointer[os.File]
	gate blocking.Gate
}

// take fails only if another agent has the directory. Trouble with the disk is
// for the history to report, and keep tries again.
func (l *stateLock) take() error {
	if l.dir != "" && errors.Is(blocking.Do(&l.gate, stateLimit, l.lock), syscall.EWOULDBLOCK) {
		return fmt.Errorf("--state.dir: %w on %s; run either the DaemonSet or the systemd unit, or give this one a directory of its own", errStateInUse, l.dir)
	}
	return nil
}

// await is take, with time for a standby to give way.
func (l *stateLock) await(ctx context.Context) error {
	for began := time.Now(); ; {
		if err := l.take(); err == nil || time.Since(began) > handOverLimit || !sleep.For(ctx, claimPeriod/10) {
			return err
		}
	}
}

func (l *stateLock) lock() error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	dir, err := os.Open(l.dir)
	if err != nil {
		return err
	}
	if held := l.held.Load(); held != nil && isSameFile(held, dir) {
		return dir.Close()
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return errors.Join(err, dir.Close())
	}
	if old := l.held.Swap(dir); old != nil {
		return old.Close()
	}
	return nil
}

func isSameFile(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	// In doubt it is the same: a second lock on it would be refused as another agent's.
	return firstErr != nil || secondErr != nil || os.SameFile(first, second)
}

// keep takes the lock once a dead disk answers, and again if the directory is replaced.
func (l *stateLock) keep(ctx context.Context) error {
	for sleep.For(ctx, sleep.Aligned(lockPeriod)) {
		if err := l.take(); err != nil {
			return err
		}
	}
	return nil
}

func (l *stateLock) release() {
	if held := l.held.Swap(nil); held != nil {
		_ = blocking.Do(new(blocking.Gate), stateLimit, held.Close) // The exit releases it in any case.
	}
}
