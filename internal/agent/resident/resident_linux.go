package resident

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

type span struct{ start, end uintptr }

// unmapBinary does nothing where it is not allowed to: that only costs memory.
func unmapBinary() {
	binary, err := os.Readlink("/proc/self/exe")
	if err != nil {
		return
	}
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, s := range unchangedSpans(string(smaps), binary) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, s.start, s.end-s.start, unix.MADV_DONTNEED)
	}
}

// unchangedSpans lists the mappings of file that are, and will stay, exact copies
// of it. Being read-only is not enough: a dynamic linker relocates pages before it
// protects them, and a debugger writes breakpoints.
func unchangedSpans(smaps, file string) (spans []span) {
	var current span
	candidate := false
	for line := range strings.Lines(smaps) {
		name, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch {
		case !strings.HasSuffix(name, ":"):
			_, err := fmt.Sscanf(name, "%x-%x", &current.start, &current.end)
			candidate = err == nil && strings.HasPrefix(rest, "r-") && strings.HasSuffix(rest, " "+file)
		case name == "Anonymous:" || name == "Swap:":
			// The kernel lists Swap after Anonymous.
			candidate = candidate && strings.TrimSpace(rest) == "0 kB"
			if candidate && name == "Swap:" {
				spans = append(spans, current)
			}
		}
	}
	return spans
}
