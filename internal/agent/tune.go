package agent

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/nodediag/nodediag/internal/agent/resident"
)

// TuneRuntime sizes the Go runtime for a small, mostly idle process, unless the
// environment says otherwise, and has the process give back what it used only
// to start or for a rare request.
func TuneRuntime() {
	const (
		// On a node with a hundred cores, each would cost caches and GC workers.
		maxThreads = 2
		// A backlog is read at the start, when memory buys the most CPU time.
		startingGCPercent, gcPercent = 150, 50
		// By the first release every source has started.
		firstRelease, releaseInterval = 5 * time.Second, 10 * time.Minute
		// Whenever anything runs, the runtime's monitor thread wakes every 20 µs, which
		// would be a quarter of the idle CPU time.
		timerSlack = 2 * time.Millisecond
	)
	allowLateTimers(timerSlack)
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxThreads))
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(80 << 20) // the pod has 128 MiB
	}
	setGCPercent := func(percent int) {
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(percent)
		}
	}
	setGCPercent(startingGCPercent)
	go func() {
		time.Sleep(firstRelease)
		for setGCPercent(gcPercent); ; time.Sleep(releaseInterval) {
			resident.Release()
		}
	}()
}
