package probes

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

const (
	// connectLimit outlasts one lost SYN, which is sent again after a second.
	connectLimit   = 2 * time.Second
	handshakeLimit = 3 * time.Second
	maxAnswer      = 64 << 10
	userAgent      = "nodediag"
)

// link is one connection, made in timed stages and kept between attempts. It is
// renewed after maxAge, because an open connection hides a full accept queue, a
// filter on new connections and a new certificate.
type link struct {
	target   target
	maxAge   time.Duration
	identity *tls.Certificate
	// deserves, if set, says whether a server is one to show the identity to.
	deserves func(peer net.Addr, served []*x509.Certificate) bool

	conn   *http.ClientConn
	opened time.Time
	// dialed is the address of the latest connection.
	dialed string
	peer   net.Addr
	// peerPID is the process that listened on a Unix socket, or 0.
	peerPID int
	// served is the chain of the latest handshake. Nothing has verified it.
	served []*x509.Certificate
}

// aim points the link at to, keeping the connection if that is no change.
func (l *link) aim(to target, maxAge time.Duration, identity *tls.Certificate) {
	if l.target != to {
		l.close()
		l.served, l.dialed, l.peerPID = nil, "", 0
	}
	l.target, l.maxAge, l.identity = to, maxAge, identity
}

func (l *link) close() {
	if l.conn != nil {
		_ = l.conn.Close() // Nothing is waiting to be written.
		l.conn = nil
	}
}

// isOpen drops a dead or aged connection, and reports whether one is left.
func (l *link) isOpen(config *Config) bool {
	if l.conn != nil && (l.conn.Err() != nil || config.isDue(l.opened, l.maxAge)) {
		l.close()
	}
	return l.conn != nil
}

// reached is the address at which the target was found, or else is expected.
func (l *link) reached() string { return cmp.Or(l.dialed, l.target.address) }

func (l *link) dial(ctx context.Context, network string) (net.Conn, error) {
	dialer := net.Dialer{KeepAlive: -1}
	conn, err := dialer.DialContext(ctx, network, l.target.address)
	if err == nil {
		l.dialed = l.target.address
	}
	if kindOf(err) == refused && l.target.orIPv6 && l.target.host() == loopbackAddress && l.dialed != l.target.address {
		dialer.Timeout = controlLimit
		other := net.JoinHostPort("::1", l.target.port())
		if conn, err := dialer.DialContext(ctx, network, other); err == nil {
			l.dialed = other
			return conn, nil
		}
	}
	return conn, err
}

func (l *link) open(ctx context.Context, t *trace) error {
	network, stage := "tcp", stageTCP
	if l.target.socket {
		network, stage = "unix", stageSocket
	}
	var conn net.Conn
	err := t.stage(ctx, stage, connectLimit, func(ctx context.Context) (err error) {
		conn, err = l.dial(ctx, network)
		return err
	})
	if err != nil {
		return err
	}
	if l.peer, l.peerPID = conn.RemoteAddr(), listenerPID(conn); l.target.secure {
		secured := tls.Client(conn, l.tlsConfig())
		if err := t.stage(ctx, stageTLS, handshakeLimit, secured.HandshakeContext); err != nil {
			_ = conn.Close()
			return err
		}
		conn, l.served = secured, secured.ConnectionState().PeerCertificates
	}
	ready := func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	transport := &http.Transport{
		DialContext: ready, DialTLSContext: ready, Protocols: new(http.Protocols),
		DisableCompression: true, MaxResponseHeaderBytes: maxAnswer,
	}
	transport.Protocols.SetHTTP1(!l.target.grpc)
	transport.Protocols.SetHTTP2(l.target.grpc && l.target.secure)
	transport.Protocols.SetUnencryptedHTTP2(l.target.grpc && !l.target.secure)
	if l.conn, err = transport.NewClientConn(ctx, l.target.scheme(), l.target.authority()); err != nil {
		_ = conn.Close()
		return fmt.Errorf("start HTTP: %w", err)
	}
	l.opened = time.Now()
	return nil
}

func (l *link) tlsConfig() *tls.Config {
	config := &tls.Config{
		// A handshake aborted over a certificate is logged by the server as an
		// error. Callers that care verify l.served afterwards, and no request
		// carries a secret.
		InsecureSkipVerify: true, //nolint:gosec // See above.
		ServerName:         l.target.serverName,
		MinVersion:         tls.VersionTLS12,
		// A post-quantum key share would double the cost, to protect nothing.
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384},
	}
	if config.ServerName == "" {
		config.ServerName = l.target.host()
	}
	if l.target.grpc {
		config.NextProtos = []string{"h2"}
	}
	if identity := l.identity; identity != nil {
		// This runs before the server's request for a certificate is answered.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if l.deserves != nil && !l.deserves(l.peer, state.PeerCertificates) {
				identity = &tls.Certificate{}
			}
			return nil
		}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return identity, nil }
	}
	return config
}

// request is one exchange, timed as one stage.
type request struct {
	stage string
	limit time.Duration
	build func(ctx context.Context, base string) (*http.Request, error)
	read  func(*http.Response) error
}

// do sends r, connecting first if need be. A server may close an idle
// connection at any moment, so if a kept one breaks, a new one is tried.
func (l *link) do(ctx context.Context, t *trace, r request) error {
	if l.isOpen(t.config) {
		err := l.exchange(ctx, t, r)
		if err == nil || kindOf(err) != brokenOff {
			return err
		}
		t.stages = t.stages[:len(t.stages)-1]
	}
	if err := l.open(ctx, t); err != nil {
		return err
	}
	return l.exchange(ctx, t, r)
}

func (l *link) exchange(ctx context.Context, t *trace, r request) error {
	err := t.stage(ctx, r.stage, r.limit, func(ctx context.Context) error {
		outgoing, err := r.build(ctx, l.target.scheme()+"://"+l.target.authority())
		if err != nil {
			return err
		}
		outgoing.Header.Set("User-Agent", userAgent)
		response, err := l.conn.RoundTrip(outgoing)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return r.read(response)
	})
	if err != nil {
		l.close()
	}
	return err
}

func getRequest(stage, path string, limit time.Duration, read func(*http.Response) error) request {
	build := func(ctx context.Context, base string) (*http.Request, error) {
		return http.NewRequestWithContext(ctx, http.MethodGet, base+path, nil)
	}
	return request{stage: stage, limit: limit, build: build, read: read}
}

// answer is a short HTTP response.
type answer struct {
	code int
	body string
}

func (l *link) get(ctx context.Context, t *trace, stage, path string, limit time.Duration) (answer, error) {
	var got answer
	err := l.do(ctx, t, getRequest(stage, path, limit, func(response *http.Response) error {
		body, err := readAnswer(response.Body)
		got = answer{code: response.StatusCode, body: string(body)}
		return err
	}))
	return got, err
}

func readAnswer(body io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(body, maxAnswer+1))
	if len(content) > maxAnswer {
		return nil, fmt.Errorf("%w (%d KiB)", errTooLong, maxAnswer>>10)
	}
	return content, err
}
