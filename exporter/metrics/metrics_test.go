package metrics

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules"

	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/rendertest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func fullConfig(r *model.Report) Config {
	return Config{
		Node: "master-0", Version: "1.2.3", Revision: "abc",
		Report:   func() model.Report { return *r },
		Problems: rules.Default().Catalog.Problems,
		Opened:   func() uint64 { return 7 },
		Counters: func() []model.Counters {
			return []model.Counters{{Source: "journal", Lines: 90, Restarts: 1, Drops: []model.Drop{{Reason: "gap", Count: 3}}}}
		},
		Etcd:     func() (model.EtcdMember, bool) { return model.EtcdMember{ExpectedMembers: 3}, true },
		Reloaded: func() bool { return true },
		Deliveries: func() []model.Delivery {
			return []model.Delivery{
				{Exporter: "alertmanager", Attempts: 3, Dropped: 4}, {Exporter: "alertmanager", Attempts: 2, Failures: 2},
				{Exporter: "nodestatus"},
			}
		},
	}
}

func exporter(t *testing.T, config Config) *Exporter {
	t.Helper()
	e, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func scraped(e *Exporter) string {
	response := httptest.NewRecorder()
	e.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return response.Body.String()
}

func lint(t *testing.T, scrape string) {
	t.Helper()
	promtool := exec.Command(testenv.Tool(t, "promtool"), "check", "metrics")
	promtool.Stdin = strings.NewReader(scrape)
	if out, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}

func expect(t *testing.T, scrape string, present bool, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if strings.Contains(scrape, "\n"+line) != present {
			t.Errorf("want present=%v: %s", present, line)
		}
	}
}

func TestScrape(t *testing.T) {
	r := rendertest.Live()
	r.Findings = append(r.Findings, model.Finding{Problem: "PlannedReboot", Severity: model.Info})
	e := exporter(t, fullConfig(&r))
	for _, result := range rendertest.Probes() {
		e.RecordProbe(result)
	}
	got := scraped(e)
	expect(t, got, true,
		`nodediag_build_info{goversion="go`,
		`nodediag_node_info{node_name="master-0"} 1`,
		`nodediag_findings_active{problem="StaticPodCrashLoop"} 1`,
		`nodediag_findings_active{problem="KubeletDown"} 0`,
		`nodediag_findings_active{problem="PlannedReboot"} 0`,
		`nodediag_finding_info{problem="PlannedReboot",role="root",severity="info",subject=""} 1`,
		`nodediag_finding_info{problem="APIServerNotReady",role="effect",severity="critical",subject="127.0.0.1:6443"} 1`,
		`nodediag_root_causes_active{problem="StaticPodBadCommand",severity="critical"} 1`,
		`nodediag_findings_total 7`,
		`nodediag_source_up{source="journal"} 1`,
		`nodediag_source_up{source="runtime"} 0`,
		`nodediag_source_lines_total{source="journal"} 90`,
		`nodediag_source_dropped_total{reason="gap",source="journal"} 3`,
		`nodediag_source_restarts_total{source="journal"} 1`,
		`nodediag_probe_duration_seconds_bucket{probe="apiserver",stage="readyz",le="1"} 16`,
		`nodediag_probe_duration_seconds_count{probe="apiserver",stage="tcp"} 41`,
		`nodediag_probes_total{probe="apiserver"} 41`,
		`nodediag_probe_failures_total{probe="apiserver"} 25`,
		`nodediag_etcd_member_healthy 0`,
		`nodediag_etcd_members_expected 3`,
		`nodediag_config_last_reload_successful 1`,
		`nodediag_deliveries_total{exporter="alertmanager"} 5`,
		`nodediag_delivery_failures_total{exporter="alertmanager"} 2`,
		`nodediag_delivery_dropped_total{exporter="alertmanager"} 4`,
		`process_resident_memory_bytes`, `process_cpu_seconds_total`, `process_open_fds`, `process_start_time_seconds`,
		`go_goroutines`, `go_memstats_heap_alloc_bytes`,
	)
	expect(t, got, false,
		`nodediag_source_up{source="podlog"}`,
		`nodediag_delivery_dropped_total{exporter="nodestatus"}`,
		`nodediag_finding_info{problem="KubeletDown"`,
		`nodediag_root_causes_active{problem="StaticPodCrashLoop"`,
	)

	r.Findings = nil
	expect(t, scraped(e), false, "nodediag_finding_info", "nodediag_root_causes_active")
	expect(t, scraped(e), true, `nodediag_findings_active{problem="StaticPodCrashLoop"} 0`)
	lint(t, got)
}

