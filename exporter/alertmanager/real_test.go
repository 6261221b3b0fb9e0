package alertmanager

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	prommodel "github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/daemontest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// pager is the webhook of a real Alertmanager.
type pager struct {
	mu sync.Mutex
	// pages holds "STATUS PROBLEM ROUTE: ADVICE".
	pages []string
	slack []string
}

func (p *pager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var notification struct {
		Alerts []struct {
			postedAlert
			Status string
		}
		Attachments []struct{ Text string }
	}
	if err := json.NewDecoder(r.Body).Decode(&notification); err != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, a := range notification.Alerts {
		p.pages = append(p.pages, fmt.Sprintf("%s %s %s: %s", a.Status, a.Labels["problem"], a.Labels["route"], a.Annotations.Advice))
	}
	for _, attachment := range notification.Attachments {
		p.slack = append(p.slack, attachment.Text)
		fmt.Fprint(w, "ok")
	}
}

func (p *pager) received() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.pages)
}

func (p *pager) await(t *testing.T, page string) {
	t.Helper()
	testenv.Eventually(t, page, func() bool { return slices.Contains(p.received(), page) })
}

var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// As in kube-prometheus and OpenShift, a critical alert mutes lesser ones of its name.
const stockInhibition = "  - {source_matchers: [severity=critical], target_matchers: ['severity=~warning|info'], equal: [namespace, alertname]}\n"

// postAsPrometheus sends an alert that began a while ago.
func postAsPrometheus(t *testing.T, address string, end time.Time, set prommodel.LabelSet) {
	t.Helper()
	body, _ := json.Marshal([]postedAlert{{Labels: set, StartsAt: time.Now().Add(-time.Minute), EndsAt: end}})
	response, err := direct.Post("http://"+address+alertsPath, "application/json", bytes.NewReader(body))
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("got %v, %v", response, err)
	}
}

