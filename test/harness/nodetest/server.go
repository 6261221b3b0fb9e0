package nodetest

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host"
)

// Listen listens until the test ends.
func Listen(t testing.TB, address string) net.Listener {
	t.Helper()
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", address)
	OK(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// ClosedAddress is on a loopback address of its own, so that no other test's
// server can come to listen there.
func ClosedAddress(t testing.TB) string {
	var octets [3]byte
	Must(rand.Read(octets[:]))
	listener := Listen(t, net.IPv4(127, 1+octets[0]%250, octets[1], 1+octets[2]%250).String()+":0")
	OK(t, listener.Close())
	return listener.Addr().String()
}

// PortOf returns the port of HOST:PORT.
func PortOf(address string) string { return host.Endpoint{Address: address}.Port() }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// Server is a real HTTP server that keeps its error log.
type Server struct {
	*httptest.Server
	Errors lockedBuffer
}

// Serve starts a server, with TLS if it is given a certificate.
func Serve(t testing.TB, address string, certificate *tls.Certificate, handler http.HandlerFunc) *Server {
	s := &Server{}
	s.Server = &httptest.Server{
		Listener: Listen(t, address),
		Config:   &http.Server{Handler: handler, ErrorLog: log.New(&s.Errors, "", 0), ReadHeaderTimeout: time.Minute},
	}
	if certificate == nil {
		s.Start()
	} else {
		s.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12}
		s.StartTLS()
	}
	t.Cleanup(s.Close)
	return s
}

// Healthy answers "ok".
func Healthy(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }

// Silent never answers.
func Silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
