package debug

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/timeflag"
)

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
		_ = text(render.Options{Verbose: isSet(query, "verbose"), VerboseHint: "?verbose=1"})
	default:
		http.Error(w, fmt.Sprintf("unknown format %q: use text or json", format), http.StatusBadRequest)
	}
}

func isSet(query url.Values, name string) bool {
	return query.Has(name) && query.Get(name) != "0" && query.Get(name) != "false"
}

// period is the time that a history is asked for. until is zero for now.
type period struct{ since, until time.Time }

// readPeriod reads ?since and ?until, or answers that it cannot.
func readPeriod(w http.ResponseWriter, r *http.Request) (period, bool) {
	query, now := r.URL.Query(), time.Now()
	since, sinceErr := timeflag.Moment(query.Get("since"), nil, now)
	until, untilErr := timeflag.Moment(query.Get("until"), nil, now)
	end := cmp.Or(until, now)
	if since.IsZero() {
		since = end.Add(-time.Hour)
	}
	switch {
	case sinceErr != nil:
		http.Error(w, "since: "+sinceErr.Error(), http.StatusBadRequest)
	case untilErr != nil:
		http.Error(w, "until: "+untilErr.Error(), http.StatusBadRequest)
	case !since.Before(end):
		http.Error(w, fmt.Sprintf("since must be before %s; a time without a zone is in UTC", render.Moment(end)), http.StatusBadRequest)
	default:
		return period{since, until}, true
	}
	return period{}, false
}

// cut leaves out what began after the period. Effects stay with their root.
func (p period) cut(r model.Report) model.Report {
	if p.until.IsZero() || p.until.After(r.Time) {
		return r
	}
	r.Events = slices.DeleteFunc(slices.Clone(r.Events), func(e model.TimelineEvent) bool { return e.Time.After(p.until) })
	var kept []model.Finding
	for rest := r.Findings; len(rest) > 0; {
		size := 1
		for size < len(rest) && !rest[size].IsRoot() {
			size++
		}
		if slices.ContainsFunc(rest[:size], func(f model.Finding) bool { return !f.Since.After(p.until) }) {
			kept = append(kept, rest[:size]...)
		}
		rest = rest[size:]
	}
	r.Findings = kept
	return r
}
