//go:build !linux

package dial

import "net"

func listenerPID(net.Conn) int { return 0 }
