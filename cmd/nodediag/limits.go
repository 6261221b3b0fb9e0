package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// memoryLimit leaves room for the binary's own pages within the pod's 128 MiB.
const memoryLimit = 80 << 20

// limitMemory makes the garbage collector work harder near the limit, so that
// garbage alone never gets the process killed.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}

// tuneForIdling suits a process that mostly waits. With more than one processor each of its
// short tasks would wake further threads. Once it has loaded its packs and read the logs' backlog,
// it makes so little garbage that collecting early costs little.
func tuneForIdling() {
	const startUp, gcPercent = 5 * time.Second, 40
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		time.AfterFunc(startUp, func() {
			debug.SetGCPercent(gcPercent)
			debug.FreeOSMemory()
		})
	}
}
