package dial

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

	"github.com/nodediag/nodediag/internal/host"
)

const (
	// selfLimit outlasts one lost SYN. The kernel alone completes the connection.
	selfLimit = 1500 * time.Millisecond
	// quickLimit is ample for a connection that the kernel alone completes.
	quickLimit = 100 * time.Millisecond

	// SaveFirewallRules is advice for a finding about dropped packets.
	SaveFirewallRules = "Save the rules to a file and read them there: `sudo sh -c 'f=$(mktemp rules-XXXXXX) && nft list ruleset >$f && mv -nv $f $f.txt'`, " +
		"and the same with `iptables-save` in place of `nft list ruleset`."
)

// LoopbackTest finds out whether any connection gets through on 127.0.0.1. A
// new port of the agent's own usually shows that. A firewall that allows only
// listed ports blocks it, so then the ports that the node uses are tried.
type LoopbackTest struct {
	// allowed holds the port that last got through in its place, if any did.
	allowed []host.Endpoint
}

// Try returns the port that got through, if the new one did not.
func (c *LoopbackTest) Try(ctx context.Context, t *Trace, view *host.View) (port string, err error) {
	err = t.Stage(ctx, StageTCP, selfLimit, func(ctx context.Context) error {
		quick, cancel := context.WithTimeout(ctx, t.Pace.Scaled(quickLimit))
		defer cancel()
		err := c.tryWith(quick, c.allowed)
		if err != nil && KindOf(err) != AgentLimit {
			err = c.tryWith(ctx, c.usedPorts(view))
		}
		return err
	})
	if err == nil && len(c.allowed) > 0 {
		port = c.allowed[0].Port()
	}
	return port, err
}

// tryWith tries a new port and the others at once.
func (c *LoopbackTest) tryWith(ctx context.Context, others []host.Endpoint) error {
	errs := make([]error, len(others)+1)
	InParallel(len(errs), func(i int) {
		if i == 0 {
			errs[0] = ConnectToSelf(ctx, host.LoopbackAddress)
		} else {
			errs[i] = connectOnly(ctx, others[i-1])
		}
	})
	own := errs[0]
	if c.allowed = nil; own == nil || KindOf(own) == AgentLimit {
		return own
	}
	i := slices.Index(errs[1:], nil)
	// Where packets are dropped, a refusal has come from the port. Where they are
	// rejected, it may be the firewall's.
	if i < 0 && KindOf(own) == TimedOut {
		i = slices.IndexFunc(errs[1:], func(err error) bool { return KindOf(err) == Refused })
	}
	if i < 0 {
		return own
	}
	c.allowed = others[i : i+1]
	return nil
}

// usedPorts lists the ports that take a connection without logging an error.
func (c *LoopbackTest) usedPorts(view *host.View) (ports []host.Endpoint) {
	add := func(port string, secure bool) {
		found := host.Endpoint{Address: net.JoinHostPort(host.LoopbackAddress, port), Secure: secure}
		if host.IsPort(port) && !slices.ContainsFunc(ports, func(t host.Endpoint) bool { return t.Address == found.Address }) {
			ports = append(ports, found)
		}
	}
	node := view.ControlPlane()
	add(cmp.Or(host.Endpoint{Address: view.Kubelet(false).Healthz}.Port(), host.KubeletHealthPort), false)
	add(cmp.Or(node.APIServer, &host.APIServer{Address: view.APIServerAddress}).Endpoint().Port(), true)
	if node.Etcd != nil && !node.Etcd.HTTP.Secure {
		add(node.Etcd.HTTP.Port(), false)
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

// ConnectToSelf connects to a new port of the agent's own, so that no other
// process can be the reason for a failure.
func ConnectToSelf(ctx context.Context, hostName string) error {
	var listening net.ListenConfig
	listening.SetMultipathTCP(false)
	listener, err := listening.Listen(ctx, "tcp", net.JoinHostPort(hostName, "0"))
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
func connectOnly(ctx context.Context, to host.Endpoint) error {
	conn, err := (&net.Dialer{KeepAlive: -1}).DialContext(ctx, "tcp", to.Address)
	if err != nil {
		return err
	}
	if to.Secure {
		// The server would log a connection that ends before the handshake does.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ControlLimit)
		defer cancel()
		secured := tls.Client(conn, (&Conn{Endpoint: to}).tlsConfig())
		_, conn = secured.HandshakeContext(ctx), secured
	}
	_ = conn.Close()
	return nil
}

// Firewalled explains a failure to connect to a local port that is listening, if
// a new port is blocked too. That failure says nothing of the port's owner.
func Firewalled(ctx context.Context, pace Pace, procfs string, address string, failure error) error {
	if StageOf(failure) != StageTCP || !ReadAcceptQueue(procfs, address).Listening() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pace.Scaled(ControlLimit))
	defer cancel()
	if err := ConnectToSelf(ctx, host.LoopbackAddress); err == nil || KindOf(err) == AgentLimit {
		return nil
	}
	return fmt.Errorf("%s is listening, but the firewall does not allow that port on lo", address)
}
