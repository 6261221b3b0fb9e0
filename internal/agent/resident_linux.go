package agent

import (
	"errors"
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// stayResident keeps each page of the program in memory once it has been used. A node
// that runs short of memory drops such pages first, and the agent would then wait for
// the disk just when it has that to report. It needs IPC_LOCK or a high RLIMIT_MEMLOCK.
func stayResident() error {
	const onFault = 1 // MLOCK_ONFAULT
	program, err := os.Executable()
	if err != nil {
		return err
	}
	self, err := procfs.Self()
	if err != nil {
		return err
	}
	mappings, err := self.ProcMaps()
	for _, m := range mappings {
		if m.Pathname == program {
			if _, _, errno := unix.Syscall(unix.SYS_MLOCK2, m.StartAddr, m.EndAddr-m.StartAddr, onFault); errno != 0 {
				err = errors.Join(err, errno)
			}
		}
	}
	return err
}
