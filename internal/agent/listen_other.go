//go:build !linux

package agent

import "net"

func listenWithoutLoopback(address string) (net.Listener, error) { return net.Listen("tcp", address) }
