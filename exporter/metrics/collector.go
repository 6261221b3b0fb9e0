package metrics

import (
	"runtime"
	runtimemetrics "runtime/metrics"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodediag/nodediag/exporter/alerting"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

const (
	maxFindingSeries = model.MaxPeerFindings

	findingInfoName = "nodediag_finding_info"
	findingInfoHelp = "1 for each active finding; at most 50, roots first."
)

type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(name, help, labels, nil), prometheus.CounterValue}
}

var (
	buildInfo = gauge("nodediag_build_info", "The agent's build; always 1.", "version", "revision", "goversion")
	nodeInfo  = gauge("nodediag_node_info", "The node that the agent runs on; always 1.", "node_name")

	findingsActive = gauge("nodediag_findings_active", "Active findings at warning or above.", "problem")
	findingInfo    = gauge(findingInfoName, findingInfoHelp, "problem", "severity", "subject", "role")
	podFindingInfo = gauge(findingInfoName, findingInfoHelp, "problem", "severity", "subject", "role", "subject_namespace", "subject_pod", "subject_container")
	causeInfo      = gauge("nodediag_cause_info", "1 for each of the first 10 root causes, with its summary in the agent's own words.", "problem", "subject", "cause")
	rootsActive    = gauge("nodediag_root_causes_active", "Active findings that no other explains; no series when there is none.", "problem", "severity")
	findingsOpened = counter("nodediag_findings_total", "Findings opened since the agent started.")

	maintenance  = gauge("nodediag_maintenance", "1 while the node is under maintenance and pages nobody.")
	outOfService = gauge("nodediag_component_down", "1 while this node's etcd member or API server is out of service, also in a rollout.", "component")
	downtime     = counter("nodediag_component_downtime_seconds_total", "Time for which it has been out of service.", "component")

	sourceUp       = gauge("nodediag_source_up", "1 when the source can see, 0 when it is failing; no series when there is nothing to read.", "source")
	sourceLines    = counter("nodediag_source_lines_total", "Log lines read.", "source")
	sourceDropped  = counter("nodediag_source_dropped_total", "Input that was lost or not read.", "source", "reason")
	sourceRestarts = counter("nodediag_source_restarts_total", "Times that the source was replaced after an error, a panic or a stall.", "source")

	etcdHealthy  = gauge("nodediag_etcd_member_healthy", "1 when this node's etcd member is healthy, 0 when it is not; no series without a member.")
	etcdExpected = gauge("nodediag_etcd_members_expected", "Members that this node's etcd cluster should have; no series when unknown.")

	reloaded         = gauge("nodediag_config_last_reload_successful", "1 when the last attempt to load the configuration file succeeded.")
	deliveries       = counter("nodediag_deliveries_total", "Attempts to send findings elsewhere.", "exporter")
	deliveryFailures = counter("nodediag_delivery_failures_total", "Attempts to send findings elsewhere that failed.", "exporter")
	deliveryDropped  = counter("nodediag_delivery_dropped_total", "Alerts and Events that were given up on; no series until it happens.", "exporter")

	// The client library's Go collector would add thirty series, and stop the world.
	goroutines = gauge("go_goroutines", "Number of goroutines that currently exist.")
	heapBytes  = gauge("go_memstats_heap_alloc_bytes", "Number of heap bytes allocated and currently in use.")
)

type collector Config

// Describe sends nothing: which families exist depends on the node.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := &scrape{out: out, sent: map[seriesKey]bool{}}
	s.add(buildInfo, 1, c.Version, c.Revision, runtime.Version())
	s.add(nodeInfo, 1, c.Node)
	r := c.Report()
	s.findingCounts(r.Findings, c.Problems())
	s.findingSeries(r.Findings)
	s.causeSeries(r.Findings)
	s.add(maintenance, oneIf(r.Maintenance != nil))
	for _, d := range r.Downtime {
		s.add(outOfService, oneIf(!d.DownSince.IsZero()), string(d.Component))
		s.add(downtime, d.TotalSeconds, string(d.Component))
	}
	for _, source := range r.Sources {
		if source.State != model.SourceAbsent {
			s.add(sourceUp, oneIf(source.State == model.SourceOK), source.Name)
		}
	}
	if c.Opened != nil {
		s.add(findingsOpened, float64(c.Opened()))
	}
	if c.Counters != nil {
		s.sourceCounters(c.Counters())
	}
	if c.Etcd != nil {
		if member, ok := c.Etcd(); ok {
			s.etcd(member)
		}
	}
	if c.Reloaded != nil {
		s.add(reloaded, oneIf(c.Reloaded()))
	}
	if c.Deliveries != nil {
		s.deliveries(c.Deliveries())
	}
	heap := []runtimemetrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	runtimemetrics.Read(heap)
	s.add(heapBytes, float64(heap[0].Value.Uint64()))
	s.add(goroutines, float64(runtime.NumGoroutine()))
}

