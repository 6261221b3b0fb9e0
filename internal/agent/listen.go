package agent

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/nodediag/nodediag/exporter/debug"
)

// checkAddress accepts what can be listened on, and nothing, which switches it off.
func checkAddress(flag, address string) error {
	if address == "" {
		return nil
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

type server struct {
	name     string
	listener net.Listener
	serve    func(context.Context, net.Listener) error
}

func (a *Agent) listen() ([]server, error) {
	tcp := func(address string) (net.Listener, error) { return net.Listen("tcp", address) }
	var servers []server
	for _, wanted := range []struct {
		name, flag, address string
		listen              func(string) (net.Listener, error)
		serve               func(context.Context, net.Listener) error
	}{
		{"metrics", "--web.listen-address", a.options.WebAddress, tcp, a.metrics.serve},
		{"debug", "--debug.listen-address", a.options.DebugAddress, listenWithoutLoopback, a.debug.Serve},
		{"socket", "--debug.socket", a.options.DebugSocket, debug.ListenSocket, a.debug.Serve},
	} {
		if wanted.address == "" {
			continue
		}
		listener, err := wanted.listen(wanted.address)
		if err != nil {
			for _, s := range servers {
				err = errors.Join(err, s.listener.Close())
			}
			return nil, fmt.Errorf("%s: %w", wanted.flag, err)
		}
		servers = append(servers, server{wanted.name, listener, wanted.serve})
	}
	return servers, nil
}
