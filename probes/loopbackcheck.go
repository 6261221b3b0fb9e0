package probes

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// quickLimit is ample for a connection that the kernel alone completes.
const quickLimit = 100 * time.Millisecond

// loopbackCheck finds out whether any connection gets through on 127.0.0.1. A
// new port of the agent's own usually shows that. A firewall that allows only
// listed ports blocks it, so then the ports that the node uses are tried.
type loopbackCheck struct {
	// allowed holds the port that last got through in its place, if any did.
	allowed []target
	survey  survey
	kubelet kubeletSurvey
}

// try returns the port that got through, if the new one did not.
func (c *loopbackCheck) try(ctx context.Context, t *trace) (port string, err error) {
	err = t.stage(ctx, stageTCP, selfLimit, func(ctx context.Context) error {
		quick, cancel := context.WithTimeout(ctx, t.config.scaled(quickLimit))
		defer cancel()
		err := c.tryWith(quick, c.allowed)
		if err != nil && kindOf(err) != ownFault {
			err = c.tryWith(ctx, c.usedPorts(t.config))
		}
		return err
	})
	if err == nil && len(c.allowed) > 0 {
		port = c.allowed[0].port()
	}
	return port, err
}

// tryWith tries a new port and the others at once.
func (c *loopbackCheck) tryWith(ctx context.Context, others []target) error {
	errs := make([]error, len(others)+1)
	together(len(errs), func(i int) {
		if i == 0 {
			errs[0] = connectToSelf(ctx, loopbackAddress)
		} else {
			errs[i] = connectOnly(ctx, others[i-1])
		}
	})
	own := errs[0]
	if c.allowed = nil; own == nil || kindOf(own) == ownFault {
		return own
	}
	i := slices.Index(errs[1:], nil)
	// Where packets are dropped, a refusal has come from the port. Where they are
	// rejected, it may be the firewall's.
	if i < 0 && kindOf(own) == timedOut {
		i = slices.IndexFunc(errs[1:], func(err error) bool { return kindOf(err) == refused })
	}
	if i < 0 {
		return own
	}
	c.allowed = others[i : i+1]
	return nil
}

// usedPorts lists the ports that take a connection without logging an error.
func (c *loopbackCheck) usedPorts(config *Config) (ports []target) {
	add := func(port string, secure bool) {
		found := target{address: net.JoinHostPort(loopbackAddress, port), secure: secure}
		if isPort(port) && !slices.ContainsFunc(ports, func(t target) bool { return t.address == found.address }) {
			ports = append(ports, found)
		}
	}
	c.survey.config, c.kubelet.config = config, config
	node := c.survey.current()
	add(cmp.Or(target{address: c.kubelet.current(false).healthz}.port(), kubeletHealthPort), false)
	add(cmp.Or(node.apiServer, &apiServerLayout{address: config.APIServerAddress}).target().port(), true)
	if node.etcd != nil && !node.etcd.web.secure {
		add(node.etcd.web.port(), false)
	}
	for _, port := range agentPorts() {
		add(port, false)
	}
	return ports
}

// agentPorts lists the TCP ports on which this process listens.
func agentPorts() (ports []string) {
	const self = "/proc/self"
	var sockets []string
	descriptors, _ := os.ReadDir(filepath.Join(self, "fd")) // The other ports remain.
	for _, descriptor := range descriptors {
		name, _ := os.Readlink(filepath.Join(self, "fd", descriptor.Name()))
		if inode, ok := strings.CutPrefix(name, "socket:["); ok {
			sockets = append(sockets, strings.TrimSuffix(inode, "]"))
		}
	}
	for _, l := range readListeners(self) {
		if slices.Contains(sockets, l.inode) {
			ports = append(ports, strconv.FormatUint(l.port, 10))
		}
	}
	return ports
}

// connectToSelf connects to a new port of the agent's own, so that no other
// process can be the reason for a failure.
func connectToSelf(ctx context.Context, host string) error {
	var listening net.ListenConfig
	listening.SetMultipathTCP(false)
	listener, err := listening.Listen(ctx, "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return err
	}
	conn, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", listener.Addr().String())
	// Closing the listener first resets the connection, which leaves no TIME_WAIT.
	_ = listener.Close()
	if err == nil {
		_ = conn.Close()
	}
	return err
}

// connectOnly reports whether a connection comes about, whatever the server does with it.
func connectOnly(ctx context.Context, to target) error {
	conn, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", to.address)
	if err != nil {
		return err
	}
	if to.secure {
		// The server would log a connection that ends before the handshake does.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), controlLimit)
		defer cancel()
		secured := tls.Client(conn, (&link{target: to}).tlsConfig())
		_, conn = secured.HandshakeContext(ctx), secured
	}
	_ = conn.Close()
	return nil
}

// firewalled explains a failure to connect to a local port that is listening, if
// a new port is blocked too. That failure says nothing of the port's owner.
func firewalled(ctx context.Context, config *Config, address string, failure error) error {
	if stageOf(failure) != stageTCP || !readAcceptQueue(config.Procfs, address).listening() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, config.scaled(controlLimit))
	defer cancel()
	if err := connectToSelf(ctx, loopbackAddress); err == nil || kindOf(err) == ownFault {
		return nil
	}
	return fmt.Errorf("%s is listening, but the firewall does not allow that port on lo", address)
}