type scrape struct {
	out  chan<- prometheus.Metric
	sent map[seriesKey]bool
}

type seriesKey struct {
	desc   *prometheus.Desc
	labels string
}

// add sends a series unless it has been sent, as when two long subjects are cut
// to one label. It reports whether it did.
func (s *scrape) add(f family, value float64, labels ...string) bool {
	for i := range labels {
		labels[i] = alerting.Label(labels[i])
	}
	key := seriesKey{f.desc, strings.Join(labels, "\n")}
	if s.sent[key] {
		return false
	}
	s.sent[key] = true
	s.out <- prometheus.MustNewConstMetric(f.desc, f.kind, value, labels...)
	return true
}

func (s *scrape) findingCounts(findings []model.Finding, problems []*catalog.Problem) {
	type rootKey struct {
		problem  model.ProblemName
		severity model.Severity
	}
	active, roots := make(map[model.ProblemName]int, len(problems)), map[rootKey]int{}
	for _, problem := range problems {
		active[problem.Name] = 0
	}
	for i := range findings {
		f := &findings[i]
		if f.Active() && f.Severity >= model.Warning {
			active[f.Problem]++
		}
		if f.Active() && f.IsRoot() {
			roots[rootKey{f.Problem, f.Severity}]++
		}
	}
	for name, n := range active {
		s.add(findingsActive, float64(n), string(name))
	}
	for key, n := range roots {
		s.add(rootsActive, float64(n), string(key.problem), key.severity.String())
	}
}

func (s *scrape) findingSeries(findings []model.Finding) {
	room := maxFindingSeries
	for f := range byImportance(findings) {
		role := "effect"
		if f.IsRoot() {
			role = "root"
		}
		if room > 0 && s.finding(f, role) {
			room--
		}
	}
}

// causeSeries is for an alert's text. No alert takes its labels from it, so a change of
// wording makes no new alert.
func (s *scrape) causeSeries(findings []model.Finding) {
	for f, cause := range publicCauses(findings) {
		s.add(causeInfo, 1, string(f.Problem), f.Subject, cause)
	}
}

// finding does not use the labels namespace and pod, since Prometheus gives those the agent's own.
func (s *scrape) finding(f *model.Finding, role string) bool {
	labels := []string{string(f.Problem), f.Severity.String(), f.Subject, role}
	if pod := f.SubjectPod(); pod.Pod != "" {
		return s.add(podFindingInfo, 1, append(labels, pod.Namespace, pod.Pod, pod.Name)...)
	}
	return s.add(findingInfo, 1, labels...)
}

func (s *scrape) sourceCounters(all []model.Counters) {
	for _, c := range all {
		if c.Lines > 0 { // Most sources read no log.
			s.add(sourceLines, float64(c.Lines), c.Source)
		}
		s.add(sourceRestarts, float64(c.Restarts), c.Source)
		for _, drop := range c.Drops {
			s.add(sourceDropped, float64(drop.Count), c.Source, drop.Reason)
		}
	}
}

// deliveries adds up each exporter's targets.
func (s *scrape) deliveries(targets []model.Delivery) {
	totals := map[string]model.Delivery{}
	for _, target := range targets {
		total := totals[target.Exporter]
		total.Attempts += target.Attempts
		total.Failures += target.Failures
		total.Dropped += target.Dropped
		totals[target.Exporter] = total
	}
	for exporter, total := range totals {
		s.add(deliveries, float64(total.Attempts), exporter)
		s.add(deliveryFailures, float64(total.Failures), exporter)
		if total.Dropped > 0 {
			s.add(deliveryDropped, float64(total.Dropped), exporter)
		}
	}
}

func (s *scrape) etcd(member model.EtcdMember) {
	s.add(etcdHealthy, oneIf(member.Healthy))
	if member.ExpectedMembers > 0 {
		s.add(etcdExpected, float64(member.ExpectedMembers))
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
