package alertmanager

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/kubetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func finding(problem model.ProblemName, severity model.Severity) model.Finding {
	return model.Finding{ID: string(problem), Problem: problem, Severity: severity, Node: "node-1", Summary: "It broke", Since: time.Now().Add(-time.Minute)}
}

func effectOf(cause, f model.Finding) model.Finding {
	f.CausedBy = &cause.ID
	return f
}

func reportOf(findings ...model.Finding) *model.Report { return &model.Report{Findings: findings} }

func newExporter(t *testing.T, config Config) *Exporter {
	t.Helper()
	config.Logger, _ = test.NewNullLogger()
	e, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func run(t *testing.T, e *Exporter) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { e.Run(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
}

// recorder keeps the latest word on each alert.
type recorder struct {
	mu     sync.Mutex
	silent bool
	skew   time.Duration
	posts  int
	alerts map[string]postedAlert
	// full drops new alerts without saying so.
	full bool
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodGet {
		r.locked(func() { _ = json.NewEncoder(w).Encode(slices.Collect(maps.Values(r.alerts))) })
		return
	}
	var batch []postedAlert
	err := json.NewDecoder(request.Body).Decode(&batch)
	r.mu.Lock()
	if r.silent {
		r.mu.Unlock()
		time.Sleep(postTimeout + time.Second)
		return
	}
	defer r.mu.Unlock()
	r.posts++
	w.Header().Set("Date", time.Now().Add(r.skew).UTC().Format(http.TimeFormat))
	for _, a := range batch {
		if err != nil || a.EndsAt.Before(a.StartsAt) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		if !r.full {
			r.alerts[a.Labels.String()] = a
		}
	}
}

func (r *recorder) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *recorder) firing() (names []string) {
	r.locked(func() {
		for _, a := range r.alerts {
			if a.EndsAt.After(time.Now().Add(r.skew)) {
				names = append(names, string(a.Labels["problem"]+"/"+a.Labels["severity"]))
			}
		}
	})
	slices.Sort(names)
	return names
}

func (r *recorder) wantFiring(t *testing.T, want ...string) {
	t.Helper()
	if got := r.firing(); !slices.Equal(got, want) {
		t.Errorf("firing: %v, want %v", got, want)
	}
}

func startRecorded(t *testing.T, recorders ...*recorder) *Exporter {
	e := newExporter(t, Config{URLs: slices.Repeat([]string{"http://alertmanager.invalid"}, len(recorders)), DebugSocket: "/run/nodediag/debug.sock"})
	for i, r := range recorders {
		if r.alerts == nil {
			r.alerts = map[string]postedAlert{}
		}
		e.targets[i].client = &http.Client{Transport: kubetest.Transport(t, r)}
	}
	run(t, e)
	return e
}

func TestOnlyRootCausesFire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{}
		e := startRecorded(t, r)
		step := func(want []string, findings ...model.Finding) {
			t.Helper()
			e.Update(reportOf(findings...))
			time.Sleep(time.Second)
			r.wantFiring(t, want...)
		}
		api, etcd := finding("APIServerNotReady", model.Warning), finding("EtcdNoLeader", model.Critical)
		step([]string{"APIServerNotReady/warning"}, api, finding("PlannedReboot", model.Info))
		api.Severity = model.Critical
		step([]string{"APIServerNotReady/critical"}, api)
		step([]string{"EtcdNoLeader/critical"}, etcd, effectOf(etcd, api))
		step([]string{"APIServerNotReady/critical"}, api)

		r.locked(func() { r.posts = 0 })
		for i := range 3600 {
			api.Summary = fmt.Sprint("Failing for ", i)
			step([]string{"APIServerNotReady/critical"}, api)
		}
		r.locked(func() {
			if r.posts > int(time.Hour/resendInterval)+1 {
				t.Errorf("%d posts in an hour", r.posts)
			}
		})
		step(nil)
	})
}

func TestAnnotations(t *testing.T) {
	root := finding("StaticPodStrayFile", model.Critical)
	root.Subject, root.Advice = "/m/a\nb", []string{"Move it.", "Then wait."}
	root.Evidence = []model.Evidence{
		{Source: "/m/a", Line: 3, Text: "secret"},
		{Source: "/m/b\x1b", Text: "secret", Kind: model.DiffEvidence},
	}
	other := finding("DiskFull", model.Warning)
	findings := []model.Finding{root, effectOf(root, finding("EtcdNoLeader", model.Critical)), other, effectOf(other, finding("PodEviction", model.Warning))}
	now := time.Now()
	findings[0].Since = time.Date(2026, 3, 1, 10, 29, 51, 0, time.UTC)
	got := newAlertSet("/run/a b.sock", "https://wiki.example.com/").newAlert(findings, now)

	const command = "curl --unix-socket '/run/a b.sock' http://localhost/debug/findings"
	want := alert{
		Labels: labels{Name: "NodediagStaticPodStrayFile", Node: "node-1", Problem: "StaticPodStrayFile", Subject: `/m/a\nb`, Severity: "critical"}, StartsAt: now,
		Annotations: annotations{
			Summary: "It broke.", Description: "Root cause on node-1: It broke. For the full report, run as root on the node: " + command,
			RunbookURL: "https://wiki.example.com/StaticPodStrayFile",
			Command:    command, Since: "2026-03-01T10:29:51Z", Evidence: "/m/a:3\n/m/b\\x1b", Advice: "Move it.\nThen wait.", Effects: "EtcdNoLeader",
		},
	}
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestSilentAlertmanagerDelaysNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent, healthy := &recorder{}, &recorder{}
		e := startRecorded(t, silent, healthy)
		e.Update(reportOf(finding("DiskFull", model.Warning)))
		time.Sleep(time.Second)
		silent.locked(func() { silent.silent = true })
		for _, problem := range []model.ProblemName{"KubeletDown", "EtcdSlow"} {
			e.Update(reportOf(finding(problem, model.Warning)))
			time.Sleep(time.Second)
			healthy.wantFiring(t, string(problem)+"/warning")
		}
		time.Sleep(time.Minute)
		if d := e.Deliveries(); d[0].Failures == 0 || d[0].Failure == "" || d[1].Failures != 0 || d[1].Attempts == 0 {
			t.Errorf("got %+v", d)
		}
		silent.locked(func() { silent.silent = false })
		time.Sleep(30 * time.Second)
		silent.wantFiring(t, "EtcdSlow/warning")
	})
}

