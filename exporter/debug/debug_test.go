package debug

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/test/harness/rendertest"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// socketPath is short, which t.TempDir's need not be.
func socketPath(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "nd")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "run", "debug.sock")
}

type agent struct {
	*Server
	socket, tcp endpoint
}

type endpoint struct {
	t       *testing.T
	address net.Addr
}

// start serves the samples. Every request shares them, as it would the agent's.
func start(t *testing.T, change func(*Config)) agent {
	t.Helper()
	live, inventory, processes := rendertest.Live(), rendertest.Inventory(), rendertest.Exec()
	config := Config{
		Socket:    socketPath(t),
		Report:    func() model.Report { return live },
		History:   func(time.Duration) model.Report { return live },
		Cluster:   func(bool) model.Report { return live },
		Inventory: func() model.Inventory { return inventory },
		Exec:      func() []model.ExecProcess { return processes },
		Problems:  rules.Default().Catalog.Problems,
		Bundle:    func(w io.Writer) error { _, err := io.WriteString(w, "archive "+rendertest.Sensitive); return err },
		Metrics:   http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "up 1") }),
	}
	if change != nil {
		change(&config)
	}
	server := New(config)
	serve := func(listener net.Listener, err error) endpoint {
		if err != nil {
			t.Fatal(err)
		}
		stopped := make(chan error)
		go func() { stopped <- server.Serve(t.Context(), listener) }()
		t.Cleanup(func() {
			if err := <-stopped; err != nil {
				t.Error(err)
			}
		})
		return endpoint{t, listener.Addr()}
	}
	return agent{server, serve(ListenSocket(config.Socket)), serve(net.Listen("tcp", "127.0.0.1:0"))}
}

func (e endpoint) do(method, url, accept string) (*http.Response, string) {
	e.t.Helper()
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		e.t.Fatal(err)
	}
	request.Header.Set("Accept", accept)
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial(e.address.Network(), e.address.String())
		},
	}}
	response, err := client.Do(request)
	if err != nil {
		e.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		e.t.Fatal(err)
	}
	return response, string(body)
}

// expect gets path, and requires a status and some text.
func (e endpoint) expect(path string, status int, text string) string {
	e.t.Helper()
	response, body := e.do(http.MethodGet, "http://localhost"+path, "*/*")
	if response.StatusCode != status || !strings.Contains(body, text) {
		e.t.Errorf("%s on %s: want %d and %q, got %s\n%s", path, e.address.Network(), status, text, response.Status, body)
	}
	return body
}

// everyURL is each route in the index in each of its formats.
func everyURL(e endpoint) []string {
	var routes []route
	if err := json.Unmarshal([]byte(e.expect("/debug/?format=json", http.StatusOK, "")), &routes); err != nil {
		e.t.Fatal(err)
	}
	urls := []string{"/?format=html"}
	for _, route := range routes {
		path, _, _ := strings.Cut(strings.Replace(route.Path, "NAME", "DiskFull", 1), "?")
		urls = append(urls, path, path+"?verbose=1", path+"?format=json")
	}
	return urls
}

func TestEveryRouteAnswersInTextAndJSON(t *testing.T) {
	a := start(t, nil)
	for _, result := range rendertest.Probes() {
		a.RecordProbe(result)
	}
	for path, want := range map[string]string{
		"/":                                "StaticPodBadCommand",
		"/debug/":                          "/debug/bundle",
		"/debug/findings":                  "StaticPodBadCommand",
		"/debug/timeline":                  "manifest changed",
		"/debug/sources":                   "permission denied",
		"/debug/manifests":                 "kube-system/etcd",
		"/debug/exec":                      "4242",
		"/debug/probes":                    "etcd failed",
		"/debug/problems":                  "EtcdQuorumLost",
		"/debug/problems/nodediagdiskfull": "DiskFull",
	} {
		for _, e := range []endpoint{a.socket, a.tcp} {
			if json.Valid([]byte(e.expect(path, http.StatusOK, want))) || !json.Valid([]byte(e.expect(path+"?format=json", http.StatusOK, want))) {
				t.Errorf("%s mixes up text and JSON", path)
			}
		}
	}
	a.socket.expect("/metrics", http.StatusOK, "up 1")
	a.socket.expect("/debug", http.StatusOK, "/debug/findings")
	a.socket.expect("/debug/exec", http.StatusOK, "the source runtime is failing")
	a.socket.expect("/debug/pprof/goroutine?debug=1", http.StatusOK, "goroutine profile")
}

