// Package kubetest provides API servers for tests: a handler that works on a
// controlled clock, and the real thing.
package kubetest

import (
	"context"
	"net"
	"net/http"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/nodediag/nodediag/internal/kube"
)

// InMemory returns a client of handler. It uses no sockets, which would keep a
// synctest bubble's clock from advancing.
func InMemory(t testing.TB, handler http.Handler) *kube.Client {
	t.Helper()
	client, err := kube.ForConfig(&rest.Config{Host: "http://apiserver.invalid", Transport: Transport(t, handler)})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// Transport takes every request to handler, over pipes.
func Transport(t testing.TB, handler http.Handler) *http.Transport {
	listener := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // It ends only by Close.
	}()
	transport := &http.Transport{DialContext: listener.dial}
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		_ = server.Close() // Closing pipes cannot fail.
		<-served
	})
	return transport
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { close(l.closed); return nil }
func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
