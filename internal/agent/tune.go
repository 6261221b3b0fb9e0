package agent

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/nodediag/nodediag/internal/resident"
)

// TuneRuntime sizes the Go runtime for a small, mostly idle process, unless the
// environment says otherwise, and has the process give back what it used only
// to start or for a rare request.
func TuneRuntime() {
	const (
		// On a node with a hundred cores, each would cost caches and GC workers.
		maxThreads = 2
		gcPercent  = 50
		// By the first release every source has started.
		firstRelease, releaseInterval = 5 * time.Second, 10 * time.Minute
	)
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxThreads))
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	go func() {
		for time.Sleep(firstRelease); ; time.Sleep(releaseInterval) {
			resident.Release()
		}
	}()
}
