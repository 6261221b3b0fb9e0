//go:build !linux

package probes

import "net"

func listenerPID(net.Conn) int { return 0 }
