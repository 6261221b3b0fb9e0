package debug

import (
	"net/http"
	"time"
)

// bundleTimeout allows for reading logs from a struggling disk.
const bundleTimeout = 5 * time.Minute

// bundle writes one at a time, since it is the costliest thing the agent does.
func (v *view) bundle(w http.ResponseWriter, r *http.Request) {
	if !v.bundling.TryLock() {
		http.Error(w, "another bundle is being written; try again when it is done", http.StatusServiceUnavailable)
		return
	}
	defer v.bundling.Unlock()
	w.Header().Set("Content-Type", "application/gzip")
	w.Header().Set("Content-Disposition", `attachment; filename="nodediag-bundle.tar.gz"`)
	if r.Method == http.MethodHead {
		return
	}
	// If the deadline cannot be moved, the usual one holds.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(bundleTimeout))
	body := &watchedWriter{ResponseWriter: w}
	err := v.config.Bundle(body)
	switch {
	case err == nil:
	case body.used:
		if v.config.Logger != nil {
			v.config.Logger.WithError(err).Warn("A bundle was cut short")
		}
		// Breaking the connection keeps half an archive from passing for a whole one.
		panic(http.ErrAbortHandler)
	default:
		w.Header().Del("Content-Disposition")
		http.Error(w, "cannot write a bundle: "+err.Error(), http.StatusInternalServerError)
	}
}

type watchedWriter struct {
	http.ResponseWriter
	used bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.used = true
	return w.ResponseWriter.Write(data)
}
