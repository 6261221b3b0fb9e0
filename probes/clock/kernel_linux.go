package clock

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

func readClock() (reading, error) {
	var state unix.Timex // With no mode set, the call only reads.
	if _, err := unix.Adjtimex(&state); err != nil {
		return reading{}, fmt.Errorf("adjtimex: %w", err)
	}
	var uptime unix.Timespec
	err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	return reading{
		wall: time.Now().Round(0), uptime: time.Duration(uptime.Nano()),
		synchronised: state.Status&unix.STA_UNSYNC == 0, maxError: time.Duration(state.Maxerror) * time.Microsecond,
	}, err
}
