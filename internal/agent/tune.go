package agent

import (
	"os"
	"runtime"
	"runtime/debug"
)

// TuneRuntime sizes the Go runtime for a small, mostly idle process, unless the
// environment says otherwise.
func TuneRuntime() {
	const (
		// On a node with a hundred cores, each would cost caches and GC workers.
		maxThreads = 2
		gcPercent  = 50
	)
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxThreads))
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
