// Package debug serves what the agent knows to people: as text for a terminal,
// as JSON for scripts, and as a page for a browser.
//
// The socket, which only root can open, serves everything. Any local user can
// reach the TCP address, so it withholds bundles, profiles and all text that is
// quoted from the node, unless told otherwise.
package debug

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/exporter/internal/httpserve"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Config says where the endpoint's data comes from. Every function is required.
// They are called for each request, perhaps concurrently, and what they return
// is not changed.
type Config struct {
	// Socket is the socket's path on the host, for telling users of TCP where to go.
	Socket string
	// TCPFull serves on TCP all that the socket serves.
	TCPFull bool
	Logger  logrus.FieldLogger

	// Report gives the active findings.
	Report func() model.Report
	// History also gives the events and the findings that ended within that time.
	History func(since time.Duration) model.Report
	// Cluster asks the other agents, and joins their findings with these.
	Cluster   func(withWorkers bool) model.Report
	Inventory func() model.Inventory
	Exec      func() []model.ExecProcess
	Problems  func() []*catalog.Problem
	Bundle    func(io.Writer) error
	// Metrics answers a scrape.
	Metrics http.Handler
}

// Server is the debug endpoint.
type Server struct {
	config  Config
	probes  probeHistory
	bundles bundles
}

// New returns an endpoint that is not yet listening.
func New(config Config) *Server {
	return &Server{config: config}
}

// Serve answers on listener until ctx ends, and closes it. A listener from
// ListenSocket gets every route; any other is treated as open to all users.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	handler := s.handler(listener.Addr().Network() == "unix")
	return httpserve.Run(ctx, handler, s.config.Logger, func(server *http.Server) error {
		return server.Serve(listener)
	})
}

func (s *Server) handler(socket bool) http.Handler {
	v := &view{Server: s, full: socket || s.config.TCPFull}
	mux := http.NewServeMux()
	for _, route := range v.routes() {
		if route.SocketOnly && !v.full {
			mux.HandleFunc(route.pattern, v.refuse)
		} else {
			mux.Handle(route.pattern, route.handler)
		}
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such route; /debug/ lists them", http.StatusNotFound)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !socket && !isOwnHost(r):
			http.Error(w, "the Host header must be localhost or this endpoint's own address", http.StatusForbidden)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "this endpoint only answers GET", http.StatusMethodNotAllowed)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// isOwnHost keeps a web page from reading the endpoint through a name of its
// own that resolves to loopback. Any port will do, as SSH forwards from another.
func isOwnHost(r *http.Request) bool {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = strings.Trim(r.Host, "[]")
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return address.IsLoopback() || ok && local.AddrPort().Addr().Unmap() == address.Unmap()
}

func (v *view) refuse(w http.ResponseWriter, r *http.Request) {
	how := v.onSocket(r.URL.Path)
	if r.URL.Path == "/debug/bundle" && v.config.Socket != "" {
		how = bundleCommand(v.config.Socket)
	}
	http.Error(w, "only root may read this: "+how, http.StatusForbidden)
}
