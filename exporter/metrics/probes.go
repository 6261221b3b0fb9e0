package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodediag/nodediag/exporter/alerting"
	"github.com/nodediag/nodediag/internal/model"
)

// maxProbeLabels bounds the probes and their stages together, far above what
// the agent has.
const maxProbeLabels = 64

type probeMetrics struct {
	durations          *prometheus.HistogramVec
	attempts, failures *prometheus.CounterVec

	mu    sync.Mutex
	known map[probeStage]bool
}

// probeStage has no stage for the probe as a whole.
type probeStage struct{ probe, stage string }

func newProbeMetrics() *probeMetrics {
	return &probeMetrics{
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "nodediag_probe_duration_seconds",
			Help: "Time taken by each stage of a probe, whether or not it succeeded.",
			// Each bucket costs a series for every stage. The last lies above every probe's deadline.
			Buckets: []float64{0.005, 0.05, 0.25, 1, 2.5, 10},
		}, []string{"probe", "stage"}),
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "nodediag_probes_total", Help: "Probes made.",
		}, []string{"probe"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "nodediag_probe_failures_total", Help: "Probes that failed.",
		}, []string{"probe"}),
		known: map[probeStage]bool{},
	}
}

// RecordProbe counts one attempt of a probe. It is safe for concurrent use.
func (e *Exporter) RecordProbe(result model.ProbeResult) {
	m, probe := e.probes, alerting.Label(result.Probe)
	if !m.admit(probe, "") {
		return
	}
	m.attempts.WithLabelValues(probe).Inc()
	m.failures.WithLabelValues(probe).Add(oneIf(!result.OK))
	for _, stage := range result.Stages {
		if name := alerting.Label(stage.Name); !stage.Uncharted && m.admit(probe, name) {
			m.durations.WithLabelValues(probe, name).Observe(stage.Seconds)
		}
	}
}

func (m *probeMetrics) admit(probe, stage string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := probeStage{probe, stage}
	if len(m.known) < maxProbeLabels {
		m.known[key] = true
	}
	return m.known[key]
}
