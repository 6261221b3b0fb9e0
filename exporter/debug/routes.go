package debug

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/pprof"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/page"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/report"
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
		handle("/debug/timeline?since=1h", "/debug/timeline", "findings, edits, restarts and reboots in order", v.timeline),
		handle("/debug/sources", "/debug/sources", "what the agent can and cannot see", v.sources),
		handle("/debug/manifests", "/debug/manifests", "the static-pod directory as the kubelet reads it", v.manifests),
		handle("/debug/exec", "/debug/exec", "exec probes, hooks and sessions that are running", v.execProcesses),
		handle("/debug/probes", "/debug/probes", "latest probe results and recent failures", v.probeResults),
		handle("/debug/problems", "/debug/problems", "every problem that can be reported", v.problems),
		handle("/debug/problems/NAME", "/debug/problems/{name}", "a problem's runbook", v.runbook),
		restricted(handle("/debug/bundle", "/debug/bundle", "a redacted archive for nodediag analyze", v.bundle)),
		restricted(handle("/debug/pprof/", "/debug/pprof/", "the agent's own profiles", profiles)),
		handle("/metrics", "/metrics", "the Prometheus metrics", v.metrics),
	}
}

// answer writes value as JSON if the request asks for that, and otherwise calls
// text. An error in writing means that the client has gone.
func answer[T any](w http.ResponseWriter, r *http.Request, value T, text func(render.Options) error) {
	query := r.URL.Query()
	switch format := query.Get("format"); format {
	case "json":
		w.Header().Set("Content-Type", "application/json")
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(value)
	case "", "text":
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		verbose := query.Has("verbose") && query.Get("verbose") != "0" && query.Get("verbose") != "false"
		_ = text(render.Options{Verbose: verbose, VerboseHint: "?verbose=1"})
	default:
		http.Error(w, fmt.Sprintf("unknown format %q: use text or json", format), http.StatusBadRequest)
	}
}

// period reads ?since, or answers that it cannot.
func period(w http.ResponseWriter, r *http.Request) (time.Duration, bool) {
	text := r.URL.Query().Get("since")
	if text == "" {
		return time.Hour, true
	}
	since, err := time.ParseDuration(text)
	if err != nil { // Prometheus' form has days and weeks, but no fractions.
		var long model.Duration
		long, err = model.ParseDuration(text)
		since = time.Duration(long)
	}
	if err != nil || since <= 0 {
		http.Error(w, fmt.Sprintf("since=%q is not a length of time such as 15m, 1h or 2d", text), http.StatusBadRequest)
		return 0, false
	}
	return since, true
}

func (v *view) home(w http.ResponseWriter, r *http.Request) {
	format := r.URL.Query().Get("format")
	if format != "html" && (format != "" || !strings.Contains(r.Header.Get("Accept"), "text/html")) {
		v.findings(w, r)
		return
	}
	since, ok := period(w, r)
	if !ok {
		return
	}
	history := v.history(since)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	// Only a header can forbid framing; the page carries the rest itself too.
	w.Header().Set("Content-Security-Policy", page.Policy()+"; frame-ancestors 'none'")
	_ = page.Write(w, page.Data{Report: &history, Probes: v.probes.all(), Period: since})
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
			fmt.Fprintln(table, v.withheld("diffs and full command lines are", "/debug/"))
		}
		return table.Flush()
	})
}

func (v *view) findings(w http.ResponseWriter, r *http.Request) {
	current := v.report()
	answer(w, r, current, func(o render.Options) error { return render.Text(w, &current, o) })
}

func (v *view) timeline(w http.ResponseWriter, r *http.Request) {
	if since, ok := period(w, r); ok {
		history := v.history(since)
		answer(w, r, history, func(o render.Options) error { return render.Timeline(w, &history, o) })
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

func (v *view) probeResults(w http.ResponseWriter, r *http.Request) {
	results := v.probes.summary()
	answer(w, r, results, func(o render.Options) error {
		v.warnIfBlind(w)
		return render.Probes(w, results.Latest, results.Failures, time.Now(), o)
	})
}

// warnIfBlind keeps an empty or stale list from passing for a healthy node.
func (v *view) warnIfBlind(w io.Writer) {
	for _, source := range v.config.Report().Sources {
		if source.State == report.Failing {
			fmt.Fprintf(w, "Note: the source %s is failing; see /debug/sources\n", source.Name)
		}
	}
}

// problem is the JSON form of a catalogue entry.
type problem struct {
	Name     catalog.Name     `json:"name"`
	Area     string           `json:"area"`
	Severity catalog.Severity `json:"severity"`
	Title    string           `json:"title"`
	Meaning  string           `json:"meaning"`
	Advice   []string         `json:"advice"`
	Fix      []string         `json:"fix"`
}

func describe(p *catalog.Problem) problem {
	return problem{p.Name, p.Area, p.Severity, p.Title, p.Meaning, copyOf(p.Advice), copyOf(p.Fix)}
}

func (v *view) problems(w http.ResponseWriter, r *http.Request) {
	problems := v.config.Problems()
	described := make([]problem, len(problems))
	for i, p := range problems {
		described[i] = describe(p)
	}
	answer(w, r, described, func(o render.Options) error { return render.Problems(w, problems, o) })
}

func (v *view) runbook(w http.ResponseWriter, r *http.Request) {
	problems, name := v.config.Problems(), r.PathValue("name")
	// People paste the name of the alert, too.
	i := slices.IndexFunc(problems, func(p *catalog.Problem) bool {
		return strings.EqualFold(name, string(p.Name)) || strings.EqualFold(name, "Nodediag"+string(p.Name))
	})
	if i < 0 {
		http.Error(w, fmt.Sprintf("unknown problem %q; /debug/problems lists them", name), http.StatusNotFound)
		return
	}
	answer(w, r, describe(problems[i]), func(render.Options) error {
		_, err := io.WriteString(w, problems[i].Runbook())
		return err
	})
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
