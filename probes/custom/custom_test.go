package custom

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

func load(t *testing.T, declared string) (*rules.Settings, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(file, []byte("version: 1\nchecks:\n  - {name: mine, problem: ServiceFailing, "+declared+"}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return rules.Load(rules.Paths{Settings: file}, nil)
}

func TestDeclaredChecks(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/broken", http.StatusFound)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	for declared, want := range map[string]string{
		"file: /etc/containerd/config.toml, matches: '^version = 2$'": "",
		"file: /etc/containerd/config.toml, matches: mirror":          "holds nothing that matches mirror",
		"file: /etc/gone": "ServiceFailing: /etc/gone does not exist",
		"sysctl: net.ipv4.ip_nonlocal_bind, value: 0": "",
		"sysctl: net.ipv4.ip_nonlocal_bind, value: 1": "is 0, and should be 1",
		"unit: kubelet": "",
		"unit: iscsid":  "iscsid.service is not running",
		"tcp: '" + server.Listener.Addr().String() + "'": "",
		"tcp: '127.0.0.1:1'":                             "accepts no connection",
		"http: '" + server.URL + "/moved'":               "",
		"http: '" + server.URL + "/broken?token=a'":      "/broken answers with the status 502",
	} {
		settings, err := load(t, declared)
		if err != nil {
			t.Fatal(err)
		}
		n := hosttree.New(t)
		n.AddCgroups()
		n.Expect(Spec(settings.Checks).New(&probes.Env{Host: n.View()}).Check(t.Context()), want)
	}
}

func TestAFileOutOfViewIsNotMissing(t *testing.T) {
	n := hosttree.New(t)
	n.Remove("/proc")
	n.Expect(Spec([]model.Check{{File: "/srv/data"}}).New(&probes.Env{Host: n.View()}).Check(t.Context()), "blind: /srv/data is not among the agent's mounts")
}

func TestBadChecksAreRefusedWithTheirLine(t *testing.T) {
	for declared, want := range map[string]string{
		"matches: a": "exactly one of", "file: /a, unit: b": "exactly one of", "file: a": "begin with /", "file: /a, matches: '('": "missing closing",
		"command: [sh]": "begin with /", "command: [/a], interval: 1ms": "at least 1s", "command: [/a], timeout: 1h": "at most", "unit: a, timeout: 1s": "go with command",
		"sysctl: a": "go together", "tcp: a": "not HOST:PORT", "http: 'ftp://a'": "http or https", "http: 'http://u:p@a'": "without a password",
	} {
		if _, err := load(t, declared); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "3") {
			t.Errorf("%s: got %v, want %q", declared, err, want)
		}
	}
}
