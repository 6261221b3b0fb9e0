package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/nodediag/nodediag/internal/sleep"
)

// Two agents can share a node if one is a standby. The other claims the node with a shared
// lock on a file beside their socket, which lies in memory and is free after a crash.
const (
	claimPeriod = time.Second
	// handOverLimit is how long a standby may take to stop.
	handOverLimit = 8 * time.Second
	// takeOverAfter leaves the kubelet time to restart the other agent.
	takeOverAfter = 15 * time.Second
)

func claimFile(socket string) string { return socket + ".claim" }

// claim makes a standby give way, until release is called. It is nothing to fail
// over: without it, a standby keeps the state directory and this agent says so.
func claim(socket string) (release func()) {
	if socket == "" || os.MkdirAll(filepath.Dir(socket), 0o755) != nil {
		return func() {}
	}
	// Whoever can open the file can silence a standby.
	file, err := os.OpenFile(claimFile(socket), os.O_RDONLY|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return func() {}
	}
	// A standby holds the lock for a moment each time that it looks.
	for try := 0; try < 20 && syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil; try++ {
		time.Sleep(10 * time.Millisecond)
	}
	return func() { _ = file.Close() } // It was only locked.
}

func isClaimed(socket string) bool {
	file, err := os.Open(claimFile(socket))
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Standby runs an agent whenever no other is on the node, until ctx ends.
func Standby(ctx context.Context, options Options) error {
	for ctx.Err() == nil {
		if !isClaimed(options.DebugSocket) {
			err := runUntilClaimed(ctx, options)
			// An agent that makes no claim may still have the state or the ports.
			if err != nil && !errors.Is(err, errStateInUse) && !errors.Is(err, syscall.EADDRINUSE) {
				return err
			}
		}
		if ctx.Err() == nil {
			options.Logger.Info("Standing by, since another agent runs on this node")
			debug.FreeOSMemory()
		}
		for claimed := time.Now(); time.Since(claimed) < takeOverAfter && sleep.For(ctx, claimPeriod); {
			if isClaimed(options.DebugSocket) {
				claimed = time.Now()
			}
		}
	}
	return nil
}

func runUntilClaimed(ctx context.Context, options Options) error {
	a, err := New(options)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for sleep.For(ctx, sleep.Aligned(claimPeriod)) {
			if isClaimed(options.DebugSocket) {
				stop()
			}
		}
	}()
	return a.Run(ctx)
}
