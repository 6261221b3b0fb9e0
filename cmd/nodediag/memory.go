package main

import (
	"os"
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
