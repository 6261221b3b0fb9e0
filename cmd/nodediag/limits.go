package main

import (
	"os"
	"runtime"
	"runtime/debug"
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
// short tasks would wake further threads, and it makes so little garbage that collecting early costs little.
func tuneForIdling() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
}