func TestNodeWithoutEtcdHasNoEtcdSeries(t *testing.T) {
	config := fullConfig(&model.Report{})
	config.Etcd = func() (model.EtcdMember, bool) { return model.EtcdMember{}, false }
	expect(t, scraped(exporter(t, config)), false, "nodediag_etcd")
}

func TestHealthyNodeHasFewSeriesBesidesOneForEachProblem(t *testing.T) {
	// More of each than a control-plane node has.
	const sources, probes, stages = 14, 9, 17
	var r model.Report
	var counters []model.Counters
	for i := range sources {
		r.Sources = append(r.Sources, model.SourceStatus{Name: fmt.Sprint(i), State: model.SourceOK})
		counters = append(counters, model.Counters{Source: fmt.Sprint(i), Lines: uint64(oneIf(i < 3))})
	}
	config := fullConfig(&r)
	config.Counters = func() []model.Counters { return counters }
	e := exporter(t, config)
	for i := range stages {
		e.RecordProbe(model.ProbeResult{Probe: fmt.Sprint(i % probes), Stages: []model.ProbeStage{{Name: "tcp", Uncharted: true}, {Name: "tls", Uncharted: true}, {Name: fmt.Sprint(i)}}})
	}
	got := scraped(e)
	if series := strings.Count(got, "\n") - strings.Count("\n"+got, "\n#") - strings.Count(got, "\nnodediag_findings_active{"); series >= 250 {
		t.Errorf("%d series", series)
	}
}

func TestFloodIsCappedAndHidesNoOtherProblem(t *testing.T) {
	r := rendertest.Crowded(1000)
	r.Findings = append(r.Findings, model.Finding{Problem: "DiskFull", Severity: model.Warning})
	e := exporter(t, fullConfig(&r))
	for i := range 1000 {
		e.RecordProbe(model.ProbeResult{Probe: "one", Stages: []model.ProbeStage{{Name: fmt.Sprint(i)}}})
	}
	got := scraped(e)
	if n := strings.Count(got, "\nnodediag_finding_info"); n != 50 || strings.Contains(got, `role="effect"`) {
		t.Errorf("%d series, or an effect among them", n)
	}
	if n := strings.Count(got, "\nnodediag_probe_duration_seconds_count"); n > maxProbeLabels {
		t.Errorf("%d stages", n)
	}
	expect(t, got, true,
		`nodediag_finding_info{problem="DiskFull"`,
		`nodediag_findings_active{problem="ContainerCrashLoop"} 999`,
		`nodediag_root_causes_active{problem="ContainerCrashLoop",severity="warning"} 500`,
	)
}

func TestOddSubjectsLoseNothing(t *testing.T) {
	var r model.Report
	long := strings.Repeat("é", 5000)
	for _, subject := range []string{"\xff", `\xff`, "a\"\n}\\", long + "1", long + "2"} {
		r.Findings = append(r.Findings, model.Finding{Problem: "OwnProblem", Severity: model.Warning, Subject: subject})
	}
	e := exporter(t, fullConfig(&r))
	e.RecordProbe(model.ProbeResult{Probe: "\xff", Stages: []model.ProbeStage{{Name: "\xfe"}}})
	got := scraped(e)
	if n := strings.Count(got, "\nnodediag_finding_info"); n != 3 || strings.Contains(got, long[:256]) {
		t.Errorf("%d series, or a label past the limit", n)
	}
	expect(t, got, true, `nodediag_findings_active{problem="OwnProblem"} 5`)
	lint(t, got)
}

func serve(t *testing.T, config Config) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	e, stopped := exporter(t, config), make(chan error)
	go func() { stopped <- e.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String()
}

