package debug

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/internal/render"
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
