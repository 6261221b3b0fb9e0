// Package dial connects to the node's components in timed stages, makes HTTP and
// gRPC requests, and says what a failure proves. It finishes every TLS
// handshake, so that it leaves no errors in the logs that the agent follows.
package dial

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"time"

	"github.com/nodediag/nodediag/internal/host"
)

const (
	// ConnectLimit outlasts one lost SYN, which is sent again after a second.
	ConnectLimit = 2 * time.Second
	// ControlLimit is for attempts that only add evidence, and must not delay the finding.
	ControlLimit = 500 * time.Millisecond
	// LivezLimit is how long a Kubernetes component may take to say that it lives.
	LivezLimit = 4 * time.Second
	// MaxAnswer is the most that is read of an answer, in bytes.
	MaxAnswer = 64 << 10

	handshakeLimit = 3 * time.Second
	userAgent      = "nodediag"
)

// session speaks HTTP or gRPC over one connection.
type session interface {
	// Err says why the connection can no longer be used, if so.
	Err() error
	Close() error
}

// Conn is one connection, made in timed stages and kept between attempts. It is
// renewed after maxAge, because an open connection hides a full accept queue, a
// filter on new connections and a new certificate.
type Conn struct {
	Endpoint host.Endpoint
	maxAge   time.Duration
	Identity *tls.Certificate
	// MayShowIdentity, if set, says whether a server is one to show the identity to.
	MayShowIdentity func(peer net.Addr, served []*x509.Certificate) bool

	session session
	Opened  time.Time
	// Dialed is the address of the latest connection.
	Dialed string
	Peer   net.Addr
	// PeerPID is the process that listened on a Unix socket, or 0.
	PeerPID int
	// Served is the chain of the latest handshake. Nothing has verified it.
	Served []*x509.Certificate
}

// SetEndpoint points the connection at to, keeping the connection if that is no change.
func (c *Conn) SetEndpoint(to host.Endpoint, maxAge time.Duration, identity *tls.Certificate) {
	if c.Endpoint != to {
		c.Close()
		c.Served, c.Dialed, c.PeerPID = nil, "", 0
	}
	c.Endpoint, c.maxAge, c.Identity = to, maxAge, identity
}

// Close drops the connection. The next request makes a new one.
func (c *Conn) Close() {
	if c.session != nil {
		_ = c.session.Close() // Nothing is waiting to be written.
		c.session = nil
	}
}

// IsOpen drops a dead or aged connection, and reports whether one is left.
func (c *Conn) IsOpen(pace Pace) bool {
	if c.session != nil && (c.session.Err() != nil || pace.IsDue(c.Opened, c.maxAge)) {
		c.Close()
	}
	return c.session != nil
}

// Address is the address at which the target was found, or else is expected.
func (c *Conn) Address() string { return cmp.Or(c.Dialed, c.Endpoint.Address) }

func (c *Conn) dial(ctx context.Context, network string) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1}
	conn, err := dialer.DialContext(ctx, network, c.Endpoint.Address)
	if err == nil {
		c.Dialed = c.Endpoint.Address
	}
	if KindOf(err) == Refused && c.Endpoint.OrIPv6 && c.Endpoint.Host() == host.LoopbackAddress && c.Dialed != c.Endpoint.Address {
		dialer.Timeout = ControlLimit
		other := net.JoinHostPort("::1", c.Endpoint.Port())
		if conn, err := dialer.DialContext(ctx, network, other); err == nil {
			c.Dialed = other
			return conn, nil
		}
	}
	return conn, err
}

func (c *Conn) open(ctx context.Context, t *Trace) error {
	network, stage := "tcp", StageTCP
	if c.Endpoint.Socket {
		network, stage = "unix", stageSocket
	}
	var conn net.Conn
	err := t.Stage(ctx, stage, ConnectLimit, func(ctx context.Context) (err error) {
		conn, err = c.dial(ctx, network)
		return err
	})
	if err != nil {
		return err
	}
	if c.Peer, c.PeerPID = conn.RemoteAddr(), listenerPID(conn); c.Endpoint.Secure {
		secured := tls.Client(conn, c.tlsConfig())
		if err := t.Stage(ctx, StageTLS, handshakeLimit, secured.HandshakeContext); err != nil {
			_ = conn.Close()
			return err
		}
		conn, c.Served = secured, secured.ConnectionState().PeerCertificates
	}
	start := startHTTP
	if c.Endpoint.GRPC {
		start = startGRPC
	}
	if c.session, err = start(ctx, conn, c.Endpoint); err != nil {
		_ = conn.Close()
		return err
	}
	c.Opened = time.Now()
	return nil
}

func (c *Conn) tlsConfig() *tls.Config {
	config := &tls.Config{
		// A handshake aborted over a certificate is logged by the server as an
		// error. Callers that care verify c.served afterwards, and no request
		// carries a secret.
		InsecureSkipVerify: true, //nolint:gosec // See above.
		ServerName:         c.Endpoint.ServerName,
		MinVersion:         tls.VersionTLS12,
		// A post-quantum key share would double the cost, to protect nothing.
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384},
	}
	if config.ServerName == "" {
		config.ServerName = c.Endpoint.Host()
	}
	if c.Endpoint.GRPC {
		config.NextProtos = []string{"h2"}
	}
	if identity := c.Identity; identity != nil {
		// This runs before the server's request for a certificate is answered.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if c.MayShowIdentity != nil && !c.MayShowIdentity(c.Peer, state.PeerCertificates) {
				identity = &tls.Certificate{}
			}
			return nil
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return identity, nil }
	}
	return config
}

// do times one exchange as one stage, connecting first if need be. A server may
// close an idle connection at any moment, so if a kept one breaks, a new one is tried.
func (c *Conn) do(ctx context.Context, t *Trace, stage string, limit time.Duration, exchange func(context.Context) error) error {
	try := func() error {
		err := t.Stage(ctx, stage, limit, exchange)
		if err != nil {
			c.Close()
		}
		return err
	}
	if c.IsOpen(t.Pace) {
		if err := try(); err == nil || KindOf(err) != Broken {
			return err
		}
		t.DropLastStage()
	}
	if err := c.open(ctx, t); err != nil {
		return err
	}
	return try()
}