func TestTCPWithholdsWhatIsSensitive(t *testing.T) {
	a := start(t, nil)
	for _, url := range everyURL(a.tcp) {
		if _, body := a.tcp.do(http.MethodGet, "http://localhost"+url, "*/*"); strings.Contains(body, rendertest.Sensitive) {
			t.Errorf("%s shows it", url)
		}
	}
	hint := "--unix-socket " + a.config.Socket
	for _, path := range []string{"/debug/bundle", "/debug/pprof/", "/debug/pprof/heap", "/debug/x/../pprof/heap"} {
		a.tcp.expect(path, http.StatusForbidden, hint)
	}
	// The socket is asked last, to show that withholding changed nothing shared.
	full := start(t, func(c *Config) { c.TCPFull = true })
	for _, path := range []string{"/", "/?format=html", "/debug/timeline?format=json", "/debug/manifests", "/debug/exec"} {
		a.tcp.expect(path, http.StatusOK, hint)
		a.socket.expect(path, http.StatusOK, rendertest.Sensitive)
		full.tcp.expect(path, http.StatusOK, rendertest.Sensitive)
	}
	full.tcp.expect("/debug/bundle", http.StatusOK, "archive")
}

func TestTCPServesOwnWordsAndNoTextFromTheNode(t *testing.T) {
	const private = rendertest.Sensitive
	line := model.Evidence{Source: "/var/log/a.log", Text: private}
	sentence := "it fails: " + safetext.Quote(private)
	r := model.Report{
		Findings: []model.Finding{{
			ID: "a", Problem: "StaticPodBadCommand", Severity: model.Critical,
			Summary: private, Advice: []string{private}, Public: model.Wording{Summary: "etcd exits", Advice: []string{"Undo it."}},
			Evidence: []model.Evidence{line, {Kind: model.CommandEvidence, Text: private}, {Kind: model.DiffEvidence, Text: private}},
		}},
		Sources: []model.SourceStatus{{Name: "pods", State: model.SourceFailing, Detail: private, PublicDetail: "no answer"}},
		Events:  []model.TimelineEvent{{Summary: "etcd crashed", Evidence: &line}},
	}
	a := start(t, func(c *Config) {
		c.Report = func() model.Report { return r }
		c.History = func(time.Duration) model.Report { return r }
		c.Inventory = func() model.Inventory { return model.Inventory{Files: []model.ManifestFile{{Detail: sentence}}} }
	})
	a.RecordProbe(model.ProbeResult{Probe: "apiserver", Time: time.Now(), Detail: sentence})
	for _, url := range everyURL(a.tcp) {
		if _, body := a.tcp.do(http.MethodGet, "http://localhost"+url, "*/*"); strings.Contains(body, private) {
			t.Errorf("%s shows it", url)
		}
	}
	for _, own := range []string{"etcd exits", "Undo it.", "/var/log/a.log", "no answer", "curl http://" + a.tcp.address.String() + "/debug/problems/StaticPodBadCommand"} {
		if body := a.tcp.expect("/debug/findings?verbose=1", http.StatusOK, own); strings.Count(body, "withheld here") != 1 {
			t.Errorf("want one note on how to get the rest, got\n%s", body)
		}
	}
	for _, path := range []string{"/debug/probes?format=json", "/debug/manifests?format=json"} {
		a.tcp.expect(path, http.StatusOK, "it fails: [withheld]")
		a.socket.expect(path, http.StatusOK, "it fails: "+private)
	}
	a.socket.expect("/debug/findings", http.StatusOK, a.config.Socket+" http://localhost/debug/problems/StaticPodBadCommand")
}

func TestViewsThatBypassDiagnosisAreRedacted(t *testing.T) {
	inventory, processes, probes := rendertest.Inventory(), rendertest.Exec(), rendertest.Probes()
	const secret = " --password=hunter2"
	inventory.Files[0].Edit += secret
	inventory.Files[0].Detail += secret
	processes[0].Command += secret
	probes[0].Detail += secret
	a := start(t, func(c *Config) {
		c.Inventory = func() model.Inventory { return inventory }
		c.Exec = func() []model.ExecProcess { return processes }
	})
	a.RecordProbe(probes[0])
	for _, view := range []string{"manifests", "exec", "probes"} {
		for _, format := range []string{"text", "json"} {
			if body := a.socket.expect("/debug/"+view+"?format="+format, http.StatusOK, "[redacted]"); strings.Contains(body, "hunter2") {
				t.Errorf("%s shows the password as %s", view, format)
			}
		}
	}
}

func TestEmptyListsAreNotNull(t *testing.T) {
	a := start(t, func(c *Config) {
		c.Report = func() model.Report { return model.Report{} }
		c.Inventory = func() model.Inventory { return model.Inventory{} }
		c.Exec = func() []model.ExecProcess { return nil }
	})
	for _, view := range []string{"findings", "sources", "manifests", "exec", "probes"} {
		if body := a.tcp.expect("/debug/"+view+"?format=json", http.StatusOK, "[]"); strings.Contains(body, "null") {
			t.Errorf("%s: %s", view, body)
		}
	}
}

