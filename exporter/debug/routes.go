package debug

import (
	"fmt"
	"io"
	"net/http"
	"net/http/pprof"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/render/page"
)

// route is an entry of the index. Listing a route is what serves it.
type route struct {
	Path       string `json:"path"`
	Shows      string `json:"shows"`
	SocketOnly bool   `json:"socket_only"`
	pattern    string
	handler    http.Handler
}

func (v *view) routes() []route {
	handle := func(path, pattern, shows string, handler http.HandlerFunc) route {
		return route{Path: path, Shows: shows, pattern: pattern, handler: handler}
	}
	restricted := func(r route) route {
		r.SocketOnly = true
		return r
	}
	return []route{
		handle("/", "/{$}", "the page for a browser, the findings for curl", v.home),
		handle("/debug/", "/debug/{$}", "this list", v.index),
		handle("/debug/findings", "/debug/findings", "active findings, root cause first; ?verbose=1 for all in full", v.findings),
		handle("/debug/cluster", "/debug/cluster", "the findings of the whole control plane as one tree; ?workers=1 asks the workers too", v.cluster),
		handle("/debug/timeline?since=1h", "/debug/timeline", "findings, edits, restarts and reboots in order; since and until take times too", v.timeline),
		handle("/debug/sources", "/debug/sources", "what the agent can and cannot see", v.sources),
		handle("/debug/manifests", "/debug/manifests", "the static-pod directory as the kubelet reads it", v.manifests),
		handle("/debug/exec", "/debug/exec", "exec probes, hooks and sessions that are running", v.execProcesses),
		handle("/debug/probes", "/debug/probes", "latest probe results and recent failures", v.probeSummary),
		handle("/debug/problems", "/debug/problems", "every problem that can be reported", v.problems),
		handle("/debug/problems/NAME", "/debug/problems/{name}", "a problem's runbook", v.runbook),
		restricted(handle("/debug/bundle", "/debug/bundle", "a redacted archive for nodediag analyze", v.bundle)),
		restricted(handle("/debug/pprof/", "/debug/pprof/", "the agent's own profiles", profiles)),
		handle("/metrics", "/metrics", "the Prometheus metrics", v.metrics),
	}
}

func (v *view) home(w http.ResponseWriter, r *http.Request) {
	if !page.IsWanted(r) {
		v.findings(w, r)
		return
	}
	asked, ok := readPeriod(w, r)
	if !ok {
		return
	}
	// The page says how the node is now, so it always runs to the present.
	history := v.history(period{since: asked.since})
	page.SetHeaders(w.Header())
	_ = page.Write(w, page.Data{
		Report: &history, Problems: v.config.Problems(), Probes: v.probeResults(v.probes.all()), Period: time.Since(asked.since).Round(time.Second),
	})
}

func (v *view) index(w http.ResponseWriter, r *http.Request) {
	routes := v.routes()
	answer(w, r, routes, func(render.Options) error {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, route := range routes {
			if route.SocketOnly && !v.full {
				route.Shows += " (only on the socket)"
			}
			fmt.Fprintf(table, "%s\t%s\n", route.Path, route.Shows)
		}
		fmt.Fprintln(table, "\nAdd ?format=json for JSON.")
		if !v.full {
			fmt.Fprintln(table, v.withheld("log lines, diffs and command lines are", "/debug/"))
		}
		return table.Flush()
	})
}

func (v *view) findings(w http.ResponseWriter, r *http.Request) {
	current := v.report()
	answer(w, r, render.WithVerdict(&current), func(o render.Options) error {
		o.RunbookHint = v.runbookHint(r)
		return render.Text(w, &current, o)
	})
}

func (v *view) cluster(w http.ResponseWriter, r *http.Request) {
	joined := v.screen(v.config.Cluster(isSet(r.URL.Query(), "workers")), "/debug/cluster")
	if page.IsWanted(r) {
		page.SetHeaders(w.Header())
		_ = page.Write(w, page.Data{Report: &joined, Problems: v.config.Problems(), Period: time.Hour})
		return
	}
	answer(w, r, render.WithVerdict(&joined), func(o render.Options) error {
		o.RunbookHint = v.runbookHint(r)
		return render.Text(w, &joined, o)
	})
}

func (v *view) timeline(w http.ResponseWriter, r *http.Request) {
	if asked, ok := readPeriod(w, r); ok {
		history := v.history(asked)
		answer(w, r, render.WithVerdict(&history), func(o render.Options) error { return render.Timeline(w, &history, asked.until, o) })
	}
}

func (v *view) sources(w http.ResponseWriter, r *http.Request) {
	sources := v.report().Sources
	answer(w, r, sources, func(o render.Options) error { return render.Sources(w, sources, o) })
}

func (v *view) manifests(w http.ResponseWriter, r *http.Request) {
	inventory := v.inventory()
	answer(w, r, inventory, func(o render.Options) error {
		v.warnIfBlind(w)
		return render.Inventory(w, inventory, o)
	})
}

func (v *view) execProcesses(w http.ResponseWriter, r *http.Request) {
	processes := v.exec()
	answer(w, r, processes, func(o render.Options) error {
		v.warnIfBlind(w)
		err := render.Exec(w, processes, time.Now(), o)
		if !v.full && len(processes) > 0 {
			fmt.Fprintln(w, v.withheld("arguments", "/debug/exec"))
		}
		return err
	})
}

func (v *view) probeSummary(w http.ResponseWriter, r *http.Request) {
	results := v.probes.summary()
	results.Latest, results.Failures = v.probeResults(results.Latest), v.probeResults(results.Failures)
	answer(w, r, results, func(o render.Options) error {
		v.warnIfBlind(w)
		return render.Probes(w, results.Latest, results.Failures, time.Now(), o)
	})
}

// warnIfBlind keeps an empty or stale list from passing for a healthy node.
func (v *view) warnIfBlind(w io.Writer) {
	for _, source := range v.config.Report().Sources {
		if source.State == model.SourceFailing {
			fmt.Fprintf(w, "Note: the source %s is failing; see /debug/sources\n", source.Name)
		}
	}
}

func (v *view) metrics(w http.ResponseWriter, r *http.Request) { v.config.Metrics.ServeHTTP(w, r) }

func profiles(w http.ResponseWriter, r *http.Request) {
	switch strings.TrimPrefix(r.URL.Path, "/debug/pprof/") {
	case "profile":
		pprof.Profile(w, r)
	case "trace":
		pprof.Trace(w, r)
	case "symbol":
		pprof.Symbol(w, r)
	default:
		pprof.Index(w, r)
	}
}
