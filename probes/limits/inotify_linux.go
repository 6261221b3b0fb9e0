package limits

import (
	"errors"

	"golang.org/x/sys/unix"
)

// tryInotify says which of the two limits is reached: "instances", "watches" or neither.
func tryInotify() (exhausted string) {
	instance, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if errors.Is(err, unix.EMFILE) {
		return "instances"
	} else if err != nil {
		return ""
	}
	defer unix.Close(instance)
	if _, err := unix.InotifyAddWatch(instance, "/", unix.IN_DELETE_SELF); errors.Is(err, unix.ENOSPC) {
		return "watches"
	}
	return ""
}