func check(t *testing.T, client *http.Client, url string, status int, text string) {
	t.Helper()
	response, err := client.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != status || !strings.Contains(string(body), text) {
		t.Errorf("%s gave %s, %q, %v; want %d and %q", url, response.Status, body, err, status, text)
	}
}

func TestServesOnlyMetricsHealthAndRunbooks(t *testing.T) {
	var stuck atomic.Bool
	config := fullConfig(&model.Report{})
	config.Health = func() error {
		if stuck.Load() {
			return errors.New("diagnosis is stuck")
		}
		return nil
	}
	base := "http://" + serve(t, config)
	check(t, http.DefaultClient, base+"/metrics", http.StatusOK, "nodediag_build_info")
	check(t, http.DefaultClient, base+"/healthz", http.StatusOK, "ok")
	check(t, http.DefaultClient, base+"/debug/pprof/", http.StatusNotFound, "")
	check(t, http.DefaultClient, base+"/problems/"+string(config.Problems()[0].Name), http.StatusOK, config.Problems()[0].Title)
	check(t, http.DefaultClient, base+"/problems/Nothing", http.StatusNotFound, "")
	stuck.Store(true)
	check(t, http.DefaultClient, base+"/healthz", http.StatusServiceUnavailable, "diagnosis is stuck")
}

func TestWebConfiguration(t *testing.T) {
	// The test server lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, content := range map[string][]byte{
		"key.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"web.yaml": []byte("tls_server_config: {cert_file: cert.pem, key_file: key.pem}\n"),
		"bad.yaml": []byte("tls_config: {}\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	config := fullConfig(&model.Report{})
	config.WebConfigFile = filepath.Join(dir, "web.yaml")
	address := serve(t, config)
	check(t, lender.Client(), "https://"+address+"/metrics", http.StatusOK, "nodediag_build_info")

	config.WebConfigFile = filepath.Join(dir, "bad.yaml")
	if _, err := New(config); err == nil || !strings.Contains(err.Error(), "bad.yaml") || strings.Contains(err.Error(), "\n") {
		t.Errorf("want one line that names the file, got %v", err)
	}
}

func TestPodsDowntimeAndMaintenanceHaveSeries(t *testing.T) {
	got := scraped(exporter(t, fullConfig(&model.Report{
		Findings: []model.Finding{
			{Problem: "ExecProbeHang", Severity: model.Warning, Subject: "shop/db-0/db", Namespace: "shop", Pod: "db-0", Container: "db"},
			// The pod is a detail that came later, and must not change the alert.
			{Problem: "EtcdSlow", Severity: model.Warning, Subject: "etcd", Namespace: "kube-system", Pod: "etcd-a"},
		},
		Downtime:    []model.Downtime{{Component: model.APIServer, DownSince: time.Now(), TotalSeconds: 70}},
		Maintenance: &model.Maintenance{},
	})))
	for _, want := range []string{
		`subject="shop/db-0/db",subject_container="db",subject_namespace="shop",subject_pod="db-0"} 1`,
		`subject="etcd"} 1`,
		`nodediag_component_down{component="kube-apiserver"} 1`,
		`nodediag_component_downtime_seconds_total{component="kube-apiserver"} 70`,
		"nodediag_maintenance 1",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

func TestCausesAreCappedAndQuoteNothing(t *testing.T) {
	var findings []model.Finding
	for i := range 12 {
		finding := model.Finding{Problem: "KubeletDown", Severity: model.Critical, Subject: strconv.Itoa(i), Summary: "The kubelet exits: password hunter2"}
		finding.Public.Summary = "The kubelet exits: " + safetext.Withheld + "; maxPods is set in config.yaml line 31"
		findings = append(findings, finding)
	}
	got := scraped(exporter(t, fullConfig(&model.Report{Findings: findings})))
	const want = `nodediag_cause_info{cause="The kubelet exits; maxPods is set in config.yaml line 31",problem="KubeletDown"`
	if count := strings.Count(got, want); count != 10 || strings.Contains(got, "hunter2") {
		t.Errorf("%d series begin with %s, want 10 and no quoted text:\n%s", count, want, got)
	}
}
