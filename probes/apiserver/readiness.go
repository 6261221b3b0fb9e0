package apiserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

const (
	authenticatedConnectionAge = time.Minute
	// rejectionPause is long because the server logs each certificate that it rejects.
	rejectionPause = 5 * time.Minute
)

// hiddenError says why a server that answers did not tell whether it is ready.
type hiddenError struct {
	code   int
	reason error
}

func (e *hiddenError) Error() string {
	return fmt.Sprintf("it answers, but keeps its readiness from anonymous callers (HTTP %d), and %v", e.code, e.reason)
}

func isHiddenError(err error) bool {
	_, ok := errors.AsType[*hiddenError](err)
	return ok
}

// readiness asks the API server whether it is ready: anonymously, and where that
// is refused, with a client certificate. The certificate has a connection of its
// own, so that trouble with it is never taken for the server's.
type readiness struct {
	env  *probes.Env
	conn dial.Conn
	// server is the layout for which link has its identity.
	server     *host.APIServer
	pair       host.KeyPair
	rejections map[host.KeyPair]rejection
}

// rejection is a certificate that the server did not accept.
type rejection struct {
	certificate *x509.Certificate
	at          time.Time
}

func (r *readiness) ask(ctx context.Context, t *dial.Trace, anonymous *dial.Conn, server *host.APIServer) (dial.Answer, error) {
	ready, err := askReady(ctx, t, anonymous, server.ReadinessLimit())
	if err != nil || !isHidden(ready) {
		r.conn.Close()
		return ready, err
	}
	again, err := r.askAuthenticated(ctx, t, anonymous, server, ready.Code)
	if isHiddenError(err) && ready.Code == http.StatusForbidden {
		// /healthz may be public all the same. It has fewer checks, so only its failure tells.
		if health, err := anonymous.Get(ctx, t, "healthz", "/healthz", server.ReadinessLimit()); err == nil && health.Code >= http.StatusInternalServerError {
			return health, nil
		}
	}
	return again, err
}

func (r *readiness) askAuthenticated(ctx context.Context, t *dial.Trace, anonymous *dial.Conn, server *host.APIServer, code int) (dial.Answer, error) {
	hidden := func(reason error) (dial.Answer, error) { return dial.Answer{}, &hiddenError{code, reason} }
	if r.server != server || r.conn.Endpoint.Address != anonymous.Address() {
		if err := r.prepare(server, anonymous.Address()); err != nil {
			return hidden(err)
		}
	}
	if !r.conn.IsOpen(t.Pace) && !r.conn.MayShowIdentity(anonymous.Peer, anonymous.Served) {
		return hidden(errors.New("it gets no client certificate, as its address or its own certificate is not this node's"))
	}
	again, err := askReady(ctx, t, &r.conn, server.ReadinessLimit())
	switch {
	case dial.IsTLSAlert(err) || err == nil && again.Code == http.StatusUnauthorized:
		if r.rejections == nil {
			r.rejections = map[host.KeyPair]rejection{}
		}
		r.rejections[r.pair], r.server = rejection{r.conn.Identity.Leaf, time.Now()}, nil
		r.conn.Close()
		return hidden(rejected(r.pair))
	case err == nil && isHidden(again):
		return hidden(fmt.Errorf("gives HTTP %d to %s", again.Code, r.pair.Certificate))
	}
	return again, err
}

func rejected(pair host.KeyPair) error { return fmt.Errorf("does not accept %s", pair.Certificate) }

// prepare gives the link the first client certificate that the server should accept.
func (r *readiness) prepare(server *host.APIServer, address string) error {
	r.conn.Close()
	var reason error
	for _, pair := range server.Identities {
		if pair.Certificate == "" {
			continue
		}
		identity, err := loadClientPair(r.env.Host.Root, pair, server.ClientCA)
		if err != nil {
			err = fmt.Errorf("there is no client certificate to ask with: %w", err)
		} else if last, ok := r.rejections[pair]; ok && last.certificate.Equal(identity.Leaf) && !r.env.IsDue(last.at, rejectionPause) {
			err = rejected(pair)
		} else {
			r.conn.SetEndpoint(host.Endpoint{Address: address, Secure: true}, authenticatedConnectionAge, identity)
			r.server, r.pair, r.conn.MayShowIdentity = server, pair, recognizer(server, r.env.Host.Root)
			return nil
		}
		if reason == nil || errors.Is(reason, fs.ErrNotExist) && !errors.Is(err, fs.ErrNotExist) {
			reason = err
		}
	}
	return cmp.Or(reason, errors.New("its manifest names no --kubelet-client-certificate to ask with"))
}

// loadClientPair loads a certificate that is valid now and, if the CA can be
// read, signed by it.
func loadClientPair(root hostfs.Root, pair host.KeyPair, ca string) (*tls.Certificate, error) {
	identity, err := pair.Load(root)
	if err != nil {
		return nil, err
	}
	chain, err := host.ReadCertificates(root, pair.Certificate)
	if err != nil {
		return nil, err
	}
	authorities, err := host.ReadCertificates(root, ca)
	if err != nil {
		authorities = chain[:1]
	}
	if err := host.VerifyChain(chain, host.PoolOf(authorities), x509.ExtKeyUsageClientAuth); err != nil {
		return nil, fmt.Errorf("%s: %w", pair.Certificate, err)
	}
	return identity, nil
}

// recognizer returns a test for this node's API server. It has one of the node's
// addresses and, if its certificate can be read from disk, serves that one or
// another from the cluster's CA. Dates are for the certificates probe to judge.
func recognizer(a *host.APIServer, root hostfs.Root) func(net.Addr, []*x509.Certificate) bool {
	known, unread := host.ReadCertificates(root, a.Certificate)
	authorities, _ := host.ReadCertificates(root, a.ClientCA) // Without it the certificate itself must match.
	known = append(known, authorities...)
	return func(peer net.Addr, served []*x509.Certificate) bool {
		if peer == nil || !host.IsLocal(host.Endpoint{Address: peer.String()}.Host()) || len(served) == 0 {
			return false
		}
		return unread != nil || slices.ContainsFunc(known, func(c *x509.Certificate) bool {
			return served[0].Equal(c) || served[0].CheckSignatureFrom(c) == nil
		})
	}
}

func askReady(ctx context.Context, t *dial.Trace, conn *dial.Conn, limit time.Duration) (dial.Answer, error) {
	ready, err := conn.Get(ctx, t, "readyz", "/readyz", limit)
	if err == nil && ready.Code == http.StatusNotFound {
		// Before Kubernetes 1.16 there is only /healthz.
		return conn.Get(ctx, t, "healthz", "/healthz", limit)
	}
	return ready, err
}

func isHidden(a dial.Answer) bool {
	return a.Code == http.StatusUnauthorized || a.Code == http.StatusForbidden || a.Code == http.StatusNotFound
}
