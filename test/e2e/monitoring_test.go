//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

// Fixed ports are safe, since each test has a network namespace of its own.
const (
	prometheusAddress   = "127.0.0.1:9090"
	alertmanagerAddress = "10.200.0.254:9093"
	webhookAddress      = "127.0.0.1:9000"
	metricsAddress      = "10.200.0.1:9743"
)

// Sampling this often shows a wrong root cause that usual intervals might miss.
const prometheusConfig = `
global: {scrape_interval: 2s, evaluation_interval: 2s}
rule_files: [%q]
alerting:
  alertmanagers: [{static_configs: [{targets: ["` + alertmanagerAddress + `"]}]}]
scrape_configs:
  - job_name: nodediag
    static_configs: [{targets: [%s]}]
`

// monitoring is Prometheus, Alertmanager and a webhook, beside a node but out of
// reach of its faults.
type monitoring struct {
	t      *testing.T
	node   *node
	client *http.Client

	mutex    sync.Mutex
	received []alert
}

// alert is one alert of a notification.
type alert struct {
	Status      string
	Labels      map[string]string
	Annotations map[string]string
	arrived     time.Time
	// group is the notification that it is part of, and so the page.
	group string
}

// monitor starts monitoring with the shipped rules and routing, and waits for
// the first scrape. It scrapes the node and any other targets.
func (n *node) monitor(others ...string) *monitoring {
	t := n.t
	t.Helper()
	m := &monitoring{t: t, node: n}
	m.client = &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{
		DialContext: func(_ context.Context, network, address string) (net.Conn, error) {
			return inMonitorNamespace(n, func() (net.Conn, error) { return net.Dial(network, address) })
		},
	}}
	listener, err := inMonitorNamespace(n, func() (net.Listener, error) { return net.Listen("tcp4", webhookAddress) })
	must(t, err)
	server := &http.Server{Handler: http.HandlerFunc(m.receive)}
	go server.Serve(listener) //nolint:errcheck // it only ever reports being closed
	t.Cleanup(func() { server.Close() })

	shipped, err := filepath.Abs(filepath.Join(repository, "manifests/prometheus"))
	must(t, err)
	dir := t.TempDir()
	writeFile(t, dir+"/alertmanager.yaml", strings.NewReplacer(
		"\nroute:\n", "\nroute:\n  group_wait: 1s\n  group_interval: 2s\n",
		"- name: on-call\n", "- name: on-call\n    webhook_configs: [{url: 'http://"+webhookAddress+"/'}]\n",
	).Replace(readFile(t, shipped+"/alertmanager.yaml")))
	writeFile(t, dir+"/prometheus.yaml", fmt.Sprintf(prometheusConfig, shipped+"/rules.yaml", strings.Join(append(others, metricsAddress), ", ")))

	m.start(testenv.Tool(t, "prometheus-alertmanager", "alertmanager"), "--config.file="+dir+"/alertmanager.yaml",
		"--storage.path="+dir+"/alerts", "--web.listen-address="+alertmanagerAddress, "--cluster.listen-address=")
	m.start(testenv.Tool(t, "prometheus"), "--config.file="+dir+"/prometheus.yaml",
		"--storage.tsdb.path="+dir+"/series", "--web.listen-address="+prometheusAddress)
	m.awaitSeries("nodediag_node_info")
	return m
}

// inMonitorNamespace opens a socket in the node's monitoring namespace.
func inMonitorNamespace[Socket any](n *node, open func() (Socket, error)) (socket Socket, err error) {
	namespace, err := os.Open(n.path("/run/lab-monitor"))
	if err != nil {
		return socket, err
	}
	defer namespace.Close()
	var opening sync.WaitGroup
	opening.Go(func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			socket, err = open()
		}
	})
	opening.Wait()
	return socket, err
}

func (m *monitoring) start(program string, args ...string) {
	m.t.Helper()
	m.node.guard(`"$@" & read -r _; kill -KILL $!`, append([]string{"monitor", program, "--log.level=warn"}, args...)...)
}

func (m *monitoring) receive(_ http.ResponseWriter, request *http.Request) {
	var notification struct {
		Alerts      []alert
		GroupLabels map[string]string
	}
	if err := json.NewDecoder(request.Body).Decode(&notification); err != nil {
		m.t.Errorf("read a notification: %v", err)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, alert := range notification.Alerts {
		alert.arrived, alert.group = time.Now(), fmt.Sprint(notification.GroupLabels)
		m.received = append(m.received, alert)
	}
}

func (m *monitoring) alerts() []alert {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.received)
}

// awaitFiring returns the first alert of that name to reach the webhook.
func (m *monitoring) awaitFiring(name string) alert {
	m.t.Helper()
	index := -1
	await(m.t, name+" at the webhook", func() bool {
		index = slices.IndexFunc(m.alerts(), func(a alert) bool { return a.Labels["alertname"] == name })
		return index >= 0
	})
	return m.alerts()[index]
}

// awaitResolved waits until the webhook has heard the end of every alert.
func (m *monitoring) awaitResolved() {
	m.t.Helper()
	await(m.t, "every alert resolving", func() bool {
		firing := map[string]bool{}
		for _, alert := range m.alerts() {
			if key := fmt.Sprint(alert.Labels); alert.Status == "firing" {
				firing[key] = true
			} else {
				delete(firing, key)
			}
		}
		return len(firing) == 0
	})
}

// pagesSince gives the names of the alerts that have fired, by their page.
func (m *monitoring) pagesSince(moment time.Time) map[string][]string {
	pages := map[string][]string{}
	for _, alert := range m.alerts() {
		name := alert.Labels["alertname"] + " on " + alert.Labels["node"]
		if alert.Status == "firing" && alert.arrived.After(moment) && !slices.Contains(pages[alert.group], name) {
			pages[alert.group] = append(pages[alert.group], name)
		}
	}
	return pages
}

// checkToldOnce fails if an alert fired again after it had resolved, or changed its labels.
func (m *monitoring) checkToldOnce() {
	m.t.Helper()
	told := map[string][]string{}
	for _, alert := range m.alerts() {
		// A group repeats its firing alerts whenever another joins or leaves it.
		subject := alert.Labels["problem"] + " " + alert.Labels["subject"]
		told[subject] = slices.Compact(append(told[subject], alert.Status+" "+fmt.Sprint(alert.Labels)))
	}
	for subject, story := range told {
		if len(story) != 2 || len(told) == 1 && len(m.alerts()) != 2 {
			m.t.Errorf("%s was not told as one firing and one resolved notification: %v", subject, m.alerts())
		}
	}
}

// checkOnly fails if the webhook received an alert that is not named.
func (m *monitoring) checkOnly(names ...string) {
	m.t.Helper()
	for _, alert := range m.alerts() {
		if alert.Status == "firing" && !slices.Contains(names, alert.Labels["alertname"]) {
			m.t.Errorf("unwanted alert at %s: %v", alert.arrived.Format(time.TimeOnly), alert.Labels)
		}
	}
}

func (m *monitoring) awaitSeries(expression string) {
	m.t.Helper()
	await(m.t, expression+" in Prometheus", func() bool {
		series, _ := m.query(expression)
		return len(series) > 0
	})
}

// query returns the labels of each series that a PromQL expression gives now.
func (m *monitoring) query(expression string) ([]map[string]string, error) {
	body, err := get(m.client, "http://"+prometheusAddress+"/api/v1/query?query="+url.QueryEscape(expression))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	err = json.Unmarshal([]byte(body), &answer)
	var series []map[string]string
	for _, result := range answer.Data.Result {
		series = append(series, result.Metric)
	}
	return series, err
}
