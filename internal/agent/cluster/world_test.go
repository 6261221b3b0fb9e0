package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// world is the control plane a, b and c, seen from a. Peers are HTTP servers on pipes, so
// that time is the test's. One with no handler is cut off.
type world struct {
	t        *testing.T
	viewer   *Viewer
	local    model.Report
	isLed    bool
	handlers map[string]http.Handler
	mu       sync.Mutex
	dialled  []string
}

func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	problems := rules.Default().Catalog
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, isLed: true, handlers: map[string]http.Handler{}}
		client, err := NewClient("")
		if err != nil {
			t.Fatal(err)
		}
		client.transport.(*http.Transport).DialContext = w.dial
		w.viewer = &Viewer{
			Port: "9743", Client: func() (*Client, error) { return client, nil }, Catalog: func() *catalog.Catalog { return problems },
			Etcd: func() (model.EtcdMember, bool) { return model.EtcdMember{Healthy: w.isLed, ExpectedMembers: 3}, true },
			Report: func() model.Report {
				r := w.local
				r.Node, r.Time, r.Sources = "a", time.Now(), []model.SourceStatus{{Name: "journal", State: model.SourceOK}}
				return r
			},
			Directory: &Directory{Node: "a", IsControlPlane: func() bool { return true }, Members: func() []model.EtcdPeer {
				return []model.EtcdPeer{{ID: "a1", Name: "a", Host: "a", IsOwn: true}, {ID: "b2", Name: "b", Host: "b"}, {ID: "c3", Name: "c", Host: "c"}}
			}},
		}
		w.tells("b", true)
		w.tells("c", true)
		test(w)
		time.Sleep(time.Minute) // for the handlers that stall
	})
}

func (w *world) dial(ctx context.Context, _, address string) (net.Conn, error) {
	name, _, _ := net.SplitHostPort(address)
	w.mu.Lock()
	w.dialled = append(w.dialled, name)
	w.mu.Unlock()
	handler, exists := w.handlers[name]
	switch {
	case !exists:
		time.Sleep(askLimit + time.Second)
		return nil, context.DeadlineExceeded
	case handler == nil:
		return nil, syscall.ECONNREFUSED
	}
	httptrace.ContextClientTrace(ctx).ConnectDone("tcp", address, nil)
	near, far := net.Pipe()
	go http.Serve(&oneConnection{conn: far}, handler) //nolint:errcheck // It ends with the listener.
	return near, nil
}

type oneConnection struct {
	net.Listener
	conn net.Conn
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return &net.TCPAddr{} }

func (l *oneConnection) Accept() (conn net.Conn, _ error) {
	if conn, l.conn = l.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (w *world) answers(name string, r model.PeerReport) {
	w.handlers[name] = http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(out).Encode(r) })
}

// tells makes a control-plane node answer with these findings.
func (w *world) tells(name string, hasLeader bool, findings ...model.PeerFinding) {
	w.answers(name, model.PeerReport{Node: name, Time: time.Now(), Findings: findings, Etcd: &model.EtcdMember{Healthy: hasLeader, ExpectedMembers: 3}})
}

// finds gives the local node these findings.
func (w *world) finds(findings ...model.PeerFinding) {
	w.local.Findings = nil
	for i, f := range findings {
		local := model.Finding{
			ID: fmt.Sprint(i + 1), Node: "a", Problem: f.Problem, Severity: f.Severity, Subject: f.Subject, Component: f.Component,
			Since: f.Since, LastSeen: time.Now(), Summary: "local words",
		}
		if f.Cause > 0 {
			local.CausedBy = new(fmt.Sprint(f.Cause))
		}
		w.local.Findings = append(w.local.Findings, local)
	}
}

// ofEtcd is a finding about etcd that began some seconds ago.
func ofEtcd(problem model.ProblemName, severity model.Severity, subject string, seconds time.Duration, cause int) model.PeerFinding {
	return model.PeerFinding{Problem: problem, Severity: severity, Subject: subject, Component: model.Etcd, Since: time.Now().Add(-seconds * time.Second), Cause: cause}
}

// expect checks the view's roots above info, as "PROBLEM on NODE", and words in its text.
func (w *world) expect(roots string, words ...string) model.Report {
	w.t.Helper()
	began := time.Now()
	r := w.viewer.View(false)
	synctest.Wait()
	if took := time.Since(began); took > 5*time.Second {
		w.t.Errorf("the view took %s", took)
	}
	var got []string
	for _, f := range r.Findings {
		if f.Pages() {
			got = append(got, string(f.Problem)+" on "+f.Node)
		}
	}
	text := textOf(w.t, &r)
	if strings.Join(got, ", ") != roots {
		w.t.Errorf("the roots are %q, want %q:\n%s", got, roots, text)
	}
	for _, want := range words {
		if !strings.Contains(text, want) {
			w.t.Errorf("the view does not say %q:\n%s", want, text)
		}
	}
	return r
}

func textOf(t *testing.T, r *model.Report) string {
	t.Helper()
	var text strings.Builder
	if err := render.Text(&text, r, render.Options{Width: 1000}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
