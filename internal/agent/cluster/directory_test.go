package cluster

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
)

// stopAfterRound ends a source once it has saved what it knows.
type stopAfterRound struct {
	model.Sink
	calls int
	stop  context.CancelFunc
}

func (s *stopAfterRound) Status(model.SourceState, string) {
	if s.calls++; s.calls == 2 {
		s.stop()
	}
}

func runOnce(t *testing.T, d *Directory, dir string) {
	t.Helper()
	d.Node, d.Members, d.IsControlPlane = "a", func() []model.EtcdPeer { return nil }, func() bool { return true }
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if err := d.Source(dir).Run(ctx, &stopAfterRound{stop: stop}); err != nil {
		t.Fatal(err)
	}
}

func addresses(v *Viewer) (all []string) {
	_, others, _ := v.targets(new(v.Directory.current()), true)
	for _, t := range others {
		all = append(all, t.Node+" "+t.Address+" "+t.EtcdID)
	}
	return all
}

func TestSavedPeersServeWithoutEtcdOrTheAPIServer(t *testing.T) {
	dir := t.TempDir()
	released, err := os.ReadFile("testdata/peers-v1.json")
	if err != nil || os.WriteFile(filepath.Join(dir, stateFile), released, 0o600) != nil {
		t.Fatal(err)
	}
	v := &Viewer{Directory: &Directory{}, Port: "1", Peers: []string{"192.0.2.2:1", "x:2", "127.0.0.1:1"}}
	runOnce(t, v.Directory, dir)
	if got, want := addresses(v), []string{"b 192.0.2.2:1 b2", "x:2 x:2 ", "w 192.0.2.9:1 "}; !slices.Equal(got, want) {
		t.Errorf("the targets are %q, want %q", got, want)
	}
	if kept, _ := os.ReadFile(filepath.Join(dir, stateFile)); string(kept) != string(released) {
		t.Errorf("the file has become %s", kept)
	}
}

func TestListedNodesAreSavedAndOutliveAnAPIServerWithOtherData(t *testing.T) {
	rows := `{"cells":["a","Ready","control-plane","192.0.2.1"]},{"cells":["b","NotReady,SchedulingDisabled","etcd,worker","<none>"]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "as=Table") {
			_, _ = io.WriteString(w, `{"columnDefinitions":[{"name":"Name"},{"name":"Status"},{"name":"Roles"},{"name":"Internal-IP"}],"rows":[`+rows+`]}`)
		}
	}))
	defer server.Close()
	client, err := kube.ForConfig(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	runOnce(t, &Directory{Client: client}, dir)
	rows = ""
	restarted := &Directory{Client: client}
	runOnce(t, restarted, dir)
	want := []model.ClusterNode{{Name: "a", Address: "192.0.2.1", ControlPlane: true, Ready: true}, {Name: "b", ControlPlane: true, Cordoned: true}}
	if got := restarted.current().Nodes; !slices.Equal(got, want) {
		t.Errorf("the nodes are %+v, want %+v", got, want)
	}
}

func TestWithPort(t *testing.T) {
	for given, want := range map[string]string{"n1": "n1:9", "n1:80": "n1:80", "fd00::1": "[fd00::1]:9", "[fd00::1]:80": "[fd00::1]:80", "http://n1": "", "a b": "", "n1:0": "", "": ""} {
		if got, err := WithPort(given, "9"); got != want || (err == nil) != (want != "") {
			t.Errorf("WithPort(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}
