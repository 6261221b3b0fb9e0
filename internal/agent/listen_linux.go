package agent

import (
	"context"
	"errors"
	"net"
	"syscall"
)

// listenWithoutLoopback can bind 127.0.0.1 while lo has lost that address. The
// agent must start on such a node, since that is an outage it reports.
func listenWithoutLoopback(address string) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, resolved string, conn syscall.RawConn) error {
		host, _, _ := net.SplitHostPort(resolved)
		if !net.ParseIP(host).IsLoopback() {
			return nil
		}
		var optionError error
		err := conn.Control(func(fd uintptr) {
			optionError = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, syscall.IP_FREEBIND, 1)
		})
		return errors.Join(err, optionError)
	}}
	return config.Listen(context.Background(), "tcp", address)
}