// startAlertmanager runs the shipped routing beside the stock inhibition, with its waits shortened.
func startAlertmanager(t *testing.T, address string) *pager {
	program := testenv.Tool(t, "prometheus-alertmanager", "alertmanager")
	p := &pager{}
	webhook := httptest.NewServer(p)
	t.Cleanup(webhook.Close)
	routing, err := os.ReadFile("../../manifests/prometheus/alertmanager.yaml")
	if err != nil {
		t.Fatal(err)
	}
	templates, err := filepath.Abs("../../manifests/prometheus/nodediag.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	config := strings.NewReplacer(
		"- name: on-call", "- {name: on-call, webhook_configs: [{url: '"+webhook.URL+"'}], slack_configs: [{api_url: '"+webhook.URL+"'}]}",
		"[nodediag.tmpl]", "["+templates+"]",
		"inhibit_rules:\n", "inhibit_rules:\n"+stockInhibition,
		"  receiver: on-call", "  receiver: on-call\n  group_wait: 100ms\n  group_interval: 500ms",
		"group_wait: 2m", "group_wait: 3s",
	).Replace(string(routing))
	daemontest.Start(t, program, "--config.file="+write(t, filepath.Join(dir, "config.yaml"), config), "--storage.path="+dir,
		"--web.listen-address="+address, "--cluster.listen-address=").Await(func() bool {
		response, err := direct.Get("http://" + address + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return p
}

func TestRealAlertmanagerThatComesBack(t *testing.T) {
	t.Parallel()
	up, down := daemontest.FreeAddress(t), daemontest.FreeAddress(t)
	first := startAlertmanager(t, up)
	e := newExporter(t, Config{URLs: []string{"http://" + down, "http://" + up}})
	run(t, e)
	f := finding("LoopbackBroken", model.Critical)
	f.Advice = []string{"Bring lo up."}
	e.Update(reportOf(f))
	first.await(t, "firing LoopbackBroken direct: Bring lo up.")

	second := startAlertmanager(t, down)
	second.await(t, "firing LoopbackBroken direct: Bring lo up.")
	e.Update(reportOf())
	first.await(t, "resolved LoopbackBroken direct: Bring lo up.")
	second.await(t, "resolved LoopbackBroken direct: Bring lo up.")
	if d := e.Deliveries(); d[0].Failures == 0 || d[0].Failure != "" || d[1].Failures != 0 {
		t.Errorf("got %+v", d)
	}
}

func TestRealAlertmanagerPagesOnceForBothRoutes(t *testing.T) {
	t.Parallel()
	address := daemontest.FreeAddress(t)
	p := startAlertmanager(t, address)
	scraped := func(end time.Time) {
		postAsPrometheus(t, address, end, prommodel.LabelSet{
			"alertname": "NodediagDiskFull", "cluster": "prod", "node": "node-1", "problem": "DiskFull", "severity": "warning",
		})
	}
	e := newExporter(t, Config{URLs: []string{"http://" + address}})
	run(t, e)

	// The finding is older than any wait, as a backdated one is.
	both, unscraped := finding("DiskFull", model.Warning), finding("KubeletDown", model.Warning)
	both.Since = time.Now().Add(-time.Hour)
	e.Update(reportOf(both))
	testenv.Eventually(t, "the direct alert", func() bool {
		response, err := direct.Get("http://" + address + alertsPath)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		var alerts []postedAlert
		return json.NewDecoder(response.Body).Decode(&alerts) == nil && len(alerts) == 1
	})
	scraped(time.Now().Add(time.Hour))
	e.Update(reportOf(both, unscraped))
	p.await(t, "firing KubeletDown direct: ")
	e.Update(reportOf())
	p.await(t, "resolved KubeletDown direct: ")
	scraped(time.Now())
	p.await(t, "resolved DiskFull : ")

	pages := slices.DeleteFunc(p.received(), func(page string) bool { return !strings.HasPrefix(page, "firing DiskFull") })
	if !slices.Equal(pages, []string{"firing DiskFull : "}) {
		t.Errorf("paged with %q", pages)
	}
}

func TestRealAlertmanagerTellsClustersAndFleetAlertsApart(t *testing.T) {
	t.Parallel()
	address, later := daemontest.FreeAddress(t), time.Now().Add(time.Hour)
	p := startAlertmanager(t, address)
	for _, set := range []prommodel.LabelSet{
		{"alertname": "NodediagDiskFull", "cluster": "staging", "node": "node-1", "problem": "DiskFull", "severity": "warning"},
		{"alertname": "NodediagFleetProblemWidespread", "cluster": "prod", "problem": "KubeletDown", "severity": "critical"},
		{"alertname": "NodediagFleetWarningWidespread", "cluster": "prod", "problem": "ClockSkew", "severity": "warning"},
	} {
		postAsPrometheus(t, address, later, set)
	}
	e := newExporter(t, Config{URLs: []string{"http://" + address}, Labels: map[string]string{"cluster": "prod"}})
	run(t, e)
	e.Update(reportOf(finding("DiskFull", model.Warning)))
	p.await(t, "firing DiskFull direct: ")
	p.await(t, "firing ClockSkew : ")
}

func TestRealAlertmanagerGivesSlackABodyThatMentionsNobody(t *testing.T) {
	t.Parallel()
	address := daemontest.FreeAddress(t)
	p := startAlertmanager(t, address)
	e := newExporter(t, Config{URLs: []string{"http://" + address}, RunbookBase: "http://10.0.0.1:9743/problems/"})
	run(t, e)
	f := finding("StaticPodStrayFile", model.Critical)
	f.Summary, f.Advice = "<!channel>.yaml is stray", []string{"Move it."}
	e.Update(reportOf(f))
	var body string
	testenv.Eventually(t, "Slack's message", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		body = strings.TrimSpace(strings.Join(p.slack, ""))
		return len(p.slack) > 0
	})
	if want := "Root cause on node-1: &lt;!channel&gt;.yaml is stray.\nMove it.\nRunbook: http://10.0.0.1:9743/problems/StaticPodStrayFile"; body != want {
		t.Errorf("got %q, want %q", body, want)
	}
}

func TestRealAlertmanagerHearsOfAFaultMendedDuringARestart(t *testing.T) {
	t.Parallel()
	address := daemontest.FreeAddress(t)
	p, f := startAlertmanager(t, address), finding("DiskFull", model.Warning)
	t.Run("the first process", func(t *testing.T) {
		e := newExporter(t, Config{URLs: []string{"http://" + address}})
		run(t, e)
		e.Update(reportOf(f))
		p.await(t, "firing DiskFull direct: ")
	})
	e := newExporter(t, Config{URLs: []string{"http://" + address}})
	run(t, e)
	f.ResolvedAt = new(time.Now())
	e.Update(reportOf(f))
	e.Update(reportOf())
	p.await(t, "resolved DiskFull direct: ")
}

func TestTLSAndBearerToken(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer renewed" {
			http.Error(w, "bad token", http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	token := write(t, filepath.Join(dir, "token"), "expired")
	config := write(t, filepath.Join(dir, "http.yaml"), "tls_config: {ca_file: ca.crt}\nauthorization: {credentials_file: token}\n")
	e := newExporter(t, Config{URLs: []string{server.URL}, HTTPConfigFile: config})
	run(t, e)
	testenv.Eventually(t, "the refusal", func() bool { return e.Deliveries()[0].Failure == "401 Unauthorized: bad token" })
	write(t, token, "renewed")
	testenv.Eventually(t, "the new token", func() bool { return e.Deliveries()[0].Failure == "" })

	for content, want := range map[string]string{"bearer: x": "field bearer not found", "tls_config: {ca_file: gone}": "gone"} {
		_, err := New(Config{URLs: []string{server.URL}, HTTPConfigFile: write(t, config, content)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v", content, err)
		}
	}
}
