// Package httpserve runs the agent's HTTP servers so that no client can hold
// them up: every connection has deadlines, and their number is bounded.
package httpserve

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// MaxConnections is how many connections one server keeps open.
const MaxConnections = 64

// Run serves handler until ctx ends, then closes every connection and returns
// nil. The function serve attaches the server to a listener.
func Run(ctx context.Context, handler http.Handler, logger logrus.FieldLogger, serve func(*http.Server) error) error {
	var open connections
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      30 * time.Second,
		// Longer than a usual scrape interval, so that Prometheus keeps its connection.
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ConnState:      open.track,
		ErrorLog:       log.New(LogWriter{logger}, "", 0),
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := serve(server); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// connections closes the connection that has been still for longest to make
// room for a new one. Refusing the new one would let idle clients keep a
// scrape or an engineer out.
type connections struct {
	mu    sync.Mutex
	byAge []net.Conn
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.byAge, conn)
	if i >= 0 {
		c.byAge = slices.Delete(c.byAge, i, i+1)
	}
	if state == http.StateNew || i >= 0 && (state == http.StateActive || state == http.StateIdle) {
		c.byAge = append(c.byAge, conn)
	}
	if len(c.byAge) > MaxConnections {
		oldest := c.byAge[0]
		c.byAge = slices.Delete(c.byAge, 0, 1)
		if secured, ok := oldest.(*tls.Conn); ok {
			oldest = secured.NetConn() // Closing TLS writes, and so can block.
		}
		oldest.Close()
	}
}

// LogWriter passes a library's log lines to the agent's log, if there is one.
type LogWriter struct{ Logger logrus.FieldLogger }

func (w LogWriter) Write(line []byte) (int, error) {
	if w.Logger != nil {
		w.Logger.Warn(strings.TrimSpace(string(line)))
	}
	return len(line), nil
}
