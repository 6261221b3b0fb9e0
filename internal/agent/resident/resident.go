// Package resident keeps the process's resident size near its working set.
package resident

import "runtime/debug"

// Release returns the heap's free pages to the kernel, and unmaps the pages of
// the binary. Starting touches most of those once: every library's
// initialisation, and the tables that unwind its stacks.
//
// They stay in the page cache, so the ones in use come back without a disk read.
func Release() {
	debug.FreeOSMemory()
	unmapBinary()
}