func TestNodeWithAWrongClock(t *testing.T) {
	for _, skew := range []time.Duration{time.Hour, -time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			r := &recorder{skew: skew}
			e := startRecorded(t, r)
			e.Update(reportOf(finding("ClockSkew", model.Warning)))
			time.Sleep(2 * time.Second)
			r.wantFiring(t, "ClockSkew/warning")
			e.Update(reportOf())
			time.Sleep(2 * time.Second)
			r.wantFiring(t)
		})
	}
}

func TestFloodIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{}
		e := startRecorded(t, r)
		for round := range 20 {
			findings := make([]model.Finding, maxFiring+5)
			for i := range findings {
				findings[i] = finding("DiskFull", model.Warning)
				findings[i].Subject = fmt.Sprint(round, "-", i)
			}
			e.Update(reportOf(findings...))
		}
		if batch, dropped := e.alerts.batch(time.Now(), 0), e.Deliveries()[0].Dropped; len(batch) != maxFiring+maxResolved || dropped != 5+19*maxFiring-maxResolved {
			t.Errorf("%d alerts, %d dropped", len(batch), dropped)
		}
		time.Sleep(lifetime + time.Second)
		if batch := e.alerts.batch(time.Now(), 0); len(batch) != maxFiring {
			t.Errorf("%d alerts are still sent", len(batch))
		}
	})
}

func TestURLs(t *testing.T) {
	for raw, want := range map[string]string{
		"http://a:9093": "http://a:9093", "https://me:hunter2@a/prefix/?key=hunter2": "https://a/prefix", "http://a/api/v2/alerts": "http://a",
	} {
		if endpoint, name, err := parseURL(raw); err != nil || name != want || strings.Count(endpoint, alertsPath) != 1 {
			t.Errorf("%s: got %s, %s, %v", raw, endpoint, name, err)
		}
	}
	for _, raw := range []string{"", "a:9093", "ftp://me:hunter2@a", "http://me:hunter2@a:port"} {
		if _, err := New(Config{URLs: []string{raw}}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", raw, err)
		}
	}
}

func TestMaintenancePagesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{}
		e, report := startRecorded(t, r), reportOf(finding("KubeletDown", model.Critical))
		report.Maintenance = &model.Maintenance{}
		e.Update(report)
		time.Sleep(time.Second)
		r.wantFiring(t)
		report.Maintenance = nil
		e.Update(report)
		time.Sleep(time.Second)
		r.wantFiring(t, "KubeletDown/critical")
	})
}

func TestEveryResendStartsAnew(t *testing.T) {
	s, began := newAlertSet("", ""), time.Now()
	s.update(reportOf(finding("DiskFull", model.Warning)), began)
	if later := began.Add(time.Hour); !s.batch(later, 0)[0].StartsAt.Equal(later) {
		t.Error("an Alertmanager that has restarted would skip its group_wait")
	}
}

func TestAnAlertThatIsSilentlyDroppedIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{full: true}
		e := startRecorded(t, r)
		r.locked(func() { r.alerts["other"] = postedAlert{} })
		e.Update(reportOf(finding("DiskFull", model.Warning)))
		time.Sleep(time.Minute)
		if failure := e.Deliveries()[0].Failure; !strings.Contains(failure, "did not store 1 alert") {
			t.Errorf("the failure is %q", failure)
		}
		r.locked(func() { r.full = false })
		time.Sleep(time.Minute)
		if r.wantFiring(t, "DiskFull/warning"); e.Deliveries()[0].Failure != "" {
			t.Errorf("still failing: %+v", e.Deliveries())
		}
	})
}

func TestExtraLabelsAreChecked(t *testing.T) {
	for name, value := range map[string]string{"node": "a", "subject_pod": "a", "my-label": "a", "cluster": "", "zone": "\xff"} {
		if _, err := New(Config{Labels: map[string]string{name: value}}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%q: got %v", name, value, err)
		}
	}
}
