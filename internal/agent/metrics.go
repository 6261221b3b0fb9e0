package agent

import (
	"context"
	"net"
	"net/http"

	"github.com/nodediag/nodediag/exporter/metrics"
	"github.com/nodediag/nodediag/internal/model"
)

// metricsServer answers on its port only once the web configuration has loaded,
// since that may ask for TLS and a password.
type metricsServer struct {
	port *lateFile[*metrics.Exporter]
	// local answers on the debug routes. It is the port's exporter, unless that came late.
	local *metrics.Exporter
}

func newMetricsServer(options *Options, n *node, config metrics.Config) (*metricsServer, error) {
	s := &metricsServer{port: &lateFile[*metrics.Exporter]{
		source: "metrics", path: config.WebConfigFile, cost: "the metrics port does not answer",
		load: func() (*metrics.Exporter, error) { return metrics.New(config) },
	}}
	err := s.port.start(options, n)
	if s.local, _ = s.port.get(); err == nil && s.local == nil {
		plain := config
		plain.WebConfigFile = ""
		s.local, err = metrics.New(plain)
	}
	return s, err
}

func (s *metricsServer) handler() http.Handler { return s.local.Handler() }

func (s *metricsServer) recordProbe(result model.ProbeResult) {
	s.local.RecordProbe(result)
	if exporter, ok := s.port.get(); ok && exporter != s.local {
		exporter.RecordProbe(result)
	}
}

func (s *metricsServer) serve(ctx context.Context, listener net.Listener) error {
	if exporter, ok := s.port.wait(ctx); ok {
		return exporter.Serve(ctx, listener)
	}
	return listener.Close()
}
