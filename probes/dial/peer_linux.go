package dial

import (
	"net"
	"syscall"
)

// listenerPID returns the process that listens at the other end of a Unix
// socket, or 0. The kernel answers also when that process is frozen.
func listenerPID(conn net.Conn) (pid int) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return 0
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // A failure leaves the PID unknown.
			if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}
