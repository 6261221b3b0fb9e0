package page

import (
	"net/http"
	"strings"

	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// IsWanted reports whether a request comes from a browser, or asks for HTML.
func IsWanted(r *http.Request) bool {
	format := r.URL.Query().Get("format")
	return format == "html" || format == "" && strings.Contains(r.Header.Get("Accept"), "text/html")
}

// SetHeaders prepares a response for a page.
func SetHeaders(header http.Header) {
	header.Set("Content-Type", "text/html; charset=utf-8")
	// Only a header can forbid framing; the page carries the rest itself too.
	header.Set("Content-Security-Policy", policy()+"; frame-ancestors 'none'")
}

// ServeRunbook answers with a problem's runbook as a page of its own.
func ServeRunbook(w http.ResponseWriter, problem *catalog.Problem) {
	SetHeaders(w.Header())
	_ = parsed().ExecuteTemplate(w, "runbook page", problem) // An error means that the client has gone.
}