func TestForeignHostIsRefusedOnTCP(t *testing.T) {
	a := start(t, func(c *Config) { c.TCPFull = true })
	for host, want := range map[string]int{
		"localhost:8080": 200, "LOCALHOST.": 200, "127.0.0.1:9744": 200, "[::1]:9744": 200, "[::1]": 200,
		"example.com": 403, "localhost.example.com": 403, "127.0.0.1.example.com:9744": 403, "192.0.2.1": 403,
	} {
		if response, _ := a.tcp.do(http.MethodGet, "http://"+host+"/", ""); response.StatusCode != want {
			t.Errorf("%s on TCP: %s", host, response.Status)
		}
		if response, _ := a.socket.do(http.MethodGet, "http://"+host+"/", ""); response.StatusCode != http.StatusOK {
			t.Errorf("%s on the socket: %s", host, response.Status)
		}
	}
}

func TestOnlyGetAndHead(t *testing.T) {
	a := start(t, nil)
	for _, url := range everyURL(a.socket) {
		for method, want := range map[string]int{http.MethodHead: 200, http.MethodPost: 405, http.MethodDelete: 405} {
			if response, _ := a.socket.do(method, "http://localhost"+url, ""); response.StatusCode != want {
				t.Errorf("%s %s: %s", method, url, response.Status)
			}
		}
	}
}

func TestBadRequestsAreExplained(t *testing.T) {
	e := start(t, nil).tcp
	e.expect("/debug/findings?format=xml", http.StatusBadRequest, "use text or json")
	e.expect("/debug/timeline?since=yesterday", http.StatusBadRequest, "such as 2h")
	e.expect("/debug/timeline?since=1h&until=2h", http.StatusBadRequest, "since must be before")
	e.expect("/debug/problems/Nope", http.StatusNotFound, "/debug/problems lists")
	e.expect("/debug/finding", http.StatusNotFound, "/debug/ lists")
}

func TestTheTimelineTakesAbsoluteTimes(t *testing.T) {
	e := start(t, nil).tcp
	// 11:00:25 in Berlin, with its + not escaped.
	const path = "/debug/timeline?since=2026-03-01T09:00&until=2026-03-01T11:00:25+01:00"
	e.expect(path, http.StatusOK, "until 2026-03-01 10:00:25 UTC\n  10:00:00  critical  KubeletDown kubelet\n  10:00:20  warning   ExecProbeHang shop/db-0/db\n")
	e.expect("/debug/timeline?until=2026-03-01T09:59&format=json", http.StatusOK, `"findings": []`)
}

func TestSince(t *testing.T) {
	asked := make(chan time.Duration, 1)
	e := start(t, func(c *Config) {
		c.History = func(since time.Duration) model.Report { asked <- since; return model.Report{} }
	}).tcp
	for query, want := range map[string]time.Duration{"": time.Hour, "1.5h": 90 * time.Minute, "2d": 48 * time.Hour} {
		e.expect("/debug/timeline?since="+query, http.StatusOK, "Nothing was recorded")
		if got := <-asked; got != want {
			t.Errorf("since=%s asked for %s", query, got)
		}
	}
}

func TestBrowserGetsThePageAndCurlGetsText(t *testing.T) {
	a := start(t, nil)
	response, body := a.tcp.do(http.MethodGet, "http://localhost/", "text/html,application/xhtml+xml,*/*;q=0.8")
	if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(body, "<!DOCTYPE html>") || !strings.HasPrefix(policy, "default-src 'none'") {
		t.Errorf("policy %q for %.40q", policy, body)
	}
	out, err := exec.Command(testenv.Tool(t, "curl"), "-sS", "--noproxy", "*", "--unix-socket", a.config.Socket, "http://localhost/").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(out), "CRITICAL  StaticPodBadCommand") {
		t.Errorf("curl: %v\n%s", err, out)
	}
}

func TestFailuresOutliveSuccessesAndOtherFailures(t *testing.T) {
	s := New(Config{})
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	rare := model.ProbeResult{Time: at(0), Probe: "etcd", Detail: "rare", Stages: []model.ProbeStage{}}
	s.RecordProbe(rare)
	for i := range 1000 {
		s.RecordProbe(model.ProbeResult{Time: at(i + 1), Probe: "etcd", OK: true})
		s.RecordProbe(model.ProbeResult{Time: at(i + 1), Probe: "apiserver"})
		s.RecordProbe(model.ProbeResult{Time: at(i + 1), Probe: "endpoint", Target: fmt.Sprint(i), OK: true})
	}
	got := s.probes.summary()
	if len(got.Latest) != maxTargets || len(got.Failures) != failuresEachTarget+1 || len(s.probes.all()) > 200 {
		t.Fatalf("%d targets, %d failures, %d results", len(got.Latest), len(got.Failures), len(s.probes.all()))
	}
	if diff := cmp.Diff(rare, got.Failures[failuresEachTarget]); diff != "" || !got.Failures[0].Time.Equal(at(1000)) {
		t.Errorf("want the newest failure first and the rare one last, got %v\n%s", got.Failures[0], diff)
	}
}
