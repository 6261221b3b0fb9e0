//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// masters is a cluster of control-plane nodes, each with its agent, under one Prometheus.
type masters struct {
	t          *testing.T
	nodes      []*node
	agents     []*agent
	monitoring *monitoring
	// began is when the current scenario did.
	began time.Time
}

func bootMasters(t *testing.T) *masters {
	t.Helper()
	m := &masters{t: t, nodes: []*node{bootControlPlane(t)}}
	m.join()
	m.join()
	m.nodes[0].apply()
	for _, n := range m.nodes {
		m.agents = append(m.agents, n.attach())
	}
	m.monitoring = m.nodes[0].monitor("10.200.0.12:9743", "10.200.0.13:9743", "10.200.0.14:9743") // The last may yet join.
	return m
}

func (m *masters) join() *node {
	m.t.Helper()
	// It lasts as long as the first node, not as the scenario.
	n := boot(m.nodes[0].t, fmt.Sprint("lab-node-", len(m.nodes)+1), "join", "--control-plane", m.nodes[0].dir)
	n.importAgent()
	m.nodes = append(m.nodes, n)
	return n
}

// scenario runs one story on a quiet cluster, and holds it to a number of pages.
func (m *masters) scenario(name string, pages int, story func(*masters)) {
	m.t.Run(name, func(t *testing.T) {
		for _, a := range m.agents {
			a.awaitQuiet()
		}
		m.monitoring.awaitResolved()
		s := *m
		s.t, s.began = t, time.Now()
		story(&s)
		m.nodes, m.agents = s.nodes, s.agents
		if groups := m.monitoring.pagesSince(s.began); len(groups) != pages {
			t.Errorf("%d pages, want %d: %v", len(groups), pages, groups)
		} else {
			t.Logf("pages: %v", groups)
		}
		if t.Failed() {
			for _, a := range m.agents {
				for _, c := range a.changesSince(s.began) {
					t.Logf("%s %s %s", a.node.name, c.at.Format("15:04:05.0"), outline(c.Report))
				}
			}
		}
	})
}

// view asks an agent for the cluster view.
func (m *masters) view(a *agent) (r model.Report) {
	m.t.Helper()
	asked := time.Now()
	body, err := get(a.client, "http://localhost/debug/cluster?format=json")
	must(m.t, err)
	must(m.t, json.Unmarshal([]byte(body), &r))
	if took := time.Since(asked); took > 5*time.Second {
		m.t.Errorf("the view from %s took %s", a.node.name, took)
	}
	return r
}

// blame is a root cause that a view must have. says is matched against its summary and advice.
type blame struct {
	problem model.ProblemName
	node    string
	says    string
}

func (b blame) matches(f model.Finding) bool {
	return f.Problem == b.problem && f.Node == b.node && regexp.MustCompile("(?s)"+b.says).MatchString(fmt.Sprint(f.Summary, f.Advice))
}

// isAll reports whether the view opens with the first of these, and has no root cause but these.
func isAll(r model.Report, blames []blame) bool {
	roots := slices.DeleteFunc(slices.Clone(r.Findings), func(f model.Finding) bool { return !f.Pages() })
	return len(roots) == len(blames) && blames[0].matches(roots[0]) &&
		!slices.ContainsFunc(blames, func(b blame) bool { return !slices.ContainsFunc(roots, b.matches) })
}

// expect waits until the view from each of the agents shows these root causes.
func (m *masters) expect(from []*agent, limit time.Duration, blames ...blame) {
	m.t.Helper()
	deadline := time.Now().Add(limit)
	for _, a := range from {
		last := m.view(a)
		for ; !isAll(last, blames) && time.Now().Before(deadline); last = m.view(a) {
			time.Sleep(time.Second)
		}
		if !isAll(last, blames) {
			m.t.Errorf("the view from %s does not show just %v", a.node.name, blames)
		}
		if !isAll(last, blames) || a == from[0] {
			text, _ := get(a.client, "http://localhost/debug/cluster")
			m.t.Logf("from %s after %s:\n%s", a.node.name, time.Since(m.began).Round(time.Second), text)
		}
	}
}

// expectToPage is expect, and then again once the alert has arrived and the effects have set in.
func (m *masters) expectToPage(limit time.Duration, blames ...blame) {
	m.t.Helper()
	m.expect(m.agents, limit, blames...)
	if !m.t.Failed() {
		name := "Nodediag" + string(blames[0].problem)
		await(m.t, name, func() bool { return strings.Contains(fmt.Sprint(m.monitoring.pagesSince(m.began)), name) })
		m.expect(m.agents, 10*time.Second, blames...)
	}
}

// expectNothing fails if any agent has had a finding above info, or the view has one now.
func (m *masters) expectNothing() {
	m.t.Helper()
	for _, a := range m.agents {
		for _, c := range a.changesSince(m.began) {
			if c.Troubled() {
				m.t.Errorf("false alarm on %s at %s:\n%s", a.node.name, c.at.Format(time.TimeOnly), describeFindings(c.Report))
				break
			}
		}
	}
}

// routine does something on purpose, and watches the view from the first node meanwhile.
func (m *masters) routine(do func()) {
	m.t.Helper()
	done, alarm := make(chan struct{}), make(chan string, 1)
	first := m.agents[0]
	go func() {
		defer close(alarm)
		for {
			var r model.Report
			if body, err := get(first.client, "http://localhost/debug/cluster?format=json"); err == nil && json.Unmarshal([]byte(body), &r) == nil && r.Troubled() {
				alarm <- describeFindings(r)
				return
			}
			select {
			case <-done:
				return
			case <-time.After(2 * time.Second):
			}
		}
	}()
	func() {
		defer close(done)
		do()
		time.Sleep(30 * time.Second) // for effects that come late
	}()
	if text, raised := <-alarm; raised {
		m.t.Errorf("false alarm in the view:\n%s", text)
	}
	m.expectNothing()
}
