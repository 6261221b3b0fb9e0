package agent

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// allowLateTimers lets the kernel end each thread's sleeps up to slack late. It
// does nothing in a binary that uses cgo, which only costs CPU time.
func allowLateTimers(slack time.Duration) {
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(slack.Nanoseconds()), 0)
}
