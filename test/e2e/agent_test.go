//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	debugSocket = "/run/nodediag/debug.sock"
	// pollEvery is the resolution of the times to detection.
	pollEvery = 100 * time.Millisecond
)

// agent watches the agent on a node, and keeps every change in its report.
type agent struct {
	t      *testing.T
	node   *node
	client *http.Client
	pid    string

	mutex   sync.Mutex
	changes []change
	latest  model.Report
}

// change is a report whose findings differ from those of the one before.
type change struct {
	at time.Time
	model.Report
}

// attach waits until the node's agent answers and has nothing to report.
func (n *node) attach() *agent {
	n.t.Helper()
	return n.attachBy(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", n.path(debugSocket))
	}, pollEvery)
}

// attachBy is attach with another way to the debug socket.
func (n *node) attachBy(dial func(context.Context) (net.Conn, error), pause time.Duration) *agent {
	n.t.Helper()
	a := &agent{t: n.t, node: n, client: &http.Client{
		Timeout:   10 * time.Second,
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }},
	}}
	var watching sync.WaitGroup
	watching.Go(func() { a.watch(n.t.Context(), pause) })
	n.t.Cleanup(func() {
		watching.Wait()
		if n.t.Failed() {
			a.logState()
		}
	})
	a.awaitQuiet()
	a.pid = a.currentPID()
	return a
}

func (a *agent) currentPID() string { return a.node.tryShell("pgrep -x nodediag") }

func (a *agent) watch(ctx context.Context, pause time.Duration) {
	for ; ctx.Err() == nil; time.Sleep(pause) {
		var current model.Report
		body, err := get(a.client, "http://localhost/debug/findings?format=json")
		if err != nil || json.Unmarshal([]byte(body), &current) != nil {
			continue
		}
		a.mutex.Lock()
		if len(a.changes) == 0 || outline(current) != outline(a.latest) {
			a.changes = append(a.changes, change{at: time.Now(), Report: current})
		}
		a.latest = current
		a.mutex.Unlock()
	}
}

func (a *agent) report() model.Report {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.latest
}

func (a *agent) changesSince(moment time.Time) []change {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(a.changes), func(c change) bool { return c.at.Before(moment) })
}

// awaitChange returns the first report after a moment that satisfies done.
func (a *agent) awaitChange(after time.Time, what string, done func(model.Report) bool) change {
	a.t.Helper()
	var first change
	await(a.t, what, func() bool {
		for _, c := range a.changesSince(after) {
			if done(c.Report) {
				first = c
				return true
			}
		}
		return false
	})
	return first
}

// awaitQuiet waits for a new report with no trouble, grace or failing source.
func (a *agent) awaitQuiet() {
	a.t.Helper()
	start := time.Now()
	await(a.t, "a quiet agent", func() bool {
		current := a.report()
		failing := slices.ContainsFunc(current.Sources, func(s model.SourceStatus) bool { return s.State == model.SourceFailing })
		return current.Time.After(start) && len(current.Sources) > 0 && !failing && !current.Troubled() && len(current.Settling) == 0
	})
}

func (a *agent) awaitEnd(problem model.ProblemName) {
	a.t.Helper()
	await(a.t, "the end of "+string(problem), func() bool { return len(findings(a.report(), problem)) == 0 })
}

// checkNoTrouble fails if any report so far held a finding at warning or above.
func (a *agent) checkNoTrouble() {
	a.t.Helper()
	for _, c := range a.changesSince(time.Time{}) {
		if c.Troubled() {
			a.t.Errorf("false alarm at %s:\n%s", c.at.Format(time.TimeOnly), describeFindings(c.Report))
			return
		}
	}
}

func (a *agent) checkNeverRestarted() {
	a.t.Helper()
	if pid := a.currentPID(); pid != a.pid {
		a.t.Errorf("the agent was process %q and is now %q", a.pid, pid)
	}
	restarts := a.node.shell("kubectl -n nodediag get pods -o jsonpath='{.items[*].status.containerStatuses[*].restartCount}'")
	if restarts != "0" {
		a.t.Errorf("the pod's restart count is %q, want 0", restarts)
	}
}

func (a *agent) logState() {
	var text strings.Builder
	for _, c := range a.changesSince(time.Time{}) {
		fmt.Fprintf(&text, "%s %s\n", c.at.Format("15:04:05.0"), outline(c.Report))
	}
	for _, route := range []string{"findings", "sources", "timeline?since=1h"} {
		body, _ := get(a.client, "http://localhost/debug/"+route)
		fmt.Fprintf(&text, "\n--- /debug/%s\n%s", route, body)
	}
	a.t.Logf("the reports on %s:\n%s\n--- the agent's log\n%s", a.node.name, &text,
		a.node.tryShell("tail -n 30 /var/log/pods/nodediag_*/nodediag/*.log || journalctl -n 30 -u nodediag"))
}

// outline lists a report's findings in order, each effect after an arrow.
func outline(r model.Report) string {
	var text strings.Builder
	for _, finding := range r.Findings {
		mark := " -> "
		if finding.IsRoot() {
			mark = " | "
		}
		fmt.Fprintf(&text, "%s%s(%s %s)", mark, finding.Problem, finding.Severity, finding.Subject)
	}
	return text.String()
}

func findings(r model.Report, problem model.ProblemName) []model.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f model.Finding) bool { return f.Problem != problem })
}

// leads is true of a report that opens with the problem as a root cause.
func leads(problem model.ProblemName) func(model.Report) bool {
	return func(r model.Report) bool {
		return r.Troubled() && r.Findings[0].Problem == problem && r.Findings[0].IsRoot()
	}
}

func get(client *http.Client, url string) (string, error) {
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
