// Package metrics serves the agent's state to Prometheus. Every scrape is built
// afresh, so the series of a finding that has ended are gone from the next one.
package metrics

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/sirupsen/logrus"

	"github.com/nodediag/nodediag/exporter/alerting"
	"github.com/nodediag/nodediag/exporter/internal/httpserve"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render/page"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Config says where the metrics come from. Its functions are called at each
// scrape, perhaps concurrently. Report and Problems are required; another that
// is nil leaves its metrics out.
type Config struct {
	Node, Version, Revision string
	// WebConfigFile holds the TLS and authentication settings, if any.
	WebConfigFile string
	Logger        logrus.FieldLogger

	// Report gives the active findings and the sources' health.
	Report func() model.Report
	// Problems gives the catalogue in force.
	Problems func() []*catalog.Problem
	// Opened counts the findings opened since the agent started.
	Opened   func() uint64
	Counters func() []model.Counters
	// Etcd gives this node's member, or false if it has none.
	Etcd func() (model.EtcdMember, bool)
	// Reloaded reports whether the last attempt to load the configuration succeeded.
	Reloaded   func() bool
	Deliveries func() []model.Delivery
	// Health says why /healthz should fail. It is about the agent, not the node.
	Health func() error
}

// Exporter serves /metrics, /healthz, the runbooks that alerts link to, and other agents.
type Exporter struct {
	config  Config
	probes  *probeMetrics
	scrapes http.Handler
}

// New returns an exporter, or an error if the web configuration is not valid.
func New(config Config) (*Exporter, error) {
	if err := web.Validate(config.WebConfigFile); err != nil {
		// The YAML library's errors run over several lines.
		return nil, fmt.Errorf("web configuration %s: %s", config.WebConfigFile, strings.Join(strings.Fields(err.Error()), " "))
	}
	e := &Exporter{config: config, probes: newProbeMetrics()}
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector(config), e.probes.durations, e.probes.attempts, e.probes.failures,
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	e.scrapes = promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		// One bad series must not cost the rest.
		ErrorHandling: promhttp.ContinueOnError,
		ErrorLog:      log.New(httpserve.LogWriter{Logger: config.Logger}, "", 0),
		// A compressor's tables are many times the size of a scrape.
		DisableCompression: true,
	})
	return e, nil
}

// Handler answers a scrape, whatever its path.
func (e *Exporter) Handler() http.Handler { return e.scrapes }

// Serve answers on listener until ctx ends, and closes it.
func (e *Exporter) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", e.scrapes)
	mux.HandleFunc("GET "+model.PeerReportPath, e.servePeer)
	mux.HandleFunc("GET /healthz", e.health)
	mux.HandleFunc("GET "+alerting.RunbookPath+"{name}", e.runbook)
	logger := slog.New(slog.NewTextHandler(httpserve.LogWriter{Logger: e.config.Logger}, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return httpserve.Run(ctx, mux, e.config.Logger, func(server *http.Server) error {
		return web.Serve(listener, server, &web.FlagConfig{WebConfigFile: &e.config.WebConfigFile}, logger)
	})
}

func (e *Exporter) health(w http.ResponseWriter, _ *http.Request) {
	if e.config.Health != nil {
		if err := e.config.Health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
	}
	fmt.Fprintln(w, "ok")
}

// runbook says nothing about the node, so it may be served to whoever can scrape.
func (e *Exporter) runbook(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	for _, problem := range e.config.Problems() {
		if string(problem.Name) == r.PathValue("name") {
			if page.IsWanted(r) {
				page.ServeRunbook(w, problem)
			} else {
				fmt.Fprint(w, problem.Runbook())
			}
			return
		}
	}
	http.Error(w, "this agent knows no problem of that name", http.StatusNotFound)
}
