package probes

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

	"github.com/nodediag/nodediag/internal/host/hostfs"
)

const (
	authenticatedConnectionAge = time.Minute
	// rejectionPause is long because the server logs each certificate that it rejects.
	rejectionPause = 5 * time.Minute
)

// withheldError says why a server that answers did not tell whether it is ready.
type withheldError struct {
	code   int
	reason error
}

func (e *withheldError) Error() string {
	return fmt.Sprintf("it answers, but keeps its readiness from anonymous callers (HTTP %d), and %v", e.code, e.reason)
}

func isWithheldError(err error) bool {
	_, ok := errors.AsType[*withheldError](err)
	return ok
}

// readiness asks the API server whether it is ready: anonymously, and where that
// is refused, with a client certificate. The certificate has a connection of its
// own, so that trouble with it is never taken for the server's.
type readiness struct {
	link link
	// server is the layout for which link has its identity.
	server     *apiServerLayout
	pair       keyPair
	rejections map[keyPair]rejection
}

// rejection is a certificate that the server did not accept.
type rejection struct {
	certificate *x509.Certificate
	at          time.Time
}

func (r *readiness) ask(ctx context.Context, t *trace, anonymous *link, server *apiServerLayout) (answer, error) {
	ready, err := askReady(ctx, t, anonymous)
	if err != nil || !isWithheld(ready) {
		r.link.close()
		return ready, err
	}
	again, err := r.askAuthenticated(ctx, t, anonymous, server, ready.code)
	if isWithheldError(err) && ready.code == http.StatusForbidden {
		// /healthz may be public all the same. It has fewer checks, so only its failure tells.
		if health, err := anonymous.get(ctx, t, "healthz", "/healthz", readyzLimit); err == nil && health.code >= http.StatusInternalServerError {
			return health, nil
		}
	}
	return again, err
}

func (r *readiness) askAuthenticated(ctx context.Context, t *trace, anonymous *link, server *apiServerLayout, code int) (answer, error) {
	withheld := func(reason error) (answer, error) { return answer{}, &withheldError{code, reason} }
	if r.server != server || r.link.target.address != anonymous.reached() {
		if err := r.prepare(t.config, server, anonymous.reached()); err != nil {
			return withheld(err)
		}
	}
	if !r.link.isOpen(t.config) && !r.link.deserves(anonymous.peer, anonymous.served) {
		return withheld(errors.New("it gets no client certificate, as its address or its own certificate is not this node's"))
	}
	again, err := askReady(ctx, t, &r.link)
	switch {
	case isTLSAlert(err) || err == nil && again.code == http.StatusUnauthorized:
		if r.rejections == nil {
			r.rejections = map[keyPair]rejection{}
		}
		r.rejections[r.pair], r.server = rejection{r.link.identity.Leaf, time.Now()}, nil
		r.link.close()
		return withheld(rejected(r.pair))
	case err == nil && isWithheld(again):
		return withheld(fmt.Errorf("gives HTTP %d to %s", again.code, r.pair.certificate))
	}
	return again, err
}

func rejected(pair keyPair) error { return fmt.Errorf("does not accept %s", pair.certificate) }

// prepare gives the link the first client certificate that the server should accept.
func (r *readiness) prepare(config *Config, server *apiServerLayout, address string) error {
	r.link.close()
	var reason error
	for _, pair := range server.identities {
		if pair.certificate == "" {
			continue
		}
		identity, err := loadClientPair(config.Root, pair, server.clientCA)
		if err != nil {
			err = fmt.Errorf("there is no client certificate to ask with: %w", err)
		} else if last, ok := r.rejections[pair]; ok && last.certificate.Equal(identity.Leaf) && !config.isDue(last.at, rejectionPause) {
			err = rejected(pair)
		} else {
			r.link.aim(target{address: address, secure: true}, authenticatedConnectionAge, identity)
			r.server, r.pair, r.link.deserves = server, pair, server.recognizer(config.Root)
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
func loadClientPair(root hostfs.Root, pair keyPair, ca string) (*tls.Certificate, error) {
	identity, err := pair.load(root)
	if err != nil {
		return nil, err
	}
	chain, err := readCertificates(root, pair.certificate)
	if err != nil {
		return nil, err
	}
	authorities, err := readCertificates(root, ca)
	if err != nil {
		authorities = chain[:1]
	}
	if err := verifyChain(chain, poolOf(authorities), x509.ExtKeyUsageClientAuth); err != nil {
		return nil, fmt.Errorf("%s: %w", pair.certificate, err)
	}
	return identity, nil
}

// recognizer returns a test for this node's API server. It has one of the node's
// addresses and, if its certificate can be read from disk, serves that one or
// another from the cluster's CA. Dates are for the certificates probe to judge.
func (a *apiServerLayout) recognizer(root hostfs.Root) func(net.Addr, []*x509.Certificate) bool {
	known, unread := readCertificates(root, a.certificate)
	authorities, _ := readCertificates(root, a.clientCA) // Without it the certificate itself must match.
	known = append(known, authorities...)
	return func(peer net.Addr, served []*x509.Certificate) bool {
		if peer == nil || !isLocal(target{address: peer.String()}.host()) || len(served) == 0 {
			return false
		}
		return unread != nil || slices.ContainsFunc(known, func(c *x509.Certificate) bool {
			return served[0].Equal(c) || served[0].CheckSignatureFrom(c) == nil
		})
	}
}

func askReady(ctx context.Context, t *trace, l *link) (answer, error) {
	ready, err := l.get(ctx, t, "readyz", "/readyz", readyzLimit)
	if err == nil && ready.code == http.StatusNotFound {
		// Before Kubernetes 1.16 there is only /healthz.
		return l.get(ctx, t, "healthz", "/healthz", readyzLimit)
	}
	return ready, err
}

func isWithheld(a answer) bool {
	return a.code == http.StatusUnauthorized || a.code == http.StatusForbidden || a.code == http.StatusNotFound
}
